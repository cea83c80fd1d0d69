"""The two promises: stored files keep opening, and the released manual's programs keep running."""

from pathlib import Path

STORED = Path(__file__).with_name("stored")
