"""Menus over menus."""

import random

import pytest

from ancon import AnconError, GamepadButton, Key
from ancon_ui import Button, Canvas, Column, MenuStack, RectTransform


@pytest.fixture
def stack(desk):
    return desk.world.spawn(MenuStack())[MenuStack]


@pytest.fixture
def menus(desk):
    """Two on one canvas, and one that is a canvas. Each has three buttons."""
    boxes = RectTransform.left(), RectTransform.right()
    menus = [desk.world.spawn(box, Column(), parent=desk.canvas, active=False) for box in boxes]
    menus.append(desk.world.spawn(Canvas.overlay(), RectTransform(), Column(), active=False))
    for letter, menu in zip("abc", menus, strict=True):
        for number in range(3):
            desk.world.spawn(f"{letter}{number}", RectTransform(), Button("x"), parent=menu)
    return menus


def focused(desk):
    return next((button.entity.name for button in desk.world.components(Button) if button.focused), None)


def test_back_returns_to_the_widget_that_opened_the_menu(desk, stack, menus):
    tops = []
    stack.on_change = tops.append
    desk.world.find("a1")[Button].on_click = lambda: stack.push(menus[2])
    stack.push(menus[0])
    desk.app.step()
    assert focused(desk) == "a0"
    desk.tap(GamepadButton.DPAD_DOWN), desk.tap(GamepadButton.A)
    assert (focused(desk), menus[0].active) == ("c0", False)
    assert not desk.tap(GamepadButton.B)
    assert (focused(desk), menus[2].active) == ("a1", False)
    assert not desk.tap(Key.ESCAPE)
    assert (focused(desk), tops) == (None, [menus[0], menus[2], menus[0], None])
    assert desk.tap(Key.ESCAPE)


def test_a_menu_under_a_dialog_shows_and_takes_nothing(desk, stack, menus):
    below = desk.world.find("a0")[Button]
    below.on_click = pytest.fail
    stack.push(menus[0], closable=False), stack.push(menus[1], hide_below=False)
    desk.world.find("b2")[Button].focus()
    desk.tap(Key.LEFT)
    assert (focused(desk), menus[0].active) == ("b2", True)
    desk.click(below)
    desk.tap(GamepadButton.DPAD_UP)
    assert focused(desk)[0] == "b"
    desk.tap(GamepadButton.B), desk.tap(GamepadButton.B)
    assert (stack.menus, focused(desk)) == ((menus[0],), "a0")


def test_whatever_happens_the_top_menu_has_the_focus(desk, stack, menus):
    chance = random.Random(2)
    for _ in range(150):
        menu, button = chance.choice(menus), chance.choice(menus).children[chance.randrange(2)]
        match chance.randrange(7):
            case 0 | 1 if menu not in stack.menus:
                stack.push(menu, hide_below=chance.random() < 0.5)
            case 2:
                button.active = not button.active
            case 3:
                button[Button].interactable = not button[Button].interactable
            case 4 if stack.top:
                stack.top.active = False
            case _:
                desk.tap(GamepadButton[chance.choice(["B", "DPAD_DOWN", "DPAD_LEFT", "DPAD_RIGHT"])])
        desk.app.step()
        assert (focused(desk) and desk.world.find(focused(desk)).parent) is stack.top


def test_a_destroyed_menu_has_closed(desk, stack, menus):
    stack.push(menus[0]), stack.push(menus[2])
    menus[2].destroy()
    desk.app.step()
    assert (stack.menus, focused(desk)) == ((menus[0],), "a0")


def test_what_cannot_be_pushed_changes_nothing(desk, stack, menus):
    stack.push(menus[0])
    stack.entity.set_parent(menus[1]), setattr(menus[1], "active", True)
    for menu in (menus[0], menus[1], desk.world.spawn(), "menu"):
        with pytest.raises(AnconError):
            stack.push(menu)
    assert stack.menus == (menus[0],)
