"""Read a xacro file, without ROS."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..._errors import located
from ..._files import read_text
from ..description import Description
from .capped import run_capped
from .expansion import expanded_xacro
from .urdf import read_urdf
from .xml_tree import MOST_MEGABYTES


def read_xacro(path: Path, arguments: Mapping[str, object], package_dirs: Sequence[str]) -> Description:
    text, packages = read_text(path, MOST_MEGABYTES), [Path(folder).absolute() for folder in package_dirs]
    values = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in arguments.items()}
    with located(path):
        urdf = run_capped(expanded_xacro, path.resolve(), text, values, packages)
    return read_urdf(path.with_name(f"{path.name} (expanded)"), urdf)
