"""What golf adds to the analysis of a motion: events, swing measures, hand forces and their plots."""

from functools import partial
from typing import Any

import numpy as np

from .._arrays import Array, chunks, dot, norm, unit
from .._errors import AffineDriftError, collected_warnings, warn
from .._presentation import Headline, Panel, Plot, Prop, Series, Topic
from .._result import Columns, by_source
from ..affine.decomposition import WRENCH_COLUMNS, Decomposition, decompose_states
from ..counterfactual.motion import Motion
from ..measurement.recording import MarkerFit, marker_positions
from .builder import HIP_HEIGHT, SIDES, TARGET_LINE, TROUSERS
from .capture import CLUB_FILTER, SwingFit
from .events import detect_events
from .measures import (
    SEQUENCE,
    Aim,
    at_the_ball,
    hand_results,
    hand_wrenches,
    kinematic_columns,
    net_wrenches,
    shaft_columns,
    swing_normal,
)

_SMOOTHER_REACH = 1 / 3  # of a period of the highest cut-off
_DELIVERY = ("club_path", "attack_angle", "face_angle")
_CLUB_SCATTER = 0.03
_LONGEST_SWING = 20_000  # samples
_JOINTS = (
    "spine_rotation",
    *(f"{s}_{j}" for s in SIDES for j in ("shoulder_rotation", "forearm_pronation", "wrist_deviation")),
)


def golf_topic(motion: Motion, fit: MarkerFit | None) -> Topic:
    plant, aim = motion._plant, Aim.of(motion)
    side = float(np.sign(aim.target[1]))
    topic = Topic(
        frame="clubhead",
        measures={"face_angle": aim.face_angle},
        units={"face_angle": "rad"},
        results=hand_results,
        link_scatter={joint.child: _CLUB_SCATTER for joint in plant._robot.walk("lead_palm")},
        tables=partial(_tables, aim),
        views={
            "Face-on": (1, 0.02 * side, 0.16),
            "Down the line": (0.1, -side, 0.16),
            "Overhead": (0.03, 0, 1),
        },
        forces=_hand_forces,
        force_label="Hand forces",
        props=_legs,
    )
    topic.events = _events(motion)
    if topic.events:
        _add_swing(topic, motion, aim)
    if isinstance(fit, SwingFit):
        topic.summary["fit"] = {"body_rms": fit.body_rms, "club_rms": fit.club_rms}
    if topic.events and TARGET_LINE in plant.frames and not motion._record.get("simulated"):
        # A fitted motion that was saved and read back no longer says how it was smoothed.
        groups = (motion._record.get("filter") or {}).get("groups", [{"cutoff_hz": CLUB_FILTER[0]}])
        span, impact = _SMOOTHER_REACH / max(group["cutoff_hz"] for group in groups), topic.events["impact"]
        topic.unreliable = (impact - span, impact, f"In the last {1000 * span:.0f} ms, torques depend on the smoother.")
        capture = motion._record.get("capture")
        if "address" not in topic.events or (capture and len(capture["head_markers"]) < 3):
            topic.summary["swing"]["face_angle"] = None
    return topic


def _events(motion: Motion) -> dict[str, float]:
    known = motion._record.get("capture", motion._record).get("events")
    if known:
        return {name: time for name, time in known.items() if time is not None}
    try:
        if not 8 <= len(motion.time) <= _LONGEST_SWING:
            raise AffineDriftError("its length is not that of one swing")
        head = marker_positions(motion._plant, ("clubhead",), motion.q)[:, 0]
        # A motion that ends at full speed, low down, was cut at impact.
        steps = norm(np.diff(head, axis=0))
        cut = steps[-1] > 0.93 * steps.max() and head[-1, 2] < head[:, 2].min() + 0.15
        with collected_warnings():
            found = detect_events(motion.time, head, {"impact": float(motion.time[-1]) if cut else None})
    except AffineDriftError as error:
        warn(f"This motion gets no swing measures: {str(error).split('. ')[0]}.")
        return {}
    return {name: float(motion.time[index]) for name, index in vars(found).items() if index is not None}


