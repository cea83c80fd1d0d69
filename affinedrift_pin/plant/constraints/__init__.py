"""Loops and users' constraints: their rows, their rank and their contacts."""
