"""An OpenXR session, from finding the runtime to each frame."""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from ctypes import byref
from typing import Any

import xr
from xr import raw_functions as raw

from ancon import App
from ancon_scene import Display, DisplayError, RenderTexture
from ancon_xr._openxr import graphics, steamvr
from ancon_xr._openxr.hands import HAND_TRACKING, Controllers, Hands, Locator
from ancon_xr._openxr.library import VALID, pose_of, reason, succeed
from ancon_xr._settings import XrSettings
from ancon_xr._tracking import EYE_HEIGHT, Eye, Side, Space, Tracking, TrackingSource, XrError

_STEREO = xr.ViewConfigurationType.PRIMARY_STEREO
_STATES, _EVENTS = xr.SessionState, xr.StructureType
_LONGEST_NAME = 127  # Bytes.
_EXIT_FRAMES = 10  # A runtime may need a few more frames before it lets a session stop.


@contextmanager
def _failing_as(sentence: str) -> Iterator[None]:
    try:
        yield
    except xr.XrException as error:
        raise XrError(sentence.format(reason(error))) from error


def _lost() -> Any:
    return _failing_as("The connection to the headset was lost ({}). Restart its runtime, and start again.")


class Session(TrackingSource):
    has_clock = True

    def __init__(self, app: App, settings: XrSettings, space: Space, bindings: Mapping[str, Mapping[str, str]]) -> None:
        self.notes = []
        self._state, self._begun = _STATES.UNKNOWN, False
        self._frame: Any = None  # The state from `xrWaitFrame`, kept until that frame is ended.
        self._tracked = False  # Whether that frame has been tracked.
        self._views: Any = None  # Its eyes, if they are valid.
        self._spaces: dict[Space, Any] = {}
        self._moment = 0
        self._locate = Locator()
        self._cleanup = ExitStack()
        self._display: Display | None = None
        try:
            with _failing_as("The OpenXR runtime failed while a session was set up ({}). Restart it, and try again."):
                self._open(app, settings, space, bindings)
        except DisplayError as error:
            self._cleanup.close()
            raise XrError(f"The headset cannot be drawn to. {error}") from error
        except BaseException:
            self._release()
            raise

    def _open(self, app: App, settings: XrSettings, space: Space, bindings: Mapping[str, Mapping[str, str]]) -> None:
        extensions = self._connect(app.title)
        instance = self._instance
        with _failing_as("No headset was found ({}). Plug it in, switch it on, and start again."):
            system = xr.get_system(instance, xr.SystemGetInfo(form_factor=xr.FormFactor.HEAD_MOUNTED_DISPLAY))
            views = xr.enumerate_view_configuration_views(instance, system, _STEREO)
        names = (
            xr.get_system_properties(instance, system).system_name,
            xr.get_instance_properties(instance).runtime_name,
        )
        self.name = " on ".join(name.decode(errors="replace") for name in names)
        display = app.get(Display)
        if display is None:
            raise XrError(
                "The headset cannot be drawn to, since the game has no renderer. Load the plugin 'render-gl'."
            )
        session = self._session = graphics.create_session(instance, system, display, extensions, self.notes)
        self._display = display
        self._cleanup.callback(raw.xrDestroySession, session)
        self._space = self._reference(space)
        self._head = self._create_space(xr.ReferenceSpaceType.VIEW)
        self._blend = xr.enumerate_environment_blend_modes(instance, system, _STEREO)[0]
        with display.context():
            self._chains = [
                graphics.Swapchain(session, view, settings.resolution_scale, display, self._cleanup) for view in views
            ]
        self._controllers = Controllers(instance, session, bindings, self.notes)
        self._hands = None
        if HAND_TRACKING in extensions:
            try:
                self._hands = Hands(instance, session, self._cleanup)
            except xr.FeatureUnsupportedError:
                pass  # The runtime supports it, but this headset does not.
            except xr.XrException as error:
                self.notes.append(f"The runtime refused to track hands ({reason(error)}), so only controllers work.")

    def _connect(self, title: str) -> list[str]:
        with _failing_as(
            "No OpenXR runtime answers ({}). Install one, such as SteamVR or Monado, make it the active runtime, "
            "and start it."
        ):
            offered = {each.extension_name.decode() for each in xr.enumerate_instance_extension_properties()}
            steamvr.keep_loaded()  # The query has loaded the runtime, and a failed instance creation would unload it.
            extensions = [name for name in (graphics.OPENGL, graphics.EGL, HAND_TRACKING) if name in offered]
            name = title.replace("\0", "").encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore") or "Ancon"
            about = xr.ApplicationInfo(application_name=name, engine_name="Ancon", engine_version=1)
            self._instance = xr.create_instance(
                xr.InstanceCreateInfo(application_info=about, enabled_extension_names=extensions)
            )
        self._cleanup.callback(raw.xrDestroyInstance, self._instance)
        return extensions

    def _reference(self, space: Space) -> Any:
        if space == "floor" and space not in self._spaces:
            with suppress(xr.ReferenceSpaceUnsupportedError):
                self._spaces[space] = self._create_space(xr.ReferenceSpaceType.STAGE)
        if space not in self._spaces:
            with _failing_as(
                "The OpenXR runtime declined a space to track in ({}). Run its room set-up, and start again."
            ):
                self._spaces[space] = self._create_space(xr.ReferenceSpaceType.LOCAL, EYE_HEIGHT * (space == "floor"))
            if space == "floor":
                self.notes.append(f"The runtime knows no floor, so that is taken to be {EYE_HEIGHT} m below the head.")
        return self._spaces[space]

    def _create_space(self, kind: Any, drop: float = 0.0) -> Any:
        pose = xr.Posef(position=xr.Vector3f(0, -drop, 0))
        return xr.create_reference_space(self._session, xr.ReferenceSpaceCreateInfo(kind, pose))

    # The frame

    def wait(self) -> float | None:
        with _lost():
            if self._frame is not None and self._tracked:  # It was never drawn.
                self._end_frame(None)
            if self._frame is None:
                self._handle_events()
                if not self._begun:
                    return None
                frame = xr.FrameState()
                succeed(raw.xrWaitFrame(self._session, None, byref(frame)))
                self._frame, self._tracked = frame, False
            before, self._moment = self._moment, self._frame.predicted_display_time
            return max(self._moment - before, 0) / 1e9 if before else self._frame.predicted_display_period / 1e9

    def track(self, space: Space, dt: float) -> Tracking | None:
        if self.wait() is None:  # Under `app.run()`, the frame source has waited already.
            return None
        with _lost():
            self._tracked, base, moment = True, self._reference(space), self._moment
            state, views, count = xr.ViewState(), (xr.View * 2)(xr.View(), xr.View()), ctypes.c_uint32()
            succeed(
                raw.xrLocateViews(
                    self._session, xr.ViewLocateInfo(_STEREO, moment, base), byref(state), 2, byref(count), views
                )
            )
            self._space, self._views = base, views if int(state.view_state_flags) & VALID == VALID else None
            eyes = tuple(
                Eye(
                    pose_of(view.pose),
                    (view.fov.angle_left, view.fov.angle_right, view.fov.angle_down, view.fov.angle_up),
                )
                for view in self._views or ()
            )
            hands = self._hands.read(base, moment) if self._hands else {}
            focused = self._state == _STATES.FOCUSED
            return Tracking(
                self._locate(self._head, base, moment), eyes, self._controllers.read(base, moment), hands, focused
            )

    def draw(self, draw_eyes: Callable[[Sequence[RenderTexture]], None]) -> None:
        if self._frame is not None and self._tracked:
            with _lost():
                self._end_frame(draw_eyes if self._frame.should_render and self._views else None)

    def vibrate(self, side: Side, strength: float, seconds: float, hertz: float | None) -> None:
        self._controllers.vibrate(side, strength, seconds, hertz)

    def _end_frame(self, draw_eyes: Callable[[Sequence[RenderTexture]], None] | None) -> None:
        """Draw and end the frame. Whatever the drawing raises, the images are released and the frame ends, so the
        session survives.
        """
        assert self._display is not None
        frame, self._frame, layers = self._frame, None, []
        with self._display.context():
            succeed(raw.xrBeginFrame(self._session, None))
            targets = [chain.acquire() for chain in self._chains] if draw_eyes else []
        try:
            if draw_eyes:
                draw_eyes(targets)
                views = zip(self._views, self._chains, strict=True)
                eyes = [
                    xr.CompositionLayerProjectionView(view.pose, view.fov, chain.sub_image) for view, chain in views
                ]
                layer = xr.CompositionLayerProjection(space=self._space, views=eyes)
                layers.append(byref(layer))
        finally:
            with self._display.context():
                for chain in self._chains[: len(targets)]:
                    chain.release()
                succeed(
                    raw.xrEndFrame(
                        self._session, xr.FrameEndInfo(frame.predicted_display_time, self._blend, layers=layers)
                    )
                )

    def _handle_events(self) -> None:
        while succeed(raw.xrPollEvent(self._instance, byref(event := xr.EventDataBuffer()))) == 0:
            if event.type == _EVENTS.EVENT_DATA_INSTANCE_LOSS_PENDING:
                self._change_state(_STATES.LOSS_PENDING)
            elif event.type == _EVENTS.EVENT_DATA_SESSION_STATE_CHANGED:
                changed = ctypes.cast(byref(event), ctypes.POINTER(xr.EventDataSessionStateChanged)).contents
                self._change_state(_STATES(changed.state))

    def _change_state(self, state: Any) -> None:
        self._state = state
        if state == _STATES.READY:
            succeed(raw.xrBeginSession(self._session, xr.SessionBeginInfo(_STEREO)))
            self._begun, self._moment = True, 0
        elif state == _STATES.STOPPING:
            self._begun = False
            succeed(raw.xrEndSession(self._session))
        elif state == _STATES.EXITING:
            raise XrError("The session was ended from the headset's own menu. Start again to go back in.")
        elif state == _STATES.LOSS_PENDING:
            self._begun = False
            raise XrError("The headset was disconnected, or its runtime is closing. Reconnect it, and start again.")

    # Ending

    def close(self) -> None:
        try:
            with suppress(XrError, xr.XrException):
                if self._begun:
                    succeed(raw.xrRequestExitSession(self._session))
                for _ in range(_EXIT_FRAMES * self._begun):
                    self._tracked = True
                    if self.wait() is None:
                        break
        finally:
            self._release()

    def _release(self) -> None:
        with self._display.context() if self._display else ExitStack():
            self._cleanup.close()
