"""Analyse many motions into a folder each and one table. Run it again to resume."""

import argparse
import sys
from pathlib import Path

from .analysis_options import add_options, chosen_executor, keywords
from .common import add_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("motions", nargs="*", metavar="MOTION")
    parser.add_argument(
        "--manifest",
        type=Path,
        metavar="FILE",
        help="a table with a 'motion' column, and one for each option that varies",
    )
    parser.add_argument(
        "--group-by", metavar="COLUMN", help="compare the manifest's groups, in study.html"
    )
    add_output(parser, "study")
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..study.batch.batches import batch
    from ..study.batch.study_table import PAGE

    with chosen_executor(arguments) as executor:
        study = batch(
            arguments.model,
            arguments.motions,
            arguments.out,
            manifest=arguments.manifest,
            group_by=arguments.group_by,
            executor=executor,
            **keywords(arguments),
        )
    for name, cause in study.failures:
        print(f"failed: {name}: {cause}", file=sys.stderr)
    print(
        f"{len(study.computed)} analysed, {len(study.reused)} already done, "
        f"{len(study.failures)} failed. The table is {study.table_path}"
    )
    page = study.path / PAGE
    if page.exists():
        print(f"The study's page is {page}")
    return 1 if study.failures else 0
