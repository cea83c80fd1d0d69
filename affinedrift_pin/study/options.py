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

from ..core.choices import Allocation, ContactModel
from ..core.errors import located, no_effect
from ..recordings.options import AngleUnit, BaseVelocity, ReadOptions, TimeUnit
from .declaration import Column, Option, domain_modules, given_values, option, options_of

Skippable = Literal[
    "energy", "origins", "branches", "authority", "sensitivity", "power", "reactions"
]

_what_if = partial(option, section="what if")
_table = partial(option, section="motion tables")
_capture = partial(option, section="marker captures")


@dataclass(frozen=True)
class Options:
    gravity: tuple[float, float, float] | None = option(
        None, "m/s² (default: the model's)", ("X", "Y", "Z")
    )
    xacro_arg: dict[str, str] | None = option(None, "an argument of a xacro model", "NAME=VALUE")
    lock: tuple[str, ...] = option(
        (), "lock this joint where the log has it, or else at zero", "JOINT"
    )
    lowpass: Annotated[float, Gt(0)] | None = option(
        None,
        "the filter's cut-off (default: found from the data)",
        "HZ",
        column=Column(("cutoff", "cut_off"), "hz"),
    )
    allocation: Allocation | None = option(
        None, "how redundant inputs share a load", column=Column()
    )
    frame: tuple[str, ...] = option(
        (),
        "a frame to tabulate; the first leads the report",
        "NAME",
        column=Column(keeps_case=True),
    )
    joint: tuple[str, ...] = option((), "a joint whose wrench and power to tabulate", "NAME")
    table_format: Literal["csv", "parquet"] = option("csv", "default: csv")
    skip: tuple[Skippable, ...] = option((), "an analysis to leave out, with its tables and plots")

    ztcf_from: tuple[float, ...] = _what_if(
        (), "branch at this time (s), and show it first", "T", column=Column(unit="s")
    )
    branches: Annotated[int, Interval(ge=0, le=1000)] | None = _what_if(
        None, "evenly spread branches to add (default: 10, or 5 for a walk)", "N"
    )
    horizon: tuple[float, ...] = _what_if((), "read outcomes this long after each branch", "S")
    arrival: bool = _what_if(False, "read outcomes when the frame passes its final place")
    off: tuple[str, ...] | None = _what_if(
        None, "remove only this input or group, 'controls' or 'gravity'", "NAME"
    )
    scale: dict[str, float] | None = _what_if(None, "scale it instead", "NAME=FACTOR")
    delay: dict[str, float] | None = _what_if(None, "delay it instead", "NAME=S")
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
        0, "run an uncertainty ensemble of this size, such as 200", "N"
    )
    seed: Annotated[int, Ge(0)] = _what_if(0, "the ensemble's seed (default: 0)")

    columns: str | Mapping[str, object] | None = _table(
        None,
        "a TOML file that maps our column names to the log's",
        "FILE",
        column=Column(),
        is_file=True,
    )
    rate: Annotated[float, Gt(0)] | None = _table(
        None,
        "the sample rate, in place of a clock",
        "HZ",
        column=Column(("log_rate",), "hz", renamed=True),
    )
    start: float | None = _table(
        None, "report from this time (s)", "T", column=Column(("log_start",), "s", renamed=True)
    )
    end: float | None = _table(
        None, "report up to this time (s)", "T", column=Column(("log_end",), "s", renamed=True)
    )
    topic: str | None = _table(
        None,
        "a bag's JointState topic",
        "NAME",
        column=Column(("bag_topic",), renamed=True, keeps_case=True),
    )
    loads: str | None = _table(
        None,
        "the ground's measured loads: ExternalLoads, a table or a C3D file",
        "FILE",
        column=Column(),
        is_file=True,
    )
    raw_loads: bool = _table(False, "do not filter measured loads as the motion is filtered")
    contact: ContactModel | None = _table(
        None,
        "how the ground holds a loaded foot (default: rolling)",
        column=Column(("contact_model",), renamed=True),
    )
    plate: dict[str, str] | None = _table(
        None, "the body on a C3D force plate (default: the nearest)", "N=BODY"
    )
    merge: tuple[str, ...] = _table((), "another file of the same log, on the same clock", "FILE")
    angle_unit: AngleUnit | None = _table(None, "of the columns that state none", column=Column())
    time_unit: TimeUnit | None = _table(
        None, "of the time column, if it states none", column=Column()
    )
    base_velocity: BaseVelocity | None = _table(
        None,
        "a floating base's velocity is in its own axes, the world's, or MuJoCo's mix",
        column=Column(),
    )

    length_unit: str | None = _capture(
        None, "m, cm, mm or in, in place of the file's", "UNIT", column=Column()
    )
    # In a study, a column named "subject" labels the person.
    subject: str | None = _capture(
        None,
        "whose markers to use, where there are several people",
        "PREFIX",
        column=Column(("marker_subject",), renamed=True, keeps_case=True),
    )
    up: str | None = _capture(
        None, "the capture's vertical axis, such as z or -y", "AXIS", column=Column()
    )

    #: Each domain's own options, by the domain's name.
    domains: Mapping[str, object] = field(default_factory=dict)

    def given(self) -> dict[str, object]:
        """Every option that differs from its default, the domains' too."""
        return {
            name: value
            for holder in (self, *self.domains.values())
            for name, value in given_values(holder).items()
        }

    @property
    def is_ztcf(self) -> bool:
        """Whether the branches are plain ZTCFs, since no other change was asked for."""
        return self.off is None and not self.scale and not self.delay

    def refuse_idle(self) -> None:
        """Refuse the options that only an analysis which will not be run would read."""
        has_branches = "branches" not in self.skip and (self.branches != 0 or bool(self.ztcf_from))
        has_sensitivity = "sensitivity" not in self.skip
        # In a plain ZTCF every control is off, so none is left to have an impedance.
        reacts = has_sensitivity or (has_branches and not self.is_ztcf)
        needs = [
            (
                ("off", "scale", "delay", "horizon", "arrival"),
                has_branches,
                "there are no branches",
            ),
            (("ztcf_from",), has_branches or self.members, "the branches are skipped"),
            (("branches",), has_branches or self.branches == 0, "the branches are skipped"),
            (
                ("stops",),
                has_branches or has_sensitivity,
                "there are no branches and no sensitivity",
            ),
            (
                ("follow",),
                has_branches or has_sensitivity or self.members,
                "there are no branches and no sensitivity",
            ),
            (("impedance",), reacts, "no branch keeps a control, and there is no sensitivity"),
            (("seed",), self.members, "there is no ensemble without --members"),
            (("joint",), "reactions" not in self.skip, "the reactions are skipped"),
            (("reference", "increment"), "authority" not in self.skip, "the authority is skipped"),
        ]
        given = given_values(self)
        for names, is_read, reason in needs:
            if not is_read and (idle := [name for name in names if name in given]):
                raise no_effect(idle, reason)

    @property
    def model_keys(self) -> dict[str, object]:
        """For `load`."""
        return {
            "gravity": self.gravity,
            "xacro_args": self.xacro_arg or None,
            "locked": list(self.lock) or None,
        }

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(**{item.name: getattr(self, item.name) for item in fields(ReadOptions)})


