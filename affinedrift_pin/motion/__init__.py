"""States and inputs over time, how they were made, and the signals between samples."""
