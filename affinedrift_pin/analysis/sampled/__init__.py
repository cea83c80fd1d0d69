"""Analyses of every sample of a motion. Each writes its tables as it goes, and returns typed data."""
