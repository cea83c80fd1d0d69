"""From an analysis's findings to the sections of its report, and from those to the page's data."""

from collections.abc import Sequence
from dataclasses import replace

from ..analysis.energy.flow import leg_joints
from ..analysis.sampled.ground import GroundForces, ground_origin
from ..analysis.what_if.ghosts import Ghosts
from ..analysis.what_if.outcomes import frame_speed
from ..core.arrays import cross
from ..core.errors import AffineDriftError, listed
from ..core.notices import collected_warnings
from ..motion.motion import Motion, checked_motion
from ..report.plots.colours import styles
from ..report.plots.panels import panel_data
from ..report.presentation import QUESTIONS, Panel, Plot, Series
from ..report.results import Page
from ..report.sections.effort import authority_section, input_bands, inputs_section, power_section
from ..report.sections.gait import gait_section
from ..report.sections.ground import balance_section, contact_marks, ground_section
from ..report.sections.methods import SIMULATED, page_titles
from ..report.sections.muscles import muscle_section
from ..report.sections.robot import (
    cut_out_section,
    external_section,
    residual_section,
    torque_section,
)
from ..report.sections.section import Section
from ..report.sections.sources import acceleration_section, energy_section, origins_section
from ..report.sections.trust import comparison_section, fit_section, uncertainty_section
from ..report.sections.what_if import (
    branch_section,
    ghost_assumptions,
    ghost_label,
    sensitivity_section,
)
from ..report.view import VIEW_FORMAT, GhostKind, View, settings_of
from ..results.summary import Summary
from .domain import domain_of
from .findings import Findings
from .options import Options
from .scene import Scene
from .setup import LONG_LOG, Setup

# Of the span of the analyses. The plots open this much before it.
_LEAD_IN = 0.2


def sections_of(setup: Setup, found: Findings, of_domain: Section) -> list[Section]:
    """List the report's sections. Under each question, their panels keep this order."""
    told = setup.narration
    context = setup.context
    motion = setup.motion
    change = setup.change_in_words
    sections = [residual_section(found.inputs.uses, told, leads=setup.is_robot_log)]
    if not context.is_alive and (setup.is_robot_log or not motion.ground):
        sections.append(torque_section(found.inputs.uses, told))
    if found.external:
        sections.append(external_section(found.external))
    if found.cut_outs:
        sections.append(cut_out_section(found.cut_outs, told))
    if left_out := setup.too_long_for:
        reason = f"the log has over {LONG_LOG:,} samples. Choose a movement with --start and --end."
        sections.append(Section(notes={"Left out": f"{listed(left_out)}, since {reason}"}))
    if found.gait:
        sections.append(gait_section(found.gait, told))
    if found.ground:
        leads = context.opens_on == "ground"
        sections.append(ground_section(found.ground, told, leads, is_by_phase=bool(found.gait)))
    if motion.plant.fitted_muscles:
        sections.append(muscle_section(found.inputs.peaks, told))
    if found.ground and found.balance:
        sections.append(balance_section(found.balance, found.ground))
    if found.energy:
        body = context.body_name if setup.traced_body == context.body else found.energy.body
        sections.append(energy_section(found.energy, told, body, leg_joints(motion, found.energy)))
    sections.append(acceleration_section(found.accelerations, told, change if found.ghosts else ""))
    if found.ghosts:
        sections.append(
            branch_section(found.ghosts, found.ghosts_with_stops, found.accelerations, told, change)
        )
    if found.sensitivity:
        sections.append(sensitivity_section(found.sensitivity, told, context.units))
    if found.origins:
        sections.append(origins_section(found.origins, told))
    sections.append(of_domain)

    bands = input_bands(found.bands.uncertainty, told, setup.window.u) if found.bands else {}
    sections.append(inputs_section(found.inputs, told, bands, has_a_choice=told.has_a_choice))
    if found.power:
        sections.append(power_section(found.power, told))
    if found.authority:
        sections.append(authority_section(found.authority, told))
    if found.bands:
        sections.append(uncertainty_section(found.bands.uncertainty))
    if found.inputs.errors:
        sections.append(comparison_section(found.inputs.errors, told))
    if setup.fit:
        sections.append(fit_section(setup.fit))
    return [_without_endings(section) for section in sections] if found.gait else sections


