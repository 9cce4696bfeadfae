"""The readers of pages. `base` has the interface that plug-ins implement too."""
