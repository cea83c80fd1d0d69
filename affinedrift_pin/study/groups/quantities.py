"""What is read from each trial's folder: curves on the normalised clock, and single figures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..._arrays import Array
from ...report.results import Results
from ...results.summary import Summary
from ...results.table_files import file_stems

# These clauses of a headline may hold a trial's own times.
_OWN_TIMES = re.compile(r",? from [-\d].*| for the last \d+ ms")


@dataclass(frozen=True)
class Quantity:
    """`kind` is the table or the section of the summary that it comes from."""

    kind: str
    name: str
    unit: str


def curves_of(folder: Path, summary: Summary, instants: Array) -> dict[Quantity, Array]:
    """Each is (101,): the mean over the cycles whose times (cycles, 101) are given."""
    return {
        quantity: np.interp(instants, time, values).mean(axis=0)
        for quantity, time, values in _signals(Results(folder), summary)
    }


def _signals(results: Results, summary: Summary) -> Iterator[tuple[Quantity, Array, Array]]:
    frame, plant = summary.frames[0], summary.plant
    paths = results["paths"]
    path = paths[paths["frame"].astype(str) == frame] if len(summary.frames) > 1 else paths
    yield Quantity("speed", frame, "m/s"), path["time"].to_numpy(), path["speed"].to_numpy()
    rates = results[file_stems("frame_", summary.frames)[frame]]
    parts = {"total": ["total"], "inputs": plant.inputs, "drift": set(plant.sources) - set(plant.inputs)}
    for name, sources in parts.items():
        rate = rates[rates["source"].isin(sources)].groupby("time")["speed_rate"].sum()
        if len(rate):
            yield Quantity("speed_rate", name, "m/s²"), rate.index.to_numpy(), rate.to_numpy()
    for kind, stem, units in (("input", "inputs", plant.input_units), ("position", "motion", plant.position_units)):
        table = results[stem]
        for name in filter(table.__contains__, units or (plant.inputs if kind == "input" else plant.coordinates)):
            yield Quantity(kind, name, units.get(name, "")), table["time"].to_numpy(), table[name].to_numpy()
    if "ground" in results.tables:
        total = results["ground"].query("source == 'total'")
        for axis in ("fx", "fy", "fz"):
            yield Quantity("ground", axis, "N"), total["time"].to_numpy(), total[axis].to_numpy()


def figures_of(summary: Summary) -> dict[Quantity, float]:
    figures = {}
    for line in summary.headlines:
        number, _, unit = line.figure.partition(" ")  # the first release stored only the rounded figure
        value = float(number) if line.value is None else line.value
        label = _OWN_TIMES.sub("", line.label).replace("its speed", f"speed of the {summary.frames[0]}")
        figures[Quantity("headline", label, unit)] = value
    energy = summary.stored().get("energy", {})
    figures |= {Quantity("work", name, "J"): x for name, x in energy.get("work", {}).items()}
    figures |= {Quantity("share", name, "%"): 100 * x for name, x in energy.get("shares", {}).items() if x is not None}
    return {quantity: value for quantity, value in figures.items() if value is not None}
