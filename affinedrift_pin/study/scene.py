"""What the 3D view shows of a motion: its bodies, arrows by source, forces and ghosts."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..affine.decomposition import Decomposition, decompose_states
from ..affine.inputs.authority import at_unit_controls, attainable_totals
from ..affine.split import Split
from ..affine.wrenches import centre_of_pressure
from ..analysis.sampled.inputs import torque_parts
from ..analysis.what_if.ghosts import Ghosts
from ..analysis.what_if.outcomes import frame_speed
from ..core.arrays import Array, apply, norm
from ..core.notices import collected_warnings
from ..description.spec import WORLD
from ..motion.motion import Motion
from ..plant.channels import RESIDUAL
from ..plant.plant import Plant
from ..report.plots.panels import MOST_SOURCES
from ..report.presentation import BodyLayout, Force, Prop, SceneContent, Track
from ..report.scene import lowest_heights, scene_data, spread_rows, track_data
from ..report.shapes import body_shapes
from ..report.view import BranchData, SceneData
from .setup import Setup

# These keep a page under about 10 MB. Poses are bodies × instants, for the motion and again for all
# its branches.
_MOST_POSES = 60_000
_MOST_INSTANTS = 3000
_MOST_GHOSTS = 40
_MOST_FAMILIES = 40  # of inputs whose arrows are gathered, before the largest are chosen
_MOST_GENERATORS = 60  # of an attainable set that the page can redraw at every frame
_MOST_GROUND_SOURCES = 5  # arrows in the chain on one foot
_MUSCLE_COLOUR = (0.85, 0.1, 0.1, 1.0)
_MUSCLE_RADIUS = 0.012  # of the model's typical length
# m. A ghost may sink this much further than the real body does, since shapes are only nominal.
_INTO_THE_FLOOR = 0.02


def body_layout(plant: Plant) -> BodyLayout:
    """Describe how the plant's links are fixed to its rigid bodies."""
    tree = plant.tree
    moving = [joint.child for joint in tree.built.joints]
    bodies = {tree.carrier(name): name for name in (WORLD, *moving)}
    links = [*tree.robot.links, WORLD]
    poses = tree.placements(tree.coordinates.neutral()[None], links)[0]
    return BodyLayout(
        robot=tree.robot,
        package_dirs=plant.spec.package_dirs,
        body_of={link: bodies[tree.carrier(link)] for link in links},
        poses=dict(zip(links, poses, strict=True)),
        bodies=tuple(bodies.values()),
        size=tree.length,
        has_muscles=bool(plant.muscles),
    )


