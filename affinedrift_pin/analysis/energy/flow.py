"""Energy flow: who did the work, how it passed from segment to segment, and whose energy a body
ends with.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Array
from ...core.errors import AffineDriftError
from ...core.notices import warn
from ...core.result import Columns, Result, table
from ...core.schema import Stored
from ...description.spec import WORLD
from ...motion.motion import Motion, checked_motion
from ...motion.recovery import unexplained_acceleration
from ...plant.plant import Plant
from .account import CONVENTION, Account
from .exchanges import passed_on
from .segments import GROUND_SEGMENT, TRANSMISSION, Segments

if TYPE_CHECKING:
    import pandas as pd
# Simpson's rule on a sound motion closes a hundred times better than this share of the work.
_OPEN_BALANCE = 0.02


class SourceEnergy(Stored):
    """J, but for the share of the body's final kinetic energy."""

    work: float
    generated: float
    absorbed: float
    share: float


class JointEnergy(Stored):
    """J. Transfers are net, and positive towards the child."""

    parent: str
    child: str
    generated: float
    absorbed: float
    transferred: float
    by_force: float
    by_moment: float


class SegmentEnergy(Stored):
    """J. `imbalance` is the largest gap, at any time, between the change of kinetic energy and the
    work done on it.
    """

    kinetic_start: float
    kinetic_end: float
    work: float
    imbalance: float


@dataclass(frozen=True, eq=False, repr=False)
class EnergyFlow(Result):
    """Work needs no convention.

    `shares` does: see `convention`. Inputs that are in a group count as that group.
    """

    time: Array
    #: The segment whose energy is traced.
    body: str
    #: The largest imbalance of any segment at any time, over the work that was generated or
    #: absorbed.
    closure: float
    by_source: dict[str, SourceEnergy]
    by_joint: dict[str, JointEnergy]
    by_segment: dict[str, SegmentEnergy]
    #: J, (N,) each: the work of each source so far, and each segment's kinetic energy.
    work_so_far: dict[str, Array]
    energies: dict[str, Array]
    #: The rule by which energy is traced.
    convention: str = CONVENTION

    @property
    def energy(self) -> float:
        """The kinetic energy (J) of `body` at the end."""
        return self.by_segment[self.body].kinetic_end

    @property
    def work(self) -> dict[str, float]:
        """The net work (J) of each source.

        `prescribed` is that of whatever drives the prescribed joints.
        """
        return {name: row.work for name, row in self.by_source.items() if name != "initial"}

    @property
    def shares(self) -> dict[str, float]:
        """The fraction of `energy` that each source generated. `initial` was there at the start."""
        return {name: row.share for name, row in self.by_source.items()}

    def joints(self) -> "pd.DataFrame":
        """For each joint: the energy (J) that it generated, absorbed and transferred, by force and
        by moment.
        """
        return table(energy_table("joint", self.by_joint))

    def segments(self) -> "pd.DataFrame":
        """For each segment: its kinetic energy (J) at the start and the end, the work done on it,
        and the imbalance.
        """
        return table(energy_table("segment", self.by_segment))

    def to_dataframe(self) -> "pd.DataFrame":
        """For each source: its net work, the work that it generated and absorbed, and its share."""
        return table(energy_table("source", self.by_source))


def energy_table(heading: str, rows: Mapping[str, Stored]) -> Columns:
    """One row for each record, with its name under `heading`."""
    keys = [key for key, _ in next(iter(rows.values()))]
    columns = [(key, np.array([getattr(row, key) for row in rows.values()])) for key in keys]
    return [(heading, np.array(list(rows), dtype=object)), *columns]


def energy_flow(
    plant: Plant,
    motion: Motion,
    start: float | None = None,
    end: float | None = None,
    *,
    body: str | Sequence[str] | None = None,
) -> EnergyFlow:
    """Account for each segment's kinetic energy, dT/dt = Σ wrench · twist, and trace one body's to
    who generated it.

    Args:
        plant: From `load`.
        motion: The measured motion.
        start, end: The span (s). By default it is the whole motion.
        body: A frame on the body to trace, or several whose bodies count as one. By default it is
            the end of the mechanism that moves fastest. Bodies that are welded to it belong to it.

    Returns:
        The work and the share of each source, the transfers through each joint, and each segment's
        balance.
    """
    window = checked_motion(motion, plant).between(start, end)
    found = flows_along(
        window, [body] if isinstance(body, str) else list(body or [window.fastest_end()])
    )
    if window.provenance.simulated and "residual" in set(found.by_source) - set(
        window.plant.sources
    ):
        warn(
            "other_dynamics",
            "This motion was simulated with other dynamics than this plant's, such as stops, "
            "followed joints or another gravity. Their work is filed under 'residual'.",
        )
    return found


