"""From an analysis's findings to its summary.json."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pinocchio as pin
from pydantic import JsonValue

from ..affine.inputs.authority import EPSILON
from ..analysis.origins import CONVENTION as ORIGINS_CONVENTION
from ..analysis.what_if.ghosts import Ghosts
from ..analysis.what_if.sweeps import SWEEP_TOLERANCE
from ..core.notices import Notice
from ..core.schema import Stored
from ..core.version import __version__
from ..measurement.smoothing import sample_rate
from ..motion.motion import Motion
from ..report.numbers import in_si
from ..report.sections.ground import load_filter_words
from ..report.sections.methods import methods_paragraph, preparation_notes
from ..report.sections.section import Narration, Section, headlines_of
from ..results.folder import plain
from ..results.privacy import public_notice, without_folders
from ..results.summary import (
    SUMMARY_FORMAT,
    MotionSummary,
    PlantSummary,
    Summary,
)
from .findings import Findings
from .options import Options, with_files
from .setup import Setup
from .subject import Sources


def summary_of(
    setup: Setup,
    found: Findings,
    of_domain: Mapping[str, Stored],
    sections: Sequence[Section],
    sources: Sources,
    notices: Sequence[Notice],
) -> Summary:
    """Gather the figures, and then add the words that are made from them.

    Args:
        setup, found, sections: The analysis, and the report's sections on it.
        of_domain: The domain's own parts of the summary, by name.
        sources: The files that went in. Their folders are kept out of what is stored.
        notices: Every warning of the run.
    """
    motion = setup.motion
    record = motion.provenance
    context = setup.context
    headlines = headlines_of(sections, context.unreliable)
    summary = Summary(
        format=SUMMARY_FORMAT,
        version=__version__,
        inputs=sources.files,
        model_sha256=sources.model,
        options=_stored_options(setup.options),
        plant=_plant_summary(motion, setup.narration),
        filter=record.filter,
        allocation=record.allocation,
        inverse_dynamics=record.inverse_dynamics,
        motion=_motion_summary(motion, sources),
        frames=list(setup.frames),
        events=dict(context.events),
        results=plain(_results(setup, found)),
        headlines=[
            line.updated(figure=in_si(line.figure), remark=in_si(line.remark))
            for line in headlines.values()
        ],
        fingerprint=sources.fingerprint(setup.options),
        notices=[public_notice(item, sources.paths.values()) for item in notices],
    ).updated(**plain(_further_parts(setup, found) | dict(of_domain)))
    if context.unreliable:
        summary = summary.updated(unreliable=context.unreliable)

    notes = {"Events": ", ".join(f"{name} {time:.3f} s" for name, time in context.events.items())}
    for section in sections:
        notes |= section.notes
    assumed = " ".join(motion.plant.description.remarks.assumptions)
    notes["Assumed"] = assumed
    notes |= preparation_notes(summary, motion.plant.spec.locked)
    methods = methods_paragraph(
        summary,
        sections,
        rate=sample_rate(motion.time) if len(motion.time) > 1 else None,
        engine=f"Pinocchio {pin.__version__}",
        model=f"{assumed} {context.methods}".strip(),
        fit=setup.fit,
    )
    return summary.updated(
        notes={title: in_si(text) for title, text in notes.items() if text}, methods=methods
    )


def _results(setup: Setup, found: Findings) -> dict[str, object]:
    """Return the summary's `results`. docs/results.md explains each."""
    results: dict[str, object] = {
        "peak_speed": found.accelerations.speed.max(),
        "outcome_time": setup.timing.moment,
    }
    if accounting := found.accelerations.accounting:
        results["speed_accounting"] = accounting
    if "branches" not in setup.options.skip:
        results["branch"] = None
    for key, ghosts in (("branch", found.ghosts), ("branch_with_stops", found.ghosts_with_stops)):
        if ghosts and ghosts.shown:
            results[key] = ghosts.shown.cells(setup.outcomes)
    if origins := found.origins:
        results["origins_closure"] = origins.closure
        if origins.span:
            results["origins_of_speed"] = origins.span.quoted
            results["origins_by_choice"] = origins.span.by_choice
    results["peak_inputs"] = found.inputs.peaks
    results["peak_input_times"] = found.inputs.peak_times
    if found.constraints:
        results["constraints"] = found.constraints
    if found.power:
        results["work"] = found.power.work
    if found.authority:
        results["zero_input_feasible"] = found.authority.is_zero_feasible
    if errors := found.inputs.errors:
        results["model_minus_measured_rms"] = errors.acceleration_rms
        results["torque_error_rms"] = errors.torque_rms
        results["residual_share"] = found.inputs.uses.residual_share
    if found.inputs.uses.held:
        results["held_by_friction"] = found.inputs.uses.held
    return results


