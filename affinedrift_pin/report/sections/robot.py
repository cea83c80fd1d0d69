"""Where does each joint's torque go, what pushed the robot, and what if a motor cut out?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...analysis.external import ExternalLoad
from ...analysis.sampled.inputs import TorqueUses
from ...analysis.what_if.cut_outs import MOST_PLAYED, CutOut
from ...core.arrays import Array, norm
from ...core.errors import listed
from ..numbers import NOISE, decimals_for, fixed, rounded
from ..presentation import CursorTable, Headline, Panel, Plot, Series, Table
from .section import Narration, Section

# What a column's heading, and a sentence, call each part of a torque.
_USES = {
    "gravity": "gravity",
    "inertial": "inertia",
    "velocity": "velocity terms",
    "friction": "friction",
    "elastic": "springs and offsets",
    "constraints": "ground or loops",
    "residual": "residual",
}


def residual_section(found: TorqueUses, told: Narration, leads: bool) -> Section:
    """Say how large the residual is beside the inputs. If it `leads`, that is a headline."""
    notes = {"Held by friction": _held(found)}
    if "residual" not in found.rms or np.isnan(found.residual_share):
        return Section(notes=notes)
    notes["Unexplained"] = f"the residual is {_share(found)} of the inputs' load, as an RMS."
    label = "of the inputs' load is left unexplained, as the residual (RMS)"
    headline = Headline(100 * found.residual_share, "%", label, "torques")
    return Section(headlines={"residual": headline} if leads else {}, notes=notes)


def _share(found: TorqueUses) -> str:
    return f"{rounded(100 * found.residual_share)}%"


def _held(found: TorqueUses) -> str:
    spans = [
        f"{name} for {max(share, 0.01):.0%} of the samples" for name, share in found.held.items()
    ]
    return f"{listed(spans)}. No source accelerates a joint while it is held." if spans else ""


def torque_section(
    found: TorqueUses, told: Narration, time: Array, shown: Mapping[str, Array]
) -> Section:
    """Plot and tabulate, for each joint that an input loads, what its torque is spent on.

    `shown` has the parts (N, nv) at the times (N,) of the 3D view, for the table at the cursor.
    """
    rms = found.rms
    loaded = np.flatnonzero(rms["total"] > NOISE).tolist()
    if not loaded:
        return Section()
    joints = list(told.coordinate_units)
    units = ["N" if unit == "m" else "N·m" for unit in told.coordinate_units.values()]
    decimals = [decimals_for([size]) for size in np.max(list(rms.values()), axis=0)]
    parts = [name for name in _USES if name in rms and rms[name][loaded].max() > NOISE]
    columns = ["total", *parts]
    plots = []
    rows = []
    for k in loaded:
        lines = [
            replace(line, name=_USES.get(line.name, line.name))
            for line in told.series(found.lines, k)
        ]
        plots.append(Plot(joints[k], units[k], lines))
        sizes = [fixed(rms[name][k], decimals[k]) for name in columns]
        rows.append([f"{joints[k]} ({units[k]})", *sizes])

    hardest = int(rms["total"].argmax())
    use = max(parts, key=lambda name: rms[name][hardest])
    size, part = (fixed(rms[name][hardest], decimals[hardest]) for name in ("total", use))
    unit = units[hardest]
    answer = (
        f"Of the joints, {told.called(joints[hardest])} works hardest, at {size} {unit} RMS. Its "
        f"largest part is {_USES[use]}, at {part} {unit}"
    )
    answer += ", which the others partly cancel." if float(part) > float(size) else "."
    if "residual" in parts:
        answer += f" Over all the joints, the model leaves {_share(found)} unexplained."
    headings = ["Joint", "Torque", *(_USES[name].capitalize() for name in parts)]
    at_cursor = CursorTable(
        headings=headings,
        rows=[row[0] for row in rows],
        decimals=[decimals[k] for k in loaded],
        time=time,
        values=np.stack([shown[name][:, loaded] for name in columns], axis=2),
    )
    panel = Panel(
        "torques",
        "Where does each joint's torque go?",
        "At each instant the parts add up to the applied torque. Their RMS values do not."
        + told.allocation_caveat,
        plots,
        answer=answer,
        table=Table(headings, rows, "RMS over the whole motion"),
        at_cursor=at_cursor,
        question="effort",
    )
    label = f"largest RMS {'force' if unit == 'N' else 'torque'} of a joint"
    headline = Headline(float(rms["total"][hardest]), unit, label, "torques", joints[hardest])
    return Section(headlines={"torque": headline}, panels=[panel])


def cut_out_section(found: Sequence[CutOut], told: Narration) -> Section:
    """Tabulate what the loss of each motor would lead to."""

    def departure(item: CutOut) -> str:
        if told.coordinate_units.get(item.joint) == "rad":
            return f"{item.joint} {fixed(np.degrees(item.departure), 1, signed=True)}°"
        return f"{item.joint} {fixed(1000 * item.departure, 0, signed=True)} mm"

    rows = [
        [
            item.motor,
            f"{item.start:.3f}",
            rounded(item.load, told.input_units[item.motor]),
            f"{item.duration:.2f}",
            departure(item),
            rounded(item.distance, "m"),
        ]
        for item in found
    ]
    worst = max(found, key=lambda item: item.distance)
    headings = [
        "Motor",
        "Cut at (s)",
        "Its load",
        "After (s)",
        "Moves most",
        f"{told.frame} off by",
    ]
    answer = (
        f"Losing {worst.motor} matters most: cut at {worst.start:.3f} s, it leaves the "
        f"{told.frame} {rounded(worst.distance, 'm')} from its place after {worst.duration:.2f} s."
    )
    played = "each" if len(found) <= MOST_PLAYED else f"the {MOST_PLAYED} that stray the most"
    note = (
        "Each motor is cut where its mean load is greatest. The others keep their logged torques, "
        f"so no controller reacts and no brake closes. The menu under the 3D view plays {played}."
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
    label = f"farthest that the {told.frame} strays if a motor cuts out"
    remark = f"{worst.motor}, after {worst.duration:.2f} s"
    headline = Headline(worst.distance, "m", label, "cut_outs", remark)
    return Section(headlines={"cut_out": headline}, notes={"Cut-out": answer}, panels=[panel])


def external_section(found: ExternalLoad) -> Section:
    """Plot the push that would explain the residual."""
    force, moment = np.hsplit(found.wrench, 2)
    plots = [
        Plot(label, unit, [Series(axis, found.time, values[:, k]) for k, axis in enumerate("xyz")])
        for label, unit, values in (("Force", "N", force), ("Moment", "N·m", moment))
    ]
    mean = ", ".join(fixed(value, 1) for value in force.mean(axis=0))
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
