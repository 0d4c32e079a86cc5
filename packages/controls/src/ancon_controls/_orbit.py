"""A camera control for looking at a thing from every side."""

import math

from ancon import BACK, ZERO, Behaviour, MouseButton, Vec3Like, check, disallow_multiple, engine_hook, euler, vec3
from ancon_controls._look import MAX_PITCH, bind_look, check_range, clamp, read_look

_ZOOM_PER_NOTCH = 1.15
_PAN = 0.0012  # Metres a pixel, for each metre of distance: about what keeps a point under the cursor.


@disallow_multiple
class OrbitCamera(Behaviour):
    """Circles its entity about a point: a drag or the right stick turns, the middle button pans and the wheel zooms.

    It works while the game is paused.
    """

    __slots__ = ("_center", "_distance", "_distance_range", "_pitch", "_pitch_range", "_sensitivity", "_yaw")

    center: check.Field[vec3] = check.Field(check.vec3)
    """The point in the world that it looks at."""
    distance = check.Field(check.number, above=0)
    """Metres from that."""
    yaw = check.Field(check.number)
    """Degrees that the view is turned to the left."""
    pitch = check.Field(check.number)
    """Degrees that it looks up. It is above `center` when this is negative."""
    distance_range = check.Field(check_range, least=1e-6, most=1e9)
    """The least and greatest `distance`."""
    pitch_range = check.Field(check_range, least=-MAX_PITCH, most=MAX_PITCH)
    """The least and greatest `pitch`."""
    sensitivity = check.Field(check.number, least=-100, most=100)
    """Degrees a pixel."""

    def __init__(
        self,
        center: Vec3Like = ZERO,
        distance: float = 5.0,
        *,
        yaw: float = 0.0,
        pitch: float = -20.0,
        distance_range: tuple[float, float] = (0.01, 10_000.0),
        pitch_range: tuple[float, float] = (-MAX_PITCH, MAX_PITCH),
        sensitivity: float = 0.25,
    ) -> None:
        self.center, self.distance, self.yaw, self.pitch = center, distance, yaw, pitch
        self.distance_range, self.pitch_range, self.sensitivity = distance_range, pitch_range, sensitivity

    @engine_hook
    def on_attach(self) -> None:
        bind_look(self.app.input)

    def late_update(self, dt: float) -> None:
        controls = self.app.input
        dragging = controls.down(MouseButton.LEFT) or controls.down(MouseButton.RIGHT)
        left, up = read_look(self.app, dragging=dragging) * self.sensitivity
        self.yaw, self.pitch = math.remainder(self.yaw + left, 360), clamp(self.pitch + up, self.pitch_range)
        notches = clamp(controls.wheel.y, (-100, 100))
        self.distance = clamp(self.distance / _ZOOM_PER_NOTCH**notches, self.distance_range)
        rotation = euler(pitch=self.pitch, yaw=self.yaw)
        if controls.down(MouseButton.MIDDLE):
            across, down = controls.cursor_delta * (_PAN * self.distance)
            self.center += rotation * vec3(-across, down, 0)
        self.transform.world_position = self.center + rotation * BACK * self.distance
        self.transform.world_rotation = rotation
