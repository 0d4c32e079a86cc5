"""Colour look-up tables, and the .cube files that grading programs write."""

import math
from typing import NoReturn, Self

import numpy as np

from ancon import AnyArray, App, ArgumentError, ArrayLike, Asset, AssetError, AssetFile, Floats, check, freeze, suggest

MAX_CUBE_SIDE = 129  # 34 MB on the GPU. Grading programs write 17, 33 or 65.
MAX_CURVE_LENGTH = 65536  # The format's own limit.
_RESAMPLED = 4096  # Steps in a curve that a file gives over another range than 0 to 1.
_NUMBERS_AFTER = {
    "LUT_1D_SIZE": 1,
    "LUT_3D_SIZE": 1,
    "DOMAIN_MIN": 3,
    "DOMAIN_MAX": 3,
    "LUT_1D_INPUT_RANGE": 2,
    "LUT_3D_INPUT_RANGE": 2,
}
_UNCHANGED = np.indices((2, 2, 2)).transpose(1, 2, 3, 0)


class ColorLut(Asset):
    """A look-up table (LUT) for `ColorGrading`, from sRGB to sRGB. Load one with `app.assets.load(path, ColorLut)`.

    Args:
        cube: (n, n, n, 3): the result for evenly spaced colours, indexed by red, green and blue.
        curves: (m, 3): what each channel is mapped through first.
    """

    __slots__ = ("_cube", "_curves", "_version", "name")

    def __init__(self, cube: ArrayLike, *, curves: ArrayLike | None = None, name: str = "ColorLut") -> None:
        self.name = check.text(name, "A colour table's name")
        """What errors call it."""
        self._cube = freeze(check.array(cube, f"The cube of {name!r}", (None, None, None, 3)))
        sides = self._cube.shape[:3]
        if len(set(sides)) > 1 or not 2 <= sides[0] <= MAX_CUBE_SIDE:
            raise ArgumentError(f"The cube of {name!r} must have equal sides of 2 to {MAX_CUBE_SIDE}, not {sides}.")
        self._curves = None if curves is None else freeze(check.array(curves, f"The curves of {name!r}", (None, 3)))
        if self._curves is not None:
            check.integer(len(self._curves), f"The length of the curves of {name!r}", least=2, most=MAX_CURVE_LENGTH)
        self._version = 0

    def __repr__(self) -> str:
        return f"<ColorLut {self.name!r}: {len(self._cube)} a side>"

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /) -> Self:
        """Read a .cube file, of Adobe's kind or DaVinci Resolve's: a 3D table, a 1D table, or both."""
        cube, curves = _CubeFile(file).tables()
        return cls(cube, curves=curves, name=file.path)

    def reload(self, fresh: Self, app: App) -> None:
        self._cube, self._curves = fresh._cube, fresh._curves
        self._version += 1

    @property
    def cube(self) -> Floats:
        """(n, n, n, 3), by red, green and blue; frozen."""
        return self._cube

    @property
    def curves(self) -> Floats | None:
        """(m, 3), or None; frozen."""
        return self._curves

    @property
    def version(self) -> int:
        """Advances when it is reloaded."""
        return self._version


