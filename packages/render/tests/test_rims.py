"""The edge of a thing has the colour of the thing."""

import numpy as np
import pytest

from ancon import Phase, euler
from ancon_scene import Bloom, Draw, Fxaa, PostVolume, StandardMaterial, Texture, Tonemap, to_linear


def bright_square(stage):
    orange = StandardMaterial(color=(0, 0, 0), emissive=(1, 0.6, 0.3), emissive_intensity=40, unlit=True)
    stage.add(orange, scale=5, rotation=euler(roll=10))


@pytest.mark.parametrize("tonemap", [Tonemap(), Tonemap.aces(), Tonemap.none(), None])
def test_with_msaa_an_edge_is_a_share_of_the_bright_colour_within(make_stage, tonemap):
    stage = make_stage(msaa=4)
    stage.camera.post = "on" if tonemap else "off"
    stage.world.spawn(PostVolume(tonemap or Tonemap()))
    bright_square(stage)
    colors = to_linear(np.unique(stage.shot().reshape(-1, 3), axis=0) / 255)
    assert colors / colors[-1] == pytest.approx(np.linspace((0, 0, 0), (1, 1, 1), 5), abs=0.02)


@pytest.mark.parametrize("effects", [(), (Bloom(), Fxaa())])
def test_a_multisampled_picture_is_stretched_to_the_window_the_right_way_up(make_stage, effects):
    def shot(msaa):
        stage = make_stage(msaa=msaa)
        stage.display.resolution = 16, 16
        stage.world.spawn(PostVolume(*effects))
        stage.add((0.7, 0.2, 0.1), position=(1, 2, 0), scale=2)
        return stage.shot()

    assert np.abs(shot(4) - shot(0)).max() <= 1


@pytest.mark.parametrize("size", [(37, 37), (60, 13)])
def test_a_shrunk_picture_is_as_smooth_at_its_edge_as_within(stage, size):
    stripes = Texture((np.indices((512, 512)).sum(0) // 2 % 2 * 255).astype(np.uint8))
    stage.app.add_system(lambda _: stage.app[Draw].sprite(stripes, (2, 2), size), Phase.UPDATE, name="sprite")
    shown = stage.shot()[2 : 2 + size[1], 2 : 2 + size[0]]
    assert np.abs(shown - 188).max() <= 3  # Half the light, in sRGB.


def test_a_cut_out_shows_the_true_colour_of_a_faint_texel_that_passes(make_stage):
    stage = make_stage()
    faint = Texture(np.full((4, 4, 4), (120, 70, 35, 2), np.uint8))
    stage.world.spawn(PostVolume(Tonemap.none()))
    stage.add(StandardMaterial(color_map=faint, unlit=True, alpha_mode="mask", alpha_cutoff=0.004), scale=5)
    picture = stage.shot()
    assert picture[len(picture) // 2, picture.shape[1] // 2] == pytest.approx((120, 70, 35), abs=1)
