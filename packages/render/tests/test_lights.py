"""Radiometry. Chalk reflects 96% by Lambert's law and about 1% more as a sheen."""

import logging
import math

import numpy as np
import pytest

from ancon import LayerMask, euler
from ancon_scene import Light, Mesh, Skybox, StandardMaterial, Texture

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("degrees", [0, 30, 60])
def test_white_under_pi_lux_is_white_times_the_cosine(stage, degrees):
    stage.add(stage.chalk())
    stage.sun((math.sin(math.radians(degrees)), 0, math.cos(math.radians(degrees))))
    assert stage.at(stage.light(), 0, 0) == pytest.approx([math.cos(math.radians(degrees))] * 3, rel=0.035)


def test_several_suns_add_and_a_ninth_is_reported(stage, caplog):
    stage.add(stage.chalk())
    for _ in range(9):
        stage.sun(color=(1, 0, 0))
    with caplog.at_level(logging.WARNING):
        assert stage.at(stage.light(), 0, 0) == pytest.approx([8 * 0.97, 0, 0], rel=0.01)
        stage.light()
    assert ["8 brightest" in record.message for record in caplog.records] == [True]


def test_a_point_light_falls_off_with_the_square_of_distance_and_ends_at_its_range(stage):
    stage.add(stage.chalk(), scale=8)
    bulb = stage.world.spawn(Light.point(intensity=10, range=100))
    for distance in (1, 2, 4, 8):
        bulb.transform.position = (1 / 16, -1 / 16, distance)
        assert stage.light()[32, 32, 0] == pytest.approx(0.97 * 10 / math.pi / distance**2, rel=0.01)
    bulb[Light].range = 7.9
    assert not stage.light().any()


@pytest.mark.parametrize("angle", [20, 60, 110])
def test_a_spot_lights_the_circle_of_its_cone(stage, angle):
    stage.add(stage.chalk(), scale=8)
    height = 3 / math.tan(math.radians(angle / 2))
    stage.world.spawn(Light.spot(angle=angle, inner_angle=angle - 0.1, range=50), position=(0, 0, height))
    assert stage.extent(stage.light().any(axis=2)) == (8, 8, 56, 56)


@pytest.mark.parametrize("perspective", [False, True])
def test_a_thousand_lamps_each_light_their_own_patch(make_stage, perspective):
    stage = make_stage((256, 256))
    if perspective:
        stage.perspective((0, -5, 9))
    stage.add(stage.chalk(), scale=9)
    random = np.random.default_rng(1)
    places = [(x, y, 0.1) for x in np.linspace(-3.8, 3.8, 32) for y in np.linspace(-3.8, 3.8, 32)]
    channels = random.integers(0, 3, len(places))
    for number, (place, channel) in enumerate(zip(places, channels, strict=True)):
        make = Light.spot if number % 2 else Light.point
        stage.world.spawn(
            make(color=np.identity(3)[channel], intensity=0.1, range=0.16, **{"angle": 100} if number % 2 else {}),
            position=place,
        )
    light = stage.light()
    seen = np.array([stage.at(light, x, y) for x, y, _ in places])
    assert ((seen > 0.3) == np.identity(3)[channels]).all()


@pytest.mark.parametrize("source", ["ambient", "sky"])
def test_in_a_white_furnace_white_things_vanish(make_stage, source):
    stage = make_stage((128, 128))
    stage.perspective()
    if source == "sky":
        stage.world.spawn(Skybox(Texture(np.ones((4, 8, 3), np.float32))))
    else:
        stage.environment.ambient_color = stage.environment.clear_color = (1, 1, 1)
    for x, roughness in enumerate((0, 0.3, 0.6, 1)):
        for y, metallic in enumerate((0, 1)):
            material = StandardMaterial(roughness=roughness, metallic=metallic)
            stage.add(material, Mesh.sphere(), position=(x * 2 - 3, y * 2 - 1, 0), scale=1.8)
    assert np.abs(stage.light() - 1).max() < 0.01


def test_a_highlight_lies_where_the_normal_halves_the_angle(make_stage):
    stage = make_stage((256, 256))
    stage.add(StandardMaterial(metallic=1, roughness=0.15), Mesh.sphere(segments=128), scale=6)
    stage.sun((1, 0, 0))
    row, column = np.unravel_index(stage.light()[..., 0].argmax(), (256, 256))
    assert (row, column) == pytest.approx((128, 128 + 3 * math.sin(math.pi / 4) * 32), abs=1.5)


def test_a_culling_mask_leaves_out_things_and_lights(stage):
    stage.add(stage.chalk())
    stage.add((1, 1, 1), position=(2, 0, 0), layer="Secret")
    stage.sun(color=(0, 1, 0))
    stage.world.spawn(Light.directional(color=(1, 0, 0)), layer="Secret")
    stage.world.spawn(Light.point(color=(0, 0, 1)), position=(0, 0, 1), layer="Secret")
    stage.world.spawn(Skybox(), layer="Secret")
    assert all(stage.at(stage.light(), 0, 0))
    stage.camera.culling_mask = ~LayerMask("Secret")
    light = stage.light()
    assert stage.at(light, 0, 0) == pytest.approx([0, 0.97, 0], abs=0.01)
    assert stage.at(light, 2, 0) == [0, 0, 0]


def test_fog_grows_evenly_from_near_to_far(stage):
    stage.environment.fog_color, stage.environment.fog_near, stage.environment.fog_far = (0, 0, 1), 5, 25
    for x, distance in ((-3, 4), (-1, 10), (1, 20), (3, 30)):
        stage.add((1, 0, 0), position=(x, 0, 10 - distance))
    light = stage.light()
    assert [stage.at(light, x, 0)[2] for x in (-3, -1, 1, 3)] == pytest.approx([0, 0.25, 0.75, 1], abs=0.005)


def test_fog_with_no_colour_hides_things_in_the_sky(stage):
    stage.perspective((0, 0, 10), (0, 6, 0))
    stage.world.spawn(Skybox())
    empty = stage.light()
    stage.environment.fog_far = 5
    stage.add((1, 0, 0), position=(0, 6, 0), scale=4, rotation=euler(pitch=30))
    assert np.abs(stage.light() - empty).max() < 0.02


def test_what_shows_through_walls_shows_through_fog(stage):
    stage.environment.fog_far = 1
    stage.add(StandardMaterial(unlit=True, depth_test=False))
    assert stage.at(stage.light(), 0, 0) == [1, 1, 1]
