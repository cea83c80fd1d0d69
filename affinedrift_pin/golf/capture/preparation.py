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
from .events import Events, detect_events
from .labels import Labelled, check_legs_and_head, labelled, within
from .orientation import Orientation, orient
from .trial import Swing

_LEAD_IN = 0.1  # s before address that are kept
_STILL = 0.05  # m that the clubhead moves at most in a static trial


def swing_trial(
    markers: Markers, options: GolfOptions, reading: ReadOptions
) -> tuple[Swing, Events, Orientation]:
    """Label a capture, cut its swing at impact and turn it to the golfer's axes.

    Returns:
        The swing, its events among the file's own frames, and the axes that it was turned to.
    """
    found = _labelled(markers, options, reading)
    given = {"address": options.address, "top": options.top, "impact": options.impact}
    events = detect_events(markers.time, found.head_path(), given, options.swing)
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
    """Prepare a capture to calibrate on: another swing, or a static trial at address.

    A static trial shows no direction of play, so it takes the `axes` of the swing being fitted.
    """
    found = _labelled(markers, options, reading)
    head = interpolated(markers.time, found.head_path())
    if np.ptp(head, axis=0).max() > _STILL:
        # The events that the user gave belong to the swing being fitted.
        options = replace(options, address=None, top=None, impact=None, swing=None)
        trial, _, _ = swing_trial(markers, options, reading)
        return trial
    events = Events(address=0, top=0, impact=len(markers.time) - 1)
    static = Swing(markers.time, within(found, slice(None)), events, left_leads=True)
    return _turned(static, axes)


def _labelled(markers: Markers, options: GolfOptions, reading: ReadOptions) -> Labelled:
    marker_set = user_path(options.marker_set) if options.marker_set else None
    return labelled(
        markers,
        marker_set,
        options.head_markers,
        options.shaft_markers,
        reading.subject,
        is_whole=options.body == "whole",
    )


def _turned(trial: Swing, axes: Orientation) -> Swing:
    """Return the trial in the golfer's axes, which also settle the side that leads."""
    tracks = {label: axes.to_model(track) for label, track in trial.markers.tracks.items()}
    markers = replace(trial.markers, tracks=tracks)
    return replace(trial, markers=markers, left_leads=axes.left_leads)


def _cut_at_impact(time: Array, markers: Labelled, events: Events) -> Swing:
    """Keep the frames from just before address to impact, and number the events among them."""
    if events.address is None:
        warn(
            "no_address",
            "The capture starts after address, so the face angle is not known and any "
            "calibration is made at impact.",
        )
        first = 0
    else:
        first = int(np.searchsorted(time, time[events.address] - _LEAD_IN))
    stop = events.impact + 1
    markers = within(markers, slice(first, stop))

    # Only the ragged start is cut off, since the swing must end at impact.
    points = markers.stacked(list(markers.tracks))
    ragged = without_ragged_ends(time[first:stop], points).start
    tracks = {label: track[ragged:] for label, track in markers.tracks.items()}
    first += ragged

    renumbered = Events(
        address=None if events.address is None else max(0, events.address - first),
        top=max(0, events.top - first),
        impact=events.impact - first,
    )
    return Swing(time[first:stop], replace(markers, tracks=tracks), renumbered, left_leads=True)
