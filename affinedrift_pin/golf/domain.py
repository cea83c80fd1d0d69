"""Golf as it plugs into a study: its captures, its events, its stage and its demo."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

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
from ..study.domain import Domain, DomainFindings, refuse_domain_options
from ..study.options import Options
from ..study.setup import Setup
from .capture.events import detect_events
from .capture.fit import CLUB_CUTOFF, asked_build, calibration_captures, fitted_swing
from .capture.record import events_of
from .demo import demo_swing
from .findings import swing_findings
from .measures import Aim, hand_results
from .model.builder import TARGET_LINE, built_golfer, is_golfer, right_hander
from .model.club import checked_club
from .model.recipe import recipe_of
from .options import GolfOptions
from .report import FIRST_SCREEN, model_in_words, plain_words, swing_report
from .scenery import hand_forces, scenery
from .swing import is_from_markers

_SMOOTHER_REACH = 1 / 3  # of a period of the highest cut-off
_LONGEST_SWING = 20_000  # samples
_CLUB_SCATTER = 0.03  # a club is weighed, where a body is only estimated
_BRANCH_LEAD = 0.1  # s before impact, for the branch that is shown first
_BUILD_OPTIONS = {"body_mass", "height", "sex", "club", "shaft", "grip", "handedness", "body"}
_GIRDLES = ("lead_girdle", "trail_girdle")


class Golf(Domain):
    """The domain of every plant that is a golfer."""

    sections = ("swing",)

    def claims(self, plant: Plant) -> bool:
        return is_golfer(plant)

    def read(self, plant: Plant, path: Path, options: Options) -> Motion | MarkerFit:
        """Fit a capture, or read a table on the golfer that the options ask for."""
        refuse_domain_options(options, "golf")
        golf = _golf_options(options)
        is_fitted = TARGET_LINE in plant.frames
        if path.suffix.lower() in MARKER_SUFFIXES:
            if options.gravity is not None:
                raise AffineDriftError(
                    "A golf capture is turned so that z is up. Leave --gravity out, and use --up "
                    "if need be."
                )
            if not golf.calibration:
                golf = replace(golf, calibration=plant) if is_fitted else _as_built(plant, golf)
            return fitted_swing(path, golf, options.reading, {} if is_fitted else _own_keys(plant))
        given = set(given_values(golf))
        if given and given <= _BUILD_OPTIONS and not is_fitted:
            recipe = recipe_of(plant)
            club = checked_club(golf.club) if golf.club else recipe.club or checked_club("driver")
            built = built_golfer(asked_build(golf, recipe.build), club)
            return read_table(path, built.changed(None, **_own_keys(plant)), options.reading)
        return super().read(plant, path, options)

    def more_files(self, options: Options) -> dict[str, Path]:
        """Return the captures to calibrate on, or else the URDF of a calibration's plant file."""
        golf = _golf_options(options)
        captures = calibration_captures(golf)
        if not captures and isinstance(golf.calibration, str):
            file = user_path(golf.calibration)
            if file.is_file():
                return {"calibration_urdf": read_description(file, {}).files[0]}
        numbered = enumerate(captures, start=1)
        return {f"capture_{number}": path for number, path in numbered if path.is_file()}

    def context(self, motion: Motion) -> MotionContext:
        plant = motion.plant
        aim = Aim.of(motion)
        events = events_of(motion) or _found_events(motion)
        side = float(np.sign(aim.target[1]))
        return MotionContext(
            frame="clubhead",
            events=events,
            start=events.get("top"),
            branch=max(events["top"], events["impact"] - _BRANCH_LEAD) if events else None,
            unreliable=_smoothers_end(motion, events["impact"]) if events else None,
            measures={"face_angle": aim.face_angle},
            units={"face_angle": "rad"},
            body=("clubhead", *plant.robot.beyond("club")),
            body_name="club and hands" if plant.spec.loop else "club and lead hand",
            is_alive=bool(events),
            prescribable=(_GIRDLES,) if set(_GIRDLES).issubset(plant.groups) else None,
            more_results=hand_results,
            link_scatter={joint.child: _CLUB_SCATTER for joint in plant.robot.walk("lead_palm")},
            views={
                "Face-on": (1, 0.02 * side, 0.16),
                "Down the line": (0.1, -side, 0.16),
                "Overhead": (0.03, 0, 1),
            },
            forces=hand_forces,
            force_label="Hand forces",
            props=partial(scenery, events=events, aim=aim),
            follow=(LEGS,) if plant.feet else (),
            forwards=aim.target,
            floor=0.0,
            words=plain_words(plant),
            first_screen=FIRST_SCREEN if events else None,
            methods=model_in_words(plant),
        )

    def findings(self, setup: Setup, samples: Chunks, write: TableWriter) -> DomainFindings:
        found = swing_findings(samples, write, setup.context.events)
        summary = {"swing": found.figures} if found else {}
        return DomainFindings(summary, swing_report(setup.motion, found))

    def demo(self) -> Motion:
        return demo_swing(load("golfer"))


