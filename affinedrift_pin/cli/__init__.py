"""Arguments, progress and messages. No mechanics.

Each command is a module with `add_arguments`, and `run`, which returns the exit status. Its
docstring is its help. It imports heavy packages only within `run`, so that `--help` is quick.
"""
