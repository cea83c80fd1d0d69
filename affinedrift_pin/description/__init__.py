"""What a model is, as plain data: its readers, the plant file, and writers."""
