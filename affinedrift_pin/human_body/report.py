"""Describe a person and a throw for the report."""

import numpy as np

from ..motion.motion import Motion
from ..plant.plant import Plant
from ..report.first_screen import FirstScreen
from ..report.presentation import Headline, Panel, Plot, Series, Table
from ..report.sections.section import Section
from .builder import person_of
from .fit import Capture
from .throw import Throw

# The label and the unit of each of a throw's columns that the page shows.
_ARM_LOADS = {
    "elbow_varus_moment": ("Elbow varus moment", "N·m"),
    "elbow_flexion_moment": ("Elbow flexion moment", "N·m"),
    "elbow_compression_force": ("Elbow compression", "N"),
    "shoulder_rotation_moment": ("Shoulder inward rotation moment", "N·m"),
    "shoulder_compression_force": ("Shoulder compression", "N"),
    "shoulder_layback": ("Shoulder outward rotation", "°"),
    "shoulder_rotation_rate": ("Shoulder inward rotation speed", "°/s"),
}
THROW_SCREEN = FirstScreen(
    figures=("speed", "branch", "varus", "work"), answers=("energy", "feet", "sweep", "arm")
)


def plain_words(plant: Plant) -> dict[str, str]:
    """Return plain words for each of the model's names."""
    names = (*plant.coordinates, *plant.inputs, *plant.groups, *plant.robot.links)
    return {name: name.replace("girdle", "shoulder blade").replace("_", " ") for name in names}


def model_in_words(plant: Plant) -> str:
    """Describe the person, for the methods paragraph."""
    person = person_of(plant)
    words = (
        f"The body was that of a {person.sex} person of {person.height:.2f} m and "
        f"{person.mass:.3g} kg, with segment inertias from de Leva (1996)."
    )
    if person.ball:
        words += (
            f" A ball of {1000 * person.ball:.0f} g was fixed in the {person.hand} hand, and "
            "release was taken at the hand's peak speed."
        )
    return words


def person_report(motion: Motion, throw: Throw | None) -> Section:
    """Say what was found in the capture and, for a throw, what it measures."""
    notes = {}
    if stored := motion.provenance.capture:
        capture = Capture.model_validate(stored.stored())
        notes["Capture"] = f"{capture.marker_set} markers, and up is {capture.up}"
        notes["Body"] = (
            f"{capture.height:.2f} m tall, and {capture.mass:.4g} kg from {capture.mass_source}"
        )
    if throw is None:
        return Section(notes=notes)
    figures = throw.figures
    varus = figures.peaks["elbow_varus_moment"]
    label = "speed of the throwing hand at release"
    remark = f"{figures.hand} hand; a ball leaves the fingers faster"
    headlines = {
        "speed": Headline(figures.hand_speed, "m/s", label, "speed", remark),
        "varus": Headline(varus.value, "N·m", "peak varus moment at the elbow", "arm"),
    }
    panel = _arm_panel(throw)
    return Section(headlines=headlines, notes=notes | {"Arm": panel.answer}, panels=[panel])


def _arm_panel(throw: Throw) -> Panel:
    peaks = throw.figures.peaks
    plots = []
    rows = []
    for name, (label, unit) in _ARM_LOADS.items():
        factor = np.degrees(1) if "°" in unit else 1.0
        plots.append(
            Plot(label, unit, [Series("total", throw.time, factor * throw.columns[name], "total")])
        )
        before = 1000 * (throw.time[-1] - peaks[name].time)
        rows.append([label, f"{factor * peaks[name].value:z.0f} {unit}", f"{before:.0f} ms"])
    answer = (
        f"The elbow bears a varus moment of up to {peaks['elbow_varus_moment'].value:.0f} N·m. The "
        f"shoulder turns the arm inward with up to {peaks['shoulder_rotation_moment'].value:.0f} "
        f"N·m, and holds it in with up to {peaks['shoulder_compression_force'].value:.0f} N."
    )
    note = "These are net loads on the segment beyond each joint, and they include the ball's."
    table = Table(["Quantity", "Peak up to release", "Before release"], rows)
    return Panel(
        "arm",
        "What do the elbow and shoulder bear?",
        note,
        plots,
        answer=answer,
        table=table,
        question="effort",
    )
