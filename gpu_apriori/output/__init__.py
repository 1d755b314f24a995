"""Labelled tables into frames, text and files."""
