"""From logs to a folder with the identified plant."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..core.choices import Fitted
from ..core.errors import FileError, located
from ..core.migrations import newest_format
from ..core.notices import Notice, collected_warnings, issue, one_a_subject
from ..core.schema import Stored
from ..core.version import __version__
from ..description.in_urdf import keys_beyond_the_urdf, with_most_in_the_urdf
from ..description.meshes import with_meshes_from
from ..description.plant_file import file_texts
from ..identification.causes import Cause
from ..identification.identify import check_for_torques, identified
from ..identification.result import Identification
from ..measurement.motion_files import read_table
from ..motion.motion import Motion, on_plant
from ..plant.plant import Plant, checked_plant
from ..recordings.options import ReadOptions
from ..report.identification_page import (
    cause_panel,
    identification_figures,
    parameter_panel,
    rows_of,
)
from ..report.numbers import counted
from ..report.page import page_bytes
from ..report.results import REPORT
from ..results.folder import Folder, sealed
from ..results.privacy import public_notice
from ..results.summary import SUMMARY, InputFile
from ..results.table_files import Tables
from .subject import described
from .viewing import quick_view

STEM = "identified"


class IdentificationSummary(Stored):
    """The content of an identification's summary.json."""

    kind: Literal["identification"] = "identification"
    format: int
    version: str
    inputs: dict[str, InputFile]
    #: By joint: the RMS of the measured torque, and of its error before and after, on the held-out
    #: data.
    errors: dict[str, dict[str, float | str]]
    causes: list[Cause]
    #: Whether the given model was kept.
    kept: bool = False
    #: The keys of identified.toml that identified.urdf cannot hold.
    not_in_urdf: tuple[str, ...] = ()
    notices: list[Notice]


def write_identification(
    plant: Plant,
    files: Sequence[Path],
    held_out: Sequence[Path],
    reading: ReadOptions,
    fit: Sequence[Fitted] | None,
    payload_on: str | None,
    out: Path,
) -> tuple[Identification, IdentificationSummary]:
    """Fit a plant to logs, and write the fitted plant, its tables, summary and page to `out`.

    Args:
        plant: The model to start from.
        files: The logs to fit it to.
        held_out: The logs to judge the fit on, if there are any.
        reading: How the logs are read.
        fit, payload_on: As in `identify`.
        out: The folder, which is replaced whole or not at all.
    """
    folder = Folder(out, SUMMARY)
    plant = checked_plant(plant)
    folder.check([REPORT, f"{STEM}.toml", f"{STEM}.urdf", "errors.csv", "parameters.csv"])
    index = folder.index()
    if index and index.stored().get("kind") != "identification":
        raise FileError(
            f"{out}: this holds the results of an analysis, which would be lost. Choose another "
            "--out."
        )
    with collected_warnings() as notices:
        plant, logs = _read_logs(plant, [*files, *held_out], reading)
        fitted_logs = logs[: len(files)]
        held_out_logs = logs[len(files) :]
        found = identified(plant, fitted_logs, held_out_logs, fit, payload_on)

    description = with_most_in_the_urdf(with_meshes_from(found.plant.description, out))
    inputs = {f"log_{number}": file for number, file in enumerate(files, 1)}
    inputs |= {f"held_out_{number}": file for number, file in enumerate(held_out, 1)}
    inputs |= dict(zip(("urdf", "plant_file"), plant.description.files, strict=False))
    public_notices = [public_notice(item, inputs.values()) for item in notices]
    summary = IdentificationSummary(
        format=newest_format("identification"),
        kind="identification",
        version=__version__,
        inputs=described(inputs),
        errors={row.pop("joint"): row for row in rows_of(found.error_table())},
        causes=found.mismatches,
        kept=found.is_kept,
        not_in_urdf=tuple(keys_beyond_the_urdf(description)),
        notices=public_notices,
    )
    shown_log = held_out_logs[0] if held_out else fitted_logs[0]
    panels = [cause_panel(found), parameter_panel(found)]
    view = quick_view(on_plant(found.plant, shown_log), panels=panels).updated(
        title=f"{plant.name}, fitted to {counted(len(files), 'log')}",
        headlines=identification_figures(found),
        answers=["cause"],
        notices=public_notices,
    )
    with folder.draft() as draft:
        with Tables(draft, "csv") as tables:
            tables.append("errors", found.error_table())
            tables.append("parameters", found.parameters)
        for name, text in file_texts(description, STEM).items():
            (draft / name).write_text(text, encoding="utf-8")
        (draft / REPORT).write_bytes(sealed(page_bytes(view)))
        folder.commit(draft, summary, keep=inputs.values())
    issue(one_a_subject(notices))
    return found, summary


def _read_logs(
    plant: Plant, files: Sequence[Path], reading: ReadOptions
) -> tuple[Plant, list[Motion]]:
    """Return the plant with its locked joints where the first log has them, and the logs."""
    logs: list[Motion] = []
    for file in files:
        is_first = not logs
        # One model is fitted to them all, so only the first log may move the locked joints.
        log = read_table(file, plant, reading, keeps_plant=not is_first)
        with located(file):
            check_for_torques(log)
        if is_first and log.provenance.locked:
            plant = plant.with_locks(log.plant.spec.locked)
        logs.append(log)
    return plant, logs
