"""ROS `JointState` messages, from a bag or from the text of `rostopic echo -p`."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.errors import AffineDriftError, FileError, import_extra, listed
from ..core.notices import warn
from .limits import check_rows
from .typed_tables import Stream

_TYPE = "sensor_msgs/msg/JointState"
_SUFFIXES = {"position": "", "velocity": "_vel", "effort": "_torque"}


@dataclass(frozen=True)
class Message:
    """Times are in nanoseconds.

    `values` has the position, velocity and effort arrays, any of which may be empty.
    """

    stamp: int
    received: int
    names: Sequence[str]
    values: Mapping[str, Sequence[float]]


def bag_streams(path: Path, topic: str | None) -> dict[str, Stream]:
    highlevel = import_extra("rosbags.highlevel", "ros")
    typesys = import_extra("rosbags.typesys", "ros")
    try:
        with highlevel.AnyReader(
            [path], default_typestore=typesys.get_typestore(typesys.Stores.LATEST)
        ) as reader:
            chosen = _chosen_topic({item.topic: item.msgtype for item in reader.connections}, topic)
            connections = [item for item in reader.connections if item.topic == chosen]
            check_rows(path, sum(item.msgcount for item in connections))
            read = (
                (at, reader.deserialize(raw, x.msgtype))
                for x, at, raw in reader.messages(connections)
            )
            return _streams(
                Message(
                    x.header.stamp.sec * 10**9 + x.header.stamp.nanosec,
                    at,
                    x.name,
                    {key: getattr(x, key) for key in _SUFFIXES},
                )
                for at, x in read
            )
    except AffineDriftError:
        raise
    except Exception as error:  # each storage has errors of its own
        raise FileError(
            f"this bag cannot be read ({error}). Check that the recording was closed, or reindex "
            "it."
        ) from None


def _chosen_topic(types: Mapping[str, str], topic: str | None) -> str:
    fitting = [name for name, kind in types.items() if kind == _TYPE]
    wanted = [name for name in fitting if name.strip("/") == (topic or "joint_states").strip("/")]
    if wanted or (topic is None and len(fitting) == 1):
        return (wanted or fitting)[0]
    held = listed(f"{name} ({kind})" for name, kind in types.items())
    lack = (
        f"there is no JointState topic '{topic}'"
        if topic
        else f"there are {len(fitting)} JointState topics"
    )
    raise FileError(f"{lack}. The bag holds: {held}. Name one of the type {_TYPE} with --topic.")


def echoed_streams(text: str) -> dict[str, Stream]:
    def message(row: Mapping[str, str]) -> Message:
        def array(field: str) -> list[str]:
            return [
                cell
                for key, cell in row.items()
                if key and key.rstrip("0123456789") == f"field.{field}" and cell
            ]

        values = {key: list(map(float, array(key))) for key in _SUFFIXES}
        return Message(
            int(row.get("field.header.stamp") or 0), int(row["%time"]), array("name"), values
        )

    rows = csv.DictReader(text.strip().split("\n"))
    try:
        return _streams(map(message, rows))
    except (KeyError, TypeError, ValueError):
        raise FileError(
            f"line {rows.line_num} does not suit the heading row. If the topic's messages name "
            "different joints, give the bag itself."
        ) from None


def _streams(messages: Iterable[Message]) -> dict[str, Stream]:
    """Each joint's columns, by heading.

    A driver that leaves the stamp at zero is timed by the recorder.
    """
    gathered: dict[str, dict[int, float]] = defaultdict(dict)
    for message in messages:
        for field, values in message.values.items():
            if len(values) not in (0, len(message.names)):
                raise FileError(
                    f"a message has {len(message.names)} names but {len(values)} of {field}. "
                    "Correct its source."
                )
            for name, value in zip(message.names, values, strict=False):
                gathered[name + _SUFFIXES[field]][message.stamp or message.received] = value
    if not gathered:
        raise FileError(
            "there are no JointState messages with joints in them. Provenance the log again."
        )
    streams = {}
    for heading, by_time in gathered.items():
        stamps, readings = (np.array(x) for x in zip(*sorted(by_time.items()), strict=True))
        # Drivers fill a field that they do not measure with NaN or with zeros.
        is_filler = heading.endswith(("_torque", "_vel")) and not readings.any()
        if not (is_filler or np.isnan(readings).all()):
            streams[heading] = Stream(stamps / 1e9, readings)
    if zeros := [x for x in gathered if x.endswith("_torque") and not any(gathered[x].values())]:
        finding = (
            "These efforts are zero throughout, so they are taken as not measured: "
            f"{listed(zeros)}."
        )
        warn(
            "zero_efforts",
            f"{finding} If a joint has no motor, list it under 'passive'.",
            columns=zeros,
        )
    return streams
