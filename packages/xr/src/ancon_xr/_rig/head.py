"""The head."""

from typing import Literal

from ancon import check, disallow_multiple, require
from ancon_scene import Camera
from ancon_xr._rig.origin import Tracked
from ancon_xr._tracking import Tracking, XrPose


@disallow_multiple
@require(Camera)
class XrHead(Tracked):
    """Moves its entity with the headset, and has that entity's cameras draw the eyes rather than the window.

    The eyes keep each camera's `near`, `far`, mask, clearing and post effects. With no session they are
    plain cameras, back where the game put them. A `Pointer` here is a gaze, which clicks by dwelling.
    """

    __slots__ = ("_mirror", "_mirror_overlays", "_rest", "_target_eye")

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
        self._rest: XrPose | None = None  # Where the game had put it, while a session moves it.

    @property
    def driving(self) -> bool:
        """Whether a session runs."""
        return self._rest is not None

    def _follow(self, tracking: Tracking, *, running: bool) -> None:
        if running and self._rest is None:
            self._rest = XrPose(self.transform.position, self.transform.rotation)
        self._place(tracking.head)
        # Otherwise the window would look from where the headset was put down.
        if not running and self._rest is not None:
            rest, self._rest = self._rest, None
            if self.entity.alive:
                self.transform.position, self.transform.rotation = rest
