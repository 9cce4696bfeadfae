"""Check boxes, ticks and filled blanks, as words among a page's lines. Scans have them too."""
