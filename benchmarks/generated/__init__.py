"""Business documents from a seed, printed by real producers, and scored against exact truth."""
