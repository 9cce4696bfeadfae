"""Reads a Word document."""
