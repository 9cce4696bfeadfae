"""Many jobs under every kind of fault."""
