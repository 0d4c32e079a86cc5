import math

import numpy as np
import pytest

from ancon import euler
from ancon_scene import Camera, Light, Lod, Mesh, MeshRenderer, Renderables, RenderTexture, Skin, SkinnedMeshRenderer

FINE, MIDDLING, COARSE = Mesh.sphere(segments=16), Mesh.sphere(segments=8), Mesh.cube()
COUNTS = [len(mesh.indices) for mesh in (FINE, MIDDLING, COARSE)]


def drawn(stage, distance):
    stage.perspective((0, 0, distance))
    stage.shot()
    return stage.app.stats["render.triangles"]


def distance_for(size, scale=1):
    """At which a unit box's diagonal is that part of the height of a picture of 60 degrees."""
    return scale * math.sqrt(3) / (size * 2 * math.tan(math.radians(30)))


def test_levels_change_at_their_sizes_with_hysteresis_and_end_at_a_distance(stage):
    thing = stage.add((1, 1, 1), FINE, scale=2)
    lod = thing.add(Lod([MIDDLING, COARSE], sizes=[0.4, 0.1], max_distance=60))
    walk = [(0.41, 0), (0.37, 0), (0.35, 1), (0.43, 1), (0.45, 0), (0.08, 2), (0.105, 2), (0.12, 1)]
    assert [drawn(stage, distance_for(size, 2)) for size, _ in walk] == [COUNTS[level] for _, level in walk]
    assert [drawn(stage, distance) for distance in (59.9, 60.1, 59.5, 58)] == [12, 0, 0, 12]
    thing.transform.scale = 20
    assert drawn(stage, 58) == COUNTS[0]
    lod.bias = 0.5
    assert drawn(stage, 58) == COUNTS[1]
    lod.enabled = False
    assert drawn(stage, 90) == COUNTS[0]


def test_a_zoom_a_parallel_view_and_the_quality_change_the_size(stage):
    stage.add((1, 1, 1), FINE).add(Lod([MIDDLING, COARSE], distances=[5, 20]))
    assert [drawn(stage, distance) for distance in (4, 6, 25)] == COUNTS
    for height, fov, quality, level in ((None, 5, None, 0), (None, 10, "low", 1), (2, 60, None, 0), (40, 60, None, 2)):
        stage.camera.height, stage.camera.fov, stage.display.quality = height, fov, quality
        stage.shot()
        assert stage.app.stats["render.triangles"] == COUNTS[level]


def test_each_camera_has_its_own_level(stage):
    stage.add((1, 1, 1), FINE).add(Lod([COARSE], distances=[5], max_distance=50))
    other = stage.world.spawn(Camera.perspective(target=RenderTexture(8, 8)), position=(0, 0, 20))
    assert [drawn(stage, 3), drawn(stage, 3.1)] == [COUNTS[0] + 12] * 2
    other.transform.position = (0, 0, 70)
    assert drawn(stage, 3) == COUNTS[0]


@pytest.mark.gl
def test_a_capture_has_levels_and_does_not_depend_on_the_one_before(stage):
    group = stage.world.spawn(Lod(["Near", "Far"], distances=[5]))
    near, far = (stage.world.spawn(name, MeshRenderer(COARSE), parent=group) for name in ("Near", "Far"))
    for distance, shown in ((4.9, near), (5.1, far), (4.9, near)):
        stage.perspective((0, 0, distance))
        assert stage.display.capture_ids(stage.camera, (9, 9))[4, 4] == shown.id


@pytest.mark.gl
def test_a_capture_and_the_window_each_keep_their_level_within_the_hysteresis(stage):
    stage.add((1, 1, 1), FINE).add(Lod([COARSE], sizes=[0.4]))
    drawn(stage, distance_for(0.3))
    for _ in range(3):
        assert drawn(stage, distance_for(0.42)) == COUNTS[2]
        stage.display.capture(stage.camera)
        assert stage.app.stats["render.triangles"] == COUNTS[2] + COUNTS[0]


@pytest.mark.gl
def test_warming_up_makes_the_levels(stage):
    stage.add((1, 1, 1), FINE).add(Lod())
    stage.display.warm_up(features=[])
    assert len(stage.app[Renderables].looks) > 1


@pytest.mark.parametrize("kind", ["directional", "spot"])
def test_shadows_have_the_level_that_is_seen(make_stage, kind):
    stage = make_stage(sun_shadow_resolution=256)
    stage.add(stage.chalk(), scale=20, position=(0, 0, -2))
    light = Light.directional(shadows=True) if kind == "directional" else Light.spot(intensity=9000, shadows=True)
    stage.world.spawn(light, position=(-30, 0, 30), rotation=euler(yaw=-45))
    lod = stage.add(None, FINE, scale=2).add(Lod([COARSE], sizes=[0.3]))  # It is 0.43 of the picture's height.

    def shaded():
        picture = stage.shot()
        return [sum(stage.at(picture, 2 + x, y, -2)) < 30 for x, y in ((0, 0), (1.2, 0.8))]

    assert shaded() == [True, False]
    lod.bias = 0.5
    assert shaded() == [True, True]  # The cube's corner.
    lod.max_distance = 5
    assert shaded() == [False, False]
    if kind == "spot":  # A camera that is too far to see it must not take it from the maps that all share.
        lod.max_distance = 20
        stage.world.spawn(Camera.orthographic(8, target=RenderTexture(8, 8)), position=(0, 0, 50))
        assert shaded() == shaded() == [True, True]
        assert stage.app.stats["render.shadow_maps"] == 0


