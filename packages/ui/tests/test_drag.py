"""Drag and drop."""

import numpy as np
import pytest

from ancon_ui import Button, Canvas, Column, DragSource, DropTarget, Image, RectTransform, ScrollView, Slider, Text


def at(x):
    return RectTransform.top_left((x, 0), (100, 100))


def drag(desk, *points, let_go=True):
    desk.point(points[0])
    desk.hold()
    for point in points[1:]:
        desk.point(point)
        desk.app.step()
        assert not desk.input.down("mouse/left")
    if let_go:
        desk.let_go()


def test_a_picture_of_the_source_follows_the_cursor_and_the_target_gets_its_data(desk):
    heard = []
    source = desk.add(DragSource("sword", on_end=heard.append), Image(color="#ff0000"), at(0))
    desk.add(Text("x"), parent=source.entity)
    other = desk.world.spawn(Canvas.overlay(order=-1))
    target = desk.add(DropTarget(heard.append), at(300), parent=other)
    still = desk.drawn()
    drag(desk, (10, 10), (200, 300), (320, 40), let_go=False)
    ghost = desk.drawn()[-2:]
    np.testing.assert_allclose(ghost[:, :8], still[:, :8] + (310, 30) * 4, atol=0.01)
    assert ghost[0, 11] == pytest.approx(0.8)
    assert (source.dragging, target.hovered, heard) == (True, True, [])
    desk.let_go()
    assert (source.dragging, target.hovered, heard) == (False, False, ["sword", target.entity])
    np.testing.assert_array_equal(desk.drawn(), still)


def test_a_target_that_refuses_is_asked_once_and_leaves_it_to_the_one_around_it(desk):
    asked, heard = [], []
    source = desk.add(DragSource(), at(0))
    bag = desk.add(DropTarget(heard.append), at(300))
    desk.add(DropTarget(pytest.fail, accepts=asked.append), at(0), parent=bag.entity)
    drag(desk, (50, 50), (310, 50), (320, 50))
    assert asked == heard == [source.entity]


def test_a_button_that_is_a_source_is_clicked_or_dragged_and_never_both(desk):
    heard = []
    view = desk.add(ScrollView(), Column(), RectTransform.top_left(size=(100, 100)))
    button = Button(on_click=lambda: heard.append("click"))
    desk.add(button, DragSource(on_end=heard.append), DropTarget(pytest.fail), parent=view.entity, size=(None, 300))
    drag(desk, (50, 90), (52, 91))
    drag(desk, (50, 90), (50, 10))
    assert (heard, view.offset) == (["click", None], 0)


def test_a_slider_inside_a_source_keeps_its_drags(desk):
    source = desk.add(DragSource(on_end=pytest.fail), at(0))
    slider = desk.add(Slider(), at(0), parent=source.entity)
    drag(desk, (10, 50), (300, 50))
    assert slider.value == 1


@pytest.mark.parametrize("end", ["source", "target", "window", "modal"])
def test_a_drag_that_is_cut_short_drops_nothing(desk, end):
    source, target = desk.add(DragSource(), Image(), at(0)), desk.add(DropTarget(pytest.fail), at(300))
    drag(desk, (50, 50), (350, 50), let_go=False)
    {
        "source": source.entity.destroy,
        "target": target.entity.destroy,
        "window": lambda: desk.input.set_focus(False),
        "modal": lambda: desk.world.spawn(Canvas.overlay(modal=True)),
    }[end]()
    desk.let_go()
    assert (source.dragging, target.hovered, len(desk.drawn())) == (False, False, end != "source")
