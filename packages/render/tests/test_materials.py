"""StandardMaterial's maps, and textures."""

import math

import numpy as np
import pytest

from ancon import euler
from ancon_scene import Mesh, MeshRenderer, StandardMaterial, Texture, TextureMap

pytestmark = pytest.mark.slow
QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8)
R, G, B, W = [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]


def flat(*color):
    return Texture(np.array([[color]], np.uint8))


def quarters(stage):
    light = stage.light()
    return [stage.at(light, x, y) for y in (2, -2) for x in (-2, 2)]


@pytest.mark.parametrize(
    ("laid", "expected"),
    [
        ({}, [R, G, B, W]),
        ({"offset": (0.5, 0)}, [G, R, W, B]),
        ({"scale": (0.5, 1)}, [R, R, B, B]),
        ({"rotation": 90}, [B, R, W, G]),  # The UVs turn anticlockwise, so the picture turns clockwise.
        ({"uv_set": 1}, [W, B, G, R]),
    ],
)
def test_a_texture_stands_upright_and_follows_its_map(stage, laid, expected):
    quad = Mesh.quad()
    mesh = Mesh(quad.positions, quad.indices, uvs=quad.uvs, uvs2=1 - quad.uvs)
    color_map = TextureMap(Texture(QUARTERS, filter="nearest"), **laid)
    stage.add(StandardMaterial(color_map=color_map, unlit=True), mesh, scale=8)
    assert quarters(stage) == expected


def test_a_texture_can_be_updated_resized_and_sampled_another_way(stage):
    texture = Texture(np.zeros((5, 3, 3), np.uint8), filter="nearest")
    stage.add(StandardMaterial(color_map=TextureMap(texture, offset=(0.5, 0)), unlit=True), scale=8)
    assert not stage.light().any()
    texture.update(QUARTERS)
    assert quarters(stage) == [G, R, W, B]
    texture.wrap = "clamp"
    assert quarters(stage) == [G, G, W, W]


def test_mipmaps_average_in_linear_light(stage):
    checks = (np.indices((256, 256)).sum(axis=0) % 2 * 255).astype(np.uint8)
    stage.add(StandardMaterial(color_map=Texture(checks), unlit=True))
    assert stage.at(stage.light(), 0, 0) == pytest.approx([0.5] * 3, abs=0.02)


def test_one_texture_is_decoded_as_colour_and_read_raw_as_data(stage):
    grey = flat(128, 128, 128)
    stage.environment.ambient_color = (1, 1, 1)
    stage.add(StandardMaterial(occlusion_map=grey), position=(-2, 0, 0))
    stage.add(StandardMaterial(color=(0, 0, 0), unlit=True, emissive_map=grey, emissive_intensity=10))
    stage.add(StandardMaterial(occlusion_map=grey, occlusion_strength=0.5), position=(2, 0, 0))
    light = stage.light()
    assert [stage.at(light, x, 0)[0] for x in (-2, 0, 2)] == pytest.approx([0.502, 2.159, 0.751], rel=0.01)


def test_the_metallic_roughness_map_multiplies_green_and_blue(stage):
    stage.sun((0.3, 0, 1))
    mapped = StandardMaterial(metallic=1, roughness=1, metallic_roughness_map=flat(0, 102, 204))
    stage.add(mapped, position=(-2, 0, 0))
    stage.add(StandardMaterial(metallic=0.8, roughness=0.4), position=(2, 0, 0))
    light = stage.light()
    assert stage.at(light, -2, 0) == pytest.approx(stage.at(light, 2, 0), rel=0.01)


@pytest.mark.parametrize("tangents", [None, [(1, 0, 0, 1)] * 4])
@pytest.mark.parametrize(
    ("bent", "scale", "yaw", "faces"),
    [
        ((218, 128, 218), 1, 0, (1, 0, 1)),
        ((128, 218, 218), 1, 0, (0, 1, 1)),
        ((218, 128, 218), (-1, 1, 1), 0, (-1, 0, 1)),
        ((128, 218, 218), (-1, 1, 1), 0, (0, 1, 1)),
        ((128, 218, 218), 1, 180, (0, -1, 1)),  # From behind, the whole normal is reversed.
    ],
)
def test_a_normal_map_turns_the_surface_right_and_up(stage, tangents, bent, scale, yaw, faces):
    quad = Mesh.quad()
    mesh = Mesh(quad.positions, quad.indices, uvs=quad.uvs, tangents=tangents)
    stage.add(stage.chalk(normal_map=flat(*bent), double_sided=True), mesh, scale=scale, rotation=euler(yaw=yaw))
    stage.sun(faces)
    assert stage.at(stage.light(), 0, 0)[0] == pytest.approx(1, abs=0.04)


def test_normals_survive_uneven_and_extreme_scales(stage):
    ramp = Mesh([(-1, -1, 1), (1, -1, -1), (1, 1, -1), (-1, 1, 1)], [0, 1, 2, 0, 2, 3])  # Faces (1, 0, 1).
    thing = stage.add(stage.chalk(), ramp, scale=(2, 1, 1))  # Now (1, 0, 2).
    stage.sun((1, 0, 0))
    expected = stage.at(stage.light(), 0, 0)[0]
    assert expected == pytest.approx(1 / math.sqrt(5), rel=0.05)
    for size in (1e-11, 1e11):
        thing[MeshRenderer].mesh = Mesh(ramp.positions / size, ramp.indices)
        thing.transform.scale = (2 * size, size, size)
        assert stage.at(stage.light(), 0, 0)[0] == pytest.approx(expected, rel=0.01)
