"""Boxes, worked out by hand."""

import logging

import pytest
from PIL import Image as Picture

from ancon import App, ArgumentError, AssetNotFoundError, ComponentError, PluginError, StateError
from ancon_ui import Button, Canvas, Column, Grid, Image, RectTransform, Row, ScrollView, Slider, Text, Theme


@pytest.mark.parametrize(
    ("preset", "corner"),
    {
        "top_left": (10, 20),
        "top": (360, 20),
        "top_right": (710, 20),
        "left": (10, 295),
        "center": (360, 295),
        "right": (710, 295),
        "bottom_left": (10, 570),
        "bottom": (360, 570),
        "bottom_right": (710, 570),
    }.items(),
)
def test_presets_pin_a_corner_and_y_is_up(desk, preset, corner):
    assert desk.box(desk.add(getattr(RectTransform, preset)((10, -20), (100, 50)))) == (*corner, 100, 50)


def test_anchors_that_are_apart_stretch(desk):
    outer = desk.add(RectTransform.fullscreen((10, 20, 30, 40)))
    inner = desk.add(parent=outer.entity, anchor_min=(0.5, 0), anchor_max=(1, 0), pivot=(0, 0), size=(-10, 40))
    assert desk.box(outer) == (10, 20, 760, 540)
    assert desk.box(inner) == (390, 520, 370, 40)


@pytest.mark.parametrize(("match", "scale"), [(0, 0.5), (1, 2), (0.5, 1)])
def test_a_reference_size_scales_by_width_or_height(desk, match, scale):
    canvas = desk.world.spawn(Canvas.overlay(reference=(1600, 300), match=match))
    rect = desk.add(RectTransform.bottom_right((0, 0), (100, 50)), parent=canvas)
    assert canvas[Canvas].size == (800 / scale, 600 / scale)
    assert rect.screen_rect == (800 - 100 * scale, 600 - 50 * scale, 100 * scale, 50 * scale)


def test_rotation_is_anticlockwise_about_the_pivot_and_children_follow(desk):
    arm = desk.add(RectTransform.left((100, 0), (200, 20), rotation=90, scale=0.5))
    tip = desk.add(RectTransform.right((0, 0), (20, 20)), parent=arm.entity)
    assert desk.box(tip) == pytest.approx((95, 200, 10, 10))


def test_a_row_shares_what_is_left_by_grow(desk):
    row = desk.add(Row(spacing=10, padding=(20, 5), align="stretch"), RectTransform.top_left((0, 0), (460, 60))).entity
    parts = [desk.add(parent=row, size=(100, 10)), desk.add(parent=row, grow=1), desk.add(parent=row, grow=2)]
    assert [desk.box(part) for part in parts] == [(20, 5, 100, 10), (130, 5, 100, 50), (240, 5, 200, 50)]


def test_a_column_fits_its_children_and_closes_up_when_one_goes(desk):
    column = desk.add(Column(spacing=10, padding=5, align="end"), RectTransform.top_left())
    parts = [desk.add(parent=column.entity, size=size) for size in ((100, 10), (60, 20), (40, 30))]
    assert desk.box(column) == (0, 0, 110, 90)
    assert desk.box(parts[2]) == (65, 55, 40, 30)
    parts[0].entity.active = False
    assert desk.box(column) == (0, 0, 70, 70)
    assert desk.box(parts[2]) == (25, 35, 40, 30)


def test_a_grid_has_even_columns_and_rows_as_tall_as_their_tallest(desk):
    grid = desk.add(Grid(2, spacing=10), RectTransform.top_left((0, 0), (210, None)))
    cells = [desk.add(parent=grid.entity, size=size) for size in ((None, 40), (20, 20), (None, 30))]
    assert [desk.box(cell) for cell in cells] == [(0, 0, 100, 40), (150, 10, 20, 20), (0, 50, 100, 30)]
    assert desk.box(grid)[3] == 80


