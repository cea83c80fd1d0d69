"""Integration of a plant over time, and the events that end it."""
