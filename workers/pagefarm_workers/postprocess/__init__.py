"""Makes any engine's blocks safe and valid, before they are stored in a part."""
