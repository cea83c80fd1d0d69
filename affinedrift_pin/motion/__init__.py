"""States and inputs over time, the record of how they were made, and the signals between samples."""
