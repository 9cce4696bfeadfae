"""Reads a PowerPoint presentation."""
