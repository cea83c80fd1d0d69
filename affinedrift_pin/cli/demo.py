"""Simulate a golf swing, analyse it and open the report."""

import argparse

from .common import add_output, open_page, print_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "affinedrift-demo")


def run(arguments: argparse.Namespace) -> int:
    from ..golf.demo import demo_swing
    from ..plant.loading import load
    from ..study.analysis import analyze

    print("Simulating a swing ...", flush=True)
    plant = load("golfer")
    results = analyze(plant, demo_swing(plant), arguments.out)
    print_results(results)
    open_page(results.path / "report.html", arguments)
    return 0
