"""Sentences and plots, made from the typed data that each analysis returns."""
