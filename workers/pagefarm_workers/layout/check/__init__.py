"""Compares the elements of a page with its words. It shares no logic with the layout."""
