"""A gait's means: each source's ground force by phase, and the leg's curves over the cycle."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.integrate import cumulative_trapezoid

from ...core.arrays import Array, apply, chunks, norm, resampled
from ...core.result import Columns
from ...core.schema import Stored
from ...motion.motion import Motion
from ..sampled.chunks import TableWriter
from ..sampled.ground import GroundForces
from .cycles import SIDES, Cycle, found_cycles

PERCENT = np.arange(101.0)
DIRECTIONS = ("support", "forward", "sideways")
_SIDE_IN_A_NAME = re.compile(r"^(left|right)_|_[lr]$")
# What a moment on each joint is called when it turns the limb's far end backwards, and forwards.
_SAGITTAL = {
    "hip": ("extensor", "flexor"),
    "knee": ("flexor", "extensor"),
    "ankle": ("plantarflexor", "dorsiflexor"),
}
_MOSTLY = 0.7  # the cosine within which a joint's axis counts as lying along a direction


class SideSection(Stored):
    """One side's figures, as the summary stores them. Forces are in body weights."""

    #: "cycles" or "stances": what the means are over, how many, and whether they were estimated.
    basis: str
    count: int
    estimated: bool
    speed: float
    stride_length: float | None
    stance_share: float | None
    #: By phase, the whole ground force along each of `DIRECTIONS`.
    phases: dict[str, dict[str, float]]
    #: By joint, the largest moment of each sign (N·m/kg) and the largest power (W/kg).
    peak_moments: dict[str, dict[str, float]]
    peak_powers: dict[str, float]


@dataclass(frozen=True, eq=False)
class Side:
    """One side's means over its cycles or its stances."""

    figures: SideSection
    #: By phase and source or group, (3,): the ground's force along `DIRECTIONS`, in body weights.
    forces: dict[str, dict[str, Array]]
    #: By phase, what each leg joint's or group's mean moment is called, such as "extensor".
    senses: dict[str, dict[str, str]]
    #: By kind ("ground", "angle", "moment" or "power") and name, (101,) over `PERCENT`.
    curves: dict[str, dict[str, Array]]
    #: The start and the end (s) of each stance that the means are over.
    stances: list[tuple[float, float]]


def gait_findings(motion: Motion, ground: GroundForces, write: TableWriter) -> dict[str, Side]:
    """Write the tables cycles, phases and cycle_curves. A motion that is no gait has no sides."""
    found = found_cycles(motion)
    if not found.cycles:
        return {}
    moments = _net_moments(motion)
    sides = {
        name: _side(motion, ground, moments, cycles)
        for name in SIDES
        if (cycles := found.used(name))
    }
    write("cycles", found.columns())
    write("phases", _phase_table(sides))
    write("cycle_curves", _curve_table(sides))
    return sides


def _net_moments(motion: Motion) -> Array:
    """Return the load (N, nv) of the controls and the passive tissue together."""
    plant = motion.plant
    passive = np.isin(plant.drift_sources, ["elastic", "damping", "friction", "activation"])
    moments = np.empty_like(motion.a)
    for rows in chunks(len(moments)):
        terms = plant.terms(motion.q[rows], motion.v[rows], motion.activation[rows])
        moments[rows] = apply(terms.unit_loads.mT, plant.acting(motion.u[rows]) * plant.is_control)
        moments[rows] += terms.drift_loads[:, passive].sum(axis=1)
    return moments


def _means(time: Array, values: Array, spans: Sequence[tuple[float, float]]) -> Array:
    """Average values (N, k) over each span of time, giving (spans, k)."""
    integral = cumulative_trapezoid(values, time, axis=0, initial=0)
    starts, ends = np.transpose(spans)
    change = resampled(ends, time, integral) - resampled(starts, time, integral)
    return np.asarray(change / (ends - starts)[:, None])


def _side(motion: Motion, ground: GroundForces, moments: Array, cycles: list[Cycle]) -> Side:
    plant = motion.plant
    weight = plant.weight
    by_source = ground.by_source | ground.forces | {"total": ground.net[:, :3]}
    stacked = np.hstack(list(by_source.values())) / weight
    axes = np.array([cycle.axes for cycle in cycles])
    forces = {}
    senses = {}
    for phase in cycles[0].phases:
        spans = [cycle.phases[phase] for cycle in cycles]
        means = _means(motion.time, stacked, spans).reshape(len(cycles), -1, 3)
        forces[phase] = dict(zip(by_source, (means @ axes.mT).mean(axis=0), strict=True))
        senses[phase] = _senses(motion, ground, cycles[0], spans)

    curves = _curves(motion, by_source["total"] / weight, moments, cycles)
    is_whole = cycles[0].is_whole
    figures = SideSection(
        basis="cycles" if is_whole else "stances",
        count=len(cycles),
        estimated=cycles[0].estimated,
        speed=fmean([cycle.speed for cycle in cycles]),
        stride_length=fmean([cycle.stride_length for cycle in cycles]) if is_whole else None,
        stance_share=fmean([cycle.stance_share for cycle in cycles]) if is_whole else None,
        phases={
            phase: dict(zip(DIRECTIONS, own["total"], strict=True)) for phase, own in forces.items()
        },
        peak_moments={
            name: {"least": own.min(), "greatest": own.max()}
            for name, own in curves["moment"].items()
        },
        peak_powers={name: own.max() for name, own in curves["power"].items()},
    )
    return Side(figures, forces, senses, curves, [(one.start, one.toe_off) for one in cycles])


