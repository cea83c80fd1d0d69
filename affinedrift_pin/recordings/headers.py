"""Column headings: which quantity each names, and in what unit."""

import re
from dataclasses import dataclass
from math import pi, tau

from ..core.errors import AffineDriftError, FileError
from ..core.labels import SUFFIXES
from ..description.robot import COORDINATES_BY_KIND
from ..plant.plant import Plant

_TIME_NAMES = ("time", "t", "times", "timestamp", "time_stamp", "seconds")
_CONTACT_FLAGS = ("{}_contact", "contact_{}", "{}_in_contact", "{}_stance")
_CONTACT_FORCES = ("{}_force", "force_{}", "{}_fz", "{}_force_z", "{}_normal_force", "{}_grf")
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
    "inche": 0.0254,
}
_UNITS = {
    "s": _TIMES,
    "rad": _ANGLES,
    "m": LENGTH_UNITS,
    "rad/s": {f"{name}/s": x for name, x in _ANGLES.items()} | {"rpm": tau / 60, "dps": pi / 180},
    "m/s": {f"{name}/s": x for name, x in _LENGTHS.items()},
    "rad/s²": {f"{name}/s2": x for name, x in _ANGLES.items()},
    "m/s²": {f"{name}/s2": x for name, x in _LENGTHS.items()},
    "N·m": {
        "nm": 1.0,
        "nmm": 1e-3,
        "ncm": 1e-2,
        "knm": 1e3,
        "mnm": 1e-3,
        "ftlb": 1.3558179483,
        "lbft": 1.3558179483,
        "lbfft": 1.3558179483,
        "ftlbf": 1.3558179483,
    },
    "N": {"n": 1.0, "kn": 1e3},
    "": {"1": 1.0, "-": 1.0, "%": 0.01},
}


@dataclass(frozen=True)
class Quantity:
    """Column `index` of the motion's array `field`, whose SI unit is `unit`."""

    field: str
    index: int
    unit: str
    heading: str  # the usual spelling


CLOCK = Quantity("time", 0, "s", "time")
#: The field of a locked joint's position. Its index counts the plant's locked joints.
LOCKED = "locked"


def field_names(plant: Plant) -> dict[str, tuple[str, ...]]:
    """The names of the columns of each of a motion's arrays."""
    return {
        "q": plant.positions,
        "v": plant.coordinates,
        "a": plant.coordinates,
        "u": plant.inputs,
        "activation": plant.activations,
    }


def _key(text: str) -> str:
    return re.sub(r"[\s.\-/]+", "_", text.casefold()).strip("_")


def _unit_key(text: str) -> str:
    text = re.sub(
        r"[\s^*·⋅.]|(?<=[a-z])-(?=[a-z])",
        "",
        text.casefold().replace("²", "2").replace("_per_", "/"),
    )
    text = (
        re.sub(
            r"/?s-(\d)",
            r"/s\1",
            re.sub(r"_(?=s)", "/", text).replace("_", "").replace("/sec", "/s"),
        )
        .replace("/s1", "/s")
        .replace("/s/s", "/s2")
    )
    return re.sub(r"^(\w{3,}?)s(?=/|$)", r"\1", text)


def is_unit(text: str) -> bool:
    return any(_unit_key(text.strip("()[]# ")) in units for units in _UNITS.values())


def readings(heading: str) -> list[tuple[str, str]]:
    """The ways to take a heading as a name and a unit, the most literal first."""
    text = heading.strip().strip('"').lstrip("'\ufeff#% ").strip()
    path = re.fullmatch(
        r"/(?:.*/)?([^/]+)/(value|speed|accel|activation|position|velocity|effort)", text
    )
    if path:
        return [(f"{path[1]}_{path[2]}", "")]
    found = [(heading.strip(), ""), (text, "")]
    if bracketed := re.fullmatch(r"(.*?)[\s_]*[(\[]([^()\[\]]*)[)\]]", text):
        found.append((bracketed[1], bracketed[2]))
    found += [
        (text[: cut.start()], text[cut.end() :])
        for cut in re.finditer(r"[_ ]in[_ ]|\s*[_ /,]\s*", text)
        if is_unit(text[cut.end() :])
    ]
    return found


def is_time(heading: str) -> bool:
    return any(_key(name) in _TIME_NAMES for name, _ in readings(heading))


def unit_factor(unit: str, quantity: Quantity) -> float:
    key = _unit_key(unit.strip("()[]# "))
    if key not in _UNITS[quantity.unit]:
        raise AffineDriftError(
            f"the unit '{unit}' does not suit this column. Use {quantity.unit or 'none'}."
        )
    return _UNITS[quantity.unit][key]


