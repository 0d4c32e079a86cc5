from dataclasses import dataclass

import numpy as np
import pytest
from pyglm import glm

from ancon import App, ArgumentError, Behaviour, GamepadAxis, MouseButton, euler
from ancon_controls import CameraShake, FollowCamera, OrbitCamera
from ancon_physics import CharacterController, Physics


@pytest.fixture
def hero(world):
    return world.spawn("Hero", CharacterController(), position=(0, 1, 0))


def follow(world, target, **options):
    return world.spawn(FollowCamera(target, **{"offset": (0, 0, 0), "pitch": 0} | options))[FollowCamera]


def test_it_starts_behind_its_target_and_looks_past_its_own_body(app, world, hero):
    hero.transform.rotation = euler(yaw=90)
    camera = follow(world, world.spawn("Head", parent=hero), shoulder=0.5)
    app.step()
    assert tuple(camera.transform.position) == pytest.approx((5, 1, -0.5), abs=1e-5)
    assert tuple(camera.transform.forward) == pytest.approx((-1, 0, 0), abs=1e-5)


def test_the_arm_shortens_at_once_and_grows_gently(app, world, hero, block, record):
    camera = follow(world, hero, layers="Default")
    block((0, 1, 1), (9, 9, 0.1), layer="Leaves")
    app.step()
    wall = block((0, 1, 3), (9, 9, 1))
    app.step()
    assert camera.transform.position.z == pytest.approx(2.5 - 0.2, abs=1e-3)
    wall.destroy()
    lengths = record(2, lambda: camera.transform.position.z)
    assert 0 <= np.diff(lengths).min() <= np.diff(lengths).max() < 0.2
    assert lengths[-1] == pytest.approx(5, abs=0.01)


def test_a_low_ceiling_does_not_pull_it_in(app, world, hero, block):
    block((0, 1.6, 0), (20, 1, 20))
    camera = follow(world, hero)
    app.step()
    assert camera.arm_length == pytest.approx(5)


@pytest.mark.parametrize("seed", range(2))
def test_nothing_ever_comes_between_it_and_its_target(app, world, hero, floor, block, seed):
    random, physics = np.random.default_rng(seed), app[Physics]
    for x, z in random.uniform(-7, 7, (25, 2)):
        if np.hypot(x, z) > 2:
            block((x, 2, z), (1, 4, 2), rotation=euler(yaw=random.uniform(0, 180)))
    camera = follow(world, hero, lag=0.3)
    for step in range(150):
        hero[CharacterController].move(euler(yaw=step * 2) * glm.vec3(0.1, -0.1, 0))
        camera.yaw, camera.pitch = step * -7, random.uniform(-40, 40)
        app.step()
        arm = camera.transform.position - hero.transform.position
        assert physics.raycast(hero.transform.position, arm, glm.length(arm), ignore=hero) is None
        assert not physics.overlap_sphere(camera.transform.position, diameter=0.35, ignore=hero)


@pytest.mark.parametrize("rate", [30, 144])
def test_it_closes_a_gap_by_e_in_its_lag_at_any_frame_rate(app, world, hero, record, rate):
    camera = follow(world, hero, lag=0.5)
    app.step()
    hero.transform.position = (2, 1, 0)
    assert record(0.5, lambda: camera.focus.x, rate)[-1] == pytest.approx(2 - 2 / np.e, abs=1e-3)


def test_it_recentres_is_turned_by_a_stick_and_outlives_its_target():
    with App(headless=True, plugins=[]) as app:
        target = app.world.spawn(rotation=euler(yaw=170))
        camera = follow(app.world, target, yaw=-170, recenter=10)
        app.step(1)
        assert camera.yaw == pytest.approx(170, abs=0.01)
        app.input.set_control(GamepadAxis.RIGHT_X, 1)
        app.step(0.2)
        assert camera.yaw == pytest.approx(140, abs=0.01)
        place = camera.transform.position
        target.destroy()
        app.step()
        assert camera.transform.position == place


def test_an_orbit_turns_zooms_and_pans_even_in_a_pause(app, world):
    orbit = world.spawn(OrbitCamera((1, 2, 3), 10, pitch=0, distance_range=(2, 20)))[OrbitCamera]
    app.time.scale = 0
    app.input.move_cursor(0, 0)
    app.step()
    app.input.press(MouseButton.LEFT)
    app.input.move_cursor(-360, 0)
    app.input.scroll(0, 50)
    app.step()
    assert tuple(orbit.transform.position) == pytest.approx((3, 2, 3), abs=1e-5)
    assert tuple(orbit.transform.forward) == pytest.approx((-1, 0, 0), abs=1e-5)
    app.input.release(MouseButton.LEFT)
    app.input.press(MouseButton.MIDDLE)
    app.input.move_cursor(-360, 100)
    app.step()
    assert tuple(orbit.center) == pytest.approx((1, 2.24, 3), abs=1e-4)


def test_a_dataclass_may_extend_a_shake(app, world):
    @dataclass
    class Rumble(CameraShake):
        def __post_init__(self):
            super().__init__(decay=1)

    rumble = world.spawn(Rumble())[Rumble]
    rumble.shake(1)
    app.step(0.5)
    assert rumble.trauma == pytest.approx(0.5)


def test_a_shake_is_seen_only_while_drawing_and_dies_away(app, world, record):
    class Watch(Behaviour):
        def post_render(self):
            drawn.append(glm.distance(self.transform.position, (1, 2, 3)))

    drawn, camera = [], world.spawn(CameraShake(distance=0.5, decay=2), Watch(), position=(1, 2, 3))
    camera[CameraShake].shake(5)
    poses = record(0.6, lambda: (*camera.transform.position, *camera.transform.rotation))
    assert set(poses) == {(1, 2, 3, 1, 0, 0, 0)}
    assert 0.1 < max(drawn) <= 0.5 * 2**0.5
    assert max(drawn[20:]) < max(drawn) / 4
    assert drawn[-5:] == [0] * 5


def test_a_range_that_is_upside_down_is_refused():
    with pytest.raises(ArgumentError, match=r"pitch_range must be a least and a greatest"):
        OrbitCamera(pitch_range=(10, -10))
