"""Post effects, anti-aliasing and overlays."""

import numpy as np
import pytest

from ancon import euler
from ancon_scene import (
    Bloom,
    Draw,
    Fxaa,
    Material,
    Mesh,
    PostEffect,
    PostVolume,
    Shader,
    Sprite,
    StandardMaterial,
    Texture,
    Tonemap,
    to_linear,
)

pytestmark = pytest.mark.slow


def glowing(stage, brightness, **pose):
    return stage.add(
        StandardMaterial(color=(0, 0, 0), unlit=True, emissive=(1, 1, 1), emissive_intensity=brightness), **pose
    )


def linear(picture):
    return to_linear(picture / 255)[..., 0]


def effect(body, **options):
    return PostEffect(Material(Shader(f"#include <ancon/post.glsl>\nvoid main() {{ {body} }}")), **options)


@pytest.mark.parametrize(
    ("tonemap", "expected"),
    [
        (Tonemap.none(), [0.18, 0.6, 1, 1]),
        (Tonemap.none(exposure=0.25), [0.045, 0.15, 0.25, 1]),
        (Tonemap.neutral(), [0.18, 0.6, 0.9, 0.988]),
        (Tonemap.aces(), [0.213, 0.615, 0.763, 0.954]),
    ],
)
def test_tone_curves(stage, tonemap, expected):
    stage.world.spawn(PostVolume(tonemap))
    for x, brightness in zip((-3, -1, 1, 3), (0.18, 0.6, 1, 4), strict=True):
        glowing(stage, brightness, position=(x, 0, 0))
    picture = linear(stage.shot())
    assert [stage.at(picture, x, 0) for x in (-3, -1, 1, 3)] == pytest.approx(expected, abs=0.008)


def halo(stage, brightness, **knobs):
    """The light outside a glowing quad of 64 pixels."""
    with stage.app:
        stage.world.spawn(PostVolume(Bloom(**{"soft_knee": 0, "levels": 3, **knobs}), Tonemap.none(exposure=0.1)))
        glowing(stage, brightness)
        picture = linear(stage.shot()) * 10
    picture[28:36, 28:36] = 0
    return picture


def test_only_what_is_above_the_threshold_blooms(make_stage):
    assert not halo(make_stage(), 1.9, threshold=2).any()
    assert halo(make_stage(), 2.5, threshold=2).any()
    assert halo(make_stage(), 1.9, threshold=2, soft_knee=1).any()


def test_bloom_spreads_evenly_and_adds_no_more_than_its_share(make_stage):
    glow = halo(make_stage(), 5, intensity=0.5)
    assert np.allclose(glow, glow[::-1].T, atol=0.02)
    assert 0.3 < glow.sum() / (64 * (5 - 1) * 0.5) < 1
    assert halo(make_stage(), 5, intensity=1).sum() == pytest.approx(2 * glow.sum(), rel=0.1)
    assert halo(make_stage(), 500, clamp=4).sum() == pytest.approx(glow.sum(), rel=0.05)


def test_levels_and_scatter_widen_the_glow(make_stage):
    def reach(**knobs):
        return np.count_nonzero(halo(make_stage(), 9, **knobs))

    assert reach(levels=2) < reach(levels=3) < reach(levels=8)
    assert reach(scatter=0) < reach(scatter=0.2) < reach(scatter=1)


def test_a_custom_effect_fades_with_its_box_and_a_camera_may_opt_out(stage):
    stage.world.spawn(PostVolume(effect("ancon_output(vec4(0.8));"), size=4, blend_distance=8), position=(0, 0, 10))
    for z, expected in ((10, 0.8), (14, 0.6), (21, 0)):
        stage.eye.transform.position = (0, 0, z)
        assert linear(stage.shot())[0, 0] == pytest.approx(expected, abs=0.01)
    stage.eye.transform.position, stage.camera.post = (0, 0, 10), "off"
    assert not stage.shot().any()


