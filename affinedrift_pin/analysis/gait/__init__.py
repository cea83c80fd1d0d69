"""Walking and running, by cycle and by phase."""
