"""Plots: their colours, their data, and their saved pictures."""
