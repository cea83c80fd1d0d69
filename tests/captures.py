"""Marker files for tests: simulated from a known swing, or changed copies of a real one."""

from pathlib import Path
from typing import NamedTuple

import ezc3d
import numpy as np

import affinedrift_pin as ad
from affinedrift_pin.golf.demo import demo_swing
from affinedrift_pin.human_body.marker_set import read_marker_set

# Where the club's markers sit (m), in the frames `clubhead` and `club`.
ON_THE_HEAD = [(-0.04, 0.045, 0.028), (-0.015, -0.025, 0.028), (-0.065, -0.02, 0.028)]
ON_THE_SHAFT = [(0, 0.02, -0.2), (0.02, -0.02, -0.26), (-0.02, 0, -0.32)]
PER_METRE = {"mm": 1000, "m": 1}


class SimulatedCapture(NamedTuple):
    """A marker file, and the true golfer and swing behind it."""

    path: Path
    plant: ad.Plant
    swing: ad.Motion


def write_trc(path, labels, points, rate, unit="mm"):
    """Write points (frames, markers, 3), given in metres, and return the path."""
    lines = [
        "PathFileType\t4\t(X/Y/Z)\ttest.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"{rate}\t{rate}\t{len(points)}\t{len(labels)}\t{unit}",
        "Frame#\tTime\t" + "\t\t\t".join(labels),
        "\t\t" + "\t".join(f"{axis}{k + 1}" for k in range(len(labels)) for axis in "XYZ"),
        "",
    ]
    for frame, row in enumerate(points * PER_METRE[unit]):
        cells = ["" if np.isnan(value) else f"{value:.7f}" for value in row.flat]
        lines.append("\t".join([str(frame + 1), f"{frame / rate:.3f}", *cells]))
    path.write_text("\n".join(lines) + "\n")
    return path


def write_c3d(path, labels, points, rate, unit="mm", plates=None):
    """Write points (frames, markers, 3), given in metres, and return the path.

    `plates` (frames, P, 6) are the ground's wrenches on the subject about the origin, from plates
    centred there.
    """
    capture = ezc3d.c3d()
    for key, value in {"RATE": [rate], "LABELS": list(labels), "UNITS": [unit]}.items():
        capture["parameters"]["POINT"][key]["value"] = value
    scaled = points * PER_METRE[unit]
    capture["data"]["points"] = np.concatenate([scaled, np.ones((*points.shape[:2], 1))], axis=2).T
    if plates is not None:
        _add_plates(capture, plates, rate)
    capture.write(str(path))
    return path


def _add_plates(capture, plates, rate):
    count = plates.shape[1]
    channels = ("Fx", "Fy", "Fz", "Mx", "My", "Mz")
    analog = {
        "RATE": [rate],
        "LABELS": [f"{channel}{plate}" for plate in range(count) for channel in channels],
        "UNITS": ["N", "N", "N", "Nmm", "Nmm", "Nmm"] * count,
    }
    for key, value in analog.items():
        capture["parameters"]["ANALOG"][key]["value"] = value

    corners = 1000.0 * np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
    platform = {
        "USED": [count],
        "TYPE": [2] * count,
        "CORNERS": np.repeat(corners.T[..., None], count, axis=2),
        "ORIGIN": np.zeros((3, count)),
        "CHANNEL": np.arange(1.0, 6 * count + 1).reshape(count, 6).T,
    }
    for key, value in platform.items():
        capture.add_parameter("FORCE_PLATFORM", key, value)
    signals = plates * [1, 1, 1, 1000, 1000, 1000]
    capture["data"]["analogs"] = signals.reshape(len(plates), -1).T[None]


def unseen_swing(club, seed):
    """Return a 1.75 m, 72 kg golfer, and a swing that the fit's priors have not seen."""
    plant = ad.golfer(height=1.75, mass=72, club=club)
    # The priors are the key postures, so every angle is put 10° off them, one way or the other.
    signs = np.random.default_rng([seed, 1]).choice([-1, 1], len(plant.positions))
    # The other way, the lead elbow and the trail wrist would snap through a singular posture.
    signs[np.isin(plant.positions, ["lead_elbow_flexion", "trail_wrist_flexion"])] = 1
    style = np.radians(10) * signs * np.isin(plant.positions, plant.inputs)
    return plant, demo_swing(plant, style)


def simulated_capture(folder, marker_set, club, seed=0):
    plant, swing = unseen_swing(club, seed)
    labels, points = marker_tracks(plant, swing.q, read_marker_set(marker_set).upper(), seed)
    path = write_c3d(folder / "simulated.c3d", labels, points, 400)
    return SimulatedCapture(path, plant, swing)


def marker_tracks(plant, q, marker_set, seed):
    """Return a set's labels and tracks, until 10 frames after impact.

    The markers sit 5 mm off their usual places, and have 0.5 mm of noise and eight gaps. The
    optional medial ones, which alone have other labels, are left off.
    """
    rng = np.random.default_rng(seed)
    worn = {label: marker for label, marker in marker_set.markers.items() if not marker.also}
    links = []
    places = []
    for marker in worn.values():
        links.append(marker.link.replace("left", "lead").replace("right", "trail"))
        places.append(np.array(marker.xyz) * 1.75 / 1.8 + rng.normal(0, 0.005, 3))
    labels = [*worn, *marker_set.club.head, *marker_set.club.shaft]
    links += 3 * ["clubhead"] + 3 * ["club"]
    places += ON_THE_HEAD + ON_THE_SHAFT
    homogeneous = np.array([[*place, 1] for place in places])
    points = (plant.tree.placements(q, links) @ homogeneous[..., None])[..., :3, 0]

    # The ball takes 30% of the club's speed.
    slowing = np.where(np.char.startswith(links, "club"), 0.7, 1.0)[:, None]
    frames_after = np.arange(1, 11)[:, None, None]
    follow_through = points[-1] + frames_after * slowing * (points[-1] - points[-2])
    points = np.concatenate([points, follow_through])

    points += rng.normal(0, 0.0005, points.shape)
    hidden = rng.permutation(len(labels))[:8]
    for marker, first in zip(hidden, rng.integers(20, 390, 8), strict=True):
        points[first : first + rng.integers(3, 20), marker] = np.nan
    return labels, points


def downswing_rows(time, true_time):
    """Return a fit's rows in the downswing, short of the last 11 ms, and the truth's rows there."""
    rows = np.flatnonzero((time > 0.8) & (time < 1.049))
    return rows, np.searchsorted(true_time, time[rows] - 1e-6)


def relative_error(found, true):
    """Return the RMS error over the true RMS."""
    return float(np.linalg.norm(found - true) / np.linalg.norm(true))


def recovery_errors(fit, swing):
    """Return the angles' RMS error (°) and the torques' relative error, over the downswing."""
    rows, true_rows = downswing_rows(fit.motion.time, swing.time)
    angle_errors = (fit.motion.q[rows] - swing.q[true_rows])[:, 3:]
    angles = np.degrees(np.sqrt(np.mean(angle_errors**2)))
    return angles, relative_error(fit.motion.u[rows], swing.u[true_rows])


def other_side(label):
    """Swap a label's leading L and R."""
    return {"L": "R", "R": "L"}.get(label[0], label[0]) + label[1:]