def _further_parts(setup: Setup, found: Findings) -> dict[str, object]:
    """Return the parts that a summary has only if their analysis was run."""
    parts: dict[str, object] = {}
    if ground := found.ground:
        tests = found.balance.figures.stored() if found.balance else {}
        parts["ground"] = ground.figures.updated(load_filter=load_filter_words(ground), **tests)
    if found.gait:
        parts["gait"] = {name: side.figures for name, side in found.gait.items()}
    if flows := found.energy:
        parts["energy"] = {
            "start": flows.time[0],
            "end": flows.time[-1],
            "body": flows.body,
            "kinetic_energy": flows.energy,
            "work": flows.work,
            "shares": flows.shares,
            "closure": flows.closure,
            "convention": flows.convention,
        }
    if "branches" not in setup.options.skip:
        parts["solver"] = _solver(setup, found.ghosts)
    conventions: dict[str, object] = {}
    if found.origins:
        conventions["origins"] = ORIGINS_CONVENTION
    if found.authority:
        conventions |= {
            "dcr_space": f"linear acceleration of {setup.frame}",
            "dcr_epsilon": EPSILON,
        }
    if conventions:
        parts["conventions"] = conventions
    if found.bands:
        parts["uncertainty"] = found.bands.figures
    if fit := setup.fit:
        by_group = {f"{name}_rms": fit.rms(*markers) for name, markers in fit.groups.items()}
        parts["fit"] = {"rms": fit.rms(), "by_marker": fit.rms_by_marker(), **by_group}
    return parts


def _solver(setup: Setup, ghosts: Ghosts | None) -> dict[str, object]:
    return {
        "methods": ghosts.solver_methods if ghosts else [],
        "tolerance": SWEEP_TOLERANCE,
        "input_interpolation": "cubic spline, cut at steps",
        "intervention": "branched ZTCF" if setup.options.is_ztcf else setup.change_in_words,
        "branch_starts": setup.timing.starts,
        "horizons": setup.timing.horizons,
        "follow": list(setup.ghost_restraints.follow),
    }


def _stored_options(options: Options) -> dict[str, JsonValue]:
    given = with_files(options.given(), lambda file: Path(file).name)
    if options.xacro_arg:
        given["xacro_arg"] = {
            name: without_folders(text) for name, text in options.xacro_arg.items()
        }
    return dict(plain(given))


def _motion_summary(motion: Motion, sources: Sources) -> MotionSummary:
    record = motion.provenance
    if record.notices:
        record = record.updated(
            notices=[public_notice(item, sources.paths.values()) for item in record.notices]
        )
    entries = record.stored()
    # These two stand at the top of the summary.
    entries.pop("filter", None)
    entries.pop("inverse_dynamics", None)
    return MotionSummary(
        samples=len(motion.time), start=motion.time[0], end=motion.time[-1], **entries
    )


def _plant_summary(motion: Motion, told: Narration) -> PlantSummary:
    plant = motion.plant
    keys = plant.spec.as_table()
    # The model's hash covers these, and they would be most of the file.
    keys.pop("fitted_muscle", None)
    keys.pop("curves", None)
    if plant.spec.package_dirs:
        keys["package_dirs"] = [Path(folder).name for folder in plant.spec.package_dirs]
    if "friction" in plant.sources:
        keys["friction_velocity"] = plant.spec.friction_velocity
    return PlantSummary(
        name=plant.name,
        coordinates=list(plant.coordinates),
        inputs=list(plant.inputs),
        sources=list(motion.sources),
        input_bounds=dict(zip(plant.inputs, plant.bounds.tolist(), strict=True)),
        mass=plant.robot.mass,
        position_units={
            name: unit for name, unit in told.coordinate_units.items() if name in plant.positions
        },
        input_units=dict(told.input_units),
        **plain(keys),
    )
