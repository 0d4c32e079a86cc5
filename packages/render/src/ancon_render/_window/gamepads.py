"""Feeds GLFW's gamepads to `app.input`, and teaches it the pads that its own table lacks."""

import logging
import os
import re
from typing import Any

from ancon import App, AssetError, GamepadAxis, GamepadButton, Input
from ancon_render._window.glfw_library import glfw, printable
from ancon_render._window.rumble import RumbleMotors

MAPPINGS_FILE, MAPPINGS_VARIABLE = "gamecontrollerdb.txt", "SDL_GAMECONTROLLERCONFIG"
_log = logging.getLogger("ancon.input")
# In GLFW's order, which is the enums' own.
_CONTROLS = (*GamepadButton, *GamepadAxis)
_MAPPING = re.compile(r"([0-9a-fA-F]{32})\s*,([^,]*),\s*(.*:.*)")
_FULL_SCAN = 64  # Polls.
_FOR_SDL_ALONE = ("xinput,", "hidapi,", "default,")
_LONGEST_NAME, _LONGEST_LINE = 127, 1023  # Bytes. GLFW drops a mapping that is past either.


def add_mappings(app: App) -> None:
    """The game's file replaces GLFW's own mappings, and the player's variable replaces both."""
    lines = []
    try:
        if app.assets.exists(MAPPINGS_FILE):
            lines += parse_mappings(app.assets.find(MAPPINGS_FILE).read_text(), MAPPINGS_FILE)
    except AssetError as error:
        _log.warning("The game's gamepad mappings are left out. %s", error)
    lines += parse_mappings(os.environ.get(MAPPINGS_VARIABLE, ""), MAPPINGS_VARIABLE)
    if lines:
        glfw.update_gamepad_mappings("\n".join(lines))


def parse_mappings(text: str, source: str) -> list[str]:
    """SDL's mappings, one to a line, as GLFW takes them."""
    mappings, faulty = [], []
    for number, line in enumerate(map(str.strip, printable(text).splitlines()), 1):
        if match := _MAPPING.fullmatch(line):
            guid, name, fields = match[1].lower(), match[2].strip(), re.sub(r"\s*([,:])\s*", r"\1", match[3])
            if guid[12:16] == guid[20:24] == "0000":  # From 2.26, SDL puts a checksum of the pad's name in such a GUID.
                guid = f"{guid[:4]}0000{guid[8:]}"
            line = f"{guid},{name.encode()[:_LONGEST_NAME].decode(errors='ignore')},{fields}"  # noqa: PLW2901
        if match and len(line.encode()) <= _LONGEST_LINE:
            mappings.append(line)
        elif line and not line.startswith(("#", *_FOR_SDL_ALONE)):
            faulty.append(number)
    if faulty:
        _log.warning(
            "Line %d of %s is not a gamepad mapping%s. Each is a GUID of 32 digits, a name, and fields such as a:b0, "
            "with commas between them.",
            faulty[0],
            source,
            f", nor are {len(faulty) - 1} more" * (len(faulty) > 1),
        )
    return mappings


class Gamepads:
    """Polls, since GLFW has one joystick callback for the whole process."""

    def __init__(self, feed: Input) -> None:
        self._feed = feed
        self._values: dict[int, tuple[float, ...]] = {}  # By slot, as last reported.
        self._unmapped: set[bytes] = set()  # By GUID.
        self._motors: RumbleMotors | None = None
        self._polls = self._in_use = 0  # Every slot from `_in_use` on was free.

    def poll(self) -> None:
        """A new device takes the first free slot, so those beyond it are looked at only now and then."""
        last = glfw.JOYSTICK_LAST if self._polls % _FULL_SCAN == 0 else self._in_use
        self._polls, self._in_use = self._polls + 1, 0
        for slot in range(glfw.JOYSTICK_LAST + 1):
            if slot > last and slot > self._in_use:
                break
            state = None
            if glfw.joystick_present(slot):
                self._in_use = slot + 1
                if glfw.joystick_is_gamepad(slot):
                    state = glfw.get_gamepad_state(slot)
                else:
                    self._warn_unmapped(slot)
            if state is not None:
                self._report(slot, state)
            elif self._values.pop(slot, None) is not None:
                self._feed.disconnect_gamepad(slot)
        if self._values:
            self._rumble()

    def _rumble(self) -> None:
        for slot in self._values:
            if asked := self._feed.take_rumble(slot):
                self._motors = self._motors or RumbleMotors()
                self._motors.rumble({each: _text(glfw.get_joystick_guid(each)) for each in self._values}, slot, *asked)
        if self._motors is not None:
            self._motors.poll()

    def _report(self, slot: int, state: Any) -> None:
        if slot not in self._values:
            self._feed.connect_gamepad(slot, _text(glfw.get_gamepad_name(slot)) or "Gamepad")
        before = self._values.get(slot, (0.0,) * len(_CONTROLS))
        left_x, left_y, right_x, right_y, *triggers = state.axes
        # A trigger goes from -1 to 1, but GLFW leaves one that the pad lacks at exactly 0.
        pulls = ((trigger + 1) / 2 if trigger else old for trigger, old in zip(triggers, before[-2:], strict=True))
        values = self._values[slot] = (*map(float, state.buttons), left_x, -left_y, right_x, -right_y, *pulls)
        for control, value, old in zip(_CONTROLS, values, before, strict=True):
            if value != old:
                self._feed.set_control(control, value, gamepad=slot)

    def _warn_unmapped(self, slot: int) -> None:
        if (guid := glfw.get_joystick_guid(slot)) and guid not in self._unmapped:
            self._unmapped.add(guid)
            # Linux lists the media keys of some keyboards, and some mice, as joysticks.
            if glfw.get_joystick_axes(slot)[1] >= 2 and glfw.get_joystick_buttons(slot)[1] >= 4:
                _log.warning(
                    "The gamepad %r is ignored, because no mapping is known for its GUID, %s. Add its line to %s "
                    "in the game's folder, or put that in the environment variable %s.",
                    _text(glfw.get_joystick_name(slot)),
                    _text(guid),
                    MAPPINGS_FILE,
                    MAPPINGS_VARIABLE,
                )


def _text(value: bytes | str | None) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value or ""
