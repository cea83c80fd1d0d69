"""Errors, notices, arrays, files and parallel work, which every other folder uses."""
