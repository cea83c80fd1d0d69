"""The club: a grip, a rigid or flexible shaft, and a head.

The link `club` has its origin in the lead palm. Its -z runs down the shaft, +x points to the toe
and +y to the target, for a right-hander. Distances `s` are from the butt.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from ...core.arrays import Array
from ...core.errors import AffineDriftError, located, unknown_name
from ...core.files import user_path
from ...core.schema import Declared, parse, read_toml
from ...description.bodies import Beam, Lump, ball, capsule, composite, rod
from ...description.robot import Joint, Link, Visual, pose
from ...description.spec import SpringSpec

FORMAT = 1
LEAD_PALM = 0.07
TRAIL_PALM = 0.155
GRIP_LENGTH = 0.27
CLAMP = 0.2  # the hands, like a frequency meter's clamp, hold the shaft straight down to here
_SHAFT_RADIUS = 0.006
_DARK = (0.13, 0.14, 0.16, 1.0)
_STEEL = (0.45, 0.47, 0.5, 1.0)


class Club(Declared):
    """SI units and radians. docs/golf.md explains each key."""

    #: The nominal club that supplied what was left out.
    like: str = "driver"
    length: Annotated[float, Field(gt=0.5, lt=1.5)]
    head_mass: Annotated[float, Field(gt=0, lt=2)]
    shaft_mass: Annotated[float, Field(gt=0, lt=2)]
    grip_mass: Annotated[float, Field(gt=0, lt=2)]
    loft: Annotated[float, Field(ge=0, lt=1.3)]
    lie: Annotated[float, Field(gt=0.6, lt=1.5)]
    #: The head's centre of mass from the face centre, and its principal inertias, in the `clubhead`
    #: frame.
    head_com: tuple[float, float, float]
    head_inertia: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    frequency: Annotated[float, Field(gt=0, lt=50)] | None = None
    #: Pairs of distance from the butt and EI. With a frequency, only the shape counts.
    stiffness: Annotated[tuple[tuple[NonNegativeFloat, PositiveFloat], ...], Field(min_length=1)]
    pieces: Annotated[int, Field(ge=1, le=40)] = 4
    damping_time: NonNegativeFloat = 2e-4
    mass: PositiveFloat | None = None
    balance_point: PositiveFloat | None = None
    inertia: PositiveFloat | None = None


NOMINAL_CLUBS: dict[str, dict[str, object]] = {
    "driver": {
        "length": 1.16, "head_mass": 0.198, "shaft_mass": 0.065, "grip_mass": 0.05,
        "loft": np.radians(10.5), "lie": np.radians(58), "head_com": (-0.035, 0.0, 0.006),
        "head_inertia": (3.4e-4, 3.0e-4, 4.8e-4), "frequency": 260 / 60, "stiffness": ((0.0, 100.0), (1.16, 18.0)),
    },
    "7-iron": {
        "length": 0.95, "head_mass": 0.253, "shaft_mass": 0.072, "grip_mass": 0.048,
        "loft": np.radians(32), "lie": np.radians(62), "head_com": (-0.008, 0.0, 0.0),
        "head_inertia": (2.9e-4, 0.6e-4, 2.5e-4), "frequency": 320 / 60, "stiffness": ((0.0, 90.0), (0.95, 22.0)),
    },
}  # fmt: skip


def checked_club(club: str | Mapping[str, Any]) -> Club:
    """A nominal club by name, or measured properties over the nominal club named by their key
    `like`.

    Those may be in a TOML file.
    """
    if isinstance(club, str | os.PathLike) and str(club).lower().endswith(".toml"):
        path = user_path(club)
        table = read_toml(path, FORMAT)
        with located(path):
            return checked_club(table)
    given = {"like": club} if isinstance(club, str) else dict(club)
    like = given.pop("like", "driver")
    like = like.lower() if isinstance(like, str) else repr(like)
    if like not in NOMINAL_CLUBS:
        raise unknown_name("club", like, NOMINAL_CLUBS)
    unscaled = {"frequency": None} if "stiffness" in given else {}
    with located("club"):
        return _with_measured_masses(
            parse(Club, NOMINAL_CLUBS[like] | unscaled | given | {"like": like})
        )


def face_pose(club: Club) -> Array:
    """The `clubhead` frame from the end of the shaft: x is the face's normal, and z runs up the
    face.
    """
    soled = pose(rpy=(0, np.pi / 2 - club.lie, 0))
    return np.asarray(soled @ pose((0.026, 0.012, 0.022), (0, -club.loft, np.pi / 2)))


def _head(club: Club, origin: float) -> Lump:
    face = pose((0, 0, origin - club.length)) @ face_pose(club)
    inertia = face[:3, :3] @ np.diag(club.head_inertia) @ face[:3, :3].T
    return Lump(club.head_mass, (face @ np.r_[club.head_com, 1.0])[:3], inertia)


def _uniform(mass: float, length: float) -> Beam:
    return Beam(0.0, length, np.ones_like, lambda s: np.full_like(s, mass / length))


def _with_measured_masses(club: Club) -> Club:
    """Share a measured mass, balance point and inertia (about it) out among head, shaft and grip."""
    measured = (club.mass, club.balance_point, club.inertia)
    if all(value is None for value in measured):
        return club
    if club.mass is None or club.balance_point is None or club.inertia is None:
        raise AffineDriftError("give mass, balance_point and inertia together.")
    head = _head(club, 0.0)
    parts = [
        _uniform(1.0, length).lump(0, length, 0, _SHAFT_RADIUS)
        for length in (club.length, GRIP_LENGTH)
    ]
    moments = [(-part.com[2], part.com[2] ** 2 + part.inertia[1, 1]) for part in parts]
    matrix = np.vstack(
        [np.ones(3), np.array([(-head.com[2], head.com[2] ** 2 + head.com[0] ** 2), *moments]).T]
    )
    second = club.inertia + club.mass * club.balance_point**2 - head.inertia[1, 1]
    masses = np.linalg.solve(matrix, [club.mass, club.mass * club.balance_point, second])
    if masses.min() <= 0:
        raise AffineDriftError(
            f"no club {club.length:g} m long has that mass, balance point and inertia. The "
            "balance point is in metres from the butt, and the inertia is in kg·m² about the "
            "balance point."
        )
    shares = dict(zip(("head_mass", "shaft_mass", "grip_mass"), map(float, masses), strict=True))
    return club.model_copy(update=shares | dict.fromkeys(("mass", "balance_point", "inertia")))


def shaft_beam(club: Club) -> Beam:
    stations, values = np.array(sorted(club.stiffness)).T
    beam = replace(
        _uniform(club.shaft_mass, club.length),
        start=CLAMP,
        rigidity=lambda s: np.interp(s, stations, values),
    )
    if club.frequency is None:
        return beam
    factor = (club.frequency / beam.first_frequency(club.head_mass, max(club.head_inertia))) ** 2
    return replace(beam, rigidity=lambda s: factor * np.interp(s, stations, values))


@dataclass(frozen=True, eq=False)
class ClubParts:
    links: list[Link]
    joints: list[Joint]
    springs: list[SpringSpec]


def club_parts(club: Club, flexible: bool) -> ClubParts:
    """Everything below the link `club`. The head is its own link, `club_head`, at the shaft's end."""
    beam = shaft_beam(club)
    stations, stiffnesses = beam.hinges(club.pieces)
    cuts = [0.0, *(stations if flexible else ()), club.length]
    parts = ClubParts([], [], [])
    parent = "club"
    origin = LEAD_PALM

    def spring(
        name: str, child: str, place: float, axis: tuple[int, int, int], stiffness: float
    ) -> None:
        parts.joints.append(
            Joint(
                name,
                "revolute",
                parent,
                child,
                pose((0, 0, origin - place)),
                np.array(axis, float),
                -0.6,
                0.6,
            )
        )
        parts.springs.append(
            SpringSpec(joint=name, stiffness=stiffness, damping=club.damping_time * stiffness)
        )

    for index, (start, end) in enumerate(pairwise(cuts)):
        if index:
            # Positive angles put the head ahead of the grip's line, and turn its toe down.
            for name, child, axis in (
                ("lead", f"shaft_{index}_hinge", (1, 0, 0)),
                ("toe_down", f"shaft_{index}", (0, 1, 0)),
            ):
                spring(f"shaft_{index}_{name}", child, start, axis, float(stiffnesses[index - 1]))
                parent = child
                origin = start
            parts.links.append(Link(f"shaft_{index}_hinge"))
        lumps = [beam.lump(start, end, origin, _SHAFT_RADIUS)]
        visuals = [rod(_down(start - origin), _down(end - origin), _SHAFT_RADIUS * 1.2, _STEEL)]
        if not index:
            lumps.append(_uniform(club.grip_mass, GRIP_LENGTH).lump(0, GRIP_LENGTH, origin, 0.011))
            visuals.append(rod(_down(-origin), _down(GRIP_LENGTH - origin), 0.012, _DARK))
        parts.links.append(composite(parent, lumps, visuals))
    if flexible:
        # The shaft's own polar inertia is negligible, so one spring at the hosel holds all its
        # twist. GJ is taken as a third of EI, which gives a driver about 4° under 1 ft·lb.
        spring(
            "shaft_twist", "club_head", club.length, (0, 0, 1), float(1 / (3 / stiffnesses).sum())
        )
    else:
        parts.joints.append(
            Joint("hosel", "fixed", parent, "club_head", pose((0, 0, origin - club.length)))
        )
    parts.links.append(composite("club_head", [_head(club, club.length)], _head_visuals(club)))
    mounts = {"grip_trail": TRAIL_PALM, "mid_grip": (LEAD_PALM + TRAIL_PALM) / 2}
    frames = [("clubhead", "club_head", face_pose(club))]
    frames += [(name, "club", pose(_down(s - LEAD_PALM))) for name, s in mounts.items()]
    for name, carrier, placement in frames:
        parts.links.append(Link(name))
        parts.joints.append(Joint(f"{name}_mount", "fixed", carrier, name, placement))
    return parts


def _down(distance: float) -> Array:
    return np.array([0.0, 0.0, -distance])


def _head_visuals(club: Club) -> list[Visual]:
    face = face_pose(club)
    plate = Visual("box", (0.012, 0.09, 0.045), face @ pose((-0.006, 0, 0)), _STEEL)
    if club.head_com[0] > -0.02:
        return [plate]
    heel, toe, back = (
        (face @ np.array([x, y, 0.004, 1]))[:3]
        for x, y in ((-0.03, 0.026), (-0.03, -0.026), (-0.055, 0))
    )
    return [plate, *capsule(heel, toe, 0.028, _DARK), ball(back, 0.032, _DARK)]
