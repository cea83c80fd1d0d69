"""Logs that are named arrays: NumPy's .npz, MATLAB's .mat, and the episodes of a LeRobot dataset.

An array with several numbers a row gives the columns NAME[0], NAME[1] and so on.
"""

import json
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from ..core.arrays import Array
from ..core.errors import FileError, import_extra, listed
from ..core.files import read_text
from .headers import is_time
from .limits import LEROBOT_INFO, MOST_TABLE_MEGABYTES, check_rows
from .typed_tables import Table, array_table, indexed_columns

# What follows a joint's name in our heading, for each of LeRobot's measured features.
_MEASURED = {
    "observation.state": "",
    "observation.velocity": "_vel",
    "observation.effort": "_torque",
}
_MOST_INFO_MEGABYTES = 5


def npz_table(path: Path) -> Table:
    """Open a NumPy archive. Pickled objects, which could run code, are never loaded."""
    arrays = {}
    try:
        with np.load(path, allow_pickle=False) as archive:
            for name in archive.files:
                try:
                    arrays[name] = np.asarray(archive[name])
                except ValueError:
                    continue
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise FileError(f"this .npz file cannot be read ({error}). Save it again.") from None
    return _table_of(path, arrays)


def mat_table(path: Path) -> Table:
    """Open a MATLAB file. The fields of a structure are named STRUCTURE.FIELD."""
    try:
        megabytes = sum(8 * math.prod(shape) for _, shape, _ in whosmat(path)) / 1e6
        if megabytes > MOST_TABLE_MEGABYTES:
            raise FileError(
                f"unpacked, the file is over the limit of {MOST_TABLE_MEGABYTES} MB. Split it."
            )
        variables = loadmat(path, simplify_cells=True)
    except FileError:
        raise
    except (OSError, ValueError, TypeError, NotImplementedError, MatReadError, zlib.error):
        raise FileError(
            "this .mat file cannot be read. In MATLAB, save its arrays again with the option -v7."
        ) from None
    variables = {name: value for name, value in variables.items() if not name.startswith("__")}
    # A file that holds one structure is that structure.
    if len(variables) == 1 and isinstance(only := next(iter(variables.values())), dict):
        variables = only
    return _table_of(path, dict(_flattened(variables)))


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray):
            yield prefix + name, value


def _table_of(path: Path, arrays: Mapping[str, Array]) -> Table:
    """Make a table of the arrays that have a row for each sample, or one fewer, as inputs may."""
    numeric = {
        name: np.squeeze(array) for name, array in arrays.items() if array.dtype.kind in "fiubmM"
    }
    numeric = {name: array for name, array in numeric.items() if array.ndim in (1, 2)}
    if not numeric:
        raise FileError(f"there is no array of numbers in it. It holds: {listed(arrays)}.")
    lengths = Counter(max(array.shape) for array in numeric.values())
    clocks = [len(array) for name, array in numeric.items() if is_time(name) and array.ndim == 1]
    commonest = max(lengths, key=lambda length: (lengths[length] + lengths[length - 1], length))
    count = clocks[0] if clocks else commonest
    check_rows(path, count)

    columns: dict[str, Array] = {}
    for name, array in numeric.items():
        if len(array) not in (count, count - 1):
            array = array.T  # MATLAB and CasADi often have a column for each sample
        if len(array) == count - 1 and array.dtype.kind in "fiu":
            array = np.concatenate([array, np.full_like(array[:1], np.nan, dtype=float)])
        if len(array) == count:
            columns |= indexed_columns(name, array)
    return array_table(list(columns), list(columns.values()))


def lerobot_table(root: Path, file: Path | None, episode: int | None, whole: bool) -> Table:
    """Open one episode of a LeRobot dataset.

    Args:
        root: The dataset's folder.
        file: One of its Parquet files, to look in that alone.
        episode: Its number, which may be left out if there is only one.
        whole: Whether to give the features that were not measured on the joints too, such as
            `action.NAME`.
    """
    try:
        info = json.loads(read_text(root / LEROBOT_INFO, _MOST_INFO_MEGABYTES))
        rate = float(info["fps"])
        features = {key: _names(feature) for key, feature in info["features"].items()}
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError):
        raise FileError(f"{LEROBOT_INFO} needs 'fps' and 'features'. Fetch it again.") from None
    rows = _episode_rows([file] if file else sorted(root.glob("data/**/*.parquet")), episode)
    check_rows(root, len(rows))

    # The stamps are only the frame's number over the rate, rounded to single precision.
    frames = (
        rows["frame_index"].to_numpy() if "frame_index" in rows.column_names else range(len(rows))
    )
    columns = {"time (s)": np.asarray(frames) / rate}
    for key, names in features.items():
        if key not in rows.column_names or not (whole or key in _MEASURED):
            continue
        values = np.array(rows[key].to_pylist()).reshape(len(rows), -1)
        if values.dtype.kind not in "fiu":
            continue
        if len(names) != values.shape[1]:
            columns |= indexed_columns(key, values)
        elif key in _MEASURED:
            suffix = _MEASURED[key]
            stems = [name.removesuffix(".pos") if suffix else name for name in names]
            columns |= zip((stem + suffix for stem in stems), values.T, strict=True)
        else:
            columns |= zip((f"{key}.{name}" for name in names), values.T, strict=True)
    return array_table(list(columns), list(columns.values()))


def _names(feature: Mapping[str, Any]) -> list[str]:
    """Return a feature's names, which older datasets keep under a key such as "motors"."""
    names = feature.get("names") or []
    return [
        str(name) for name in (next(iter(names.values())) if isinstance(names, dict) else names)
    ]


def _episode_rows(files: list[Path], episode: int | None) -> Any:
    """Return an episode's rows as a `pyarrow.Table`."""
    dataset = import_extra("pyarrow.dataset", "parquet")
    if not files:
        raise FileError("its folder 'data' has no Parquet file. Fetch the dataset again.")
    try:
        data = dataset.dataset([str(file) for file in files], format="parquet")
        if "episode_index" not in data.schema.names:
            return data.to_table()
        episodes = np.unique(data.to_table(["episode_index"])[0].to_numpy()).tolist()
        if episode is None and len(episodes) == 1:
            episode = episodes[0]
        if episode in episodes:
            return data.to_table(filter=dataset.field("episode_index") == episode)
    except (OSError, ValueError) as error:
        raise FileError(f"its Parquet files are damaged ({error}). Fetch them again.") from None
    raise FileError(
        f"give --episode N to choose one of its episodes: {listed(map(str, episodes))}."
    )
