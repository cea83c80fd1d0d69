"""Describe a golfer and a swing for the report, in the words of a coach and of a paper."""

from collections.abc import Iterable, Mapping

import numpy as np

from ..core.arrays import Array
from ..human_body.report import plain_words as body_words
from ..motion.motion import Motion
from ..plant.plant import Plant
from ..report.first_screen import FirstScreen
from ..report.numbers import fixed
from ..report.numbers import speed as speed_in_words
from ..report.presentation import Headline, Panel, Plot, Series, Table
from ..report.sections.section import Section
from .capture.record import capture_of
from .findings import SwingFindings
from .measures import SEQUENCE
from .model.recipe import recipe_of
from .swing import DELIVERY, NEAR_TIE, Peak, SwingCurves, SwingSection

_DELIVERY_SHOWN = 0.03  # s before impact; earlier, the angles wrap round
# For each delivery angle, its label and what a coach calls it when it is negative and positive.
_DELIVERY_WORDS = {
    "club_path": ("club path", "out-to-in", "in-to-out"),
    "attack_angle": ("attack angle", "down", "up"),
    "face_angle": ("face angle", "closed", "open"),
}
FIRST_SCREEN = FirstScreen(
    figures=("speed", *DELIVERY, "branch", "hand_force", "work"),
    answers=("delivery", "energy", "feet", "sweep"),
)


def plain_words(plant: Plant) -> dict[str, str]:
    """Return what a coach would call each of the model's names and sources."""
    words = body_words(plant) | {name: name.replace("_", " ") for name in (*SEQUENCE, *DELIVERY)}
    if plant.prescribed and all(name.startswith("pelvis") for name in plant.prescribed):
        words["prescribed"] = "pelvis and legs"
    return words


def model_in_words(plant: Plant) -> str:
    """Describe the golfer and the club, for the methods paragraph."""
    recipe = recipe_of(plant)
    build = recipe.build
    club = recipe.club
    body = "The upper body, on a pelvis that moved as measured,"
    if build.body == "whole":
        body = "The whole body"
    grip = "both hands welded to the grip" if build.grip == "weld" else "a compliant trail hand"
    kind = f"a {club.length:.2f} m {club.like}" if club else "the model's own"
    return (
        f"{body} was that of a {build.sex} golfer of {build.height:.2f} m and {build.mass:.3g} "
        f"kg, with segment inertias from de Leva (1996). The club was {kind}, with a "
        f"{build.shaft} shaft and {grip}."
    )


def swing_report(motion: Motion, found: SwingFindings | None) -> Section:
    """Say what was assumed of the golfer and, for a swing, what it measures."""
    notes = _assumptions(motion)
    if found is None:
        return Section(notes=notes)
    curves = found.curves
    figures = found.figures
    order = _sequence_in_words(figures.sequence)
    delivery = _delivery_headlines(figures)
    panels = [
        _delivery_panel(curves, figures, delivery),
        _hand_panel(curves, figures),
        _angles_panel(found.angles, curves.events),
        _sequence_panel(curves, order),
    ]
    if curves.shaft:
        panels.append(_shaft_panel(curves))
    speed = Headline(figures.clubhead_speed, "m/s", "clubhead speed at impact", "speed")
    label = "net force of the hands on the club at impact"
    impact = curves.events["impact"]
    force = Headline(figures.hand_force, "N", label, "hands", accelerations_at=impact)
    notes["Kinematic sequence"] = order
    headlines = {"speed": speed, **delivery, "hand_force": force}
    return Section(headlines=headlines, notes=notes, panels=panels)


def _delivery_headlines(figures: SwingSection) -> dict[str, Headline]:
    headlines = {}
    for name, (label, negative, positive) in _DELIVERY_WORDS.items():
        angle = getattr(figures, name)
        if angle is not None:
            sense = negative if angle < 0 else positive
            headlines[name] = Headline(float(np.degrees(angle)), "°", label, "delivery", sense)
    return headlines


def _delivery_panel(
    swing: SwingCurves, figures: SwingSection, angles: Mapping[str, Headline]
) -> Panel:
    sizes = {name: f"{line.figure.lstrip('-')} {line.remark}" for name, line in angles.items()}
    answer = (
        f"At {speed_in_words(figures.clubhead_speed)}, on a path {sizes['club_path']} and "
        f"{sizes['attack_angle']}"
    )
    if "face_angle" in sizes:
        answer += f", with the face {sizes['face_angle']} to the target."
    else:
        answer += ". The face is unknown, since that needs three markers on the head at address."
    time = swing.motion.time
    impact = swing.events["impact"]
    late = swing.downswing[time[swing.downswing] > impact - _DELIVERY_SHOWN]
    lines = [Series(name, time[late], np.degrees(swing.columns[name][late])) for name in angles]
    note = "The angles are positive when in-to-out, rising or open."
    if figures.delivery_time is not None:
        note += (
            f" They change by about 2° a millisecond, so the figures are read at "
            f"{figures.delivery_time:.4f} s, as the face reaches the ball, and not on a sample."
        )
    plots = [Plot("Delivery", "°", lines)]
    title = "How does the club arrive?"
    return Panel("delivery", title, note, plots, answer=answer, question="motion")


