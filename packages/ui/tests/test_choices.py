"""Dropdowns, tabs and tooltips."""

import numpy as np
import pytest

from ancon import ArgumentError, GamepadButton, Key, MouseButton
from ancon_ui import Button, Canvas, Column, Dropdown, RectTransform, ScrollView, Tabs, Text, Tooltip

ROW, RIM = 1.6 * 24, 0.2 * 24
NUMBERS = [str(number) for number in range(30)]


def row_of_list(place, top=48):
    return 50.0, top + 2 * RIM + (place + 0.5) * ROW


@pytest.fixture
def heard():
    return []


@pytest.fixture
def dropdown(desk, heard):
    return desk.add(Dropdown(NUMBERS, on_change=heard.append), RectTransform.top_left(size=(200, 48)))


def test_a_click_opens_the_list_over_later_widgets_and_picks_a_row(desk, dropdown, heard):
    desk.add(Button(on_click=lambda: heard.append("button")), RectTransform.top_left((0, -48), (200, 400)))
    desk.click(dropdown)
    assert dropdown.is_open
    assert not desk.click(row_of_list(2))
    assert (heard, dropdown.text, dropdown.is_open, dropdown.focused) == ([2], "2", False, False)


def test_a_click_elsewhere_only_closes_the_list(desk, dropdown, heard):
    button = desk.add(Button(on_click=lambda: heard.append("button")), RectTransform.right(size=(99, 99)))
    closed = len(desk.drawn())
    desk.click(dropdown)
    assert len(desk.drawn()) > closed + 8
    assert not desk.click(button)
    assert (heard, dropdown.is_open, len(desk.drawn())) == ([], False, closed)


def test_the_wheel_scrolls_the_list(desk, dropdown, heard):
    desk.click(dropdown)
    desk.point(row_of_list(0))
    desk.input.scroll(0, -100)
    desk.app.step()
    desk.click(row_of_list(7))
    assert heard == [29]


def test_a_gamepad_picks_and_b_changes_nothing(desk, dropdown, heard):
    dropdown.focus()
    for button in ("A", "DPAD_DOWN", "DPAD_RIGHT", "A", "A", "DPAD_DOWN", "B"):
        assert not desk.tap(GamepadButton[button])
    assert (heard, dropdown.value, dropdown.is_open, dropdown.focused) == ([9], 9, False, True)


def test_the_list_leaves_its_scroll_view_and_opens_upward_at_the_windows_bottom(desk, heard):
    view = desk.add(ScrollView(), Column(), RectTransform.bottom_left(size=(200, 48)))
    desk.click(desk.add(Dropdown(NUMBERS[:3], on_change=heard.append), parent=view.entity))
    desk.click((50.0, 600 - 48 - 2 * RIM - ROW / 2))
    assert heard == [2]


@pytest.mark.parametrize("end", ["destroy", "canvas", "options", "disable", "move"])
def test_the_list_goes_with_what_it_showed(desk, dropdown, end):
    desk.click(dropdown)
    {
        "destroy": dropdown.entity.destroy,
        "canvas": desk.canvas.destroy,
        "options": lambda: setattr(dropdown, "options", ["a"]),
        "disable": lambda: setattr(dropdown, "interactable", False),
        "move": lambda: dropdown.entity.set_parent(desk.world.spawn(Canvas.overlay())),
    }[end]()
    assert (desk.drawn()[:, 1:8:2] < 50).all()
    assert not dropdown.is_open


def test_options_are_checked():
    for make in (lambda: Dropdown("abc"), lambda: Dropdown([1]), lambda: Dropdown(["a"], 1), lambda: Tabs(pages=[1])):
        with pytest.raises(ArgumentError):
            make()


def test_tabs_show_one_page_by_click_arrows_and_bumpers(desk, heard):
    buttons = [desk.add(Button(name)) for name in "ABC"]
    pages = [button.entity for button in buttons]
    tabs = desk.add(Tabs(["1", "2", "3"], pages=pages, on_change=heard.append), RectTransform.top(size=(300, 48)))
    assert [page.active for page in pages] == [True, False, False]
    desk.click(tabs, 0.9)
    assert [page.active for page in pages] == [False, False, True]
    buttons[2].focus()
    assert not desk.tap(GamepadButton.RIGHT_BUMPER)
    assert tabs.focused
    desk.tap(Key.RIGHT)
    assert (heard, [page.active for page in pages]) == ([2, 0, 1], [False, True, False])


def test_a_tooltip_waits_stays_in_the_window_and_goes_at_a_press(desk):
    button = desk.add(Button(), Tooltip("word " * 30, delay=0.5), RectTransform.bottom_right(size=(40, 40)))
    bare = len(desk.drawn())
    desk.point(button)
    desk.app.time.scale = 0
    desk.app.step(0.1), desk.app.step(0.2)
    assert len(desk.drawn()) == bare
    desk.app.step(0.2), desk.app.step(0.2)
    tip = desk.drawn()[bare:]
    assert len(tip) == 2 + 4 * 30
    assert np.all(tip[:, :8] > 0) and tip[:, 0:8:2].max() <= 801 and tip[:, 1:8:2].max() < 560  # noqa: PT018
    desk.hold(MouseButton.LEFT)
    assert len(desk.drawn()) == bare


def test_a_tooltip_follows_the_gamepads_focus_and_serves_descendants(desk):
    column = desk.add(Column(), Tooltip("all", delay=0))
    desk.add(Text(""), parent=column.entity)
    first = desk.add(Button(), parent=column.entity)
    desk.add(Button(), Tooltip("second", delay=0), parent=column.entity)
    first.focus()
    bare = len(desk.drawn())
    desk.tap(GamepadButton.DPAD_DOWN)
    assert len(desk.drawn()) == bare + 2 + len("second")
    desk.tap(GamepadButton.DPAD_UP)
    assert len(desk.drawn()) == bare + 2 + len("all")
