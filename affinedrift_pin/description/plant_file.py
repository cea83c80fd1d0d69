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

FORMAT = 4


def read_plant_file(path: Path) -> tuple[Path, dict[str, object]]:
    """Return the path of the model's file, and the plant file's other keys, unchecked."""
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
        start = path.resolve().parent
        table["package_dirs"] = [str(start / str(folder)) for folder in table["package_dirs"]]
    return urdf_path, table


def file_texts(description: Description, stem: str) -> dict[str, str]:
    """Return the texts of the plant file and of its URDF, by file name."""
    if description.spec.constraint or description.spec.input_law:
        raise AffineDriftError(
            "A plant that holds Python functions cannot be written to a plant file."
        )
    description = description.with_curves_as_keys()
    urdf = f"{stem}.urdf"
    table = {"format": FORMAT, "urdf": urdf} | description.spec.as_table()
    return {f"{stem}.toml": tomli_w.dumps(table), urdf: urdf_text(description.robot)}


def model_sha256(description: Description) -> str:
    """Hash the model as it was read, which covers every file that it includes, and its meshes."""
    robot = description.robot
    # Python functions cannot be written, and where the packages lie makes no difference.
    writable = description.changed(constraint=(), input_law=(), package_dirs=())
    texts = list(file_texts(writable, "model").values())
    visuals = [visual for link in robot.links.values() for visual in link.visuals]
    meshes = {visual.mesh for visual in visuals if visual.shape == "mesh"}
    for mesh in sorted(meshes):
        path = mesh_path(mesh, robot.folder, description.spec.package_dirs)
        if path:
            texts.append(sha256(path))
    return hashlib.sha256("".join(texts).encode(errors="replace")).hexdigest()


def save_description(description: Description, path: Path) -> None:
    """Write the plant file and its URDF, unless either exists."""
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
