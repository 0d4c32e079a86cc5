"""A tile set as the shader reads it: one texture, and a row of numbers for each tile."""

import math
from collections.abc import Sequence

import numpy as np

from ancon import Floats
from ancon_scene import AssetWatcher, SpriteAnimation, StorageBuffer, Texture, to_srgb
from ancon_tiles._set import TileSet, frames_of


class TileAtlas:
    """It must not refer to its set, which is its weak key."""

    def __init__(self, tile_set: TileSet) -> None:
        tiles = {number: tile for number, tile in enumerate(tile_set.tiles, 1) if tile}
        textures = [frame.texture for tile in tiles.values() for frame in frames_of(tile)]
        sheets = [texture for texture in dict.fromkeys(textures) if isinstance(texture, Texture)]
        self.texture, corners = _packed(sheets)
        self._watcher = AssetWatcher[None]()
        self._watches = [self._watcher.watch(sheet, None) for sheet in sheets if sheet is not self.texture]
        places = dict[object, tuple[int, int]](zip(sheets, corners, strict=True))
        by_frame = {
            number: [
                (*tile.offset, width, height, x + left, y + top, x + left + width, y + top + height)
                for frame in frames_of(tile)
                for (x, y, width, height), (left, top) in [(frame.region, places[frame.texture])]
            ]
            for number, tile in tiles.items()
        }
        self._rows = np.zeros((len(tile_set.tiles) + 1, 8), np.float32)  # Laid out as in tiles.vert.
        self._rows[list(by_frame)] = np.reshape([rows[0] for rows in by_frame.values()], (-1, 8))
        self.buffer = StorageBuffer(self._rows)

        every = np.reshape([row for rows in by_frame.values() for row in rows], (-1, 8))
        self.overlaps = bool(every[:, :2].any() or (every[:, 2:4] > tile_set.size).any())
        self.overhang = float(np.abs(every[:, :2]).max(initial=0) + every[:, 2:4].max(initial=0))  # Texels, at most.

        # Tiles with the same frame timing are animated together, as the many tiles of a shore are.
        timings: dict[tuple[tuple[float, ...], bool], tuple[SpriteAnimation, list[int]]] = {}
        for number, tile in tiles.items():
            if isinstance(shown := tile.sprite, SpriteAnimation):
                timings.setdefault((shown.durations, shown.loop), (shown, []))[1].append(number)
        self._animated: list[tuple[SpriteAnimation, list[int], Floats]] = [
            (shown, numbers, np.array([by_frame[number] for number in numbers], np.float32))
            for shown, numbers in timings.values()
        ]
        self._shown = [0] * len(self._animated)

    @property
    def stale(self) -> bool:
        """Whether a texture that it copied has changed."""
        return bool(self._watcher.changed)

    def animate(self, seconds: float) -> None:
        shown = [animation.frame_at(seconds) for animation, _, _ in self._animated]
        if shown != self._shown:
            for (_, numbers, rows), frame in zip(self._animated, shown, strict=True):
                self._rows[numbers] = rows[:, frame]
            self._shown = shown
            self.buffer.update(self._rows)


def _packed(sheets: Sequence[Texture]) -> tuple[Texture, list[tuple[int, int]]]:
    """Pack several textures into one, on shelves, so that tiles from any of them overlap in order in one draw."""
    if len(sheets) < 2:
        return sheets[0] if sheets else Texture([[0]]), [(0, 0)] * len(sheets)
    sizes = [sheet.size for sheet in sheets]
    across = max(*(width for width, _ in sizes), math.isqrt(sum(width * height for width, height in sizes)))
    corners, x, y, bottom = [(0, 0)] * len(sheets), 0, 0, 0
    for index in sorted(range(len(sheets)), key=lambda index: -sizes[index][1]):
        if x + sizes[index][0] > across:
            x, y = 0, bottom
        corners[index], x, bottom = (x, y), x + sizes[index][0], max(bottom, y + sizes[index][1])
    pixels = np.full((bottom, across, 4), 255, np.uint8)
    for sheet, (x, y), (width, height) in zip(sheets, corners, sizes, strict=True):
        own = sheet.pixels if sheet.pixels.dtype == np.uint8 else np.round(to_srgb(sheet.pixels).clip(0, 1) * 255)
        pixels[y : y + height, x : x + width, : own.shape[2]] = own
    first = sheets[0]
    name = "The textures of a tile set, packed together"
    return Texture(pixels, filter=first.filter, min_filter=first.min_filter, mipmaps=first.mipmaps, name=name), corners
