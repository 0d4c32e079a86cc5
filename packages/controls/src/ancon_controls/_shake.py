"""Camera shake that affects only drawing, and that the game's code never sees."""

import math

from ancon import App, Behaviour, Phase, Service, Transform, check, disallow_multiple, engine_hook, euler, quat, vec3

_OVERTONE = (1 + math.sqrt(5)) / 2  # Two waves in this ratio never repeat.


@disallow_multiple
class CameraShake(Behaviour):
    """Shakes its entity only while each frame is being drawn, so it combines with any other camera control."""

    __slots__ = ("_angle", "_decay", "_distance", "_frequency", "_trauma")

    angle = check.Field(check.number, least=0, most=180)
    """The most degrees that it turns about each axis."""
    distance = check.Field(check.number, least=0, most=1e6)
    """The most metres that it moves across the view."""
    frequency = check.Field(check.number, least=0, most=1000)
    """Shakes a second."""
    decay = check.Field(check.number, least=0)
    """The `trauma` that it loses in a second."""
    trauma = check.Field(check.number, least=0, most=1)
    """From 0 to 1. It shakes by the square of this, so it fades out smoothly."""

    def __init__(
        self, angle: float = 3.0, distance: float = 0.1, *, frequency: float = 9.0, decay: float = 1.2
    ) -> None:
        self.angle, self.distance, self.frequency, self.decay = angle, distance, frequency, decay
        self.trauma = 0.0

    def shake(self, trauma: float = 0.6) -> None:
        """Add to `trauma`: about 0.3 for a gunshot, and 1 for a blast close by."""
        self.trauma = min(self.trauma + check.number(trauma, "The trauma of a shake", least=0), 1.0)

    @engine_hook
    def on_enable(self) -> None:
        self.app[Shakes].running[id(self)] = self

    @engine_hook
    def on_disable(self) -> None:
        self.app[Shakes].running.pop(id(self), None)

    def update(self, dt: float) -> None:
        if self.trauma:
            self.trauma = max(self.trauma - self.decay * dt, 0.0)

    def _offset(self) -> tuple[vec3, quat]:
        phase = self.app.time.elapsed * self.frequency
        pitch, yaw, roll, x, y = (_noise(phase, channel) * self.trauma**2 for channel in range(5))
        return vec3(x, y, 0) * self.distance, euler(pitch * self.angle, yaw * self.angle, roll * self.angle)


class Shakes(Service):
    def __init__(self, app: App) -> None:
        self.running: dict[int, CameraShake] = {}  # By `id`, since a subclass may be a dataclass with no hash.
        self._shaken: list[tuple[CameraShake, tuple[vec3, quat], tuple[vec3, quat]]] = []  # Poses before and after.
        app.add_system(self.apply, Phase.RENDER, name="controls.shake", before="behaviours.render")
        app.add_system(self.undo, Phase.GUI, name="controls.unshake", before=("ui.gui_begin", "behaviours.on_gui"))

    def apply(self, dt: float) -> None:
        self.undo(dt)  # An error may have cut the last frame short.
        for shake in self.running.values():
            if shake.trauma:
                pose, (shift, turn) = shake.transform, shake._offset()
                position, rotation = _pose(pose)
                pose.position, pose.rotation = position + rotation * shift, rotation * turn
                self._shaken.append((shake, (position, rotation), _pose(pose)))

    def undo(self, _dt: float) -> None:
        while self._shaken:
            shake, before, after = self._shaken.pop()
            if shake.entity.alive and _pose(shake.transform) == after:  # Otherwise the game has since moved it.
                shake.transform.position, shake.transform.rotation = before


def _pose(transform: Transform) -> tuple[vec3, quat]:
    return vec3(transform.position), quat(transform.rotation)


def _noise(phase: float, channel: int) -> float:
    """Smooth noise from -1 to 1, different for each channel."""
    angle = math.tau * phase * (0.8 + 0.09 * channel) + 2.4 * channel
    return 0.65 * math.sin(angle) + 0.35 * math.sin(angle * _OVERTONE + channel)
