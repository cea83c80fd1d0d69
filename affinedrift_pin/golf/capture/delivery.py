"""From the fitted right-hander to the golfer that was captured: its hand, its grip, its feet and
its record.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...affine.decomposition import decompose_states
from ...core.arrays import Array
from ...core.schema import parse
from ...description.bodies import mirrored
from ...description.robot import pose
from ...description.spec import BushingSpec
from ...human.chains import SIDES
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
from .trial import Swing


def as_captured(plant: Plant, axes: Orientation, grip: str) -> Plant:
    """The fitted right-hander, with the capture's target line and handedness.

    Its grip is still welded.
    """
    aim = axes.axes @ axes.target
    robot = plant.robot.with_frame(
        TARGET_LINE, "ground", pose(rpy=(0, 0, np.arctan2(aim[1], aim[0])))
    )
    recipe = recipe_of(plant)
    build = recipe.build.model_copy(update={"handedness": axes.handedness, "grip": grip})
    built_from = recipe.model_copy(update={"build": build}).as_key()
    return plant.changed(
        mirrored(robot) if axes.handedness == "left" else robot, built_from=built_from
    )


def capture_record(
    time: Array, trial: Swing, events: Events, axes: Orientation, recipe: Recipe
) -> Capture:
    club = (
        recipe.club.model_dump(mode="json", exclude_none=True)
        if recipe.club
        else "the calibration's"
    )
    return Capture(
        marker_set=trial.markers.name,
        head_markers=list(trial.markers.head),
        shaft_markers=list(trial.markers.shaft),
        rate_hz=sample_rate(time),
        frames=vars(events),
        events={
            name: None if index is None else time[index] for name, index in vars(events).items()
        },
        up=axes.up,
        handedness=axes.handedness,
        target=axes.target.tolist(),
        target_source=axes.target_source,
        model_axes=(axes.flip[:, None] * axes.axes).tolist(),
        model_origin=axes.origin.tolist(),
        assumed=Assumed(**recipe.build.model_dump(exclude={"handedness"}), club=club),
    )


@dataclass(frozen=True, eq=False)
class Delivery:
    """Makes a fitted motion one of the final plant's, and likewise each of its refiltered versions."""

    plant: Plant
    capture: Capture
    keys: Mapping[str, object]
    reading: ReadOptions

    def of(self, motion: Motion) -> Motion:
        allocation = motion.provenance.allocation
        again = partial(self._refiltered, motion.refiltered) if motion.refiltered else None
        motion = replace(motion, plant=self.plant, refiltered=again, ground=None)
        motion = motion.with_provenance(capture=self.capture)
        if self.plant.contacts:
            # Only now are the feet where the capture's plates are.
            motion = finished(self._with_loads(motion), self.plant.controls, allocation)
        if self.capture.assumed.grip == "compliant":
            motion = with_compliant_grip(motion)
        if self.keys:
            motion = with_plant(motion, motion.plant.changed(None, **self.keys), allocation)
        return motion

    def _with_loads(self, motion: Motion) -> Motion:
        if self.reading.loads is None:
            return with_measured_loads(self.reading, motion)
        sides = ("left", "right") if self.capture.handedness == "right" else ("right", "left")
        aliases = {f"{side}_foot": f"{role}_foot" for side, role in zip(sides, SIDES, strict=True)}
        axes = LoadAxes(np.array(self.capture.model_axes), np.array(self.capture.model_origin))
        return with_named_loads(self.reading, motion, axes, aliases)

    def _refiltered(self, refilter: Callable[[float], Motion], factor: float) -> Motion:
        return self.of(refilter(factor))


_CUTOFF = 15.0  # Hz, that of the body's markers


def with_compliant_grip(motion: Motion) -> Motion:
    """Put a bushing in place of the weld, and let the trail hand give way until it carries the same
    wrench.

    Markers cannot see so small a deflection, so it is taken from the welded model's reaction.
    """
    welded = motion.plant
    time = motion.time
    loop = welded.spec.loop[0]
    bushing = (parse(BushingSpec, {"name": loop.name, "frames": loop.frames} | COMPLIANT_GRIP),)
    constraints = welded.constraints
    reaction = (
        decompose_states(welded, motion.states()).multipliers[..., : constraints.count].sum(axis=1)
        * constraints.scale
    )
    stiffness, damping = (np.repeat(COMPLIANT_GRIP[key], 3) for key in ("stiffness", "damping"))
    at_rest = smoothed(time, -reaction / stiffness, min(_CUTOFF, 0.4 * sample_rate(time)))
    deflection: Array = at_rest(time) - damping / stiffness * at_rest(time, 1)
    trail_arm = np.char.startswith(welded.coordinates, "trail_")
    q = motion.q
    for _ in range(6):
        rows = constraints.rows_at(q)
        q = q + constraints.correction(
            rows.jacobian * trail_arm, rows.residual - deflection * constraints.scale
        )
    spline = smoothed(time, q - motion.q, None)
    opened = replace(
        motion,
        q=q,
        v=motion.v + spline(time, 1),
        a=motion.a + spline(time, 2),
        plant=welded.changed(loop=(), bushing=bushing),
    )
    return finished(opened, opened.plant.controls, motion.provenance.allocation)
