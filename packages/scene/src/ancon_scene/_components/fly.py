"""A camera control for looking around a scene."""

import math
from dataclasses import dataclass

from pyglm import glm

from ancon import UP, Behaviour, Key, MouseButton, euler, vec3

_STEEPEST = 89.0  # Degrees. Straight up has no heading.
_SPEED_PER_NOTCH = 1.2


@dataclass
class FreeFly(Behaviour):
    """Flies its entity: drag with the right button to look, WASD to move, E and Q to rise and sink.

    Shift hurries, and the wheel changes `speed`. It works while the game is paused.
    """

    speed: float = 5.0
    """Metres a second."""
    sensitivity: float = 0.2
    """Degrees a pixel."""
    boost: float = 4.0
    """What Shift multiplies the speed by."""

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
