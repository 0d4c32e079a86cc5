"""Tracked hands."""

from typing import ClassVar, NamedTuple, Self

from pyglm import glm

from ancon import check, disallow_multiple, quat, vec3
from ancon_xr._rig.origin import Tracked, TrackingRig
from ancon_xr._tracking import JOINTS, SIDES, Side, Tracking, XrPose


class HandJoint(NamedTuple):
    """A hand joint's pose in the world. Its -Z points along the bone to the fingertip, and its +Y out of the back of
    the hand.
    """

    position: vec3
    """In metres."""
    rotation: quat
    """In world space."""
    radius: float
    """Metres from the joint to the skin."""
    tracked: bool
    """Whether it is tracked. If not, the other fields give its last pose relative to the origin."""


@disallow_multiple
class XrHand(Tracked):
    """Moves its entity with a bare hand's palm. A `Pointer` at or below it is pressed by a pinch."""

    __slots__ = ("_joints", "_live", "_side")

    JOINTS: ClassVar[tuple[str, ...]] = JOINTS
    """The 26 names: "palm", "wrist", then "thumb_metacarpal" to "little_tip"."""
    side = check.Field(check.choice, options=SIDES)
    """Which hand."""

    def __init__(self, side: Side) -> None:
        super().__init__()
        self.side = side
        self._joints = [(XrPose(), 0.0)] * len(JOINTS)
        self._live = [False] * len(JOINTS)

    @classmethod
    def left(cls) -> Self:
        """The left hand."""
        return cls("left")

    @classmethod
    def right(cls) -> Self:
        """The right hand."""
        return cls("right")

    @property
    def pinch(self) -> float:
        """How near the thumb's tip is to the index finger's: 0 from 6 cm, and 1 from 1.5 cm."""
        self._guard()
        return self.app[TrackingRig].pinches[self.side]

    @property
    def pinching(self) -> bool:
        """Whether they touch. It is also the control "xr/left/pinch" or "xr/right/pinch"."""
        return self.app.input.down(self.trigger_control)

    @property
    def trigger_control(self) -> str:
        """The control that presses its pointers."""
        return f"xr/{self.side}/pinch"

    def joint(self, name: str) -> HandJoint:
        """One of `JOINTS`."""
        self._guard()
        number = JOINTS.index(check.choice(name, "A joint's name", JOINTS))
        pose, radius = self._joints[number]
        scale = glm.length(vec3(self._origin_matrix()[0]))
        return HandJoint(*self._in_world(pose), radius * scale, self._live[number])

    def _follow(self, tracking: Tracking, *, running: bool) -> None:
        joints = tracking.hands.get(self.side) or [None] * len(JOINTS)
        self._live = [joint is not None for joint in joints]
        self._joints = [new or old for new, old in zip(joints, self._joints, strict=True)]
        self._place(joints[0] and joints[0][0])
