"""From a marker file to a trial in the golfer's own axes."""

from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ...core.files import user_path
from ...core.notices import warn
from ...measurement.markers.cleaning import interpolated, without_ragged_ends
from ...measurement.markers.tracks import Markers
from ...recordings.options import ReadOptions
from ..options import GolfOptions
from .events import Events, centroid, detect_events
from .labels import Labelled, check_legs_and_head, labelled, within
from .orientation import Orientation, orient
from .trial import Swing

_LEAD_IN = 0.1  # s before address that are kept
_STILL = 0.05  # m that no club marker strays in a static trial


def swing_trial(
    markers: Markers, options: GolfOptions, reading: ReadOptions
) -> tuple[Swing, Events, Orientation]:
    """The swing cut at impact; its events among the file's own frames; and the axes that it was
    turned to.
    """
    found = _labelled(markers, options, reading)
    given = {"address": options.address, "top": options.top, "impact": options.impact}
    events = detect_events(markers.time, centroid(found.stacked(found.head)), given, options.swing)
    trial = _cut_at_impact(markers.time, found, events)
    if options.body == "whole":
        check_legs_and_head(trial.markers)
    axes = orient(
        trial.markers,
        trial.reference,
        trial.events.impact,
        reading.up,
        options.target,
        options.handedness,
    )
    return _turned(trial, axes), events, axes


def calibration_trial(
    markers: Markers, options: GolfOptions, reading: ReadOptions, axes: Orientation
) -> Swing:
    """Another swing, or a static trial at address.

    That shows no direction, so it takes the swing's `axes`.
    """
    found = _labelled(markers, options, reading)
    if (
        np.ptp(interpolated(markers.time, centroid(found.stacked(found.head))), axis=0).max()
        > _STILL
    ):
        return swing_trial(
            markers, replace(options, address=None, top=None, impact=None, swing=None), reading
        )[0]
    return _turned(
        Swing(markers.time, within(found, slice(None)), Events(0, 0, len(markers.time) - 1), True),
        axes,
    )


def _labelled(markers: Markers, options: GolfOptions, reading: ReadOptions) -> Labelled:
    marker_set = user_path(options.marker_set) if options.marker_set else None
    return labelled(
        markers,
        marker_set,
        options.head_markers,
        options.shaft_markers,
        reading.subject,
        options.body == "whole",
    )


def _turned(trial: Swing, axes: Orientation) -> Swing:
    tracks = {label: axes.to_model(track) for label, track in trial.markers.tracks.items()}
    return replace(trial, markers=replace(trial.markers, tracks=tracks), left_leads=axes.left_leads)


def _cut_at_impact(time: Array, markers: Labelled, events: Events) -> Swing:
    if events.address is None:
        message = (
            "The capture starts after address, so the face angle is not known and any "
            "calibration is made at impact."
        )
        warn("no_address", message)
    first = (
        0 if events.address is None else int(np.searchsorted(time, time[events.address] - _LEAD_IN))
    )
    swing = slice(first, events.impact + 1)
    markers = within(markers, swing)
    late = without_ragged_ends(time[swing], markers.stacked(list(markers.tracks))).start
    first = first + late
    markers = replace(markers, tracks={name: x[late:] for name, x in markers.tracks.items()})
    address = None if events.address is None else max(0, events.address - first)
    cut = Events(address, max(0, events.top - first), events.impact - first)
    return Swing(time[first : events.impact + 1], markers, cut, True)
