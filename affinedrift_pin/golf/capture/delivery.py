"""Give the fitted right-hander the captured golfer's hand, grip, feet and record."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import JsonValue

from ...affine.decomposition import decompose_states
from ...core.arrays import Array
from ...core.schema import parse
from ...description.bodies import mirrored
from ...description.robot import pose
from ...description.spec import BushingSpec
from ...human_body.chains import ROLES
from ...measurement.consistent.fit import made_consistent
from ...measurement.ground.grounding import with_measured_loads, with_named_loads
from ...measurement.ground.plates import LoadAxes
from ...measurement.smoothing import sample_rate, smoothed
from ...motion.finishing import finished, with_plant
from ...motion.motion import Motion
from ...plant.plant import Plant
from ...recordings.options import ReadOptions
from ..model.builder import COMPLIANT_GRIP, TARGET_LINE
from ..model.recipe import Recipe, recipe_of
from .events import Events
from .orientation import Orientation
from .record import Assumed, Capture
from .trial import Swing, usable_cutoff

_DEFLECTION_CUTOFF = 15.0  # Hz, that of the body's markers


def as_captured(plant: Plant, axes: Orientation, grip: str) -> Plant:
    """Give the fitted right-hander the capture's target line and handedness.

    Its recipe names `grip`, but its trail hand is still welded.
    """
    aim = axes.axes @ axes.target
    heading = np.arctan2(aim[1], aim[0])
    robot = plant.robot.with_frame(TARGET_LINE, "ground", pose(rpy=(0, 0, heading)))
    if axes.handedness == "left":
        robot = mirrored(robot)
    recipe = recipe_of(plant)
    build = recipe.build.model_copy(update={"handedness": axes.handedness, "grip": grip})
    return plant.changed(robot, built_from=recipe.model_copy(update={"build": build}).as_key())


def capture_record(
    time: Array, trial: Swing, events: Events, axes: Orientation, recipe: Recipe, mass_source: str
) -> Capture:
    """Record what was found in a capture and what was assumed. `time` is that of the whole file."""
    club: dict[str, JsonValue] | str = "the calibration's"
    if recipe.club:
        club = recipe.club.model_dump(mode="json", exclude_none=True)
    frames = vars(events)
    return Capture(
        marker_set=trial.markers.name,
        head_markers=list(trial.markers.head),
        shaft_markers=list(trial.markers.shaft),
        rate_hz=sample_rate(time),
        frames=frames,
        events={name: None if frame is None else time[frame] for name, frame in frames.items()},
        up=axes.up,
        handedness=axes.handedness,
        target=axes.target.tolist(),
        target_source=axes.target_source,
        model_axes=(axes.flip[:, None] * axes.axes).tolist(),
        model_origin=axes.origin.tolist(),
        assumed=Assumed(**recipe.build.model_dump(exclude={"handedness"}), club=club),
        mass_source=mass_source,
    )


@dataclass(frozen=True, eq=False)
class Delivery:
    """What turns the welded right-hander's motion into the captured golfer's."""

    #: From `as_captured`.
    plant: Plant
    capture: Capture
    #: A user's own plant-file values, for the golfer to keep.
    keys: Mapping[str, object]
    reading: ReadOptions
    #: How far (m) the consistent fit may take each marker to be from its true place.
    marker_errors: Mapping[str, float]

    def of(self, motion: Motion) -> Motion:
        """Convert a motion, and arrange for each refiltered version of it to be converted too."""
        allocation = motion.provenance.allocation
        again = partial(self._refiltered, motion.refiltered) if motion.refiltered else None
        motion = replace(motion, plant=self.plant, refiltered=again, ground=None)
        motion = motion.with_provenance(capture=self.capture)
        if self.plant.contacts:
            # Only now are the feet where the capture's plates are.
            if self.reading.fit == "kinematic":
                motion = self._with_loads(motion)
            else:
                motion = made_consistent(motion, self._with_loads, self.marker_errors)
            motion = finished(motion, self.plant.controls, allocation)
        if self.capture.assumed.grip == "compliant":
            motion = _with_compliant_grip(motion)
        if self.keys:
            motion = with_plant(motion, motion.plant.changed(None, **self.keys), allocation)
        return motion

    def _with_loads(self, motion: Motion) -> Motion:
        """Add the ground's loads, which are in the capture's axes and may name left and right."""
        if self.reading.loads is None:
            return with_measured_loads(self.reading, motion)
        sides = ("left", "right") if self.capture.handedness == "right" else ("right", "left")
        aliases = {f"{side}_foot": f"{role}_foot" for side, role in zip(sides, ROLES, strict=True)}
        axes = LoadAxes(np.array(self.capture.model_axes), np.array(self.capture.model_origin))
        return with_named_loads(self.reading, motion, axes, aliases)

    def _refiltered(self, refilter: Callable[[float], Motion], factor: float) -> Motion:
        return self.of(refilter(factor))


def _with_compliant_grip(motion: Motion) -> Motion:
    """Replace the trail hand's weld by a bushing, which gives way until it carries the same wrench.

    Markers cannot see so small a deflection, so it is taken from the welded model's reaction.
    """
    welded = motion.plant
    time = motion.time
    constraints = welded.constraints
    multipliers = decompose_states(welded, motion.states()).multipliers
    reaction = multipliers[..., : constraints.count].sum(axis=1) * constraints.scale
    stiffness = np.repeat(COMPLIANT_GRIP["stiffness"], 3)
    damping = np.repeat(COMPLIANT_GRIP["damping"], 3)
    static = smoothed(time, -reaction / stiffness, usable_cutoff(_DEFLECTION_CUTOFF, time))
    # To first order, the damper makes the deflection lag the static one by damping / stiffness.
    deflection = static(time) - damping / stiffness * static(time, 1)

    # Newton's method moves the trail arm alone, until the weld is open by that deflection.
    in_trail_arm = np.char.startswith(welded.coordinates, "trail_")
    q = motion.q
    for _ in range(6):
        rows = constraints.rows_at(q)
        miss = rows.residual - deflection * constraints.scale
        q = q + constraints.correction(rows.jacobian * in_trail_arm, miss)
    change = smoothed(time, q - motion.q, None)

    weld = welded.spec.loop[0]
    bushing = parse(BushingSpec, {"name": weld.name, "frames": weld.frames} | COMPLIANT_GRIP)
    plant = welded.changed(loop=(), bushing=(bushing,))
    v = motion.v + change(time, 1)
    a = motion.a + change(time, 2)
    opened = replace(motion, q=q, v=v, a=a, plant=plant)
    return finished(opened, plant.controls, motion.provenance.allocation)
