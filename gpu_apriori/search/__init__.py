"""The level-wise search, genrules, and the lattice between them. All of it runs on the host."""
