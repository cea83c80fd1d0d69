"""Where a page shows each warning: beside the answers that it spoils, or else folded away."""

from collections.abc import Sequence

import numpy as np

from ..core.notices import Notice
from .encoding import unpacked
from .view import Caution, PanelData, View

_OF_THE_LEGS = ("phases", "feet", "ground", "energy")
# By the code of a warning that is not severe, the panels whose answers it bears on. A severe one
# bears on all of them.
_BEARS_ON = {
    "shared_plate": _OF_THE_LEGS,
    "off_the_plates": _OF_THE_LEGS,
    "off_the_sole": _OF_THE_LEGS,
    "outside_feet": _OF_THE_LEGS,
    "large_residual": _OF_THE_LEGS,
    "large_reserves": ("phases", "ground"),
    "energy_open": ("energy",),
    "replay_misses": ("sweep",),
    "no_outcome": ("sweep",),
    "unseen_wrench": ("external",),
    "step": ("torques",),
    "clamp": ("torques",),
    "few_head_markers": ("delivery",),
    "no_head_markers": ("delivery",),
    "no_address": ("delivery",),
    "poor_excitation": ("cause",),
    "joint_made_worse": ("cause",),
}

Span = tuple[float, float]


def cautions_of(view: View) -> list[Caution]:
    """Return a view's warnings, each with its place on the page."""
    if view.cautions is not None:
        return view.cautions
    first, last = unpacked(view.scene.track.time)[[0, -1]]
    cautions = []
    for caution in placed(view.notices, view.panels):
        # To shade the whole of every plot would point at nothing.
        spans = [(start, end) for start, end in caution.spans if start > first or end < last]
        cautions.append(caution.updated(spans=spans))
    if view.unreliable:
        start, end, reason = view.unreliable
        cautions.append(Caution(message=reason, spans=[(start, end)], label="unreliable"))
    return cautions


def placed(notices: Sequence[Notice], panels: Sequence[PanelData]) -> list[Caution]:
    """Find the answers that each warning spoils. One that spoils none shades no span."""
    cautions = []
    for item in notices:
        spans = _spans(item)
        spoils = [
            panel.key
            for panel in panels
            if panel.key in _BEARS_ON.get(item.code, ()) and _overlap(spans, panel.read_over)
        ]
        caution = Caution(
            message=item.message,
            is_severe=item.is_severe,
            spoils=spoils,
            spans=spans if spoils or item.is_severe else [],
            label=f"warning: {item.code.replace('_', ' ')}",
        )
        cautions.append(caution)
    return cautions


def _spans(item: Notice) -> list[Span]:
    """Return the times (s) that a warning is about. There are none if it is about all of them."""
    match item.fields:
        case {"starts": list(starts), "ends": list(ends)}:
            return [(start, end) for start, end in np.array([starts, ends], float).T.tolist()]
        case {"start": float(start), "end": float(end)}:
            return [(start, end)]
        case {"time": float(time)} | {"start": float(time)}:
            return [(time, time)]
    return []


def _overlap(spans: Sequence[Span], others: Sequence[Span]) -> bool:
    """Tell whether two sets of spans share an instant. An empty set stands for the whole motion."""
    if not spans or not others:
        return True
    return any(start <= last and first <= end for start, end in spans for first, last in others)
