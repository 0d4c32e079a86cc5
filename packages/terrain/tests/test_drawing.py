from collections import Counter

import numpy as np
import pytest
from pyglm import glm

from ancon import StateError, euler, mat4, vec2
from ancon_scene import Draw, Environment, Light, Mesh, StandardMaterial, Texture
from ancon_terrain import Heightmap, Scatter, Terrain, TerrainLayer
from ancon_terrain._drawing.eyes import Eye
from ancon_terrain._drawing.ground import GroundRenderer
from ancon_terrain._drawing.plants import PlantRenderer
from ancon_terrain._drawing.quadtree import Quadtree
from ancon_terrain._grid import Area, Grid
from ancon_terrain._placement import Placement

Z, X = np.mgrid[-31.5:32, -31.5:32]  # The middles of a stage's pixels.
RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def plain(color, texture=None, **options):
    return TerrainLayer(texture, color=color, variation=0, softness=0, **options)


@pytest.mark.parametrize("seed", range(4))
def test_chunks_cover_it_once_meet_their_neighbours_and_stray_no_more_than_they_say(hills, seed):
    random = np.random.default_rng(seed)
    heights = hills(*random.integers(100, 400, 2), seed, rough=0.01) * random.uniform(0, 0.3)
    grid = Grid(Heightmap(heights))
    tree, (row, column) = Quadtree(grid, 3), random.integers(1, 98, 2).tolist()
    grid.write(np.full((1, 1), 30, np.float32), None, row, column)
    tree.measure(Area(row - 1, row + 1, column - 1, column + 1))
    assert np.array_equal(tree.errors, Quadtree(grid, 3).errors)
    eye = Eye(glm.dvec3(*random.uniform(-150, 150, 3)), 100, False, 1)
    chunks = tree.select([eye], Placement(grid, vec2(300), mat4()), 2, 0)
    steps, covers = np.zeros((grid.rows, grid.columns), int), Counter()
    boxes = [(*tree.lows[::2, node].astype(int), *tree.highs[::2, node].astype(int)) for node in chunks.nodes]
    for node, (left, top, right, bottom) in zip(chunks.nodes, boxes, strict=True):
        steps[top:bottom, left:right] += (step := tree.steps[node])
        covers[step] += (bottom - top) * (right - left)
        kept_z, kept_x = np.append(np.arange(top, bottom, step), bottom), np.append(np.arange(left, right, step), right)
        z, x = np.mgrid[top : bottom + 1, left : right + 1].reshape(2, -1)
        coarse = Grid(Heightmap(grid.heights[kept_z[:, None], kept_x]))
        drawn = coarse.planes(np.interp(x, kept_x, range(len(kept_x))), np.interp(z, kept_z, range(len(kept_z))))[0]
        assert np.abs(drawn - grid.heights[z, x]).max() <= tree.errors[node] * 1.05 + 1e-4
        assert tree.lows[1, node] <= grid.heights[z, x].min() <= grid.heights[z, x].max() <= tree.highs[1, node]
    assert covers.total() == steps.size
    assert steps.all()
    assert len(covers) > 1
    beyond = np.pad(steps, 1, "edge")
    for stitches, (left, top, right, bottom) in zip(chunks.stitches, boxes, strict=True):
        beside = beyond[top + 1, left], beyond[top + 1, right + 1], beyond[top, left + 1], beyond[bottom + 1, left + 1]
        assert max(beside) <= 2 * steps[top, left]
        assert stitches == sum(1 << side for side, step in enumerate(beside) if step > steps[top, left])


def test_what_is_drawn_is_height_at_with_its_holes_and_after_edits(stage, hills):
    holes = np.random.default_rng(0).random((299, 39)) < 0.1
    terrain = Terrain(hills(300, 40), size=(45, 61), holes=holes, pixel_error=0)
    stage.world.spawn(terrain, position=(1.03, 3, 0.07), rotation=euler(yaw=20), scale=(1, 0.5, 1))
    for _ in range(2):
        drawn, expected = stage.heights(), terrain.height_at(X, Z)
        assert np.count_nonzero(np.isnan(drawn) != np.isnan(expected)) < 12  # On the very rims.
        assert np.nanmax(np.abs(drawn - expected)) < 0.03
        terrain.sculpt(8, 20, radius=9, by=4)  # Over the edge of a page.
        terrain.set_holes(np.zeros((299, 20), bool))