class _CubeFile:
    def __init__(self, file: AssetFile) -> None:
        self._path, self._lines = file.path, file.read_text().splitlines()
        self._header: dict[str, list[float]] = {}
        self._first = len(self._lines)  # The index of the first row of numbers.
        for index, line in enumerate(self._lines):
            word, *rest = line.partition("#")[0].split() or [""]
            if word and word[0] in "0123456789+-.":
                self._first = index
                break
            if word:
                self._read_keyword(index, word.upper(), rest)

    def tables(self) -> tuple[AnyArray, AnyArray | None]:
        """Ranges are folded into the curves, so that both tables take 0 to 1."""
        length, side = self._size("LUT_1D_SIZE", MAX_CURVE_LENGTH), self._size("LUT_3D_SIZE", MAX_CUBE_SIDE)
        if not (length or side):
            raise AssetError(f"{self._path!r} has no LUT_3D_SIZE or LUT_1D_SIZE line. Export it as a .cube file.")
        rows = self._rows(length + side**3)
        cube = rows[length:].reshape(side, side, side, 3).transpose(2, 1, 0, 3) if side else _UNCHANGED
        curves = rows[:length] if length else None
        if length and (limits := self._range("LUT_1D_INPUT_RANGE", has_domain=True)) is not None:
            wanted, known = np.linspace(0, 1, _RESAMPLED), np.linspace(limits[0], limits[1], length)
            curves = np.column_stack([np.interp(wanted, known[:, part], rows[:length, part]) for part in range(3)])
        if side and (limits := self._range("LUT_3D_INPUT_RANGE", has_domain=not length)) is not None:
            curves = ((np.array([[0], [1]]) if curves is None else curves) - limits[0]) / (limits[1] - limits[0])
        return cube, curves

    def _read_keyword(self, index: int, word: str, rest: list[str]) -> None:
        if word in _NUMBERS_AFTER and word not in self._header:
            self._header[word] = self._numbers(index, rest, _NUMBERS_AFTER[word])
        elif word in self._header:
            self._refuse(index, f"{word} is given twice. Keep one.")
        elif word in ("LUT_IN_VIDEO_RANGE", "LUT_OUT_VIDEO_RANGE"):
            self._refuse(index, "it is made for video levels. Export it with full (data) levels.")
        elif word != "TITLE":
            hint = suggest(word, ["TITLE", *_NUMBERS_AFTER])
            self._refuse(index, f"{word[:40]!r} is no keyword of a .cube file. Begin a comment with #.{hint}")

    def _size(self, word: str, most: int) -> int:
        [size] = self._header.get(word, [0])
        if word in self._header and not (size == int(size) and 2 <= size <= most):
            raise AssetError(f"{self._path!r} has {word} {size:g}. Export it with a size from 2 to {most}.")
        return int(size)

    def _range(self, word: str, *, has_domain: bool) -> AnyArray | None:
        """(2, 3): the least and the greatest input. None if those are 0 and 1."""
        header = self._header
        limits = np.array([header.get("DOMAIN_MIN", [0] * 3), header.get("DOMAIN_MAX", [1] * 3)], float)
        if word in header or not has_domain:
            limits[:] = np.array(header.get(word, (0, 1)))[:, None]
        if (limits[0] >= limits[1]).any():
            raise AssetError(f"{self._path!r} has an input range from {limits[0]} to {limits[1]}. It must rise.")
        return None if (limits == ((0,), (1,))).all() else limits

    def _rows(self, count: int) -> AnyArray:
        lines, rows = self._lines[self._first :], np.zeros((0, 3), np.float32)
        try:
            rows = np.loadtxt(lines, np.float32, ndmin=2) if lines else rows
            sound = rows.shape[1] == 3 and np.isfinite(rows).all()
        except ValueError:
            sound = False
        if not sound:  # Reading each line is slow, and finds the one to name.
            split = ((index, line.partition("#")[0].split()) for index, line in enumerate(lines, self._first))
            rows = np.array([self._numbers(index, words, 3) for index, words in split if words], np.float32)
        if len(rows) != count:
            raise AssetError(
                f"{self._path!r} has {len(rows):,} rows of colours, and its size calls for {count:,}. Export it again."
            )
        return rows

    def _numbers(self, index: int, words: list[str], count: int) -> list[float]:
        try:
            numbers = [float(word) for word in words]
        except ValueError:
            numbers = []
        if len(numbers) != count or not all(math.isfinite(number) and abs(number) < 1e30 for number in numbers):
            wanted = "one number" if count == 1 else f"{count} numbers with spaces between them"
            self._refuse(index, f"{' '.join(words)[:60]!r} must be {wanted}. Decimals take a point, as in 0.5.")
        return numbers

    def _refuse(self, index: int, reason: str) -> NoReturn:
        raise AssetError(f"{self._path!r}, line {index + 1}: {reason}")
