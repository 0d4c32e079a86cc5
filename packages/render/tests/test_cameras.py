"""Cameras, targets and captures."""

import numpy as np
import pytest
from pyglm import glm

from ancon import ArgumentError, Behaviour, LayerMask, euler, vec3
from ancon_scene import (
    Camera,
    Cubemap,
    Draw,
    Light,
    Material,
    Mesh,
    RenderTexture,
    Shader,
    Skybox,
    StandardMaterial,
    View,
)

pytestmark = pytest.mark.slow
RED, GREEN, BLUE = (0.8, 0, 0), (0, 0.8, 0), (0, 0, 0.8)


def test_two_cameras_on_one_entity_split_the_screen_with_no_gap(make_stage):
    stage = make_stage((65, 33))
    stage.camera.viewport, stage.camera.clear_color = (0, 0, 1, 1 / 3), RED
    stage.eye.add(Camera.orthographic(8, viewport=(0, 1 / 3, 1, 2 / 3), clear_color=BLUE))
    picture = stage.shot()
    assert (picture[:11] == (204, 0, 0)).all()
    assert (picture[11:] == (0, 0, 204)).all()


@pytest.mark.parametrize(
    ("clear", "expected"),
    [("all", [(0, 0, 0), GREEN]), ("depth", [RED, GREEN]), ("none", [RED, RED]), ("color", [(0, 0, 0), (0, 0, 0)])],
)
def test_a_later_camera_keeps_what_it_does_not_clear(stage, clear, expected):
    stage.add(RED, scale=6)
    stage.add(GREEN, position=(0, 0, -1), layer="Hand")
    stage.camera.priority, stage.camera.culling_mask, stage.camera.clear = 1, "Hand", clear
    stage.eye.add(Camera.orthographic(8, culling_mask=~LayerMask("Hand")))
    picture = stage.shot()
    assert np.array_equal([stage.at(picture, 2, 0), stage.at(picture, 0, 0)], np.multiply(expected, 255))


@pytest.mark.parametrize("scale", [1, 4, (-1, 1, 1)])
def test_with_an_adopted_off_axis_view_lights_shadows_sky_and_picking_agree(make_stage, scale):
    stage = make_stage((128, 128))
    faces = np.zeros((6, 8, 8, 3), np.float32)
    faces[0, ..., 2] = 1
    stage.world.spawn(Skybox(Cubemap(faces), lighting=0))
    stage.floor(16)
    stage.add(stage.chalk(), Mesh.cube(), position=(4, 2, -1))
    stage.sun((0, 1, -1), color=(1, 0, 0), shadows=True)
    stage.world.spawn(Light.point(color=(0, 1, 0), range=1), position=(5, 0.3, -4))
    pose = glm.translate(vec3(0, 4, 8)) * glm.mat4_cast(euler(pitch=-20)) * glm.scale(vec3(scale))
    left, right = (0.01, 0.18) if scale != (-1, 1, 1) else (-0.18, -0.01)
    stage.camera.adopt(glm.inverse(pose), glm.frustum(left, right, -0.08, 0.07, 0.1, 100))
    light, (_, depth) = stage.light(), stage.display.capture(stage.camera, depth=True)
    assert stage.at(light, 4, 0, 1)[0] == 0
    assert stage.at(light, 6, 0, 1)[0] > 0.6
    assert stage.at(light, 5, 0, -4)[1] > 1
    assert stage.at(light, 130, 10, -92)[2] > 0.9 > 0.1 > stage.at(light, 40, 10, -92)[2]
    ray = stage.camera.screen_to_ray((40.5, 110.5))
    on_floor = ray.at(-ray.origin.y / ray.direction.y)
    assert depth[110, 40] == pytest.approx(glm.dot(on_floor - vec3(0, 4, 8), stage.eye.transform.forward), rel=1e-3)


