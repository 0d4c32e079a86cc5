"""The player: `Keeper` has the rules, and `Figure` shows them."""

from dataclasses import dataclass
from typing import Any

from pyglm import glm

from ancon import DOWN, ONE, UP, ZERO, Behaviour, Entity, World, euler, move_towards, vec3
from ancon_controls import ThirdPersonMover
from ancon_models import Animator, ModelInstance
from ancon_physics import CharacterController, Physics
from ancon_scene import Light, Mesh, MeshRenderer, StandardMaterial
from lamplighter.effects import LAMPLIGHT, effect

HEARTS = 3
RUN_SPEED, JUMP_SPEED = 6.0, 10.0  # Metres a second: a jump is 2 metres high and 4.5 long.
RISING, FALLING, LET_GO = 24.0, 34.0, 65.0  # Gravities. Letting go of the button cuts a jump short.
MERCY = 1.2  # Seconds from one blow to the next. The keeper reels for the first third.


@dataclass
class Keeper(Behaviour):
    """Its fields are the player's progress, and are saved as they stand."""

    save_version = 2
    camera: Entity
    home: vec3
    hearts: int = HEARTS
    sparks: int = 0
    falls: int = 0
    seconds: float = 0.0
    won: bool = False
    hint: str = ""
    mercy: float = 0.0  # Seconds.

    @classmethod
    def migrate_state(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Version 1 had no mover, and did its own running and jumping."""
        return {name: state[name] for name in state.keys() - {"velocity", "drift", "airborne", "wants_jump"}}

    def awake(self) -> None:
        legs = ThirdPersonMover(RUN_SPEED, camera=self.camera, sprint_speed=RUN_SPEED, air_acceleration=28)
        self.legs = self.entity.get(ThirdPersonMover) or self.entity.add(legs)

    def fixed_update(self, dt: float) -> None:
        legs, held = self.legs, self.app.input.action_down("Jump")
        legs.reads_input = self.hearts > 0 and not self.won and self.mercy < MERCY * 2 / 3
        legs.gravity = FALLING if legs.velocity.y <= 0 else RISING if held else LET_GO
        self.seconds, self.mercy = self.seconds + (0 if self.won else dt), max(self.mercy - dt, 0)
        if self.transform.position.y < -0.3 and self.hearts:
            effect(self, "splash", self.transform.position)
            self.die()

    def on_jump(self) -> None:
        self.launch(JUMP_SPEED - RISING * self.app.time.fixed_delta)  # It has had one step.
        effect(self, "jump", self.transform.position, 0.3)

    def on_land(self, speed: float) -> None:
        if speed > 6:
            effect(self, "land", self.transform.position, 0.4)

    def launch(self, speed: float) -> None:
        self.legs.velocity = vec3(self.legs.velocity.x, speed, self.legs.velocity.z)

    def hurt(self, source: vec3) -> None:
        if self.mercy or not self.hearts:
            return
        away = (self.transform.position - source) * vec3(1, 0, 1)
        self.legs.velocity, self.mercy, self.hearts = away / max(glm.length(away), 0.1) * 5, MERCY, self.hearts - 1
        self.launch(10)
        effect(self, "hurt", self.transform.position + UP)
        if not self.hearts:
            self.die()

    def die(self) -> None:
        self.hearts, self.falls = 0, self.falls + 1
        self.start_timer(0.8, self.revive)

    def revive(self) -> None:
        self.transform.position, self.legs.velocity, self.legs.ground_velocity = self.home, ZERO, ZERO
        self.hearts, self.mercy, self.hint = HEARTS, 0, ""
        effect(self, "spark", self.home + UP, 0.4, pitch=0.5)


@dataclass
class Figure(Behaviour):
    keeper: Keeper
    shadow: Entity  # Straight below, to show where a jump will land.

    def start(self) -> None:
        for seconds in (0.125, 0.375):
            self.entity[Animator].add_event("Run", seconds, "step")

    def update(self, dt: float) -> None:
        keeper, animator, pose = self.keeper, self.entity[Animator], self.transform
        velocity = keeper.legs.velocity
        pace = min(glm.length(velocity.xz) / RUN_SPEED, 1)
        if velocity.y > 0 or keeper.legs.air_time > keeper.legs.coyote_time:
            if animator.current != "Jump":
                animator.cross_fade("Jump", 0.08, loop=False)
        else:
            animator.cross_fade("Cheer" if keeper.won else "Run" if pace > 0.1 else "Idle", 0.12)
        animator.speed = 0.4 + 0.6 * pace if animator.current == "Run" else 1
        facing = euler(yaw=180) if keeper.won else keeper.transform.rotation
        pose.world_rotation = glm.slerp(pose.world_rotation, facing, min(16 * dt, 1))
        stretch = ONE + vec3(-0.008, 0.016, -0.008) * min(abs(velocity.y), JUMP_SPEED)
        pose.scale = move_towards(pose.scale, stretch, 3 * dt)

        below = self.app[Physics].raycast(pose.world_position + UP, DOWN, 12, ignore=keeper.entity)
        self.shadow.active = below is not None
        if below:
            self.shadow.transform.world_position = below.point + UP * 0.02

    def on_animation_event(self, name: str) -> None:
        effect(self, name, self.transform.world_position, 0.15, self.app.random.uniform(0.8, 1.2))


def spawn_keeper(world: World, camera: Entity, at: vec3) -> Keeper:
    keeper, body = Keeper(camera, home=at), CharacterController(1.3, 0.6, offset=(0, 0.65, 0), mass=40)
    entity = world.spawn("Keeper", body, keeper, position=at)
    shade = MeshRenderer(Mesh.cylinder(), StandardMaterial(color="#10183060", unlit=True))
    shadow = world.spawn("Shadow", shade, parent=entity, scale=(0.75, 0.01, 0.75))
    figure = world.spawn("Figure", ModelInstance("models/keeper.glb"), Figure(keeper, shadow), parent=entity)
    lantern = Light.point(color="#ffb060", intensity=2, range=3)
    world.spawn("Lantern", lantern, parent=figure, position=(0.7, 0.8, -0.5), layer=LAMPLIGHT)
    return keeper
