"""The plant file, which names a model's file and adds what that cannot state."""

import hashlib
from pathlib import Path, PureWindowsPath

import tomli_w

from ..core.errors import AffineDriftError, FileError
from ..core.files import sha256
from ..core.schema import read_toml
from .description import Description
from .meshes import mesh_path, with_meshes_from
from .urdf_writer import urdf_text

FORMAT = 3
# A file is written in the oldest format that has all its keys, so that earlier releases can read it
# too.
_NEW_KEYS = {
    2: {"built_from", "stop", "stops", "friction", "damping", "offset", "payload", "coupling"},
    3: {"contact", "foot"},
}


def read_plant_file(path: Path) -> tuple[Path, dict[str, object]]:
    """The model's file, and the other keys, unchecked."""
    table = read_toml(path, FORMAT)
    urdf = table.pop("urdf", None)
    if not isinstance(urdf, str):
        raise FileError(
            f'{path}: the plant file names no URDF. Add urdf = "model.urdf" at its top.'
        )
    urdf_path = path.parent / PureWindowsPath(urdf).as_posix()
    if not urdf_path.is_file():
        raise FileError(
            f"{path}: 'urdf': there is no file {urdf_path}. The path starts at the plant file."
        )
    if isinstance(table.get("package_dirs"), list):
        table["package_dirs"] = [
            str(path.resolve().parent / str(folder)) for folder in table["package_dirs"]
        ]
    return urdf_path, table


def file_texts(description: Description, stem: str) -> dict[str, str]:
    """The plant file and its URDF, by file name."""
    if description.spec.constraint or description.spec.input_law:
        raise AffineDriftError(
            "A plant that holds Python functions cannot be written to a plant file."
        )
    description = description.with_curves_as_keys()
    table = description.spec.as_table()
    urdf = f"{stem}.urdf"
    version = max((number for number, keys in _NEW_KEYS.items() if keys & set(table)), default=1)
    plant_file = tomli_w.dumps({"format": version, "urdf": urdf} | table)
    return {f"{stem}.toml": plant_file, urdf: urdf_text(description.robot)}


def model_sha256(description: Description) -> str:
    """Stands for the model as it was read, and so for every file that it includes, and for its
    meshes.
    """
    robot = description.robot
    packages = description.spec.package_dirs
    texts = file_texts(
        description.changed(constraint=(), input_law=(), package_dirs=()), "model"
    ).values()
    meshes = {
        visual.mesh
        for link in robot.links.values()
        for visual in link.visuals
        if visual.shape == "mesh"
    }
    hashes = [
        sha256(path) for name in sorted(meshes) if (path := mesh_path(name, robot.folder, packages))
    ]
    return hashlib.sha256("".join([*texts, *hashes]).encode(errors="replace")).hexdigest()


def save_description(description: Description, path: Path) -> None:
    texts = file_texts(with_meshes_from(description, path.parent), path.stem)
    targets = {path.parent / name: text for name, text in texts.items()}
    for target in targets:
        if target.exists():
            raise FileError(f"{target}: this file exists. Choose another name, or remove it first.")
    try:
        for target, text in targets.items():
            target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise FileError(f"{path}: the plant cannot be written here ({error.strerror}).") from None
