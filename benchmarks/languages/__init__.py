"""Scores scans in scripts that the bundled recogniser does not know."""
