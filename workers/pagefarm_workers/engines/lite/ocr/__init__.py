"""From a page's pixels to its lines of text and its rules."""
