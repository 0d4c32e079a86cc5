"""A camera that trails the keeper, and can glide off to a set shot."""

from typing import NamedTuple

from pyglm import glm

from ancon import vec3
from ancon_controls import FollowCamera
from lamplighter.keeper import Keeper

TRAILING = 7.0  # Degrees that it swings round for each metre that the keeper runs across the view.


class Shot(NamedTuple):
    eye: vec3
    target: vec3


class Director(FollowCamera):
    def __init__(self, shot: Shot) -> None:
        super().__init__(distance=6.5, offset=(0, 1.7, 0), yaw=0, pitch=-12, pitch_range=(-65, 3), layers="Land")
        self.shot: Shot | None = shot  # With None, it follows.
        self.departure, self.now, self.followed, self.glide = shot, shot, shot, 1.0

    def glide_to(self, shot: Shot | None) -> None:
        self.shot, self.departure, self.glide = shot, self.now, 0
        self.start_tween(self, "glide", 1.0, 1.5)

    def late_update(self, dt: float) -> None:
        keeper, pose = self.world.single(Keeper), self.transform
        if not self.shot and keeper.hearts:  # It does not follow the keeper into the sea.
            self.target = keeper.entity
            self.yaw = (self.yaw or 0) - glm.dot(keeper.legs.velocity, pose.right) * TRAILING * dt
            super().late_update(dt)
            self.followed = Shot(pose.position, pose.position + pose.forward * self.distance)
        goal = self.shot or self.followed
        self.now = Shot(*(glm.mix(old, new, self.glide) for old, new in zip(self.departure, goal, strict=True)))
        pose.position = self.now.eye
        pose.look_at(self.now.target)
