"""A game's frame: up to 370 knights go round a 40 m hall with 16 pillars.

Each is a scripted capsule character with a walk-run blend and a health bar. The 24 torches each have a point light and
a flame, and 8 cast shadows. The camera follows one knight, with a ray against the walls, and 5 labels change.
A frame is one physics step.
"""

import math

from pyglm import glm

import art
from ancon import DOWN, UP, Behaviour, euler, vec3
from ancon_models import Animator, ModelInstance
from ancon_physics import CharacterController, Collider, Physics, RigidBody
from ancon_scene import Camera, Emitter, Environment, Light, Mesh, MeshRenderer, ParticleSystem, StandardMaterial
from ancon_ui import Canvas, RectTransform, Text

PLUGINS = ["render-gl", "models", "physics", "ui"]
ASSETS = art.folder()
BAR = StandardMaterial(color=(0.2, 0.9, 0.2), unlit=True)


class Knight(Behaviour):
    def __init__(self, number, camera):
        self.number, self.camera = number, camera

    def awake(self):
        x, _, z = self.transform.position
        self.radius, self.phase = min(max(math.hypot(x, z), 5), 17), math.atan2(x, z)
        self.heading = glm.normalize(vec3(z, 0, -x))
        model = self.world.spawn(ModelInstance(art.KNIGHT), parent=self.entity)
        for name in art.SPARE:
            model[ModelInstance].nodes[name].active = False
        self.animator, self.controller = model[Animator], self.entity[CharacterController]
        bar = MeshRenderer(Mesh.quad(), BAR, cast_shadows=False)
        self.bar = self.world.spawn(bar, parent=self.entity, position=(0, 2.8, 0)).transform

    def update(self, dt):
        now = self.app.time.elapsed
        angle = self.phase + 3 * (now + 1) / self.radius
        x, _, z = self.transform.position
        to_goal = vec3(self.radius * math.sin(angle) - x, 0, self.radius * math.cos(angle) - z)
        self.heading = glm.normalize(self.heading + glm.normalize(to_goal) * 8 * dt)
        self.transform.rotation = euler(yaw=math.degrees(math.atan2(self.heading.x, self.heading.z)))
        run = 0.5 + 0.5 * math.sin(2 * now + self.number)
        self.speed = 1.5 + 3 * run
        self.controller.move((self.heading * self.speed + DOWN * 2) * dt)
        self.animator.blend({"Walking_A": 1 - run, "Running_A": run})
        self.health = 0.6 + 0.4 * math.sin(now + self.number)

    def late_update(self, dt):
        self.bar.world_rotation = self.camera.rotation
        self.bar.scale = (1.2 * self.health, 0.15, 1)


class Follow(Behaviour):
    hero: Knight

    def late_update(self, dt):
        head = self.hero.transform.position + UP * 2
        back = glm.normalize(UP * 0.3 - self.hero.heading)
        hit = self.app[Physics].raycast(head, back, 8, layers="Level")
        self.transform.position = head + back * (hit.distance - 0.2 if hit else 8)
        self.transform.look_at(head)


class Hud(Behaviour):
    def __init__(self, hero):
        self.hero = hero

    def awake(self):
        self.labels = [Text(size=12) for _ in range(5)]
        for row, label in enumerate(self.labels):
            self.world.spawn(RectTransform.top_left((4, -4 - 14 * row), (150, 14)), label, parent=self.entity)

    def late_update(self, dt):
        now, hero = self.app.time.elapsed, self.hero
        values = now, now * 250, hero.health * 100, hero.speed, hero.transform.position.x
        for label, name, value in zip(self.labels, ("Time", "Score", "Health", "Speed", "X"), values, strict=True):
            label.text = f"{name} {value:.3f}"


def box(x, y, z):
    return RigidBody.static(Collider.cube(x, y, z, offset=(0, y / 2, 0)))


def build_hall(world):
    def piece(name, *components, **place):
        world.spawn(ModelInstance(art.PIECES[name]), *components, layer="Level", **place)

    world.spawn(box(40, 1, 40), position=(0, -1, 0), layer="Level")
    for x in range(-18, 19, 4):
        for z in range(-18, 19, 4):
            piece("floor_tile_large", position=(x, 0, z))
    for x in range(-12, 13, 8):
        for z in range(-12, 13, 8):
            piece("pillar", box(1.5, 4, 1.5), position=(x, 0, z))
    for side in range(4):
        turn = euler(yaw=90 * side)
        for x in range(-18, 19, 4):
            piece("wall", box(4, 4, 1), position=turn * vec3(x, 0, -20), rotation=turn)
        for x in range(-15, 16, 6):
            piece("torch_mounted", position=turn * vec3(x, 2.2, -19.5), rotation=turn)
            light = Light.point(color=(1, 0.7, 0.4), intensity=15, range=10, shadows=x in (-9, 9))
            fire = [(1, 0.5, 0.1, 1), (1, 0.5, 0.1, 0)]
            flame = ParticleSystem(
                Emitter.cone(20), rate=25, lifetime=0.5, speed=1.2, size=0.35, additive=True, colors=fire
            )
            world.spawn(light, flame, position=turn * vec3(x, 3.1, -19))


def spawn_knight(world, number, camera, script=Knight):
    row, column = divmod((number * 229 + 181) % 370, 10)  # Scattered over a grid that misses the pillars.
    capsule = CharacterController(height=2, diameter=0.8, offset=(0, 1, 0))
    return world.spawn(capsule, script(number, camera), position=(4 * column - 18, 0.05, row - 18))[Knight]


def build(app, count, script=Knight):
    world, follow = app.world, Follow()
    app[Environment].ambient_color, app[Environment].clear_color = (0.5, 0.5, 0.5), (0, 0, 0)
    build_hall(world)
    camera = world.spawn(Camera.perspective(60, 0.1, 100), follow).transform
    follow.hero, *_ = [spawn_knight(world, number, camera, script) for number in range(count)]
    world.spawn(Canvas.overlay(), Hud(follow.hero))
