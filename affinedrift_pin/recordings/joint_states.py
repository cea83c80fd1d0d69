"""ROS `JointState` messages, from a bag or from the text of `rostopic echo -p`."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import AffineDriftError, FileError, import_extra, listed
from ..core.notices import warn
from .limits import check_rows
from .typed_tables import Stream

_TYPE = "sensor_msgs/msg/JointState"
# For each array of a message, what follows a joint's name in our heading.
_SUFFIXES = {"position": "", "velocity": "_vel", "effort": "_torque"}


@dataclass(frozen=True)
class _Message:
    """One `JointState` message.

    Attributes:
        stamp: When the driver says that it measured (ns), or zero if it does not say.
        received: When the recorder got it (ns).
        names: The joints.
        values: The position, velocity and effort arrays, any of which may be empty.
    """

    stamp: int
    received: int
    names: Sequence[str]
    values: Mapping[str, Sequence[float]]


def bag_streams(path: Path, topic: str | None) -> dict[str, Stream]:
    """Read the joints' signals from a ROS 1 or ROS 2 bag, keyed by our headings."""
    highlevel = import_extra("rosbags.highlevel", "ros")
    typesys = import_extra("rosbags.typesys", "ros")
    try:
        typestore = typesys.get_typestore(typesys.Stores.LATEST)
        with highlevel.AnyReader([path], default_typestore=typestore) as reader:
            return _streams(_bag_messages(path, reader, topic))
    except AffineDriftError:
        raise
    except Exception as error:  # each storage has errors of its own
        raise FileError(
            f"this bag cannot be read ({error}). Check that the recording was closed, or reindex "
            "it."
        ) from None


def _bag_messages(path: Path, reader: Any, topic: str | None) -> Iterator[_Message]:
    types = {connection.topic: connection.msgtype for connection in reader.connections}
    chosen = _chosen_topic(types, topic)
    connections = [connection for connection in reader.connections if connection.topic == chosen]
    check_rows(path, sum(connection.msgcount for connection in connections))
    for connection, received, raw in reader.messages(connections):
        state = reader.deserialize(raw, connection.msgtype)
        stamp = state.header.stamp
        values = {field: getattr(state, field) for field in _SUFFIXES}
        yield _Message(stamp.sec * 10**9 + stamp.nanosec, received, state.name, values)


def _chosen_topic(types: Mapping[str, str], topic: str | None) -> str:
    """Return the topic that the user named, or else /joint_states or the only one of its type."""
    candidates = [name for name, kind in types.items() if kind == _TYPE]
    wanted = (topic or "joint_states").strip("/")
    for name in candidates:
        if name.strip("/") == wanted:
            return name
    if topic is None and len(candidates) == 1:
        return candidates[0]
    if topic:
        trouble = f"there is no JointState topic '{topic}'"
    else:
        trouble = f"there are {len(candidates)} JointState topics"
    held = listed(f"{name} ({kind})" for name, kind in types.items())
    raise FileError(f"{trouble}. The bag holds: {held}. Name one of the type {_TYPE} with --topic.")


def echoed_streams(text: str) -> dict[str, Stream]:
    """Read the joints' signals from the output of `rostopic echo -p`, keyed by our headings."""
    rows = csv.DictReader(text.strip().split("\n"))
    try:
        return _streams(map(_echoed_message, rows))
    except (KeyError, TypeError, ValueError):
        raise FileError(
            f"line {rows.line_num} does not suit the heading row. If the topic's messages name "
            "different joints, give the bag itself."
        ) from None


def _echoed_message(row: Mapping[str, str]) -> _Message:
    """Gather a row's cells, headed field.name0, field.name1 and so on, into arrays."""
    arrays = defaultdict(list)
    for heading, cell in row.items():
        if heading and cell:
            arrays[heading.rstrip("0123456789")].append(cell)
    values = {field: list(map(float, arrays[f"field.{field}"])) for field in _SUFFIXES}
    stamp = int(row.get("field.header.stamp") or 0)
    return _Message(stamp, int(row["%time"]), arrays["field.name"], values)


def _streams(messages: Iterable[_Message]) -> dict[str, Stream]:
    """Return each signal that was really measured, keyed by our heading."""
    streams = {}
    zero_efforts = []
    for heading, stream in _timed(_gathered(messages)).items():
        values = stream.values
        # Drivers fill a field that they do not measure with NaN or with zeros.
        is_zero_filled = heading.endswith(("_torque", "_vel")) and not values.any()
        if is_zero_filled and heading.endswith("_torque"):
            zero_efforts.append(heading)
        if not (is_zero_filled or np.isnan(values).all()):
            streams[heading] = stream
    if zero_efforts:
        message = (
            "These efforts are zero throughout, so they are taken as not measured: "
            f"{listed(zero_efforts)}. If a joint has no motor, list it under 'passive'."
        )
        warn("zero_efforts", message, columns=zero_efforts)
    return streams


def _gathered(messages: Iterable[_Message]) -> dict[str, list[tuple[float, float, float]]]:
    """Return by heading each reading's stamp (s), the time (s) when it came, and its value."""
    gathered = defaultdict(list)
    for message in messages:
        times = ((message.stamp or message.received) / 1e9, message.received / 1e9)
        for field, values in message.values.items():
            if len(values) not in (0, len(message.names)):
                raise FileError(
                    f"a message has {len(message.names)} names but {len(values)} of {field}. "
                    "Correct its source."
                )
            for name, value in zip(message.names, values, strict=False):
                gathered[name + _SUFFIXES[field]].append((*times, value))
    if not gathered:
        raise FileError(
            "there are no JointState messages with joints in them. Record the log again."
        )
    return gathered


def _timed(gathered: Mapping[str, list[tuple[float, float, float]]]) -> dict[str, Stream]:
    """Time the readings by their stamps or, if those would lose any, by the recorder's clock."""
    stamped = {}
    received = {}
    for heading, readings in gathered.items():
        stamps, arrivals, values = np.transpose(readings)
        stamped[heading] = Stream(stamps, values)
        received[heading] = Stream(arrivals, values)
    if all(stream.is_in_order for stream in stamped.values()):
        return stamped
    if not all(stream.is_in_order for stream in received.values()):
        raise FileError(
            "the messages' stamps repeat or go back, and so do the recorder's times. Record the "
            "log again with a finer clock."
        )
    warn(
        "recorder_clock",
        "The messages' stamps repeat or go back, so the times at which they were recorded are used "
        "instead. Those include any delay on the way.",
    )
    return received