def _assumptions(motion: Motion) -> dict[str, str]:
    """Return notes, by their titles, on the capture, the mass and the club."""
    notes = {}
    capture = capture_of(motion)
    if capture:
        notes["Capture"] = (
            f"{capture.marker_set} markers, {capture.handedness}-handed, up is {capture.up}, the "
            f"target line is {capture.target_source}"
        )
        if capture.mass_source:
            notes["Body mass"] = f"{capture.assumed.mass:.4g} kg, from {capture.mass_source}"
    club = recipe_of(motion.plant).club
    kind = f"{club.like}, {club.length:.2f} m" if club else "the model's own"
    notes["Club assumed"] = f"{kind}, {1000 * motion.plant.robot.mass_beyond('club'):.0f} g"
    return notes


def _sequence_in_words(peaks: Mapping[str, Peak]) -> str:
    """Say in which order the segments peak, and name any near-tie that would change it."""

    def in_order(times: Mapping[str, float]) -> str:
        return ", ".join(sorted(times, key=times.__getitem__))

    times = {name: peak.time for name, peak in peaks.items()}
    order = in_order(times)
    words = f"{order}."
    for name, peak in peaks.items():
        if peak.rival_time is None:
            continue
        other = in_order(times | {name: peak.rival_time})
        if other != order:
            words += (
                f" This is a near-tie: the {name} has a second peak within {1 - NEAR_TIE:.0%} of "
                f"its first, at {peak.rival_time:.3f} s, which would give {other}."
            )
    return words


def _angles_panel(angles: Mapping[str, Array], events: Iterable[str]) -> Panel:
    rows = [
        [name.replace("_", " "), *(f"{fixed(angle, 0)}°" for angle in np.degrees(values))]
        for name, values in angles.items()
    ]
    note = (
        "Turn is positive when open to the target, bend when forwards, and side bend when away "
        "from the target. Separation is how far the pelvis has turned ahead of the thorax."
    )
    table = Table(["Angle", *events], rows)
    return Panel("angles", "Body angles", note, [], table=table, question="motion")


def _hand_panel(swing: SwingCurves, section: SwingSection) -> Panel:
    def split(values: Array) -> list[Series]:
        names = ("drift", "inputs", "total")
        return [Series(name, swing.motion.time, values[:, k], name) for k, name in enumerate(names)]

    plots = [
        Plot("Force, along its own direction", "N", split(swing.force)),
        Plot("Couple in the swing plane", "N·m", split(swing.couple)),
    ]
    note = (
        "What both hands together apply at mid-grip. A positive couple turns the club towards "
        "the ball."
    )
    answer = (
        f"In the downswing the hands do {section.linear_work:.0f} J of linear work on the club, "
        f"along a path of {section.hand_path_length:.2f} m, and {section.angular_work:.0f} J of "
        "angular work."
    )
    return Panel("hands", "Hand force and couple", note, plots, answer=answer, question="effort")


def _sequence_panel(swing: SwingCurves, order: str) -> Panel:
    time = swing.motion.time
    columns = swing.columns
    spins = [Series(name, time, np.degrees(columns[f"{name}_angular_speed"])) for name in SEQUENCE]
    plots = [
        Plot("Angular speed", "°/s", spins),
        Plot("Hand speed", "m/s", [Series("mid-grip", time, columns["hand_speed"])]),
    ]
    answer = f"The segments reach their peaks in this order: {order}"
    return Panel("sequence", "Kinematic sequence", "", plots, answer=answer, question="motion")


def _shaft_panel(swing: SwingCurves) -> Panel:
    time = swing.motion.time
    shaft = swing.shaft
    bend = [
        Series("lead", time, 1000 * shaft["shaft_lead"]),
        Series("toe down", time, 1000 * shaft["shaft_toe_down"]),
    ]
    plots = [
        Plot("Bend", "mm", bend),
        Plot("Stored energy", "J", [Series("energy", time, shaft["shaft_energy"])]),
        Plot("Part in clubhead speed", "m/s", [Series("shaft", time, shaft["shaft_speed"])]),
    ]
    note = (
        "Bend is the head's offset from the grip's line. The shaft's speed is what its unbending "
        "adds to the head's."
    )
    return Panel("shaft", "Shaft", note, plots, question="motion")
