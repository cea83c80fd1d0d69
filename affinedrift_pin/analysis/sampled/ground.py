"""For a motion on the ground: who supports, brakes and propels."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...affine.decomposition import Decomposition, decompose_states
from ...affine.split import WRENCH_COLUMNS, BySource, Split
from ...affine.wrenches import centre_of_pressure, moved_wrench
from ...core.arrays import Array, apply, norm, unit
from ...core.result import file_stems, named_columns
from ...core.schema import Stored
from ...description.robot import plane_axes
from ...motion.events import Event, contact_events, event_table
from ...motion.motion import Motion
from ...motion.provenance import Provenance
from ...plant.constraints.ground import MODE_NAMES, OPEN, STICKING, ContactState
from ..energy.exchanges import IMPACT, loss_name
from .chunks import Chunk, Chunks, TableWriter

#: What said which contacts hold, and with what force. "coulomb" is a simulation in which they land,
#: slip and lift off, and "planted" one in which every foot stays welded. "branch" is a simulation
#: on the feet of a measured motion. "loads" are measured ones, and "stances" a measurement without
#: them.
GroundOrigin = Literal["coulomb", "planted", "branch", "loads", "stances"]

#: The contact models under which a measured centre of pressure can be held.
CONTACT_MODELS = ("rolling", "point", "weld")
_SLOWEST = 0.05  # m/s. A body that stays on the spot sways by less than this, on the whole.


class GroundSection(Stored):
    """The figures of the ground, as the summary stores them."""

    contact: str
    #: N.
    peak_force: float
    peak_residual_force: float
    #: By body, the times (s) at which it comes to be held and is let go.
    strikes: dict[str, list[float]]
    lift_offs: dict[str, list[float]]
    #: By contact model and source: the mean vertical ground force, over the weight.
    support: dict[str, dict[str, float]]
    #: By source: the mean backward and forward parts of its ground force, over the weight.
    braking: dict[str, float]
    propulsion: dict[str, float]


@dataclass(frozen=True, eq=False)
class GroundForces:
    """What `ground_forces` finds."""

    figures: GroundSection
    origin: GroundOrigin
    record: Provenance
    events: tuple[Event, ...]
    #: Whether each foot's part of the load was chosen, since neither a plate nor the motion fixes
    #: it.
    is_load_shared: bool
    time: Array
    #: By source and group, (N, 3): the force (N) on all the contacts together.
    forces: dict[str, Array]
    #: The same by source alone, with each group's members apart.
    by_source: dict[str, Array]
    #: By contact, (N, 3): its whole force, which is not filtered if it was measured.
    by_contact: dict[str, Array]
    #: By contact, (N,): the samples from which its peak is best read.
    is_telling: dict[str, Array]
    #: N.
    weight: float
    #: (3,) each.
    up: Array
    forwards: Array
    #: m/s: how fast, on the whole, the body passes over the feet that hold.
    speed: float
    #: (N, 6): the whole wrench about the world's origin.
    net: Array

    @property
    def takes_steps(self) -> bool:
        """Whether the body goes somewhere, so that the ground can be said to brake or propel it."""
        return self.speed > _SLOWEST


def ground_origin(motion: Motion) -> GroundOrigin:
    """Tell where the ground of a motion that has one came from."""
    assert motion.ground is not None
    if not motion.plant.is_supported:
        return "coulomb" if motion.has_own_modes else "planted"
    if motion.provenance.solver:
        return "branch"
    return "loads" if motion.ground.has_measured_loads else "stances"


def ground_forces(
    samples: Chunks, write: TableWriter, forwards: Array | None = None
) -> GroundForces | None:
    """Split the ground's force by source, and write the ground's tables.

    Args:
        samples, write: The motion, and where its tables go.
        forwards: (3,): the way that propels. By default the body passes over its feet that way.

    Returns:
        None for a motion without a ground.
    """
    motion = samples.motion
    plant = motion.plant
    ground = motion.ground
    if ground is None:
        return None
    # Only a measured centre of pressure gives the other models a point to hold.
    others = [
        model for model in CONTACT_MODELS if ground.has_measured_loads and model != ground.model
    ]
    pieces: dict[str, list[dict[str, Array]]] = defaultdict(list)
    net = np.empty((len(motion.time), 6))
    peak_residual = 0.0
    singles = []
    on_contacts = np.empty((len(motion.time), len(ground.contacts), 3))
    for chunk in samples.each("Ground"):
        summed = _summed_reaction(chunk.parts)
        net[chunk.rows] = summed.total
        for index, name in enumerate(ground.names):
            on_contacts[chunk.rows, index] = chunk.parts.reaction(name).total[:, :3]
        _write_tables(chunk, summed, write)
        peak_residual = max(peak_residual, _peak_residual_force(chunk.parts))
        singles.append({name: summed[name] for name in summed.sources})
        pieces[ground.model].append(summed.grouped())
        for model in others:
            held = replace(chunk.motion, ground=replace(ground[chunk.rows], model=model))
            parts = decompose_states(plant, held.states(), contacts=False)
            pieces[model].append(_summed_reaction(parts).grouped())
    by_model = {model: _joined_forces(pieces[model]) for model in sorted(pieces)}

    events = contact_events(motion)
    if events:
        write("events", event_table(events))
    forces = by_model[ground.model]
    travel = _travel(motion, ground)
    if forwards is None:
        forwards = unit(travel) if travel.any() else plane_axes(plant.up)[0]
    unfiltered = on_contacts if ground.raw_forces is None else ground.raw_forces
    figures = GroundSection(
        contact=ground.model,
        peak_force=norm(unfiltered.sum(axis=1)).max(),
        peak_residual_force=peak_residual,
        strikes=_times_of("touch-down", events, ground),
        lift_offs=_times_of("lift-off", events, ground),
        support={model: _mean_shares(motion, own, plant.up) for model, own in by_model.items()},
        braking=_mean_shares(motion, forces, -forwards, least=0.0),
        propulsion=_mean_shares(motion, forces, forwards, least=0.0),
    )
    return GroundForces(
        figures=figures,
        origin=ground_origin(motion),
        record=motion.provenance,
        events=events,
        is_load_shared=is_load_shared(motion),
        time=motion.time,
        forces=forces,
        by_source=_joined_forces(singles),
        by_contact=dict(zip(ground.names, unfiltered.swapaxes(0, 1), strict=True)),
        is_telling={name: _telling_samples(motion, ground, name) for name in ground.names},
        weight=_weight(motion),
        up=plant.up,
        forwards=forwards,
        speed=float(norm(travel)),
        net=net,
    )


def is_load_shared(motion: Motion) -> bool:
    """Return whether each foot's part of the load was chosen, since no plate or torque fixes it."""
    if motion.ground is None or ground_origin(motion) != "stances":
        return False
    recovery = motion.provenance.inverse_dynamics
    return bool(motion.plant.feet or (recovery and recovery.nullity))


