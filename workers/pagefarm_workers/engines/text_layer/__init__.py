"""What is added to the text analyser: mends for its known faults, shortcuts, and pictures."""