def _leg_columns(motion: Motion, foot: str) -> Array:
    """Return the coordinates that carry a foot and that some input drives."""
    plant = motion.plant
    tree = plant.tree
    is_driven = plant.is_driven(motion.q[0])
    return np.flatnonzero(tree.moved_by(foot)[tree.map.own_columns] * is_driven)


def _curves(
    motion: Motion, ground_force: Array, moments: Array, cycles: list[Cycle]
) -> dict[str, dict[str, Array]]:
    """Average the leg's curves over whole cycles, or else over stances."""
    plant = motion.plant
    columns = _leg_columns(motion, cycles[0].foot)
    joints = [plant.coordinates[column] for column in columns]
    per_kilogram = moments[:, columns] / plant.tree.moving_mass
    signals = {
        "angle": motion.q[:, [plant.positions.index(joint) for joint in joints]],
        "moment": per_kilogram,
        "power": per_kilogram * motion.v[:, columns],
    }
    times = [
        np.linspace(cycle.start, cycle.end if cycle.is_whole else cycle.toe_off, len(PERCENT))
        for cycle in cycles
    ]
    forces = [
        resampled(own, motion.time, ground_force) @ cycle.axes.T
        for own, cycle in zip(times, cycles, strict=True)
    ]
    curves = {"ground": dict(zip(DIRECTIONS, np.mean(forces, axis=0).T, strict=True))}
    names = [_SIDE_IN_A_NAME.sub("", joint) for joint in joints]
    for kind, values in signals.items():
        mean = np.mean([resampled(own, motion.time, values) for own in times], axis=0)
        curves[kind] = dict(zip(names, mean.T, strict=True))
    return curves


def _senses(
    motion: Motion, ground: GroundForces, cycle: Cycle, spans: Sequence[tuple[float, float]]
) -> dict[str, str]:
    """Name the direction of each leg torque's mean. A group takes that of its weightiest member."""
    plant = motion.plant
    assert motion.ground is not None
    torques = _means(motion.time, motion.u, spans).mean(axis=0)
    row = np.searchsorted(motion.time, spans[0][:1])
    up, forward, _ = cycle.axes
    leftward = np.cross(up, forward)
    senses = {}
    for foot in motion.ground.frames:
        frame = plant.tree.frame_motion(motion.q[row], motion.v[row], foot)
        for column in _leg_columns(motion, foot):
            name = plant.coordinates[column]
            kind = next((kind for kind in _SAGITTAL if kind in name), None)
            if kind is None or name not in plant.inputs:
                continue
            turn = frame.jacobian[0, 3:, column] * np.sign(torques[plant.inputs.index(name)])
            if abs(turn @ leftward) > _MOSTLY:
                senses[name] = _SAGITTAL[kind][int(turn @ leftward < 0)]
            elif kind == "hip" and abs(turn @ forward) > _MOSTLY:
                is_left = (foot == cycle.foot) == (cycle.side == "left")
                senses[name] = "abductor" if (turn @ forward > 0) == is_left else "adductor"
    for group, members in plant.groups.items():
        if set(members) & set(senses) and not plant.muscles:
            sizes = [
                norm(_means(motion.time, ground.by_source[one], spans)).sum() for one in members
            ]
            senses[group] = senses.get(members[int(np.argmax(sizes))], "")
    return senses


def _phase_table(sides: dict[str, Side]) -> Columns:
    rows = [
        (name, phase, source, *force)
        for name, side in sides.items()
        for phase, by_source in side.forces.items()
        for source, force in by_source.items()
    ]
    return _as_columns(("side", "phase", "source", *DIRECTIONS), rows)


def _curve_table(sides: dict[str, Side]) -> Columns:
    rows = [
        (name, side.figures.basis, kind, quantity, percent, value)
        for name, side in sides.items()
        for kind, curves in side.curves.items()
        for quantity, curve in curves.items()
        for percent, value in zip(PERCENT, curve, strict=True)
    ]
    return _as_columns(("side", "basis", "kind", "name", "percent", "value"), rows)


def _as_columns(headings: Sequence[str], rows: Sequence[tuple[object, ...]]) -> Columns:
    return list(zip(headings, map(np.array, zip(*rows, strict=True)), strict=True))
