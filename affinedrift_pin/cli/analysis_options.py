"""The flags that `analyze` and `batch` share. Each becomes a keyword of the same name."""

import argparse
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any, Literal, get_args, get_origin

from ..core.errors import AffineDriftError, import_extra, no_effect
from ..study.declaration import Option
from ..study.options import every_option


def _assignment(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        if name:
            return name, float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"write NAME=NUMBER, not '{text}'")


def _text_assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not '{text}'")
    return name.removesuffix(":"), value  # ROS writes NAME:=VALUE


def add_flag(parser: Any, option: Option) -> None:
    """The flag that an option's declaration implies."""
    kind = option.kind
    members = get_args(option.kind)
    settings: dict[str, object] = {"metavar": option.metavar, "help": option.help}
    if kind is bool:
        settings |= {"action": "store_const", "const": True}
    elif get_origin(kind) is Literal:
        settings["choices"] = members
    elif get_origin(kind) is dict:
        settings |= {
            "action": "append",
            "type": _assignment if members[1] is float else _text_assignment,
        }
    elif option.is_list:
        is_choice = get_origin(members[0]) is Literal
        settings |= {"choices": get_args(members[0])} if is_choice else {"type": members[0]}
        settings |= {"nargs": "+"} if option.in_one_flag else {"action": "append"}
    elif get_origin(kind) is tuple:
        settings |= {"type": members[0], "nargs": len(members)}
    elif kind in (int, float):
        settings["type"] = kind
    if settings.get("action") == "append":
        settings["help"] = f"{option.help} (repeatable)"
    parser.add_argument(option.flag, **settings)


def add_options(parser: argparse.ArgumentParser) -> None:
    sections: dict[str, object] = {"": parser}
    for option in every_option().values():
        if option.section not in sections:
            sections[option.section] = parser.add_argument_group(option.section)
        add_flag(sections[option.section], option)
    add = parser.add_argument_group("parallel work").add_argument
    add(
        "--workers",
        type=int,
        metavar="N",
        help="local processes (default: one per core, when it pays)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler instead")


def keywords(arguments: argparse.Namespace) -> dict[str, object]:
    given = {
        name: getattr(arguments, name)
        for name in every_option()
        if getattr(arguments, name) is not None
    }
    return {
        name: dict(value) if get_origin(every_option()[name].kind) is dict else value
        for name, value in given.items()
    }


@contextmanager
def chosen_executor(arguments: argparse.Namespace) -> Iterator[Executor | int | None]:
    if arguments.workers is not None and arguments.workers < 1:
        raise AffineDriftError("--workers must be 1 or more.")
    if arguments.scheduler is None:
        yield arguments.workers
        return
    if arguments.workers is not None:
        raise no_effect(["workers"], "the scheduler has workers of its own")
    try:
        client = import_extra("distributed", "dask").Client(
            arguments.scheduler, timeout=5, set_as_default=False
        )
    except AffineDriftError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise AffineDriftError(
            f"There is no Dask scheduler at {arguments.scheduler} ({error}). Start one, or leave "
            "--scheduler out."
        ) from None
    with client:
        yield client
