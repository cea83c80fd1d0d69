"""XML as a tree whose nodes remember their line, so that a refusal can point at it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.parsers import expat

from ...core.arrays import LARGEST_VALUE
from ...core.errors import FileError
from ...core.files import read_text

MOST_MEGABYTES = 20
MOST_LINKS = 1000
MOST_ELEMENTS = 200_000

XACRO_FIX = (
    "This is an unexpanded xacro file. Give it a name that ends in .xacro, and it will be expanded."
)
_ATTRIBUTES_ONLY = ("origin", "axis", "limit", "dynamics", "mimic", "mass", "inertia")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


@dataclass(eq=False)
class Node:
    """`owner` names the link or joint that the node stands in."""

    tag: str
    attributes: dict[str, str]
    path: Path
    line: int
    owner: str
    children: list["Node"] = field(default_factory=list)
    #: The text between its tags.
    content: str = ""

    def descendants(self) -> Iterator["Node"]:
        pending = self.children[::-1]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children[::-1]

    def quantity(self) -> float:
        """A number that is written as its text, or as its value attribute."""
        return replace(self, attributes={"value": self.content, **self.attributes}).number("value")

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}" + (f", {self.owner}" if self.owner else "")

    @property
    def part(self) -> str:
        """Its place in short, for a list of several."""
        return self.owner or f"line {self.line}"

    def refusal(self, message: str) -> FileError:
        return FileError(f"{self.place}: {message}")

    def every(self, tag: str) -> list["Node"]:
        return [child for child in self.children if child.tag == tag]

    def optional(self, tag: str) -> "Node | None":
        found = self.every(tag)
        if len(found) > 1:
            raise found[1].refusal(f"<{self.tag}> has a second <{tag}>. Keep one.")
        return found[0] if found else None

    def required(self, tag: str) -> "Node":
        found = self.optional(tag)
        if found is None:
            raise self.refusal(f"<{self.tag}> has no <{tag}>. Add one.")
        return found

    def text(self, attribute: str) -> str:
        value = self.attributes.get(attribute, "").strip()
        if not value:
            raise self.refusal(f'<{self.tag}> has no {attribute}. Add {attribute}="...".')
        if "${" in value or "$(" in value:
            raise self.refusal(f'<{self.tag}> has {attribute}="{value}". {XACRO_FIX}')
        return value

    def vector(
        self, attribute: str, count: int, default: tuple[float, ...] = ()
    ) -> tuple[float, ...]:
        if default and attribute not in self.attributes:
            return default
        text = self.text(attribute)
        words = text.split()
        if (
            len(words) == count
            and all(_NUMBER.fullmatch(word) for word in words)
            and _moderate(words)
        ):
            return tuple(float(word) for word in words)
        wanted = (
            "one finite number" if count == 1 else f"{count} finite numbers separated by spaces"
        )
        commas = ", with a decimal point and no commas" if "," in text else ""
        raise self.refusal(f'<{self.tag}> has {attribute}="{text}". Write {wanted}{commas}.')

    def number(self, attribute: str, default: float | None = None) -> float:
        return self.vector(attribute, 1, () if default is None else (default,))[0]

    def limit(self, attribute: str, default: float) -> float:
        """A number for which exporters also write infinity, or the largest float, to mean "none"."""
        text = self.attributes.get(attribute, "").strip().lower()
        if text.lstrip("+-") in ("inf", "infinity") or (
            _NUMBER.fullmatch(text) and not _moderate([text])
        ):
            return math.copysign(math.inf, float(text))
        return self.number(attribute, default)


def _moderate(words: list[str]) -> bool:
    return all(abs(float(word)) < LARGEST_VALUE for word in words)


def without_comments(text: str) -> str:
    """XML forbids "--" inside a comment, but ROS allows it. Lines keep their numbers."""
    return re.sub(
        r"<!--.*?(-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.S
    )


def read_xml(path: Path, text: str | None = None) -> Node:
    """The root element of the file, or of `text`.

    Limits are checked while reading, so that a refusal comes at once.
    """
    text = without_comments(read_text(path, MOST_MEGABYTES) if text is None else text)
    body = text.lstrip()
    skipped_lines = text[: len(text) - len(body)].count("\n")
    parser = expat.ParserCreate("utf-8")
    stack = [Node("", {}, path, 0, "")]
    elements = links = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements, links
        top_level = len(stack) == 2 and tag in ("link", "joint")
        owner = f"{tag} '{attributes.get('name', '')}'" if top_level else stack[-1].owner
        node = Node(tag, attributes, path, parser.CurrentLineNumber + skipped_lines, owner)
        elements += 1
        links += top_level and tag == "link"
        if tag.startswith("xacro:"):
            raise node.refusal(f"found <{tag}>. {XACRO_FIX}")
        if links > MOST_LINKS:
            raise node.refusal(
                f"the model is over the limit of {MOST_LINKS:,} links. Merge fixed links."
            )
        if elements > MOST_ELEMENTS:
            raise node.refusal(
                f"the file is over the limit of {MOST_ELEMENTS:,} XML elements. Trim it."
            )
        stack[-1].children.append(node)
        stack.append(node)

    def refuse_entity(name: str, *_: object) -> None:
        raise FileError(
            f"{path}, line {parser.CurrentLineNumber + skipped_lines}: XML entities such as "
            f"'{name}' are not accepted. Write the values out and remove the DOCTYPE."
        )

    def take_text(text: str) -> None:
        stack[-1].content = f"{stack[-1].content} {text}".strip()
        if (
            text.strip()
            and stack[-1].tag in _ATTRIBUTES_ONLY
            and len(stack) > 2
            and stack[2].tag in ("link", "joint")
        ):
            raise stack[-1].refusal(
                f"<{stack[-1].tag}> holds the text {text.strip()[:30]!r}. URDF takes attributes, "
                'as in xyz="0 0 1".'
            )

    # so that no number comes in two pieces
    parser.buffer_text = True
    parser.buffer_size = len(body.encode()) + 1
    parser.CharacterDataHandler = take_text
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(body.encode(), True)
    except expat.ExpatError as error:
        raise FileError(
            f"{path}, line {error.lineno + skipped_lines}: this is not well-formed XML "
            f"({expat.ErrorString(error.code)}). Check that the file is whole."
        ) from None
    return stack[0].children[0]
