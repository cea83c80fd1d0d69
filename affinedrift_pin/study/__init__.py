"""Whole analyses: one motion to one results folder, and batches of them."""
