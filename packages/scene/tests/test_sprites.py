import gc
import weakref

import numpy as np
import pytest

from ancon import ArgumentError, Behaviour, StateError, euler, vec3, vec4
from ancon_scene import Camera, Draw, HitTesters, PixelPerfect, Ray, Sprite, SpriteAnimation, SpriteRenderer, Texture
from ancon_scene._sprites import table

SHEET = Texture(np.zeros((20, 40), np.uint8))
CELLS = Sprite.grid(SHEET, (10, 10))


def drawn(app):
    """The left of each sprite's region in texels, in the order of drawing."""
    draws = app[Draw].meshes
    return draws[0].material["Pictures"].data[1, :, 0].tolist() if draws else []


def test_a_grid_leaves_out_its_margin_its_spacing_and_cells_that_are_cut():
    cells = Sprite.grid(SHEET, (8, 7), margin=2, spacing=3, pivot=(0.5, 1))
    assert [tuple(cell.region) for cell in cells] == [(x, y, 8, 7) for y in (2, 12) for x in (2, 13, 24)]
    assert tuple(cells[0].pivot) == (0.5, 1)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: Sprite.grid(SHEET, (64, 64)), "holds 0 cells"),
        (lambda: Sprite.grid(SHEET, (0, 4)), "at least 1"),
        (lambda: SpriteRenderer("hero.png"), "Load it"),
        (lambda: SpriteRenderer(CELLS), r"SpriteAnimation\(frames\)"),
        (lambda: SpriteRenderer(SHEET, pixels_per_metre=0), "pixels_per_metre"),
        (lambda: SpriteRenderer(SHEET, sorting_layer="Front"), "whole number"),
        (lambda: SpriteAnimation([]), "one or more"),
        (lambda: SpriteAnimation(CELLS, 0), "fps"),
        (lambda: SpriteAnimation(CELLS, durations=[1]), "one for each frame"),
        (lambda: PixelPerfect((320, 0)), "at least 1"),
    ],
)
def test_bad_input_is_named(attempt, words):
    with pytest.raises(ArgumentError, match=words):
        attempt()


