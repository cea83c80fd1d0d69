"""The results folder, its tables and its summary."""
