"""Skies and reflection probes."""

import numpy as np
import pytest

from ancon import euler
from ancon_scene import (
    Cubemap,
    Material,
    Mesh,
    MeshRenderer,
    ReflectionProbe,
    Shader,
    Skybox,
    StandardMaterial,
    Texture,
)

pytestmark = pytest.mark.slow
# In the order of a cubemap's faces.
WAYS = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1), (0, 0, 1)]
COLORS = [(1, 0, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (0, 0, 1), (1, 1, 0)]
CUBEMAP = Cubemap(np.array(COLORS, np.float32)[:, None, None] * np.ones((32, 32, 1), np.float32))
MIRROR = StandardMaterial(metallic=1, roughness=0)


def sky_along(stage, way):
    stage.perspective((0, 0, 0), way, fov=10)
    return stage.light()[32, 32].tolist()


def room(stage):
    """Six walls 10 m apart, coloured as `CUBEMAP` is."""
    walls = [stage.add(color, position=np.multiply(way, 5), scale=10) for way, color in zip(WAYS, COLORS, strict=True)]
    for wall in walls:
        wall.transform.look_at(wall.transform.position * 2)
    return walls


def test_a_cubemap_shows_each_face_along_its_axis_and_turns_with_its_entity(stage):
    sky = stage.world.spawn(Skybox(CUBEMAP, intensity=2))
    assert [sky_along(stage, way) for way in WAYS] == (np.array(COLORS) * 2).tolist()
    sky.transform.rotation = euler(yaw=90)
    assert sky_along(stage, (0, 0, -1)) == [2, 0, 0]


def test_no_face_of_a_cubemap_is_mirrored(stage):
    faces = np.zeros((6, 2, 2, 3), np.float32)
    faces[:, 0, 0] = 1
    stage.world.spawn(Skybox(Cubemap(faces, filter="nearest")))
    for way in (WAYS[0], WAYS[1], WAYS[4], WAYS[5]):
        stage.perspective((0, 0, 0), way)
        assert stage.extent(stage.light()[..., 0] > 0.5) == (0, 0, 32, 32)


def test_a_panorama_has_its_middle_ahead_and_no_seam(stage):
    down, across = (np.mgrid[:64, :128] + 0.5) / np.array((64, 128))[:, None, None]
    stage.world.spawn(Skybox(Texture(np.dstack((across, down, np.abs(across - 0.5))).astype("f4"))))
    assert sky_along(stage, (0, 0, -1))[:2] == pytest.approx([0.5, 0.5], abs=0.01)
    assert sky_along(stage, (1, 1, 0))[:2] == pytest.approx([0.75, 0.25], abs=0.01)
    sky_along(stage, (0, 0, 1))
    assert stage.light()[..., 2].min() > 0.47


def test_the_procedural_sun_follows_the_light_and_night_is_dark(stage):
    stage.world.spawn(Skybox())
    sun = stage.sun((1, 1, 0))
    assert sky_along(stage, (1, 1, 0))[0] > 10
    red, _, blue = sky_along(stage, (-1, 1, 0))
    assert red < blue < 1
    sun.transform.look_at((0, 0.98, 0))
    red, _, blue = sky_along(stage, (1, 0.03, 0.3))
    assert red > 2 * blue
    sun.transform.look_at((1, 5, 0))
    assert max(sky_along(stage, (0, 1, 1))) < 0.03


@pytest.mark.parametrize(("way", "expected"), [((0, 1, 0), 1), ((1, 0, 0), 0.5), ((0, -1, 0), 0), ((1, 1, 0), 0.854)])
def test_a_custom_sky_lights_by_the_share_of_it_that_a_surface_faces(stage, way, expected):
    code = """#include <ancon/sky.glsl>
    uniform float glow;
    void main() { ancon_output(vec3(step(0.0, ancon_direction().y) * glow)); }"""
    material = Material(Shader(code), {"glow": 1})
    skybox = stage.world.spawn(Skybox(material))[Skybox]
    stage.perspective(np.multiply(way, 5))
    stage.add(stage.chalk()).transform.look_at(np.negative(way))
    assert stage.light()[32, 32, 0] == pytest.approx(expected, abs=0.04)
    material["glow"], skybox.lighting = 6, 0.5
    assert stage.light()[32, 32, 0] == pytest.approx(3 * expected, abs=0.12)


@pytest.mark.parametrize("source", ["sky", "captured", "custom"])
def test_a_mirror_shows_the_right_wall(stage, source):
    if source == "captured":
        room(stage)
    made = {"sky": Skybox(CUBEMAP), "captured": ReflectionProbe.on_start(32), "custom": ReflectionProbe.custom(CUBEMAP)}
    stage.world.spawn(made[source])
    stage.add(MIRROR, Mesh.sphere(segments=64), scale=4)
    stage.eye.transform.position, stage.camera.height = (0, 0, 4), 4.5
    light, reach = stage.light(), 2 * np.sqrt(0.5)
    seen = [stage.at(light, x * reach, y * reach) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1), (0, 0))]
    assert np.allclose(seen, [*COLORS[:4], COLORS[5]], atol=0.03)


