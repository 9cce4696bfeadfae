"""Makes paragraphs, headings, lists and listings of the lines of a column."""