def _summed_reaction(parts: Decomposition) -> Split:
    """Return the wrench of the ground on all the contacts together, about the world's origin."""
    origin = np.zeros((len(parts.states), 3))
    reactions = [parts.reaction(name, origin).values for name in parts.held.ground.names]
    return Split.of(parts.plant, WRENCH_COLUMNS, np.sum(reactions, axis=0))


def _joined_forces(pieces: list[dict[str, Array]]) -> dict[str, Array]:
    """Join each source's wrenches over the chunks, and keep the force (N, 3)."""
    return {name: np.concatenate([piece[name][:, :3] for piece in pieces]) for name in pieces[0]}


def _peak_residual_force(parts: Decomposition) -> float:
    residual = parts.states.residual
    if residual is None:
        return 0.0
    return float(norm(residual[:, parts.plant.tree.coordinates.is_length]).max(initial=0.0))


def _write_tables(chunk: Chunk, summed: Split, write: TableWriter) -> None:
    parts = chunk.parts
    ground = parts.held.ground
    centres = parts.plant.tree.centres_of_mass(chunk.motion.q)
    splits = {
        "ground": summed,
        "com_moment": replace(summed, values=moved_wrench(summed.values, -centres)),
    }
    for name, stem in file_stems("ground_", ground.names).items():
        splits[stem] = parts.reaction(name)
    if ground.has_measured_loads:
        splits |= {"induced_com": parts.at_com(), "induced_accelerations": parts}
    for stem, split in splits.items():
        write(stem, _with_loads_whole(split, ground).table(chunk.time))

    pressure = centre_of_pressure(summed.total, np.zeros_like(centres), ground.contacts[0])
    # In flight, a filtered load is only ringing.
    pressure[(ground.modes == OPEN).all(axis=1)] = np.nan
    modes = np.array(MODE_NAMES, dtype=object)[ground.modes]
    columns = [
        ("time", chunk.time),
        *named_columns(pressure, ("cop_x", "cop_y", "cop_z")).items(),
        *named_columns(modes, ground.names).items(),
    ]
    record = chunk.motion.provenance
    for body in dict.fromkeys(span.body for span in record.estimated_loads):
        columns.append((f"{body}_estimated", record.is_estimated(chunk.time, body).astype(int)))
    write("contacts", columns)


