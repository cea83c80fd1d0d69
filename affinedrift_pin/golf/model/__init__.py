"""The golfer and the club."""
