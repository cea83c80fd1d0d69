"""Where does each joint's torque go, what pushed the robot, and what if a motor cut out?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...analysis.external import ExternalLoad
from ...analysis.sampled.inputs import TorqueUses
from ...analysis.what_if.cut_outs import CutOut
from ...core.arrays import norm
from ...core.errors import listed
from ..presentation import Headline, Panel, Plot, Series, Table
from .section import Narration, Section, rounded

# What a column's heading, and a sentence, call each part of a torque.
_USES = {
    "gravity": "gravity",
    "inertial": "inertia",
    "velocity": "velocity terms",
    "friction": "friction",
    "elastic": "springs and offsets",
    "constraints": "constraints",
    "residual": "residual",
}


def residual_section(found: TorqueUses, told: Narration, leads: bool) -> Section:
    """Say how large the residual is beside the inputs. If it `leads`, that is a headline."""
    notes = {"Held by friction": _held(found)}
    if "residual" not in found.rms or np.isnan(found.residual_share):
        return Section(notes=notes)
    notes["Unexplained"] = f"the residual is {_share(found)} of the inputs' load, as an RMS."
    label = "of the inputs' load is left unexplained, as the residual (RMS)"
    headline = Headline(100 * found.residual_share, "%", label)
    return Section(headlines={"residual": headline} if leads else {}, notes=notes)


def _share(found: TorqueUses) -> str:
    return f"{rounded(100 * found.residual_share)}%"


def _held(found: TorqueUses) -> str:
    spans = [
        f"{name} for {max(share, 0.01):.0%} of the samples" for name, share in found.held.items()
    ]
    return f"{listed(spans)}. No source accelerates a joint while it is held." if spans else ""


def torque_section(found: TorqueUses, told: Narration) -> Section:
    """Plot and tabulate, for each joint that an input loads, what its torque is spent on."""
    rms = found.rms
    parts = [name for name in _USES if name in rms]
    plots = []
    rows = []
    loaded = np.flatnonzero(rms["total"])
    joints = list(told.coordinate_units)
    units = ["N" if unit == "m" else "N·m" for unit in told.coordinate_units.values()]
    for column in loaded.tolist():
        lines = [
            replace(line, name=_USES.get(line.name, line.name))
            for line in told.series(found.lines, column)
        ]
        plots.append(Plot(joints[column], units[column], lines))
        sizes = [rounded(rms[name][column]) for name in ("total", *parts)]
        rows.append([joints[column], units[column], *sizes])
    if not rows:
        return Section()
    hardest = int(rms["total"].argmax())
    use = max(parts, key=lambda name: rms[name][hardest])
    answer = (
        f"The joint {joints[hardest]} works hardest, at "
        f"{rounded(rms['total'][hardest], units[hardest])} RMS, and the largest part of that is "
        f"{_USES[use]}, at {rounded(rms[use][hardest], units[hardest])}."
    )
    if "residual" in rms:
        answer += f" Over all the joints, the model leaves {_share(found)} unexplained."
    headings = ["Joint", "Unit", "Torque", *(_USES[name].capitalize() for name in parts)]
    panel = Panel(
        "torques",
        "Where does each joint's torque go?",
        "At each instant the parts add up to the applied torque. Their RMS values do not.",
        plots,
        answer=answer,
        table=Table(headings, rows, "RMS over the whole motion."),
        question="effort",
    )
    return Section(panels=[panel])


def cut_out_section(found: Sequence[CutOut], told: Narration) -> Section:
    """Tabulate what the loss of each motor would lead to."""

    def departure(item: CutOut) -> str:
        if told.coordinate_units.get(item.joint) == "rad":
            return f"{item.joint} {np.degrees(item.departure):+.1f}°"
        return f"{item.joint} {1000 * item.departure:+.0f} mm"

    rows = [
        [
            item.motor,
            f"{item.start:.3f}",
            rounded(item.load, told.input_units[item.motor]),
            f"{item.duration:.2f}",
            departure(item),
            f"{1000 * item.distance:.0f}",
        ]
        for item in found
    ]
    worst = max(found, key=lambda item: item.distance)
    answer = (
        f"Losing {worst.motor} matters most: cut at {worst.start:.3f} s, it leaves the "
        f"{told.frame} {1000 * worst.distance:.0f} mm from its place after {worst.duration:.2f} s."
    )
    headings = ["Motor", "Cut at (s)", "Its load", "After (s)", "Moves most", f"{told.frame} (mm)"]
    note = (
        "Each motor is cut where its mean load is greatest. The others keep their logged torques, "
        "so no controller reacts and no brake closes."
    )
    panel = Panel(
        "cut_outs",
        "What if a motor cut out?",
        note,
        [],
        answer=answer,
        table=Table(headings, rows),
        question="what-if",
    )
    return Section(notes={"Cut-out": answer}, panels=[panel])


def external_section(found: ExternalLoad) -> Section:
    """Plot the push that would explain the residual."""
    force, moment = np.hsplit(found.wrench, 2)
    plots = [
        Plot(label, unit, [Series(axis, found.time, values[:, k]) for k, axis in enumerate("xyz")])
        for label, unit, values in (("Force", "N", force), ("Moment", "N·m", moment))
    ]
    mean = ", ".join(f"{round(value, 1) + 0.0:.1f}" for value in force.mean(axis=0))
    peak = int(norm(force).argmax())
    answer = (
        f"A push on the {found.frame} that explains the residual averages ({mean}) N, and peaks "
        f"at {rounded(float(norm(force[peak])), 'N')} at {found.time[peak]:.3f} s."
    )
    note = "In the world's axes, about the frame's origin. An error of the model looks the same."
    panel = Panel("external", "What pushed it?", note, plots, answer=answer, question="effort")
    methods = (
        f"The wrench on the {found.frame} was fitted to the residual by least squares, with each "
        "joint weighted by its noise."
    )
    return Section(notes={"Push": answer}, methods=methods, panels=[panel])
