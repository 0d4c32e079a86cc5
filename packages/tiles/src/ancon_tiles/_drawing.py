"""Draws tile maps. Each chunk is an instance, which the renderer culls, and the shader reads the cells as they are."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from pyglm import glm

from ancon import ZERO, App, Floats, Service, mat4, vec2, vec4
from ancon_scene import Camera, Draw, Material, Mesh, MeshDraw, PixelPerfect, Scene, Shader, StorageBuffer, to_linear
from ancon_tiles._palette import TileAtlas
from ancon_tiles._set import TileSet

if TYPE_CHECKING:
    from ancon_tiles._map import TileMap

_CHUNK_CELLS, _CHUNK_SIDE = 1024, 32
_BAND_CELLS = 2**18  # In one buffer, which an edit uploads whole.
_BAND_GAP = 1e-3  # Metres between bands' boxes, by which the renderer draws the lower rows later.


@cache
def _shader(*, mipmaps: bool) -> Shader:
    fragment, vertex = ((Path(__file__).parent / f"tiles.{stage}").read_text("ascii") for stage in ("frag", "vert"))
    return Shader("#define MIPMAPS\n" * mipmaps + fragment, vertex, name="Tiles")


@cache
def _chunk_mesh() -> Mesh:
    """Each quad has its number as its UV. The bounds are the unit square, which a matrix fits around the chunk."""
    corners, numbers = np.tile([(0, 0, 0), (0, 1, 0), (1, 1, 0), (1, 0, 0)], (_CHUNK_CELLS, 1)), np.arange(_CHUNK_CELLS)
    indices = (numbers[:, None] * 4 + (0, 1, 2, 0, 2, 3)).ravel()
    return Mesh(corners, indices, normals=np.zeros_like(corners), uvs=numbers.repeat(8).reshape(-1, 2), name="Tiles")


@dataclass
class _Band:
    """A band of whole rows of chunks."""

    material: Material
    boxes: Floats  # (n, 4, 4), for the chunks that are not empty: from the unit square to the map's texels.
    tints: Floats  # (n, 4), as tiles.vert reads them.


class MapBuffers:
    """One map's GPU data."""

    def __init__(self, tile_map: "TileMap", palette: TileAtlas) -> None:
        self.palette, self.restyled = palette, True
        self._map, (columns, rows) = tile_map, tile_map.size
        # Tiles that overlap must be drawn row by row, so then a chunk is a strip.
        self._width = min(1 << (columns - 1).bit_length(), _CHUNK_CELLS) if palette.overlaps else _CHUNK_SIDE
        self._height = _CHUNK_CELLS // self._width
        self._band_rows = max(_BAND_CELLS // max(columns, 1) // self._height, 1) * self._height
        self._count = -(-rows // self._band_rows) if columns else 0
        self._edited = set(range(self._count))
        self._bands: dict[int, _Band] = {}
        self._matrix = mat4()
        self._draws: list[MeshDraw] = []

    def edit(self, rows: range) -> None:
        self._edited.update(range(rows.start // self._band_rows, (rows.stop - 1) // self._band_rows + 1))

    def draws(self, eye: vec2, pixels_per_metre: float) -> list[MeshDraw]:
        tile_map, matrix = self._map, self._placed(eye, pixels_per_metre)
        restyled, self.restyled = self.restyled, False
        if not (restyled or self._edited or matrix != self._matrix):
            return self._draws
        for number in sorted(self._edited.intersection(range(self._count))):
            self._read(number)
        self._edited.clear()
        array, layer = np.array(matrix), tile_map.world.layers.index(tile_map.entity.layer)
        for band in self._bands.values():
            if restyled:
                band.material["tint"], band.material.order = to_linear(tile_map.tint), tile_map.sorting_layer
            if restyled or matrix != self._matrix:
                band.material["world_from_texels"] = array
        self._matrix = matrix
        self._draws = [
            MeshDraw(_chunk_mesh(), band.material, array @ band.boxes, band.tints, layer, False, False).with_entity(
                tile_map.entity
            )
            for band in self._bands.values()
            if len(band.boxes)
        ]
        return self._draws

    def _placed(self, eye: vec2, pixels_per_metre: float) -> mat4:
        matrix, parallax, parent = self._map._matrix(), self._map.parallax, self._map.entity.parent
        corner = vec2(matrix[3])
        if parallax != (1, 1):
            corner += (eye - vec2(ZERO if parent is None else parent.transform.world_position)) * (1 - parallax)
        matrix[3] = vec4(_snapped(corner, pixels_per_metre), matrix[3].z, 1)
        return matrix

    def _read(self, number: int) -> None:
        tile_map, first, texture = self._map, number * self._band_rows, self.palette.texture
        cells, (wide, tall) = tile_map._cells[first : first + self._band_rows], tile_map.tile_set.size
        filled = np.maximum.reduceat(cells, np.arange(0, cells.shape[1], self._width), 1)
        down, across = np.maximum.reduceat(filled, np.arange(0, len(cells), self._height), 0).nonzero()
        tints, boxes = np.empty((len(down), 4), np.float32), np.zeros((len(down), 4, 4), np.float32)
        tints[:, 0], tints[:, 1], tints[:, 2:] = across * self._width, down * self._height, (first, len(cells))
        margin = self.palette.overhang
        boxes[:] = np.diag((self._width * wide + 2 * margin, self._height * tall + 2 * margin, 1, 1))
        boxes[:, 0, 3], boxes[:, 1, 3] = tints[:, 0] * wide - margin, (tints[:, 1] + first) * tall - margin
        boxes[:, 2, 3] = (number + 1 - self._count) * _BAND_GAP * tile_map.pixels_per_metre
        if number in self._bands:
            material = self._bands[number].material
            material["Cells"].update(cells)
        else:
            uniforms = {
                "Cells": StorageBuffer(cells),
                "Tiles": self.palette.buffer,
                "ancon_premultiplied_sheet": texture,
            }
            numbers = {"cell_size": (wide, tall), "columns": cells.shape[1], "chunk_columns": self._width}
            shader = _shader(mipmaps=texture.mipmaps or texture.filter != texture.min_filter)
            material = Material(shader, uniforms | numbers, alpha_mode="blend", double_sided=True, name="Tiles")
        self._bands[number] = _Band(material, boxes, tints)


class TileDrawing(Service):
    """Nothing is computed until a renderer asks, so a server pays only for a dictionary entry."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._maps: dict[int, TileMap] = {}  # Keyed by id, like the dictionary below.
        self._painters: dict[int, MapBuffers] = {}
        self._palettes: WeakKeyDictionary[TileSet, TileAtlas] = WeakKeyDictionary()
        app[Draw].add_source(self._draws)

    def enter(self, tile_map: "TileMap") -> None:
        self._maps[id(tile_map)] = tile_map

    def leave(self, tile_map: "TileMap") -> None:
        self._maps.pop(id(tile_map), None)
        self.rebuild(tile_map)

    def rebuild(self, tile_map: "TileMap") -> None:
        self._painters.pop(id(tile_map), None)

    def restyle(self, tile_map: "TileMap") -> None:
        if painter := self._painters.get(id(tile_map)):
            painter.restyled = True

    def edit(self, tile_map: "TileMap", rows: range) -> None:
        if painter := self._painters.get(id(tile_map)):
            painter.edit(rows)

    def _draws(self) -> list[MeshDraw]:
        if not self._maps:
            return []
        for tile_set in dict.fromkeys(tile_map.tile_set for tile_map in self._maps.values()):
            if tile_set not in self._palettes or self._palettes[tile_set].stale:
                self._palettes[tile_set] = TileAtlas(tile_set)
            self._palettes[tile_set].animate(self._app.time.elapsed)
        scene, draws = self._app[Scene], []
        viewpoint = _viewpoint(scene.main_camera or next(iter(scene.cameras), None))
        for key, tile_map in self._maps.items():
            painter, palette = self._painters.get(key), self._palettes[tile_map.tile_set]
            if painter is None or painter.palette is not palette:
                painter = self._painters[key] = MapBuffers(tile_map, palette)
            draws += painter.draws(*viewpoint)
        return draws


def _viewpoint(camera: Camera | None) -> tuple[vec2, float]:
    """Where the camera draws from, and the pixels per metre that it snaps to, or 0."""
    if camera is None:
        return vec2(), 0
    pixels = camera.entity.get(PixelPerfect)
    grid = pixels.pixels_per_metre if pixels and pixels.enabled else 0
    return _snapped(vec2(camera.transform.world_position), grid), grid


def _snapped(point: vec2, pixels_per_metre: float) -> vec2:
    return glm.floor(point * pixels_per_metre + 0.5) / pixels_per_metre if pixels_per_metre else point
