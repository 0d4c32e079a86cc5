"""Textures with clear texels: no rim, no neighbours on a sheet, and cut-outs that keep their coverage."""

import numpy as np
import pytest

from ancon_scene import (
    Draw,
    Material,
    MeshRenderer,
    ParticleSystem,
    Shader,
    Sprite,
    StandardMaterial,
    Texture,
    to_linear,
)

DISC = np.hypot(*(np.indices((32, 32)) - 15.5)) < 11
DOWN, ACROSS = np.indices((256, 256))
BLADES = np.zeros((256, 256))
for x, y in np.random.default_rng(1).integers(0, 256, (300, 2)):
    BLADES[y : y + 32, x : x + 2] = 1


def disc(clear=(0, 0, 0), alpha=0, dtype=np.uint8, **options):
    pixels = np.where(DISC[..., None], 255, (*clear, alpha))
    return Texture(pixels.astype(dtype) if dtype == np.uint8 else pixels / 255, **options)


def white(alpha):
    return Texture(np.dstack([(alpha > 0) * 255] * 3 + [alpha * 255]).astype(np.uint8))


def show(stage, how, texture, pixels):
    """In the middle of the window."""
    if how == "sprite":
        stage.app[Draw].sprite(texture, (32 - pixels / 2,) * 2, (pixels, pixels))
    elif how == "particle":
        system = ParticleSystem(rate=0, speed=0, lifetime=9, size=pixels / 8, texture=texture, colors=["#fff"])
        stage.world.spawn(system)
        system.burst(1)
    else:
        stage.add(StandardMaterial(color_map=texture, unlit=True, alpha_mode=how), scale=pixels / 8)


@pytest.mark.parametrize("pixels", [64, 7])
@pytest.mark.parametrize("dtype", [np.uint8, float])
@pytest.mark.parametrize("how", ["sprite", "particle", "blend", "mask"])
def test_the_colour_of_clear_texels_never_shows(stage, how, dtype, pixels):
    stage.camera.post, stage.environment.clear_color = "off", (1, 1, 0)
    show(stage, how, disc((0, 0, 0), dtype=dtype), pixels)
    shot = stage.shot()
    assert shot[..., :2].min() >= 250
    assert (to_linear(shot / 255)[..., 2].sum() / pixels**2) == pytest.approx(DISC.mean(), rel=0.2)


def test_an_opaque_material_and_a_shader_read_the_texels_as_they_are(stage):
    stage.camera.post, texture = "off", disc((200, 100, 0))
    code = "#include <ancon/surface.glsl>\nuniform sampler2D t;"
    code += "void main() { ancon_output(vec4(texture(t, ancon_uv).rgb, 1)); }"
    renderer = stage.add(scale=8)[MeshRenderer]
    for material, corner in (
        (StandardMaterial(color_map=texture, unlit=True, alpha_mode="blend"), (0, 0, 0)),
        (StandardMaterial(color_map=texture, unlit=True), (200, 100, 0)),
        (StandardMaterial(color_map=texture, unlit=True, alpha_mode="mask", alpha_cutoff=0), (200, 100, 0)),
        (Material(Shader(code), {"t": texture}, alpha_mode="blend"), (200, 100, 0)),
    ):
        renderer.material = material
        np.testing.assert_allclose(stage.shot()[4, 4], corner, atol=1)
    assert tuple(texture.pixels[0, 0]) == (200, 100, 0, 0)


def test_a_texture_may_gain_and_lose_alpha_and_change_size_between_two_overlays(stage):
    red, texture = Texture([[(255, 0, 0)]]), Texture([[0]])
    for side, alpha in ((2, 255), (2, 128), (2, 64), (5, 200), (5, 255), (5, 0)):
        texture.update(np.full((side, side, 4), (0, 255, 0, alpha), np.uint8))
        for x, picture in ((0, red), (20, texture), (40, red)):
            stage.app[Draw].sprite(picture, (x, 0), (20, 20))
        np.testing.assert_allclose(
            to_linear(stage.shot()[10, 10:51:20] / 255), [(1, 0, 0), (0, alpha / 255, 0), (1, 0, 0)], atol=0.01
        )


def test_an_opaque_texture_is_uploaded_once(stage):
    texture = Texture(np.full((256, 256, 4), 255, np.uint8))
    stage.add(StandardMaterial(color_map=texture))
    stage.shot()
    before = stage.app.stats["render.gpu_bytes"]
    for mode in ("blend", "mask"):
        stage.add(StandardMaterial(color_map=texture, alpha_mode=mode))
    stage.shot()
    assert stage.app.stats["render.gpu_bytes"] - before < texture.pixels.nbytes / 4


@pytest.mark.parametrize("size", [(60, 60), (20.3, 20.3), (7, 7), (3, 50)])
@pytest.mark.parametrize("region", [(32, 32, 32, 32), (37, 21, 29, 43), (0, 0, 50, 50)])
def test_a_sprite_shows_nothing_of_its_neighbours(stage, region, size):
    (x, y, width, height), sheet = region, np.full((128, 100, 3), (255, 0, 0), np.uint8)
    sheet[y : y + height, x : x + width] = (0, 255, 0)
    stage.app[Draw].sprite(Sprite(Texture(sheet), region, pivot=(0.5, 0.5)), (32.3, 31.6), size, rotation=10)
    shot = stage.shot()
    assert shot[..., 0].max() <= 2
    assert shot[32, 32, 1] == 255


@pytest.mark.parametrize(
    ("alpha", "cutoff", "tint"),
    [
        (BLADES, 0.5, 1),
        (BLADES, 0.9, 1),
        (BLADES, 0.1, 1),
        (1 - BLADES, 0.5, 1),
        (BLADES[:150, :209], 0.5, 1),
        (((ACROSS % 8 == 0) | (DOWN % 8 == 0)) * 1.0, 0.5, 1),
        (ACROSS / 255, 0.3, 0.5),
        (BLADES, 0.6, 0.5),
        (np.full((256, 256), 0.3), 0.5, 1),
    ],
)
def test_a_cut_out_covers_as_much_at_any_distance(stage, alpha, cutoff, tint):
    material = StandardMaterial(
        color=(1, 1, 1, tint), color_map=white(alpha), unlit=True, alpha_mode="mask", alpha_cutoff=cutoff
    )
    quad, share = stage.add(material), (alpha * tint >= cutoff).mean()
    for pixels in (60, 38, 22, 14):
        quad.transform.scale = pixels / 8
        covered = (stage.shot()[..., 0] > 127).sum() / pixels**2
        assert covered == pytest.approx(share, abs=0.25 * min(share, 1 - share))


def test_a_cut_out_that_is_updated_every_frame_follows_its_coverage(stage):
    texture = white(BLADES)
    stage.add(StandardMaterial(color_map=texture, unlit=True, alpha_mode="mask"), scale=30 / 8)
    for alpha in (*(np.roll(BLADES, by) for by in range(6)), 1 - BLADES):
        texture.update(white(alpha).pixels)
        assert (stage.shot()[..., 0] > 127).sum() / 30**2 == pytest.approx(alpha.mean(), abs=0.06)
