"""From logs to a folder with the identified plant."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ..core.choices import Fitted
from ..core.errors import FileError, located
from ..core.notices import collected_warnings, issue, one_a_subject
from ..core.schema import Stored
from ..core.version import __version__
from ..description.meshes import with_meshes_from
from ..description.plant_file import file_texts
from ..identification.causes import Cause
from ..identification.identify import check_for_torques, identified
from ..identification.result import Identification
from ..measurement.motion_files import read_table
from ..motion.motion import Motion
from ..plant.plant import Plant, checked_plant
from ..recordings.options import ReadOptions
from ..report.page import page_bytes
from ..report.presentation import Panel, Plot, Series, Table
from ..report.results import REPORT
from ..results.folder import Folder, sealed
from ..results.privacy import public_notice
from ..results.summary import SUMMARY, InputFile
from ..results.table_files import Tables
from .subject import described
from .viewing import quick_view

FORMAT = 1
STEM = "identified"


class IdentificationSummary(Stored):
    kind: Literal["identification"] = "identification"
    format: int
    version: str
    inputs: dict[str, InputFile]
    #: By joint: the RMS of the measured torque, and of its error before and after, on the held-out
    #: data.
    errors: dict[str, dict[str, float | str]]
    causes: list[Cause]
    warnings: list[str]


def write_identification(
    plant: Plant,
    files: Sequence[Path],
    held_out: Sequence[Path],
    reading: ReadOptions,
    fit: Sequence[Fitted] | None,
    payload_on: str | None,
    out: Path,
) -> Identification:
    folder = Folder(out, SUMMARY)
    plant = checked_plant(plant)
    folder.check([REPORT, f"{STEM}.toml", f"{STEM}.urdf", "errors.csv", "parameters.csv"])
    if (index := folder.index()) and index.stored().get("kind") != "identification":
        raise FileError(
            f"{out}: this holds the results of an analysis, which would be lost. Choose another "
            "--out."
        )
    inputs = {f"log_{k + 1}": file for k, file in enumerate(files)} | {
        f"held_out_{k + 1}": file for k, file in enumerate(held_out)
    }
    with collected_warnings() as notices:
        first, *others = inputs.values()
        logs = [_read(first, plant, reading, keeps_plant=False)]
        # One model is fitted to them all, so the first log says where the locked joints stand.
        plant = (
            plant.changed(locked=logs[0].plant.spec.locked) if logs[0].provenance.locked else plant
        )
        logs += [_read(file, plant, reading, keeps_plant=True) for file in others]
        found = identified(plant, logs[: len(files)], logs[len(files) :], fit, payload_on)
    inputs |= dict(zip(("urdf", "plant_file"), plant.description.files, strict=False))
    public = [public_notice(item, inputs.values()) for item in notices]
    (_, joints), *columns = found.error_table()
    summary = IdentificationSummary(
        format=FORMAT,
        kind="identification",
        version=__version__,
        inputs=described(inputs),
        errors={
            joint: {name: column[k] for name, column in columns} for k, joint in enumerate(joints)
        },
        causes=found.mismatches,
        warnings=[item.message for item in public],
    )
    shown = replace(logs[len(files) if held_out else 0], plant=found.plant)
    view = quick_view(shown, panels=_panels(found)).updated(
        title=f"{plant.name}, fitted to {len(files)} log(s)",
        subtitle=found.cause_in_words(),
        notices=public,
    )
    with folder.draft() as draft:
        with Tables(draft, "csv") as tables:
            tables.append("errors", found.error_table())
            tables.append("parameters", found.parameters)
        for name, text in file_texts(with_meshes_from(found.plant.description, out), STEM).items():
            (draft / name).write_text(text, encoding="utf-8")
        (draft / REPORT).write_bytes(sealed(page_bytes(view)))
        folder.commit(draft, summary, keep=inputs.values())
    issue(one_a_subject(notices))
    return found


def _read(file: Path, plant: Plant, reading: ReadOptions, keeps_plant: bool) -> Motion:
    log = read_table(file, plant, reading, keeps_plant=keeps_plant)
    with located(file):
        check_for_torques(log)
    return log


def _panels(found: Identification) -> list[Panel]:
    before = found.before
    after = found.after
    rows = found.before.log == 0
    errors = list(zip(*(column for _, column in found.error_table()), strict=True))
    plots = []
    for k, (joint, unit, *_) in zip(found.coordinates, errors, strict=True):
        measured = before.measured[rows, k]
        lines = (
            ("measured", measured, "total"),
            ("before", measured + before.error[rows, k], "inputs"),
            ("after", measured + after.error[rows, k], "drift"),
        )
        plots.append(
            Plot(
                joint,
                unit,
                [Series(name, before.time[rows], y, colour) for name, y, colour in lines],
            )
        )
    by_joint = Table(
        ["Joint", "Unit", "Torque", "Error before", "Error after"],
        [[*x[:2], *(f"{y:.3g}" for y in x[2:])] for x in errors],
    )
    parameters = [
        row for row in zip(*(column for _, column in found.parameters), strict=True) if row[-1]
    ]
    determined = Table(
        ["Parameter", "Given", "Fitted", "Standard error"],
        [[x[0], *(f"{y:.3g}" for y in x[1:4])] for x in parameters],
    )
    return [
        Panel(
            "torques",
            "Torques on held-out data",
            "The table gives RMS values. The plot is of the first such log.",
            plots,
            table=by_joint,
        ),
        Panel(
            "parameters",
            "What the motion determines",
            "In SI units. parameters.csv has the others too.",
            [],
            table=determined,
        ),
    ]
