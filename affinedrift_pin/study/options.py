"""The options of an analysis.

Each is a keyword of `analyze` and `batch`, a flag, and a manifest's column.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Interval

from ..core.choices import Allocation, ContactModel, FitKind
from ..core.errors import located, no_effect
from ..recordings.options import AngleUnit, BaseVelocity, ReadOptions, TimeUnit
from .declaration import Option, domain_modules, given_values, option, options_of

Skippable = Literal[
    "energy", "origins", "branches", "authority", "sensitivity", "power", "reactions"
]

_what_if = partial(option, section="what if")
_table = partial(option, section="motion tables")
_capture = partial(option, section="marker captures")


@dataclass(frozen=True)
class Options:
    """The checked options of one analysis. Make them with `checked_options`."""

    gravity: tuple[float, float, float] | None = option(
        None, "m/s² (default: the model's)", ("X", "Y", "Z")
    )
    xacro_arg: dict[str, str] | None = option(None, "an argument of a xacro model", "NAME=VALUE")
    lock: tuple[str, ...] = option(
        (), "lock this joint where the log has it, or else at zero", "JOINT"
    )
    leave_out: tuple[str, ...] = option(
        (), "work without this kind of a model's part, which cannot be read", "KIND"
    )
    muscles: bool = option(False, "keep an .osim model's muscles as the inputs", is_common=True)
    lowpass: Annotated[float, Gt(0)] | None = option(
        None, "the filter's cut-off (default: found from the data)", "HZ", unit="hz", is_common=True
    )
    allocation: Allocation | None = option(None, "how redundant inputs share a load")
    frame: tuple[str, ...] = option(
        (), "a frame to tabulate; the first leads the report", "NAME", is_common=True
    )
    joint: tuple[str, ...] = option((), "a joint whose wrench and power to tabulate", "NAME")
    external: str | None = option(
        None, "find the push on this frame that explains the residual", "FRAME", is_common=True
    )
    table_format: Literal["csv", "parquet"] = option("csv", "default: csv")
    skip: tuple[Skippable, ...] = option(
        (), "an analysis to leave out, with its tables and plots", is_common=True
    )

    ztcf_from: tuple[float, ...] = _what_if(
        (), "branch at this time (s), and show it first", "T", unit="s", is_common=True
    )
    branches: Annotated[int, Interval(ge=0, le=1000)] | None = _what_if(
        None, "evenly spread branches to add (default: 10, or 5 for a walk)", "N", is_common=True
    )
    horizon: tuple[float, ...] = _what_if(
        (), "read outcomes this long after each branch", "S", unit="s", is_common=True
    )
    arrival: bool = _what_if(False, "read outcomes when the frame passes its final place")
    off: tuple[str, ...] | None = _what_if(
        None,
        "remove only this input or group, or controls, gravity or residual",
        "NAME",
        is_common=True,
    )
    scale: dict[str, float] | None = _what_if(None, "scale it instead", "NAME=FACTOR")
    delay: dict[str, float] | None = _what_if(None, "delay it instead", "NAME=S", unit="s")
    stops: bool = _what_if(False, "end every joint's range in a stop")
    impedance: Annotated[float, Ge(0)] = _what_if(
        0.0, "draw the controls that are not off to the measured motion", "K"
    )
    follow: tuple[str, ...] = _what_if((), "keep this joint or group on its measured path", "NAME")
    reference: dict[str, float] | None = _what_if(
        None, "take attainable increments about this input", "NAME=VALUE"
    )
    increment: tuple[float, float, float] | None = _what_if(
        None, "find the inputs that give the frame this increment (m/s²)", ("X", "Y", "Z")
    )
    members: Annotated[int, Ge(0)] = _what_if(
        0, "run an uncertainty ensemble of this size, such as 200", "N", is_common=True
    )
    seed: Annotated[int, Ge(0)] = _what_if(0, "the ensemble's seed (default: 0)")

    columns: str | Mapping[str, object] | None = _table(
        None,
        "a TOML file that maps our column names to the log's",
        "FILE",
        is_file=True,
        is_common=True,
    )
    rate: Annotated[float, Gt(0)] | None = _table(
        None, "the sample rate, in place of a clock", "HZ", unit="hz"
    )
    start: float | None = _table(None, "report from this time (s)", "T", unit="s", is_common=True)
    end: float | None = _table(None, "report up to this time (s)", "T", unit="s", is_common=True)
    topic: str | None = _table(None, "a bag's JointState topic", "NAME")
    episode: Annotated[int, Ge(0)] | None = _table(None, "of a LeRobot dataset", "N")
    lock_unlogged: bool = _table(False, "lock every joint that has no column, and list them")
    loads: str | None = _table(
        None,
        "the ground's measured loads: ExternalLoads, a table, a C3D file, or none",
        "FILE",
        is_file=True,
        is_common=True,
    )
    raw_loads: bool = _table(False, "do not filter measured loads as the motion is filtered")
    contact: ContactModel | None = _table(
        None, "how the ground holds a loaded foot (default: rolling)"
    )
    plate: dict[str, str] | None = _table(
        None, "the body on a C3D force plate (default: the nearest)", "N=BODY"
    )
    merge: tuple[str, ...] = _table(
        (), "another file of the same log, on the same clock", "FILE", is_file=True
    )
    angle_unit: AngleUnit | None = _table(None, "of the columns that state none")
    time_unit: TimeUnit | None = _table(None, "of the time column, if it states none")
    base_velocity: BaseVelocity | None = _table(
        None, "a floating base's velocity is in its own axes, the world's, or MuJoCo's mix"
    )

    fit: FitKind | None = _capture(
        None, "kinematic follows the markers alone (default on the ground: consistent)"
    )
    length_unit: str | None = _capture(
        None, "m, cm, mm or in, in place of the file's", "UNIT", ignores_case=True
    )
    subject: str | None = _capture(
        None,
        "whose markers to use, where there are several people",
        "PREFIX",
        heading="marker_subject",  # in a study, a column named "subject" labels the person
    )
    up: str | None = _capture(
        None, "the capture's vertical axis, such as z or -y", "AXIS", ignores_case=True
    )

    #: Each domain's own options, by the domain's name.
    domains: Mapping[str, object] = field(default_factory=dict)

    def given(self) -> dict[str, object]:
        """Return every option that differs from its default, the domains' too."""
        given = given_values(self)
        for domain_options in self.domains.values():
            given |= given_values(domain_options)
        return given

    @property
    def is_ztcf(self) -> bool:
        """Whether the branches are plain ZTCFs, since no other change was asked for."""
        return self.off is None and not self.scale and not self.delay

    def refuse_idle(self) -> None:
        """Refuse the options that only an analysis which will not be run would read."""
        has_branches = "branches" not in self.skip and (self.branches != 0 or bool(self.ztcf_from))
        has_sensitivity = "sensitivity" not in self.skip
        given = given_values(self)

        def refuse(*names: str, because: str) -> None:
            idle = [name for name in names if name in given]
            if idle:
                raise no_effect(idle, because)

        if not has_branches:
            refuse("off", "scale", "delay", "horizon", "arrival", because="there are no branches")
            if not self.members:
                refuse("ztcf_from", because="the branches are skipped")
            if self.branches != 0:
                refuse("branches", because="the branches are skipped")
        if not has_branches and not has_sensitivity:
            refuse("stops", because="there are no branches and no sensitivity")
            if not self.members:
                refuse("follow", because="there are no branches and no sensitivity")
        # In a plain ZTCF every control is off, so none is left to have an impedance.
        keeps_a_control = has_branches and not self.is_ztcf
        if not keeps_a_control and not has_sensitivity:
            refuse("impedance", because="no branch keeps a control, and there is no sensitivity")
        if not self.members:
            refuse("seed", because="there is no ensemble without --members")
        if "reactions" in self.skip:
            refuse("joint", because="the reactions are skipped")
        if "authority" in self.skip:
            refuse("reference", "increment", because="the authority is skipped")

    @property
    def model_keys(self) -> dict[str, object]:
        """The options that change the model, as keywords of `load`."""
        return {
            "gravity": self.gravity,
            "xacro_args": self.xacro_arg or None,
            "locked": list(self.lock) or None,
            "muscles": self.muscles or None,
            "leave_out": self.leave_out or None,
        }

    @property
    def reading(self) -> ReadOptions:
        """The options that say how a motion's file is read."""
        return ReadOptions(**{item.name: getattr(self, item.name) for item in fields(ReadOptions)})


