"""The flags that `analyze` and `batch` share. Each becomes a keyword of the same name."""

import argparse
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any, get_args, get_origin

from ..core.errors import AffineDriftError, import_extra, no_effect
from ..study.declaration import Option
from ..study.options import every_option

_SCHEDULER_TIMEOUT = 5  # s; short, so that a mistyped address is soon refused


class _HelpAll(argparse.Action):
    """Print the help with every flag. `const` holds the help of each flag that is hidden."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        for flag, text in self.const.items():
            flag.help = text
        parser.epilog = None
        parser.print_help()
        parser.exit()


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add a flag for every option. `--help` lists the common ones, and `--help-all` all."""
    hidden: dict[argparse.Action, str | None] = {}
    parser.add_argument(
        "--help-all", action=_HelpAll, nargs=0, const=hidden, help="show every flag and exit"
    )
    parser.epilog = "These are the common flags. --help-all lists them all."
    sections: dict[str, Any] = {"": parser}
    for option in every_option().values():
        if option.section not in sections:
            sections[option.section] = parser.add_argument_group(option.section)
        flag = add_flag(sections[option.section], option)
        if not option.is_common:
            hidden[flag] = flag.help
    parallel = parser.add_argument_group("parallel work")
    parallel.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="local processes (default: one per core, when it pays)",
    )
    scheduler = parallel.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask scheduler instead"
    )
    hidden[scheduler] = scheduler.help
    for flag in hidden:
        flag.help = argparse.SUPPRESS


def add_flag(parser: argparse.ArgumentParser, option: Option) -> argparse.Action:
    """Add the flag that an option's declaration implies."""
    settings: dict[str, Any] = {"metavar": option.metavar, "help": option.help}
    # What one value is.
    if option.kind is bool:
        settings |= {"action": "store_const", "const": True}
    elif option.choices:
        settings["choices"] = option.choices
    elif option.is_dict:
        settings["type"] = _name_and_number if option.item_kind is float else _name_and_text
    elif option.item_kind in (int, float):
        settings["type"] = option.item_kind
    # How several are given.
    if option.in_one_flag:
        settings["nargs"] = "+"
    elif option.is_list or option.is_dict:
        settings |= {"action": "append", "help": f"{option.help} (repeatable)"}
    elif get_origin(option.kind) is tuple:
        settings["nargs"] = len(get_args(option.kind))
    return parser.add_argument(option.flag, **settings)


def _name_and_number(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    if name:
        with suppress(ValueError):
            return name, float(value)
    raise argparse.ArgumentTypeError(f"write NAME=NUMBER, not '{text}'")


def _name_and_text(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not '{text}'")
    return name.removesuffix(":"), value  # ROS writes NAME:=VALUE


def keywords(arguments: argparse.Namespace) -> dict[str, object]:
    """Return the options that were given, as keywords of `analyze`."""
    given = {}
    for name, option in every_option().items():
        value = getattr(arguments, name)
        if value is not None:
            given[name] = dict(value) if option.is_dict else value
    return given


@contextmanager
def chosen_executor(arguments: argparse.Namespace) -> Iterator[Executor | int | None]:
    """Give what `--workers` or `--scheduler` asks for: a number of processes or a Dask client."""
    if arguments.workers is not None and arguments.workers < 1:
        raise AffineDriftError("--workers must be 1 or more.")
    if arguments.scheduler is None:
        yield arguments.workers
        return
    if arguments.workers is not None:
        raise no_effect(["workers"], "the scheduler has workers of its own")
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(
            arguments.scheduler, timeout=_SCHEDULER_TIMEOUT, set_as_default=False
        )
    except (OSError, ValueError, RuntimeError) as error:
        raise AffineDriftError(
            f"There is no Dask scheduler at {arguments.scheduler} ({error}). Start one, or leave "
            "--scheduler out."
        ) from None
    with client:
        yield client
