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

FORMAT = 1  # of a club's TOML file

# In metres from the butt.
LEAD_PALM = 0.07
TRAIL_PALM = 0.155
GRIP_LENGTH = 0.27
CLAMP = 0.2  # the hands, like a frequency meter's clamp, hold the shaft straight down to here

NOMINAL_CLUBS: dict[str, dict[str, object]] = {
    "driver": {
        "length": 1.16,
        "head_mass": 0.198,
        "shaft_mass": 0.065,
        "grip_mass": 0.05,
        "loft": np.radians(10.5),
        "lie": np.radians(58),
        "head_com": (-0.035, 0.0, 0.006),
        "head_inertia": (3.4e-4, 3.0e-4, 4.8e-4),
        "frequency": 260 / 60,
        "stiffness": ((0.0, 100.0), (1.16, 18.0)),
    },
    "7-iron": {
        "length": 0.95,
        "head_mass": 0.253,
        "shaft_mass": 0.072,
        "grip_mass": 0.048,
        "loft": np.radians(32),
        "lie": np.radians(62),
        "head_com": (-0.008, 0.0, 0.0),
        "head_inertia": (2.9e-4, 0.6e-4, 2.5e-4),
        "frequency": 320 / 60,
        "stiffness": ((0.0, 90.0), (0.95, 22.0)),
    },
}

_SHAFT_RADIUS = 0.006  # m
_GRIP_RADIUS = 0.011  # m
_FACE_CENTRE = (0.026, 0.012, 0.022)  # m from the end of the shaft, with the sole level
_HINGE_RANGE = 0.6  # rad, each way
_DARK = (0.13, 0.14, 0.16, 1.0)
_STEEL = (0.45, 0.47, 0.5, 1.0)


class Club(Declared):
    """A club's properties, in SI units and radians. docs/golf.md explains each key."""

    #: The nominal club that supplied what was left out.
    like: str = "driver"
    length: Annotated[float, Field(gt=0.5, lt=1.5)]
    head_mass: Annotated[float, Field(gt=0, lt=2)]
    shaft_mass: Annotated[float, Field(gt=0, lt=2)]
    grip_mass: Annotated[float, Field(gt=0, lt=2)]
    loft: Annotated[float, Field(ge=0, lt=1.3)]
    lie: Annotated[float, Field(gt=0.6, lt=1.5)]
    #: The head's centre of mass and its principal inertias, in the `clubhead` frame.
    head_com: tuple[float, float, float]
    head_inertia: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    frequency: Annotated[float, Field(gt=0, lt=50)] | None = None
    #: Pairs of distance from the butt and EI. With a frequency, only the shape counts.
    stiffness: Annotated[tuple[tuple[NonNegativeFloat, PositiveFloat], ...], Field(min_length=1)]
    pieces: Annotated[int, Field(ge=1, le=40)] = 4
    damping_time: NonNegativeFloat = 2e-4
    #: The whole club's, as measured. `checked_club` turns these three into the parts' masses.
    mass: PositiveFloat | None = None
    balance_point: PositiveFloat | None = None
    inertia: PositiveFloat | None = None


@dataclass(frozen=True, eq=False)
class ClubParts:
    """The links from `club` downwards, the joints between them, and a flexible shaft's springs."""

    links: list[Link]
    joints: list[Joint]
    springs: list[SpringSpec]


def checked_club(club: str | Mapping[str, Any]) -> Club:
    """Return the club that a nominal name, a table of properties or a TOML file describes.

    What a table leaves out comes from the nominal club that its key `like` names.
    """
    if isinstance(club, str | os.PathLike) and str(club).lower().endswith(".toml"):
        path = user_path(club)
        table = read_toml(path, FORMAT)
        with located(path):
            return checked_club(table)

    given: dict[str, Any] = {"like": club} if isinstance(club, str) else dict(club)
    like = given.pop("like", "driver")
    like = like.lower() if isinstance(like, str) else repr(like)
    if like not in NOMINAL_CLUBS:
        raise unknown_name("club", like, NOMINAL_CLUBS)
    if "stiffness" in given:
        # The nominal frequency would rescale a measured stiffness.
        given.setdefault("frequency", None)
    with located("club"):
        parsed = parse(Club, NOMINAL_CLUBS[like] | given | {"like": like})
        return _with_measured_masses(parsed)


