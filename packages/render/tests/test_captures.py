"""Cameras as sensors: ids, normals, intrinsics, many at once, and point clouds."""

import numpy as np
import pytest

from ancon import ArgumentError, euler
from ancon_render._front import cascades
from ancon_render._passes import captures
from ancon_scene import (
    Camera,
    Draw,
    HeightFog,
    Light,
    Material,
    Mesh,
    Shader,
    Sprite,
    SpriteRenderer,
    StandardMaterial,
    Texture,
)

RED = (1, 0, 0)


def test_ids_name_the_nearest_entity_and_are_never_mixed_at_edges(make_stage):
    stage = make_stage(msaa=4)
    back, front = stage.add(RED, scale=6), stage.add(RED, position=(0, 0, 1), rotation=euler(roll=30), scale=(-2, 2, 1))
    ids = stage.display.capture_ids(stage.camera)
    assert (ids.shape, ids.dtype, set(ids.flat)) == ((64, 64), np.int64, {0, back.id, front.id})
    assert stage.at(stage.display.capture(stage.camera, depth=True)[1], 0, 0) == pytest.approx(9, abs=1e-3)
    assert (stage.extent(ids == back.id), stage.at(ids, 0, 0)) == ((8, 8, 56, 56), front.id)
    assert (ids == front.id).sum() == pytest.approx(16 * 16, abs=8)

    front.destroy()
    stage.app.step(render=False)
    later = [stage.add(RED, position=(x, 0, 1)) for x in (-2, 2)]  # One takes its row and its slot.
    later[0].transform.position = -2, 2, 1
    ids = stage.display.capture_ids(stage.camera, (32, 32))
    assert [stage.at(ids, *at) for at in ((0, 0), (-2, 2), (2, 0))] == [back.id, later[0].id, later[1].id]


def test_ids_see_through_holes_faint_things_and_other_layers(stage):
    stage.camera.culling_mask = "Default"
    wall = stage.add(RED, scale=8, position=(0, 0, -1))
    half = Texture(np.array([[(255, 255, 255, 255), (255, 255, 255, 0)]], np.uint8), filter="nearest")
    fence = stage.add(StandardMaterial(color_map=half, alpha_mode="mask", unlit=True), position=(0, 2, 0), scale=2)
    stage.add(StandardMaterial(color=(1, 1, 1, 0.3), alpha_mode="blend", unlit=True), position=(-2, 0, 0))
    stage.add(StandardMaterial(alpha_mode="additive", unlit=True), position=(-2, 0, 1))
    smoked = stage.add(StandardMaterial(color=(1, 1, 1, 0.7), alpha_mode="blend", unlit=True), position=(2, 0, 0))
    stage.add(RED, position=(0, -2, 0), layer="Hidden")
    stage.app[Draw].mesh(Mesh.quad(), StandardMaterial(unlit=True), np.eye(4))
    _, depth, ids, _ = stage.display.capture_many([stage.camera], color=False, depth=True, ids=True)
    spots = (-0.5, 2), (0.5, 2), (-2, 0), (2, 0), (0, -2), (0, 0)
    assert [stage.at(ids[0], *at) for at in spots] == [fence.id, wall.id, wall.id, smoked.id, wall.id, 0]
    assert [stage.at(depth[0], *at) for at in spots] == pytest.approx([10, 11, 11, 11, 11, 10], abs=1e-3)


@pytest.mark.parametrize("color", [True, False])
def test_a_shader_with_its_own_output_has_no_id(stage, color):
    shader = Shader("layout(location = 0) out vec4 result;\nvoid main() { result = vec4(-5000.0); }")
    stage.add(Material(shader), scale=9)
    found = stage.display.capture_many([stage.camera], color=color, depth=True, ids=True)
    assert (found.ids.any(), found.depth.max()) == (False, pytest.approx(10, abs=1e-3))


def test_each_sprite_has_its_own_id(stage):
    sprite = Sprite(Texture(np.array([[(255, 0, 0, 255), (0, 0, 0, 0)]], np.uint8), filter="nearest"))
    sprites = [stage.world.spawn(SpriteRenderer(sprite, pixels_per_metre=1), position=(x, 0, 0)) for x in (-2, 2)]
    stage.app.step(render=False)
    ids = stage.display.capture_many([stage.camera], ids=True).ids[0]
    assert [stage.at(ids, x, -0.5) for x in (-1.5, -0.5, 2.5)] == [sprites[0].id, 0, sprites[1].id]