def flows_along(motion: Motion, body: Sequence[str]) -> EnergyFlow:
    plant = motion.plant
    segments = Segments(plant, body)
    has_residual = unexplained_acceleration(motion) is not None
    traced = segments.of_body[plant.tree.carrier(body[0])]
    if traced == GROUND_SEGMENT:
        raise AffineDriftError(
            f"The frame '{body[0]}' is fixed to the world, so it has no energy. Choose another."
        )
    account = Account(motion, segments, has_residual)
    sources = account.sources
    energies = account.energies
    mix = account.mix
    rows = account.sample_rows
    work = account.integral(account.by_source)
    received = account.integral(account.supplied)
    generated = np.maximum(account.integral(account.generating)[-1], 0)
    absorbed = np.maximum(account.integral(account.generating - account.by_source)[-1], 0)
    imbalance = np.abs(energies - energies[0] - received).max(axis=0)
    closure = float(
        imbalance.max() / max(generated.sum(), absorbed.sum(), 1e-6 * energies.max(), 1e-12)
    )
    if closure > _OPEN_BALANCE:
        warn(
            "energy_open",
            f"The energy balance misses by {closure:.1%} of the work, so do not rely on it. The "
            "sampling is too coarse, or the accelerations are not the derivative of the "
            "velocities.",
            closure=closure,
        )
    shown = [
        k for k, name in enumerate(segments.names) if name != TRANSMISSION or energies[:, k].any()
    ]
    return EnergyFlow(
        time=motion.time,
        body=segments.names[traced],
        by_source={
            name: SourceEnergy(
                work=work[-1, k],
                generated=generated[k],
                absorbed=absorbed[k],
                share=max(mix[traced, k], 0),
            )
            for k, name in enumerate(sources)
        },
        by_joint=_joint_energies(segments, account),
        by_segment={
            segments.names[k]: SegmentEnergy(
                kinetic_start=energies[0, k],
                kinetic_end=energies[-1, k],
                work=received[-1, k],
                imbalance=imbalance[k],
            )
            for k in shown
        },
        work_so_far=dict(zip(sources[1:], work[rows].T[1:], strict=True)),
        energies={segments.names[k]: energies[rows, k] for k in shown},
        closure=closure,
    )


def _generated_and_absorbed(account: Account, power: Array) -> tuple[Array, Array]:
    """The integrals of the positive and the negative part of (N, k), both as positive amounts."""
    gained, lost = (
        np.maximum(account.integral(np.maximum(sign * power, 0))[-1], 0) for sign in (1, -1)
    )
    return gained, lost


def _joint_energies(segments: Segments, account: Account) -> dict[str, JointEnergy]:
    sides = account.sides
    generated, absorbed = _generated_and_absorbed(account, sides.sum(axis=(2, 3)))
    whole = account.integral(passed_on(sides[:, :, 0].sum(axis=2), sides[:, :, 1].sum(axis=2)))[-1]
    parts = account.integral(passed_on(sides[:, :, 0], sides[:, :, 1]))[-1]
    names = dict(enumerate(segments.names)) | {GROUND_SEGMENT: WORLD}
    joints: dict[str, JointEnergy] = {}
    for k, linkage in enumerate(segments.linkages):
        name = (
            f"{linkage.name} ({segments.links[linkage.child_body]})"
            if linkage.name in joints
            else linkage.name
        )
        joints[name] = JointEnergy(
            parent=names[segments.of_body[linkage.parent_body]],
            child=names[segments.of_body[linkage.child_body]],
            generated=generated[k],
            absorbed=absorbed[k],
            transferred=whole[k],
            by_force=parts[k, 0],
            by_moment=parts[k, 1],
        )
    return joints


def leg_joints(motion: Motion, flows: EnergyFlow) -> set[str]:
    """Name the joints of `flows` that lie between the root and a contact with the ground."""
    tree = motion.plant.tree
    feet = [tree.moved_by(frame) for frame in motion.ground.frames] if motion.ground else []
    legs = set()
    for name, joint in flows.by_joint.items():
        if joint.child in tree.robot.links and any(
            (foot >= tree.moved_by(joint.child)).all() for foot in feet
        ):
            legs.add(name)
    return legs
