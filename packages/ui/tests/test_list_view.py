"""A list of which only the rows in view exist."""

import random

import pytest

from ancon import ArgumentError, GamepadButton, Key
from ancon_ui import Button, Column, ListView, RectTransform


@pytest.fixture
def filled():
    return []


@pytest.fixture
def view(desk, filled):
    def fill(row, index):
        row[Button].label = str(index)
        filled.append(index)

    view = ListView(1_000_000_000, make_row=lambda row: row.add(Button()), fill_row=fill, row_height=40, spacing=10)
    desk.add(view, RectTransform.top_left(size=(200, 300)))
    desk.app.step()
    return view


def shown(view):
    rows = [row for row in view.entity.children if row.active]
    places = {int(row[Button].label): row[RectTransform].rect.y for row in rows}
    return {index: y for index, y in places.items() if -40 < y < 300}


def test_wherever_it_scrolls_each_row_in_view_is_in_its_place(desk, view):
    chance = random.Random(1)
    for _ in range(40):
        if chance.random() < 0.3:
            view.count = chance.choice([0, 1, 6, 7, 100, 10**9])
        view.offset = chance.choice([view.offset + chance.randrange(-99, 99), chance.randrange(50 * view.count + 1)])
        desk.app.step()
        offset = round(view.offset)
        near = range(offset // 50, min(offset // 50 + 8, view.count))
        assert shown(view) == {index: 50 * index - offset for index in near if -40 < 50 * index - offset < 300}
        assert view.max_offset == max(50 * view.count - 310, 0)
    assert len(view.entity.children) <= 9


def test_only_rows_that_come_into_view_are_filled(desk, view, filled):
    filled.clear()
    desk.app.step()
    view.offset = 100
    desk.app.step()
    assert filled == [7, 8]
    view.refill()
    desk.app.step()
    assert filled[2:] == list(range(1, 9))


@pytest.mark.parametrize("control", [GamepadButton.DPAD_DOWN, Key.TAB])
def test_the_focus_walks_down_it(desk, view, control):
    view.entity.children[0][Button].focus()
    for _ in range(20):
        desk.tap(control)
    (button,) = [button for button in desk.world.components(Button) if button.focused]
    assert (button.label, view.index_of(button.entity), desk.box(button)[1]) == ("20", 20, 260)


def test_the_focus_keeps_its_item_when_that_scrolls_away(desk, view):
    button = view.entity.children[2][Button]
    button.focus()
    desk.app.step()
    view.scroll_to(5000)
    desk.app.step()
    assert (button.focused, button.label, shown(view)[5000]) == (True, "2", 260)


def test_misuse_is_named(desk, view):
    view.entity[RectTransform].size = 200, 60_000
    with pytest.raises(ArgumentError, match="1,000"):
        desk.app.step()
    view.entity.destroy()
    desk.add(ListView(3), Column(), size=(99, 99))
    with pytest.raises(ArgumentError, match="Remove its group"):
        desk.app.step()
