"""Column headings: which quantity each names, and in what unit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from math import pi, tau

from ..core.errors import AffineDriftError, FileError
from ..core.labels import SUFFIXES
from ..description.robot import COORDINATES_BY_KIND
from ..plant.plant import Plant

_TIME_NAMES = ("time", "t", "times", "timestamp", "time_stamp", "seconds")
# What may follow a joint's name in the heading of a declared input that drives it.
_EFFORT_SUFFIXES = ("_torque", "_moment", "_force", "_effort")
_CONTACT_FLAGS = ("{}_contact", "contact_{}", "{}_in_contact", "{}_stance")
_CONTACT_FORCES = ("{}_force", "force_{}", "{}_fz", "{}_force_z", "{}_normal_force", "{}_grf")
# A path such as OpenSim's /jointset/hip/hip_flexion/value, which ends in a name and a quantity.
_STATE_PATH = re.compile(
    r"/(?:.*/)?([^/]+)/(value|speed|accel|activation|position|velocity|effort)"
)
_BRACKETED_UNIT = re.compile(r"(.*?)[\s_]*[(\[]([^()\[\]]*)[)\]]")
_INDEXED = re.compile(r"\w\[\d+\]$")  # a column of an array, whose [1] is no unit
_BEFORE_A_UNIT = re.compile(r"[_ ]in[_ ]|\s*[_ /,]\s*")
_YES = ("yes", "y", "true")
_NO = ("no", "n", "false")

# Each table gives the size of its units in SI. They are spelt as `_unit_key` leaves them.
_ANGLES = {
    "rad": 1.0,
    "radian": 1.0,
    "deg": pi / 180,
    "degree": pi / 180,
    "°": pi / 180,
    "º": pi / 180,
    "rev": tau,
}
_LENGTHS = {
    "m": 1.0,
    "meter": 1.0,
    "metre": 1.0,
    "cm": 0.01,
    "mm": 0.001,
    "in": 0.0254,
    "ft": 0.3048,
}
_TIMES = {
    "s": 1.0,
    "sec": 1.0,
    "second": 1.0,
    "ms": 1e-3,
    "msec": 1e-3,
    "millisecond": 1e-3,
    "us": 1e-6,
    "μs": 1e-6,
    "ns": 1e-9,
    "min": 60.0,
}
LENGTH_UNITS = _LENGTHS | {
    "millimeter": 0.001,
    "millimetre": 0.001,
    "centimeter": 0.01,
    "centimetre": 0.01,
    "inch": 0.0254,
    "inche": 0.0254,  # "inches" without its final s
}
_FOOT_POUND = 1.3558179483  # N·m
# By SI unit, the units that a column of that kind may have.
_UNITS = {
    "s": _TIMES,
    "rad": _ANGLES,
    "m": LENGTH_UNITS,
    "rad/s": {
        **{f"{name}/s": size for name, size in _ANGLES.items()},
        "rpm": tau / 60,
        "dps": pi / 180,
    },
    "m/s": {f"{name}/s": size for name, size in _LENGTHS.items()},
    "rad/s²": {f"{name}/s2": size for name, size in _ANGLES.items()},
    "m/s²": {f"{name}/s2": size for name, size in _LENGTHS.items()},
    "N·m": {
        "nm": 1.0,
        "nmm": 1e-3,
        "ncm": 1e-2,
        "knm": 1e3,
        "mnm": 1e-3,
        "ftlb": _FOOT_POUND,
        "lbft": _FOOT_POUND,
        "lbfft": _FOOT_POUND,
        "ftlbf": _FOOT_POUND,
    },
    "N": {"n": 1.0, "kn": 1e3},
    "": {"1": 1.0, "-": 1.0, "%": 0.01},
}


@dataclass(frozen=True)
class Quantity:
    """What a column holds: entry `index` of the motion's array `field`, in the SI unit `unit`."""

    field: str
    index: int
    unit: str
    #: The usual spelling.
    heading: str


