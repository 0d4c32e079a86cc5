"""The texture that holds the distance field of each glyph in use."""

import numpy as np

from ancon import ArgumentError
from ancon_scene import Texture
from ancon_ui._text.font import SPREAD, Font

_TIERS = ((64, 48), (192, 96))  # Pairs of (largest size on screen in pixels per em, texels per em).
_FINEST = 192
# Fractions of the spread. Green stores the distance near the edge more precisely than red's 8 bits can.
_RANGES = np.array((1, 1 / 4, 1), np.float32)
_WIDTH = 1024
_MAX_HEIGHT = 16384  # The largest texture that OpenGL 4.5 guarantees.
# Left, top, right and bottom: in ems from the pen with y down, and then in texels.
Entry = tuple[float, float, float, float, int, int, int, int]


class AtlasFullError(ArgumentError):
    """Reaches the game only if the glyphs that are shown at once do not fit."""


def tier(pixels: float) -> int:
    """The texels to the em for text that is `pixels` to the em on the screen."""
    return next((texels for most, texels in _TIERS if pixels <= most), _FINEST)


class GlyphAtlas:
    """The glyph atlas. Glyphs are addressed in texels, so growing it moves none."""

    def __init__(self) -> None:
        self.texture = Texture([[0]], srgb=False, wrap="clamp", mipmaps=False, name="Glyphs")
        self.clear()

    def clear(self) -> None:
        self._texels = np.zeros((128, _WIDTH, 3), np.uint8)
        self._entries: dict[tuple[Font, int, int], Entry | None] = {}
        self._shelves: dict[int, tuple[int, int]] = {}  # By height: where the next glyph goes.
        self._bottom = 0
        self._changed = False

    def entry(self, font: Font, number: int, texels: int) -> Entry | None:
        """None for a glyph with no ink."""
        key = font, number, texels
        if key not in self._entries:
            self._entries[key] = self._add(font, number, texels)
        return self._entries[key]

    def flush(self) -> None:
        if self._changed:
            self.texture.update(self._texels)
            self._changed = False

    def _add(self, font: Font, number: int, texels: int) -> Entry | None:
        field, left, top = font._distance_field(number, texels)
        field = field[:, : _WIDTH - 1]
        height, width = field.shape
        if not field.size:
            return None
        x, y = self._reserve(width + 1, (height + 8) // 8 * 8)
        self._texels[y : y + height, x : x + width] = np.clip(
            field[..., None] / (texels * SPREAD * _RANGES) * 127.5 + 128, 0, 255
        )
        self._changed = True
        box = left / texels, top / texels, (left + width) / texels, (top + height) / texels
        return (*box, x, y, x + width, y + height)

    def _reserve(self, width: int, height: int) -> tuple[int, int]:
        x, y = self._shelves.get(height, (_WIDTH, 0))
        if x + width > _WIDTH:
            if self._bottom + height > _MAX_HEIGHT:
                raise AtlasFullError("The canvases show more different glyphs than fit in a texture. Show less text.")
            x, y, self._bottom = 0, self._bottom, self._bottom + height
            while self._bottom > len(self._texels):
                self._texels = np.concatenate((self._texels, np.zeros_like(self._texels)))
        self._shelves[height] = x + width, y
        return x, y
