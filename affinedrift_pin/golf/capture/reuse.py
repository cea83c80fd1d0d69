"""Use the golfer of an earlier fit for another swing, without calibrating it again."""

from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ...core.errors import AffineDriftError, listed
from ...description.bodies import mirrored
from ...description.robot import Link, Robot
from ...plant.plant import Plant
from ..model.builder import is_left_handed, right_hander
from ..model.club import Club, checked_club
from ..model.recipe import Build, recipe_of
from .calibration import rebuilt_golfer
from .trial import Swing

_MOST_NEW_MARKERS = 2  # upper-body markers of a trial that a reused calibration may lack


def right_handed(golfer: Plant) -> Robot:
    """Return the golfer's description, mirrored if it is a left-hander's."""
    return mirrored(golfer.robot) if is_left_handed(golfer) else golfer.robot


def has_this_club(earlier: Plant, trial: Swing, build: Build, club: Club | None) -> bool:
    """Tell whether an earlier fit can serve a trial without being calibrated again.

    It must have the body, the shaft and any club that are asked for, and the trial's club markers.
    An earlier fit of another height or marker set is refused.
    """
    before = recipe_of(earlier).build
    if build.height != before.height:
        raise AffineDriftError(
            "the calibration was made with another height. Leave one of the two out."
        )
    absent = [
        label
        for label, marker in trial.markers.body.items()
        if marker.is_upper and label not in earlier.frames
    ]
    if len(absent) > _MOST_NEW_MARKERS:
        raise AffineDriftError(
            f"the calibration has no markers named {listed(absent[_MOST_NEW_MARKERS:])}, among "
            "others. Use one fitted to this golfer and marker set."
        )
    if build.shaft != before.shaft or build.body != before.body:
        return False
    if not set(trial.markers.club).issubset(earlier.frames):
        return False
    return club is None or _has_same_dynamics(earlier, build, club)


def _has_same_dynamics(earlier: Plant, build: Build, club: Club) -> bool:
    """Tell whether an earlier fit's club has the inertias and the springs of `club`."""

    def inertial(link: Link) -> Array:
        return np.asarray(np.r_[link.mass, link.com, link.inertia.flat])

    robot = right_handed(earlier)
    asked, spec = right_hander(build, club)
    for name in asked.links.keys() & robot.beyond("club"):
        if not np.allclose(inertial(asked.links[name]), inertial(robot.links[name])):
            return False
    springs = {spring.joint: spring for spring in earlier.spec.spring}
    for new in spec.spring:
        old = springs.get(new.joint, new)
        if not np.allclose([new.stiffness, new.damping], [old.stiffness, old.damping]):
            return False
    return True


def reused_golfer(
    earlier: Plant, trial: Swing, build: Build, club: Club | None
) -> tuple[Plant, Swing]:
    """Make an earlier fit's plant a welded right-hander of the build's mass and sex.

    Returns:
        That plant, and the trial with only the body markers that the plant wears.
    """
    recipe = recipe_of(earlier)
    robot = right_handed(earlier)
    rebuilt = rebuilt_golfer(robot, build, club or checked_club("driver"))
    if build.mass != recipe.build.mass or build.sex != recipe.build.sex:
        # The body takes new inertias and torque bounds, and the club stays as it was.
        on_body = robot.links.keys() - robot.beyond("club")
        links = [link for name, link in rebuilt.robot.links.items() if name in on_body]
        joints = [joint for name, joint in rebuilt.robot.joints.items() if name in rebuilt.inputs]
        robot = robot.updated(links, joints)
    recipe = recipe.model_copy(update={"build": build})
    plant = earlier.changed(robot, loop=rebuilt.spec.loop, bushing=(), built_from=recipe.as_key())

    markers = trial.markers
    worn = {label: marker for label, marker in markers.body.items() if label in earlier.frames}
    return plant, replace(trial, markers=replace(markers, body=worn))
