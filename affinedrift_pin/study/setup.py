"""What an analysis is of: the motion, its frames, the times that matter and the options."""

from dataclasses import dataclass, replace

import numpy as np

from ..affine.wrenches import child_link
from ..analysis.sampled.ground import is_load_shared
from ..analysis.what_if.branches import Intervention, Restraints
from ..analysis.what_if.outcomes import Outcomes
from ..core.errors import no_effect
from ..core.notices import warn
from ..measurement.markers.fit import MarkerFit
from ..motion.motion import Motion
from ..report.sections.section import Narration
from ..report.sections.what_if import change_words
from .context import MotionContext
from .options import Options, Skippable
from .timing import Timing, timing_of

#: A robot's log of more samples than this is a long one.
LONG_LOG = 20_000


@dataclass(frozen=True, eq=False)
class Setup:
    """Everything that is decided before an analysis begins."""

    motion: Motion
    fit: MarkerFit | None
    context: MotionContext
    #: The first leads the report.
    frames: tuple[str, ...]
    timing: Timing
    options: Options

    @classmethod
    def of(
        cls, motion: Motion, fit: MarkerFit | None, context: MotionContext, options: Options
    ) -> "Setup":
        """Refuse a wrong name in the options at once, and choose what they leave open."""
        plant = motion.plant
        for name in filter(None, (*options.frame, options.external)):
            plant.tree.frame_id(name)
        for joint in options.joint:
            child_link(plant, joint)
        Intervention.of(plant, options.off or (), options.scale, options.delay)
        if options.stops and not plant.with_stops_around(motion.q).stops:
            raise no_effect(["stops"], "no joint of the model has a range")
        frames = tuple(dict.fromkeys(options.frame)) or (context.frame or _leading_frame(motion),)
        return cls(motion, fit, context, frames, timing_of(motion, context, options), options)

    @property
    def frame(self) -> str:
        return self.frames[0]

    @property
    def is_robot_log(self) -> bool:
        """Whether it is a machine's log with measured torques."""
        is_alive = self.context.is_alive or self.motion.plant.fitted_muscles
        return self.motion.has_measured_controls and not is_alive

    @property
    def too_long_for(self) -> tuple[Skippable, ...]:
        """The analyses that a long log does not get, unless an option of theirs asks for one.

        Each traces one movement, which a minute of many movements is not.
        """
        options = self.options
        if not self.is_robot_log or len(self.motion.time) <= LONG_LOG:
            return ()
        asked: dict[Skippable, object] = {
            "energy": False,
            "origins": False,
            "sensitivity": options.impedance and options.is_ztcf,
            "authority": options.reference or options.increment,
        }
        return tuple(name for name in asked if not asked[name] and name not in options.skip)

    @property
    def window(self) -> Motion:
        """The span that the analyses over time cover."""
        return self.motion.between(self.timing.start, self.timing.moment)

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.frame, self.context.measures)

    @property
    def restraints(self) -> Restraints:
        """What the options say holds a branch."""
        return Restraints(self.options.stops, self.options.impedance, self.options.follow)

    @property
    def ghost_restraints(self) -> Restraints:
        """`restraints`, with what the domain keeps on its path in a plain ZTCF."""
        if self.options.is_ztcf and not self.options.follow:
            return replace(self.restraints, follow=self.context.follow)
        return self.restraints

    @property
    def traced_body(self) -> tuple[str, ...]:
        """The frames of the body whose energy is traced."""
        return self.context.body if self.frame in self.context.body else (self.frame,)

    @property
    def trusted_until(self) -> float:
        """The time (s) at which the accelerations become unreliable, if they do."""
        return self.context.unreliable.start if self.context.unreliable else np.inf

    @property
    def change_in_words(self) -> str:
        """What the branches change, to follow the word "with"."""
        return change_words(self.options.off, self.options.scale, self.options.delay)

    @property
    def narration(self) -> Narration:
        plant = self.motion.plant
        recovery = self.motion.provenance.inverse_dynamics
        units = np.where(plant.tree.coordinates.is_length, "m", "rad").tolist()
        return Narration(
            frames=self.frames,
            coordinate_units=dict(zip(plant.coordinates, units, strict=True)),
            input_units={channel.name: channel.unit for channel in plant.channels},
            prescribed=plant.prescribed,
            groups=plant.groups,
            families=plant.input_families(),
            parts=[*plant.robot.links, *plant.robot.joints],
            own_words=self.context.words,
            events=self.context.events,
            start=self.timing.start,
            end=self.timing.moment,
            is_alive=self.context.is_alive,
            is_load_shared=is_load_shared(self.motion),
            has_no_plates=self.motion.provenance.has_no_plates,
            allocation=recovery.allocation if recovery and recovery.nullity else "",
        )


def _leading_frame(motion: Motion) -> str:
    """Choose the frame that a report follows when none is named."""
    tree = motion.plant.tree
    # On the ground, what matters is the body that the legs carry, and not the foot that swings
    # fastest.
    massive = [
        joint.child
        for joint in tree.built.joints
        if tree.model.inertias[tree.carrier(joint.child)].mass
    ]
    if motion.ground is not None and massive:
        moves_the_root = tree.moved_by(massive[0])[tree.map.own_columns]
        if moves_the_root[tree.coordinates.is_length].any():
            return massive[0]

    fastest = motion.fastest_end()
    spread = slice(None, None, len(motion.time) // 50 + 1)
    jacobian = tree.frame_motion(motion.q[spread], motion.v[spread], fastest).jacobian
    if np.abs(jacobian[:, :3]).max() < 1e-12:
        warn(
            "still_frame",
            f"The frame '{fastest}' lies on its joint's axis and cannot move. Add a frame at the "
            "point of interest, and give --frame.",
            frame=fastest,
        )
    return fastest
