"""One reader a format. Each gives a description that does not know where it came from."""
