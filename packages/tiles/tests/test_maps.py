import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ancon import ArgumentError, Behaviour, euler
from ancon_scene import Draw, Sprite, Texture
from ancon_tiles import Tile, TileMap, TileSet
from ancon_tiles._outlines import outlines

SPRITE = Sprite(Texture(np.zeros((4, 8), np.uint8)))
TILES = TileSet([Tile(SPRITE, solid=True), SPRITE, Tile(SPRITE, shapes=[[(0, 0), (8, 0), (8, 1), (0, 1)]])])


def test_cells_are_read_and_written_by_column_and_row_and_the_entity_hears_of_it(app):
    heard = []

    class Listener(Behaviour):
        def on_tiles_changed(self, columns, rows):
            heard.append((columns, rows))

    tile_map = app.world.spawn(TileMap(TILES, np.zeros((2, 3), int)), Listener())[TileMap]
    before = tile_map.cells
    tile_map[2, 0] = tile_map[2, 0] = 1 | TileMap.FLIP_X
    tile_map[-5:2, 1] = [2, 3]
    assert tile_map.cells.tolist() == [[0, 0, 1 + 2**31], [2, 3, 0]]
    assert heard == [(range(2, 3), range(1)), (range(2), range(1, 2))]
    assert (TILES[tile_map[2, 0]].solid, TILES[tile_map[0, 0]], before.any()) == (True, None, False)


def test_cells_and_points_agree_under_any_pose(app):
    tile_map = TileMap(TILES, np.zeros((3, 5), int), pixels_per_metre=4)
    app.world.spawn(tile_map, position=(10, 20, 3), rotation=euler(roll=90), scale=2)
    assert tuple(tile_map.center_of(1, 0)) == pytest.approx((11, 26, 3))
    assert all(tile_map.cell_at(tile_map.center_of(*cell)) == cell for cell in np.ndindex(5, 3))
    assert tile_map.cell_at(tile_map.center_of(-1, 0)) is None


def test_bad_input_is_named_and_changes_nothing():
    tile_map = TileMap(TILES, [[1, 3]])
    for attempt, words in (
        (lambda: tile_map.__setitem__((0, 0), 4), "the set has 3"),
        (lambda: tile_map.__setitem__((0, 0), -1), "0 where there is no tile"),
        (lambda: tile_map[-1, 0], "The column"),
        (lambda: tile_map[0], r"\[column, row\]"),
        (lambda: setattr(tile_map, "tile_set", TileSet([SPRITE])), "the set has 1"),
        (lambda: setattr(tile_map, "cells", [[0.5]]), "whole numbers"),
        (lambda: TileSet(SPRITE.texture), "Sprite.grid"),
        (lambda: Tile(SPRITE, shapes=[(0, 0), (1, 1)]), "shape"),
    ):
        with pytest.raises(ArgumentError, match=words):
            attempt()
    assert (tile_map.cells.tolist(), tile_map.tile_set) == ([[1, 3]], TILES)


def test_only_chunks_with_tiles_are_drawn_and_an_edit_uploads_one_band(app):
    tile_map = app.world.spawn(TileMap(TILES, np.zeros((1024, 1024), np.uint8)))[TileMap]
    assert app[Draw].meshes == ()
    tile_map[30:34, 0] = tile_map[0, 1000] = 1
    draws = app[Draw].meshes
    versions = [draw.material["Cells"].version for draw in draws]
    tile_map[1, 1000] = 2
    assert [len(draw.matrices) for draw in app[Draw].meshes] == [2, 1]
    assert [draw.material["Cells"].version for draw in draws] == [versions[0], versions[1] + 1]


@settings(max_examples=40)
@given(arrays(np.uint32, (5, 6), elements=st.sampled_from([0, 1, 1, 2, 3, 3 | TileMap.FLIP_Y])))
def test_merged_rectangles_cover_each_solid_texel_once(cells):
    covered, kinds = np.zeros((20, 48), int), {1: [1, 1, 1, 1], 3: [1, 0, 0, 0], 3 | TileMap.FLIP_Y: [0, 0, 0, 1]}
    for (left, top), _, (right, bottom), _ in np.array(outlines(cells, TILES, all_solid=False), int):
        covered[top:bottom, left:right] += 1
    expected = np.block([[np.outer(kinds.get(cell, [0] * 4), [1] * 8) for cell in row] for row in cells.tolist()])
    assert (covered == expected).all()


def test_a_block_is_one_rectangle():
    assert len(outlines(np.full((9, 9), 2), TILES, all_solid=True)) == 1


def test_a_map_that_is_flattened_along_z_still_finds_its_cells(app):
    tile_map = app.world.spawn(TileMap(TileSet([], (16, 16)), np.zeros((4, 4), int)), scale=(2, 2, 0))[TileMap]
    assert tile_map.cell_at((5, -3, 9)) == (2, 1)
