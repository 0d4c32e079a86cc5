"""Temporal anti-aliasing, auto exposure, depth of field, colour grading and the vignette."""

import math

import numpy as np
import pytest

from ancon import euler
from ancon_scene import (
    AutoExposure,
    BlendShape,
    Bloom,
    Camera,
    ColorGrading,
    ColorLut,
    DepthOfField,
    Mesh,
    MeshRenderer,
    PostVolume,
    Skin,
    SkinnedMeshRenderer,
    StandardMaterial,
    TemporalAa,
    Texture,
    Tonemap,
    Vignette,
    to_linear,
    to_srgb,
)

pytestmark = pytest.mark.slow


def light(stage):
    return to_linear(stage.shot() / 255)


def apply(stage, *effects, **options):
    return stage.world.spawn(PostVolume(Tonemap.none(), *effects, **options))[PostVolume]


def glowing(brightness):
    return StandardMaterial(color=(0, 0, 0), unlit=True, emissive=(1, 1, 1), emissive_intensity=brightness)


def speckled(side, seed):
    """Any few pixels hold both dark and light, so that clamping to the neighbours cannot hide a smear."""
    pixels = np.random.default_rng(seed).integers(0, 2, (side, side, 3), np.uint8) * 200
    return StandardMaterial(color_map=Texture(pixels, filter="nearest", mipmaps=False), unlit=True)


@pytest.mark.parametrize("msaa", [0, 4])
def test_taa_brings_a_still_edge_to_its_true_coverage_and_a_capture_stands_alone(make_stage, msaa):
    stage = make_stage(msaa=msaa)
    stage.add(glowing(0.7), scale=5, rotation=euler(roll=8))
    truth = stage.light((512, 512)).reshape(64, 8, 64, 8, 3).mean(axis=(1, 3))
    jagged = make_stage()
    jagged.add(glowing(0.7), scale=5, rotation=euler(roll=8))
    apply(stage, TemporalAa())
    first = stage.display.capture(stage.camera)
    pictures = [light(stage) for _ in range(20)]
    assert np.abs(pictures[-1] - truth).sum() < 0.3 * np.abs(jagged.light() - truth).sum()
    assert np.abs(pictures[-1] - pictures[-2]).max() < 0.08
    assert (stage.display.capture(stage.camera) == first).all()


@pytest.mark.parametrize("how", ["bone", "blend shape", "transform", "camera"])
def test_taa_leaves_no_smear_on_or_behind_what_moves(stage, how):
    quad, bone = Mesh.quad(), stage.world.spawn()
    shape, ones = BlendShape("Aside", np.tile((1, 0, 0), (4, 1))), np.ones((4, 1), int)
    mesh = Mesh(quad.positions * 3, quad.indices, uvs=quad.uvs, joints=0 * ones, weights=ones, blend_shapes=[shape])
    skinned = SkinnedMeshRenderer(mesh, speckled(6, 1), skin=Skin([np.identity(4)]), bones=[bone])
    mover = stage.world.spawn(MeshRenderer(mesh, speckled(6, 1)) if how == "transform" else skinned)
    stage.add(speckled(32, 2), position=(0, 0, -1), scale=16)
    apply(stage, TemporalAa())
    for frame in range(12):
        x = (frame - 6) * 3 / 8  # Three pixels a frame. Texels are four pixels wide, so none is ever half covered.
        if how == "blend shape":
            skinned.blend_weights = [x]
        else:
            {"bone": bone, "transform": mover, "camera": stage.eye}[how].transform.position = (
                x,
                0,
                10 * (how == "camera"),
            )
        picture = light(stage)
    wrong = np.abs(picture - stage.light()).max(axis=2) > 0.05
    if how != "camera":  # The square lies in rows 20 to 43 and columns 35 to 58. Its outline may be smoothed.
        wrong[[19, 44], 34:60] = wrong[19:45, [34, 59]] = False
    assert not wrong.any()


def test_auto_exposure_finds_middle_grey_at_its_speed_and_within_its_limits(stage):
    wall = glowing(2.88)
    stage.add(wall, scale=20)
    volume = apply(stage, AutoExposure(max_brighten=2, brighten_seconds=0.5, darken_seconds=0), Bloom())
    assert light(stage) == pytest.approx(0.18, abs=0.005)  # At once, and with no glow, which follows the exposure.
    wall.emissive_intensity = 0.72
    for _ in range(5):
        stage.app.step(0.1)
    assert to_linear(stage.display.screenshot() / 255) == pytest.approx(0.18 / 4 ** (1 / math.e), abs=0.005)
    volume.effects[1].brighten_seconds, wall.emissive_intensity = 0, 0.01
    assert light(stage) == pytest.approx(0.04, abs=0.002)
    volume.effects[0].exposure = 2
    assert light(stage) == pytest.approx(0.08, abs=0.003)


