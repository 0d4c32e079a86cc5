"""One app's ImGui context, through a frame."""

import sys
import weakref
from typing import Any

from slimgui import imgui

from ancon import App, Key, Phase, StateError
from ancon_scene import Draw
from ancon_ui._desktop import Desktop
from ancon_ui._imgui.backend import ImguiBackend
from ancon_ui._imgui.feed import ImguiInput
from ancon_ui._imgui.strings import sendable
from ancon_ui._imgui.style import apply_style

_GUI = Phase.GUI
_SHORTEST_FRAME = 1e-6  # ImGui refuses a frame of no length.
_CLIPBOARD_KEYS = (Key.C, Key.X, Key.V, Key.INSERT, Key.DELETE)
# The contexts of apps that were dropped without being closed. The next app destroys them, since the garbage collector
# may run in the middle of another app's ImGui frame.
_orphans: list[imgui.WrappedContext] = []


def _any_between(systems: tuple[str, ...]) -> bool:
    """Whether a system of a game or a plugin runs inside ImGui's frame."""
    first = systems.index("ui.gui_begin") + 1
    return systems[first : first + 2] != ("behaviours.on_gui", "ui.gui_end")


class GuiContext:
    """While a panel shows, ImGui's frame opens with the input, so that the game never sees a click that it took.

    A frame in which nothing could use ImGui opens none.
    """

    def __init__(self, app: App, desktop: Desktop) -> None:
        self.backend = ImguiBackend(app[Draw])
        self._app, self._desktop = app, desktop
        self._context: imgui.WrappedContext | None = None
        self._open = self._showing = False
        self._clipboard = ""
        self._metrics: object = None

    @staticmethod
    def current() -> "GuiContext":
        """The context whose `on_gui` is running, found from ImGui's own current context."""
        reference = getattr(imgui.get_current_context(), "ancon_owner", None)
        owner: GuiContext | None = reference and reference()
        if owner is None or not owner._open or owner._app.phase is not Phase.GUI:
            raise StateError("gui works only inside a behaviour's on_gui(), in an app that has the plugin 'ui'.")
        return owner

    def take_input(self) -> None:
        if self._open:
            self._enter()
            self._abandon_frame()
        self._showing = self._showing and self._desktop.shows_overlays
        if self._showing:
            self._open_frame()
            io, controls = self._io, self._app.input
            controls.pointer_captured |= io.want_capture_mouse
            controls.keyboard_captured |= io.want_capture_keyboard
            controls.gamepad_captured |= io.nav_active and bool(io.config_flags & imgui.ConfigFlags.NAV_ENABLE_GAMEPAD)
        elif self._app.systems(_GUI)[0] != "ui.gui_begin":  # That system cannot wait for `begin`.
            self._open_frame()

    def begin(self, dt: float) -> None:
        if self._open:
            self._enter()
        elif self._app.may_call("on_gui") or self.backend.holds_textures or _any_between(self._app.systems(_GUI)):
            self._open_frame()

    def end(self, dt: float) -> None:
        if self._open:
            self._enter()
            imgui.render()
            self._open = False
            self._showing = self.backend.submit(imgui.get_draw_data())
            if self._showing:
                self._post_clipboard()

    def _open_frame(self) -> None:
        self._enter()
        io = self._io
        if (metrics := self._desktop.metrics) != self._metrics:
            self._metrics, io.display_size = metrics, self._desktop.size
            io.display_framebuffer_scale = (self._desktop.density,) * 2
        io.delta_time = max(self._app.time.unscaled_delta, _SHORTEST_FRAME)
        if self._showing:
            self._feed.send()
            if any(map(self._app.input.pressed, _CLIPBOARD_KEYS)):
                self._fetch_clipboard()
        else:
            self._feed.rest()
        imgui.new_frame()  # type: ignore[no-untyped-call]
        self._open = True

    def close(self) -> None:
        if self._context is not None:
            context: Any = self._context
            self._context, self._open, context.ancon_owner = None, False, None
            self._finalizer.detach()
            imgui.destroy_context(context)

    def _abandon_frame(self) -> None:
        """Recover from a frame that was not drawn, or that raised. ImGui closes what was left open, or else is
        restarted.
        """
        self._open = False
        try:
            imgui.end_frame()
        except RuntimeError:
            self.close()
            self._enter()

    def _enter(self) -> None:
        if self._context is not None:
            imgui.set_current_context(self._context)
            return
        while _orphans:
            imgui.destroy_context(_orphans.pop())
        context: Any = imgui.create_context()
        imgui.set_current_context(context)  # Creating one leaves any older one current on the native side.
        self._context, context.ancon_owner = context, weakref.ref(self)  # slimgui's globals must not keep the app.
        self._finalizer, self._metrics = weakref.finalize(self, _orphans.append, context), None
        io: imgui.IO = context.context.get_io_internal()  # slimgui's wrapper costs a microsecond an attribute.
        io.ini_filename = io.log_filename = None
        io.backend_flags |= (
            imgui.BackendFlags.RENDERER_HAS_TEXTURES
            | imgui.BackendFlags.RENDERER_HAS_VTX_OFFSET
            | imgui.BackendFlags.HAS_GAMEPAD
        )
        # A missing end() shows in a tooltip, and is no error.
        io.config_error_recovery_enable_assert = io.config_error_recovery_enable_debug_log = False
        self._io, self._feed = io, ImguiInput(io, self._app.input)
        apply_style(self._desktop.scale)

    # slimgui has no clipboard callbacks, so ImGui's private clipboard is kept in step. On Windows it uses the real one.

    def _fetch_clipboard(self) -> None:
        if sys.platform != "win32":
            self._clipboard = sendable(self._desktop.clipboard)
            imgui.set_clipboard_text(self._clipboard)

    def _post_clipboard(self) -> None:
        if sys.platform != "win32" and (text := imgui.get_clipboard_text() or "") != self._clipboard:
            self._clipboard = self._desktop.clipboard = text
