import argparse

from .against_opensim import arm26
from .against_pinocchio import arm, feet, loop, tree
from .on_the_ground import commands, drop, muscles, walk
from .pipeline import capture, log, scale

PARTS = {
    part.__name__: part
    for part in (arm, loop, feet, tree, arm26, walk, muscles, drop, commands, capture, log, scale)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)"
    )
    for name in parser.parse_args().parts or PARTS:
        PARTS.get(name, lambda name=name: parser.error(f"there is no part named '{name}'"))()