class Scene:
    """The shapes of one plant, which its motion and any number of ghosts then move."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._plant = setup.motion.plant
        self._layout = body_layout(self._plant)
        self._shapes = body_shapes(self._layout)
        self._carried = [*self._shapes, setup.frame]
        time = setup.motion.time
        event_rows = np.searchsorted(time, list(setup.context.events.values()))
        most = min(_MOST_INSTANTS, _MOST_POSES // len(self._carried))
        self._rows = spread_rows(len(time), most, event_rows.clip(max=len(time) - 1).tolist())
        #: The motion at as many instants as the page has room for, its events among them.
        self.shown = setup.motion.part(self._rows)

    @cached_property
    def _shown_track(self) -> Track:
        return self._track(self.shown)

    def torque_parts(self) -> dict[str, Array]:
        """Return where each joint's torque goes (N, nv), at the instants that are shown."""
        return torque_parts(self.shown, self.shown.states())

    def data(self, views: Mapping[str, tuple[float, float, float]]) -> SceneData:
        """Return the 3D view of the motion. `views` are named directions to look from."""
        setup = self._setup
        context = setup.context
        motion = self.shown
        with collected_warnings():  # the analyses of all the samples find the same troubles
            parts = decompose_states(self._plant, motion.states(), contacts=False)
            content = SceneContent(
                frame=setup.frame,
                track=self._shown_track,
                up=self._plant.up,
                arrows=_arrows(parts.at(setup.frame)),
                attainable=_attainable(parts, setup.frame),
                forces=context.forces(parts),
                ground_forces=_largest_sources(_ground_forces(parts)) if motion.ground else [],
                force_label=context.force_label,
                props=[*(context.props(motion) if context.props else ()), *_muscle_lines(motion)],
                markers=setup.fit.measured[self._rows] if setup.fit else None,
                floor=self._floor(),
                views=views,
                plates=motion.provenance.plate_corners,
            )
        return scene_data(self._shapes, content)

    def ghosts(self, found: Ghosts) -> list[BranchData]:
        """Return as many branches as the page has room for, with the shown one among them."""
        made = {
            start: branch
            for start, branch in zip(found.starts, found.sweep.branches, strict=True)
            if branch
        }
        if not made:
            return []
        spread = list(made)[:: math.ceil(len(made) / _MOST_GHOSTS)]
        kept = [start for start in made if start in spread or start == self._setup.timing.shown]
        return [self.ghost(start, made[start], len(kept)) for start in kept]

    def ghost(self, start: float, branch: Motion, among: int) -> BranchData:
        """Return one branch, which began at `start` (s), for as long as it is above the floor.

        `among` is how many branches share the page's room.
        """
        most_instants = min(_MOST_INSTANTS, 2 * _MOST_POSES // (len(self._carried) * among))
        track = self._track(branch.part(spread_rows(len(branch.time), most_instants)))
        stopped = "" if branch.ended in ("completed", "event") else branch.message
        if sunk := self._first_into_the_floor(track):
            count, body = sunk
            stopped = (
                f"Its {body} would sink into the floor by {track.time[count]:.3f} s, which the "
                "simulation does not prevent."
            )
            track = Track(track.time[:count], track.poses[:count], track.speed[:count])
        return BranchData(
            **dict(track_data(track)),
            start=start,
            left_range_at=branch.left_range_at,
            left_range_joint=branch.left_range_joint,
            stopped=stopped,
        )

    def _first_into_the_floor(self, track: Track) -> tuple[int, str] | None:
        """Return the row at which a ghost first sinks into a known floor, and the link."""
        floor = self._floor()
        if floor is None:
            return None
        is_sunk = lowest_heights(self._shapes, track, floor[0]) < self._depths
        is_sunk[0] = False  # it starts as the real body stands
        if not is_sunk.any():
            return None
        row, body = np.argwhere(is_sunk)[0].tolist()
        layout = self._layout
        links = [name for name in layout.robot.links if layout.body_of[name] == self._carried[body]]
        return row, max(links, key=lambda name: layout.robot.links[name].mass)

    @cached_property
    def _depths(self) -> Array:
        """How low (m) each body may go. A real foot goes below the floor's level on stairs."""
        floor = self._floor()
        assert floor is not None
        normal, level = floor
        real = lowest_heights(self._shapes, self._shown_track, normal).min(axis=0)
        return np.asarray(np.minimum(real, level) - _INTO_THE_FLOOR)

    def _track(self, motion: Motion) -> Track:
        speed = frame_speed(self._plant, motion.q, motion.v, self._setup.frame)
        return Track(motion.time, self._plant.tree.placements(motion.q, self._carried), speed)

    def _floor(self) -> tuple[Array, float] | None:
        """Return the floor's normal and its height along that, if they are known."""
        ground = self._setup.motion.ground
        if ground and np.isfinite(ground.contacts[0].level):
            return ground.contacts[0].normal, ground.contacts[0].level
        level = self._setup.context.floor
        return None if level is None else (self._plant.up, level)


def _arrows(split: Split) -> dict[str, Array]:
    """Return a frame's linear drift, largest increments, the others' sum and the total (N, 3)."""
    families = split.plant.input_families()
    if len(families) <= _MOST_FAMILIES:
        increments = {name: split[name][:, :3] for name in families}
    else:
        increments = {"inputs": (split.total - split.drift - split[RESIDUAL])[:, :3]}
    ranked = sorted(increments, key=lambda name: -float(np.square(increments[name]).sum()))
    minor = ranked[MOST_SOURCES:]
    if len(minor) > 1:
        others = np.sum([increments.pop(name) for name in minor], axis=0)
        increments["others"] = others
    if RESIDUAL in split.sources:
        increments[RESIDUAL] = split[RESIDUAL][:, :3]
    return {"drift": split.drift[:, :3], **increments, "total": split.total[:, :3]}


def _attainable(parts: Decomposition, frame: str) -> Array | None:
    """Return the centre and the generators (N, 1 + controls, 3) of a bounded attainable set."""
    plant = parts.plant
    bounds = plant.bounds[plant.is_control]
    if not 0 < len(bounds) <= _MOST_GENERATORS or not np.isfinite(bounds).all():
        return None
    centre, generators = attainable_totals(at_unit_controls(plant, parts.states, frame))
    return np.hstack([centre[:, None], generators])


def _ground_forces(parts: Decomposition) -> list[Force]:
    """Return, for each contact, a chain of every source's part, and then their total.

    They start at its centre of pressure.
    """
    ground = parts.held.ground
    forces = []
    for index, contact in enumerate(ground.contacts):
        reaction = parts.reaction(contact.name)
        point = parts.held.points.position[:, index]
        if contact.has_sole and not contact.load_group:
            # A light load's centre can lie anywhere, and is then left at the sole's middle.
            centre = centre_of_pressure(reaction.total, point, contact)
            is_near = norm(centre - point) < 2 * norm(contact.patch).max()
            point = np.where(is_near[:, None], centre, point)
        for name, part in reaction.grouped().items():
            forces.append(Force(name, point, part[:, :3], contact.name))
        forces.append(Force("total", point, reaction.total[:, :3]))
    return forces


def _largest_sources(forces: list[Force]) -> list[Force]:
    """Add up, in each chain, all but the largest sources as `others`."""
    chained = [force for force in forces if force.chain]
    sizes: dict[str, float] = defaultdict(float)
    for force in chained:
        sizes[force.name] += float(norm(force.vectors).sum())
    acting = [name for name, size in sizes.items() if size]
    shown = sorted(acting, key=lambda name: -sizes[name])[:_MOST_GROUND_SOURCES]
    kept = [force for force in forces if force.name in shown or not force.chain]
    for chain in dict.fromkeys(force.chain for force in chained):
        rest = [force for force in chained if force.chain == chain and force.name not in shown]
        vectors = [force.vectors for force in rest]
        if np.any(vectors):
            kept.append(replace(rest[0], name="others", vectors=np.sum(vectors, axis=0)))
    return kept


def _muscle_lines(motion: Motion) -> Iterator[Prop]:
    """Yield each muscle's line of action, with its activation as its strength."""
    plant = motion.plant
    acting = motion.sampled_states().with_activation_as_input(plant).u.clip(0, 1)
    radius = _MUSCLE_RADIUS * plant.tree.length
    for muscle in plant.spec.muscles:
        if muscle.path:
            poses = plant.tree.placements(motion.q, [point.frame for point in muscle.path])
            offsets = np.array([[*point.xyz, 1.0] for point in muscle.path])
            activation = acting[:, plant.inputs.index(muscle.name)]
            yield Prop(apply(poses, offsets)[..., :3], radius, _MUSCLE_COLOUR, activation)
