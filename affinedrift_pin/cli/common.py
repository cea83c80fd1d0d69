"""Arguments and messages that several commands share."""

import argparse
import os
import sys
import textwrap
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..plant.plant import Plant
    from ..report.results import Results

_MOST_WARNINGS = 12


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a bundled name, a URDF or a plant file")
    parser.add_argument("--gravity", nargs=3, type=float, metavar=("X", "Y", "Z"), help="m/s² (default: the model's)")


def add_output(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--out", type=Path, default=Path(default), metavar="DIR", help=f"default: {default}")
    add_no_open(parser)


def add_no_open(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-open", action="store_true", help="do not open the report in a browser")


def load_plant(arguments: argparse.Namespace) -> "Plant":
    from ..plant.loading import load

    return load(arguments.model, gravity=arguments.gravity)


def print_warnings(messages: list[str]) -> None:
    for message in messages[:_MOST_WARNINGS]:
        print(f"warning: {message}", file=sys.stderr)
    if len(messages) > _MOST_WARNINGS:
        print(
            f"warning: and {len(messages) - _MOST_WARNINGS} more; summary.json and 'affinedrift check' list them.",
            file=sys.stderr,
        )


def print_results(results: "Results") -> None:
    summary = results.summary
    motion = summary["motion"]
    kind = "simulated samples" if motion.get("simulated") else "samples"
    print(f"{summary['plant']['name']}: {motion['samples']} {kind} from {motion['start']:.4g} to {motion['end']:.4g} s")
    for line in summary["headlines"]:
        print(f"  {line['figure']:>10}  {line['label']}")
    notes = {
        "Events": ", ".join(f"{name} {time:.3f} s" for name, time in summary["events"].items()),
        "Capture": _capture(motion.get("capture")),
        "Marker RMS": ", ".join(
            f"{key.removesuffix('rms').strip('_') or 'all'} {1000 * x:.1f} mm"
            for key, x in summary.get("fit", {}).items()
            if key.endswith("rms")
        ),
        "Filter": _filter(summary["filter"]),
        "Inputs": f"from inverse dynamics ({summary['allocation']})" if summary["allocation"] else "as given",
    }
    if not summary["plant"]["inputs"]:
        notes["Inputs"] = "none"
    for title, text in notes.items():
        if text:
            print(textwrap.fill(f"{title}: {text}", 110, subsequent_indent="  "))
    print(f"Wrote {len(results.tables)} tables, summary.json and {results.path / 'report.html'}")


def _capture(capture: dict[str, object] | None) -> str:
    if not capture:
        return ""
    return (
        f"{capture['marker_set']} markers, {capture['handedness']}-handed, up is {capture['up']}, the target line is "
        f"{capture['target_source']}"
    )


def _filter(record: dict[str, object] | None) -> str:
    if not record:
        return ""
    groups = record.get("groups", [record])
    assert isinstance(groups, list)
    cutoffs = " and ".join(f"{group['cutoff_hz']:.3g} Hz" for group in groups if group["cutoff_hz"])
    return (
        f"{record['method']}"
        + (f", {cutoffs}" if cutoffs else "")
        + (f", chosen {record['chosen']}" if cutoffs and "chosen" in record else "")
    )


def open_page(page: Path, arguments: argparse.Namespace) -> None:
    # Without a screen, Python would start a text browser in this terminal and wait for it.
    has_screen = sys.platform != "linux" or any(key in os.environ for key in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    if not arguments.no_open and has_screen:
        webbrowser.open(page.resolve().as_uri())
