"""Pictures and text on the window, gathered into as few meshes as their order allows."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

from ancon import AnyArray, App, ArgumentError, Asset, AssetFile, Vec2Like, Vec4Like, check, vec2, vec4
from ancon_scene._assets.material import Material
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.shader import Shader
from ancon_scene._assets.texture import RenderTexture, Texture, TextureMap

_CORNERS = np.array(((0, 0), (0, 1), (1, 1), (1, 0)), np.float32)
_SHEET = "ancon_premultiplied_sheet"
_ASCII = "".join(map(chr, range(32, 128)))


class Sprite(Asset):
    """A part of a texture, for `Draw.sprite`.

    Args:
        region: (x, y, width, height) in texels from the top left. By default, all of it.
        pivot: The point that is placed and turned about: (0, 0) is the top left, and (0.5, 0.5) the middle.
    """

    __slots__ = ("_pivot", "_region", "texture")

    region = check.Field(check.vec4)
    """(x, y, width, height) in texels from the top left."""
    pivot = check.Field(check.vec2)
    """The point that is placed: (0, 0) is the top left, and (1, 1) the bottom right."""

    def __init__(
        self, texture: Texture | RenderTexture, region: Vec4Like | None = None, *, pivot: Vec2Like = (0, 0)
    ) -> None:
        self.texture = TextureMap(texture).texture
        """What it is cut from."""
        self.region, self.pivot = (0, 0, *texture.size) if region is None else region, pivot

    def _quad(self, position: Vec2Like, size: Vec2Like | None, degrees: float) -> tuple[AnyArray, AnyArray]:
        x, y, width, height = self.region
        extent = (width, height) if size is None else tuple(check.vec2(size, "The size"))
        angle = math.radians(check.number(degrees, "The rotation"))
        turn = np.array(((math.cos(angle), -math.sin(angle)), (math.sin(angle), math.cos(angle))))
        corners = (_CORNERS - tuple(self.pivot)) * extent @ turn + tuple(check.vec2(position, "The position"))
        return corners, (_CORNERS * (width, height) + (x, y)) / self.texture.size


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
        """The constructor took it all."""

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

    def _quads(self, text: str, position: Vec2Like, scale: float) -> tuple[AnyArray, AnyArray]:
        glyphs = [
            (column * self._advance, row * self._cell[1], region.x, region.y)
            for row, line in enumerate(_lines(text))
            for column, character in enumerate(line)
            if character != " " and (region := self.region(character)) is not None
        ]
        places = np.array(glyphs, np.float32).reshape(-1, 2, 1, 2) + _CORNERS * self._cell
        corners = places[:, 0] * check.number(scale, "scale", above=0) + tuple(check.vec2(position, "The position"))
        return corners.reshape(-1, 2), places[:, 1].reshape(-1, 2) / self.texture.size


def _lines(text: str) -> list[str]:
    return check.text(text, "The text").replace("\r\n", "\n").expandtabs(4).split("\n")


@cache
def _shader() -> Shader:
    return Shader((files(__package__) / "sprite.frag").read_text("utf-8"), name="Sprites")


class _SpriteMaterial(Material):
    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(_shader(), alpha_mode="blend", name="Sprites")

    @property
    def color_map(self) -> TextureMap:
        """For a renderer that runs no GLSL, and so reads it as it would a `StandardMaterial`."""
        return TextureMap(self[_SHEET])


class _Batch:
    def __init__(self) -> None:
        self.mesh = Mesh([], name="Sprites")
        self.material = _SpriteMaterial()
        self.texture: Texture | RenderTexture | None = None
        self.quads: list[AnyArray] = []  # (vertices, 8): position, uv and colour.
        self.flushed = 0


class SpriteBatches:
    """Runs of quads that share a texture. Their meshes are reused from frame to frame."""

    def __init__(self) -> None:
        self._batches: list[_Batch] = []
        self._used = 0

    def restart(self) -> None:
        del self._batches[self._used :]
        self._used = 0

    def is_open(self, mesh: Mesh, texture: Texture | RenderTexture) -> bool:
        return (
            self._used > 0
            and self._batches[self._used - 1].mesh is mesh
            and self._batches[self._used - 1].texture is texture
        )

    def open(self, texture: Texture | RenderTexture) -> tuple[Mesh, Material]:
        if self._used == len(self._batches):
            self._batches.append(_Batch())
        batch = self._batches[self._used]
        self._used += 1
        if batch.texture is not texture:
            batch.texture = batch.material[_SHEET] = texture
        batch.quads, batch.flushed = [], 0
        return batch.mesh, batch.material

    def add(self, corners: AnyArray, uvs: AnyArray, color: vec4) -> None:
        vertices = np.empty((len(corners), 8), np.float32)
        vertices[:, :2], vertices[:, 2:4], vertices[:, 4:] = corners, uvs, tuple(color)
        self._batches[self._used - 1].quads.append(vertices)

    def flush(self) -> None:
        for batch in self._batches[: self._used]:
            if batch.flushed != len(batch.quads):
                batch.flushed, vertices = len(batch.quads), np.concatenate(batch.quads)
                indices = np.arange(0, len(vertices), 4)[:, None] + (0, 1, 2, 0, 2, 3)
                flat = np.zeros((len(vertices), 3), np.float32)
                positions = np.hstack((vertices[:, :2], flat[:, :1]))
                batch.mesh.update(
                    positions=positions,
                    normals=flat,
                    uvs=vertices[:, 2:4],
                    tangents=np.hstack((vertices[::4, 2:4], vertices[2::4, 2:4])).repeat(4, axis=0),
                    colors=vertices[:, 4:],
                    indices=indices.ravel(),
                )