def test_a_weapon_camera_takes_the_exposure_of_the_picture_under_it(make_stage):
    stage = make_stage(msaa=4)
    stage.add(glowing(0.72), scale=20)
    stage.add(glowing(1.44), layer="Weapon")
    stage.camera.culling_mask = "Default"
    stage.world.spawn(Camera.orthographic(8, clear="depth", culling_mask="Weapon", priority=2), position=(0, 0, 10))
    stage.world.spawn(Camera.orthographic(8, viewport=(0, 0, 0.2, 0.2), priority=1))  # A minimap comes between.
    apply(stage, AutoExposure())
    picture = light(stage)[..., 0]
    assert [stage.at(picture, 0, 0), stage.at(picture, 2, 0)] == pytest.approx([0.36, 0.18], abs=0.01)


def test_depth_of_field_spreads_an_edge_over_a_thin_lenss_disc(make_stage):
    stage = make_stage((160, 160))
    stage.camera.far = 1000
    apply(stage, DepthOfField(10, blur=0.1))
    stage.add((0, 0, 0), position=(0, 0, -900), scale=20)
    card = stage.add(glowing(0.7), scale=(8, 20, 1))
    for depth, disc in ((10, 0), (5, 16), (6.67, 8), (900, 16)):  # 0.1 of 160 pixels, times |depth - 10| / depth.
        card.transform.position = (4, 0, 10 - depth)
        row = light(stage)[80, :, 0] / 0.7
        # A disc leaves 10 to 90% of the light over 0.69 of its width.
        assert np.count_nonzero((row > 0.1) & (row < 0.9)) == pytest.approx(0.69 * disc, abs=2.5 if disc else 0)
        assert row.sum() == pytest.approx(80, abs=1.5)


def swatches(stage, colors):
    """Gives a function that reads them back."""
    texture = Texture(to_linear(colors).reshape(8, 8, 3).astype(np.float32), filter="nearest", mipmaps=False)
    stage.add(StandardMaterial(color_map=texture, unlit=True), scale=8)
    return lambda: stage.shot()[4::8, 4::8].reshape(64, 3) / 255


def test_colour_tables_map_each_colour_and_volumes_fade_between_two(stage):
    colors = np.random.default_rng(1).random((64, 3))
    colors[:2] = ((0, 0, 0), (1, 1, 1))
    read, grid = swatches(stage, colors), np.indices((17, 17, 17)).transpose(1, 2, 3, 0) / 16

    def first(color):
        return color[..., [1, 2, 0]] ** (2, 1, 1) * 0.9 + 0.05

    apply(stage, ColorGrading(ColorLut(first(grid))))
    assert read() == pytest.approx(first(colors), abs=0.006)
    inverted = ColorLut(grid[::16, ::16, ::16], curves=[(1, 1, 0), (0, 0, 0.5)])
    apply(stage, ColorGrading(inverted), priority=1, weight=0.25)
    assert read() == pytest.approx(0.75 * first(colors) + 0.25 * ((1, 1, 0) + colors * (-1, -1, 0.5)), abs=0.006)


def test_grading_by_numbers_and_the_vignette(stage):
    colors = np.random.default_rng(2).random((64, 3)) * 0.6
    read, linear, volume = swatches(stage, colors), to_linear(colors), apply(stage)
    grey = (linear @ (0.2126, 0.7152, 0.0722))[:, None].repeat(3, 1)
    outwards = np.clip((np.hypot(*(np.indices((8, 8)).reshape(2, 64) * 8 - 27.5)) / 32 / 2**0.5 - 0.5) * 2, 0, 1)
    share = 0.8 * (outwards**2 * (3 - 2 * outwards))[:, None]
    for effect, expected in (
        (ColorGrading(saturation=0), grey),
        (ColorGrading(contrast=2), linear**2 / 0.18),
        (ColorGrading(color_filter=(1, 0.5, 0)), linear * (1, 0.214, 0)),
        (ColorGrading(temperature=1), linear * (2**0.5, 1, 0.5**0.5) / 1.067),
        (Vignette(0.8, start=0.5, color=(0, 0, 1)), linear * (1 - share) + share * (0, 0, 1)),
    ):
        volume.effects = [Tonemap.none(), effect]
        assert read() == pytest.approx(to_srgb(expected), abs=0.006), effect
