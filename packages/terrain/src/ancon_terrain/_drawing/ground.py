"""Draws a terrain: one instanced mesh, with an instance for each chunk and a material for each page."""

from functools import cache
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np
from pyglm import glm

from ancon import AnyArray, Floats, StateError
from ancon_scene import Look, Material, Mesh, MeshDraw, to_linear
from ancon_terrain._drawing.data_maps import DataMaps
from ancon_terrain._drawing.eyes import Eye, have_moved, seeing
from ancon_terrain._drawing.pages import Page
from ancon_terrain._drawing.quadtree import Chunks, Quadtree
from ancon_terrain._drawing.shaders import ground_shader
from ancon_terrain._grid import TILE, Area, Grid, cell_triangles
from ancon_terrain._layers import CHANNELS, TerrainLayer, limits_of, textures_of
from ancon_terrain._placement import Placement

if TYPE_CHECKING:
    from ancon_terrain._terrain import Terrain

_MAX_PAGES_ACROSS = 4  # At most. More would make an edit cheaper, and each costs a draw call.
_MIN_PAGE_LEVEL = 3  # As a level: 256 cells.
_RESELECT_DISTANCE = 12  # Cells that a camera moves before chunks are selected again.


@cache
def _chunk_mesh() -> Mesh:
    """Its UVs count quads. Its bounds are the unit cube, which an instance's matrix fits around the chunk."""
    z, x = np.indices((TILE + 1, TILE + 1)).reshape(2, -1)
    positions, indices = np.column_stack((x / TILE, x % 2, z / TILE)), cell_triangles(TILE + 1, TILE + 1).ravel()
    return Mesh(positions, indices, normals=np.zeros_like(positions), uvs=np.column_stack((x, z)), name="Terrain")


def box_matrices(lows: AnyArray, highs: AnyArray) -> Floats:
    """(n, 4, 4), from the unit cube to each of the boxes with these (n, 3) corners."""
    matrices = np.zeros((len(lows), 16), np.float32)
    matrices[:, 0:11:5], matrices[:, 3:12:4], matrices[:, 15] = np.maximum(highs - lows, 1e-3), lows, 1
    return matrices.reshape(-1, 4, 4)


