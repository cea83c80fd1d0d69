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

# The limits on a model's file, which bound the time and the memory that reading it takes.
MOST_MEGABYTES = 20
MOST_LINKS = 1000
MOST_ELEMENTS = 200_000

_XACRO_FIX = (
    "This is an unexpanded xacro file. Give it a name that ends in .xacro, and it will be expanded."
)
_LINK_OR_JOINT = ("link", "joint")
# Text inside one of these URDF tags is a value in the wrong place, which would be lost.
_ATTRIBUTES_ONLY = ("origin", "axis", "limit", "dynamics", "mimic", "mass", "inertia")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)


@dataclass(eq=False)
class Node:
    """One XML element.

    Attributes:
        path: The file that it stands in.
        line: The line on which it begins.
        owner: The URDF link or joint that it stands in, such as "link 'rod'", or else empty.
        content: The text between its tags.
    """

    tag: str
    attributes: dict[str, str]
    path: Path
    line: int
    owner: str
    children: list["Node"] = field(default_factory=list)
    content: str = ""

    def descendants(self) -> Iterator["Node"]:
        """Yield every node inside this one, in the order of the file."""
        pending = self.children[::-1]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children[::-1]

    @property
    def place(self) -> str:
        """Where it stands, for the start of a message."""
        line = f"{self.path}, line {self.line}"
        return f"{line}, {self.owner}" if self.owner else line

    @property
    def part(self) -> str:
        """Its place in short, for a list of several."""
        return self.owner or f"line {self.line}"

    def refusal(self, message: str) -> FileError:
        """Build an error that points at this node."""
        return FileError(f"{self.place}: {message}")

    def every(self, tag: str) -> list["Node"]:
        """List the children that have this tag."""
        return [child for child in self.children if child.tag == tag]

    def inside(self, *tags: str) -> list["Node"]:
        """List the nodes that have one of these tags, at any depth."""
        return [node for node in self.descendants() if node.tag in tags]

    def optional(self, tag: str) -> "Node | None":
        """Return the child that has this tag, if there is one. Refuse a second."""
        found = self.every(tag)
        if len(found) > 1:
            raise found[1].refusal(f"<{self.tag}> has a second <{tag}>. Keep one.")
        return found[0] if found else None

    def required(self, tag: str) -> "Node":
        """Return the one child that has this tag, or refuse."""
        found = self.optional(tag)
        if found is None:
            raise self.refusal(f"<{self.tag}> has no <{tag}>. Add one.")
        return found

    def text(self, attribute: str) -> str:
        """Return an attribute's value. Refuse one that is missing, empty or unexpanded xacro."""
        value = self.attributes.get(attribute, "").strip()
        if not value:
            raise self.refusal(f'<{self.tag}> has no {attribute}. Add {attribute}="...".')
        if "${" in value or "$(" in value:
            raise self.refusal(f'<{self.tag}> has {attribute}="{value}". {_XACRO_FIX}')
        return value

    def vector(
        self, attribute: str, count: int, default: tuple[float, ...] = ()
    ) -> tuple[float, ...]:
        """Return an attribute's `count` finite numbers. Without a `default`, it is required."""
        if default and attribute not in self.attributes:
            return default
        text = self.text(attribute)
        words = text.split()
        if len(words) == count and all(map(_is_moderate_number, words)):
            return tuple(map(float, words))
        wanted = "one finite number"
        if count != 1:
            wanted = f"{count} finite numbers separated by spaces"
        if "," in text:
            wanted += ", with a decimal point and no commas"
        raise self.refusal(f'<{self.tag}> has {attribute}="{text}". Write {wanted}.')

    def number(self, attribute: str, default: float | None = None) -> float:
        """Return an attribute's one finite number. Without a `default`, it is required."""
        defaults = () if default is None else (default,)
        return self.vector(attribute, 1, defaults)[0]

    def quantity(self) -> float:
        """Return a number that is written as the attribute `value`, or else as the node's text."""
        attributes = {"value": self.content} | self.attributes
        return replace(self, attributes=attributes).number("value")

    def limit(self, attribute: str, default: float) -> float:
        """Return a limit. It is infinite where an exporter wrote infinity or a huge number."""
        text = self.attributes.get(attribute, "").strip().lower()
        is_infinite = text.lstrip("+-") in ("inf", "infinity")
        is_huge = _NUMBER.fullmatch(text) and not _is_moderate_number(text)
        if is_infinite or is_huge:
            return math.copysign(math.inf, float(text))
        return self.number(attribute, default)


