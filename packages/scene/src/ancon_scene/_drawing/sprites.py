"""Parts of textures: sprites, and the glyphs of bitmap fonts."""

import math
import os
import reprlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ancon import App, ArgumentError, Asset, AssetFile, Vec2Like, Vec4Like, check, vec2, vec4
from ancon_scene._assets.texture import RenderTexture, Texture
from ancon_scene._assets.watching import notify_watchers

_ASCII = "".join(map(chr, range(32, 128)))
MAX_CELLS = 2**16  # Of one grid. Each is an object, and a sheet of 4,096 texels a side has this many cells of 16.


def _texture(value: Any, what: str) -> Texture | RenderTexture:
    if not isinstance(value, Texture | RenderTexture):
        hint = " Load it: app.assets.load(path, Texture)." if isinstance(value, str | os.PathLike) else ""
        raise ArgumentError(f"{what} must be a Texture or a RenderTexture, not {reprlib.repr(value)}.{hint}")
    return value


class Sprite(Asset):
    """A part of a texture, for `SpriteRenderer` and `Draw.sprite`.

    Args:
        region: (x, y, width, height) in texels from the top left. By default, all of it.
        pivot: The point that is placed and turned about: (0, 0) is the top left, and (0.5, 0.5) the middle.
    """

    __slots__ = ("_numbers", "_pivot", "_region", "_texture")

    texture: check.Field[Texture | RenderTexture] = check.Field(_texture, then="_changed")
    """What it is cut from."""
    region = check.Field(check.vec4, then="_changed")
    """(x, y, width, height) in texels from the top left."""
    pivot = check.Field(check.vec2, then="_changed")
    """The point that is placed: (0, 0) is the top left, and (1, 1) the bottom right."""

    def __init__(
        self, texture: Texture | RenderTexture, region: Vec4Like | None = None, *, pivot: Vec2Like = (0, 0)
    ) -> None:
        self._texture = _texture(texture, "Sprite.texture")
        self._pivot = vec2()
        self.region, self.pivot = (0, 0, *texture.size) if region is None else region, pivot

    @classmethod
    def grid(
        cls,
        texture: Texture | RenderTexture,
        size: tuple[int, int],
        *,
        pivot: Vec2Like = (0.5, 0.5),
        margin: int = 0,
        spacing: int = 0,
    ) -> list[Self]:
        """Cut a sheet into cells of `size` texels, row by row.

        `margin` texels lie above and to the left of the first cell, and `spacing` between neighbours.
        """
        sheet = _texture(texture, "The sheet").size
        sides = check.array(size, "The size of a cell", (2,), int).tolist()
        width, height = (check.integer(side, "Each side of a cell", least=1) for side in sides)
        margin, spacing = check.integer(margin, "margin", least=0), check.integer(spacing, "spacing", least=0)
        lefts = range(margin, sheet[0] - width + 1, width + spacing)
        tops = range(margin, sheet[1] - height + 1, height + spacing)
        if not 0 < len(lefts) * len(tops) <= MAX_CELLS:
            raise ArgumentError(
                f"{texture!r} holds {len(lefts) * len(tops):,} cells of {width} x {height}, and a grid has from 1 to "
                f"{MAX_CELLS:,}. Give the size of one cell in texels."
            )
        return [cls(texture, (x, y, width, height), pivot=pivot) for y in tops for x in lefts]

    def _changed(self) -> None:
        self._numbers: tuple[float, ...] = (*self.region, *self._pivot)
        notify_watchers(self)


class BitmapFont(Asset):
    """A font whose glyphs lie in an even grid, for `Draw.text`.

    Load one with `app.assets.load("font.png", BitmapFont, columns=16)`.

    Args:
        columns: Cells across the texture.
        characters: The character in each cell, row by row. By default, ASCII from the space on.
        advance: Texels from one character to the next. By default, a cell's width.
    """

    __slots__ = ("_advance", "_cell", "_characters", "_columns", "_numbers", "texture")

    def __init__(
        self, texture: Texture, *, columns: int = 16, characters: str = _ASCII, advance: float | None = None
    ) -> None:
        self.texture = check.instance(texture, "A font's texture", Texture)
        """The sheet of glyphs."""
        self._columns = check.integer(columns, "columns", least=1)
        if not check.text(characters, "characters"):
            raise ArgumentError("A bitmap font needs characters. Give the one in each cell, row by row.")
        self._characters = characters
        self._numbers = {character: number for number, character in enumerate(characters)}
        self._cell = texture.size[0] / columns, texture.size[1] / math.ceil(len(characters) / columns)
        self._advance = self._cell[0] if advance is None else check.number(advance, "advance", above=0)

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, **options: Any) -> Self:
        """Read the grid from an image. The options are the constructor's."""
        return cls(app.assets.load(file, Texture, filter="nearest", mipmaps=False, wrap="clamp"), **options)

    def save_state(self) -> dict[str, Any]:
        return super().save_state() | {"columns": self._columns, "characters": self._characters}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Does nothing, since the constructor has taken every value."""

    @classmethod
    def default(cls) -> Self:
        """The small ASCII font that comes with Pillow, in cells of 6 by 11."""
        from PIL import Image, ImageDraw, ImageFont

        sheet = Image.new("L", (16 * 6, 6 * 11))
        pen, font = ImageDraw.Draw(sheet), ImageFont.load_default_imagefont()
        for number, character in enumerate(_ASCII):
            pen.text((number % 16 * 6, number // 16 * 11), character, 255, font)
        coverage = np.asarray(sheet)
        return cls(Texture(np.dstack((np.full_like(coverage, 255), coverage)), filter="nearest", mipmaps=False))

    @property
    def cell(self) -> vec2:
        """The size of one glyph's cell, in texels."""
        return vec2(*self._cell)

    @property
    def advance(self) -> float:
        """Texels from one character to the next."""
        return self._advance

    def region(self, character: str) -> vec4 | None:
        """A character's (x, y, width, height) in the texture: the question mark's if it lacks it, or else None."""
        number = self._numbers.get(character, self._numbers.get("?"))
        if number is None:
            return None
        row, column = divmod(number, self._columns)
        return vec4(column * self._cell[0], row * self._cell[1], *self._cell)

    def measure(self, text: str, scale: float = 1.0) -> vec2:
        """The size in pixels that `Draw.text` fills."""
        lines = _lines(text)
        longest = max(map(len, lines))
        width = (longest - 1) * self._advance + self._cell[0] if longest else 0
        return vec2(width, len(lines) * self._cell[1]) * check.number(scale, "scale", above=0)

    def _glyphs(self, text: str) -> list[tuple[float, float, vec4]]:
        """The top left of each, in texels from that of the text, and its region."""
        return [
            (column * self._advance, row * self._cell[1], region)
            for row, line in enumerate(_lines(text))
            for column, character in enumerate(line)
            if character != " " and (region := self.region(character)) is not None
        ]


def _lines(text: str) -> list[str]:
    return check.text(text, "The text").replace("\r\n", "\n").expandtabs(4).split("\n")