def _add_swing(topic: Topic, motion: Motion, aim: Aim) -> None:
    top, impact = topic.events["top"], topic.events["impact"]
    topic.start, topic.branch, topic.joints = top, max(top, impact - 0.1), _JOINTS
    time, down = motion.time, (motion.time >= top) & (motion.time <= impact)
    last = int(np.flatnonzero(down)[-1])
    columns, shaft, net = kinematic_columns(motion, aim), shaft_columns(motion), net_wrenches(motion)
    normal = swing_normal(motion._part(down))
    couple, force = net[:, :, 3:] @ normal, net[:, :, :3]
    along = dot(force, unit(force[:, 2:]))
    peak = int(np.argmax(np.where(down, couple[:, 2], -np.inf)))
    negative = peak + np.flatnonzero(couple[peak : last + 1, 2] < 0)
    peaks = {name: int(np.argmax(np.where(down, columns[f"{name}_angular_speed"], -np.inf))) for name in SEQUENCE}
    swing: dict[str, Any] = {name: columns[name][last] for name in ("clubhead_speed", "hand_speed", *_DELIVERY)}
    if "address" in topic.events:
        contact = at_the_ball(motion, aim, int(np.searchsorted(time, topic.events["address"])), last)
        delivery = kinematic_columns(contact, aim)
        swing |= {name: delivery[name][0] for name in _DELIVERY} | {"delivery_time": contact.time[0]}
    swing |= {
        "hand_force": along[last, 2],
        "hand_force_drift": along[last, 0],
        "hand_force_input": along[last, 1],
        "couple": couple[last, 2],
        "couple_drift": couple[last, 0],
        "couple_input": couple[last, 1],
        "peak_couple": couple[peak, 2],
        "couple_turns_negative": time[negative[0]] if negative.size else None,
        "plane_normal": normal,
        "target": aim.target,
        "sequence": {name: {"time": time[k], "peak": columns[f"{name}_angular_speed"][k]} for name, k in peaks.items()},
    }
    if "capture" in motion._record:
        markers = motion._plant._tree.kinematics(
            motion.q[[last]], motion.v[[last]], motion._record["capture"]["head_markers"]
        )
        swing["head_marker_speed"] = norm(np.mean([frame.velocity[0, :3] for frame in markers.frames.values()], axis=0))
    if shaft:
        swing |= {name: column[last] for name, column in shaft.items()} | {
            "peak_shaft_energy": shaft["shaft_energy"].max()
        }
    topic.summary["swing"] = swing
    topic.headlines = [
        Headline(swing["clubhead_speed"], "m/s", "clubhead speed at impact"),
        Headline(swing["hand_force"], "N", "net force of the hands on the club at impact"),
    ]

    def split(values: Array) -> list[Series]:
        return [Series(name, time, values[:, k], name) for k, name in enumerate(("drift", "inputs", "total"))]

    def lines(names: dict[str, Array], factor: float = 1.0, rows: Array | slice = slice(None)) -> list[Series]:
        return [Series(name, time[rows], factor * values[rows]) for name, values in names.items()]

    late = down & (time > impact - 0.03)
    topic.panels = [
        Panel(
            "hands",
            "Hand force and couple",
            "What both hands together apply at mid-grip. A positive couple turns the club towards the ball.",
            [
                Plot("Force, along its own direction", "N", split(along)),
                Plot("Couple in the swing plane", "N·m", split(couple)),
            ],
        ),
        Panel(
            "sequence",
            "Kinematic sequence and delivery",
            "Look at the order in which the segments reach their peaks. Delivery angles are positive when open, "
            "in-to-out or rising.",
            [
                Plot(
                    "Angular speed",
                    "°/s",
                    lines({name: columns[f"{name}_angular_speed"] for name in SEQUENCE}, 180 / np.pi),
                ),
                Plot("Hand speed", "m/s", lines({"mid-grip": columns["hand_speed"]})),
                Plot(
                    "Delivery",
                    "°",
                    lines({name: columns[name] for name in _DELIVERY}, 180 / np.pi, late),
                ),
            ],
        ),
    ]
    if shaft:
        topic.panels.append(
            Panel(
                "shaft",
                "Shaft",
                "Bend is the head's offset from the grip's line. The shaft's speed is what its unbending adds "
                "to the head's.",
                [
                    Plot("Bend", "mm", lines({"lead": shaft["shaft_lead"], "toe down": shaft["shaft_toe_down"]}, 1000)),
                    Plot("Stored energy", "J", lines({"energy": shaft["shaft_energy"]})),
                    Plot("Part in clubhead speed", "m/s", lines({"shaft": shaft["shaft_speed"]})),
                ],
            )
        )


def _tables(aim: Aim, parts: Decomposition, motion: Motion) -> dict[str, Columns]:
    wrenches = hand_wrenches(parts)
    names = {"lead": "hand_lead", "trail": "hand_trail", "net": "hands_net"}
    tables = {
        names[key]: by_source(motion.time, parts.sources, values, WRENCH_COLUMNS) for key, values in wrenches.items()
    }
    return tables | {
        "swing": list(({"time": motion.time} | kinematic_columns(motion, aim) | shaft_columns(motion)).items())
    }


def _hand_forces(motion: Motion) -> list[tuple[str, Array, Array]]:
    plant = motion._plant
    pieces = [hand_wrenches(decompose_states(plant, motion._states()[part])) for part in chunks(len(motion.time), 512)]
    points = marker_positions(plant, ("club", "grip_trail", "mid_grip"), motion.q)
    return [
        (label, points[:, k], np.concatenate([piece[key].sum(axis=1)[:, :3] for piece in pieces]))
        for k, (key, label) in enumerate({"lead": "lead hand", "trail": "trail hand", "net": "both hands"}.items())
    ]


def _legs(motion: Motion) -> list[Prop]:
    """The model has no legs. These are scenery: two links from each hip to a planted foot."""
    size = motion._plant._robot.joints["pelvis_x"].origin[2, 3] / HIP_HEIGHT / 1.8
    pelvis = motion._plant._tree.placements(motion.q, ["pelvis"])[:, 0]
    props: list[Prop] = []
    for side in (1.0, -1.0):
        hip = (pelvis @ np.array([0, 0.085 * side * size, 0, 1]))[:, :3]
        ankle = np.broadcast_to([pelvis[0, 0, 3] + 0.03, pelvis[0, 1, 3] + 0.25 * side * size, 0.07], hip.shape)
        slack = np.sqrt(np.maximum((0.452 * size) ** 2 - norm(hip - ankle) ** 2 / 4, 0))
        knee = (hip + ankle) / 2 + slack[:, None] * unit(pelvis[:, :3, 0] * (1, 1, 0) + (1, 0, 0))
        shoe = np.stack([ankle + np.array([-0.03, 0, -0.03]), ankle + np.array([0.16, 0.03 * side, -0.03])], axis=1)
        props += [
            (np.stack([hip, knee], 1), 0.075 * size, TROUSERS),
            (np.stack([knee, ankle], 1), 0.056 * size, TROUSERS),
        ]
        props.append((shoe, 0.042, (0.93, 0.93, 0.92, 1.0)))
    return props
