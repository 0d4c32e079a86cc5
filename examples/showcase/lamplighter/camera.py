"""A camera that trails the keeper, keeps out of walls, and can glide off to a set shot."""

from typing import NamedTuple

from pyglm import glm

from ancon import BACK, UP, Behaviour, euler, vec2, vec3
from ancon_physics import Physics
from lamplighter.keeper import Keeper

DISTANCE = 6.5  # Metres.
STICK, MOUSE = 150.0, 0.15  # Degrees a second, and degrees a pixel.
TRAILING = 7.0  # Degrees that it swings round for each metre that the keeper runs across the view.


class Shot(NamedTuple):
    eye: vec3
    target: vec3


class FollowCamera(Behaviour):
    def __init__(self, shot: Shot) -> None:
        self.shot: Shot | None = shot  # With None, it follows.
        self.departure = self.now = shot
        self.glide, self.focus = 1.0, shot.target
        self.yaw, self.pitch, self.distance = 0.0, -12.0, DISTANCE

    def glide_to(self, shot: Shot | None) -> None:
        self.shot, self.departure, self.glide = shot, self.now, 0
        self.start_tween(self, "glide", 1.0, 1.5)

    def late_update(self, dt: float) -> None:
        goal = self.shot or self.follow(self.world.single(Keeper), dt)
        self.now = Shot(*(glm.mix(old, new, self.glide) for old, new in zip(self.departure, goal, strict=True)))
        self.transform.position = self.now.eye
        self.transform.look_at(self.now.target)

    def follow(self, keeper: Keeper, dt: float) -> Shot:
        controls = self.app.input
        turn = vec2(controls.axis("Look across"), controls.axis("Look up")) * STICK * dt
        turn += controls.cursor_delta * vec2(MOUSE, -MOUSE) * controls.cursor_locked
        self.yaw -= turn.x + glm.dot(keeper.velocity, self.transform.right) * TRAILING * dt
        self.pitch = min(max(self.pitch + turn.y, -65), 7)

        head = glm.max(keeper.transform.position + UP * 1.1, vec3(-1e9, 1.2, -1e9))  # It stays out of the water.
        rise = 3 if head.y > self.focus.y else 9  # Slow to climb, so that a jump does not shake the horizon.
        self.focus = self.focus + (head - self.focus) * (1 - glm.exp(vec3(10, rise, 10) * -dt))
        way = self.focus + euler(pitch=self.pitch - 7, yaw=self.yaw) * BACK * DISTANCE - head
        wall = self.app[Physics].sphere_cast(head, way, DISTANCE, diameter=0.5, layers="Land")
        self.distance = min(wall.distance if wall else DISTANCE, self.distance + 6 * dt)  # In at once, and out gently.
        eye = head + glm.normalize(way) * self.distance
        return Shot(eye, eye + euler(pitch=self.pitch, yaw=self.yaw) * -BACK * DISTANCE)