def test_normals_of_a_ball_point_away_from_its_centre_in_world_space(stage):
    stage.add(stage.chalk(), Mesh.sphere(), scale=6, rotation=euler(yaw=70))
    stage.eye.transform.position, stage.eye.transform.rotation = (10, 0, 0), euler(yaw=90)
    normals = stage.display.capture_normals(stage.camera)
    y, z = (31.5 - np.mgrid[:64, :64]) / 24
    inside = y * y + z * z < 0.9
    expected = np.stack((np.sqrt(np.maximum(1 - y * y - z * z, 0)), y, z), axis=-1)
    assert normals[inside] == pytest.approx(expected[inside], abs=0.04)
    assert not normals[y * y + z * z > 1].any()


def test_a_pinhole_camera_puts_a_point_where_opencv_would(stage):
    camera = stage.world.spawn(Camera.pinhole(50, 70, 20.0, 31.0, (48, 40), auto_draw=False))[Camera]
    dot = stage.add(RED, position=(0.8, 1, -5), scale=(0.3, 3 / 14, 1))  # Three pixels each way.
    ids = stage.display.capture_ids(camera)
    u, v = 20 + 50 * 0.8 / 5, 31 - 70 * 1 / 5
    assert (ids.shape, stage.extent(ids == dot.id)) == ((40, 48), (u - 1, v - 1, u + 2, v + 2))
    assert camera.intrinsic_matrix((48, 40)) == pytest.approx(np.array([(50, 0, 20), (0, 70, 31), (0, 0, 1)]), abs=1e-4)
    assert camera.intrinsic_matrix((96, 80))[:2, 2] == pytest.approx((40.5, 62.5), abs=1e-4)


@pytest.mark.parametrize("wanted", [{}, {"ids": True}, {"ids": True, "normals": True}])
def test_many_cameras_each_see_what_they_would_alone(stage, monkeypatch, wanted):
    monkeypatch.setattr(captures, "_SHEET_HEIGHT", 70)  # Four tiles, so that seven need two sheets.
    stage.floor(), stage.add(stage.chalk(), Mesh.cube(), position=(0, 0.5, 0)), stage.sun((1, 2, 1), shadows=True)
    cameras = []
    for number in range(7):
        eye = stage.world.spawn(Camera(fov=30 + 5 * number, far=20 + number), position=(number - 3, 2, 3))
        eye.transform.look_at((0, 0, 0))
        cameras.append(eye[Camera].view(1.5) if number == 2 else eye[Camera])
    found = stage.display.capture_many(cameras, (24, 16), depth=True, **wanted)
    assert (len(found.color), found.ids is None) == (7, not wanted)
    for number, camera in enumerate(cameras):
        color, depth = stage.display.capture(camera, (24, 16), depth=True)
        assert np.abs(found.color[number] - color.astype(int)).max() <= 1
        assert found.depth[number] == pytest.approx(depth, rel=1e-3)
        if wanted:
            assert (found.ids[number] == stage.display.capture_ids(camera, (24, 16))).all()
        if "normals" in wanted:
            assert found.normals[number] == pytest.approx(stage.display.capture_normals(camera, (24, 16)), abs=1e-3)


def test_ids_ride_with_the_colours_while_they_fit_and_change_nothing_of_them(stage):
    stage.sun((1, 0, 1), shadows=True), stage.add(stage.chalk(), position=(2, 0, 2), scale=(1, 8, 1))
    stage.add(stage.chalk(), position=(0, -2, 0), scale=3, receive_shadows=False)
    for spacers, passes in ((5000, 1), (26_000, 2)):  # Past what a half float counts in ones, and past all that it has.
        stage.world.spawn_many(spacers)
        wall = stage.add(stage.chalk(), position=(0, 2, spacers / 1e6), scale=3)
        colors, draws = stage.display.capture(stage.camera), stage.app.stats["render.draws"]
        stage.display.capture(stage.camera)
        once, draws = stage.app.stats["render.draws"] - draws, stage.app.stats["render.draws"]
        found = stage.display.capture_many([stage.camera], ids=True)
        assert (stage.at(found.ids[0], 0, 2), stage.app.stats["render.draws"] - draws) == (wall.id, passes * once)
        assert (found.color[0] == colors).all()
        assert stage.at(colors, 0, 2)[0] == 0 < stage.at(colors, 0, -2)[0]


@pytest.mark.parametrize("extra", ["line", "shafts"])
def test_what_is_drawn_over_a_picture_leaves_its_ids_alone(stage, extra):
    wall = stage.add(RED, scale=9)
    if extra == "line":
        stage.app[Draw].line((-4, 0.06, 1), (4, 0.06, 1))
    else:
        stage.world.spawn(HeightFog(0.1, shafts=True)), stage.sun(shadows=True)
    assert (stage.display.capture_many([stage.camera], ids=True).ids == wall.id).all()


