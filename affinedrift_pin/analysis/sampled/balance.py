"""Two tests of a fit's ground force: against the measured one, and against the feet's outline."""

from dataclasses import dataclass

import numpy as np

from ...affine.wrenches import centre_of_pressure
from ...contact.stances import declared_stances
from ...core.arrays import Array
from ...core.notices import warn
from ...core.schema import Stored
from ...measurement.ground.feet import distance_outside
from ...motion.motion import Motion
from ...motion.recovery import needed_ground_force
from ...plant.constraints.ground import OPEN, ContactState
from .chunks import TableWriter, labelled_rows
from .ground import GroundForces

# m. The soles are nominal, and the centre of pressure comes from twice-differentiated markers.
_OUTSIDE = 0.02


class BalanceSection(Stored):
    """The figures of the tests, as the summary stores them."""

    #: N, along the world's axes: the force that the motion needs, less the measured one, filtered
    #: alike.
    predicted_minus_measured_rms: list[float] | None = None
    #: m: how far the centre of pressure gets outside the feet, and when (s).
    farthest_outside_feet: float | None = None
    farthest_outside_at: float | None = None
    #: What the motion does not fix, since no plate says how the feet share the load.
    depends_on_sharing: list[str] | None = None


@dataclass(frozen=True, eq=False)
class NetForce:
    """The ground's net force (N, 3), in newtons: as the motion needs it, and as it was measured."""

    predicted: Array
    measured: Array


@dataclass(frozen=True, eq=False)
class Pressure:
    """The centre of pressure, in metres."""

    #: (N,) each, by the world axis that is nearest to each level direction.
    along: dict[str, Array]
    #: (N,): how far it lies outside the feet.
    outside: Array


@dataclass(frozen=True, eq=False)
class Balance:
    """What `balance` finds. Each test needs its own data, and is None without it."""

    figures: BalanceSection
    net_force: NetForce | None
    pressure: Pressure | None
    #: (N, nu): the legs' torques where the motion needs more than any ground could give.
    withheld: Array


def balance(
    motion: Motion, forces: GroundForces, write: TableWriter, trusted_until: float = np.inf
) -> Balance | None:
    """Test a measured motion's ground force, and write the tables ground_net and balance.

    Args:
        motion, forces, write: The motion, what `ground_forces` found in it, and where the tables
            go.
        trusted_until: After this time (s), a centre of pressure outside the feet is not counted.

    Returns:
        None for a simulation's own ground.
    """
    ground = motion.ground
    plant = motion.plant
    if ground is None or not plant.is_supported:
        return None
    figures = BalanceSection()
    net_force = None
    pressure = None
    if ground.raw_forces is not None and not motion.provenance.has_no_plates:
        # A load that was estimated from the motion cannot test the motion.
        is_measured = ~motion.provenance.is_estimated(motion.time, shared=False)
        blank = np.where(is_measured, 0.0, np.nan)[:, None]
        net_force = NetForce(needed_ground_force(motion), ground.raw_forces.sum(axis=1) + blank)
        filtered = forces.net[:, :3] + blank
        difference = net_force.predicted - filtered
        rows = vars(net_force) | {"filtered": filtered, "difference": difference}
        write("ground_net", labelled_rows(motion.time, rows, ("fx", "fy", "fz")))
        if is_measured.any():
            rms = np.sqrt((difference[is_measured] ** 2).mean(axis=0))
            figures = figures.updated(predicted_minus_measured_rms=rms.tolist())
    if forces.is_load_shared:
        legs = leg_inputs(motion)
        figures = figures.updated(depends_on_sharing=[*ground.names, *legs])
    withheld = np.zeros(motion.u.shape, dtype=bool)
    # Feet that step have each load tested against its own sole, since their floor may not be level.
    if plant.feet and (ground.model == "weld" or not ground.has_measured_loads):
        pressure = _pressure(motion, ground, forces.net)
        write("balance", [("time", motion.time), ("outside_feet", pressure.outside)])
        trusted = pressure.outside * (motion.time <= trusted_until)
        distance = float(trusted.max())
        time = float(motion.time[trusted.argmax()])
        figures = figures.updated(
            farthest_outside_feet=distance, farthest_outside_at=time if distance else None
        )
        if forces.is_load_shared:
            withheld[:, plant.input_indices(legs)] = trusted[:, None] > _OUTSIDE
        if distance > _OUTSIDE:
            _warn_of_excursions(motion.time[trusted > _OUTSIDE], distance, time)
    return Balance(figures, net_force, pressure, withheld)


def leg_inputs(motion: Motion) -> list[str]:
    """Name the controls and groups, muscles too, that mainly load the joints above a contact."""
    plant = motion.plant
    if motion.ground is None:
        return []
    tree = plant.tree
    is_carrying = np.any([tree.moved_by(frame) for frame in motion.ground.frames], axis=0)
    unit_loads = plant.terms(motion.q[:1], motion.v[:1]).unit_loads[0]
    is_a_legs = plant.is_control & is_carrying[tree.map.own_columns][abs(unit_loads).argmax(axis=1)]
    return [name for name in plant.input_families() if is_a_legs[plant.input_indices(name)].all()]


def _pressure(motion: Motion, ground: ContactState, net: Array) -> Pressure:
    """Locate the ground's wrench (N, 6), which is about the world's origin, among the soles."""
    centre = centre_of_pressure(net, np.zeros((len(net), 3)), ground.contacts[0])
    soles, _ = declared_stances(motion.plant, motion.q, motion.v)
    level_axes = soles.contacts[0].axes[1:]
    along = {"xyz"[int(np.abs(axis).argmax())]: centre @ axis for axis in level_axes}
    return Pressure(along, distance_outside(motion, soles.contacts, soles.modes != OPEN, centre))


def _warn_of_excursions(span: Array, distance: float, time: float) -> None:
    warn(
        "outside_feet",
        f"The centre of pressure falls outside the feet between {span[0]:.3f} and {span[-1]:.3f} "
        f"s, by up to {1000 * distance:.0f} mm at {time:.3f} s. No ground can do that, so the "
        "fit, the masses or the filter are off there. Distrust the legs' work. Unless plates "
        "measured their loads, their torques are left blank in that span.",
        distance=distance,
        time=time,
        start=float(span[0]),
        end=float(span[-1]),
    )