def test_no_crack_shows_between_levels_and_far_ground_is_coarser(stage, hills):
    stage.world.spawn(Terrain(hills(257, 257, rough=1) / 3, size=256, pixel_error=0.06))
    stage.camera.height, stage.camera.fov = None, 150
    stage.eye.transform.position = (9, 20, -20)
    (draw,) = stage.app[Draw].meshes
    distances = np.hypot(draw.matrices[:, 0, 3] - 9, draw.matrices[:, 2, 3] + 20)
    assert draw.tints[distances.argmin(), 2] < draw.tints[distances.argmax(), 2]
    assert stage.display.capture(stage.camera, (200, 200), depth=True)[1].max() < 30


@pytest.mark.slow
def test_layers_go_by_height_slope_and_map(stage):
    x = np.linspace(-32, 32, 65)
    heights = np.tile(np.interp(x, (-32, -8, 0, 32), (0, 0, 10, 10)), (65, 1))
    shares = np.zeros((8, 1, 3), np.uint8)
    shares[:2], shares[2:4] = (0, 255, 0), (0, 128, 128)
    checks = Texture(np.array([[0, 255]], np.uint8), filter="nearest")
    layers = [plain(RED), plain(GREEN, height_range=(9, None)), plain(BLUE, slope_range=(40, 90))]
    layers += [plain((1, 1, 1), checks, tile_size=16, channel="g"), plain(BLUE, channel="b")]
    blend_map = Texture(shares, filter="nearest")
    stage.world.spawn(Terrain(heights, size=64, layers=layers, blend_map=blend_map))
    picture = stage.shot()
    assert np.round(picture[50, (8, 28, 55)] / 255).tolist() == [list(RED), list(BLUE), list(GREEN)]
    assert np.round(picture[5, (4, 12, 36, 44), 0] / 255).tolist() == [0, 1, 0, 1]
    assert picture[24, 12].tolist() == pytest.approx((188, 188, 255), abs=5)  # Half white and half blue, in light.
    blend_map.update(shares * 0)
    assert np.round(stage.shot()[5, 12] / 255).tolist() == list(RED)


def test_a_channel_needs_a_map(stage):
    stage.world.spawn("Isle", Terrain(np.zeros((2, 2)), size=1, layers=[plain(RED), plain(RED, channel="r")]))
    with pytest.raises(StateError, match=r"Isle.*no blend_map"):
        stage.shot()


def test_plants_stand_where_they_are_said_to_follow_edits_and_fade(stage):
    slabs = Scatter(Mesh.cube(), StandardMaterial(color=BLUE), density=0.01, max_distance=400, scale=(2, 3), seed=3)
    terrain = stage.world.spawn(Terrain(np.zeros((65, 65)), size=100), slabs, rotation=euler(yaw=40))[Terrain]
    for lift in (0, 5):
        terrain.set_heights(np.full((65, 65), lift))
        matrices = slabs.matrices(0, 0, radius=99)
        local = np.linalg.inv(matrices)[:, None, None] @ np.stack((X, 0 * X + lift, Z, 0 * X + 1), -1)[..., None]
        over = np.abs(local[..., ::2, 0]).max(-1) < 0.5
        expected = lift + (over * matrices[:, 1, 1, None, None] / 2).max(0)
        assert over.sum() > 150
        assert np.count_nonzero(np.abs(stage.heights() - expected) > 0.01) < 5
    assert (stage.shot()[over.any(0)].argmax(1) == 2).mean() > 0.97
    areas = []
    for slabs.max_distance in (400, 125, 94):
        areas.append(np.count_nonzero(stage.heights() > 5.01))
    assert areas[0] > areas[1] * 1.2 > areas[2] == 0