def test_effects_chain_in_order_around_tone_mapping_and_see_depth(stage):
    glowing(stage, 4, position=(0, 2, 3))
    effects = [
        effect("ancon_output(ancon_source(ancon_uv) / 2.0);", after_tonemap=True),
        effect("ancon_output(ancon_source(ancon_uv) / 2.0);"),
        effect("ancon_output(vec4(ancon_source(ancon_uv).r, ancon_depth(ancon_uv) / 10.0, 0.0, 1.0));"),
    ]
    stage.world.spawn(PostVolume(*effects, Tonemap.none()))
    assert stage.at(to_linear(stage.shot() / 255), 0, 2) == pytest.approx([0.5, 0.35, 0], abs=0.01)


@pytest.mark.parametrize("how", ["msaa", "fxaa"])
def test_anti_aliasing_brings_a_slanted_edge_nearer_its_true_coverage(make_stage, how):
    def picture(size, msaa, *effects):
        stage = make_stage((size, size), msaa=msaa)
        stage.world.spawn(PostVolume(Tonemap.none(), *effects))
        stage.add((1, 1, 1), scale=5, rotation=euler(roll=8))
        return linear(stage.shot())

    truth = picture(512, 0).reshape(64, 8, 64, 8).mean(axis=(1, 3))
    smooth = picture(64, 4) if how == "msaa" else picture(64, 0, Fxaa())
    assert np.abs(smooth - truth).sum() < 0.6 * np.abs(picture(64, 0) - truth).sum()


def test_sprites_are_placed_in_pixels_blended_in_order_and_not_tone_mapped(stage):
    sheet = Texture(np.array([[(255, 255, 255), (255, 0, 0)]], np.uint8), filter="nearest")
    draw = stage.app[Draw]
    draw.sprite(Sprite(sheet, (1, 0, 1, 1)), (10, 10), (10, 10), color=(1, 1, 1, 0.5), order=1)
    draw.sprite(Sprite(sheet, (0, 0, 1, 1)), (4, 8), (10, 6))
    picture = stage.shot()
    assert stage.extent(picture.any(axis=2)) == (4, 8, 20, 20)
    assert picture[9, 5].tolist() == [255, 255, 255]
    assert picture[12, 12].tolist() == pytest.approx([255, 188, 188], abs=1)


def test_an_overlay_is_clipped_and_may_draw_part_of_its_mesh(stage):
    corners = [(0, 0, 0), (0, 64, 0), (64, 64, 0), (64, 0, 0)]
    mesh, draw = Mesh(corners, [0, 1, 2, 0, 2, 3]), stage.app[Draw]
    draw.overlay(mesh, StandardMaterial(color=(0, 0, 1)), span=(1, 1))
    draw.overlay(mesh, StandardMaterial(color=(1, 0, 0)), clip=(-5, 40, 15, 10))
    picture = stage.shot()
    assert stage.extent(picture[..., 0]) == (0, 40, 10, 50)
    assert (picture[5, 60, 2], picture[60, 5, 2]) == (255, 0)


def test_text_fills_its_cells(stage):
    stage.app[Draw].text("H H", (4, 6), scale=2)
    left, top, right, bottom = stage.extent(stage.shot().any(axis=2))
    assert 4 <= left < 8
    assert 34 < right <= 40
    assert 6 <= top < bottom <= 28


def test_the_last_effect_counts_pixels_from_the_corner_of_its_own_picture(stage):
    code = "void main() { ancon_output(vec4(step(0.5, gl_FragCoord.xy / ancon.resolution), 0, 1)); }"
    stage.world.spawn(
        PostVolume(PostEffect(Material(Shader("#include <ancon/post.glsl>\n" + code)), after_tonemap=True))
    )
    stage.camera.viewport = (0.5, 0.5, 0.5, 0.5)
    picture = stage.shot()
    assert [stage.extent(picture[..., part] == 255) for part in (0, 1)] == [(48, 32, 64, 64), (32, 48, 64, 64)]