@pytest.mark.parametrize("msaa", [0, 4])
@pytest.mark.parametrize("perspective", [False, True])
def test_capture_gives_colour_and_metres_at_any_size(make_stage, msaa, perspective):
    stage = make_stage(msaa=msaa)
    if perspective:
        stage.perspective()
    stage.add(RED, position=(0, 2, 3), scale=2)
    color, depth = stage.display.capture(stage.camera, (50, 30), depth=True)
    assert (color.shape, color.dtype, depth.shape, depth.dtype) == ((30, 50, 3), np.uint8, (30, 50), np.float32)
    assert stage.at(color, 0, 2, 3) == [204, 0, 0]
    assert stage.at(depth, 0, 2, 3) == pytest.approx(7, abs=1e-3)
    assert stage.at(depth, 0, -2, 3) == np.inf


@pytest.mark.parametrize("color_format", ["srgb8", "rgba8", "rgba16f", "rgba32f"])
def test_a_cameras_target_shows_upright_on_a_material_in_the_same_frame(stage, color_format):
    target = RenderTexture(32, 32, color_format=color_format, mipmaps=True)
    stage.world.spawn(Camera.orthographic(2, target=target, priority=9), position=(100, 0, 5))
    stage.add(RED, position=(99.5, 0.5, 0))
    stage.add(StandardMaterial(color_map=target, unlit=True), scale=2)
    picture = stage.shot()
    assert stage.extent(picture[..., 0] > 150) == (24, 24, 32, 32)
    assert picture[28, 28, 0] == pytest.approx(204, abs=1)


def test_a_camera_may_see_its_own_target(stage):
    target = RenderTexture(64, 64)
    stage.eye.add(Camera.orthographic(8, target=target))
    stage.add(RED, position=(-3, 0, 0))
    stage.add(StandardMaterial(color_map=target, unlit=True), scale=4)
    assert stage.at(stage.shot(), -1.5, 0) == [204, 0, 0]


@pytest.mark.parametrize("depth_format", ["depth16", "depth24", "depth32f", "depth24_stencil8", "depth32f_stencil8"])
def test_a_targets_depth_can_be_sampled(stage, depth_format):
    target = RenderTexture(8, 8, depth_format=depth_format)
    stage.world.spawn(Camera.orthographic(2, near=0, far=20, target=target), position=(100, 0, 5))
    stage.add(RED, position=(100, 1, 0), scale=2)
    code = """#include <ancon/surface.glsl>
    uniform sampler2D depths;
    void main() { ancon_output(texture(depths, ancon_surface().uv).rrrr); }"""
    stage.add(Material(Shader(code), {"depths": target.depth}), scale=8)
    stage.app.step()
    light = stage.light()
    assert [stage.at(light, 0, y)[0] for y in (2, -2)] == pytest.approx([0.25, 1], abs=1e-3)


def test_two_eyes_share_one_set_of_shadow_maps(stage):
    stage.floor()
    stage.add(stage.chalk(), Mesh.cube(), position=(0, 1, 0))
    stage.sun((1, 1, 0), shadows=True)
    stage.camera.auto_draw = False
    lens = glm.perspective(1, 1, 0.1, 100)
    eyes = [
        (View(glm.lookAt(vec3(x, 4, 4), vec3(x, 0, 0), vec3(0, 1, 0)), lens), RenderTexture(32, 32))
        for x in (-0.5, 0.5)
    ]
    stage.display.draw_views(eyes)
    assert stage.app.stats["render.shadow_maps"] == 4
    for view, target in eyes:
        x, y, _ = view.project((-1.2, 0, 0))
        assert stage.display.read(target)[int(y * 32), int(x * 32), 0] == 0 < stage.display.read(target)[30, 16, 0]


def test_with_manual_presenting_only_what_was_drawn_is_shown(stage):
    class Presenter(Behaviour):
        def on_gui(self):
            stage.display.draw(stage.camera)
            stage.display.blit(inset, (0.75, 0, 0.25, 0.25))
            stage.display.present()

    inset = RenderTexture(8, 8)
    other = stage.eye.add(Camera(clear_color=GREEN, priority=1))
    stage.display.draw(other, inset)
    stage.add(RED)
    stage.display.auto_present = False
    stage.world.spawn(Presenter())
    picture = stage.shot()
    assert stage.extent(picture[..., 0]) == (28, 28, 36, 36)
    assert stage.extent(picture[..., 1]) == (48, 0, 64, 16)


