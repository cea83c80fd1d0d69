"""What is worked out from a motion. Each analysis is a function that returns typed data."""
