"""Golf as it plugs into a study: its captures, its events, its stage and its demo."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..analysis.sampled.chunks import Chunks, TableWriter
from ..core.arrays import norm
from ..core.errors import AffineDriftError
from ..core.files import user_path
from ..core.notices import collected_warnings, warn
from ..description.reading import bundled_models, read_description
from ..measurement.markers.fit import MarkerFit
from ..measurement.markers.recording import marker_positions
from ..measurement.motion_files import read_table
from ..motion.motion import Motion
from ..plant.loading import load
from ..plant.plant import LEGS, Plant
from ..recordings.limits import MARKER_SUFFIXES
from ..results.summary import UnreliableSpan
from ..study.context import MotionContext
from ..study.declaration import given_values
from ..study.domain import Domain, DomainFindings
from ..study.options import Options
from ..study.setup import Setup
from .capture.events import detect_events
from .capture.fit import CLUB_FILTER, asked_build, calibration_captures, fitted_swing
from .capture.record import events_of
from .demo import demo_swing
from .findings import swing_findings
from .measures import Aim, hand_results
from .model.builder import TARGET_LINE, built_golfer, is_golfer, right_hander
from .model.club import checked_club
from .model.recipe import Build, recipe_of
from .options import GolfOptions
from .report import model_in_words, plain_words, swing_report
from .scenery import hand_forces, legs

_SMOOTHER_REACH = 1 / 3  # of a period of the highest cut-off
_LONGEST_SWING = 20_000  # samples
_CLUB_SCATTER = 0.03  # a club is weighed, where a body is only estimated
_BRANCH_LEAD = 0.1  # s before impact, for the branch that is shown first
_BUILD_OPTIONS = {"body_mass", "height", "sex", "club", "shaft", "grip", "handedness", "body"}


class Golf(Domain):
    sections = ("swing",)

    def claims(self, plant: Plant) -> bool:
        return is_golfer(plant)

    def read(self, plant: Plant, path: Path, options: Options) -> Motion | MarkerFit:
        own = _own(options)
        is_fitted = TARGET_LINE in plant.frames
        if path.suffix.lower() in MARKER_SUFFIXES:
            if options.gravity is not None:
                raise AffineDriftError(
                    "A golf capture is turned so that z is up. Leave --gravity out, and use --up "
                    "if need be."
                )
            if is_fitted:
                own = replace(own, calibration=own.calibration or plant)
                return fitted_swing(path, own, options.reading)
            return fitted_swing(
                path,
                own if own.calibration else _as_built(plant, own),
                options.reading,
                _own_keys(plant),
            )
        given = set(given_values(own))
        if given and given <= _BUILD_OPTIONS and not is_fitted:
            recipe = recipe_of(plant)
            club = checked_club(own.club) if own.club else recipe.club or checked_club("driver")
            built = built_golfer(asked_build(own, recipe.build), club)
            return read_table(path, built.changed(None, **_own_keys(plant)), options.reading)
        return super().read(plant, path, options)

    def more_files(self, options: Options) -> dict[str, Path]:
        calibration = _own(options).calibration
        captures = {
            f"capture_{k + 1}": user_path(path)
            for k, path in enumerate(calibration_captures(_own(options)))
        }
        if captures or not isinstance(calibration, str) or not user_path(calibration).is_file():
            return {role: path for role, path in captures.items() if path.is_file()}
        return {"calibration_urdf": read_description(user_path(calibration), {}).files[0]}

    def context(self, motion: Motion) -> MotionContext:
        aim = Aim.of(motion)
        events = events_of(motion) or _found_events(motion)
        side = float(np.sign(aim.target[1]))
        girdles = ("lead_girdle", "trail_girdle")
        return MotionContext(
            frame="clubhead",
            events=events,
            start=events.get("top"),
            branch=max(events["top"], events["impact"] - _BRANCH_LEAD) if events else None,
            unreliable=_smoothers_end(motion, events["impact"]) if events else None,
            measures={"face_angle": aim.face_angle},
            units={"face_angle": "rad"},
            body=("clubhead", *motion.plant.robot.beyond("club")),
            body_name="club and hands" if motion.plant.spec.loop else "club and lead hand",
            is_alive=bool(events),
            prescribable=(girdles,) if set(girdles) <= set(motion.plant.groups) else None,
            more_results=hand_results,
            link_scatter={
                joint.child: _CLUB_SCATTER for joint in motion.plant.robot.walk("lead_palm")
            },
            views={
                "Face-on": (1, 0.02 * side, 0.16),
                "Down the line": (0.1, -side, 0.16),
                "Overhead": (0.03, 0, 1),
            },
            forces=hand_forces,
            force_label="Hand forces",
            props=None if motion.plant.feet else legs,
            follow=(LEGS,) if motion.plant.feet else (),
            forwards=aim.target,
            floor=0.0,
            words=plain_words(motion.plant),
            opens_on="source",
            methods=model_in_words(motion.plant),
        )

    def findings(self, setup: Setup, samples: Chunks, write: TableWriter) -> DomainFindings:
        found = swing_findings(samples, write, setup.context.events)
        summary = {"swing": found.figures} if found else {}
        return DomainFindings(summary, swing_report(setup.motion, found))

    def demo(self) -> Motion:
        return demo_swing(load("golfer"))


DOMAIN = Golf()


def _own(options: Options) -> GolfOptions:
    return cast(GolfOptions, options.domains["golf"])


def _as_built(plant: Plant, options: GolfOptions) -> GolfOptions:
    """The options, with what an unfitted golfer was built from in place of those that are not
    given.
    """
    recipe = recipe_of(plant)
    usual = Build()
    built: dict[str, Any] = {
        key: value for key, value in recipe.build if value != getattr(usual, key) and key != "mass"
    }
    if bundled_models()["golfer"].resolve() not in plant.description.files:
        built["body_mass"] = recipe.build.mass
    if recipe.club:
        built["club"] = recipe.club.model_dump()
    return replace(
        options, **{key: value for key, value in built.items() if getattr(options, key) is None}
    )


def _own_keys(plant: Plant) -> dict[str, object]:
    """The plant-file values in which a user's golfer differs from the one that its recipe builds."""
    recipe = recipe_of(plant)
    built = right_hander(recipe.build, recipe.club or checked_club("driver"))[1]
    return {
        key: value
        for key, value in plant.spec
        if key != "built_from" and value != getattr(built, key)
    }


