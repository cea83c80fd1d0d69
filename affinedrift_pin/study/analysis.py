"""One motion to one results folder."""

from pathlib import Path
from typing import Any

from ..analysis.sampled.chunks import Chunks, TableWriter
from ..core.errors import FileError
from ..core.files import Location, user_path
from ..core.notices import collected_warnings, issue, one_a_subject
from ..core.parallel import Workers, with_helpers
from ..description.meshes import with_meshes_from
from ..description.plant_file import file_texts
from ..plant.plant import Plant
from ..recordings.limits import MARKER_SUFFIXES
from ..report.page import page_bytes
from ..report.results import REPORT, Results
from ..report.view import VIEW
from ..results.folder import Folder, sealed
from ..results.summary import SUMMARY, Summary
from ..results.table_files import Tables, checked_format
from .domain import Domain, DomainFindings
from .findings import Findings, findings
from .narrating import sections_of
from .options import Options, checked_options
from .scene import Scene
from .setup import Setup
from .subject import Measurement, Model, Sources, loaded_plant, read_subject
from .summarising import summary_of
from .viewing import view_of, with_summary

FITTED = "fitted"
_ALWAYS_WRITTEN = ("motion", "inputs", "accelerations")


def analyze(
    model: Model, motion: Measurement, out: Location, *, executor: Workers = None, **options: Any
) -> Results:
    """Split a motion, run the what-ifs, and write their tables, summary.json and report.html.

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
    model: Model,
    measurement: Measurement,
    out: Path,
    options: Options,
    executor: Workers,
    study: str = "",
) -> Summary:
    """Do what `analyze` does, with checked options, and return the summary.

    For a trial, `study` is the address of its study's page, from `out`.
    """
    options.refuse_idle()
    folder = Folder(out, SUMMARY)
    suffix = checked_format(options.table_format)
    folder.check([REPORT, VIEW, *(f"{stem}.{suffix}" for stem in _ALWAYS_WRITTEN)])
    if (index := folder.index()) and index.stored().get("kind") == "identification":
        raise FileError(
            f"{out}: this holds an identified model, which would be lost. Choose another --out."
        )
    with collected_warnings() as notices:
        plant = loaded_plant(model, options)
        sources = Sources.of(plant, measurement, options)
        _refuse_to_replace_the_motion(sources.paths.get("motion"), out)
        is_capture = sources.paths.get("motion", Path()).suffix.lower() in MARKER_SUFFIXES
        if is_capture and options.branches != 0 and "branches" not in options.skip:
            # A fit to markers takes about as long as the other processes need to start.
            executor = with_helpers(executor, findings.__module__)
        subject = read_subject(plant, measurement, options)
        setup = Setup.of(
            subject.motion, subject.fit, subject.domain.context(subject.motion), options
        )
        with folder.draft() as draft:
            with Tables(draft, options.table_format) as tables:
                found, of_domain = _analysed(setup, subject.domain, tables.append, executor)
            scene = Scene(setup)
            sections = sections_of(setup, scene, found, of_domain.section)
            view = view_of(setup, scene, found, sections)
            summary = summary_of(setup, found, of_domain.summary, sections, sources, notices)
            view = with_summary(view, summary)
            (draft / REPORT).write_bytes(sealed(page_bytes(view, study)))
            texts = {VIEW: view.as_json()} | _plant_files(setup.motion.plant, out)
            for name, text in texts.items():
                (draft / name).write_text(text, encoding="utf-8", errors="backslashreplace")
            folder.commit(draft, summary, keep=sources.paths.values())
    return summary


def _analysed(
    setup: Setup, domain: Domain, write: TableWriter, executor: Workers
) -> tuple[Findings, DomainFindings]:
    samples = Chunks(setup.motion)
    with collected_warnings() as notices:
        found = findings(setup, samples, write, executor)
        of_domain = domain.findings(setup, samples, write)
    # Each chunk, and each analysis that goes over the states again, finds the same troubles.
    issue(one_a_subject(notices))
    return found, of_domain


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


def _plant_files(plant: Plant, out: Path) -> dict[str, str]:
    """A plant that no file states is saved with its results, if it can be."""
    if plant.description.files or plant.spec.constraint or plant.spec.input_law:
        return {}
    return file_texts(with_meshes_from(plant.description, out).changed(package_dirs=()), FITTED)
