"""The options that describe a person. `fit_human` takes them too."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from ..study.declaration import option

_person = partial(option, section="people")


@dataclass(frozen=True)
class PersonOptions:
    """The body and its markers, whatever the hands hold. None leaves a choice open."""

    body_mass: float | None = _person(
        None, "default: from the capture or its plates", "KG", unit="kg", is_common=True
    )
    height: float | None = _person(None, "default: from the markers", "M", unit="m")
    sex: Literal["male", "female"] | None = _person(
        None,
        "which of de Leva's tables to use (default: male)",
        spelt_out={"m": "male", "f": "female"},
        is_common=True,
    )
    calibrate_on: tuple[str, ...] = _person(
        (),
        "other captures of this person to calibrate the body on, such as a static trial",
        "FILE",
        is_file=True,
        in_one_flag=True,
    )
    marker_set: str | None = _person(
        None,
        "plug-in-gait, helen-hayes, gears or a file (default: from the labels)",
        "NAME|FILE",
        is_file=True,
        ignores_case=True,
    )


@dataclass(frozen=True)
class HumanOptions(PersonOptions):
    """A person, and what is thrown."""

    ball: float | None = _person(
        None, "analyse a throw of a ball of this mass", "KG", unit="kg", is_common=True
    )


#: The name under which an analysis looks for a domain's options.
OPTIONS = HumanOptions
