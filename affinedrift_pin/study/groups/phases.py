"""One clock for all the trials: from 0 to 100%, with each event at the same place in all of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._arrays import Array
from ...results.summary import Summary

PERCENT = np.arange(101.0)


@dataclass(frozen=True, eq=False)
class Phases:
    #: Where each event lies, in per cent.
    events: dict[str, float]
    #: For each trial, the events' times (cycles, events) in seconds. One that lacks them has no cycles.
    times: list[Array]

    def instants(self, trial: int) -> Array:
        """(cycles, 101): the times (s) that the per cents stand for."""
        return np.array([np.interp(PERCENT, list(self.events.values()), cycle) for cycle in self.times[trial]])


def phases_of(summaries: Sequence[Summary]) -> Phases:
    """Between the named events if most trials have some, or else from strike to strike, or else from start to end."""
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
    names = [name for name in sorted(having[0], key=having[0].__getitem__) if all(name in x for x in having)]
    times = [[x.events[name] for name in names] if len(x.events) > 1 else [] for x in summaries]
    return (names, [np.reshape(x, (-1, len(names))) for x in times]) if len(names) > 1 else None


def _by_strikes(summaries: Sequence[Summary]) -> tuple[list[str], list[Array]] | None:
    strikes = [x.stored().get("ground", {}).get("strikes", {}) for x in summaries]
    counts = {foot: sum(len(x.get(foot, ())) > 1 for x in strikes) for own in strikes for foot in own}
    foot = max(counts, key=counts.__getitem__, default="")
    if 2 * counts.get(foot, 0) <= len(summaries):
        return None
    times = [np.column_stack([x.get(foot, [])[:-1], x.get(foot, [])[1:]]) for x in strikes]
    return [f"{foot} strike", "its next strike"], times


def _whole(summaries: Sequence[Summary]) -> tuple[list[str], list[Array]]:
    return ["start", "end"], [np.array([[x.motion.start, x.motion.end]]) for x in summaries]
