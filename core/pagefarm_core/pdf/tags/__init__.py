"""A tagged PDF's structure tree, cut into one small tree for each page."""
