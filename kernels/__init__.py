"""The compiled counting loops: arrays in, arrays out."""