def test_box_projection_puts_a_reflection_where_a_real_mirror_would(stage):
    room(stage)
    stage.add((1, 1, 1), position=(3, 0, 4.99), rotation=euler(yaw=180), scale=2)
    probe = stage.world.spawn(ReflectionProbe.on_start(size=10))[ReflectionProbe]
    stage.add(MIRROR, position=(0, 0, -4), scale=8)
    stage.eye.transform.position = (0, 0, 4)
    assert stage.extent(stage.light()[..., 2] > 0.5) == pytest.approx((48, 24, 64, 40), abs=1)
    probe.box_projection = False
    assert stage.light()[..., 2].max() < 0.1


def test_a_probe_captures_at_first_on_request_or_always(stage):
    def mirrored():
        stage.app.step()
        return np.round(stage.light()[32, 32]).tolist()

    paint = room(stage)[5][MeshRenderer].material
    probe = stage.world.spawn(ReflectionProbe.on_start(16))[ReflectionProbe]
    stage.add(MIRROR, Mesh.sphere())
    stage.eye.transform.position = (0, 0, 4)
    assert mirrored() == [1, 1, 0]
    paint.color = (0, 0, 1)
    stage.world.spawn(ReflectionProbe.on_start(64), position=(100, 0, 0))
    assert mirrored() == [1, 1, 0]
    probe.recapture()
    assert mirrored() == [0, 0, 1]
    probe.mode = "realtime"
    mirrored()
    paint.color = (1, 0, 0)
    assert mirrored() == [1, 0, 0]


def test_probes_fade_into_the_sky_and_the_smaller_wins(stage):
    def even(*color):
        return Cubemap(np.full((6, 4, 4, 3), color, np.float32))

    stage.world.spawn(Skybox(even(0, 0, 1)))
    stage.world.spawn(ReflectionProbe.custom(even(0, 1, 0), size=1, blend_distance=0), position=(-2, 0, 0))
    stage.world.spawn(ReflectionProbe.custom(even(1, 0, 0), size=4, blend_distance=2, intensity=3), position=(-2, 0, 0))
    stage.add(stage.chalk(), scale=8)
    light = stage.light()
    seen = [stage.at(light, x, 0) for x in (-2, -1, 1, 3)]
    assert np.allclose(seen, [(0, 1, 0), (3, 0, 0), (3 * 0.47, 0, 0.53), (0, 0, 1)], atol=0.03)


def test_a_probe_under_an_open_sky_lights_as_the_sky_does(stage):
    stage.world.spawn(Skybox())
    stage.sun((0, 1, 0.3))
    stage.add(stage.chalk(), scale=2)
    by_sky = stage.at(stage.light(), 0, 0)
    stage.world.spawn(ReflectionProbe.on_start(64), position=(0, 0, -1))  # Behind the quad, which it cannot see.
    assert stage.at(stage.light(), 0, 0) == pytest.approx(by_sky, rel=0.02)


def test_a_probe_does_not_see_what_is_drawn_on_top(stage):
    stage.add(StandardMaterial(metallic=1, roughness=0), scale=2)
    marker = StandardMaterial(unlit=True, depth_test=False, double_sided=True)
    stage.add(marker, scale=50, position=(0, 0, 20))
    stage.world.spawn(ReflectionProbe.on_start(32), position=(0, 0, 1))
    assert stage.at(stage.light(), 0, 0) == [0, 0, 0]
