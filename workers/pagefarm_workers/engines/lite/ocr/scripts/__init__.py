"""Reads the lines in scripts that the bundled recogniser doesn't know."""
