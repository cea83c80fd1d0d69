"""A study's trials compared by group, with the subject as the unit."""