class Vocabulary:
    """Every heading that a plant understands."""

    def __init__(self, plant: Plant) -> None:
        self.quantities: list[Quantity] = []
        self._exact: dict[str, Quantity] = {}
        settled = [name for name, joint in plant.tree.robot.joints.items() if joint.coupling]
        self._dependent = {
            _key(name + suffix) for name in settled for field in "qva" for suffix in SUFFIXES[field]
        }
        self._dependent |= {
            _key(name + x) for name in plant.spec.locked for field in "vau" for x in SUFFIXES[field]
        }
        layout = plant.tree.coordinates
        base = ["m" if length else "rad" for length in layout.is_length]
        position_units = [""] * layout.nq
        for in_q, in_v in zip(layout.scalar_q, layout.scalar_v, strict=True):
            position_units[in_q] = base[in_v]
        for in_q, _ in layout.floating:
            position_units[in_q : in_q + 3] = ["m"] * 3
        spellings: list[tuple[int, str, Quantity]] = []

        def add(
            field: str, index: int, unit: str, name: str, aliases: tuple[str, ...] = ()
        ) -> None:
            usual = "_torque" if field == "u" and name in plant.coordinates else SUFFIXES[field][0]
            quantity = Quantity(field, index, unit, name + usual)
            self.quantities.append(quantity)
            spellings.extend(
                (min(rank, 1), name + suffix, quantity)
                for rank, suffix in enumerate(SUFFIXES[field])
            )
            spellings.extend((2, alias, quantity) for alias in aliases)

        for index, name in enumerate(layout.positions):
            add("q", index, position_units[index], name)
        for index, name in enumerate(layout.names):
            add("v", index, f"{base[index]}/s", name, (name,))
            add("a", index, f"{base[index]}/s²", name)
        joints = {
            item.name: item.joint
            for item in plant.spec.input
            if item.joint and item.role == "control"
        }
        muscles = {muscle.name for muscle in plant.spec.muscle} - set(plant.activations)
        for index, channel in enumerate(plant.channels):
            aliases = [
                joints[channel.name] + suffix
                for suffix in SUFFIXES["u"][1:5]
                if channel.name in joints
            ]
            if channel.name in muscles:
                aliases.append(f"{channel.name}_activation")
            add("u", index, channel.unit, channel.name, tuple(aliases))
        for index, name in enumerate(plant.activations):
            add("activation", index, "", name)
        for index, contact in enumerate(plant.contacts):
            for field, unit, words in (
                ("contact", "", _CONTACT_FLAGS),
                ("contact_force", "N", _CONTACT_FORCES),
            ):
                self.quantities.append(
                    quantity := Quantity(field, index, unit, words[0].format(contact.name))
                )
                spellings += [
                    (2, x.format(name), quantity)
                    for name in (contact.name, contact.frame)
                    for x in words
                ]
        for index, name in enumerate(plant.spec.locked):
            joint = plant.robot.joints[name]
            if COORDINATES_BY_KIND[joint.kind] == 1:
                self.quantities.append(
                    quantity := Quantity(
                        LOCKED, index, "m" if joint.kind == "prismatic" else "rad", name
                    )
                )
                spellings += [(2, name + suffix, quantity) for suffix in SUFFIXES["q"]]
        # The heading "time" is always the clock's. A joint of that name has the heading "time_pos".
        spellings += [(-1 if name == "time" else 3, name, CLOCK) for name in _TIME_NAMES]
        self._loose: dict[str, Quantity] = {}
        for _, spelling, quantity in sorted(spellings, key=lambda entry: entry[0]):
            self._exact.setdefault(spelling, quantity)
            self._loose.setdefault(_key(spelling), quantity)

    def is_of_a_dependent_joint(self, heading: str) -> bool:
        """Whether it is of a joint that follows another or is locked, which the model works out
        itself.
        """
        return any(_key(name) in self._dependent for name, _ in readings(heading))

    def find(self, heading: str) -> tuple[Quantity, str] | None:
        """The quantity that a heading names, and the unit that it states."""
        for name, unit in readings(heading):
            quantity = self._exact.get(name) or self._loose.get(_key(name))
            if quantity:
                return quantity, unit
        return None


_YES = ("yes", "y", "true")
_NO = ("no", "n", "false")


def is_opensim(preamble: str) -> bool:
    return bool(re.search(r"^\W*endheader", preamble, re.I | re.M))


def declares_degrees(preamble: str, suffix: str) -> bool | None:
    """Whether angles are in degrees, or None if the file does not say."""
    if found := re.search(r"inDegrees\s*[=:,;\t ]\s*(\w*)", preamble, re.I):
        if found[1].lower() not in (*_YES, *_NO):
            raise FileError(f"the header says {found[0]}. Write inDegrees=yes or inDegrees=no.")
        return found[1].lower() in _YES
    if found := re.search(
        r"(?:angles (?:are )?in|\bunits?\s*[=:,;\t])\s*(deg|rad)", preamble, re.I
    ):
        return found[1].lower() == "deg"
    # A .mot file with a header but no version is SIMM's, whose angles are always in degrees.
    has_version = re.search(r"^\W*version\s*=", preamble, re.I | re.M)
    return True if suffix.lower() == ".mot" and is_opensim(preamble) and not has_version else None


def promised_rows(preamble: str) -> int | None:
    found = re.search(r"^\W*(?:nRows\s*=|datarows)\s*(\d+)", preamble, re.I | re.M)
    return int(found[1]) if found else None
