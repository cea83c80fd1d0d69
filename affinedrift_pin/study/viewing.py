"""From the sections of a report, or from a motion alone, to the page's data."""

from collections.abc import Sequence

import numpy as np

from ..analysis.sampled.ground import GroundForces
from ..analysis.what_if.cut_outs import farthest
from ..analysis.what_if.outcomes import frame_speed
from ..core.arrays import Array, apply, cross, norm, unit
from ..core.errors import AffineDriftError, listed
from ..core.notices import collected_warnings
from ..motion.motion import Motion, checked_motion
from ..report.first_screen import ANY_MOTION, GAIT, ROBOT_LOG, FirstScreen
from ..report.plots.colours import styles
from ..report.plots.panels import panel_data
from ..report.presentation import QUESTIONS, Panel, Plot, Series
from ..report.results import Page
from ..report.sections.ground import contact_marks
from ..report.sections.methods import SIMULATED, page_titles
from ..report.sections.section import Section, headlines_of
from ..report.sections.what_if import (
    branch_answer,
    ghost_assumptions,
    ghost_label,
)
from ..report.view import VIEW_FORMAT, GhostKind, SceneData, View, settings_of
from ..results.summary import Summary
from .domain import domain_of
from .findings import Findings
from .options import Options
from .scene import Scene
from .setup import Setup

# Of the span of the analyses. The plots open this much before it.
_LEAD_IN = 0.2
_LEAST_FOOT = 0.02  # m from its frame to its centre of mass, for a foot to point somewhere


def view_of(setup: Setup, scene: Scene, found: Findings, sections: Sequence[Section]) -> View:
    """Put together the first screen, the scene and the plots of an analysis."""
    context = setup.context
    timing = setup.timing
    panels = [panel for section in sections for panel in section.panels]
    panels.sort(key=lambda panel: list(QUESTIONS).index(panel.question))
    screen = context.first_screen or _first_screen(setup, found)
    headlines = headlines_of(sections, context.unreliable)
    views = context.views
    if found.ground and not views:
        views = _views_on_the_ground(setup.motion, found.ground)
    ghosts = _ghost_kinds(setup, scene, found)
    starts = [branch.start for branch in ghosts[0].branches] if ghosts else []
    view = _bare_view(setup, scene.data(views), panels).updated(
        headlines=[headlines[key] for key in screen.figures_among(headlines)],
        answers=screen.answers_among([panel.key for panel in panels if panel.answer]),
        marks=[mark for section in sections for mark in section.marks],
        has_channels=bool(setup.motion.plant.groups),
        ghosts=ghosts,
        first_branch=starts.index(timing.shown) if timing.shown in starts else 0,
    )
    if span := context.unreliable:
        view = view.updated(unreliable=(span.start, span.end, span.reason))
    if context.start is not None:
        lead_in = _LEAD_IN * (timing.moment - timing.start)
        view = view.updated(focus=(context.start - lead_in, float(setup.motion.time[-1])))
    return view


def _first_screen(setup: Setup, found: Findings) -> FirstScreen:
    if setup.is_robot_log:
        return ROBOT_LOG
    return GAIT if found.gait else ANY_MOTION


def _way_the_feet_point(motion: Motion) -> Array | None:
    """Return the level direction (3,) of the feet at the start. Point feet have none."""
    assert motion.ground is not None
    plant = motion.plant
    feet = [frame for frame in motion.ground.frames if frame in plant.robot.links]
    if not feet:
        return None
    turns = plant.tree.placements(motion.q[:1], feet)[0, :, :3, :3]
    # A foot's centre of mass lies ahead of its frame, which is at the heel or the ankle.
    ahead = apply(turns, np.array([plant.robot.links[foot].com for foot in feet])).mean(axis=0)
    level = ahead - (ahead @ plant.up) * plant.up
    return unit(level) if norm(level) > _LEAST_FOOT else None


def _views_on_the_ground(
    motion: Motion, ground: GroundForces
) -> dict[str, tuple[float, float, float]]:
    """Name the directions to look from by the way that the body goes, or else that it faces."""
    forwards = ground.forwards if ground.takes_steps else _way_the_feet_point(motion)
    if forwards is None:
        return {}
    rightward = cross(forwards, ground.up)
    directions = {
        "Side": rightward + 0.25 * forwards + 0.2 * ground.up,
        "Front": forwards + 0.12 * ground.up,
        "Overhead": ground.up + 0.03 * rightward,
    }
    return {name: (x, y, z) for name, (x, y, z) in directions.items()}


