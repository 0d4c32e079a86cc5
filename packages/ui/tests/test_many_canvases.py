"""Canvases in the world are drawn and hit as one table."""

import numpy as np
import pytest

from ancon import euler, vec3
from ancon_scene import Draw, HitTesters, Ray, Texture
from ancon_ui import Canvas, Image, RectTransform, Text


def bar(desk, *components, **place):
    """A metre by a fifth."""
    canvas = desk.world.spawn(Canvas.world_space((1000, 200)), **place)
    return desk.add(*components or [Image(color="#f00")], RectTransform.fullscreen(), parent=canvas)


def boxes(desk):
    """Runs a frame. The top left and bottom right of each instance, in the world."""
    desk.app.step()
    matrices = np.concatenate([np.zeros((0, 4, 4)), *(draw.matrices for draw in desk.app[Draw].meshes)])
    return np.hstack((matrices[:, :2] @ (0, 0, 0, 1), matrices[:, :2] @ (1, 1, 0, 1)))


def test_bars_are_one_draw_and_each_has_the_box_of_what_shows(desk):
    bars = [bar(desk, position=(0, row, 0)) for row in range(20)]
    desk.app.step()
    for row, each in enumerate(bars):
        each.fill, each.entity.parent.transform.position = (row + 1) / 20, (row, row, 0)
    expected = [(row - 0.5, row + 0.1, row - 0.5 + (row + 1) / 20, row - 0.1) for row in range(20)]
    np.testing.assert_allclose(boxes(desk), expected, atol=1e-3)
    assert len(desk.app[Draw].meshes) == 1
    for each in bars[::2]:
        each.entity.parent.destroy()
    bars[1].entity[RectTransform].opacity = 0
    np.testing.assert_allclose(boxes(desk), expected[3::2], atol=1e-3)


def test_a_canvas_follows_its_layer_picture_length_and_unit(desk):
    image, text = bar(desk), bar(desk, Text("a"))

    def draws():
        desk.app.step()
        return sorted((draw.layer, len(draw.matrices)) for draw in desk.app[Draw].meshes)

    assert draws() == [(0, 2)]
    for holder, name, value, other_layer in (
        (text.entity.parent, "layer", "Names", len(desk.world.layers.names)),
        (image, "picture", Texture([[0]]), 0),
        (text, "text", "a" * 400, 0),
    ):
        before = getattr(holder, name)
        setattr(holder, name, value)
        assert draws() == [(0, 1), (other_layer, 1)]
        setattr(holder, name, before)
        assert draws() == [(0, 2)]
    text.text, image.entity.parent[Canvas].units_per_metre = "", 500
    np.testing.assert_allclose(boxes(desk), [(-1, 0.2, 1, -0.2)], atol=2e-3)


def test_a_ray_finds_its_canvas_among_many_even_outside_the_canvas_box(desk):
    random = np.random.default_rng(3)
    turns = (euler(yaw=yaw, pitch=pitch) for yaw, pitch in random.uniform(-60, 60, (30, 2)))
    bars = [bar(desk, position=(5 * n, n, -n), rotation=turn, scale=1 + n % 2) for n, turn in enumerate(turns)]
    bars[0].entity.parent.transform.scale = 0
    cast = desk.app[HitTesters].cast
    for shift in (0, 1000):
        for each in bars[1:]:
            each.entity[RectTransform].position = (shift, 0)
            place = each.entity.parent.transform.transform_point
            hit = cast(Ray(place((shift / 1000 + 0.45, 0.08, 0)) + vec3(0, 0, 2), vec3(0, 0, -1)))
            assert (hit.entity, hit.distance) == (each.entity, pytest.approx(2, abs=1e-3))
            assert cast(Ray(place((shift / 1000 + 0.55, 0, 0)) + vec3(0, 0, 2), vec3(0, 0, -1))) is None
