"""Passive loads, and inputs whose effect depends on the state."""
