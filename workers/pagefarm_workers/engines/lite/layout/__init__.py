"""From lines and rules to paragraphs, tables and figures in reading order."""
