"""Sprites as a renderer draws them, against pictures that are put together with NumPy."""

import numpy as np
import pytest

from ancon import euler
from ancon_render import RenderSettings
from ancon_scene import (
    Bloom,
    Camera,
    Display,
    Environment,
    Fxaa,
    PixelPerfect,
    PostVolume,
    Sprite,
    SpriteRenderer,
    Texture,
)

pytestmark = pytest.mark.slow
ART = np.random.default_rng(0).integers(1, 256, (6, 10, 3), np.uint8)


@pytest.fixture
def app(make_app):
    """It sees 32 by 32 pixels, 4 to the metre, about the origin."""
    app = make_app(plugins=["render"], size=(32, 32))
    app[Environment].clear_color = (0, 0, 0)
    app.world.spawn("Eye", Camera.orthographic(8, post="off"), position=(0, 0, 10))
    return app


def shot(app):
    app.step()
    return app[Display].screenshot().astype(int)


def assert_shows(picture, art, left, top):
    expected = np.zeros_like(picture)
    expected[top : top + art.shape[0], left : left + art.shape[1]] = art
    assert np.abs(picture - expected).max() <= 1


@pytest.mark.parametrize("mipmaps", [False, True])
def test_pivots_flips_and_turns(app, mipmaps):
    sprite = Sprite(Texture(ART, filter="nearest", mipmaps=mipmaps), (2, 1, 8, 4), pivot=(0.25, 1))
    entity, art = app.world.spawn(SpriteRenderer(sprite, pixels_per_metre=4), position=(1, 0, 0)), ART[1:5, 2:]
    assert_shows(shot(app), art, 18, 12)
    entity[SpriteRenderer].flip_x = True
    assert_shows(shot(app), art[:, ::-1], 14, 12)
    entity[SpriteRenderer].flip_y = True
    assert_shows(shot(app), art[::-1, ::-1], 14, 16)
    entity.transform.rotation = euler(roll=90)
    assert_shows(shot(app), np.rot90(art[::-1, ::-1]), 20, 14)
    sprite.region, sprite.pivot = (0, 0, 2, 2), (0, 0)
    assert_shows(shot(app), np.rot90(ART[1::-1, 1::-1]), 18, 16)


def test_a_capture_between_frames_sees_a_tint_and_a_large_sprite_whose_pivot_is_out_of_view(app):
    white = Texture(np.full((2, 2), 255, np.uint8))
    app.world.spawn(SpriteRenderer(white, pixels_per_metre=1, tint=(1, 0.5, 0, 1)), position=(50, 0, 0), scale=50)
    picture = app[Display].capture(app.world.single(Camera))
    assert picture[16, 15].tolist() == [0, 0, 0]
    assert picture[16, 16].tolist() == pytest.approx([255, 128, 0], abs=1)


@pytest.mark.parametrize("textures", [2, 20])
def test_sprites_of_many_textures_overlap_by_height_in_few_draws(app, textures):
    random = np.random.default_rng(textures)
    arts = random.integers(0, 256, (textures, 8, 8, 3), np.uint8)
    sprites = [Sprite(Texture(art, filter="nearest", mipmaps=False)) for art in arts]
    places = [(random.integers(textures), *random.integers(0, 25, 2)) for _ in range(80)]
    expected = np.zeros((32, 32, 3), int)
    for which, left, top in places:
        renderer = SpriteRenderer(sprites[which], pixels_per_metre=4, y_sort=True)
        app.world.spawn(renderer, position=(left / 4 - 4, 4 - top / 4, 0))
    for which, left, top in sorted(places, key=lambda place: place[2]):
        expected[top : top + 8, left : left + 8] = arts[which]
    assert np.abs(shot(app) - expected).max() <= 1
    assert app.stats["render.objects"] <= (1 if textures == 2 else 10)


@pytest.mark.parametrize(("size", "letterbox", "zoom"), [((45, 37), 0, 3), ((45, 37), 1, 3), ((24, 50), 1, 2)])
def test_a_pixel_perfect_camera_keeps_what_it_follows_still_and_whole(app, size, letterbox, zoom):
    eye, art, pictures = app.world.find("Eye"), ART[:5, :7], []
    eye.add(PixelPerfect((12, 10), pixels_per_metre=4, letterbox=letterbox))
    hero = app.world.spawn(SpriteRenderer(Texture(art, mipmaps=False, filter="nearest"), pixels_per_metre=4))
    app[Display].size = size
    for x, y in [(0.125, -0.125), *np.random.default_rng(1).uniform(-50, 50, (5, 2))]:
        eye.transform.position, hero.transform.position = (x, y, 10), (x, y, 0)
        pictures.append(shot(app))
    top, left = np.argwhere(pictures[0].any(2))[0]
    for picture in pictures:
        assert_shows(picture, art.repeat(zoom, 0).repeat(zoom, 1), left, top)
    assert eye[PixelPerfect].zoom == zoom
    assert eye[Camera].contains((0.5, 0.5)) != letterbox


@pytest.mark.parametrize(("post", "msaa"), [("off", 0), ("on", 0), ("off", 4)])
def test_the_nearest_filter_makes_each_pixel_of_a_low_resolution_a_block(make_app, post, msaa):
    app = make_app(plugins=["render"], size=(12, 8), settings=[RenderSettings(msaa=msaa)])
    app.world.spawn(Camera.orthographic(1, post=post), PostVolume(Bloom(), Fxaa()), position=(0, 0, 10))
    app.world.spawn(SpriteRenderer(Texture(ART), pixels_per_metre=8), rotation=euler(roll=20))
    display, blocks = app[Display], shot(app).repeat(3, 0).repeat(3, 1)
    display.size, display.resolution = (36, 24), (12, 8)
    assert np.abs(shot(app) - blocks).max() > 10
    display.resolution_filter = "nearest"
    assert np.abs(shot(app) - blocks).max() <= 1
