"""The ground: which contacts hold, impacts, and how feet share a load."""
