"""Marker files for tests: simulated from a known swing, or changed copies of a real one."""

import ezc3d
import numpy as np

import affinedrift_pin as ad
from affinedrift_pin.golf.capture.labels import read_marker_set
from affinedrift_pin.golf.demo import demo_swing

ON_THE_HEAD = [(-0.04, 0.045, 0.028), (-0.015, -0.025, 0.028), (-0.065, -0.02, 0.028)]
ON_THE_SHAFT = [(0, 0.02, -0.2), (0.02, -0.02, -0.26), (-0.02, 0, -0.32)]


def write_trc(path, labels, points, rate, unit="mm"):
    scaled = points.reshape(len(points), -1) * {"mm": 1000, "m": 1}[unit]
    rows = [
        "\t".join(
            [str(k + 1), f"{k / rate:.3f}", *("" if np.isnan(x) else f"{x:.7f}" for x in row)]
        )
        for k, row in enumerate(scaled)
    ]
    head = [
        "PathFileType\t4\t(X/Y/Z)\ttest.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"{rate}\t{rate}\t{len(points)}\t{len(labels)}\t{unit}",
        "Frame#\tTime\t" + "\t\t\t".join(labels),
        "\t\t" + "\t".join(f"{axis}{k + 1}" for k in range(len(labels)) for axis in "XYZ"),
    ]
    path.write_text("\n".join([*head, "", *rows, ""]))
    return path


def write_c3d(path, labels, points, rate, unit="mm", plates=None):
    """`plates` (N, P, 6) are the ground's wrenches on the subject about the origin, from plates
    centred there.
    """
    capture = ezc3d.c3d()
    for key, value in {"RATE": [rate], "LABELS": list(labels), "UNITS": [unit]}.items():
        capture["parameters"]["POINT"][key]["value"] = value
    scaled = points * {"mm": 1000, "m": 1}[unit]
    capture["data"]["points"] = np.concatenate([scaled, np.ones((*points.shape[:2], 1))], axis=2).T
    if plates is not None:
        count = plates.shape[1]
        corners = 1000.0 * np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
        analog = {
            "RATE": [rate],
            "LABELS": [
                f"{x}{k}" for k in range(count) for x in ("Fx", "Fy", "Fz", "Mx", "My", "Mz")
            ],
        }
        for key, value in (analog | {"UNITS": (["N"] * 3 + ["Nmm"] * 3) * count}).items():
            capture["parameters"]["ANALOG"][key]["value"] = value
        for key, value in {
            "USED": [count],
            "TYPE": [2] * count,
            "CORNERS": np.repeat(corners.T[..., None], count, axis=2),
            "ORIGIN": np.zeros((3, count)),
            "CHANNEL": np.arange(1.0, 6 * count + 1).reshape(count, 6).T,
        }.items():
            capture.add_parameter("FORCE_PLATFORM", key, value)
        capture["data"]["analogs"] = (
            (plates * [1, 1, 1, 1000, 1000, 1000]).reshape(len(plates), -1).T[None]
        )
    capture.write(str(path))
    return path


def unseen_swing(club, seed):
    """A 1.75 m, 72 kg golfer and its swing."""
    plant = ad.golfer(height=1.75, mass=72, club=club)
    # The fit's priors are the key postures, so every angle of the swing is put 10° off them, to one
    # side or the other.
    sides = np.random.default_rng([seed, 1]).choice([-1, 1], len(plant.positions))
    return plant, demo_swing(plant, np.radians(10) * sides * np.isin(plant.positions, plant.inputs))


def simulated_capture(folder, marker_set, club, seed=0):
    """The file, and the true plant and swing."""
    plant, swing = unseen_swing(club, seed)
    labels, points = marker_tracks(plant, swing.q, read_marker_set(marker_set).upper(), seed)
    return write_c3d(folder / "simulated.c3d", labels, points, 400), plant, swing


def marker_tracks(plant, q, chosen, seed):
    """Markers that sit 5 mm off their usual places, with 0.5 mm of noise and gaps, until 10 frames
    after impact.
    """
    rng = np.random.default_rng(seed)
    places = {
        label: (
            marker.link.replace("left", "lead").replace("right", "trail"),
            np.array(marker.xyz) * 1.75 / 1.8 + rng.normal(0, 0.005, 3),
        )
        for label, marker in chosen.markers.items()
    }
    places |= {
        label: ("clubhead", xyz) for label, xyz in zip(chosen.club.head, ON_THE_HEAD, strict=True)
    }
    places |= {
        label: ("club", xyz) for label, xyz in zip(chosen.club.shaft, ON_THE_SHAFT, strict=True)
    }
    poses = plant.tree.placements(q, [link for link, _ in places.values()])
    points = (poses @ np.array([[*xyz, 1] for _, xyz in places.values()])[..., None])[..., :3, 0]
    # The ball takes 30% of the club's speed.
    slowing = np.where([link.startswith("club") for link, _ in places.values()], 0.7, 1.0)[:, None]
    points = np.concatenate(
        [points, points[-1] + np.arange(1, 11)[:, None, None] * slowing * (points[-1] - points[-2])]
    )
    points += rng.normal(0, 0.0005, points.shape)
    for marker, first in zip(
        rng.permutation(len(places))[:8], rng.integers(20, 390, 8), strict=True
    ):
        points[first : first + rng.integers(3, 20), marker] = np.nan
    return list(places), points


def recovery_errors(fit, swing):
    """RMS errors over the downswing, short of the last 11 ms: of the angles (°), and of the torques
    over their RMS.
    """
    rows = np.flatnonzero((fit.motion.time > 0.8) & (fit.motion.time < 1.049))
    true = np.searchsorted(swing.time, fit.motion.time[rows] - 1e-6)
    angles = np.degrees(np.sqrt(np.mean((fit.motion.q[rows] - swing.q[true])[:, 3:] ** 2)))
    return angles, np.linalg.norm(fit.motion.u[rows] - swing.u[true]) / np.linalg.norm(
        swing.u[true]
    )
