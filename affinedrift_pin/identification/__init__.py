"""Parameters from logs, and why a model misses them."""
