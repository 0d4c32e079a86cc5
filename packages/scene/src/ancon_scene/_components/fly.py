"""A camera control for looking around a scene."""

import math

from pyglm import glm

from ancon import UP, Behaviour, Key, MouseButton, check, euler, vec3

_STEEPEST = 89.0  # Degrees. Straight up has no heading.
_SPEED_PER_NOTCH = 1.2


class FreeFly(Behaviour):
    """Flies its entity: drag with the right button to look, WASD to move, E and Q to rise and sink.

    Shift speeds it up, and the wheel changes `speed`. It works while the game is paused.
    """

    __slots__ = ("_boost", "_sensitivity", "_speed")

    speed = check.Field(check.number, least=0)
    """Metres a second."""
    sensitivity = check.Field(check.number)
    """Degrees a pixel."""
    boost = check.Field(check.number, least=0)
    """What Shift multiplies the speed by."""

    def __init__(self, speed: float = 5.0, sensitivity: float = 0.2, boost: float = 4.0) -> None:
        self.speed, self.sensitivity, self.boost = speed, sensitivity, boost

    def update(self, dt: float) -> None:
        controls, pose = self.app.input, self.transform
        if controls.down(MouseButton.RIGHT) and controls.cursor_delta != (0, 0):
            turn = controls.cursor_delta * self.sensitivity
            pitch = math.degrees(math.asin(max(-1.0, min(pose.forward.y, 1.0)))) - turn.y
            yaw = math.degrees(math.atan2(-pose.right.z, pose.right.x)) - turn.x
            pose.world_rotation = euler(pitch=max(-_STEEPEST, min(pitch, _STEEPEST)), yaw=yaw)
        self.speed *= _SPEED_PER_NOTCH**controls.wheel.y
        push = vec3(controls.axis("Horizontal"), controls.down(Key.E) - controls.down(Key.Q), controls.axis("Vertical"))
        if push != (0, 0, 0):
            way = (pose.right * push.x + UP * push.y + pose.forward * push.z) / max(glm.length(push), 1.0)
            hurry = self.boost if controls.down(Key.LEFT_SHIFT) or controls.down(Key.RIGHT_SHIFT) else 1.0
            pose.world_position += way * self.speed * hurry * self.app.time.unscaled_delta