def _smoothers_end(motion: Motion, impact: float) -> UnreliableSpan | None:
    """For a fitted swing, the span before impact in which the torques depend on how the smoother
    ends.
    """
    if TARGET_LINE not in motion.plant.frames or motion.provenance.simulated:
        return None
    # A fitted motion that was saved and read back may no longer say how it was smoothed.
    smoothing = motion.provenance.filter
    cutoff = max(smoothing.cutoffs) if smoothing and smoothing.groups else CLUB_FILTER[0]
    span = _SMOOTHER_REACH / cutoff
    return UnreliableSpan(
        start=impact - span,
        end=impact,
        reason=(
            f"In the last {1000 * span:.0f} ms before impact, forces and torques depend on the "
            "smoother."
        ),
    )


def _found_events(motion: Motion) -> dict[str, float]:
    try:
        if not 8 <= len(motion.time) <= _LONGEST_SWING:
            raise AffineDriftError("its length is not that of one swing")
        head = marker_positions(motion.plant, ("clubhead",), motion.q)[:, 0]
        # A motion that ends at full speed, low down, was cut at impact.
        steps = norm(np.diff(head, axis=0))
        cut = steps[-1] > 0.93 * steps.max() and head[-1, 2] < head[:, 2].min() + 0.15
        with collected_warnings():
            found = detect_events(
                motion.time, head, {"impact": float(motion.time[-1]) if cut else None}
            )
    except AffineDriftError as error:
        warn("no_swing", f"This motion gets no swing measures, because {error}")
        return {}
    return {
        name: float(motion.time[index]) for name, index in vars(found).items() if index is not None
    }
