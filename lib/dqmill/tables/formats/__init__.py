"""A parser for each format. Each turns a file's bytes into grids of text."""