def _without_endings(section: Section) -> Section:
    """Drop what a section says of the trial's last instant or its net work.

    In a gait those depend only on where in a stride the file happens to end.
    """
    headlines = {
        key: line for key, line in section.headlines.items() if key not in ("speed", "work")
    }
    notes = {title: text for title, text in section.notes.items() if title != "Energy"}
    panels = [
        replace(panel, answer="") if panel.key == "energy" else panel for panel in section.panels
    ]
    return replace(section, headlines=headlines, notes=notes, panels=panels)


def view_of(setup: Setup, found: Findings, sections: Sequence[Section]) -> View:
    """Put together the scene and the plots of an analysis. Drawing may warn, as of a lost mesh."""
    context = setup.context
    timing = setup.timing
    order = [*(["effort", "what-if"] if setup.is_robot_log else [context.opens_on]), *QUESTIONS]
    panels = [panel for section in sections for panel in section.panels]
    panels.sort(key=lambda panel: order.index(panel.question))
    if found.gait and found.ground and not context.views:
        views = _views_of_a_gait(found.ground)
        setup = replace(setup, context=replace(context, views=views))
    scene = Scene(setup)
    view = _bare_view(setup, scene, panels).updated(
        marks=[mark for section in sections for mark in section.marks],
        has_channels=bool(setup.motion.plant.groups),
        ghost_note=setup.change_in_words,
    )
    if span := context.unreliable:
        view = view.updated(unreliable=(span.start, span.end, span.reason))
    if context.start is not None:
        lead_in = _LEAD_IN * (timing.moment - timing.start)
        view = view.updated(focus=(context.start - lead_in, float(setup.motion.time[-1])))

    kinds = [
        _ghost_kind(setup, scene, ghosts)
        for ghosts in (found.ghosts_with_stops, found.ghosts)
        if ghosts
    ]
    for item in found.cut_outs:
        change = f"{item.motor} cut out"
        assumes = "The other motors keep their logged torques, and the residual still acts."
        branches = [scene.ghost(item.start, item.branch)]
        kinds.append(GhostKind(label=change, note=change, assumes=assumes, branches=branches))
    if not kinds:
        return view.updated(ghost_label=ghost_label(setup.change_in_words, setup.options.stops))
    opening, *others = kinds
    starts = [branch.start for branch in opening.branches]
    return view.updated(
        branches=opening.branches,
        first_branch=starts.index(timing.shown) if timing.shown in starts else 0,
        ghost_label=opening.label,
        ghost_assumes=opening.assumes if starts else "",
        other_ghosts=tuple(kind for kind in others if kind.branches),
    )


def _views_of_a_gait(ground: GroundForces) -> dict[str, tuple[float, float, float]]:
    """Name the directions to look from by the way that the body goes, with the side first."""
    rightward = cross(ground.forwards, ground.up)
    directions = {
        "Side": rightward + 0.25 * ground.forwards + 0.2 * ground.up,
        "Front": ground.forwards + 0.12 * ground.up,
        "Overhead": ground.up + 0.03 * rightward,
    }
    return {name: (x, y, z) for name, (x, y, z) in directions.items()}


def with_summary(view: View, summary: Summary) -> View:
    """Give a page the titles, figures, warnings and methods of its summary."""
    title, subtitle = page_titles(summary)
    return view.updated(
        title=title,
        subtitle=subtitle,
        headlines=summary.headlines,
        notices=summary.notices,
        settings=settings_of(summary),
        methods=[summary.methods],
    )


def _ghost_kind(setup: Setup, scene: Scene, ghosts: Ghosts) -> GhostKind:
    return GhostKind(
        label=ghost_label(setup.change_in_words, ghosts.rules.restraints.stops),
        note=setup.change_in_words,
        assumes=ghost_assumptions(ghosts.rules, setup.narration),
        branches=scene.ghosts(ghosts),
    )


def _bare_view(setup: Setup, scene: Scene, panels: Sequence[Panel]) -> View:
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
        scene=scene.data(),
        other=None,
        branches=[],
        first_branch=0,
        ghost_label="the other motion",
        ghost_note="the ghost",
        ghost_assumes="",
        other_ghosts=(),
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
        view = _bare_view(setup, scene, panels)
    is_on_plates = motion.ground is not None and ground_origin(motion) == "loads"
    return view.updated(
        subtitle=SIMULATED if motion.provenance.simulated else "",
        notices=[item for item in motion.provenance.notices if item.is_severe],
        marks=contact_marks(motion.events, is_on_plates),
        branches=[scene.ghost(float(ghost.time[0]), ghost)] if ghost else [],
    )
