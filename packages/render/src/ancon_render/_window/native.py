"""A GLFW window, before anything draws in it or listens to it."""

import logging
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any

from ancon_render._window.glfw_library import glfw, keep_this_library, last_error, printable, try_the_other_library
from ancon_render._window.wayland import FrameCallbacks, lacks_a_seat
from ancon_scene import DisplayError

_log = logging.getLogger("ancon.render")
_polling = threading.Lock()
_dropped: list[tuple[threading.Thread, Callable[[], None]]] = []  # What collected apps have left to close.


def _close_dropped() -> None:
    for thread, close in _dropped.copy():
        if thread is threading.current_thread():
            _dropped.remove((thread, close))
            close()


class NativeWindow:
    """It starts hidden. A back end overrides `create`."""

    handle: Any
    """GLFW's."""

    def __init__(self, size: tuple[int, int], title: str, *, any_platform: bool = True) -> None:
        """With `any_platform`, X11 is tried if Wayland fails, or the other way round."""
        self._thread, self._size, self._title = threading.current_thread(), size, printable(title)
        self._frames: FrameCallbacks | None = None
        if sys.platform == "darwin" and self._thread is not threading.main_thread():
            raise DisplayError("macOS opens windows only on the main thread. Make and run the app there.")
        _close_dropped()
        try:
            self._open()
        except DisplayError as error:
            if not (any_platform and try_the_other_library()):
                raise
            try:
                self._open()
            except DisplayError:
                raise error from None
            _log.info("The desktop's other window system is used. With its usual one: %s", error)
        keep_this_library()
        if glfw.get_platform() == glfw.PLATFORM_WAYLAND:
            self._frames = FrameCallbacks(glfw.get_wayland_display(), glfw.get_wayland_window(self.handle))

    def create(self) -> None:
        """Call `try_hints`, or raise `DisplayError`. GLFW has started."""
        if not self.try_hints({glfw.CLIENT_API: glfw.NO_API}):
            raise _no_window(last_error())

    def try_hints(self, hints: Mapping[int, int]) -> bool:
        """Set `handle` to a window with these hints beside the engine's. Returns whether GLFW gave one."""
        glfw.default_window_hints()
        # On Windows, scaling to the monitor also keeps its apparent size from one monitor to the next.
        for hint, value in {glfw.VISIBLE: False, glfw.SCALE_TO_MONITOR: True, **hints}.items():
            glfw.window_hint(hint, value)
        self.handle = glfw.create_window(*self._size, self._title, None, None)
        return bool(self.handle)

    @property
    def hidden(self) -> bool:
        """Whether a Wayland compositor has stopped showing it."""
        return self._frames is not None and self._frames.hidden

    def pace(self, *, vsync: bool) -> bool:
        """Call this before each picture is shown. Returns whether the driver must wait for the screen."""
        if self._frames is not None:
            if vsync:
                self._frames.wait()
            self._frames.request()
        return vsync and self._frames is None

    def poll(self) -> None:
        """Handle the events of every window."""
        with _polling:
            glfw.poll_events()
        if self._frames is not None:
            self._frames.poll()
        if _dropped:
            _close_dropped()

    def when_safe(self, close: Callable[[], None]) -> None:
        """Call `close` now or soon: GLFW destroys a window only on the thread that made it, and not in a callback."""
        if self._thread is threading.current_thread() and not _polling.locked():
            close()
        else:
            _dropped.append((self._thread, close))

    def destroy(self) -> None:
        """Close the window."""
        if self._frames is not None:
            self._frames.close()
        glfw.destroy_window(self.handle)

    def _open(self) -> None:
        only_wayland = glfw.platform_supported(glfw.PLATFORM_WAYLAND) and not glfw.platform_supported(glfw.PLATFORM_X11)
        if only_wayland and glfw.get_version() == (3, 4, 0) and lacks_a_seat():
            raise _no_window("the Wayland compositor has no keyboard or pointer")
        glfw.init_hint(glfw.COCOA_CHDIR_RESOURCES, False)  # In an app bundle it would change the working directory.
        if not glfw.init():  # Safe to repeat. Once a window has worked it is never terminated, as others may be open.
            raise _no_window(last_error())
        self.create()


def _no_window(reason: str) -> DisplayError:
    return DisplayError(
        f"No window can be opened: {reason}. Run it on a desktop, or without a window: "
        "App(headless=True), or `ancon run --headless`."
    )