@pytest.mark.slow
def test_plants_sway_and_only_the_chunks_in_view_are_drawn(stage):
    posts = Scatter(Mesh.cube(), density=0.02, max_distance=900, scale=4, sway=0.8)
    stage.world.spawn(Terrain(np.zeros((3, 3)), size=2000), posts)
    before = stage.heights()
    stage.app.step(0.7)
    assert np.count_nonzero(np.abs(stage.heights() - before) > 0.5) > 50
    assert stage.app.stats["render.triangles"] < 0.15 * 12 * 0.02 * np.pi * 900**2
    posts.sway = 0
    before = stage.heights()
    stage.app.step(0.7)
    assert np.array_equal(stage.heights(), before)


@pytest.mark.slow
def test_ground_and_cut_out_plants_cast_shadows_and_normal_maps_lean_the_light(stage):
    stage.app[Environment].ambient_color = (0, 0, 0)
    heights = np.zeros((65, 65))
    heights[:, 10:12] = 10
    to_the_right = Texture(np.array([[[218, 128, 218]]], np.uint8))
    terrain = stage.world.spawn(Terrain(heights, size=64, layers=[plain((1, 1, 1), roughness=1)]))[Terrain]
    stage.world.spawn(Light.directional(intensity=np.pi, shadows=True), rotation=euler(pitch=-45, yaw=-90))
    picture = stage.shot()[32, :, 0]
    assert picture[14:19].max() < 10  # The wall's shadow is as long as it is high.
    assert picture[24:] == pytest.approx(255 * 0.707 ** (1 / 2.2), abs=8)

    left_half = Texture(np.array([[[255] * 4, [0] * 4]], np.uint8), filter="nearest")
    awning = Mesh(Mesh.plane().positions * 4 + (0, 6, 0), Mesh.plane().indices, uvs=Mesh.plane().uvs)
    material = StandardMaterial(color=RED, color_map=left_half, alpha_mode="mask")
    plants = terrain.entity.add(Scatter(awning, material, density=0.003, max_distance=400, scale=1, slope_range=(0, 1)))
    picture = stage.shot()
    matrices = plants.matrices(8, 0, radius=17)
    assert len(matrices)
    for matrix in matrices:
        (x, _, z, _), (clear_x, _, clear_z, _) = matrix @ (-1, 0, 0, 1) + 32, matrix @ (1, 0, 0, 1) + 32
        assert picture[int(z), int(x), 0] > 3 * picture[int(z), int(x), 1]
        assert picture[int(z), int(x + 6), 1] < 100 < picture[int(clear_z), int(clear_x + 6), 1]

    terrain.layers = [plain((1, 1, 1), normal_map=to_the_right)]
    assert np.median(stage.shot()[:, 30:]) < 130  # Now it faces 35 degrees further from the sun.


def test_a_preloaded_terrain_is_drawn_as_it_is_by_then_with_nothing_left_to_make(stage, hills, monkeypatch):
    terrain = Terrain(hills(40, 40), size=64, pixel_error=0)
    entity = stage.world.spawn(terrain, Scatter(Mesh.cube(), density=1e-8), active=False)
    stage.shot()
    loading = terrain.preload()
    stage.app.step()
    terrain.sculpt(0, 0, radius=20, by=5)
    loading.result()
    for renderer in (GroundRenderer, PlantRenderer):
        monkeypatch.delattr(renderer, "__init__")
    entity.active = True
    assert stage.heights() == pytest.approx(terrain.height_at(X, Z), abs=0.1)


def test_a_terrain_may_go_while_it_preloads(stage, hills):
    terrain = stage.world.spawn(Terrain(hills(40, 40), size=64), active=False)[Terrain]
    loading = terrain.preload()
    terrain.entity.destroy()
    loading.result()
    assert np.isnan(stage.heights()).all()


@pytest.mark.slow
def test_captured_ids_name_the_terrain(stage):
    entity = stage.world.spawn(Terrain(np.zeros((33, 33)), size=32))
    ids = stage.display.capture_ids(stage.camera, (64, 64))
    assert (ids[32, 32], np.count_nonzero(ids)) == (entity.id, 32 * 32)
