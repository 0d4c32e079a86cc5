"""An XML reader with size limits, which keeps line numbers and records which parts were read."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NoReturn
from xml.parsers import expat

from ancon import AssetError, AssetFile, decode_text, suggest

MAX_BYTES = 2**22  # The largest robots in public collections take a twentieth of this.
MAX_ELEMENTS = 50_000
MAX_DEPTH = 200  # MJCF nests each body in its parent, and is read by recursion.
_MAX_NUMBER = 1e30  # Files write such numbers for "no limit".
_OPTIONAL = re.compile(r"\$\(optenv \w+ ([^)$]*)\)")  # Older xacro leaves these. Each stands for its default.
_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*>")


class Element:
    __slots__ = ("_attributes", "_read", "_used", "children", "file", "line", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], file: AssetFile, line: int) -> None:
        self.tag, self.file, self.line = tag, file, line
        self.children: list[Element] = []
        self._attributes = attributes
        self._read: set[str] = set()
        self._used = False

    def __contains__(self, name: str) -> bool:
        return name in self._attributes

    def fail(self, problem: str) -> NoReturn:
        raise AssetError(f"{self.file.path!r} cannot be read: on line {self.line}, <{self.tag}> {problem}")

    def all(self, *tags: str) -> list["Element"]:
        found = [child for child in self.children if child.tag in tags]
        for child in found:
            child._used = True
        return found

    def first(self, *tags: str) -> "Element":
        """The first such child, or an empty one."""
        for child in self.children:
            if child.tag in tags:
                child._used = True
                return child
        return Element(tags[0], {}, self.file, self.line)

    def skip(self, *names: str) -> None:
        """Mark attributes and children as read, so that they are not reported as left out."""
        self._read.update(names)
        for child in self.all(*names):
            child.children, child._read = [], set(child._attributes)

    def inherit(self, defaults: "Element") -> None:
        self._attributes = defaults._attributes | self._attributes

    def text(self, name: str, default: str | None = None) -> str:
        self._read.add(name)
        value = self._attributes.get(name, "").strip() or default
        if value is None:
            self.fail(f"has no {name}. Give it one.")
        return value

    def choice(self, name: str, options: Sequence[str], default: str | None = None) -> str:
        value = self.text(name, default)
        if value.lower() not in options:
            self.fail(f"has the {name} {value!r:.60}, which is none of {', '.join(options)}.{suggest(value, options)}")
        return value.lower()

    def numbers(self, name: str, *counts: int, default: Sequence[float] | None = None) -> Sequence[float]:
        text = _OPTIONAL.sub(r"\1", self.text(name, None if default is None else "")).strip()
        if not text and default is not None:
            return default
        try:
            values = [min(max(float(word), -_MAX_NUMBER), _MAX_NUMBER) for word in re.split(r",?\s+", text)]
        except ValueError:
            values = []
        if len(values) not in counts or any(map(math.isnan, values)):
            wanted = "a number" if counts == (1,) else f"{' or '.join(map(str, counts))} numbers with spaces between"
            fix = "Expand it with xacro first." if "$" in text else f"Give {wanted}, and points for decimals."
            self.fail(f"has {name}={text!r:.80}. {fix}")
        return values

    def number(self, name: str, default: float | None = None, *, least: float = -math.inf) -> float:
        (value,) = self.numbers(name, 1, default=None if default is None else [default])
        if value < least:
            self.fail(f"has {name}={value:g}. Give at least {least:g}.")
        return value

    def unread(self) -> Iterator[str]:
        """The attributes and children that no reader asked for, except attributes that are zero."""
        for name, value in self._attributes.items():
            if name not in self._read and ":" not in name and name != "xmlns" and value.strip(" 0.-"):
                yield f"{name} on <{self.tag}>"
        for child in self.children:
            yield from child.unread() if child._used else [f"<{child.tag}>"]


def read_xml(file: AssetFile) -> Element:
    with file.open() as stream:
        data = stream.read(MAX_BYTES + 1)
    top = Element("", {}, file, 0)
    stack, count, parser = [top], 0, expat.ParserCreate()

    def refuse(problem: str) -> NoReturn:
        raise AssetError(f"{file.path!r} cannot be read: {problem}") from None

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        if count > MAX_ELEMENTS or len(stack) > MAX_DEPTH:
            refuse(f"the limits are {MAX_ELEMENTS:,} elements, nested {MAX_DEPTH} deep. Split it into several robots.")
        if tag.startswith("xacro:"):
            refuse(f"line {parser.CurrentLineNumber} has <{tag:.60}>. Expand it with xacro first.")
        stack[-1].children.append(element := Element(tag, attributes, file, parser.CurrentLineNumber))
        stack.append(element)

    if len(data) > MAX_BYTES:
        refuse(f"it is larger than the limit of {MAX_BYTES:,} bytes. Keep meshes in files of their own.")
    if not data.strip():
        refuse("it is empty. Copy or export it again.")
    if data.startswith(b"version https://git-lfs"):
        refuse("it is a Git LFS pointer, not the robot. Run git lfs pull.")
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: stack.pop()
    # A type declaration could name other files, or expand a few bytes into millions.
    parser.StartDoctypeDeclHandler = lambda *what: what[3] and refuse("it declares entities. Write them out in full.")
    text = decode_text(data).rstrip("\0\x1a")
    try:
        parser.Parse(_DECLARATION.sub(r"\1", text, 1), True)  # Files often have blank lines before the declaration.
    except expat.ExpatError as error:
        refuse(f"its XML has a fault: {error}. Mend it there.")
    return top.children[0]
