"""GLSL, read far enough to follow its includes and know its uniforms."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Self

from ancon import App, Asset, AssetFile, AssetNotFoundError, check
from ancon_scene._assets.watching import notify_watchers
from ancon_scene._errors import ShaderError

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|(\Z))", re.DOTALL)
_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"\s*')
_UNIFORM = re.compile(
    r"\buniform\s+(?:layout\s*\([^)]*\)\s*)?(?:(?:lowp|mediump|highp)\s+)?(\w+)\b\s*(\[[^\]]*\])?\s*(\w[^;]*);"
)
_DECLARATOR = re.compile(r"\s*(\w+)\s*(\[[^\]]*\])?")
_BUFFER = re.compile(r"\bbuffer\s+(\w+)\s*\{")
_BLOCK = re.compile(r"(layout\s*\([^)]*\bbinding\b[^)]*\)\s*)?\buniform\s+(\w+)\s*\{")
_MAX_INCLUDE_DEPTH = 32
_MAX_BYTES = 2**22  # In one file: a hundred thousand lines, which no driver would compile soon.


class SourceLine(NamedTuple):
    """A line of GLSL, and where it was written."""

    text: str
    """With its comments blanked."""
    file: str
    """The path, or the shader's name."""
    number: int
    """From 1."""


class Uniform(NamedTuple):
    """What a shader declares: a GLSL type, or "buffer" for a storage block."""

    type: str
    """Such as "vec3"."""
    is_array: bool
    """Whether it is declared with brackets."""
    length: int | None = None
    """Of an array, if it is written as a plain number."""


class Shader(Asset):
    """A fragment stage and, optionally, a vertex stage, in GLSL 4.50 with no `#version` line needed.

    Give the text, or load files with `app.assets.load("water.frag", Shader, vertex="water.vert")`.
    `#include "file"` is relative to the including file, and `#include <ancon/...>` brings in the
    engine's vertex, surface, sky or post functions. Each file is included once.
    """

    __slots__ = ("_fragment", "_uniforms", "_version", "_vertex", "name")

    def __init__(
        self, fragment: str | AssetFile, vertex: str | AssetFile | None = None, *, name: str = "Shader"
    ) -> None:
        self.name = check.text(name, "A shader's name")
        """What errors call it."""
        self._version = 0
        self._fragment = _read(fragment, f"{name} (fragment)")
        self._vertex = None if vertex is None else _read(vertex, f"{name} (vertex)")
        code = "\n".join(line.text for line in (*self._fragment, *(self._vertex or ())))
        for binding, block in _BLOCK.findall(code):
            if not binding:  # Without a binding it would read the engine's block 0. With one, raw GL may fill it.
                raise ShaderError(
                    f"{name} has the uniform block {block!r}, which a material cannot fill. "
                    "Declare its members as plain uniforms, or make it a buffer block."
                )
        self._uniforms = dict(_declarations(code))

    def __repr__(self) -> str:
        return f"<Shader {self.name!r}>"

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, *, vertex: str | None = None) -> Self:
        """Read the fragment stage from `file`, and the vertex stage from the asset path `vertex`."""
        return cls(file, None if vertex is None else app.assets.find(vertex), name=file.path)

    def reload(self, fresh: Self, app: App) -> None:
        self._fragment, self._vertex, self._uniforms = fresh._fragment, fresh._vertex, fresh._uniforms
        self._version += 1
        notify_watchers(self)

    def save_state(self) -> dict[str, Any]:
        fragment, vertex = (stage and "\n".join(line.text for line in stage) for stage in (self.fragment, self.vertex))
        return {"name": self.name, "fragment": fragment, "vertex": vertex}

    @property
    def version(self) -> int:
        """Advances when it is reloaded."""
        return self._version

    @property
    def fragment(self) -> tuple[SourceLine, ...]:
        """The fragment stage, with its own includes in place and comments blanked."""
        return self._fragment

    @property
    def vertex(self) -> tuple[SourceLine, ...] | None:
        """The vertex stage in the same form, or None for the engine's."""
        return self._vertex

    @property
    def uniforms(self) -> Mapping[str, Uniform]:
        """What a `Material` can set, by name."""
        return MappingProxyType(self._uniforms)


def _read(source: str | AssetFile, name: str) -> tuple[SourceLine, ...]:
    if isinstance(source, AssetFile):
        lines = tuple(_lines(_text(source), source.path, source, {source}, 0))
        if not any(line.text.strip() for line in lines):
            raise ShaderError(f"{source.path} holds no code. Write the shader, or save the file again.")
        return lines
    if not re.search(r"[{#]", check.text(source, "A shader's source")):
        raise ShaderError(f"Shader() takes GLSL text, not {source!r}. For a file, use app.assets.load(path, Shader).")
    return tuple(_lines(source.removeprefix("\ufeff").replace("\r\n", "\n"), name, None, set(), 0))


def _text(file: AssetFile) -> str:
    with file.open() as stream:
        if len(stream.read(_MAX_BYTES + 1)) > _MAX_BYTES:
            raise ShaderError(f"{file.path} is past the limit of {_MAX_BYTES:,} bytes. Put its data in a buffer.")
    return file.read_text()


def _lines(text: str, name: str, file: AssetFile | None, seen: set[AssetFile], depth: int) -> Iterator[SourceLine]:
    def blank(comment: re.Match[str]) -> str:
        if comment[1] is not None:
            number = text.count("\n", 0, comment.start()) + 1
            raise ShaderError(f"{name}, line {number}: this comment never ends. Close it with */.")
        return " " + "\n" * comment[0].count("\n")

    # Drivers disagree on characters outside ASCII, even in comments, so none reaches them.
    code = _COMMENT.sub(blank, text).replace("\xa0", " ")
    for number, line in enumerate(code.split("\n"), 1):
        where = f"{name}, line {number}"
        if include := _INCLUDE.fullmatch(line):
            if file is None:
                raise ShaderError(f"{where}: text cannot include a file. Load the shader with app.assets.load().")
            if depth == _MAX_INCLUDE_DEPTH:
                raise ShaderError(f"{where}: includes may nest only {_MAX_INCLUDE_DEPTH} deep. Flatten them.")
            try:
                included = file.sibling(include[1])
            except AssetNotFoundError as error:
                raise ShaderError(f"{where}: {error}") from None
            if included not in seen:
                seen.add(included)
                yield from _lines(_text(included), included.path, included, seen, depth + 1)
        elif stray := re.search(r"[^\t\f\v -~]", line):
            raise ShaderError(f"{where}: GLSL has no character {stray[0]!r}. Retype it, or put it in a comment.")
        elif not re.match(r"\s*#\s*version\b", line):
            yield SourceLine(line, name, number)


def _declarations(code: str) -> Iterator[tuple[str, Uniform]]:
    for kind, brackets, declarators in _UNIFORM.findall(code):
        depth, bare = 0, ""
        for piece in re.split(r"([(){}])", declarators):  # Commas inside initialisers do not separate declarations.
            depth += (piece in ("(", "{")) - (piece in (")", "}"))
            bare += "" if depth else piece
        for declarator in filter(None, map(_DECLARATOR.match, bare.split(","))):
            size = (brackets or declarator[2] or "").strip("[] \t\n")
            length = int(size) if re.fullmatch(r"[1-9]\d{0,8}", size) else None
            yield (
                declarator[1],
                Uniform(re.sub(r"^(mat(\d))x\2$", r"\1", kind), bool(brackets or declarator[2]), length),
            )
    for name in _BUFFER.findall(code):
        yield name, Uniform("buffer", is_array=False)
