"""The player: `Keeper` has the rules of running and jumping, and `Figure` shows them."""

from dataclasses import dataclass

from pyglm import glm

from ancon import DOWN, ONE, UP, ZERO, Behaviour, Entity, World, euler, move_towards, vec3
from ancon_models import Animator, ModelInstance
from ancon_physics import CharacterController, CollisionFlags, Physics
from ancon_scene import Light, Mesh, MeshRenderer, StandardMaterial
from lamplighter.effects import LAMPLIGHT, effect

HEARTS = 3
RUN_SPEED, JUMP_SPEED = 6.0, 10.0  # Metres a second: a jump is 2 metres high and 4.5 long.
GROUND_GRIP, AIR_GRIP = 45.0, 28.0  # Metres a second squared.
RISING, FALLING, LET_GO = 24.0, 34.0, 65.0  # Gravities. Letting go of the button cuts a jump short.
COYOTE_TIME = 0.12  # Seconds past an edge in which a jump still works.
JUMP_BUFFER = 0.14  # Seconds before landing in which a press still counts.
MERCY = 1.2  # Seconds from one blow to the next. The keeper reels for the first third.


@dataclass
class Keeper(Behaviour):
    """Its fields are the player's progress, and are saved as they stand."""

    camera: Entity
    home: vec3
    hearts: int = HEARTS
    sparks: int = 0
    falls: int = 0
    seconds: float = 0.0
    won: bool = False
    hint: str = ""
    velocity: vec3 = ZERO
    drift: vec3 = ZERO  # Of the platform that it jumped from.
    airborne: float = 0.0  # Seconds, as are the next two.
    wants_jump: float = 0.0
    mercy: float = 0.0

    def fixed_update(self, dt: float) -> None:
        free = self.hearts > 0 and not self.won and self.mercy < MERCY * 2 / 3
        self.seconds += 0 if self.won else dt
        self.mercy, self.wants_jump = max(self.mercy - dt, 0), max(self.wants_jump - dt, 0)
        if free and self.app.input.action_pressed("Jump"):
            self.wants_jump = JUMP_BUFFER
        if self.wants_jump and self.airborne < COYOTE_TIME:
            self.launch(JUMP_SPEED)
            effect(self, "jump", self.transform.position, 0.3)
        grip = AIR_GRIP * (1 if free else 0.2) if self.airborne else GROUND_GRIP
        run = move_towards(self.velocity * vec3(1, 0, 1), self.steering() * RUN_SPEED * free, grip * dt)
        gravity = FALLING if self.velocity.y <= 0 else RISING if self.app.input.action_down("Jump") else LET_GO
        self.velocity = run + UP * (self.velocity.y - gravity * dt)
        self.move(dt)
        if self.transform.position.y < -0.3 and self.hearts:
            effect(self, "splash", self.transform.position)
            self.die()

    def steering(self) -> vec3:
        """Where the stick or the keys point, as the camera sees it."""
        right, controls = self.camera.transform.right, self.app.input
        way = right * controls.axis("Horizontal") + glm.cross(UP, right) * controls.axis("Vertical")
        return way / max(glm.length(way), 1)

    def move(self, dt: float) -> None:
        moved = self.entity[CharacterController].move((self.velocity + self.drift * (self.airborne > 0)) * dt)
        if moved.grounded:
            if self.velocity.y < -6:
                effect(self, "land", self.transform.position, 0.4)
            self.velocity, self.drift = self.velocity * vec3(1, 0, 1), moved.ground_velocity * vec3(1, 0, 1)
        if moved.flags & CollisionFlags.ABOVE:
            self.velocity = self.velocity - UP * max(self.velocity.y, 0)
        self.airborne = 0 if moved.grounded else self.airborne + dt

    def launch(self, speed: float) -> None:
        self.velocity = vec3(self.velocity.x, speed, self.velocity.z)
        self.airborne, self.wants_jump = COYOTE_TIME, 0

    def hurt(self, source: vec3) -> None:
        if self.mercy or not self.hearts:
            return
        away = (self.transform.position - source) * vec3(1, 0, 1)
        self.velocity, self.mercy, self.hearts = away / max(glm.length(away), 0.1) * 5, MERCY, self.hearts - 1
        self.launch(10)
        effect(self, "hurt", self.transform.position + UP)
        if not self.hearts:
            self.die()

    def die(self) -> None:
        self.hearts, self.falls = 0, self.falls + 1
        self.start_timer(0.8, self.revive)

    def revive(self) -> None:
        self.transform.position, self.velocity, self.drift = self.home, ZERO, ZERO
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
        run = keeper.velocity * vec3(1, 0, 1)
        pace = min(glm.length(run) / RUN_SPEED, 1)
        if keeper.airborne >= COYOTE_TIME:
            if animator.current != "Jump":
                animator.cross_fade("Jump", 0.08, loop=False)
        else:
            animator.cross_fade("Cheer" if keeper.won else "Run" if pace > 0.1 else "Idle", 0.12)
        animator.speed = 0.4 + 0.6 * pace if animator.current == "Run" else 1
        facing = euler(yaw=180) if keeper.won else glm.quatLookAt(glm.normalize(run), UP) if pace > 0.1 else None
        if facing is not None:
            pose.rotation = glm.slerp(pose.rotation, facing, min(16 * dt, 1))
        stretch = ONE + vec3(-0.008, 0.016, -0.008) * min(abs(keeper.velocity.y), JUMP_SPEED)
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