class GroundRenderer:
    def __init__(self, grid: Grid, cell: tuple[float, float]) -> None:
        self.grid, self.cell, self._version = grid, cell, grid.version
        whole = (max(grid.stamps.shape) - 1).bit_length()  # The level at which one chunk covers everything.
        top_level = max(whole - _MAX_PAGES_ACROSS.bit_length() + 1, min(whole, _MIN_PAGE_LEVEL))
        side = TILE << top_level
        self.tree = Quadtree(grid, top_level)
        self._pages = [
            Page(grid, Area(top, min(top + side, grid.rows), left, min(left + side, grid.columns)), cell)
            for top, left in product(range(0, grid.rows, side), range(0, grid.columns, side))
        ]
        columns, _, rows = self.tree.lows.astype(np.intp) // side
        self._page_of = (rows * -(-grid.columns // side) + columns).astype(np.uint8)
        self._maps = DataMaps()
        self._material_inputs: object = None
        self._placement: Placement | None = None
        self._eyes: list[Eye] | None = None  # The cameras for which the chunks were selected.
        self._options: object = None
        self._chosen = b""
        self._draws: list[MeshDraw] = []

    def fits(self, grid: Grid, placement: Placement) -> bool:
        return self.grid is grid and self.cell == placement.cell

    def looks(self, terrain: "Terrain") -> list[Look]:
        self._update_materials(terrain)
        return [Look(_chunk_mesh(), page.material, False, False) for page in self._pages]

    def draws(self, terrain: "Terrain", placement: Placement, layer: int, eyes: list[Eye]) -> list[MeshDraw]:
        eyes = seeing(eyes, layer)
        options = terrain.pixel_error, terrain.cast_shadows, layer
        self._update_materials(terrain)
        self._maps.refresh()
        changed = self._version != self.grid.version or placement is not self._placement or options != self._options
        if self._version != self.grid.version:
            self._apply_edits()
        if placement is not self._placement:
            self._place(placement)
        slack = _RESELECT_DISTANCE * min(placement.stretch.x, placement.stretch.z)
        if changed or have_moved(eyes, self._eyes, slack):
            chunks = self.tree.select(eyes, placement, terrain.pixel_error, slack)
            if changed or chunks.nodes.tobytes() != self._chosen:
                draws = self._batch(chunks, placement, layer, casts=terrain.cast_shadows)
                self._draws = [draw.with_entity(terrain.entity) for draw in draws]
            self._eyes, self._options, self._chosen = eyes, options, chunks.nodes.tobytes()
        return self._draws

    def _update_materials(self, terrain: "Terrain") -> None:
        if (paint := (terrain.layers, terrain.blend_map)) != self._material_inputs:
            self._make_materials(terrain)
            self._material_inputs, self._placement = paint, None

    def _make_materials(self, terrain: "Terrain") -> None:
        layers, textures, maps = terrain.layers, textures_of(terrain.layers), DataMaps()
        values: dict[str, object] = {
            "layers": [row for layer in layers for row in _layer_uniforms(layer)],
            "cells": (*self.cell, self.grid.columns, self.grid.rows),
        }
        for slot, (texture, is_normal) in enumerate(textures):
            values[f"map{slot}"] = maps.of(texture) if is_normal else texture
        if channels := {layer.channel for layer in layers} - {None}:
            if terrain.blend_map is None:
                raise StateError(
                    f"A layer of the terrain {terrain.entity.name!r} names a channel, but it has no blend_map. Set one."
                )
            values["blend_map"] = maps.of(terrain.blend_map, clamped=True)
            values["used_channels"] = [float(channel in channels) for channel in CHANNELS]
        slot_of: dict[object, int] = {use: slot for slot, use in enumerate(textures)}
        slots = tuple((slot_of.get((one.texture, False)), slot_of.get((one.normal_map, True))) for one in layers)
        shader = ground_shader(slots, blended=bool(channels))
        for page in self._pages:
            top, bottom, left, right = page.cells
            own = {"Heights": page.heights, "surface_map": page.surface, "page": (left, top, right, bottom)}
            page.material = Material(shader, values | own, name="Terrain")
        self._maps = maps
        self._cut_holes()

    def _cut_holes(self) -> None:
        """Only pages that have holes discard pixels, because discarding turns off a GPU's early depth test."""
        for page in self._pages:
            if page.has_holes != (page.material.alpha_mode == "mask"):
                page.material.alpha_mode = "mask" if page.has_holes else "opaque"

    def _place(self, placement: Placement) -> None:
        normals = glm.transpose(glm.inverse(glm.mat3(placement.matrix)))
        for page in self._pages:
            page.material["world_from_grid"] = np.array(placement.to_world)
            page.material["world_normals"] = np.array(normals)
        self._placement = placement

    def _apply_edits(self) -> None:
        grid, edited = self.grid, []
        for page in self._pages:  # A box for each, so that two edits far apart do not redo all that lies between.
            top, bottom, left, right = page.cells
            stamps = grid.stamps[top // TILE : -(-bottom // TILE), left // TILE : -(-right // TILE)]
            rows, columns = ((stamps > self._version).nonzero()[axis] * TILE for axis in range(2))
            if len(rows):
                bottom, right = min(top + rows.max() + TILE, bottom), min(left + columns.max() + TILE, right)
                edited.append(Area(top + rows.min(), bottom, left + columns.min(), right))
                self.tree.measure(edited[-1])
        for page in self._pages:
            page.update(edited)
        self._cut_holes()
        self._version = grid.version

    def _batch(self, chunks: Chunks, placement: Placement, layer: int, *, casts: bool) -> list[MeshDraw]:
        tree, pages = self.tree, self._page_of.take(chunks.nodes)
        order = pages.argsort(kind="stable")
        nodes, ends = chunks.nodes.take(order), np.bincount(pages).cumsum().tolist()
        lows, highs = tree.lows.take(nodes, 1).T, tree.highs.take(nodes, 1).T
        matrices = np.array(placement.to_world, np.float32) @ box_matrices(lows, highs)
        tints = np.column_stack((lows[:, ::2], tree.steps.take(nodes), chunks.stitches.take(order))).astype(np.float32)
        matrices.flags.writeable = tints.flags.writeable = False  # So that the renderer need not compare them.
        return [
            MeshDraw(_chunk_mesh(), page.material, matrices[start:end], tints[start:end], layer, casts, True)
            for page, (start, end) in zip(self._pages, pairwise([0, *ends]), strict=True)
        ]


def _layer_uniforms(layer: TerrainLayer) -> list[tuple[float, ...]]:
    """A layer's uniform values, as `ground.frag` reads them."""
    return [
        (*to_linear(layer.color)[:3].tolist(), layer.roughness),
        (*limits_of(layer.height_range), *limits_of(layer.slope_range, natural=(0, 90))),
        (1 / layer.tile_size, max(layer.softness, 1e-3), layer.variation, 0),
        tuple(float(layer.channel == channel) for channel in CHANNELS),
    ]
