"""Arguments, progress and messages. No mechanics."""