def test_frames_change_on_the_very_step_and_the_picture_agrees(app):
    renderer = app.world.spawn(SpriteRenderer(SpriteAnimation(CELLS[:3], 10)))[SpriteRenderer]
    for step in range(1, 80):
        app.step(1 / 60)
        assert (renderer.frame, drawn(app)) == (step // 6 % 3, [step // 6 % 3 * 10])


def test_an_animation_that_plays_once_says_so_once_and_stays_on_its_last_frame(app):
    heard, once = [], SpriteAnimation(CELLS[:2], durations=[0.1, 0.3], loop=False)

    class Listener(Behaviour):
        def on_sprite_finished(self, animation):
            heard.append((self.app.time.frame, animation))

    renderer = app.world.spawn(SpriteRenderer(once, speed=2), Listener())[SpriteRenderer]
    app.world.spawn(SpriteRenderer(CELLS[3]))
    for _ in range(5):
        renderer.sprite = once
        app.step(0.1)
    assert (heard, renderer.finished, drawn(app)) == ([(2, once)], True, [10, 30])
    renderer.time = 0
    assert (renderer.finished, drawn(app)) == (False, [0, 30])


def test_the_clock_stops_while_it_is_off_and_starts_again_with_another_animation(app):
    renderer = app.world.spawn(SpriteRenderer(SpriteAnimation(CELLS)))[SpriteRenderer]
    app.step(0.1)
    renderer.enabled = False
    app.step(0.1)
    assert drawn(app) == []
    renderer.enabled = True
    app.step(0.1)
    assert renderer.frame == 2
    renderer.sprite = SpriteAnimation(CELLS[1:])
    assert (renderer.time, drawn(app)) == (0, [10])


@pytest.mark.parametrize("seed", range(4))
def test_any_changes_leave_them_in_the_documented_order(app, seed):
    random, living = np.random.default_rng(seed), []

    def key(entity):
        one, (_, y, z) = entity[SpriteRenderer], entity.transform.position
        return one.sorting_layer, z, -y if one.y_sort else -np.inf, one.order

    for number in range(60):
        living.append(app.world.spawn(SpriteRenderer(Sprite(SHEET, (number, 0, 1, 1)))))
        entity = living[random.integers(len(living))]
        entity.transform.position = random.integers(-1, 2, 3) * (1, 1, seed % 2)
        one = living[random.integers(len(living))][SpriteRenderer]
        one.sorting_layer, one.order = random.integers(-1, 2, 2)
        one.y_sort = seed > 1 and random.random() < 0.8
        if number % 4 == 3:
            living.pop(random.integers(len(living))).destroy()
        assert drawn(app) == [each[SpriteRenderer].sprite.region.x for each in sorted(living, key=key)]


def test_layers_that_no_camera_tells_apart_share_a_draw(app):
    camera = app.world.spawn(Camera.orthographic())[Camera]
    for layer in ("Orcs", "Elves", "Orcs"):
        app.world.spawn(SpriteRenderer(SHEET), layer=layer)
    assert len(app[Draw].meshes) == 1
    camera.culling_mask = "Elves"
    assert [app.world.layers.names[draw.layer] for draw in app[Draw].meshes] == ["Orcs", "Elves", "Orcs"]


def test_sprites_that_are_gone_hold_no_rows_and_no_textures(app):
    app.world.spawn(SpriteRenderer(SpriteAnimation(CELLS[2:])))
    renderer = app.world.spawn(SpriteRenderer(Texture([[0]])))[SpriteRenderer]
    texture = weakref.ref(renderer.sprite)
    for _ in range(12):
        assert drawn(app) == [20, 0]
        renderer.sprite = SpriteAnimation(CELLS * 60)
    gc.collect(0)
    assert texture() is None
    assert app[table.SpriteTable].frames.count < 3000


def test_one_sprite_too_many_is_refused(app, monkeypatch):
    monkeypatch.setattr(table, "MAX_SPRITES", 2)
    app.world.spawn_many(2, SpriteRenderer(SHEET))
    with pytest.raises(StateError, match="2 running sprites"):
        app.world.spawn(SpriteRenderer(SHEET))
    assert len(drawn(app)) == 2


def under(app, x, y, **options):
    hit = app[HitTesters].cast(Ray((x, y, 5), (0, 0, -1)), **options)
    return hit and hit.entity.name


def test_a_ray_meets_the_sprite_in_front_except_where_that_is_see_through(app):
    pixels = np.full((16, 32, 4), 255, np.uint8)
    pixels[:8, :8, 3] = 0  # The first frame's top left quarter.
    blinking = SpriteAnimation(Sprite.grid(Texture(pixels), (16, 16)), fps=1)
    front = app.world.spawn("Front", SpriteRenderer(blinking, sorting_layer=1), position=(0, 0, -1), layer="Cards")
    app.world.spawn("Back", SpriteRenderer(CELLS[0], pixels_per_metre=5))
    assert [under(app, *at) for at in ((0.4, 0.4), (-0.4, -0.4), (-0.4, 0.4))] == ["Front", "Front", "Back"]
    assert (under(app, 0.6, 0), under(app, 1.1, 0), under(app, 0, 0, layers="Default")) == ("Back", None, "Back")
    assert (under(app, 0.4, 0, max_distance=5.5), under(app, 0.4, 0, max_distance=4)) == ("Back", None)
    assert drawn(app) == [0, 0]
    front[SpriteRenderer].flip_x = True
    assert (under(app, 0.4, 0.4), under(app, -0.4, 0.4)) == ("Back", "Front")
    assert app[Draw].meshes[0].material["Pictures"].data[0, 1, 2] == -1  # The ray did not hide the change from drawing.
    front[SpriteRenderer].time = 1
    assert under(app, 0.4, 0.4) == "Front"
    front[SpriteRenderer].tint = 1, 1, 1, 0
    assert under(app, 0.4, 0.4) == "Back"


def test_a_ray_meets_a_sprite_in_any_pose_up_to_its_corners(app):
    random, entity = np.random.default_rng(5), app.world.spawn(SpriteRenderer(Sprite(SHEET, pivot=(-0.5, 1))))
    app.world.spawn(SpriteRenderer(SHEET), scale=0)
    for _ in range(30):
        pose = entity.transform
        pose.position, pose.rotation = random.uniform(-9, 9, 3), euler(*random.uniform(0, 360, 3))
        pose.scale, eye = random.uniform(0.5, 3, 3) * random.choice([-1, 1], 3), vec3(*random.uniform(-30, 30, 3))
        for x, y, inside in ((3.74, 1.24, True), (1.26, 0.01, True), (3.76, 1, False), (2, -0.01, False)):
            point = vec3(pose.world_matrix * vec4(x, y, 0, 1))
            hit = app[HitTesters].cast(Ray(eye, point - eye))
            assert (hit and tuple(hit.point)) == (pytest.approx(tuple(point), abs=1e-3) if inside else None)
