"""The service: starting and stopping a session, and running its frames."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, NamedTuple

from ancon import App, FrameSource, StateError, check
from ancon_scene import Display
from ancon_xr._openxr import profiles
from ancon_xr._rig.origin import TrackingRig
from ancon_xr._settings import XrSettings
from ancon_xr._simulator import XrSimulator
from ancon_xr._stereo import Stereo
from ancon_xr._tracking import Tracking, TrackingSource, XrError

_log = logging.getLogger("ancon.xr")
State = Literal["stopped", "starting", "running", "paused"]


class XrSupport(NamedTuple):
    """What `Xr.probe` found. It is true if a session can be started."""

    name: str | None
    """The names of the headset and the runtime."""
    error: str | None
    """Why XR is unavailable, and what to do about it."""
    notes: tuple[str, ...]
    """The fallbacks that were taken."""

    def __bool__(self) -> bool:
        return self.error is None


class Xr:
    """`app[Xr]`. When a session fails or ends, nothing raises: `last_error` says why, and the game continues in the
    window.
    """

    plugin = "xr"

    def __init__(self, app: App, settings: XrSettings) -> None:
        self._app, self._settings = app, settings
        self._rig = app[TrackingRig]
        self._stereo = Stereo(app)
        self._bindings: dict[str, Mapping[str, str]] = {}
        self._source: TrackingSource | None = None
        self._state: State = "stopped"
        self._last_error: str | None = None
        self._notes: list[str] = []
        self._deadline = 0.0
        self._window_pacing: tuple[FrameSource, bool] | None = None  # What to restore: the frame source, and vsync.
        self._clock = _SessionClock(self)

    @property
    def state(self) -> State:
        """The session's state. It is "paused" while the runtime has suspended it, as when the headset is taken off."""
        return self._state

    @property
    def is_starting(self) -> bool:
        """Whether it waits for the first valid views."""
        return self._state == "starting"

    @property
    def is_running(self) -> bool:
        """Whether the headset is tracked and drawn to."""
        return self._state == "running"

    @property
    def is_focused(self) -> bool:
        """Whether the game has the controllers. While the runtime shows its own menu it does not, and should pause."""
        return self._rig.tracking.focused

    @property
    def last_error(self) -> str | None:
        """Why the latest session failed or ended, as sentences for the player; None if the game stopped it."""
        return self._last_error

    @property
    def notes(self) -> tuple[str, ...]:
        """The fallbacks that the latest session took. Each is logged too."""
        return tuple(self._notes)

    def start(self, simulator: XrSimulator | None = None) -> bool:
        """Open a session, on the headset or on `simulator`. Returns whether there is one, starting or running."""
        if simulator is not None:
            check.instance(simulator, "The simulator", XrSimulator)
        if self._source is None:
            self._last_error, self._notes = None, []
            with self._guarded():
                source = self._source = self._open(simulator)
                self._state, self._notes, self._rig.source = "starting", source.notes, source
                self._deadline = time.monotonic() + self._settings.timeout
                for note in source.notes:
                    _log.warning(note)
        return self._source is not None

    def stop(self) -> None:
        """End the session, if there is one, and go back to the window."""
        source, self._source, self._rig.source, self._state = self._source, None, None, "stopped"
        if source is not None:
            try:
                self._leave_headset()
            finally:
                source.close()

    def probe(self) -> XrSupport:
        """Find out whether `start` would work, by opening a session and closing it again."""
        try:
            source = self._source or self._open(None)
        except XrError as error:
            return XrSupport(None, str(error), ())
        if source is not self._source:
            source.close()
        return XrSupport(source.name, None, tuple(source.notes))

    def suggest_bindings(self, profile: str, bindings: Mapping[str, str]) -> None:
        """Use `bindings` for an interaction profile, such as "htc/vive_controller", in place of the engine's.

        They map actions to paths under each hand: `{"primary": "input/trackpad/click"}`. A key such as
        "left/menu" is for one hand. An empty mapping leaves the profile out.
        """
        if self._source is not None:
            raise StateError("A session's bindings are fixed when it starts. Suggest them first, or stop() it.")
        self._bindings |= profiles.checked(profile, bindings)

    def _open(self, simulator: XrSimulator | None) -> TrackingSource:
        app = self._app
        if app.closed:
            raise StateError("This app is closed, so it cannot start a session. Make a new App.")
        if simulator is None and app.options.get("simulate_xr"):
            simulator = XrSimulator(interactive=True)
        if simulator is not None:
            return simulator._open(app)
        from ancon_xr._openxr.library import load

        load()
        from ancon_xr._openxr.session import Session

        return Session(app, self._settings, self._rig.space, self._bindings)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except XrError as error:
            self._last_error = str(error)
            self.stop()

    # The frame

    def _track(self, dt: float) -> None:
        if self._source is None:
            return
        self._stereo.unclaim()  # In case the last frame raised while the window was drawn.
        with self._guarded():
            tracking = self._source.track(self._rig.space, self._app.time.unscaled_delta)
            if tracking is not None and (tracking.eyes or self._state == "running"):
                self._state = "running"
                self._enter_headset()
                self._rig.apply(tracking)
            elif self._state == "running":
                self._state = "paused"
                self._leave_headset()
            elif self._state == "starting" and time.monotonic() > self._deadline:
                raise XrError(
                    f"The headset gave no tracking within {self._settings.timeout:g} s. "
                    "Put it on, check that it can see the room, and start again."
                )

    def _draw(self, dt: float) -> None:
        if self._source is not None:
            try:
                with self._guarded():
                    self._source.draw(self._stereo.draw)
            finally:
                self._stereo.unclaim()

    def _enter_headset(self) -> None:
        app, display = self._app, self._app.get(Display)
        if self._window_pacing is None and self._source is not None and self._source.has_clock:
            self._window_pacing, app.frame_source = (app.frame_source, bool(display and display.vsync)), self._clock
            if display is not None:
                display.vsync = False  # Otherwise the monitor would limit the headset to its own rate.

    def _leave_headset(self) -> None:
        self._rig.apply(Tracking(), running=False)
        self._stereo.release()
        if self._window_pacing is not None:
            (pacing, vsync), self._window_pacing = self._window_pacing, None
            if self._app.frame_source is self._clock:
                self._app.frame_source = pacing
                pacing.wait()  # So that its next frame is not as long as the whole session.
            if (display := self._app.get(Display)) is not None:
                display.vsync = vsync


class _SessionClock(FrameSource):
    def __init__(self, xr: Xr) -> None:
        self._xr = xr

    def wait(self) -> float:
        with self._xr._guarded():
            return (self._xr._source and self._xr._source.wait()) or 0.0
        return 0.0