CLOCK = Quantity("time", 0, "s", "time")
#: The field of a locked joint's position. Its index counts the plant's locked joints.
LOCKED = "locked"
#: The fields of the motors' angles and rates, by those of the joints' that follow from them.
MOTOR_FIELDS = {"q": "motor_q", "v": "motor_v", "a": "motor_a"}
#: The field of the load on a joint that motors drive. Its index is the joint's in v.
JOINT_LOAD = "joint_load"


def field_names(plant: Plant) -> dict[str, tuple[str, ...]]:
    """Return the names of the columns of each of a motion's arrays."""
    return {
        "q": plant.positions,
        "v": plant.coordinates,
        "a": plant.coordinates,
        "u": plant.inputs,
        "activation": plant.activations,
    }


def _name_key(name: str) -> str:
    """Spell a name in lower case, with one underscore for each run of separators."""
    return re.sub(r"[\s.\-/]+", "_", name.casefold()).strip("_")


def _unit_key(unit: str) -> str:
    """Spell a unit as the tables do, so that "(Degrees / sec^2)" becomes "degree/s2"."""
    key = unit.strip("()[]# ").casefold()
    key = key.replace("²", "2").replace("_per_", "/")
    key = re.sub(r"[\s^*·⋅.]|(?<=[a-z])-(?=[a-z])", "", key)  # N·m, N-m
    key = re.sub(r"_(?=s)", "/", key)  # rad_s
    key = key.replace("_", "").replace("/sec", "/s")
    key = re.sub(r"/?s-(\d)", r"/s\1", key)  # rad s-2
    key = key.replace("/s1", "/s").replace("/s/s", "/s2")
    return re.sub(r"^(\w{3,}?)s(?=/|$)", r"\1", key)  # a plural


def is_unit(text: str) -> bool:
    """Tell whether text names a unit of any kind."""
    key = _unit_key(text)
    return any(key in units for units in _UNITS.values())


def unit_factor(unit: str, quantity: Quantity) -> float:
    """Return the factor from a unit to SI, or refuse a unit of another kind than the quantity's."""
    factor = _UNITS[quantity.unit].get(_unit_key(unit))
    if factor is None:
        raise AffineDriftError(
            f"the unit '{unit}' does not suit this column. Use {quantity.unit or 'none'}."
        )
    return factor


def readings(heading: str) -> list[tuple[str, str]]:
    """Return the ways to take a heading as a name and a unit, the most literal first."""
    text = heading.strip().strip('"').lstrip("'\ufeff#% ").strip()
    path = _STATE_PATH.fullmatch(text)
    if path:
        return [(f"{path[1]}_{path[2]}", "")]
    found = [(heading.strip(), ""), (text, "")]
    bracketed = _BRACKETED_UNIT.fullmatch(text)
    if bracketed and not _INDEXED.search(text):
        found.append((bracketed[1], bracketed[2]))
    for separator in _BEFORE_A_UNIT.finditer(text):
        unit = text[separator.end() :]
        if is_unit(unit):
            found.append((text[: separator.start()], unit))
    return found


def is_time(heading: str) -> bool:
    """Tell whether a heading is a usual one for a clock, with or without a unit."""
    return any(_name_key(name) in _TIME_NAMES for name, _ in readings(heading))


class _Rank(IntEnum):
    """How strongly a quantity claims a spelling. Of two that claim the same, the lower has it."""

    #: The heading "time" is always the clock's. A joint of that name has the heading "time_pos".
    TIME = 0
    USUAL_SUFFIX = 1
    OTHER_SUFFIX = 2
    ALIAS = 3
    CLOCK_ALIAS = 4