def test_a_group_shows_one_entity_at_a_time(stage, caplog):
    group = stage.world.spawn("Tree", Lod(["Near", "Far", "Farthest"], distances=[10, 30]))
    near = stage.world.spawn("Near", parent=group)
    parts = [stage.world.spawn(MeshRenderer(FINE), parent=near, position=(x, 0, 0)) for x in (-1, 1)]
    stage.world.spawn("Far", MeshRenderer(COARSE), parent=group)
    stage.world.spawn("Always", MeshRenderer(Mesh.quad()), parent=group)
    assert [drawn(stage, distance) for distance in (9, 10.5, 12, 40)] == [2 * COUNTS[0] + 2] * 2 + [14, 2]
    assert "'Farthest', and no entity below it" in caplog.text
    parts[0].parent = None
    assert drawn(stage, 40) == COUNTS[0] + 2


def test_a_skinned_mesh_keeps_its_pose_at_every_level(stage):
    ball = Mesh.sphere(segments=48)
    ones = np.ones((len(ball.positions), 1))
    mesh = Mesh(ball.positions, ball.indices, joints=ones.astype(int) - 1, weights=ones)
    bone = stage.world.spawn(position=(2, 0, 0), scale=2)
    stage.world.spawn(SkinnedMeshRenderer(mesh, skin=Skin(np.eye(4)[None]), bones=[bone]), Lod(bias=0.1))
    stage.environment.ambient_color = (1, 1, 1)
    assert stage.extent(stage.shot().sum(axis=2) > 100) == pytest.approx((40, 24, 56, 40), abs=1)
    assert stage.app.stats["render.triangles"] < len(mesh.indices) / 4


def test_a_supplied_level_may_use_a_bone_that_the_finest_does_not(stage):
    def on_bone(mesh, bone):
        ones = np.ones((len(mesh.positions), 1))
        return Mesh(mesh.positions, mesh.indices, joints=ones.astype(int) * bone, weights=ones)

    bones = [stage.world.spawn() for _ in range(2)]
    renderer = SkinnedMeshRenderer(on_bone(FINE, 0), skin=Skin([np.eye(4)] * 2), bones=bones)
    stage.world.spawn(renderer, Lod([on_bone(COARSE, 1)], sizes=[0.9]))
    stage.environment.ambient_color = (1, 1, 1)
    for x in (0, 2):
        bones[1].transform.position = (x, 0, 0)
        assert stage.extent(stage.shot().sum(axis=2) > 100) == (28 + 8 * x, 28, 36 + 8 * x, 36)


@pytest.mark.gl
def test_whatever_happens_the_levels_are_those_of_a_fresh_look(stage):
    random, things = np.random.default_rng(3), []
    stage.perspective((0, 0, 0), (0, 0, -1))
    for _ in range(40):
        for _ in range(random.integers(8)):
            thing = stage.add(None, FINE, position=(0, 0, -random.uniform(2, 60)))
            thing.add(Lod([MIDDLING, COARSE], distances=[10, 30], hysteresis=0))
            things.append(thing)
        for thing in random.permutation(things)[:5]:
            match random.integers(4):
                case 0:
                    things.remove(thing)
                    thing.destroy()
                case 1:
                    thing.transform.position = (0, 0, -random.uniform(2, 60))
                case 2:
                    thing[Lod].enabled = not thing[Lod].enabled
                case 3:
                    thing[MeshRenderer].tint = random.random(3)
        stage.shot()
        levels = [np.searchsorted((10, 30), -thing.transform.position.z) * thing[Lod].enabled for thing in things]
        assert stage.app.stats["render.triangles"] == sum(COUNTS[level] for level in levels)


@pytest.mark.slow
@pytest.mark.gl
def test_a_field_draws_a_fifth_of_the_triangles_and_looks_the_same(make_stage):
    stage = make_stage((256, 144))
    stage.sun((1, 2, 1))
    stage.perspective((0, 2, 2), (0, 0, -8))
    field = stage.world.spawn()
    for x, z in np.ndindex(14, 14):
        stage.world.spawn(MeshRenderer(Mesh.capsule(segments=48)), parent=field, position=(26 - 4 * x, 0, -4 * z))
    whole, triangles = stage.shot(), stage.app.stats["render.triangles"]
    field.add(Lod())
    assert np.abs(stage.shot() - whole).mean() < 0.5  # Of 255. Some pixels flip at the outlines.
    assert stage.app.stats["render.triangles"] < triangles / 5
