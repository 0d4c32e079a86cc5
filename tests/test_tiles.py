"""Tile maps with physics, saves and a renderer."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ancon import Component, vec3
from ancon_physics import CharacterController, Physics, RigidBody
from ancon_save import Prefab, Saves
from ancon_scene import Camera, Display, Sprite, SpriteAnimation, SpriteRenderer, Texture
from ancon_tiles import Tile, TileCollider, TiledMap, TiledObject, TileMap, TileSet
from ancon_tools._builder.pak import write_pak

MAPS = Path(__file__).parents[1] / "packages/tiles/tests/maps"
ART = np.random.default_rng(0).integers(1, 256, (4, 12, 3), np.uint8)
CELLS = Sprite.grid(Texture(ART, filter="nearest", mipmaps=False), (4, 4))
SLOPE, CUP = [(0, 4), (4, 0), (4, 4)], [(0, 0), (1, 0), (1, 3), (3, 3), (3, 0), (4, 0), (4, 4), (0, 4)]
TILES = TileSet([Tile(CELLS[0], solid=True), Tile(CELLS[1], shapes=[SLOPE]), Tile(CELLS[2], shapes=[CUP])])


def ground(app, cells):
    return app.world.spawn("Ground", TileMap(TILES, cells, pixels_per_metre=4), TileCollider(), layer="Ground")


def height(app, x):
    hit = app[Physics].raycast((x, 5, 0), (0, -1, 0), 50)
    return hit and round(hit.point.y, 3)


def test_shapes_collide_where_they_are_drawn_and_follow_edits(make_app):
    app = make_app(plugins=["physics"])
    entity = ground(app, [[2, 2 | TileMap.FLIP_X, 3, *[0] * 37], [1] * 40])
    assert [height(app, x) for x in (0.25, 1.25, 2.1, 2.5, 39.5, 40.5)] == [-0.75, -0.25, 0, -0.75, -1, None]
    assert [(len(child[RigidBody].colliders), child.layer) for child in entity.children] == [
        (4, "Ground"),
        (1, "Ground"),
    ]
    entity[TileMap][32:, 1], entity[TileMap][5, 0] = 0, 1
    app.step(0)
    assert (height(app, 39.5), height(app, 5.5)) == (None, 0)
    for on in (False, True):
        entity.active = False
        entity[TileCollider].enabled = on
        entity.active = True
        assert height(app, 5.5) == (0 if on else None)
    entity.remove(TileCollider)
    app.step()
    assert (height(app, 5.5), entity.children) == (None, ())


def test_a_character_walks_over_a_slope_and_across_chunks(make_app):
    app = make_app(plugins=["physics"])
    ground(app, [[*[0] * 29, 2, *[1] * 10], [1] * 40])
    walker = app.world.spawn(CharacterController(1, 0.6, planar=True), position=(28, -0.45, 0))
    for _ in range(60):
        walker[CharacterController].move(vec3(0.1, -0.05, 0))
    assert walker.transform.position.x > 33
    assert tuple(walker.transform.position.yz) == pytest.approx((0.5, 0), abs=0.05)


def test_a_rollback_brings_back_cells_colliders_and_animations(make_app):
    app = make_app(plugins=["physics", "save"])
    entity = ground(app, [[1, 1, *[0] * 38]])
    renderer = app.world.spawn(SpriteRenderer(SpriteAnimation(CELLS)))[SpriteRenderer]
    app.step(0.1)
    entity[TileMap][0, 0] = 0  # The colliders have yet to follow.
    snapshot = app[Saves].snapshot()
    for clear in (False, True):
        entity[TileMap][35, 0] = 1
        app.step(0.1)
        if clear:
            app.world.clear()
        app[Saves].restore(snapshot)
        app.step(0)
        assert [height(app, x) for x in (0.5, 1.5, 35.5)] == [None, 0, None]
        assert (len(entity.children), renderer.frame) == (1, 1)


def test_saves_and_prefabs_hold_edits_and_make_no_body_twice(make_app, tmp_path):
    shutil.copytree(MAPS, tmp_path, dirs_exist_ok=True)
    Image.new("RGB", (16, 16)).save(tmp_path / "sheet.png")
    first, second = (make_app(plugins=["physics", "save"], assets=tmp_path) for _ in range(2))
    first.assets.load("level.tmx", TiledMap).spawn(first.world, position=(50, 0, 0), pixels_per_metre=8)
    own = ground(first, [[1, 3]])
    own[TileMap][0, 0] = 2
    Prefab(own).spawn(first.world, position=(10, 0, 0))
    first[Saves].save("tiles.json")
    second[Saves].load("tiles.json")
    for app in (first, second):
        app.step()
        assert [height(app, x) for x in (0.5, 10.5, 50.5, 51.5, 52.25, 53.5)] == [-0.5, -0.5, -1, -3, -2.25, -3]
    assert len(list(second.world.components(Component))) == len(list(first.world.components(Component)))
    assert second.world.find("Gold")[TiledObject].properties["worth"] == 2.5
    assert second.world.find("Roof")[TileMap].tile_set is second.assets.load("level.tmx", TiledMap).tile_set


def test_a_map_finds_its_files_in_a_pak(make_app, tmp_path):
    Image.new("RGB", (16, 16)).save(sheet := tmp_path / "picture.png")
    text = (MAPS / "level.tmx").read_text("utf-8")
    (level := tmp_path / "map").write_text(re.sub(r'"(sheet\.\w+|coin\.tx)"', r'"../art/\1"', text), "utf-8")
    files = {"maps/level.tmx": level, "art/sheet.png": sheet} | {f"art/{file.name}": file for file in MAPS.iterdir()}
    write_pak(tmp_path / "assets.pak", files, lambda _: None)
    app = make_app(plugins=[], assets=tmp_path)
    app.assets.load("maps/level.tmx", TiledMap).spawn(app.world)
    assert app.world.find("Gold")[TiledObject].kind == "Coin"


def capture(app, size, at):
    camera = Camera.orthographic(size[1] / 4, post="off", clear_color=(0, 0, 0))
    eye = app.world.spawn(camera, position=((at[0] + size[0] / 2) / 4, -(at[1] + size[1] / 2) / 4, 10))
    picture = app[Display].capture(camera, size).astype(int)
    eye.destroy()
    return picture


@pytest.mark.slow
@pytest.mark.parametrize("overlapping", [False, True])
def test_flipped_animated_and_tall_tiles_draw_as_numpy_paints_them(make_app, overlapping):
    app, random = make_app(plugins=["render"]), np.random.default_rng(2)
    tall = random.integers(0, 256, (9 if overlapping else 4, 4, 3), np.uint8)
    tiles = TileSet([CELLS[0], SpriteAnimation(CELLS), Sprite(Texture(tall))])
    cells = random.integers(0, 4, (300, 1000), np.uint32) | random.integers(0, 8, (300, 1000), np.uint32) << 29
    app.world.spawn(TileMap(tiles, cells, pixels_per_metre=4))
    app.step(0.2, render=False)
    expected = np.zeros((100, 100, 3), int)
    for row, column in np.ndindex(20, 20):  # Across the edges of chunks, and of the first band at row 256.
        cell = int(cells[245 + row, 22 + column])
        if (art := [None, ART[:, :4], ART[:, 8:], tall][cell & 3]) is not None:
            art = art.swapaxes(0, 1) if cell & TileMap.FLIP_DIAGONAL else art
            art = art[:: -1 if cell & TileMap.FLIP_Y else 1, :: -1 if cell & TileMap.FLIP_X else 1]
            expected[12 + 4 * row - len(art) :, 4 * column :][: len(art), : art.shape[1]] = art
    picture = capture(app, (64, 64), (4 * 24, 4 * 246))
    assert np.abs(picture - expected[12:76, 8:72]).max() <= 1
    assert app.stats["render.objects"] < 40


@pytest.mark.slow
def test_sorting_layers_order_sprites_among_maps_and_parallax_holds_one_back(make_app):
    app = make_app(plugins=["render"])
    tile_map = app.world.spawn(TileMap(TILES, [[1]], pixels_per_metre=4))[TileMap]
    sprite = app.world.spawn(SpriteRenderer(CELLS[1], pixels_per_metre=4), position=(0.5, -0.5, 0))[SpriteRenderer]
    assert np.abs(capture(app, (4, 4), (0, 0)) - ART[:, 4:8]).max() <= 1
    sprite.sorting_layer = -1
    assert np.abs(capture(app, (4, 4), (0, 0)) - ART[:, :4]).max() <= 1
    tile_map.parallax = (0.5, 1)
    assert np.abs(capture(app, (4, 4), (2, 0)) - ART[:, :4]).max() <= 1


def test_slivers_among_a_tiles_shapes_still_collide(make_app):
    app, sprite = make_app(plugins=["physics"]), Sprite(Texture(np.zeros((16, 16))))
    slivers = [[(0, 4), (8, 4), (8, 4.0001), (0, 4.0001)], [(8, 8), (16, 8), (12, 8.0001)], [(1, 1), (1, 1.0001)]]
    app.world.spawn(TileMap(TileSet([Tile(sprite, shapes=slivers)]), [[1]]), TileCollider())
    app.step()
    heights = [app[Physics].raycast((x, 1, 0), (0, -1, 0)).point.y for x in (0.25, 0.6)]
    assert heights == pytest.approx([-0.25, -0.5], abs=1e-3)