def test_a_small_capture_has_its_shadows_on_small_maps(stage):
    stage.floor(), stage.add(stage.chalk(), Mesh.cube(), position=(0, 1.5, 0))
    stage.sun((1, 1, 0), shadows=True)
    stage.world.spawn(Light.point(shadows=True, range=2), position=(-3, 1, -3))
    stage.perspective((0, 6, 3))
    picture = stage.display.capture(stage.camera, (84, 84))
    assert stage.at(picture, -1.5, 0, 0)[0] == 0 < 150 < stage.at(picture, -1.5, 0, 1)[0]
    assert stage.app.stats["render.gpu_bytes"] < 2**22  # The usual maps take 40 MB.


@pytest.mark.parametrize(("floor", "height", "single"), [(6, 6, True), (60, 0.5, False)])
def test_a_small_scene_takes_one_sun_map_which_its_cameras_share(stage, floor, height, single):
    stage.add(stage.chalk(), Mesh.plane(), scale=floor), stage.sun((1, 1, 0), shadows=True)
    stage.add(stage.chalk(), Mesh.cube(), position=(0, 1.5, 0))
    stage.perspective((0, height, 5))
    other = stage.world.spawn(Camera(), position=(0.5, height, 5))
    other.transform.look_at((0, 0, 0))
    stage.app.step(render=False)
    pictures = stage.display.capture_many([stage.camera, other[Camera]], (84, 84)).color
    assert (stage.app.stats["render.shadow_maps"] == 1) == single
    if single:
        assert stage.at(pictures[0], -1.5, 0, 0)[0] == 0 < 150 < stage.at(pictures[0], -1.5, 0, 1)[0]
        assert (pictures[1] == stage.display.capture(other[Camera], (84, 84))).all()


@pytest.mark.gl
@pytest.mark.parametrize("seed", range(3))
def test_one_sun_map_shades_what_cascades_would(stage, monkeypatch, seed):
    chance = np.random.default_rng(seed)
    stage.add(stage.chalk(), Mesh.plane(), scale=(8, 60, 60)[seed]), stage.sun(chance.uniform(0.3, 1, 3), shadows=True)
    for x, z in chance.uniform(-3, 3, (8, 2)):
        stage.add(stage.chalk(), Mesh.cube(), position=(x, 0.7, z))
    camera = Camera.pinhole(70, 80, 30, 50, (84, 84), far=9) if seed == 1 else Camera(far=9)
    eye = stage.world.spawn(camera, position=(3, 4, 2), scale=1 + (seed == 2) / 4)
    eye.transform.look_at((0, 0, 0))
    single = stage.display.capture(eye[Camera], (84, 84)).astype(int)
    assert stage.app.stats["render.shadow_maps"] == 1
    monkeypatch.setattr(cascades, "fit_single", lambda *_: None)
    several = stage.display.capture(eye[Camera], (84, 84))
    assert (several[..., 0] == 0).sum() > 200
    assert (np.abs(single - several)[..., 0] > 120).sum() < 10


def test_a_point_cloud_has_its_size_and_colours(stage):
    points, colors = [(-2, 0, 0), (np.nan, 0, 0), (2, 1, 0)], np.array([(255, 0, 0), (9, 9, 9), (0, 0, 128)], np.uint8)
    cloud = stage.add(None, Mesh.point_cloud(points, colors, size=6).copy())
    stage.add(None, Mesh.point_cloud([(0, -2, 0)], [(0, 1, 0)]))
    stage.camera.post = "off"
    found = stage.display.capture_many([stage.camera], ids=True)
    red, green, blue = np.moveaxis(found.color[0], 2, 0)
    assert (stage.extent(red == 255), stage.extent(blue == 128)) == ((13, 29, 19, 35), (45, 21, 51, 27))
    assert (stage.extent(green == 255), (found.ids == cloud.id).sum()) == ((31, 47, 33, 49), 72)


@pytest.mark.gl
def test_bad_captures_are_refused(stage):
    many, other = stage.display.capture_many, stage.world.spawn(Camera.pinhole(9, 9, 4, 4, (8, 8)))[Camera]
    for action, words in (
        (lambda: many(stage.camera), "takes a list"),
        (lambda: many([]), "at least one"),
        (lambda: many([stage.eye]), r"entity\[Camera\]"),
        (lambda: many([other], color=False), "asked for nothing"),
        (lambda: many([other, stage.camera]), "different sizes"),
        (lambda: many([other], (0, 4)), "size"),
        (lambda: Camera.pinhole(0, 9, 4, 4, (8, 8)), "focal length"),
        (lambda: Camera.pinhole(9, 9, np.nan, 4, (8, 8)), "pinhole"),
        (lambda: stage.camera.intrinsic_matrix((8, 8)), "orthographic"),
        (lambda: Mesh.point_cloud([(0, 0, 0)], size=0.01), "size of points"),
    ):
        with pytest.raises(ArgumentError, match=words):
            action()
