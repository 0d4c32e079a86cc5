"""Canvases and ImGui through the renderer. Expected pixels come from geometry."""

import math

import numpy as np
import pytest

from ancon import App, Behaviour, Key, MouseButton
from ancon_scene import (
    Camera,
    Display,
    Mesh,
    MeshRenderer,
    RenderTexture,
    Sprite,
    StandardMaterial,
    Texture,
    to_linear,
)
from ancon_ui import Button, Canvas, Column, Drawable, Image, RectTransform, ScrollView, Text, gui

pytestmark = pytest.mark.slow
RED, GREEN, BLUE, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)
QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)


class Easel:
    def __init__(self, app):
        self.app, self.world, self.canvas = app, app.world, app.world.spawn(Canvas.overlay())
        self.world.spawn(Camera.orthographic(height=2, clear_color=BLACK, post="off"), position=(0, 0, 5))

    def add(self, place, size, *components, parent=None, **options):
        box = RectTransform.top_left((place[0], -place[1]), size, **options)
        return self.world.spawn(box, *components, parent=parent or self.canvas)

    def shot(self):
        self.app.step()
        return self.app[Display].screenshot()


@pytest.fixture
def easel(renderer):
    with App(headless=True, size=(300, 200), plugins=["render", "ui"]) as app:
        yield Easel(app)


