"""A MkDocs hook that adds the reference pages from the public names and the commands' help."""

import contextlib
import inspect
import io
import re
import typing

from mkdocs.structure.files import File

import affinedrift_pin as ad
from affinedrift_pin.cli.main import main

_BY_SOURCE = "sources columns total to_dataframe plot"
_SPLIT = f"{_BY_SOURCE} drift ztcf zvcf"
_FIT = "plant motion markers measured errors rms to_dataframe"
#: The public members of the classes that also have internal ones. Of any other class, every member
#: without a leading underscore is public.
PUBLIC = {
    "Plant": (
        "name coordinates positions inputs bounds groups prescribed activations sources frames "
        "gravity model save"
    ),
    "Motion": (
        "plant time q v a u activation events ended message left_range_at left_range_joint "
        "record decompose to_dataframe"
    ),
    "BySource": _BY_SOURCE,
    "Split": _SPLIT,
    "Decomposition": (
        f"{_SPLIT} at at_com speed_rate power work reaction joint_wrench joint_power constraints "
        "contact"
    ),
    "Origins": f"{_BY_SOURCE} time closure speed_shares",
    "EnergyFlow": ("time body energy work shares closure convention joints segments to_dataframe"),
    "Sweep": "frame branches to_dataframe",
    "MarkerFit": _FIT,
    "SwingFit": f"{_FIT} address top impact body_rms club_rms",
    "Identification": "plant causes errors to_dataframe",
}


def public_members(kind):
    if kind.__name__ in PUBLIC:
        return PUBLIC[kind.__name__].split()
    return [name for name in (*kind.__annotations__, *dir(kind)) if not name.startswith("_")]


def returned_classes(calls):
    """The package's classes that the calls return, and in turn those that their members give."""
    found = []
    waiting = [call.__annotations__.get("return") for call in calls]
    while waiting:
        kind = waiting.pop(0)
        waiting += typing.get_args(kind)
        if (
            not inspect.isclass(kind)
            or not kind.__module__.startswith(ad.__name__)
            or kind in found
        ):
            continue
        found.append(kind)
        for name in public_members(kind):
            member = getattr(kind, name, None)
            function = getattr(member, "fget", getattr(member, "func", member))
            waiting.append(kind.__annotations__.get(name))
            waiting.append(getattr(function, "__annotations__", {}).get("return"))
    return found


def entry(item):
    text = f"::: {item.__module__}.{item.__name__}"
    if item.__name__ in PUBLIC:
        members = ", ".join(public_members(item))
        text += f"\n    options:\n      members: [{members}]\n      inherited_members: [{members}]"
    return text


def help_of(*command, flag="--help"):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main([*command, flag])
    if flag == "--help" and "--help-all" in text.getvalue():
        return help_of(*command, flag="--help-all")
    return text.getvalue()


def on_files(files, config):
    public = [getattr(ad, name) for name in sorted(ad.__all__)]
    calls = list(filter(inspect.isfunction, public))
    classes = dict.fromkeys([*returned_classes(calls), *filter(inspect.isclass, public)])
    commands = re.findall(r"^    (\w+) ", help_of(), re.M)
    pages = {
        "calls.md": [
            "# Calls",
            "Each is an attribute of `import affinedrift_pin as ad`.",
            *map(entry, calls),
        ],
        "classes.md": [
            "# Results and errors",
            "These are what the calls return and raise.",
            *map(entry, classes),
        ],
        "commands.md": [
            "# Commands",
            *(f"## {name}\n\n```\n{help_of(name)}```" for name in commands),
        ],
    }
    for name, parts in pages.items():
        files.append(File.generated(config, name, content="\n\n".join(parts)))
    return files
