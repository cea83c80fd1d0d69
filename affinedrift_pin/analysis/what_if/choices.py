"""The modeller's choices that change the accounting without changing the motion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...affine.inputs.allocation import ALLOCATIONS, checked_allocation
from ...core.choices import Allocation
from ...core.notices import collected_warnings
from ...motion.finishing import finished
from ...motion.motion import Motion
from ...plant.plant import Plant
from ..origins import Travel


def with_prescribed(
    motion: Motion, groups: Sequence[str], plant: Plant, allocation: Allocation | None
) -> Motion:
    """Move a motion to `plant`, in which these groups' joints are prescribed.

    The other controls are recovered again.
    """
    taken_over = plant.input_indices(groups)
    u = motion.u.copy()
    u[:, taken_over] = 0.0
    unknown = set(plant.controls) - {plant.inputs[index] for index in taken_over}
    return finished(replace(motion, plant=plant, u=u), unknown, allocation)


def usual_allocations(motion: Motion) -> tuple[Allocation, ...]:
    """Return the allocations that a modeller could have chosen for this motion."""
    plant = motion.plant
    own = checked_allocation(plant, motion.provenance.allocation)
    if own != "bounded" and np.isfinite(plant.bounds[plant.is_control]).all():
        return ("min-norm", "strength")
    return (own,)


def under_other_allocations(motion: Motion) -> dict[Allocation, Motion]:
    """Return the same motion with its inputs found by each allocation that gives other ones.

    There are none for muscles, which only the bounded allocation keeps from pushing, or without
    the bounds that the other two weigh the inputs by.
    """
    plant = motion.plant
    recovery = motion.provenance.inverse_dynamics
    if not recovery or not recovery.nullity or plant.muscles:
        return {}
    columns = plant.input_indices(recovery.recovered)
    lower, upper = plant.bounds[columns].T
    if not np.isfinite([lower, upper]).all():
        return {}
    found = {recovery.allocation: motion}
    for allocation in ALLOCATIONS:
        if allocation == "bounded":
            by_strength = found["strength"].u[:, columns]
            if ((by_strength >= lower) & (by_strength <= upper)).all():
                continue  # the bounds would change nothing
        if allocation not in found:
            with collected_warnings():
                found[allocation] = finished(motion, recovery.recovered, allocation)
    return {allocation: other for allocation, other in found.items() if other is not motion}


def each_group(plant: Plant) -> tuple[tuple[str, ...], ...]:
    """List the groups that could be prescribed, one at a time, and leave something to explain."""
    if len(plant.input_families()) < 2:
        return ()
    return tuple((group,) for group in plant.groups if plant.joints_of(group))


def origins_by_choice(
    motion: Motion, frame: str, prescribable: Sequence[Sequence[str]]
) -> dict[str, dict[str, float]]:
    """Trace a frame's speed (m/s) to its sources, under each choice other than the motion's own."""
    plant = motion.plant
    own = motion.provenance.allocation
    recovery = motion.provenance.inverse_dynamics
    shares = {}
    with collected_warnings():
        for groups in prescribable:
            held = plant.following(plant.joints_of(groups))
            other = with_prescribed(motion, groups, held, own)
            shares[f"{' and '.join(groups)} prescribed"] = quoted_shares(other, frame)
        if recovery and recovery.nullity:
            for allocation in usual_allocations(motion):
                if allocation != own:
                    other = with_prescribed(motion, (), plant, allocation)
                    shares[f"the {allocation} allocation"] = quoted_shares(other, frame)
    return shares


def quoted_shares(motion: Motion, frame: str) -> dict[str, float]:
    """Return each source's share of a frame's speed (m/s), at `Travel.quoted_row`."""
    travel = Travel.of(motion, frame)
    return travel.quoted(travel.traced_shares(motion))
