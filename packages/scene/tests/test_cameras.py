import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, ArgumentError, Key, MouseButton, euler, mat4
from ancon_scene import Camera, FreeFly, RenderTexture, Scene, View


def near(*parts):
    return pytest.approx(parts, abs=1e-3)


def test_fov_is_vertical_and_pixels_count_from_the_top_left(app):
    camera = app.world.spawn(Camera.perspective(fov=90), position=(0, 0, 5), scale=3)[Camera]
    assert tuple(camera.world_to_screen((-10, 5, 0))) == near(0, 0, 5)
    assert camera.world_to_screen((0, 0, 6)).z == pytest.approx(-1)
    ray = camera.screen_to_ray((100, 0))
    assert (*ray.origin, *ray.direction) == near(0, 0.1, 4.9, 0, 0.5**0.5, -(0.5**0.5))


def test_an_orthographic_cameras_height_is_full_and_its_rays_are_parallel(app):
    ray = app.world.spawn(Camera.orthographic(height=4, near=-1))[Camera].screen_to_ray((200, 100))
    assert (*ray.origin, *ray.direction) == near(4, -2, 1, 0, 0, -1)


@given(st.booleans(), st.tuples(*[st.floats(-180, 180)] * 3), st.floats(0, 200), st.floats(0, 100))
def test_any_point_on_a_pixels_ray_appears_at_that_pixel(flat, angles, x, y):
    with App(plugins=[], size=(200, 100)) as app:
        camera = (Camera.orthographic if flat else Camera.perspective)(viewport=(0.25, 0.5, 0.5, 0.5))
        app.world.spawn(camera, parent=app.world.spawn(rotation=euler(*angles)), position=(1, 2, 3))
        assert tuple(camera.world_to_screen(camera.screen_to_ray((x, y)).at(7)).xy) == pytest.approx((x, y), abs=0.01)


def test_a_viewport_or_a_target_sets_the_aspect_and_the_pixels(app):
    right = app.world.spawn(Camera(fov=90, viewport=(0.5, 0, 0.5, 1)))[Camera]
    assert tuple(right.world_to_screen((1, 0, -1))) == near(200, 50, 1)
    assert [right.contains((x, 50)) for x in (99, 100, 199, 200)] == [False, True, True, False]
    mirror = app.world.spawn(Camera(fov=90, target=RenderTexture(30, 10)))[Camera]
    assert tuple(mirror.world_to_screen((3, -1, -1))) == near(30, 10, 1)
    assert (right.view().post, mirror.view().post) == (True, False)


@pytest.mark.parametrize(
    ("projection", "far", "flat"),
    [
        (glm.frustum(-1, 2, -1, 1, 0.5, 40), 40, False),
        (glm.ortho(-1, 1, -1, 1, 0.5, 40), 40, True),
        (glm.infinitePerspective(1, 1, 0.5), math.inf, False),
    ],
)
def test_a_view_reads_its_pose_and_planes_from_its_matrices(projection, far, flat):
    view = View(glm.lookAt((1, 2, 3), (9, 2, 3), (0, 1, 0)), projection)
    assert (*view.position, *view.forward, view.near, view.far, view.orthographic) == near(
        1, 2, 3, 1, 0, 0, 0.5, far, flat
    )
    assert replace(view, culling_mask="UI").matrix == view.matrix


def test_an_adopted_view_moves_the_entity_and_holds_until_released(app):
    camera = app.world.spawn(Camera(), parent=app.world.spawn(position=(5, 0, 0), rotation=euler(10, 20, 30)))[Camera]
    view, projection = glm.lookAt((1, 2, 3), (9, 2, 3), (0, 1, 0)), glm.frustum(-1, 2, -1, 1, 0.5, 40)
    camera.adopt(view, projection)
    assert (*camera.transform.world_position, *camera.transform.forward) == near(1, 2, 3, 1, 0, 0)
    assert camera.view().projection == projection
    camera.release()
    assert camera.view().near == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Camera.perspective(near=0), "near above 0"),
        (lambda: Camera.orthographic(near=5, far=5), "Make far the greater"),
        (lambda: Camera.perspective(fov=180), "at most 179"),
        (lambda: Camera(viewport=(0, 0, 200, 100)), "as fractions"),
        (lambda: Camera(priorty=1), "Did you mean 'priority'"),
        (lambda: View(mat4(0), mat4()), "invertible"),
    ],
)
def test_a_lens_that_could_show_nothing_is_refused(make, words):
    with pytest.raises(ArgumentError, match=words):
        make()


def test_cameras_draw_targets_first_and_the_main_one_fills_the_window(app):
    scene = app[Scene]
    assert scene.main_camera is None
    back, main = Camera(priority=-1), Camera()
    weapon, minimap = Camera(priority=1, clear="depth"), Camera(priority=2, viewport=(0, 0, 0.2, 0.2))
    mirror, manual = Camera(priority=9, target=RenderTexture(4, 4)), Camera(priority=9, auto_draw=False)
    app.world.spawn(manual, minimap, weapon, main, back, mirror)
    assert (scene.cameras, scene.main_camera) == ([mirror, back, main, weapon, minimap, manual], main)
    main.enabled = False
    assert scene.main_camera is back


@pytest.mark.parametrize(
    ("keys", "way"),
    [("W", (-5, 0, 0)), ("E", (0, 5, 0)), ("D LEFT_SHIFT", (0, 0, -20)), ("S Q", (12.5**0.5, -(12.5**0.5), 0))],
)
def test_free_fly_moves_at_its_speed_even_in_a_pause(app, keys, way):
    pose = app.world.spawn(FreeFly(), rotation=euler(yaw=90)).transform
    app.time.scale = 0
    for name in keys.split():
        app.input.press(Key[name])
    app.step(1)
    assert tuple(pose.position) == near(*way)


def test_free_fly_looks_only_in_a_right_drag_and_never_tips_over(app):
    fly = app.world.spawn(FreeFly(sensitivity=1))[FreeFly]
    app.input.move_cursor(0, 0), app.input.move_cursor(10, 0), app.input.scroll(0, 2)
    app.step()
    assert (*fly.transform.forward, fly.speed) == near(0, 0, -1, 5 * 1.2**2)
    app.input.press(MouseButton.RIGHT), app.input.move_cursor(100, 30)
    app.step()
    assert tuple(fly.transform.forward) == near(0.75**0.5, -0.5, 0)
    app.input.move_cursor(100, -500)
    app.step()
    assert (fly.transform.forward.y, *fly.transform.right) == near(math.sin(math.radians(89)), 0, 0, 1)
