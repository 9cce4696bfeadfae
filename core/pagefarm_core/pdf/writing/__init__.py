"""Writes PDFs an object at a time, so that memory stays flat."""
