"""Contact with the ground at one state: which mode holds, impacts, and how several feet share a load."""
