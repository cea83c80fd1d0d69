"""Simulate a motion, analyse it and open the report."""

import argparse

from .common import add_output, open_page, print_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "affinedrift-demo")


def run(arguments: argparse.Namespace) -> int:
    from ..study.analysis import analyze
    from ..study.domain import plugged_domains

    print("Simulating ...", flush=True)
    demos = (domain.demo() for domain in plugged_domains())
    motion = next(demo for demo in demos if demo is not None)
    results = analyze(motion.plant, motion, arguments.out)
    print_results(results)
    open_page(results.path / "report.html", arguments)
    return 0
