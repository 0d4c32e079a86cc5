"""The head."""

from typing import Literal

from ancon import check, disallow_multiple, require
from ancon_scene import Camera
from ancon_xr._rig.origin import Tracked
from ancon_xr._tracking import Tracking


@disallow_multiple
@require(Camera)
class XrHead(Tracked):
    """Moves its entity with the headset, and has that entity's cameras draw the eyes rather than the window.

    The eyes keep each camera's `near`, `far`, mask, clearing and post effects. With no session, it
    does nothing, and they are plain cameras. A `Pointer` here is a gaze, which clicks by dwelling.
    """

    __slots__ = ("_borrowed", "_mirror", "_mirror_overlays", "_running", "_target_eye")

    target_eye = check.Field(check.choice, options=("both", "left", "right"))
    """Which eyes its cameras draw."""
    mirror = check.Field(check.choice, options=("left", "right", "both", "none"))
    """Which eyes the window shows, unless another camera fills it."""
    mirror_overlays = check.Field(check.flag)
    """Whether overlays, such as a debug panel, are drawn over the mirror. They never reach the eyes."""

    def __init__(
        self,
        *,
        target_eye: Literal["both", "left", "right"] = "both",
        mirror: Literal["left", "right", "both", "none"] = "left",
        mirror_overlays: bool = False,
    ) -> None:
        super().__init__()
        self.target_eye, self.mirror, self.mirror_overlays = target_eye, mirror, mirror_overlays
        self._borrowed: list[Camera] = []
        self._running = False

    @property
    def driving(self) -> bool:
        """Whether a session runs."""
        return self._running

    def _cameras(self) -> list[Camera]:
        return [camera for camera in self._borrowed if camera.attached and camera.enabled and camera.target is None]

    def _follow(self, tracking: Tracking, *, running: bool) -> None:
        self._running = running
        self._place(tracking.head)
        for camera in self._borrowed:
            camera.auto_draw = True
        own = self.entity.get_all(Camera) if running else []
        self._borrowed = [camera for camera in own if camera.auto_draw and camera.target is None]
        for camera in self._borrowed:
            camera.auto_draw = False
