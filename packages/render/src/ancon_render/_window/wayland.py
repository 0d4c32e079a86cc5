"""What GLFW 3.4 leaves undone on Wayland, done through libwayland itself."""

import ctypes
import os
import select
import time
from ctypes import c_char_p, c_int, c_uint32, c_void_p

_LONGEST_WAIT = 1 / 20  # The longest wait in one frame, in seconds. It is longer than any screen's refresh period.
# Seconds with no frame callback. Wayland gives a window no other sign of being minimised or covered.
_HIDDEN_AFTER = 1.0
_GET_REGISTRY, _FRAME = 1, 3  # The numbers of two requests, of wl_display and of wl_surface.
_Listener = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_uint32)
_GlobalListener = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_uint32, c_char_p, c_uint32)


def _library() -> ctypes.CDLL:
    wl = ctypes.CDLL("libwayland-client.so.0")
    for function in (wl.wl_display_connect, wl.wl_display_create_queue, wl.wl_proxy_marshal_constructor):
        function.restype = c_void_p
    return wl


def _create(wl: ctypes.CDLL, parent: c_void_p, request: int, interface: str) -> c_void_p:
    described = ctypes.byref(c_int.in_dll(wl, f"{interface}_interface"))
    return c_void_p(wl.wl_proxy_marshal_constructor(parent, request, described, None))


def lacks_a_seat() -> bool:
    """Whether the compositor has no input devices at all, as a headless Weston has none. GLFW 3.4 crashes on that."""
    try:
        wl = _library()
    except OSError:
        return False
    # A socket that was handed to this process serves one connection only.
    if "WAYLAND_SOCKET" in os.environ or not (display := c_void_p(wl.wl_display_connect(None))):
        return False
    offered: list[bytes] = []
    added = _GlobalListener(lambda _data, _registry, _name, interface, _version: offered.append(interface))
    removed = _Listener(lambda *_: None)
    listeners = (c_void_p * 2)(ctypes.cast(added, c_void_p), ctypes.cast(removed, c_void_p))
    registry = _create(wl, display, _GET_REGISTRY, "wl_registry")
    wl.wl_proxy_add_listener(registry, listeners, None)
    wl.wl_display_roundtrip(display)
    wl.wl_proxy_destroy(registry)
    wl.wl_display_disconnect(display)
    return b"wl_seat" not in offered


class FrameCallbacks:
    """Vsync with a time limit. EGL's own waits for the compositor's frame callback, which a hidden window never gets.

    The callbacks come on their own queue, so that no other event is handled in the middle of a frame.
    """

    def __init__(self, display: int, surface: int) -> None:
        wl = self._wl = _library()
        self._display, self._surface = c_void_p(display), c_void_p(surface)
        self._queue = c_void_p(wl.wl_display_create_queue(self._display))
        self._listeners = (_Listener * 1)(_Listener(lambda *_: self._forget()))
        self._pending: c_void_p | None = None
        self._asked_at = 0.0
        self.hidden = False

    def request(self) -> None:
        """Request a callback once the next buffer has been shown."""
        if self._pending is None:
            wl = self._wl
            self._pending = _create(wl, self._surface, _FRAME, "wl_callback")
            wl.wl_proxy_set_queue(self._pending, self._queue)
            wl.wl_proxy_add_listener(self._pending, self._listeners, None)
            self._asked_at = time.monotonic()

    def poll(self) -> None:
        """Call it just after GLFW has read the connection."""
        self._wl.wl_display_dispatch_queue_pending(self._display, self._queue)
        self.hidden = self._pending is not None and time.monotonic() - self._asked_at > _HIDDEN_AFTER

    def wait(self) -> None:
        wl, display, deadline = self._wl, self._display, time.monotonic() + _LONGEST_WAIT
        while self._pending is not None and (left := deadline - time.monotonic()) > 0:
            if wl.wl_display_prepare_read_queue(display, self._queue) == 0:  # Else there are events already.
                readable = False
                try:
                    wl.wl_display_flush(display)
                    readable = bool(select.select([wl.wl_display_get_fd(display)], [], [], left)[0])
                finally:
                    (wl.wl_display_read_events if readable else wl.wl_display_cancel_read)(display)
            if wl.wl_display_dispatch_queue_pending(display, self._queue) < 0:
                return  # The compositor has gone, which GLFW will find.

    def close(self) -> None:
        self._forget()
        self._wl.wl_event_queue_destroy(self._queue)

    def _forget(self) -> None:
        pending, self._pending = self._pending, None
        if pending is not None:
            self._wl.wl_proxy_destroy(pending)