def _with_measured_masses(club: Club) -> Club:
    """Share a measured mass, balance point and inertia out among the head, shaft and grip.

    The club's mass, and its first and second moments about the butt, are linear in those masses.
    """
    measured = (club.mass, club.balance_point, club.inertia)
    if all(value is None for value in measured):
        return club
    if club.mass is None or club.balance_point is None or club.inertia is None:
        raise AffineDriftError("give mass, balance_point and inertia together.")

    # What one kilogram of each part adds to the three moments.
    head = _head_lump(club, 0.0)
    per_kilogram = [(1.0, -head.com[2], head.com[2] ** 2 + head.com[0] ** 2)]
    for length in (club.length, GRIP_LENGTH):
        tube = _uniform_beam(1.0, length).lump(0, length, 0, _SHAFT_RADIUS)
        per_kilogram.append((1.0, -tube.com[2], tube.com[2] ** 2 + tube.inertia[1, 1]))

    first_moment = club.mass * club.balance_point
    # The head's own inertia is given, and does not scale with its mass.
    second_moment = club.inertia + club.mass * club.balance_point**2 - head.inertia[1, 1]
    masses = np.linalg.solve(np.transpose(per_kilogram), [club.mass, first_moment, second_moment])
    if masses.min() <= 0:
        raise AffineDriftError(
            f"no club {club.length:g} m long has that mass, balance point and inertia. The "
            "balance point is in metres from the butt, and the inertia is in kg·m² about the "
            "balance point."
        )
    shares = dict(zip(("head_mass", "shaft_mass", "grip_mass"), masses.tolist(), strict=True))
    return club.model_copy(update=shares | dict.fromkeys(("mass", "balance_point", "inertia")))


def club_parts(club: Club, flexible: bool) -> ClubParts:
    """Build the club. Its head is a link of its own, `club_head`, at the shaft's end."""
    parts = _flexible_shaft(club) if flexible else _rigid_shaft(club)
    head = _head_lump(club, club.length)
    parts.links.append(composite("club_head", [head], _head_visuals(club)))

    def add_frame(name: str, parent: str, origin: Array) -> None:
        parts.links.append(Link(name))
        parts.joints.append(Joint(f"{name}_mount", "fixed", parent, name, origin))

    mid_grip = (LEAD_PALM + TRAIL_PALM) / 2
    add_frame("clubhead", "club_head", _face_pose(club))
    add_frame("grip_trail", "club", pose(_down(TRAIL_PALM - LEAD_PALM)))
    add_frame("mid_grip", "club", pose(_down(mid_grip - LEAD_PALM)))
    return parts


def _rigid_shaft(club: Club) -> ClubParts:
    link = _grip_link(club, _shaft_beam(club), club.length)
    hosel = Joint("hosel", "fixed", "club", "club_head", pose(_down(club.length - LEAD_PALM)))
    return ClubParts([link], [hosel], springs=[])


def _flexible_shaft(club: Club) -> ClubParts:
    """Cut the shaft into rigid pieces, with two sprung hinges at each cut and one for the twist."""
    beam = _shaft_beam(club)
    cuts, stiffnesses = beam.hinges(club.pieces)
    parts = ClubParts([_grip_link(club, beam, cuts[0])], joints=[], springs=[])

    def add_hinge(
        name: str, parent: str, child: str, z: float, axis: Array, stiffness: float
    ) -> None:
        origin = pose((0, 0, z))
        joint = Joint(name, "revolute", parent, child, origin, axis, -_HINGE_RANGE, _HINGE_RANGE)
        parts.joints.append(joint)
        damping = club.damping_time * stiffness
        parts.springs.append(SpringSpec(joint=name, stiffness=stiffness, damping=damping))

    x_axis, y_axis, z_axis = np.eye(3)
    parent = "club"
    parent_start = LEAD_PALM
    for index, (start, end) in enumerate(pairwise([*cuts, club.length])):
        piece = f"shaft_{index + 1}"
        between = f"{piece}_hinge"
        stiffness = float(stiffnesses[index])
        # Positive angles put the head ahead of the grip's line, and turn its toe down.
        add_hinge(f"{piece}_lead", parent, between, parent_start - start, x_axis, stiffness)
        add_hinge(f"{piece}_toe_down", between, piece, 0.0, y_axis, stiffness)
        lump = beam.lump(start, end, start, _SHAFT_RADIUS)
        parts.links.append(Link(between))
        parts.links.append(composite(piece, [lump], [_shaft_visual(0.0, end - start)]))
        parent = piece
        parent_start = start

    # The shaft's own polar inertia is negligible, so one spring at the hosel holds all its twist.
    # GJ is taken as a third of EI, which gives a driver about 4° under 1 ft·lb.
    torsion = float(1 / (3 / stiffnesses).sum())
    add_hinge("shaft_twist", parent, "club_head", parent_start - club.length, z_axis, torsion)
    return parts


