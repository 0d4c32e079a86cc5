"""Text of several lines, and the on-screen keyboard."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, ArgumentError, GamepadButton, Key
from ancon_ui import Canvas, RectTransform, TextArea, TextField, Theme
from ancon_ui._text.font import Font


@pytest.fixture
def area(desk, build_font, tmp_path):
    """Ten letters to a line, each 10 by 20 pixels, inside a margin of 10."""
    letters = {f"g{letter}": (letter, 500, [(50, 0, 450, 700)]) for letter in "abcdefghijklmnopqrstuvwxyz!"}
    (tmp_path / "mono.ttf").write_bytes(build_font({**letters, "space": (" ", 500, [])}))
    desk.canvas[Canvas].theme = Theme(font=desk.app.assets.load("mono.ttf", Font), text_size=20)
    area = desk.add(TextArea(lines=3), RectTransform.top_left(size=(120, None)))
    area.focus()
    return area


def test_enter_makes_a_line_and_control_enter_submits(desk, area):
    heard = []
    area.on_submit = heard.append
    desk.type("ab")
    assert not desk.tap(Key.ENTER)
    desk.type("c\r\nd\te")
    desk.tap(Key.LEFT_CONTROL, Key.ENTER)
    assert (heard, area.focused, desk.box(area)[3]) == (["ab\nc\nd e"], False, 80)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([Key.UP], "abcdef ghijkl\nm!\nnopq"),
        ([Key.UP, Key.UP], "abcdef ghij!kl\nm\nnopq"),
        ([Key.UP] * 3, "abcd!ef ghijkl\nm\nnopq"),
        ([Key.UP] * 4, "!abcdef ghijkl\nm\nnopq"),
        ([Key.UP, Key.UP, Key.HOME], "abcdef !ghijkl\nm\nnopq"),
        ([Key.UP] * 3 + [Key.END], "abcdef! ghijkl\nm\nnopq"),
        ([Key.PAGE_UP, Key.DOWN, Key.DOWN], "abcdef ghijkl\nm\nnopq!"),
    ],
)
def test_the_caret_moves_by_the_lines_that_show_and_keeps_its_column(desk, area, keys, expected):
    area.text = "abcdef ghijkl\nm\nnopq"
    for key in keys:
        desk.tap(key)
    desk.type("!")
    assert area.text == expected


@pytest.mark.parametrize(
    ("chords", "expected"),
    [
        (["LEFT_SUPER LEFT"], "ab\n!cd ef"),
        (["LEFT_SUPER LEFT", "RIGHT_SUPER RIGHT"], "ab\ncd ef!"),
        (["LEFT_SUPER BACKSPACE"], "ab\n!"),
        (["LEFT_ALT LEFT"], "ab\ncd !ef"),
        (["RIGHT_ALT BACKSPACE"], "ab\ncd !"),
        (["LEFT_SUPER A", "LEFT_SUPER X", "LEFT_SUPER V", "LEFT_SUPER V", "LEFT_SUPER Z"], "ab\ncd ef!"),
        (["LEFT_SUPER A"], "!"),
        (["LEFT_CONTROL A"], "ab\ncd ef!"),
    ],
)
def test_a_mac_has_its_own_shortcuts(desk, area, monkeypatch, chords, expected):
    monkeypatch.setattr("sys.platform", "darwin")
    area.text = "ab\ncd ef"
    for chord in chords:
        desk.tap(*(Key[name] for name in chord.split()))
    desk.type("!")
    assert area.text == expected


def test_only_the_lines_in_view_are_drawn_and_a_click_finds_its_letter_after_the_wheel(desk, area):
    area.text = "\n".join(["ab"] * 999 + ["yz"])
    assert len(desk.drawn()) < 16
    desk.point(area)
    desk.input.scroll(0, 1)
    desk.app.step()
    desk.click((21.0, 20.0))
    desk.type("!")
    assert area.text.split("\n").index("a!b") == 1000 - 3 - 3


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.text("ab \n\u05d0\u0301\xad\u200b\ufb01", max_size=40),
    st.lists(st.sampled_from(["UP", "DOWN", "HOME", "END"]), max_size=4),
)
def test_no_movement_changes_the_text_or_puts_the_caret_outside_it(make_desk, text, keys):
    with App(headless=True, size=(800, 600), plugins=["ui"]) as app:
        desk = make_desk(app)
        area = desk.add(TextArea(text), size=(70, 90))
        desk.click(area)
        for key in keys:
            desk.tap(Key[key])
        desk.type("!")
        assert (area.text.replace("!", ""), area.text.count("!")) == (text, 1)


def pad(desk, *buttons):
    for button in buttons:
        assert not desk.tap(GamepadButton[button])


def test_a_gamepad_types_on_the_screen(desk):
    heard = []
    field = desk.add(TextField(max_length=4, on_submit=heard.append))
    field.focus()
    pad(desk, "A", "DPAD_UP", "A", "DPAD_UP", "DPAD_UP", "DPAD_UP", "A")  # Shift, and then Q.
    pad(desk, "DPAD_RIGHT", "A", "A", "X", "Y", "LEFT_BUMPER", "DPAD_UP", "A", "A")
    assert (field.text, field.keyboard_shown) == ("Qw2 ", True)
    pad(desk, "START")
    assert (heard, field.keyboard_shown, field.focused) == (["Qw2 "], False, True)


def test_keys_of_another_layout_are_clicked_and_the_field_keeps_the_focus(desk):
    field = desk.add(TextField(keyboard=["абвгдe\u0301"]), RectTransform.top_left(size=(200, 48)))
    field.show_keyboard()
    key = 1.9 * 24
    for column in (1, 5):
        desk.click(((column + 0.65) * key, 54 + 0.65 * key))
    assert (field.text, field.focused) == ("бe\u0301", True)
    desk.click((700.0, 500.0))
    assert not field.keyboard_shown


def test_the_mouse_brings_no_keyboard_and_nor_does_a_pad_if_there_is_none(desk):
    field = desk.add(TextField())
    desk.click(field)
    field.keyboard = None
    pad(desk, "A")
    assert not field.keyboard_shown
    for keys in ("abc", [], ["a", ""], [1]):
        with pytest.raises(ArgumentError, match="keyboard"):
            field.keyboard = keys