def extent(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def test_a_colour_is_exact_and_its_edges_fall_on_pixels(easel):
    easel.add((10.3, 20.4), (30, 40), Image(color="#3674d9"))
    expected = np.zeros((200, 300, 3))
    expected[20:60, 10:40] = (0x36, 0x74, 0xD9)
    assert np.abs(easel.shot() - expected).max() <= 1


def test_neighbours_leave_no_gaps_at_an_odd_scale(easel):
    easel.canvas[Canvas].reference = (411, 274)
    column = easel.add((0, 0), (411, None), Column(spacing=0))
    for _ in range(40):
        easel.add((0, 0), (None, 7), Image(), parent=column)
    assert easel.shot().min() == 255


def test_nine_slices_keep_their_corners_and_a_sprite_its_region(easel):
    texels = np.full((6, 6, 3), WHITE, np.uint8)
    texels[:2, :2], texels[4:, 4:] = RED, BLUE
    easel.add((0, 0), (100, 60), Image(Texture(texels, filter="nearest"), slices=2, slice_scale=5))
    easel.add((200, 0), (100, 50), Image(Sprite(Texture(QUARTERS, filter="nearest"), (1, 0, 1, 1)), keep_aspect=True))
    shot = easel.shot()
    boxes = [extent((shot == color).all(axis=2)) for color in (RED, BLUE, GREEN)]
    assert boxes == [(0, 0, 10, 10), (90, 50, 100, 60), (225, 0, 275, 50)]


@pytest.mark.parametrize(
    ("fill_from", "box"),
    [("left", (0, 0, 25, 100)), ("bottom", (0, 75, 100, 100)), ("radial", (50, 0, 100, 50))],
)
def test_a_quarter_fill(easel, fill_from, box):
    easel.add((0, 0), (100, 100), Image(fill=0.25, fill_from=fill_from))
    lit = easel.shot()[..., 0] > 127
    assert (extent(lit), lit.sum()) == (box, 2500)


def test_a_ring_has_its_area(easel):
    easel.add((0, 0), (100, 100), Image(radius=500, border=10))
    assert (easel.shot()[..., 0] > 187).sum() == pytest.approx(math.pi * (50**2 - 40**2), rel=0.02)


def test_a_custom_drawable_draws_a_line_and_clips_it(easel):
    class Slash(Drawable):
        def paint(self, painter):
            with painter.clipped((0, 0, 50, 100)):
                painter.line("#fff", (10, 90), (90, 10), width=10)

    easel.add((100, 50), (100, 100), Slash())
    lit = to_linear(easel.shot() / 255)[..., 0]
    np.testing.assert_allclose(extent(lit > 0.5), (105, 93, 150, 145), atol=1)
    assert lit.sum() == pytest.approx(math.hypot(40, 40) * 10 + math.pi * 25 / 2, rel=0.02)


def test_many_pictures_keep_their_order_on_the_window_and_in_the_world(easel):
    board = easel.world.spawn(Canvas.world_space((300, 100), units_per_metre=100), position=(0, -0.5, 0))
    for parent in (easel.canvas, board):
        for number in range(20):
            easel.add((number * 10, 0), (100, 100), Image(Texture([[number * 10 + 50]])), parent=parent)
    shot = easel.shot()
    for row in (50, 150):
        np.testing.assert_allclose(shot[row, 5:200:10, 0], range(50, 250, 10), atol=1)


def test_a_world_canvas_is_upright_clipped_and_hidden_by_what_is_in_front(easel):
    board = easel.world.spawn(Canvas.world_space((200, 200), units_per_metre=100))
    view = easel.add((0, 0), (200, 150), ScrollView(), parent=board)
    easel.add((0, 0), (100, 200), Image(Texture(QUARTERS, filter="nearest")), parent=view)
    wall = MeshRenderer(Mesh.cube(), StandardMaterial(color=BLACK, unlit=True))
    easel.world.spawn(wall, position=(0, 1, 1))
    shot = easel.shot()
    boxes = [extent((shot == color).all(axis=2)) for color in (RED, GREEN, BLUE)]
    assert boxes == [(50, 0, 100, 100), (100, 50, 150, 100), (50, 100, 100, 150)]


def test_text_fills_what_it_measures(easel):
    text = Text("HTH HTH HTH\nHgH", size=40)
    easel.add((20, 10), (180, None), text)
    left, top, right, bottom = extent(easel.shot()[..., 0] > 127)
    width, height = text.measure(180)
    assert height == pytest.approx(3 * 40 * 1.172, abs=0.1)  # Roboto's line, from its tables.
    assert 0 <= left - 20 < 5
    assert 0 <= 20 + width - right < 5
    assert 0 <= top - 10 < 10
    assert 0 <= 10 + height - bottom < 3


@pytest.mark.parametrize(("size", "scale"), [(24, 1), (160, 1), (10, 16), (10, 90)])
def test_text_is_crisp_at_any_scale(easel, size, scale):
    easel.add((0, -0.3 * size * scale), None, Text("l", size=size, color="#fff"), scale=scale)
    row = easel.shot()[round(0.15 * size * scale), :, 0]
    assert np.count_nonzero((row > 2) & (row < 253)) <= 2
    assert np.count_nonzero(row > 150) == pytest.approx(0.09 * size * scale, abs=1.2)  # Roboto's stem.


def test_an_outline_is_as_wide_as_asked(easel):
    easel.add((20, 0), None, Text("l", size=100, color="#0f0", outline=0.1, outline_color="#00f"))
    shot = easel.shot()
    grown = np.subtract(extent(shot[..., 2] > 150), extent(shot[..., 1] > 150))
    np.testing.assert_allclose(grown, (-10, -10, 10, 10), atol=1)


def test_a_cameras_picture_is_upright_on_a_canvas_and_in_imgui(easel):
    target = RenderTexture(40, 40)
    easel.world.spawn(Camera.orthographic(height=2, target=target, clear_color="#00f"), position=(100, 0, 5))
    easel.world.spawn(MeshRenderer(Mesh.cube(), StandardMaterial(color="#f00", unlit=True)), position=(99.5, 0.5, 0))
    easel.add((0, 0), None, Image(target))

    class Viewer(Behaviour):
        def on_gui(self):
            with gui.window("View", position=(100, 0), size=(200, 200)):
                gui.image(target)

    easel.world.spawn(Viewer())
    shot = easel.shot()
    for part in (shot[:, :100], shot[:, 100:]):
        left, top, right, bottom = extent((part == BLUE).all(axis=2))
        assert (right - left, bottom - top) == (40, 40)
        np.testing.assert_allclose(extent((part == RED).all(axis=2)), (left, top, left + 20, top + 20), atol=1)


def test_the_programs_in_the_manual_follow_a_resized_window(easel):
    app, world = easel.app, easel.world
    canvas = world.spawn(Canvas.overlay(reference=(1920, 1080)))
    world.spawn(RectTransform.top_left((16, -16), (600, 48)), Text("Hello", size=32), parent=canvas)
    world.spawn(RectTransform.center((0, 0), (300, 64)), Button("Quit", on_click=app.quit), parent=canvas)
    easel.shot()
    app[Display].size = (960, 540)
    shot = easel.shot()
    assert extent(shot[100:].any(axis=2)) == (405, 154, 555, 186)
    assert shot[8:32, 8:50].max() > 200


def test_overlays_that_are_not_shown_take_no_input():
    class Debug(Behaviour):
        def on_gui(self):
            with gui.window("Debug", position=(0, 0), size=(64, 64)):
                pass

    with App(headless=True, size=(64, 64), plugins=["render", "ui"]) as app:
        clicks = []
        button = Button(on_click=lambda: clicks.append(1))
        app.world.spawn(RectTransform.fullscreen(), button, Debug(), parent=app.world.spawn(Canvas.overlay(modal=True)))
        button.focus()
        app[Display].show_overlays = False
        app.input.move_cursor(30, 30)
        for control in (Key.ENTER, Key.ENTER, MouseButton.LEFT, MouseButton.LEFT):
            app.input.press(control)
            app.input.release(control)
            app.step()
            assert app.input.pressed(control)
        assert clicks == []


@pytest.mark.parametrize("side", [128, 8])
def test_an_image_has_no_rim_of_its_clear_texels(easel, side):
    disc = np.hypot(*(np.indices((32, 32)) - 15.5)) < 11
    easel.add((0, 0), (300, 200), Image(color="#ff0"))
    easel.add((10, 10), (side, side), Image(Texture(np.dstack([disc] * 4))))
    shot = easel.shot()
    assert shot[..., :2].min() >= 250
    assert to_linear(shot / 255)[..., 2].sum() == pytest.approx(disc.mean() * side**2, rel=0.05)


@pytest.mark.parametrize("side", [150, 11])
@pytest.mark.parametrize("options", [{}, {"slices": 9}, {"slices": 9, "slice_scale": 0.3}, {"fill": 0.5}])
def test_an_image_from_a_sheet_shows_nothing_of_its_neighbours(easel, side, options):
    sheet = np.full((128, 128, 3), RED, np.uint8)
    sheet[21:64, 37:66] = GREEN
    easel.add((10, 10), (side, side), Image(Sprite(Texture(sheet), (37, 21, 29, 43)), **options))
    shot = easel.shot()
    assert shot[..., 0].max() <= 2
    assert (shot[10 : 10 + side, 10 : 10 + side // 2, 1] >= 253).all()


def test_a_slices_border_is_not_stretched_into_the_middle(easel):
    frame = np.full((3, 3, 3), RED, np.uint8)
    frame[1, 1] = GREEN
    easel.add((10, 10), (100, 80), Image(Texture(frame), slices=1, slice_scale=4))
    shot = easel.shot()
    assert (shot[14:86, 14:106] == GREEN).all()
    assert (shot[10:14, 10:110] == RED).all()


def test_canvases_in_the_world_sort_among_other_see_through_things(easel):
    for x, z in ((-1, -1), (1, 1)):
        board = easel.world.spawn(Canvas.world_space((100, 100), units_per_metre=100), position=(x, 0, z))
        easel.add((0, 0), (100, 100), Image(color="#f00"), parent=board)
    pane = StandardMaterial(color="#0f0", unlit=True, alpha_mode="blend")
    easel.world.spawn(MeshRenderer(Mesh.quad(), pane), scale=3)
    assert easel.shot()[100, (50, 250)].tolist() == [[*GREEN], [*RED]]