def _is_moderate_number(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word)) and abs(float(word)) < LARGEST_VALUE


def without_comments(text: str) -> str:
    """Remove the comments, and keep every line's number.

    XML forbids "--" inside a comment, but ROS allows it.
    """
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def read_xml(path: Path, text: str | None = None) -> Node:
    """Return the root element of the file, or of `text` if that is given in its place."""
    if text is None:
        text = read_text(path, MOST_MEGABYTES)
    return _Parser(path, without_comments(text)).parse()


class _Parser:
    """Builds the nodes of one text, and checks the limits as it goes, so as to refuse at once."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        # XML allows nothing before its declaration, but people leave blank lines there.
        body = text.lstrip()
        self._skipped_lines = text.count("\n", 0, len(text) - len(body))
        self._body = body.encode()
        self._expat = expat.ParserCreate("utf-8")
        self._document = Node("", {}, path, 0, "")
        # The document, the root, one of its children, and so on down to the current node.
        self._open = [self._document]
        self._element_count = 0
        self._link_count = 0

    def parse(self) -> Node:
        """Return the root element."""
        parser = self._expat
        # The buffer holds the whole text, so that no number comes in two pieces.
        parser.buffer_text = True
        parser.buffer_size = len(self._body) + 1
        parser.StartElementHandler = self._start_element
        parser.EndElementHandler = lambda _: self._open.pop()
        parser.CharacterDataHandler = self._add_text
        parser.EntityDeclHandler = self._refuse_entity
        try:
            parser.Parse(self._body, True)
        except expat.ExpatError as error:
            raise FileError(
                f"{self._path}, line {error.lineno + self._skipped_lines}: this is not well-formed "
                f"XML ({expat.ErrorString(error.code)}). Check that the file is whole."
            ) from None
        return self._document.children[0]

    @property
    def _line(self) -> int:
        return self._expat.CurrentLineNumber + self._skipped_lines

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self._open[-1]
        owner = parent.owner
        is_child_of_root = len(self._open) == 2
        if is_child_of_root and tag in _LINK_OR_JOINT:
            owner = f"{tag} '{attributes.get('name', '')}'"
        if is_child_of_root and tag == "link":
            self._link_count += 1
        self._element_count += 1
        node = Node(tag, attributes, self._path, self._line, owner)
        if tag.startswith("xacro:"):
            raise node.refusal(f"found <{tag}>. {_XACRO_FIX}")
        if self._link_count > MOST_LINKS:
            raise node.refusal(
                f"the model is over the limit of {MOST_LINKS:,} links. Merge fixed links."
            )
        if self._element_count > MOST_ELEMENTS:
            raise node.refusal(
                f"the file is over the limit of {MOST_ELEMENTS:,} XML elements. Trim it."
            )
        parent.children.append(node)
        self._open.append(node)

    def _add_text(self, text: str) -> None:
        node = self._open[-1]
        node.content = f"{node.content} {text}".strip()
        if node.owner and node.tag in _ATTRIBUTES_ONLY and text.strip():
            raise node.refusal(
                f"<{node.tag}> holds the text {text.strip()[:30]!r}. URDF takes attributes, "
                'as in xyz="0 0 1".'
            )

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise FileError(
            f"{self._path}, line {self._line}: XML entities such as '{name}' are not accepted. "
            "Write the values out and remove the DOCTYPE."
        )