def test_a_lower_resolution_is_stretched_and_overlays_stay_sharp(stage):
    stage.display.resolution, stage.display.size = (8, 8), (128, 128)
    stage.add(RED, scale=4)
    stage.app[Draw].overlay(
        Mesh([(1, 1, 0), (1, 3, 0), (4, 3, 0), (4, 1, 0)], [0, 1, 2, 0, 2, 3]), StandardMaterial(color=GREEN)
    )
    picture = stage.shot()
    assert picture.shape == (128, 128, 3)
    assert stage.extent(picture[..., 0]) == (24, 24, 104, 104)
    assert stage.extent(picture[..., 1]) == (1, 1, 4, 3)


def test_a_screenshot_draws_a_frame_that_was_skipped_and_else_keeps_the_last(stage):
    thing = stage.add(RED)
    assert stage.display.screenshot().any()
    stage.app.step()
    thing.active = False
    assert stage.display.screenshot().any()
    stage.app.step(render=False)
    assert not stage.display.screenshot().any()


def test_wrong_arguments_are_named(stage, make_stage):
    with pytest.raises(ArgumentError, match=r"entity\[Camera\]"):
        stage.display.capture(stage.eye)
    with pytest.raises(ArgumentError, match="pairs"):
        stage.display.draw_views([stage.camera.view()])
    with pytest.raises(ArgumentError, match="another app"):
        stage.display.draw(make_stage().camera)
    with pytest.raises(ArgumentError, match="RenderTexture"):
        stage.display.draw(stage.camera, "window")


@pytest.mark.parametrize("how", ["capture", "capture a view", "draw"])
def test_a_camera_that_keeps_depth_does_not_keep_its_own(stage, how):
    def middle():
        if how == "draw":
            stage.display.draw(stage.camera, target)
            return stage.display.read(target)[32, 32, 0]
        return stage.display.capture(stage.camera if how == "capture" else stage.camera.view())[32, 32, 0]

    target, stage.camera.clear, quad = RenderTexture(64, 64), "color", stage.add((0.8, 0, 0))
    assert middle() == 204
    quad.transform.position = (0, 0, -5)
    assert middle() == 204


@pytest.mark.parametrize("what", ["viewport", "resolution", "window"])
def test_a_picture_that_grows_keeps_few_old_targets_and_its_shadow_maps(make_stage, what):
    stage = make_stage((256, 256), lamp_shadow_resolution=64)
    stage.add(stage.chalk())
    stage.world.spawn(Light.spot(shadows=True), position=(0, 0, 2))
    stage.app.step()
    start, whole = stage.app.stats["render.gpu_bytes"], 256 * 256 * 12
    for side in range(230, 250):
        if what == "viewport":
            stage.camera.viewport = (0, 0, side / 256, 1)
        else:
            setattr(stage.display, "size" if what == "window" else what, (side, 256))
        stage.app.step()
        assert stage.app.stats["render.shadow_maps"] == 0
        assert stage.app.stats["render.gpu_bytes"] < start + 5 * whole


def test_what_is_translucent_in_a_target_blends_as_it_would_directly(stage):
    target, stage.environment.clear_color = RenderTexture(8, 8), (0.8, 0.8, 0.8)
    stage.world.spawn(Camera.orthographic(1, target=target, clear_color=(0, 0, 0, 0)), position=(100, 0, 1))
    stage.add((0.8, 0.8, 0.8, 0.5), position=(100, 0, 0))
    stage.app[Draw].sprite(target, (28, 28))
    assert np.abs(stage.shot() - 204).max() <= 1


def test_a_camera_with_no_entity_is_told_so(stage):
    with pytest.raises(ArgumentError, match="on no entity"):
        stage.display.capture(Camera())
