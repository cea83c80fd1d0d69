"""What is read from each trial's folder: curves on the normalised clock, and single figures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.result import file_stems
from ...report.results import Results
from ...results.summary import Summary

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
    frame = summary.frames[0]
    plant = summary.plant
    paths = results["paths"]
    path = paths[paths["frame"].astype(str) == frame] if len(summary.frames) > 1 else paths
    yield Quantity("speed", frame, "m/s"), path["time"].to_numpy(), path["speed"].to_numpy()
    rates = results[file_stems("frame_", summary.frames)[frame]]
    parts = {
        "total": ["total"],
        "inputs": plant.inputs,
        "drift": set(plant.sources) - set(plant.inputs),
    }
    for name, sources in parts.items():
        rate = rates[rates["source"].isin(sources)].groupby("time")["speed_rate"].sum()
        if len(rate):
            yield Quantity("speed_rate", name, "m/s²"), rate.index.to_numpy(), rate.to_numpy()
    for kind, stem, units in (
        ("input", "inputs", plant.input_units),
        ("position", "motion", plant.position_units),
    ):
        table = results[stem]
        for name in filter(
            table.__contains__, units or (plant.inputs if kind == "input" else plant.coordinates)
        ):
            yield (
                Quantity(kind, name, units.get(name, "")),
                table["time"].to_numpy(),
                table[name].to_numpy(),
            )
    if "ground" in results.tables:
        total = results["ground"].query("source == 'total'")
        for axis in ("fx", "fy", "fz"):
            yield Quantity("ground", axis, "N"), total["time"].to_numpy(), total[axis].to_numpy()


def figures_of(summary: Summary) -> dict[Quantity, float]:
    figures = {}
    for line in summary.headlines:
        # the first release stored only the rounded figure
        number, _, unit = line.figure.partition(" ")
        value = float(number) if line.value is None else line.value
        label = _OWN_TIMES.sub("", line.label).replace(
            "its speed", f"speed of the {summary.frames[0]}"
        )
        figures[Quantity("headline", label, unit)] = value
    energy = summary.stored().get("energy", {})
    figures |= {Quantity("work", name, "J"): x for name, x in energy.get("work", {}).items()}
    figures |= {
        Quantity("share", name, "%"): 100 * x
        for name, x in energy.get("shares", {}).items()
        if x is not None
    }
    return {quantity: value for quantity, value in figures.items() if value is not None}


PERCENT = np.arange(101.0)


@dataclass(frozen=True, eq=False)
class Phases:
    #: Where each event lies, in per cent.
    events: dict[str, float]
    #: For each trial, the events' times (cycles, events) in seconds. One that lacks them has no
    #: cycles.
    times: list[Array]

    def instants(self, trial: int) -> Array:
        """(cycles, 101): the times (s) that the per cents stand for."""
        return np.array(
            [np.interp(PERCENT, list(self.events.values()), cycle) for cycle in self.times[trial]]
        )


def phases_of(summaries: Sequence[Summary]) -> Phases:
    """Between the named events if most trials have some, or else from strike to strike, or else
    from start to end.
    """
    names, times = _by_events(summaries) or _by_strikes(summaries) or _whole(summaries)
    cycles = np.vstack(times)
    places = 100 * ((cycles - cycles[:, :1]) / (cycles[:, -1:] - cycles[:, :1])).mean(axis=0)
    # Each event gets a whole per cent of its own, so that the curves are sampled right at it.
    steps = np.arange(len(names))
    whole = np.maximum.accumulate((places.round() - steps).clip(0, 101 - len(names))) + steps
    return Phases(dict(zip(names, whole.tolist(), strict=True)), times)


def _by_events(summaries: Sequence[Summary]) -> tuple[list[str], list[Array]] | None:
    having = [x.events for x in summaries if len(x.events) > 1]
    if 2 * len(having) <= len(summaries):
        return None
    names = [
        name
        for name in sorted(having[0], key=having[0].__getitem__)
        if all(name in x for x in having)
    ]
    times = [[x.events[name] for name in names] if len(x.events) > 1 else [] for x in summaries]
    return (names, [np.reshape(x, (-1, len(names))) for x in times]) if len(names) > 1 else None


def _by_strikes(summaries: Sequence[Summary]) -> tuple[list[str], list[Array]] | None:
    strikes = [x.stored().get("ground", {}).get("strikes", {}) for x in summaries]
    counts = {
        foot: sum(len(x.get(foot, ())) > 1 for x in strikes) for own in strikes for foot in own
    }
    foot = max(counts, key=counts.__getitem__, default="")
    if 2 * counts.get(foot, 0) <= len(summaries):
        return None
    times = [np.column_stack([x.get(foot, [])[:-1], x.get(foot, [])[1:]]) for x in strikes]
    return [f"{foot} strike", "its next strike"], times


def _whole(summaries: Sequence[Summary]) -> tuple[list[str], list[Array]]:
    return ["start", "end"], [np.array([[x.motion.start, x.motion.end]]) for x in summaries]