def test_text_that_wraps_pushes_the_rest_down(desk):
    column = desk.add(Column(spacing=0), RectTransform.top_left((0, 0), (100, None))).entity
    text, below = desk.add(Text("word"), parent=column), desk.add(parent=column, size=(10, 10))
    line = desk.box(below)[1]
    text.text = "twelve twelve twelve"
    assert desk.box(below)[1] == pytest.approx(3 * line)


def test_an_element_may_be_parented_later_and_moved_between_canvases(desk):
    label = desk.world.spawn(RectTransform.bottom_right((0, 0), (10, 10)), Image())
    label.set_parent(desk.canvas)
    assert label[RectTransform].rect.x == 790
    label.set_parent(desk.world.spawn(Canvas.world_space((300, 200)), RectTransform.fullscreen()))
    assert label[RectTransform].rect.x == 290
    assert not len(desk.drawn())


def test_copies_made_by_spawn_many_are_their_own(desk):
    column = desk.add(Column(spacing=0), RectTransform.top_left()).entity
    rows = desk.world.spawn_many(3, RectTransform(size=(50, 20)), Button("Quit", on_click=desk.app.quit), parent=column)
    assert desk.box(rows[2][Button]) == (0, 40, 50, 20)
    desk.click(rows[2][Button])
    assert desk.app.quitting
    assert [row[Button].hovered for row in rows] == [False, False, True]


def test_an_element_with_no_canvas_says_so(desk, caplog):
    stray = desk.world.spawn("Stray", RectTransform(), Text("Hello"), parent=desk.world.spawn(parent=desk.canvas))
    with caplog.at_level(logging.WARNING):
        desk.app.step()
        desk.app.step()
    assert caplog.text.count("'Stray' is not drawn") == 1
    with pytest.raises(StateError, match="under an active Canvas"):
        _ = stray[RectTransform].rect


def test_a_picture_loads_by_path_and_a_wrong_path_changes_nothing(desk, tmp_path):
    Picture.new("RGB", (40, 20)).save(tmp_path / "icon.png")
    image, text = desk.add(Image("icon.png"), RectTransform.top_left((0, 0), (100, None))), desk.add(Text("Hello"))
    wrong = (image, "picture", "icn.png"), (text, "font", "a.ttf"), (desk.canvas[Canvas], "theme", Theme(font="a.ttf"))
    for holder, name, value in wrong:
        with pytest.raises(AssetNotFoundError):
            setattr(holder, name, value)
    assert (desk.box(image), len(desk.drawn())) == ((0, 0, 100, 50), 6)


def test_what_is_missing_is_named(desk):
    with pytest.raises(ComponentError, match="requires RectTransform"):
        desk.world.spawn(Text("Hello"))
    with pytest.raises(ComponentError, match="only one"):
        desk.add(Row(), Column())
    with App(headless=True, plugins=[]) as bare, pytest.raises(PluginError, match="ancon-ui"):
        bare.world.spawn(Canvas.overlay())


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Text(5), "f-string"),
        (lambda: Text("x" * 100_001), "the most is 100,000"),
        (lambda: Text(size=0), "Text.size"),
        (lambda: Text(outline=2), "at most 0.12"),
        (lambda: Text(align="centre"), "Did you mean 'center'"),
        (lambda: Text(font=[]), "a font's path"),
        (lambda: Image((1, 0, 0)), "an image's path"),
        (lambda: Image(fill=float("nan")), "Image.fill"),
        (lambda: Button("Go", on_click=3), "without calling it"),
        (lambda: Slider(0, 1, 1), "lower number to a higher"),
        (lambda: Column(padding=(1, 2, 3)), "left, top, right, bottom"),
        (lambda: Grid(0), "Grid.columns"),
        (lambda: ScrollView("both"), "vertical"),
        (lambda: RectTransform(size=5), "width, height"),
        (lambda: RectTransform(position=(1e30, 0)), "RectTransform.position"),
        (lambda: Canvas.overlay(reference=(0, 1080)), "sides of 1"),
        (lambda: Theme(accent=(255, 0, 0)), "Theme.accent"),
    ],
)
def test_bad_values_are_refused_by_name(make, words):
    with pytest.raises(ArgumentError, match=words):
        make()
