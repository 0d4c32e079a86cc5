"""The keyboard and gamepads."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import App, GamepadAxis, GamepadButton, Key, StateError
from ancon_ui import Button, Canvas, Column, Grid, RectTransform, ScrollView, Slider, Text, TextField, Toggle

CTRL, SHIFT = Key.LEFT_CONTROL, Key.LEFT_SHIFT


@pytest.fixture
def pad(desk):
    """Nine toggles, three by three."""
    grid = desk.add(Grid(3)).entity
    return [desk.add(Toggle(str(number)), parent=grid) for number in range(9)]


def focused(widgets):
    return next((number for number, widget in enumerate(widgets) if widget.focused), None)


def test_a_hud_takes_no_keys_even_after_a_click(desk, pad):
    desk.click(pad[4])
    assert all(desk.tap(control) for control in (Key.SPACE, Key.DOWN, Key.TAB, GamepadButton.A))
    assert [toggle.value for toggle in pad] == [number == 4 for number in range(9)]


@pytest.mark.parametrize(
    "controls",
    [
        (Key.RIGHT, Key.DOWN, Key.LEFT, Key.UP, Key.ENTER),
        tuple(GamepadButton[name] for name in ("DPAD_RIGHT", "DPAD_DOWN", "DPAD_LEFT", "DPAD_UP", "A")),
    ],
)
def test_directions_move_the_focus_and_the_game_sees_only_other_keys(desk, pad, controls):
    right, down, left, up, submit = controls
    pad[0].focus()
    path = [(desk.tap(control), focused(pad)) for control in (up, right, down, right, right, down, left, submit)]
    assert path == [(False, number) for number in (0, 1, 4, 5, 5, 8, 7, 7)]
    assert pad[7].value
    assert desk.tap(Key.W)
    assert desk.tap(GamepadButton.START)
    assert (desk.tap(Key.ESCAPE), focused(pad)) == (True, None)


def test_tab_goes_round_and_skips_what_cannot_be_used(desk, pad):
    pad[0].interactable = pad[1].entity.active = False
    pad[8].focus()
    assert [(desk.tap(*keys), focused(pad))[1] for keys in ([Key.TAB], [SHIFT, Key.TAB])] == [2, 8]
    with pytest.raises(StateError, match="active and interactable"):
        pad[1].focus()
    pad[8].entity.destroy()
    assert desk.tap(Key.SPACE)


def test_a_held_stick_repeats_after_a_pause_even_when_time_is_stopped(desk):
    slider, desk.app.time.scale = desk.add(Slider(0, 0, 100, step=1)), 0
    slider.focus()
    desk.input.set_control(GamepadAxis.LEFT_X, 1)
    values = [desk.app.step(0.11) or slider.value for _ in range(7)]
    assert values == [1, 1, 1, 1, 2, 3, 4]
    assert desk.input.axis("Horizontal") == 0


def test_a_modal_canvas_takes_the_focus_and_starts_at_its_first_widget(desk, pad):
    pad[0].focus()
    dialog = desk.world.spawn(Canvas.overlay(modal=True))
    yes = desk.add(Button("Yes"), parent=dialog)
    assert not desk.tap(Key.DOWN)
    assert (yes.focused, focused(pad)) == (True, None)


def test_the_focus_scrolls_through_a_list_before_it_leaves(desk):
    column = desk.add(Column()).entity
    view = desk.add(ScrollView(), Column(spacing=0), parent=column, size=(200, 100))
    rows = [desk.add(Button(), parent=view.entity, size=(None, 50)) for _ in range(12)]
    back = desk.add(Button("Back"), parent=column)
    rows[0].focus()
    assert [desk.tap(Key.DOWN) or view.offset for _ in range(11)] == list(range(0, 550, 50))
    desk.tap(Key.DOWN)
    assert back.focused
    desk.tap(Key.UP)
    assert rows[11].focused


def test_plain_text_is_scrolled_by_keys(desk):
    view = desk.add(ScrollView(), Column(), size=(200, 100))
    desk.add(Text("Credits\n" * 30), parent=view.entity)
    desk.canvas[Canvas].modal = True
    desk.tap(Key.DOWN)
    desk.tap(Key.DOWN)
    assert view.offset == 72


def test_a_field_takes_the_keyboard_until_enter(desk):
    heard = []
    field = desk.add(TextField(on_change=heard.append, on_submit=lambda text: heard.append([text])))
    desk.click(field)
    desk.type("w é")
    assert desk.input.text == ""
    assert not any(desk.tap(key) for key in (Key.W, Key.SPACE, Key.BACKSPACE, Key.ENTER))
    assert heard == ["w é", "w ", ["w "]]
    assert desk.tap(Key.W)
    field.focus()
    assert (desk.tap(Key.ESCAPE), field.focused) == (False, False)


@pytest.mark.parametrize(
    ("text", "actions", "expected"),
    [
        ("one two", [[Key.HOME], [Key.DELETE], "O"], "One two"),
        ("one two ", [[CTRL, Key.BACKSPACE]], "one "),
        ("one two", [[CTRL, SHIFT, Key.LEFT], [CTRL, Key.X], [Key.HOME], [CTRL, Key.V]], "twoone "),
        ("one", [[CTRL, Key.A], [CTRL, Key.C], [Key.RIGHT], [CTRL, Key.V]], "oneone"),
        ("one", [[CTRL, Key.A], "x", [CTRL, Key.Z]], "one"),
        ("one", [[CTRL, Key.RIGHT_ALT, Key.A], "ą"], "oneą"),
        ("ae\u0301🇫🇷🇩🇪👍🏽", [[Key.BACKSPACE]] * 2 + [[Key.LEFT], [Key.BACKSPACE]], "a🇫🇷"),
        ("", ["a\r\nb\tc\0"], "a b c"),
        ("x" * 10, ["ae\u0301"], "x" * 10 + "a"),
    ],
)
def test_editing(desk, text, actions, expected):
    field = desk.add(TextField(text, max_length=12))
    field.focus()
    for action in actions:
        desk.type(action) if isinstance(action, str) else desk.tap(*action)
    assert field.text == expected


def test_a_drag_selects_and_a_password_is_neither_shown_nor_copied(desk):
    field = desk.add(TextField("iiiiWWWW", password=True), RectTransform.top_left())
    dot = desk.add(Text("•"), opacity=0).measure().x
    desk.point((12 + 2.2 * dot, 20))
    desk.hold()
    desk.point((12 + 5.8 * dot, 200))
    desk.let_go()
    desk.tap(CTRL, Key.C)
    desk.type("-")
    desk.tap(CTRL, Key.V)
    assert field.text == "ii-WW"


KEYS = [Key.LEFT, Key.RIGHT, Key.HOME, Key.END, Key.BACKSPACE, Key.DELETE, Key.A, Key.X, Key.V, Key.Z]
CHORDS = st.tuples(st.sampled_from([(), (CTRL,), (SHIFT,)]), st.sampled_from(KEYS))


@given(st.lists(st.text("Wfi אב\u0301\n\ud800", max_size=6) | CHORDS, max_size=12))
def test_the_caret_stays_within_the_field_whatever_is_typed(make_desk, actions):
    with App(headless=True, plugins=["ui"]) as app:
        desk = make_desk(app)
        field = desk.add(TextField(max_length=20), RectTransform.top_left((0, 0), (80, 48)))
        field.focus()
        for action in actions:
            desk.type(action) if isinstance(action, str) else desk.tap(*action[0], action[1])
        desk.tap(Key.LEFT)
        field._idle = 0
        field.refresh()
        left, top, _, _, right, bottom = desk.drawn()[-1, :6]
        assert bottom - top == pytest.approx(24 * 1.2 + 2)
        assert 9 <= left < right <= 71
        assert len(field.text) <= 20


@pytest.mark.parametrize("attribute", ["opacity", "scale"])
def test_a_menu_that_fades_in_keeps_its_focus_and_is_deaf_until_it_shows(desk, attribute):
    toggle = desk.add(Toggle())
    setattr(toggle.entity[RectTransform], attribute, 0)
    toggle.focus()
    assert (desk.tap(Key.SPACE), toggle.value) == (True, False)
    setattr(toggle.entity[RectTransform], attribute, 0.1)
    assert (desk.tap(Key.SPACE), toggle.value) == (False, True)


def test_a_modal_canvas_takes_the_focus_from_one_in_the_world(desk):
    toggle = desk.add(Toggle(), parent=desk.world.spawn(Canvas.world_space((400, 400))))
    toggle.focus()
    desk.canvas[Canvas].modal = True
    desk.tap(Key.ENTER)
    assert (toggle.focused, toggle.value) == (False, False)


@pytest.mark.parametrize(
    ("value", "key", "values"), [(10, Key.LEFT, [9, 6, 3]), (5, Key.RIGHT, [6, 9, 10]), (4, Key.RIGHT, [6, 9, 10])]
)
def test_an_arrow_skips_none_of_a_sliders_steps(desk, value, key, values):
    slider = desk.add(Slider(value, 0, 10, step=3))
    slider.focus()
    assert [desk.tap(key) or slider.value for _ in values] == values