class Vocabulary:
    """Every heading that a plant understands.

    Attributes:
        quantities: Everything that a column may hold, apart from the time.
    """

    def __init__(self, plant: Plant) -> None:
        self.plant = plant
        self.quantities: list[Quantity] = []
        self._claims: dict[_Rank, list[tuple[str, Quantity]]] = {rank: [] for rank in _Rank}
        self._add_coordinates(plant)
        self._add_motors(plant)
        self._add_inputs(plant)
        self._add_contacts(plant)
        self._add_locked_joints(plant)
        self._claim(_Rank.TIME, CLOCK, ["time"])
        self._claim(_Rank.CLOCK_ALIAS, CLOCK, _TIME_NAMES)

        self._by_spelling: dict[str, Quantity] = {}
        self._by_key: dict[str, Quantity] = {}
        for claims in self._claims.values():
            for spelling, quantity in claims:
                self._by_spelling.setdefault(spelling, quantity)
                self._by_key.setdefault(_name_key(spelling), quantity)
        self._dependent_keys = _dependent_keys(plant)

    def find(self, heading: str) -> tuple[Quantity, str] | None:
        """Return the quantity that a heading names and the unit that it states, or None."""
        for name, unit in readings(heading):
            quantity = self._by_spelling.get(name) or self._by_key.get(_name_key(name))
            if quantity:
                return quantity, unit
        return None

    def quantity(self, heading: str) -> Quantity | None:
        """Return the quantity that a heading names, or None."""
        found = self.find(heading)
        return found[0] if found else None

    def is_of_a_dependent_joint(self, heading: str) -> bool:
        """Tell whether a heading is of a coupled or locked joint, which the model works out."""
        return any(_name_key(name) in self._dependent_keys for name, _ in readings(heading))

    def _claim(self, rank: _Rank, quantity: Quantity, spellings: Iterable[str]) -> None:
        self._claims[rank] += [(spelling, quantity) for spelling in spellings]

    def _add(self, quantity: Quantity, name: str = "", aliases: Iterable[str] = ()) -> None:
        """Add a quantity, under its aliases and under `name` with each suffix of its field."""
        self.quantities.append(quantity)
        spellings = [name + suffix for suffix in SUFFIXES.get(quantity.field, ())]
        self._claim(_Rank.USUAL_SUFFIX, quantity, spellings[:1])
        self._claim(_Rank.OTHER_SUFFIX, quantity, spellings[1:])
        self._claim(_Rank.ALIAS, quantity, aliases)

    def _add_coordinates(self, plant: Plant) -> None:
        layout = plant.tree.coordinates
        units = ["m" if is_length else "rad" for is_length in layout.is_length]
        position_units = [""] * layout.nq  # a quaternion has none
        for in_q, in_v in zip(layout.scalar_q, layout.scalar_v, strict=True):
            position_units[in_q] = units[in_v]
        for in_q, _ in layout.floating:
            position_units[in_q : in_q + 3] = ["m"] * 3
        for index, name in enumerate(layout.positions):
            self._add(Quantity("q", index, position_units[index], name), name)
        for index, name in enumerate(layout.names):
            unit = units[index]
            self._add(Quantity("v", index, f"{unit}/s", f"{name}_vel"), name, aliases=[name])
            self._add(Quantity("a", index, f"{unit}/s²", f"{name}_acc"), name)

    def _add_motors(self, plant: Plant) -> None:
        """Add the motors' motion, and the loads on the joints whose inputs they replace."""
        for index, motor in enumerate(plant.tree.motors):
            for field, unit in (("q", "rad"), ("v", "rad/s"), ("a", "rad/s²")):
                spellings = [motor.name + suffix for suffix in SUFFIXES[field]]
                quantity = Quantity(MOTOR_FIELDS[field], index, unit, spellings[0])
                self.quantities.append(quantity)
                self._claim(_Rank.OTHER_SUFFIX, quantity, spellings)
        geared = {joint for table in plant.spec.transmission for joint in table.joints}
        for index, name in enumerate(plant.coordinates):
            if name in geared and name not in plant.inputs:
                unit = "N" if plant.tree.coordinates.is_length[index] else "N·m"
                aliases = [name + suffix for suffix in (*_EFFORT_SUFFIXES, "_tau")]
                self._add(Quantity(JOINT_LOAD, index, unit, aliases[0]), aliases=aliases)

    def _add_inputs(self, plant: Plant) -> None:
        driven_joints = {
            declared.name: declared.joint
            for declared in plant.spec.input
            if declared.joint and declared.role == "control"
        }
        # A muscle without a lag has its activation as its input.
        instant_muscles = set(plant.muscles) - set(plant.activations)
        for index, channel in enumerate(plant.channels):
            name = channel.name
            aliases = []
            if name in driven_joints:
                aliases += [driven_joints[name] + suffix for suffix in _EFFORT_SUFFIXES]
            if name in instant_muscles:
                aliases += [f"{name}_activation", name, f"{name}_force"]
            self._add(Quantity("u", index, channel.unit, plant.input_heading(name)), name, aliases)
        for index, name in enumerate(plant.activations):
            self._add(Quantity("activation", index, "", f"{name}_activation"), name)

    def _add_contacts(self, plant: Plant) -> None:
        for index, contact in enumerate(plant.contacts):
            names = (contact.name, contact.frame)
            flags = [form.format(name) for name in names for form in _CONTACT_FLAGS]
            forces = [form.format(name) for name in names for form in _CONTACT_FORCES]
            self._add(Quantity("contact", index, "", flags[0]), aliases=flags)
            self._add(Quantity("contact_force", index, "N", forces[0]), aliases=forces)

    def _add_locked_joints(self, plant: Plant) -> None:
        for index, name in enumerate(plant.spec.locked):
            kind = plant.robot.joints[name].kind
            if COORDINATES_BY_KIND[kind] == 1:
                unit = "m" if kind == "prismatic" else "rad"
                aliases = [name + suffix for suffix in SUFFIXES["q"]]
                self._add(Quantity(LOCKED, index, unit, name), aliases=aliases)


