import argparse

from .against_opensim import arm26
from .against_pinocchio import arm, feet, loop, tree
from .growth import coordinates, length, many_muscles
from .on_the_ground import commands, drop, muscles, walk
from .pipeline import capture

PAIRS = (arm, loop, feet, tree, arm26, walk, muscles)
TASKS = (drop, commands, capture)
GROWTH = (length, coordinates, many_muscles)
PARTS = {part.__name__: part for part in (*PAIRS, *TASKS, *GROWTH)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)"
    )
    for name in parser.parse_args().parts or PARTS:
        PARTS.get(name, lambda name=name: parser.error(f"there is no part named '{name}'"))()