def _grip_link(club: Club, beam: Beam, end: float) -> Link:
    """Return the link `club`: the grip, and the shaft down to `end` (m from the butt)."""
    grip = _uniform_beam(club.grip_mass, GRIP_LENGTH)
    lumps = [
        beam.lump(0.0, end, LEAD_PALM, _SHAFT_RADIUS),
        grip.lump(0.0, GRIP_LENGTH, LEAD_PALM, _GRIP_RADIUS),
    ]
    visuals = [
        _shaft_visual(-LEAD_PALM, end - LEAD_PALM),
        rod(_down(-LEAD_PALM), _down(GRIP_LENGTH - LEAD_PALM), 0.012, _DARK),
    ]
    return composite("club", lumps, visuals)


def _shaft_beam(club: Club) -> Beam:
    """Return the shaft below the clamp, with EI scaled to the club's frequency if it has one."""
    stations, rigidities = np.array(sorted(club.stiffness)).T
    uniform = _uniform_beam(club.shaft_mass, club.length)
    beam = replace(uniform, start=CLAMP, rigidity=lambda s: np.interp(s, stations, rigidities))
    if club.frequency is None:
        return beam
    unscaled = beam.first_frequency(club.head_mass, max(club.head_inertia))
    factor = (club.frequency / unscaled) ** 2
    return replace(beam, rigidity=lambda s: factor * beam.rigidity(s))


def _uniform_beam(mass: float, length: float) -> Beam:
    return Beam(0.0, length, np.ones_like, lambda s: np.full_like(s, mass / length))


def _face_pose(club: Club) -> Array:
    """Return the `clubhead` frame (4, 4) from the shaft's end: x out of the face, and z up it."""
    soled = pose(rpy=(0, np.pi / 2 - club.lie, 0))
    lofted = pose(_FACE_CENTRE, (0, -club.loft, np.pi / 2))
    return np.asarray(soled @ lofted)


def _head_lump(club: Club, origin: float) -> Lump:
    """Return the head's mass in a frame on the shaft, `origin` (m) from the butt."""
    face = pose((0, 0, origin - club.length)) @ _face_pose(club)
    rotation = face[:3, :3]
    com = face @ np.r_[club.head_com, 1.0]
    return Lump(club.head_mass, com[:3], rotation @ np.diag(club.head_inertia) @ rotation.T)


def _down(distance: float) -> Array:
    """Return the point this far down the shaft from a link's origin."""
    return np.array([0.0, 0.0, -distance])


def _shaft_visual(start: float, end: float) -> Visual:
    return rod(_down(start), _down(end), _SHAFT_RADIUS * 1.2, _STEEL)


def _head_visuals(club: Club) -> list[Visual]:
    """Return the face, and a wood's body if the centre of mass lies well behind it."""
    face = _face_pose(club)
    plate = Visual("box", (0.012, 0.09, 0.045), face @ pose((-0.006, 0, 0)), _STEEL)
    if club.head_com[0] > -0.02:
        return [plate]
    heel = face @ [-0.03, 0.026, 0.004, 1]
    toe = face @ [-0.03, -0.026, 0.004, 1]
    back = face @ [-0.055, 0, 0.004, 1]
    return [plate, *capsule(heel[:3], toe[:3], 0.028, _DARK), ball(back[:3], 0.032, _DARK)]