def _dependent_keys(plant: Plant) -> set[str]:
    """Return the headings, as keys, of what the model works out for coupled and locked joints."""
    rates = SUFFIXES["v"] + SUFFIXES["a"]
    keys = set()
    for name, joint in plant.tree.robot.joints.items():
        if joint.coupling:
            keys |= {_name_key(name + suffix) for suffix in SUFFIXES["q"] + rates}
    for name in plant.spec.locked:
        keys |= {_name_key(name + suffix) for suffix in rates + SUFFIXES["u"]}
    return keys


def is_opensim(preamble: str) -> bool:
    """Tell whether the text above a table is an OpenSim or SIMM header."""
    return bool(re.search(r"^\W*endheader", preamble, re.I | re.M))


def declares_degrees(preamble: str, suffix: str) -> bool | None:
    """Tell whether a file's angles are in degrees, or return None if it does not say.

    Args:
        preamble: The text above the heading row.
        suffix: That of the file's name, such as ".mot".
    """
    flag = re.search(r"inDegrees\s*[=:,;\t ]\s*(\w*)", preamble, re.I)
    if flag:
        answer = flag[1].lower()
        if answer not in _YES + _NO:
            raise FileError(f"the header says {flag[0]}. Write inDegrees=yes or inDegrees=no.")
        return answer in _YES
    unit = re.search(r"(?:angles (?:are )?in|\bunits?\s*[=:,;\t])\s*(deg|rad)", preamble, re.I)
    if unit:
        return unit[1].lower() == "deg"
    # A .mot file with a header but no version is SIMM's, whose angles are always in degrees.
    has_version = re.search(r"^\W*version\s*=", preamble, re.I | re.M)
    if suffix.lower() == ".mot" and is_opensim(preamble) and not has_version:
        return True
    return None


def promised_rows(preamble: str) -> int | None:
    """Return the number of rows that an OpenSim or SIMM header states, if it does."""
    found = re.search(r"^\W*(?:nRows\s*=|datarows)\s*(\d+)", preamble, re.I | re.M)
    return int(found[1]) if found else None
