"""A page with the 3D view, without an analysis."""

from collections.abc import Sequence
from pathlib import Path

from ...analysis.what_if.outcomes import frame_speed
from ...core.errors import AffineDriftError, listed
from ...core.notices import collected_warnings
from ...motion.motion import Motion, checked_motion
from ...report.plots.colours import styles
from ...report.plots.panels import panel_data
from ...report.presentation import Panel, Plot, Series
from ...report.results import Page
from ...report.view import VIEW_FORMAT, View
from ...results.table_files import Tables
from ..analysis import run_stages
from ..domain import domain_of
from ..leading_frame import leading_frame
from ..options import Options
from ..stage import Case
from ..stages.ground import contact_marks
from ..stages.scene import Scene
from ..timing import timing_of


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
    """Without `panels`, it plots the leading frame's speed."""
    plant = motion.plant
    options = Options(branches=0)
    with collected_warnings():  # they were given when the motion was made
        framing = domain_of(plant).framing(motion)
        frame = framing.frame or leading_frame(motion)
        # The scene writes no table, so these are never opened.
        case = Case(
            motion,
            None,
            framing,
            (frame,),
            options,
            timing_of(motion, framing, options),
            Tables(Path(), "csv"),
            1,
        )
        scene = Scene(case)
        run_stages(case, [scene])
    speed = Series("actual", motion.time, frame_speed(plant, motion.q, motion.v, frame), "total")
    style = styles({family: plant.groups.get(family, ()) for family in plant.input_families()})
    drawn, axes = panel_data(
        panels or [Panel("speed", "Speed", "", [Plot(frame, "m/s", [speed])])], style
    )
    return View(
        format=VIEW_FORMAT,
        title=plant.name,
        subtitle="Simulated, not measured." if motion.provenance.simulated else "",
        headlines=[],
        notices=[item for item in motion.provenance.notices if item.is_severe],
        words=case.words,
        marks=contact_marks(motion),
        events=dict(framing.events),
        unreliable=None,
        focus=None,
        scene=scene.data(),
        other=None,
        branches=[scene.ghost(float(ghost.time[0]), ghost)] if ghost else [],
        first_branch=0,
        ghost_label="the other motion",
        ghost_note="the ghost",
        colours={key: colour for key, (colour, _) in style.items()},
        has_channels=False,
        panels=drawn,
        axes=axes,
    )
