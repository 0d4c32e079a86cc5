"""What the keeper meets on the way."""

import math
from dataclasses import dataclass

from pyglm import glm

from ancon import UP, Behaviour, Entity, euler, vec3
from ancon_audio import Audio
from ancon_physics import ColliderHit, RigidBody
from ancon_save import SaveError, Saves
from lamplighter.effects import effect
from lamplighter.keeper import HEARTS, Keeper

CHECKPOINT = "checkpoint.json"


class Touchable(Behaviour):
    def on_trigger_enter(self, hit: ColliderHit) -> None:
        if keeper := hit.other.get(Keeper):
            self.touch(keeper)

    def touch(self, keeper: Keeper) -> None:
        raise NotImplementedError


class Spark(Touchable):
    def touch(self, keeper: Keeper) -> None:
        semitones = (0, 2, 4, 7, 9)[keeper.sparks % 5] - 7  # A row of them plays a scale.
        effect(self, "spark", self.transform.position, 0.35, pitch=2 ** (semitones / 12))
        keeper.sparks += 1
        self.entity.destroy()


class Twirl(Behaviour):
    def update(self, dt: float) -> None:
        self.transform.rotate(UP, 140 * dt)


@dataclass
class Sign(Touchable):
    hint: str

    def touch(self, keeper: Keeper) -> None:
        keeper.hint = self.hint

    def on_trigger_exit(self, hit: ColliderHit) -> None:
        if keeper := hit.other.get(Keeper):
            keeper.hint = ""


@dataclass
class Lamp(Touchable):
    """A checkpoint. The last one ends the game."""

    flame: Entity
    last: bool = False

    def touch(self, keeper: Keeper) -> None:
        if self.flame.active or not keeper.hearts:
            return
        self.flame.active = True
        effect(self, "lamp", self.flame.transform.world_position)
        keeper.home, keeper.hearts, keeper.won = self.transform.position + vec3(-0.8, 0, 0.8), HEARTS, self.last
        try:
            if not self.last:
                self.app[Saves].save(CHECKPOINT)
        except SaveError:
            keeper.hint = "The game could not be saved."


@dataclass
class Shuttle(Behaviour):
    """Goes to and fro between two places, and rests at each."""

    here: vec3
    there: vec3
    seconds: float  # There and back.
    clock: float = 0.0

    def fixed_update(self, dt: float) -> None:
        self.clock += dt
        way = 1 - abs(self.clock / self.seconds % 1 * 2 - 1)
        self.transform.position = glm.mix(self.here, self.there, glm.smoothstep(0.08, 0.92, way))


class Hazard(Touchable):
    def touch(self, keeper: Keeper) -> None:
        keeper.hurt(self.transform.position)


class Crab(Hazard):
    def touch(self, keeper: Keeper) -> None:
        if keeper.legs.velocity.y < 0 and keeper.transform.position.y > self.transform.position.y + 0.2:
            keeper.launch(12.5)
            effect(self, "stomp", self.transform.position + UP * 0.4)
            self.entity.destroy()
        else:
            super().touch(keeper)


class Scuttle(Behaviour):
    def update(self, dt: float) -> None:
        self.transform.rotation = euler(yaw=180, roll=7 * math.sin(16 * self.app.time.elapsed))


@dataclass
class Escapement(Behaviour):
    """Keeps a pendulum going, as a clock's does, with a push at the bottom of each swing."""

    speed: float
    falling: bool = False

    def fixed_update(self, dt: float) -> None:
        body = self.entity[RigidBody]
        was_falling, self.falling = self.falling, body.velocity.y < 0
        if was_falling and not self.falling:
            body.velocity = glm.normalize(body.velocity) * self.speed
            self.app[Audio].play_at("sounds/whoosh.ogg", body.position, 0.5, min_distance=5, max_distance=25)
