import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import App, ArgumentError, GamepadAxis, GamepadButton, Key, MouseButton, NotFoundError, Phase

LEFT = MouseButton.LEFT


@pytest.fixture
def controls(app):
    return app.input


def edges(controls, control):
    return "".join(name[0] for name in ("pressed", "down", "released") if getattr(controls, name)(control))


def in_fixed_steps(app, read):
    seen = []
    app.add_system(lambda dt: seen.append(read()), Phase.FIXED_UPDATE, name="read")
    return seen


def test_injected_input_lands_in_the_next_frame_and_edges_last_one(app, controls):
    seen = []
    for events in ([controls.press], [], [controls.release], [], [controls.press, controls.release]):
        before = edges(controls, Key.E)
        for event in events:
            event(Key.E)
        assert edges(controls, Key.E) == before
        app.step()
        seen.append(edges(controls, Key.E))
    assert seen == ["pd", "d", "r", "", "pr"]


@given(st.lists(st.tuples(st.sampled_from([0.001, 0.01, 1 / 60, 0.05]), st.booleans()), max_size=20))
def test_fixed_steps_see_each_tap_turn_and_letter_once_at_any_frame_rate(frames):
    with App(plugins=[]) as app:
        controls, taps = app.input, 0
        seen = in_fixed_steps(app, lambda: (edges(controls, Key.E), controls.wheel.y, controls.text))
        for dt, tap in [*frames, (0.05, False)]:
            if tap:
                controls.press(Key.E), controls.release(Key.E), controls.scroll(0, 1), controls.type_text("é")
            seen.clear()
            app.step(dt)
            taps += tap
            if seen:
                assert seen == [("pr" * bool(taps), taps, "é" * taps), *[("", 0, "")] * (len(seen) - 1)]
                taps = 0
            assert controls.pressed(Key.E) == tap


def test_after_a_pause_fixed_steps_miss_its_taps_but_hear_the_end_of_an_earlier_hold(app, controls):
    seen = in_fixed_steps(app, lambda: (edges(controls, Key.A), edges(controls, Key.B)))
    controls.press(Key.A)
    app.step()
    app.time.scale = 0
    controls.release(Key.A), controls.press(Key.B), controls.release(Key.B)
    app.step(), app.step()
    app.time.scale = 1
    app.step()
    assert seen == [("pd", ""), ("r", "")]


def test_a_key_repeat_is_not_a_press(app, controls):
    controls.press(Key.BACKSPACE)
    app.step()
    controls.press(Key.BACKSPACE)
    app.step()
    assert (controls.repeated(Key.BACKSPACE), controls.pressed(Key.BACKSPACE)) == (True, False)


@pytest.mark.parametrize("control", ["space", "key/spcae", "Key/space", "keyboard/space", "/x", 32, None])
def test_what_could_never_be_pressed_is_refused(controls, control):
    with pytest.raises(ArgumentError, match="is not a control"):
        controls.down(control)


def test_the_first_move_and_the_first_after_a_lock_or_focus_change_have_no_delta(app, controls):
    for number, change in enumerate(
        (lambda: None, lambda: setattr(controls, "cursor_locked", True), lambda: controls.set_focus(True))
    ):
        change()
        for x in (0, 2, 5):
            controls.move_cursor(100 * number + x, 50)
        app.step()
        assert (controls.cursor, controls.cursor_delta) == ((100 * number + 5, 50), (5, 0))
    app.step()
    assert controls.cursor_delta == (0, 0)


def test_losing_the_focus_releases_keys_and_buttons(app, controls):
    controls.press(Key.W), controls.press(LEFT)
    app.step()
    controls.set_focus(False)
    app.step()
    assert (edges(controls, Key.W), edges(controls, LEFT), controls.focused) == ("r", "r", False)


def test_a_drag_begins_after_three_pixels_and_lasts_through_its_release(app, controls):
    controls.move_cursor(10, 10), controls.press(LEFT)
    seen = []
    for x in (12, 14, 11, None, 50):
        controls.release(LEFT) if x is None else controls.move_cursor(x, 10)
        app.step()
        seen.append(controls.drag())
    assert seen == [None, (4, 0), (1, 0), (1, 0), None]


def test_a_press_that_a_ui_takes_is_hidden_to_its_end(app, controls):
    over_ui, heard = [True], []

    def ui(dt):
        heard.append(edges(controls, LEFT))
        controls.pointer_captured = controls.keyboard_captured = over_ui[0]

    app.add_system(ui, Phase.INPUT, name="ui.input", after="input.snapshot", before="input.publish")
    seen = []
    for event in (controls.press, None, controls.release, controls.press):
        controls.scroll(0, 1), controls.type_text("a")
        if event:
            event(LEFT)
        app.step()
        seen.append((edges(controls, LEFT), controls.wheel.y, controls.text))
        over_ui[0] = False
    assert heard == ["pd", "d", "r", "pd"]
    assert seen == [("", 0, ""), ("", 1, "a"), ("", 1, "a"), ("pd", 1, "a")]


