"""How a worker finds its hardware and divides it among slots."""
