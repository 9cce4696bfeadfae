"""Loaders for other frameworks. Each needs that framework installed."""
