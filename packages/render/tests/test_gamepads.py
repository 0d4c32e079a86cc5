"""There is no way to make a real pad here, so the calls that read one are replaced. Mappings go to the real GLFW."""

import sys
import time
import warnings
from types import SimpleNamespace

import pytest

from ancon import App, ArgumentError, GamepadAxis, GamepadButton

pytestmark = pytest.mark.slow
GUID = "03000000adde0000efbe000011010000"
MAPPING = f"{GUID},Manette d'été,a:b0,b:b1,leftx:a0,lefty:a1,platform:Linux,"


@pytest.fixture
def start(x_display, monkeypatch, tmp_path):
    """Opens a window, and returns its app with the mappings that GLFW accepted."""
    monkeypatch.setenv("DISPLAY", x_display)
    for name in ("WAYLAND_DISPLAY", "SDL_GAMECONTROLLERCONFIG"):
        monkeypatch.delenv(name, raising=False)
    from ancon_render._window.glfw_library import glfw

    given, update = [], glfw.update_gamepad_mappings

    def spy(text):
        glfw.get_error()
        assert update(text)
        assert glfw.get_error()[0] == glfw.NO_ERROR
        given.extend(text.splitlines())

    monkeypatch.setattr(glfw, "update_gamepad_mappings", spy)
    with App(size=(50, 50), vsync=False, plugins=["render"], assets=tmp_path) as app:
        yield lambda: app.step() or (app, given)


@pytest.fixture
def sticks(start, monkeypatch):
    """What is plugged in, by slot. One with no `state` has no mapping."""
    sticks, glfw = {}, sys.modules["glfw"]
    for name, function in {
        "joystick_present": sticks.__contains__,
        "joystick_is_gamepad": lambda slot: hasattr(sticks[slot], "state"),
        "get_gamepad_state": lambda slot: sticks[slot].state,
        "get_gamepad_name": lambda slot: "Pad",
        "get_joystick_name": lambda slot: b"Odd pad",
        "get_joystick_guid": lambda slot: sticks[slot].guid,
        "get_joystick_axes": lambda slot: (None, sticks[slot].axes),
        "get_joystick_buttons": lambda slot: (None, 12),
    }.items():
        monkeypatch.setattr(glfw, name, function)
    return sticks


def test_gamepads_are_plugged_read_and_unplugged(start, sticks):
    glfw = sys.modules["glfw"]
    buttons = [int(number in (glfw.GAMEPAD_BUTTON_Y, glfw.GAMEPAD_BUTTON_DPAD_LEFT)) for number in range(15)]
    sticks[2] = SimpleNamespace(state=SimpleNamespace(buttons=buttons, axes=[0, -1, 0, 0, -1, 1]))
    app, _ = start()
    assert [(pad.index, pad.name) for pad in app.input.gamepads] == [(2, "Pad")]
    assert [button for button in GamepadButton if app.input.down(button)] == [GamepadButton.Y, GamepadButton.DPAD_LEFT]
    assert [app.input.value(axis) for axis in GamepadAxis] == [0, 1, 0, 0, 0, 1]
    sticks.clear()
    app.step()
    assert (app.input.gamepads, app.input.released(GamepadButton.Y)) == ((), True)


def test_a_trigger_that_the_pad_lacks_is_at_rest(start, sticks):
    state = SimpleNamespace(buttons=[0] * 15, axes=[0.0] * 6)
    sticks[0] = SimpleNamespace(state=state)
    app, _ = start()
    app.input.dead_zone = 0
    for right, expected in ((0.0, 0), (-1.0, 0), (-0.5, 0.25), (0.0, 0.25), (1.0, 1)):
        state.axes[5] = right
        app.step()
        assert [app.input.value(axis) for axis in GamepadAxis] == [0, 0, 0, 0, 0, expected]


def test_an_unmapped_pad_gets_one_warning_and_a_keyboards_volume_knob_none(start, sticks, caplog):
    sticks.update({0: SimpleNamespace(guid=b"0" * 32, axes=1), 1: SimpleNamespace(guid=GUID.encode(), axes=4)})
    app, _ = start()
    app.step()
    (warning,) = caplog.messages
    assert all(word in warning for word in ("'Odd pad'", GUID, "gamecontrollerdb.txt", "SDL_GAMECONTROLLERCONFIG"))
    assert app.input.gamepads == ()


