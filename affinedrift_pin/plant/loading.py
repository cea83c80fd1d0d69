"""From a bundled name, a URDF or a plant file to a plant."""

import os
from pathlib import Path, PureWindowsPath
from typing import Any

from .._errors import AffineDriftError, listed, located, suggestion, warn
from .plant import Plant, Provenance
from .plausibility import doubts
from .schema import parse, read_toml
from .spec import FORMAT, PlantSpec
from .urdf_reader import Findings, read_urdf


def bundled_models() -> dict[str, Path]:
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the models inside the package; a checkout has them beside it.
    folder = next(path for path in (package / "robots/urdf", package.parent / "robots/urdf") if path.is_dir())
    return {path.stem: path for suffix in ("urdf", "toml") for path in sorted(folder.glob(f"*.{suffix}"))}


def load(model: str | os.PathLike[str], **keys: Any) -> Plant:
    """Load a bundled model by name, a URDF, or a plant file (.toml).

    `keys` are plant-file keys, such as `gravity=(0, -9.81, 0)` or `loop=[{"name": ...}]`. Each
    replaces the file's value for that key. What looks wrong is issued as an `AffineDriftWarning`.
    """
    if not isinstance(model, str | os.PathLike):
        raise AffineDriftError(f"Give the model as a bundled name or a path, not as {type(model).__name__}.")
    path = model_path(model)
    if path.suffix.lower() in (".csv", ".tsv", ".mot", ".sto", ".c3d", ".trc", ".parquet"):
        raise AffineDriftError(f"{path}: this is a motion, not a model. The model comes first: a URDF or a plant file.")
    urdf, table = _read_plant_file(path) if path.suffix.lower() == ".toml" else (path, {})
    findings = Findings()
    robot = read_urdf(urdf, findings)
    with located(path):
        spec = parse(PlantSpec, table | {key: value for key, value in keys.items() if value is not None})
        plant = Plant(robot, spec, Provenance(tuple(dict.fromkeys([urdf.resolve(), path.resolve()])), findings))
    if plant._constraints.rank == len(plant.coordinates) and not spec.prescribed:
        findings.warnings.append(
            f"{path}: the loops leave no freedom, so every acceleration is zero. If the mechanism should "
            'move, close hinges with kind = "point" and write the URDF\'s angles with more digits.'
        )
    if plant._constraints.overdetermined:
        findings.warnings.append(
            f"{path}: the loops tie the prescribed joints to each other, so their motions can contradict each "
            "other, and only the sum of the sources 'velocity' and 'prescribed' is meaningful. Prescribe fewer joints."
        )
    findings.warnings += [f"{path}: {doubt}" for doubt in doubts(robot, spec)]
    for message in findings.warnings:
        warn(message)
    return plant


def model_path(model: str | os.PathLike[str]) -> Path:
    bundled = bundled_models()
    if isinstance(model, str) and model in bundled:
        return bundled[model]
    path = Path(model)
    if not path.suffix and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on long names)
        raise AffineDriftError(
            f"{path}: there is no such file or bundled model.{suggestion(str(path), bundled)} "
            f"The bundled models are: {listed(sorted(bundled))}."
        )
    return path


def _read_plant_file(path: Path) -> tuple[Path, dict[str, Any]]:
    table = read_toml(path, FORMAT)
    urdf = table.pop("urdf", None)
    if not isinstance(urdf, str):
        raise AffineDriftError(f'{path}: the plant file names no URDF. Add urdf = "model.urdf" at its top.')
    urdf_path = path.parent / PureWindowsPath(urdf).as_posix()
    if not urdf_path.is_file():
        raise AffineDriftError(f"{path}: 'urdf': there is no file {urdf_path}. The path starts at the plant file.")
    if isinstance(table.get("package_dirs"), list):
        table["package_dirs"] = [str(path.resolve().parent / str(folder)) for folder in table["package_dirs"]]
    return urdf_path, table
