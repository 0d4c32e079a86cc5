"""Drives gamepads' motors through SDL, since GLFW only reads pads."""

import importlib
import logging
import time
import warnings
import weakref
from typing import Any

_log = logging.getLogger("ancon.input")
_XINPUT = b"xinput"
_FULL = 0xFFFF
_HINTS = {
    b"SDL_NO_SIGNAL_HANDLERS": b"1",
    # These drivers may take a pad over, or change its reports, under GLFW. The system's own leave it as it is.
    b"SDL_JOYSTICK_HIDAPI": b"0",
    b"SDL_JOYSTICK_RAWINPUT": b"0",
    b"SDL_JOYSTICK_WGI": b"0",
    b"SDL_DIRECTINPUT_ENABLED": b"0",
}


class RumbleMotors:
    """Made at the first rumble. The libraries share no handle, so pads are paired by their model and then in order."""

    def __init__(self) -> None:
        self._sdl = _start_sdl()
        self._guids: dict[int, str] = {}  # Of GLFW's pads, by slot, when they were paired.
        self._joysticks: dict[int, Any] = {}  # SDL's, by GLFW's slot.
        self._until = 0.0
        if self._sdl is not None:
            weakref.finalize(self, _stop_sdl, self._sdl, self._joysticks)

    def rumble(self, guids: dict[int, str], slot: int, low: float, high: float, seconds: float) -> None:
        sdl = self._sdl
        if sdl is None:
            return
        if guids != self._guids or not sdl.SDL_JoystickGetAttached(self._joysticks.get(slot)):
            self._pair(sdl, guids)
        if joystick := self._joysticks.get(slot):
            gain = _FULL if seconds else 0  # To SDL, no time means no end.
            sdl.SDL_JoystickRumble(joystick, round(low * gain), round(high * gain), max(round(seconds * 1000), 1))
            self._until = max(self._until, time.monotonic() + seconds + 0.01)

    def poll(self) -> None:
        """SDL stops a motor in the first update after its time."""
        if self._until:
            if time.monotonic() > self._until:
                self._until = 0.0
            self._sdl.SDL_JoystickUpdate()

    def _pair(self, sdl: Any, guids: dict[int, str]) -> None:
        sdl.SDL_JoystickUpdate()
        devices: dict[bytes, list[int]] = {}
        for index in sorted(range(sdl.SDL_NumJoysticks()), key=lambda each: sdl.SDL_JoystickPathForIndex(each) or b""):
            devices.setdefault(_model(bytes(sdl.SDL_JoystickGetDeviceGUID(index).data)), []).append(index)
        before, self._guids = list(self._joysticks.values()), guids
        self._joysticks.clear()
        for slot, guid in sorted(guids.items()):
            alike = devices.get(_model(bytes.fromhex(guid)))
            if alike and (joystick := sdl.SDL_JoystickOpen(alike.pop(0))):
                self._joysticks[slot] = joystick
        for joystick in before:  # Last, since SDL counts the openings, and a motor stops when none is left.
            sdl.SDL_JoystickClose(joystick)


def _model(guid: bytes) -> bytes:
    """The USB vendor and product. GLFW gives neither for a pad on XInput, which SDL marks with an x."""
    return _XINPUT if guid.startswith(_XINPUT) or guid[14:15] == b"x" else guid[4:6] + guid[8:10]


def _start_sdl() -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # It says where its library is from.
            sdl = importlib.import_module("sdl2")
    except ImportError as error:
        _log.warning("Gamepads do not rumble. Install ancon-render[rumble] for that. %s", error)
        return None
    for name, value in _HINTS.items():
        sdl.SDL_SetHint(name, value)
    if sdl.SDL_InitSubSystem(sdl.SDL_INIT_JOYSTICK):
        _log.warning("Gamepads do not rumble, since SDL did not start: %s", sdl.SDL_GetError().decode(errors="replace"))
        return None
    sdl.SDL_JoystickEventState(sdl.SDL_IGNORE)
    return sdl


def _stop_sdl(sdl: Any, joysticks: dict[int, Any]) -> None:
    for joystick in joysticks.values():
        sdl.SDL_JoystickClose(joystick)
    sdl.SDL_QuitSubSystem(sdl.SDL_INIT_JOYSTICK)
