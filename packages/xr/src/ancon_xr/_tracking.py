"""Tracking data, and the interface of its sources: OpenXR and the simulator."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from pyglm import glm

from ancon import ZERO, AnconError, freeze, mat4, quat, vec3
from ancon_scene import RenderTexture

Side: TypeAlias = Literal["left", "right"]
Space: TypeAlias = Literal["floor", "device"]
SIDES: tuple[Side, Side] = ("left", "right")
# What each hand has, as the controls "xr/left/trigger" and so on.
CONTROLS = ("trigger", "grip", "stick_x", "stick_y", "stick_click", "primary", "secondary", "menu")
_FINGER = ("metacarpal", "proximal", "intermediate", "distal", "tip")
JOINTS = (  # In OpenXR's order.
    *("palm", "wrist"),
    *(f"thumb_{part}" for part in _FINGER if part != "intermediate"),
    *(f"{finger}_{part}" for finger in ("index", "middle", "ring", "little") for part in _FINGER),
)
EYE_HEIGHT = 1.6  # Metres: where the eyes are taken to be, when nothing knows where the floor is.


class XrError(AnconError, RuntimeError):
    """A session cannot begin, or has ended. `Xr` catches it, and keeps its text as `last_error`."""


class XrPose(NamedTuple):
    """A position and a rotation in the space of the `XrOrigin`."""

    position: vec3 = ZERO
    """In metres."""
    rotation: quat = freeze(quat())
    """With no rotation, it faces -Z."""

    @property
    def matrix(self) -> mat4:
        """Takes points from the pose's own space to the origin's."""
        matrix: mat4 = glm.translate(self.position) * glm.mat4_cast(self.rotation)
        return matrix


class Eye(NamedTuple):
    pose: XrPose
    angles: tuple[float, float, float, float]
    """Radians to the left, right, lower and upper edges. The first and third are mostly negative."""

    def projection(self, near: float, far: float) -> mat4:
        left, right, bottom, top = (near * math.tan(angle) for angle in self.angles)
        return glm.frustum(left, right, bottom, top, near, far)


class Controller(NamedTuple):
    grip: XrPose | None
    aim: XrPose | None
    values: Mapping[str, float]


Joints: TypeAlias = Sequence[tuple[XrPose, float] | None]  # With their radii; None where one is not tracked.


class Tracking(NamedTuple):
    """One frame's tracking data. A side is missing where nothing is connected."""

    head: XrPose | None = None
    eyes: tuple[Eye, ...] = ()
    controllers: Mapping[Side, Controller] = {}
    hands: Mapping[Side, Joints] = {}
    focused: bool = False


class TrackingSource:
    """Any method may raise `XrError`, after which only `close` is called."""

    name: str
    notes: list[str]
    has_clock = False

    def wait(self) -> float | None:
        """Block until the next frame is due, and return its seconds; or None at once, if no frame is coming."""
        return None

    def track(self, space: Space, dt: float) -> Tracking | None:
        """Begin a frame. None while the session is idle."""
        raise NotImplementedError

    def draw(self, draw_eyes: Callable[[Sequence[RenderTexture]], None]) -> None:
        """End the frame, calling `draw_eyes` with the left and right targets if it wants pictures."""
        raise NotImplementedError

    def vibrate(self, side: Side, strength: float, seconds: float, hertz: float | None) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass
