"""Energy flow: who did the work, how it passed between segments, and whose energy a body has."""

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
from ...plant.plant import Plant
from .account import CONVENTION, Account
from .exchanges import passed_on
from .segments import GROUND_SEGMENT, TRANSMISSION, Segments

if TYPE_CHECKING:
    import pandas as pd

# Simpson's rule on a sound motion closes a hundred times better than this share of the work.
_OPEN_BALANCE = 0.02


class SourceEnergy(Stored):
    """One source's work (J), and its share of the body's final kinetic energy."""

    work: float
    generated: float
    absorbed: float
    share: float


class JointEnergy(Stored):
    """One joint's energies (J). Transfers are net, and positive towards the child."""

    parent: str
    child: str
    generated: float
    absorbed: float
    transferred: float
    by_force: float
    by_moment: float


class SegmentEnergy(Stored):
    """One segment's balance (J).

    `imbalance` is the largest gap, at any time, between the change of kinetic energy and the work
    done on it.
    """

    kinetic_start: float
    kinetic_end: float
    work: float
    imbalance: float


@dataclass(frozen=True, eq=False, repr=False)
class EnergyFlow(Result):
    """The energy balance of a motion, by source, by joint and by segment.

    Work needs no convention. `shares` does: see `convention`. Inputs that are in a group count as
    that group.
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
        """For each joint: the energy (J) generated, absorbed, and passed by force and by moment."""
        return table(energy_table("joint", self.by_joint))

    def segments(self) -> "pd.DataFrame":
        """For each segment: its first and last kinetic energy, work and imbalance, in J."""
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
    """Balance each segment's kinetic energy, and trace one body's to who generated it.

    The balance is dT/dt = Σ wrench · twist.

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
    frames = [body] if isinstance(body, str) else list(body or [window.fastest_end()])
    found = flows_along(window, frames)
    if window.provenance.simulated and window.has_residual and not motion.has_residual:
        warn(
            "other_dynamics",
            "This motion was simulated with other dynamics than this plant's, such as stops, "
            "followed joints or another gravity. Their work is filed under 'residual'.",
        )
    return found


def flows_along(motion: Motion, body: Sequence[str]) -> EnergyFlow:
    """Account for a whole motion, and trace the body that carries the frames `body`."""
    segments = Segments(motion.plant, body)
    traced = segments.of_body[motion.plant.tree.carrier(body[0])]
    if traced == GROUND_SEGMENT:
        raise AffineDriftError(
            f"The frame '{body[0]}' is fixed to the world, so it has no energy. Choose another."
        )
    account = Account(motion, segments)
    energies = account.energies
    work = account.integral(account.by_source)
    received = account.integral(account.supplied)
    generated = account.amount(account.generating)
    absorbed = account.amount(account.generating - account.by_source)
    imbalance = abs(energies - energies[0] - received).max(axis=0)
    # The floors keep rounding from counting as a gap where no work is done.
    scale = max(generated.sum(), absorbed.sum(), 1e-6 * energies.max(), 1e-12)
    closure = float(imbalance.max() / scale)
    if closure > _OPEN_BALANCE:
        warn(
            "energy_open",
            f"The energy balance misses by {closure:.1%} of the work, so do not rely on it. The "
            "sampling is too coarse, or the accelerations are not the derivative of the "
            "velocities.",
            closure=closure,
        )

    by_source = {}
    for k, name in enumerate(account.sources):
        by_source[name] = SourceEnergy(
            work=work[-1, k],
            generated=generated[k],
            absorbed=absorbed[k],
            share=max(account.mix[traced, k], 0),
        )
    by_segment = {}
    sampled_energies = {}
    for k, name in enumerate(segments.names):
        if name != TRANSMISSION or energies[:, k].any():
            sampled_energies[name] = energies[account.sample_rows, k]
            by_segment[name] = SegmentEnergy(
                kinetic_start=energies[0, k],
                kinetic_end=energies[-1, k],
                work=received[-1, k],
                imbalance=imbalance[k],
            )
    return EnergyFlow(
        time=motion.time,
        body=segments.names[traced],
        closure=closure,
        by_source=by_source,
        by_joint=_joint_energies(segments, account),
        by_segment=by_segment,
        # The first source, "initial", does no work.
        work_so_far=dict(zip(account.sources[1:], work[account.sample_rows].T[1:], strict=True)),
        energies=sampled_energies,
    )


def _joint_energies(segments: Segments, account: Account) -> dict[str, JointEnergy]:
    """Integrate each joint's powers. A joint whose name is taken also gets its child link's."""
    net = account.sides.sum(axis=(2, 3))
    generated = account.amount(np.maximum(net, 0))
    absorbed = account.amount(np.maximum(-net, 0))
    into_child, into_parent = np.moveaxis(account.sides, 2, 0)
    whole = account.integral(passed_on(into_child.sum(axis=2), into_parent.sum(axis=2)))[-1]
    by_force, by_moment = account.integral(passed_on(into_child, into_parent))[-1].T
    names = dict(enumerate(segments.names)) | {GROUND_SEGMENT: WORLD}
    joints = {}
    for k, linkage in enumerate(segments.linkages):
        name = linkage.name
        if name in joints:
            name += f" ({segments.links[linkage.child_body]})"
        joints[name] = JointEnergy(
            parent=names[segments.of_body[linkage.parent_body]],
            child=names[segments.of_body[linkage.child_body]],
            generated=generated[k],
            absorbed=absorbed[k],
            transferred=whole[k],
            by_force=by_force[k],
            by_moment=by_moment[k],
        )
    return joints


def leg_joints(motion: Motion, flows: EnergyFlow) -> set[str]:
    """Name the joints of `flows` that lie between the root and a contact with the ground."""
    tree = motion.plant.tree
    feet = [tree.moved_by(frame) for frame in motion.ground.frames] if motion.ground else []
    return {
        name
        for name, joint in flows.by_joint.items()
        if joint.child in tree.robot.links
        and any((foot >= tree.moved_by(joint.child)).all() for foot in feet)
    }
