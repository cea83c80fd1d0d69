"""Analyses of every sample. Each writes its tables as it goes, and returns typed data."""