@pytest.mark.parametrize(
    "content",
    [
        f"# Pads\n\n{MAPPING}\nxinput,XInput Controller,a:b0,platform:Windows,\n".encode(),
        f"{MAPPING}\r\n".encode("utf-8-sig"),
        f"{MAPPING}\r\n".encode("utf-16"),
        f"# Pads\r{MAPPING}".encode("cp1252"),
        f"  {MAPPING.replace(',', ', ').replace(GUID, GUID.upper())}\t\n".encode(),
        MAPPING.replace("03000000", "0300fa67").encode(),
    ],
    ids=["plain", "marked", "utf-16", "cp1252", "spaced", "with a checksum"],
)
def test_the_games_mappings_are_read_however_the_file_was_saved(start, tmp_path, caplog, content):
    (tmp_path / "gamecontrollerdb.txt").write_bytes(content)
    assert (start()[1], caplog.messages) == ([MAPPING], [])


def test_the_players_mappings_come_last_and_so_win(start, tmp_path, monkeypatch):
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets" / "GameControllerDB.txt").write_text(MAPPING, "utf-8")
    monkeypatch.setenv("SDL_GAMECONTROLLERCONFIG", f"{GUID},Mine,a:b3\n{GUID},{'é' * 100},a:b2")
    assert start()[1] == [MAPPING, f"{GUID},Mine,a:b3", f"{GUID},{'é' * 63},a:b2"]


def test_lines_that_are_no_mapping_get_one_warning_and_the_rest_still_count(start, tmp_path, caplog):
    (tmp_path / "gamecontrollerdb.txt").write_text(f"{MAPPING}\n0300,Short,a:b0\n{MAPPING}{'a:b0,' * 300}", "utf-8")
    assert start()[1] == [MAPPING]
    (warning,) = caplog.messages
    assert warning.startswith("Line 2 of gamecontrollerdb.txt is not a gamepad mapping, nor are 1 more.")


@pytest.fixture
def motors():
    """Plugs SDL's virtual pads in, by their USB product. Each gives the list of what its motors were set to."""
    with warnings.catch_warnings(action="ignore"):
        import sdl2
    assert sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_JOYSTICK) == 0
    kept = []

    def plug(product):
        heard = []
        callback = dict(sdl2.SDL_VirtualJoystickDesc._fields_)["Rumble"](lambda _, *both: heard.append(both) or 0)
        kept.append(sdl2.SDL_VirtualJoystickDesc(version=1, vendor_id=0xDEAD, product_id=product, Rumble=callback))
        assert sdl2.SDL_JoystickAttachVirtualEx(kept[-1]) >= 0
        return heard

    yield plug
    while kept and sdl2.SDL_JoystickDetachVirtual(sdl2.SDL_NumJoysticks() - 1) == 0:
        kept.pop()
    sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_JOYSTICK)


def pad(guid=GUID):
    return SimpleNamespace(state=SimpleNamespace(buttons=[0] * 15, axes=[0.0] * 6), guid=guid.encode())


def test_the_pad_that_was_asked_rumbles_for_its_time_and_not_past_the_app(motors, start, sticks):
    other, first, second = motors(0x1234), motors(0xBEEF), motors(0xBEEF)
    sticks.update({1: pad(), 3: pad(), 4: pad(GUID.replace("efbe", "0100"))})
    app, _ = start()
    one, two, unknown = app.input.gamepads
    two.rumble(1, 0.05, high=0.2), one.rumble(0.4, 60), unknown.rumble()
    app.step()
    assert (other, first, second) == ([], [(26214, 26214)], [(65535, 13107)])
    time.sleep(0.07)
    app.step()
    assert (first[1:], second[1:]) == ([], [(0, 0)])
    app.close()
    assert first[1:] == [(0, 0)]


def test_without_sdl_rumble_warns_once(start, sticks, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "sdl2", None)
    sticks[0] = pad()
    for _ in range(3):
        app, _ = start()
        app.input.gamepads[0].rumble()
    assert caplog.text.count("ancon-render[rumble]") == 1
    with pytest.raises(ArgumentError, match="60"):
        app.input.gamepads[0].rumble(1, 200)


def test_a_pad_is_found_at_once_in_the_first_free_slot_and_soon_in_any_other(start, sticks):
    app, _ = start()
    pad = SimpleNamespace(state=SimpleNamespace(buttons=[0] * 15, axes=[0.0] * 6))
    sticks.update({0: pad, 1: pad, 9: pad})
    app.step()
    assert [each.index for each in app.input.gamepads] == [0, 1]
    for _ in range(64):
        app.step()
    assert [each.index for each in app.input.gamepads] == [0, 1, 9]