def _domain_classes() -> dict[str, type]:
    """Return each domain's dataclass of options, by the domain's name."""
    return {name: module.OPTIONS for name, module in domain_modules("options").items()}


@cache
def every_option() -> dict[str, Option]:
    """Return the declaration of each option by its name, the domains' last."""
    holders = [Options, *_domain_classes().values()]
    return {item.name: item for holder in holders for item in options_of(holder)}


def with_files(values: Mapping[str, object], change: Callable[[str], str]) -> dict[str, object]:
    """Return options by name, with `change` applied to each path among them."""

    def changed(value: object) -> object:
        if isinstance(value, list | tuple):
            return [changed(item) for item in value]
        # The name of a bundled model or club has neither a suffix nor a folder.
        if isinstance(value, str) and (Path(value).suffix or os.sep in value):
            return change(value)
        return value

    file_options = {"model"} | {name for name, item in every_option().items() if item.is_file}
    return {
        name: changed(value) if name in file_options else value for name, value in values.items()
    }


def checked_options(keywords: Mapping[str, object]) -> Options:
    """Check users' keywords. None stands for the default, and a single value for a list of one."""
    from pydantic import create_model  # slow to import

    from ..core.schema import Declared, parse

    given = {
        name: _normalised(name, value) for name, value in keywords.items() if value is not None
    }
    definitions: Any = {name: (item.annotation, None) for name, item in every_option().items()}
    model = create_model("Keywords", __base__=Declared, **definitions)
    with located("Option"):
        checked = parse(model, given)

    def values_for(holder: type) -> Any:
        names = [item.name for item in options_of(holder)]
        return {name: getattr(checked, name) for name in names if name in given}

    domains = {name: holder(**values_for(holder)) for name, holder in _domain_classes().items()}
    return Options(**values_for(Options), domains=domains)


def _normalised(name: str, value: object) -> object:
    """Return a path as text, and a single value as a list if the option takes one."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    takes_list = name in every_option() and every_option()[name].is_list
    is_single = isinstance(value, str) or not isinstance(value, Iterable)
    return [value] if takes_list and is_single else value
