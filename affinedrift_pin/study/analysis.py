"""One motion to one results folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..affine.decomposition import decompose_states
from ..core.arrays import chunks
from ..core.errors import FileError, no_effect
from ..core.files import Location, user_path
from ..core.notices import collected_warnings, issue, one_a_subject
from ..core.parallel import Workers, progress
from ..description.meshes import with_meshes_from
from ..description.plant_file import file_texts
from ..plant.plant import Plant
from ..report.page import page_bytes
from ..report.results import REPORT, Results
from ..report.view import VIEW
from ..results.folder import Folder, sealed
from ..results.summary import SUMMARY, Summary
from ..results.table_files import Tables, checked_format
from .domain import Domain
from .leading_frame import leading_frame
from .options import Options, checked_options
from .showing.presenting import summary_of, view_of
from .stage import Case, Run, Stage
from .stages.accelerations import Accelerations
from .stages.authority import ControlAuthority
from .stages.balance import Balance
from .stages.branches import Branches, BranchesWithStops
from .stages.comparison import ModelAgainstMeasurement
from .stages.energy import Energy
from .stages.ground import GroundReactions
from .stages.inputs import Inputs
from .stages.marker_fit import FitQuality
from .stages.origins import OriginsOfSpeed
from .stages.power import Power
from .stages.reactions import Reactions
from .stages.scene import Scene
from .stages.sensitivity import OutcomeSensitivity
from .stages.uncertainty import EnsembleBands
from .subject import Measurement, Model, Sources, Subject, loaded_plant, read_subject
from .timing import timing_of

FITTED = "fitted"
_ALWAYS_WRITTEN = ("motion", "inputs", "accelerations")


def stages_for(domain: Domain) -> list[type[Stage]]:
    """In the order in which they finish, since later ones use the branches.

    Within a question, their panels keep it.
    """
    return [
        GroundReactions,
        Balance,
        Energy,
        Accelerations,
        Branches,
        BranchesWithStops,
        OutcomeSensitivity,
        OriginsOfSpeed,
        *domain.stages(),
        Inputs,
        Reactions,
        Power,
        ControlAuthority,
        EnsembleBands,
        ModelAgainstMeasurement,
        FitQuality,
    ]


def analyze(
    model: Model, motion: Measurement, out: Location, *, executor: Workers = None, **options: Any
) -> Results:
    """Split a motion, run the what-if analyses, and write their tables, summary.json and
    report.html.

    Args:
        model: A plant, or what `load` takes.
        motion: A table, a C3D or TRC capture, a motion or a marker fit.
        out: The results folder. It is replaced whole or not at all.
        executor: For the branches and the ensemble, as in `sweep`.
        **options: The flags of `affinedrift analyze`, with underscores: `lowpass=6`,
            `ztcf_from=0.2`.

    Returns:
        The folder, opened. Warnings go into its summary and onto its page, and are issued at the
        end.
    """
    issue(write_results(model, motion, user_path(out), checked_options(options), executor).notices)
    return Results(user_path(out))


def write_results(
    model: Model, measurement: Measurement, out: Path, options: Options, executor: Workers
) -> Summary:
    options.refuse_idle()
    folder = Folder(out, SUMMARY)
    folder.check(
        [
            REPORT,
            VIEW,
            *(f"{stem}.{checked_format(options.table_format)}" for stem in _ALWAYS_WRITTEN),
        ]
    )
    if (index := folder.index()) and index.stored().get("kind") == "identification":
        raise FileError(
            f"{out}: this holds an identified model, which would be lost. Choose another --out."
        )
    with collected_warnings() as notices:
        plant = loaded_plant(model, options)
        sources = Sources.of(plant, measurement, options)
        _refuse_to_replace_the_motion(sources.paths.get("motion"), out)
        subject = read_subject(plant, measurement, options)
        with folder.draft() as draft:
            with Tables(draft, options.table_format) as tables:
                case = _case(subject, options, tables, executor)
                stages = [
                    kind(case)
                    for kind in stages_for(subject.domain)
                    if kind.name not in options.skip
                ]
                scene = Scene(case)
                run_stages(case, [*stages, scene])
            summary = summary_of(case, stages, sources, notices)
            view = view_of(case, stages, scene, summary)
            (draft / REPORT).write_bytes(sealed(page_bytes(view)))
            for name, text in ({VIEW: view.as_json()} | _plant_files(case.plant, out)).items():
                (draft / name).write_text(text, encoding="utf-8", errors="backslashreplace")
            folder.commit(draft, summary, keep=sources.paths.values())
    return summary


def _refuse_to_replace_the_motion(motion: Path | None, out: Path) -> None:
    index = Folder(out, SUMMARY).index()
    if (
        motion
        and index
        and motion.resolve().parent == out.resolve()
        and motion.resolve().name in index.files
    ):
        raise FileError(
            f"{motion}: this is one of the results in {out}. Writing there would overwrite it, "
            "and lose the record of how it was made. Choose another --out."
        )


def _case(subject: Subject, options: Options, tables: Tables, executor: Workers) -> Case:
    motion = subject.motion
    framing = subject.domain.framing(subject.motion)
    for name in options.frame:
        motion.plant.tree.frame_id(name)
    if options.stops and not motion.plant.with_stops_around(motion.q).stops:
        raise no_effect(["stops"], "no joint of the model has a range")
    frames = tuple(dict.fromkeys(options.frame)) or (framing.frame or leading_frame(motion),)
    return Case(
        motion,
        subject.fit,
        framing,
        frames,
        options,
        timing_of(motion, framing, options),
        tables,
        executor,
    )


def run_stages(case: Case, stages: Sequence[Stage]) -> None:
    count = len(case.motion.time)
    with collected_warnings() as notices:
        for rows in progress(
            chunks(count, case.run_length), "Decomposing", -(-count // case.run_length)
        ):
            part = case.motion.part(rows)
            run = Run(
                rows,
                part,
                decompose_states(case.plant, replace(part.states(), first=rows.start)),
                case.frame,
            )
            for stage in stages:
                stage.visit(run)
        for stage in stages:
            stage.finish()
    # Each run, and each stage that goes over the states again, finds the same troubles.
    issue(one_a_subject(notices))


def _plant_files(plant: Plant, out: Path) -> dict[str, str]:
    """A plant that no file states is saved with its results, if it can be."""
    if plant.description.files or plant.spec.constraint or plant.spec.input_law:
        return {}
    return file_texts(with_meshes_from(plant.description, out).changed(package_dirs=()), FITTED)