def _domain_holders() -> dict[str, type]:
    return {name: module.OPTIONS for name, module in domain_modules("options").items()}


@cache
def every_option() -> dict[str, Option]:
    return {
        item.name: item
        for holder in (Options, *_domain_holders().values())
        for item in options_of(holder)
    }


def with_files(values: Mapping[str, object], change: Callable[[str], str]) -> dict[str, object]:
    """Options by name, with each path among them changed.

    A bundled model's or club's name is no path.
    """

    def changed(value: object) -> object:
        if isinstance(value, list | tuple):
            return [changed(item) for item in value]
        is_path = isinstance(value, str) and (Path(value).suffix or os.sep in value)
        return change(str(value)) if is_path else value

    takes_files = {"model", *(name for name, item in every_option().items() if item.takes_files)}
    return {
        name: changed(value) if name in takes_files else value for name, value in values.items()
    }


def checked_options(keywords: Mapping[str, object]) -> Options:
    """From users' keywords. None stands for the default, and a single value for a list of one."""
    from pydantic import create_model  # slow to import

    from ..core.schema import Declared, parse

    declared = every_option()
    given = {name: value for name, value in keywords.items() if value is not None}
    for name, value in given.items():
        if isinstance(value, os.PathLike):
            given[name] = value = os.fspath(value)
        if (
            name in declared
            and declared[name].is_list
            and (isinstance(value, str) or not isinstance(value, Iterable))
        ):
            given[name] = [value]
    definitions: Any = {name: (item.annotation, None) for name, item in declared.items()}
    with located("Option"):
        checked = parse(create_model("Keywords", __base__=Declared, **definitions), given)

    def values(holder: type) -> Any:
        return {
            item.name: getattr(checked, item.name)
            for item in options_of(holder)
            if item.name in given
        }

    domains = {name: holder(**values(holder)) for name, holder in _domain_holders().items()}
    return Options(**values(Options), domains=domains)
