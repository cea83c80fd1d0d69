"""A hook for MkDocs, which adds the reference pages from the public names and the commands' own
help.
"""

import contextlib
import inspect
import io
import re
import typing

from mkdocs.structure.files import File

import affinedrift_pin as ad
from affinedrift_pin.cli.main import main


def returned_classes(calls):
    """The package's classes that the calls return, and in turn those that their public members
    give.
    """
    found, waiting = [], [call.__annotations__.get("return") for call in calls]
    while waiting:
        kind = waiting.pop(0)
        waiting += typing.get_args(kind)
        if inspect.isclass(kind) and kind.__module__.startswith(ad.__name__) and kind not in found:
            found.append(kind)
            waiting += [
                hint for name, hint in kind.__annotations__.items() if not name.startswith("_")
            ]
            members = [
                getattr(x, "fget", x)
                for name, x in inspect.getmembers(kind)
                if not name.startswith("_")
            ]
            waiting += [getattr(member, "__annotations__", {}).get("return") for member in members]
    return found


def entries(objects):
    return "\n\n".join(f"::: {item.__module__}.{item.__name__}" for item in objects)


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
        "calls.md": f"# Calls\n\nEach is an attribute of `import affinedrift_pin as ad`.\n\n{entries(calls)}",
        "classes.md": f"# Results and errors\n\nThese are what the calls return and raise.\n\n{entries(classes)}",
        "commands.md": "# Commands\n\n"
        + "\n".join(f"## {x}\n\n```\n{help_of(x)}```\n" for x in commands),
    }
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files
