"""Whole texts, set in lines. Measuring and drawing both go through here, so they agree."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from ancon import ArgumentError, Time, check
from ancon_scene import BitmapFont
from ancon_ui._library import AssetCache
from ancon_ui._text.font import CellFont, Face, Font
from ancon_ui._text.paragraph import Line, Paragraph
from ancon_ui._text.recent import RecentCache

OneFont: TypeAlias = Font | BitmapFont | str
FontLike: TypeAlias = OneFont | Sequence[OneFont]
MAX_LENGTH = 100_000  # Characters, which take a second or two to set.
_KEPT = 2 * MAX_LENGTH  # Characters' worth of shaped text, at most.
_SHORT = 32  # Characters. Shorter text is cached only when it is painted a second time, since most never is.
_MAX_PAINTED = 4096
_NEW_LINE = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def check_string(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise ArgumentError(f"{what} must be a string, not {value!r}. Use str(), or an f-string.")
    if len(value) > MAX_LENGTH:
        raise ArgumentError(f"{what} has {len(value):,} characters, and the most is {MAX_LENGTH:,}. Show a part.")
    return value


def check_font(value: object, what: str) -> OneFont | tuple[OneFont, ...]:
    if isinstance(value, list | tuple) and value:
        return tuple(_one_font(each, what) for each in value)
    return _one_font(value, what)


def _one_font(value: object, what: str) -> OneFont:
    if isinstance(value, os.PathLike):
        return check.text(os.fspath(value), what)
    if not isinstance(value, Font | BitmapFont | str):
        raise ArgumentError(f"{what} must be a Font, a BitmapFont, a font's path or a list of those, not {value!r}.")
    return value


def one_line(text: str) -> str:
    """With line ends and tabs as spaces, and no other control characters."""
    return _printable(_NEW_LINE.sub(" ", text).replace("\t", " "))


def several_lines(text: str) -> str:
    """As `one_line`, but each line end becomes a line feed."""
    return "\n".join(map(one_line, _NEW_LINE.split(text)))


def _printable(text: str) -> str:
    return text if text.isprintable() else _SURROGATE.sub("\ufffd", _UNPRINTABLE.sub("", text))


def height(lines: list[Line], faces: tuple[Face, ...], spacing: float) -> float:
    """In ems."""
    return faces[0]._height * (1 + (len(lines) - 1) * spacing)


class Typesetter:
    def __init__(self, library: AssetCache, time: Time) -> None:
        self._library = library
        # A label is measured and painted within a frame. The parts of a longer text are wanted again when it grows.
        self._labels: RecentCache[Paragraph] = RecentCache(time, _KEPT, brief=True)
        self._parts: RecentCache[Paragraph] = RecentCache(time, _KEPT)
        self._blocks: RecentCache[list[Line]] = RecentCache(time, _KEPT, brief=True)
        self._painted: set[str] = set()  # Recent short texts.
        self._recurring: RecentCache[Paragraph] = RecentCache(time, _MAX_PAINTED * 8)

    @cached_property
    def _default(self) -> tuple[Face, ...]:
        return (Font.default(),)

    def faces(self, font: FontLike | None) -> tuple[Face, ...]:
        """The fonts in the order in which they are tried. The default font comes last."""
        if font is None:
            return self._default
        given = (font,) if isinstance(font, Font | BitmapFont | str) else font
        loaded = [self._library.load(each, Font) if isinstance(each, str) else each for each in given]
        return (*[each if isinstance(each, Font) else CellFont(each) for each in loaded], *self._default)

    def preload(self, font: FontLike | None) -> None:
        """Load the fonts now, so that a wrong path raises where it was given."""
        if font is not None:
            self.faces(font)

    def paragraph(self, text: str, faces: tuple[Face, ...]) -> Paragraph:
        return _kept(self._labels, text, faces)

    def lines(self, text: str, faces: tuple[Face, ...], width: float, *, once: bool = False) -> list[Line]:
        """`width` is in ems. `once` says that the caller does not expect to ask again."""
        if text.isprintable():  # One paragraph, with nothing to clean.
            if once and len(text) < _SHORT:
                return self._short(text, faces).wrapped(width)
            return _kept(self._labels, text, faces).wrapped(width)
        key = text, faces, width
        lines = self._blocks.get(key)
        if lines is None:
            parts = [part if part.isprintable() else _printable(part.expandtabs(4)) for part in _NEW_LINE.split(text)]
            lines = [line for part in parts for line in _kept(self._parts, part, faces).wrapped(width)]
            self._blocks.add(key, lines, len(text))
        return lines

    def _short(self, text: str, faces: tuple[Face, ...]) -> Paragraph:
        if text in self._painted:
            return _kept(self._recurring, text, faces)
        if len(self._painted) == _MAX_PAINTED:
            self._painted.clear()
        self._painted.add(text)
        return self._labels.get((text, faces)) or Paragraph(text, faces)


def _kept(cache: RecentCache[Paragraph], text: str, faces: tuple[Face, ...]) -> Paragraph:
    key = text, faces
    return cache.get(key) or cache.add(key, Paragraph(text, faces), len(text))
