"""From finished stages to the summary and the page's data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from ...analysis.what_if.branches import Restraints
from ...analysis.what_if.sweeps import Sweep
from ...core.notices import Notice
from ...core.schema import Stored
from ...core.version import __version__
from ...plant.plant import Plant
from ...report.plots.colours import styles
from ...report.plots.panels import panel_data
from ...report.presentation import QUESTIONS, Headline
from ...report.view import VIEW_FORMAT, GhostKind, View, settings_of
from ...report.wording import Wording
from ...results.folder import plain
from ...results.privacy import public_notice, without_folders
from ...results.summary import (
    SUMMARY_FORMAT,
    Figure,
    MotionSummary,
    PlantSummary,
    Summary,
    UnreliableSpan,
)
from ..options import with_files
from ..stage import Case, Stage
from ..stages.branches import assumption_words, intervention_words
from ..stages.scene import Scene
from ..subject import Sources
from .methods import methods_paragraph


def summary_of(
    case: Case, stages: Sequence[Stage], sources: Sources, notices: Sequence[Notice]
) -> Summary:
    motion = case.motion
    record = case.motion.provenance
    sections: dict[str, object] = {}
    for name in dict.fromkeys(name for stage in stages for name in stage.sections()):
        sections[name] = _joined(stage.sections().get(name, Stored()) for stage in stages)
    if case.framing.unreliable:
        sections["unreliable"] = case.framing.unreliable
    headlines = {key: line for stage in stages for key, line in stage.headlines().items()}
    if work := headlines.pop("work", None):  # speeds come first
        headlines["work"] = work
    events = ", ".join(f"{name} {time:.3f} s" for name, time in case.framing.events.items())
    notes = {"Events": events} | {
        title: text for stage in stages for title, text in stage.notes().items()
    }
    public = [public_notice(item, sources.paths.values()) for item in notices]
    if record.notices:
        record = record.updated(
            notices=[public_notice(item, sources.paths.values()) for item in record.notices]
        )
    rest = {
        key: value
        for key, value in record.stored().items()
        if key not in ("filter", "inverse_dynamics")
    }
    options = with_files(case.options.given(), lambda file: Path(file).name)
    if case.options.xacro_arg:
        options["xacro_arg"] = {
            name: without_folders(text) for name, text in case.options.xacro_arg.items()
        }
    return Summary(
        format=SUMMARY_FORMAT,
        version=__version__,
        inputs=sources.files,
        model_sha256=sources.model,
        options=plain(options),
        plant=_plant_summary(case.plant),
        filter=record.filter,
        allocation=record.allocation,
        inverse_dynamics=record.inverse_dynamics,
        motion=MotionSummary(
            samples=len(motion.time), start=motion.time[0], end=motion.time[-1], **rest
        ),
        frames=list(case.frames),
        events=dict(case.framing.events),
        results=_joined(stage.results() for stage in stages),
        headlines=[_figure(line, case.framing.unreliable) for line in headlines.values()],
        methods=methods_paragraph(case, stages),
        notes={title: text for title, text in notes.items() if text},
        fingerprint=sources.fingerprint(case.options),
        notices=public,
    ).updated(**sections)


def _figure(line: Headline, doubt: UnreliableSpan | None) -> Figure:
    figure = Figure(figure=line.figure, label=line.label, value=line.value, unit=line.unit)
    if (
        doubt
        and line.accelerations_at is not None
        and doubt.start <= line.accelerations_at <= doubt.end
    ):
        return figure.updated(caution=doubt.reason)
    return figure


def _joined(sections: Iterable[Stored]) -> dict[str, JsonValue]:
    return {key: value for section in sections for key, value in plain(section).items()}


def _plant_summary(plant: Plant) -> PlantSummary:
    keys = plant.spec.as_table()
    if plant.spec.package_dirs:
        keys["package_dirs"] = [Path(folder).name for folder in plant.spec.package_dirs]
    if "friction" in plant.sources:
        keys["friction_velocity"] = plant.spec.friction_velocity
    return PlantSummary(
        name=plant.name,
        coordinates=list(plant.coordinates),
        inputs=list(plant.inputs),
        sources=list(plant.sources),
        input_bounds=dict(zip(plant.inputs, plant.bounds.tolist(), strict=True)),
        mass=plant.robot.mass,
        position_units={
            name: "m" if is_length else "rad"
            for name, is_length in zip(
                plant.coordinates, plant.tree.coordinates.is_length, strict=True
            )
            if name in plant.positions
        },
        input_units={channel.name: channel.unit for channel in plant.channels},
        **plain(keys),
    )


def view_of(case: Case, stages: Sequence[Stage], scene: Scene, summary: Summary) -> View:
    plant = case.plant
    framing = case.framing
    timing = case.timing
    style = styles({family: plant.groups.get(family, ()) for family in plant.input_families()})
    order = [framing.opens_on, *QUESTIONS]
    asked = sorted(
        (panel for stage in stages for panel in stage.panels()),
        key=lambda x: order.index(x.question),
    )
    panels, axes = panel_data(asked, style)
    kinds = (
        [(case.swept_with_stops, replace(case.branch_body, stops=True))]
        if case.swept_with_stops
        else []
    )
    opening, *others = (
        _ghost_kind(case, scene, *kind) for kind in (*kinds, (case.swept, case.branch_body))
    )
    ghosts = opening.branches
    simulated = case.motion.provenance.simulated
    unnamed = "Simulated motion" if simulated else "Motion"
    name = summary.inputs["motion"].name if "motion" in summary.inputs else unnamed
    origin = "Simulated, not measured. " if simulated else ""
    doubt = framing.unreliable
    lead_in = 0.2 * (timing.moment - timing.start)
    return View(
        format=VIEW_FORMAT,
        title=f"{name} · {plant.name}",
        subtitle=(
            f"{origin}How much of the motion is the mechanism's own drift, and how much each "
            "input adds."
        ),
        headlines=summary.headlines,
        notices=summary.notices,
        settings=settings_of(summary),
        methods=[summary.methods],
        words=case.words,
        events=summary.events,
        marks=[mark for stage in stages for mark in stage.marks()],
        unreliable=(doubt.start, doubt.end, doubt.reason) if doubt else None,
        focus=None if framing.start is None else (framing.start - lead_in, case.motion.time[-1]),
        scene=scene.data(),
        other=None,
        branches=ghosts,
        first_branch=next((k for k, ghost in enumerate(ghosts) if ghost.start == timing.shown), 0),
        ghost_label=opening.label,
        ghost_note=opening.note,
        ghost_assumes=opening.assumes if ghosts else "",
        other_ghosts=tuple(kind for kind in others if kind.branches),
        colours={key: colour for key, (colour, _) in style.items()},
        has_channels=bool(plant.groups),
        panels=panels,
        axes=axes,
    )


def _ghost_kind(case: Case, scene: Scene, swept: Sweep | None, body: Restraints) -> GhostKind:
    change = "ZTCF" if case.options.is_ztcf else intervention_words(case.options)
    return GhostKind(
        label=change + (" with stops" if body.stops else ""),
        note=intervention_words(case.options),
        assumes=Wording(case.words).text(assumption_words(body, case)),
        branches=scene.ghosts(swept),
    )
