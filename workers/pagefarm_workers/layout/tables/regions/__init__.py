"""Finds which lines of a page are in a table."""