def _with_loads_whole(split: Split, ground: ContactState) -> BySource:
    """Count each measured load's six disturbances as one source."""
    groups = [contact.load_group for contact in ground.contacts if contact.load_group]
    members = {member for group in groups for member in split.plant.groups[group]}
    names = (*(name for name in split.sources if name not in members), *groups)
    return BySource(
        split.plant, names, split.columns, np.stack([split[name] for name in names], axis=1)
    )


def _telling_samples(motion: Motion, ground: ContactState, name: str) -> Array:
    """Mark a contact's loaded samples (N,), preferring measured ones, and then whole stances.

    An estimate is least sure at the ends of a record, where a stance is cut short.
    """
    is_telling = ground.modes[:, ground.names.index(name)] != OPEN
    has_been_open = np.maximum.accumulate(~is_telling)
    will_be_open = np.maximum.accumulate(~is_telling[::-1])[::-1]
    is_measured = ~motion.provenance.is_estimated(motion.time, name, shared=False)
    for is_preferred in (is_measured, has_been_open & will_be_open & _takes_turns(ground)):
        if (is_telling & is_preferred).any():
            is_telling = is_telling & is_preferred
    return np.asarray(is_telling)


def _takes_turns(ground: ContactState) -> bool:
    """Tell whether every contact both lands and leaves, as the feet of a gait do."""
    changes = np.diff((ground.modes != OPEN).astype(int), axis=0)
    return bool(((changes > 0).any(axis=0) & (changes < 0).any(axis=0)).all())


def _weight(motion: Motion) -> float:
    """Return the weight (N) of all that moves, or one newton where there is no gravity."""
    return motion.plant.weight or 1.0


def _travel(motion: Motion, ground: ContactState) -> Array:
    """Return the mean level velocity (3,) with which the centre of mass passes over the held feet.

    That is forwards on a treadmill too.
    """
    tree = motion.plant.tree
    up = motion.plant.up
    jacobian, _ = tree.centre_of_mass(motion.q, motion.v)
    centre_velocity = apply(jacobian, motion.v)
    passing = np.zeros(3)
    for frame, modes in zip(ground.frames, ground.modes.T, strict=True):
        foot_velocity = tree.frame_motion(motion.q, motion.v, frame).velocity[:, :3]
        passing += (centre_velocity - foot_velocity)[modes == STICKING].sum(axis=0)
    level = passing - (passing @ up) * up
    return np.asarray(level / max(1, (ground.modes == STICKING).sum()))


def _times_of(kind: str, events: tuple[Event, ...], ground: ContactState) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in ground.names}
    for event in events:
        if event.kind == kind:
            times[event.contact].append(event.time)
    return times


def _mean_shares(
    motion: Motion, forces: Mapping[str, Array], direction: Array, least: float = -np.inf
) -> dict[str, float]:
    """Average each source's force (N, 3) along a direction, as a share of the weight.

    What is less than `least` counts as that.
    """
    plant = motion.plant
    weight = _weight(motion)
    spans = np.gradient(motion.time) if len(motion.time) > 1 else None
    shares = {}
    for name, force in forces.items():
        along = np.maximum(force @ direction, least)
        shares[name] = float(np.average(along, weights=spans)) / weight
    # An impact falls between the samples, and is spread over the whole time here.
    impulses = [event.impulse for event in contact_events(motion) if event.impulse.any()]
    if impulses and spans is not None:
        along = np.maximum(np.array(impulses) @ direction, least)
        shares[loss_name(plant, IMPACT)] = float(along.sum() / np.ptp(motion.time)) / weight
    return shares
