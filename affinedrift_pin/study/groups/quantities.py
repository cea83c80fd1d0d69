"""What is read from each trial's folder: curves on the normalised clock, and single figures."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.result import file_stems
from ...report.results import Results
from ...results.groups import PERCENT, Quantity
from ...results.summary import Summary

if TYPE_CHECKING:
    import pandas as pd

# These clauses of a headline may hold a trial's own times.
_OWN_TIMES = re.compile(r",? from [-\d].*| for the last \d+ ms")


class _Cycles(NamedTuple):
    """The events that bound a cycle's phases, and each trial's times (cycles, events) of them."""

    names: list[str]
    times: list[Array]


@dataclass(frozen=True, eq=False)
class Phases:
    """A normalised clock, on which each event falls at the same per cent in every trial."""

    #: Where each event lies, in per cent.
    events: dict[str, float]
    #: For each trial, the events' times (cycles, events) in seconds. One that lacks them has no
    #: cycles.
    times: list[Array]

    def instants(self, trial: int) -> Array:
        """Return the times (cycles, 101), in seconds, that the per cents stand for in a trial."""
        percents = list(self.events.values())
        return np.array([np.interp(PERCENT, percents, cycle) for cycle in self.times[trial]])


def phases_of(summaries: Sequence[Summary]) -> Phases:
    """Return the clock that the trials share.

    It runs between the named events if most trials have some, or else from a foot's strike to its
    next, or else from start to end.
    """
    names, times = _by_events(summaries) or _by_strikes(summaries) or _whole(summaries)
    cycles = np.vstack(times)
    elapsed = cycles - cycles[:, :1]
    percents = 100 * (elapsed / elapsed[:, -1:]).mean(axis=0)
    # Each event gets a whole per cent of its own, so that the curves are sampled right at it. Its
    # slack is how far it lies beyond the one per cent that each earlier event needs.
    earliest = np.arange(len(names))
    slack = (percents.round() - earliest).clip(0, len(PERCENT) - len(names))
    whole = earliest + np.maximum.accumulate(slack)
    return Phases(dict(zip(names, whole.tolist(), strict=True)), times)


def _by_events(summaries: Sequence[Summary]) -> _Cycles | None:
    """Return one cycle a trial through the events that they share, if most trials have events."""
    timelines = [summary.events for summary in summaries if len(summary.events) > 1]
    if 2 * len(timelines) <= len(summaries):
        return None
    in_order = sorted(timelines[0], key=timelines[0].__getitem__)
    names = [name for name in in_order if all(name in events for events in timelines)]
    if len(names) < 2:
        return None
    times = []
    for summary in summaries:
        if len(summary.events) > 1:
            times.append(np.array([[summary.events[name] for name in names]]))
        else:
            times.append(np.zeros((0, len(names))))
    return _Cycles(names, times)


def _by_strikes(summaries: Sequence[Summary]) -> _Cycles | None:
    """Return the strides of the foot that has one in the most trials, if that is most of them."""
    strikes = [summary.stored().get("ground", {}).get("strikes", {}) for summary in summaries]
    trials_with_stride = Counter[str]()
    for by_foot in strikes:
        for foot, foot_strikes in by_foot.items():
            trials_with_stride[foot] += len(foot_strikes) > 1
    foot = max(trials_with_stride, key=trials_with_stride.__getitem__, default="")
    if 2 * trials_with_stride[foot] <= len(summaries):
        return None
    times = []
    for by_foot in strikes:
        foot_strikes = by_foot.get(foot, [])
        times.append(np.column_stack([foot_strikes[:-1], foot_strikes[1:]]))
    return _Cycles([f"{foot} strike", "its next strike"], times)


def _whole(summaries: Sequence[Summary]) -> _Cycles:
    times = [np.array([[summary.motion.start, summary.motion.end]]) for summary in summaries]
    return _Cycles(["start", "end"], times)


def curves_of(folder: Path, summary: Summary, instants: Array) -> dict[Quantity, Array]:
    """Return a trial's curves (101,), each as its mean over the cycles `instants` (cycles, 101)."""
    curves = {}
    for quantity, signal in _signals(Results(folder), summary):
        by_cycle = np.interp(instants, signal.index.to_numpy(), signal.to_numpy())
        curves[quantity] = by_cycle.mean(axis=0)
    return curves


def _signals(results: Results, summary: Summary) -> Iterator[tuple[Quantity, "pd.Series"]]:
    """Yield each quantity of a trial's tables that is compared as a curve, indexed by time."""
    frame = summary.frames[0]
    plant = summary.plant
    path = results["paths"].set_index("time")
    if len(summary.frames) > 1:
        path = path[path["frame"].astype(str) == frame]
    yield Quantity("speed", frame, "m/s"), path["speed"]

    by_source = results[file_stems("frame_", summary.frames)[frame]]
    sums = {
        "total": ["total"],
        "inputs": plant.inputs,
        "drift": set(plant.sources) - set(plant.inputs),
    }
    for name, sources in sums.items():
        rows = by_source[by_source["source"].isin(sources)]
        if len(rows):
            yield Quantity("speed_rate", name, "m/s²"), rows.groupby("time")["speed_rate"].sum()

    # A summary that stores no units still has the names.
    input_units = plant.input_units or dict.fromkeys(plant.inputs, "")
    position_units = plant.position_units or dict.fromkeys(plant.coordinates, "")
    yield from _columns(results["inputs"], "input", input_units)
    yield from _columns(results["motion"], "position", position_units)
    if "ground" in results.tables:
        total = results["ground"].query("source == 'total'")
        yield from _columns(total, "ground", {"fx": "N", "fy": "N", "fz": "N"})


def _columns(
    table: "pd.DataFrame", kind: str, units: dict[str, str]
) -> Iterator[tuple[Quantity, "pd.Series"]]:
    """Yield those of the columns named in `units` that a table has, indexed by time."""
    by_time = table.set_index("time", drop=False)
    for name, unit in units.items():
        if name in by_time:
            yield Quantity(kind, name, unit), by_time[name]


def figures_of(summary: Summary) -> dict[Quantity, float]:
    """Return a trial's headline figures, and each source's work and share of the energy."""
    figures = {}
    for headline in summary.headlines:
        label = summary.whole_label(_OWN_TIMES.sub("", headline.label))
        if headline.value is not None:
            figures[Quantity("headline", label, headline.unit)] = headline.value
    energy = summary.stored().get("energy", {})
    for source, work in energy.get("work", {}).items():
        if work is not None:
            figures[Quantity("work", source, "J")] = work
    for source, share in energy.get("shares", {}).items():
        if share is not None:
            figures[Quantity("share", source, "%")] = 100 * share
    return figures


def branch_durations(summaries: Iterable[Summary]) -> list[float]:
    """Return how long (s) the headline's branch runs, in each trial that has one."""
    branches = [summary.stored()["results"].get("branch") for summary in summaries]
    return [branch["time"] - branch["start"] for branch in branches if branch]


def work_durations(summaries: Iterable[Summary]) -> list[float]:
    """Return over how long (s) the work is summed, in each trial that has an energy account."""
    accounts = [summary.stored().get("energy") for summary in summaries]
    return [energy["end"] - energy["start"] for energy in accounts if energy]