@pytest.mark.parametrize(
    ("tilt", "read"), [((0.1, 0.1), (0, 0)), ((0.575, 0), (0.5, 0)), ((0, -1), (0, -1)), ((1, 1), (0.5**0.5,) * 2)]
)
def test_the_dead_zone_is_round_and_the_rest_is_stretched(app, controls, tilt, read):
    controls.set_control(GamepadAxis.LEFT_X, tilt[0]), controls.set_control(GamepadAxis.LEFT_Y, tilt[1])
    app.step()
    assert tuple(controls.gamepads[0].stick("left")) == pytest.approx(read)
    assert (controls.axis("Horizontal"), controls.axis("Vertical")) == pytest.approx(read)


def test_a_new_dead_zone_applies_to_a_stick_that_is_held_still(app, controls):
    controls.set_control(GamepadAxis.RIGHT_X, 0.1)
    app.step()
    controls.dead_zone = 0
    app.step()
    assert controls.value(GamepadAxis.RIGHT_X) == pytest.approx(0.1)


def test_pads_are_told_apart_and_unplugging_releases(app, controls):
    controls.connect_gamepad(0, "First"), controls.press(GamepadButton.A, gamepad=3)
    app.step()
    first, fourth = controls.gamepads
    assert (first.name, fourth.index) == ("First", 3)
    assert [edges(reader, GamepadButton.A) for reader in (first, fourth, controls)] == ["", "pd", "pd"]
    controls.disconnect_gamepad(3)
    app.step()
    assert (controls.gamepads, fourth.connected, controls.action_released("Jump")) == ((first,), False, True)
    controls.press(GamepadButton.A, gamepad=3)
    app.step()
    assert not fourth.down(GamepadButton.A)


@pytest.mark.parametrize(
    ("keys", "way"), [("D", (1, 0)), ("W A", (-1, 1)), ("D RIGHT", (1, 0)), ("D RIGHT A S", (0, -1))]
)
def test_the_default_axes(app, controls, keys, way):
    for name in keys.split():
        controls.press(Key[name])
    app.step()
    assert (controls.axis("Horizontal"), controls.axis("Vertical")) == way


def test_an_action_is_released_by_the_last_control_that_holds_it(app, controls):
    controls.bind_action("Grab", Key.E, "xr/left/trigger")
    seen = []
    for control, value in ((Key.E, 1), ("xr/left/trigger", 0.6), (Key.E, 0), ("xr/left/trigger", 0.4)):
        controls.set_control(control, value)
        app.step()
        seen.append((controls.action_pressed("Grab"), controls.action_down("Grab"), controls.action_released("Grab")))
    assert seen == [(True, True, False), (True, True, False), (False, True, False), (False, False, True)]


def test_binding_replaces_and_a_bad_binding_changes_nothing(app, controls):
    controls.bind_axis("Vertical", negative=GamepadAxis.RIGHT_Y)
    controls.bind_action("Jump", Key.J)
    with pytest.raises(ArgumentError):
        controls.bind_action("Jump", Key.K, "k")
    controls.press(Key.W), controls.press(GamepadAxis.RIGHT_Y)
    app.step()
    assert (controls.actions["Jump"], controls.axis("Vertical")) == ((Key.J,), -1)
    with pytest.raises(NotFoundError, match="Did you mean 'Jump'"):
        controls.action_down("jump")


def test_one_control_can_be_captured_until_it_is_let_go(app):
    def ui(dt):
        if app.time.frame == 1:
            app.input.capture("xr/right/trigger")

    app.add_system(ui, Phase.INPUT, name="ui", after="input.snapshot", before="input.publish")
    for control in ("xr/right/trigger", "xr/left/trigger"):
        app.input.press(control)
    for _ in range(2):
        app.step()
        assert (app.input.down("xr/right/trigger"), app.input.down("xr/left/trigger")) == (False, True)


def test_text_is_wanted_while_frames_or_fixed_steps_read_it(app, controls):
    reads = {Phase.UPDATE: False, Phase.FIXED_UPDATE: False}
    for phase in reads:
        app.add_system(lambda _, phase=phase: reads[phase] and controls.text, phase, name=f"test.{phase.name.lower()}")
    for phase in reads:
        for reading in (True, False):
            reads[phase] = reading
            app.step(0.1)
            for _ in range(20):  # Most of these frames have no fixed step.
                app.step(0.002)
                assert controls.text_wanted == reading


@pytest.mark.parametrize("phase", [Phase.UPDATE, Phase.FIXED_UPDATE])
def test_text_can_be_read_without_being_wanted(app, controls, phase):
    typed = []

    def cheats(_):
        typed.append(controls.text)
        controls.text_wanted = False

    app.add_system(cheats, phase, name="test.cheats")
    controls.type_text("fly")
    app.step(0.1)
    assert ("".join(typed), controls.text_wanted) == ("fly", False)
