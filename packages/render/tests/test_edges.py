"""Pictures at the edges of what a camera or a shader may ask for."""

import numpy as np
import pytest

from ancon import euler
from ancon_gl._signatures import SIGNATURES
from ancon_scene import Bloom, Material, Mesh, PostVolume, Shader, StandardMaterial, Tonemap, to_linear

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("way", "distance", "height", "cloud"),
    [
        ((0, 1, 1), 200, 10, False),
        ((0, 1, 5), 500, 10, False),
        ((0, 1, 0.01), 900, 10, True),
        ((0, 1, 1), 500, 400, False),
    ],
    ids=["far", "low", "under a cloud", "wide"],
)
def test_an_orthographic_camera_sees_shadows_from_anywhere(stage, way, distance, height, cloud):
    size, eye = height / 2.5, np.array(way) / np.linalg.norm(way) * distance
    stage.floor(2000)
    stage.sun((-1, 1, 0), shadows=True)
    depths = (0, -height / 2) if height > 100 else (0,)
    for z in depths:  # Each shades the ground at x = 0.
        stage.add(stage.chalk(), Mesh.cube(), position=(-size, size, z), scale=(size, 0.2, size))
    if cloud:
        stage.add(stage.chalk(), Mesh.cube(), position=(-4, distance - 5, eye[2] - 4))
    stage.camera.height, stage.eye.transform.position = height, eye
    stage.eye.transform.look_at((0, 0, 0))
    picture = stage.shot()
    for z in depths:
        assert stage.at(picture, 0, 0, z)[0] < 20 < 150 < stage.at(picture, size, 0, z)[0]


def test_a_vertex_stage_sizes_its_own_points_and_no_others(stage):
    fragment = "#include <ancon/surface.glsl>\nvoid main() { ancon_output(vec4(0.8, 0.0, 0.0, 1.0)); }"
    bodies = "ancon_emit(ancon_vertex()); gl_PointSize = 8.0;", "gl_PointSize = 4.0; ancon_emit(ancon_vertex());"
    materials = [
        Material(Shader(fragment, f"#include <ancon/vertex.glsl>\nvoid main() {{ {body} }}"))
        for body in (*bodies, "ancon_emit(ancon_vertex()); /* gl_PointSize */")
    ]
    for x, material in zip((-3, -1, 1, 3), (*materials, (0.8, 0, 0)), strict=True):
        stage.add(material, Mesh([(x, 0, 0)], topology="points"))
    assert [int(part.sum()) for part in np.hsplit(stage.shot()[..., 0] > 127, 4)] == [64, 16, 4, 4]


@pytest.mark.parametrize(("light", "exposure"), [(0.5, 1), (5, 1), (5000, 1), (0.5, 40)])
def test_msaa_gives_an_edge_even_steps_however_bright_it_is(make_stage, light, exposure):
    stage = make_stage(msaa=4)
    stage.world.spawn(PostVolume(Tonemap(exposure=exposure)))
    glow = StandardMaterial(color=(0, 0, 0), emissive=(1, 1, 1), emissive_intensity=light, unlit=True)
    stage.add(glow, scale=5, rotation=euler(roll=10))
    steps = to_linear(np.unique(stage.shot()[..., 0])[:, None].repeat(3, 1) / 255)[:, 0]
    assert steps / steps[-1] == pytest.approx((0, 0.25, 0.5, 0.75, 1), abs=0.02)


def test_a_thin_bright_line_glows_as_much_with_msaa(make_stage):
    def glow(msaa, width, light):
        stage = make_stage(msaa=msaa)
        stage.world.spawn(PostVolume(Bloom(threshold=0)))
        material = StandardMaterial(color=(0, 0, 0), emissive=(1, 1, 1), emissive_intensity=light, unlit=True)
        stage.add(material, position=(1 / 16, 0, 0), scale=(width / 8, 6, 1))
        return stage.at(stage.shot(), 1, 0)[0]

    assert 10 < glow(4, 0.5, 20) == pytest.approx(glow(0, 1, 10), abs=3)


def test_nothing_is_edited_through_the_direct_state_access_that_drivers_get_wrong():
    direct = (
        "Named",
        "VertexArrayA",
        "VertexArrayV",
        "VertexArrayE",
        "TextureS",
        "CreateB",
        "CreateF",
        "CreateV",
        "CreateT",
    )
    assert [name for name in SIGNATURES if any(part in name for part in direct)] == []