DOMAIN = Golf()


def _golf_options(options: Options) -> GolfOptions:
    return cast(GolfOptions, options.domains["golf"])


def _as_built(plant: Plant, options: GolfOptions) -> GolfOptions:
    """Fill the options that were not given with what an unfitted golfer was built from."""
    recipe = recipe_of(plant)
    built = recipe.build.model_dump(exclude={"mass"}, exclude_defaults=True)
    # The bundled golfer's mass is nobody's, so it must not stand in for the user's.
    if bundled_models()["golfer"].resolve() not in plant.description.files:
        built["body_mass"] = recipe.build.mass
    if recipe.club:
        built["club"] = recipe.club.model_dump()
    not_given = {key: value for key, value in built.items() if getattr(options, key) is None}
    return replace(options, **not_given)


def _own_keys(plant: Plant) -> dict[str, object]:
    """Return the plant-file values in which a user's golfer differs from its recipe's."""
    recipe = recipe_of(plant)
    _, built = right_hander(recipe.build, recipe.club or checked_club("driver"))
    return {
        key: value
        for key, value in plant.spec
        if key != "built_from" and value != getattr(built, key)
    }


def _smoothers_end(motion: Motion, impact: float) -> UnreliableSpan | None:
    """Return the span before impact in which a fit's torques depend on how the smoother ends."""
    if not is_from_markers(motion):
        return None
    # A fitted motion that was saved and read back may no longer say how it was smoothed.
    smoothing = motion.provenance.filter
    cutoff = max(smoothing.cutoffs) if smoothing and smoothing.groups else CLUB_CUTOFF
    span = _SMOOTHER_REACH / cutoff
    reason = (
        f"In the last {1000 * span:.0f} ms before impact, forces and torques depend on the "
        "smoother."
    )
    return UnreliableSpan(start=impact - span, end=impact, reason=reason)


def _found_events(motion: Motion) -> dict[str, float]:
    """Find the events' times (s) from the clubhead's path, or warn that the motion is no swing."""
    time = motion.time
    try:
        if not 8 <= len(time) <= _LONGEST_SWING:
            raise AffineDriftError("its length is not that of one swing")
        head = marker_positions(motion.plant, ("clubhead",), motion.q)[:, 0]
        # A motion that ends at full speed, low down, was cut at impact.
        steps = norm(np.diff(head, axis=0))
        is_cut = steps[-1] > 0.93 * steps.max() and head[-1, 2] < head[:, 2].min() + 0.15
        with collected_warnings():
            found = detect_events(time, head, {"impact": float(time[-1]) if is_cut else None})
    except AffineDriftError as error:
        warn("no_swing", f"This motion gets no swing measures, because {error}")
        return {}
    return {name: float(time[row]) for name, row in vars(found).items() if row is not None}