def with_summary(view: View, summary: Summary) -> View:
    """Give a page the titles, warnings and methods of its summary."""
    title, subtitle = page_titles(summary)
    return view.updated(
        title=title,
        subtitle=subtitle,
        headlines=[line.updated(label=summary.whole_label(line.label)) for line in view.headlines],
        notices=summary.notices,
        settings=settings_of(summary),
        methods=[summary.methods],
    )


def _ghost_kinds(setup: Setup, scene: Scene, found: Findings) -> list[GhostKind]:
    """List the kinds of ghost that have a branch to show."""
    told = setup.narration
    change = setup.change_in_words
    kinds = []
    for by_allocation in found.ghost_kinds:
        rules = by_allocation[0].rules
        branches = []
        for branch in scene.ghosts(by_allocation[0]):
            answer = branch_answer(branch.start, by_allocation, found.accelerations, told, change)
            floor = branch.stopped if branch.stopped not in answer else ""
            branches.append(branch.updated(answer=f"{answer} {floor}".strip()))
        label = ghost_label(change, rules.restraints.stops)
        kinds.append(
            GhostKind(label=label, assumes=ghost_assumptions(rules, told), branches=branches)
        )
    played = farthest(found.cut_outs)
    for item in played:
        assumes = "The other motors keep their logged torques, and the residual still acts."
        branches = [scene.ghost(item.start, item.branch, len(played))]
        kinds.append(GhostKind(label=f"{item.motor} cut out", assumes=assumes, branches=branches))
    return [kind for kind in kinds if kind.branches]


def _bare_view(setup: Setup, scene: SceneData, panels: Sequence[Panel]) -> View:
    """Return a page with the 3D view and these panels, and nothing else."""
    told = setup.narration
    members = {family: told.groups.get(family, ()) for family in told.families}
    style = styles(members, setup.motion.plant.drift_sources)
    drawn, axes = panel_data(panels, style)
    return View(
        format=VIEW_FORMAT,
        title=setup.motion.plant.name,
        subtitle="",
        headlines=[],
        notices=[],
        words=told.words,
        events=dict(told.events),
        unreliable=None,
        focus=None,
        scene=scene,
        other=None,
        ghosts=(),
        first_branch=0,
        colours={key: colour for key, (colour, _) in style.items()},
        has_channels=False,
        panels=drawn,
        axes=axes,
    )


def show(motion: Motion, ghost: Motion | None = None) -> Page:
    """Play a motion in the 3D view, with its acceleration split into arrows.

    Args:
        motion: Any motion. It knows its own plant.
        ghost: Another motion of the same mechanism, such as a branch, to draw beside it.

    Returns:
        A page that shows itself in a notebook, and that `.save(path)` writes.
    """
    measured = checked_motion(motion)
    other = None if ghost is None else checked_motion(ghost)
    if other and other.plant.positions != measured.plant.positions:
        raise AffineDriftError(
            f"The ghost has the positions {listed(other.plant.positions)}, which are not the "
            "motion's."
        )
    view = quick_view(measured, other)
    return Page(lambda: view)


def quick_view(motion: Motion, ghost: Motion | None = None, panels: Sequence[Panel] = ()) -> View:
    """Return a page without an analysis. Without `panels`, it plots the leading frame's speed."""
    plant = motion.plant
    with collected_warnings():  # they were given when the motion was made
        setup = Setup.of(motion, None, domain_of(plant).context(motion), Options(branches=0))
        scene = Scene(setup)
        if not panels:
            speed = Series(
                "actual", motion.time, frame_speed(plant, motion.q, motion.v, setup.frame), "total"
            )
            panels = [Panel("speed", "Speed", "", [Plot(setup.frame, "m/s", [speed])])]
        view = _bare_view(setup, scene.data(setup.context.views), panels)
    contacts = motion.ground.names if motion.ground else ()
    ghosts = []
    if ghost:
        branch = scene.ghost(float(ghost.time[0]), ghost, among=1)
        ghosts.append(GhostKind(label="the other motion", assumes="", branches=[branch]))
    return view.updated(
        subtitle=SIMULATED if motion.provenance.simulated else "",
        notices=[item for item in motion.provenance.notices if item.is_severe],
        marks=contact_marks(motion.events, contacts, is_a_gait=False),
        ghosts=ghosts,
    )
