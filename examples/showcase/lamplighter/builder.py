"""The pieces that the course is made of. What never changes is `Unsaved`, and a checkpoint holds the rest."""

from itertools import product

import numpy as np
from pyglm import glm

from ancon import DOWN, FORWARD, LEFT, RIGHT, UP, App, Component, Entity, Vec3Like, euler, vec3
from ancon_audio import AudioSource
from ancon_models import ModelInstance
from ancon_physics import Collider, Joint, RigidBody
from ancon_save import Unsaved
from ancon_scene import Emitter, Light, ParticleSystem
from lamplighter.effects import FIRE, LAMPLIGHT, UNMIRRORED
from lamplighter.things import Crab, Escapement, Hazard, Lamp, Scuttle, Shuttle, Sign, Spark, Twirl

DECK = Collider.cube(3, 0.4, 3, offset=(0, -0.2, 0))
PLANK = 0.8  # Metres of bridge.
CHAIN = 4.5  # Metres from a mine to its pivot.
SWING = 7.0  # A mine's metres a second at the bottom.


def model(name: str, *, shadows: bool = True) -> ModelInstance:
    return ModelInstance(f"models/{name}.glb", cast_shadows=shadows)


def hum(name: str, volume: float) -> AudioSource:
    source = AudioSource(f"sounds/{name}.ogg", volume=volume, loop=True, play_on_start=True)
    source.spatial, source.min_distance, source.max_distance = True, 4, 20
    return source


def sensor(diameter: float) -> RigidBody:
    return RigidBody.static(Collider.sphere(diameter, sensor=True))


class Builder:
    def __init__(self, app: App) -> None:
        self.world, self.random = app.world, np.random.default_rng(4)
        self.land = app.world.spawn("Land", Unsaved())

    def fixed(self, at: Vec3Like, *parts: Component, yaw: float = 0, scale: Vec3Like | float = 1) -> Entity:
        pose = euler(yaw=yaw)
        return self.world.spawn(*parts, parent=self.land, position=at, rotation=pose, scale=scale, layer="Land")

    def post(self, top: vec3, thickness: float = 1) -> None:
        self.fixed((top.x, 0, top.z), model("post"), scale=(thickness, top.y, thickness))

    def island(self, at: Vec3Like, width: float, *, trees: int = 0, spark: bool = False, hint: str = "") -> None:
        top, yaw = vec3(*at), self.random.uniform(0, 360)
        self.fixed(top, RigidBody.static(Collider.cylinder(top.y, width, offset=DOWN * top.y / 2)))
        self.fixed(top, model("turf"), yaw=yaw, scale=(width, 1, width))
        self.fixed((top.x, 0, top.z), model("rock"), yaw=yaw, scale=(width, top.y - 0.3, width))
        for number in range(trees):  # On the side that is away from the middle of the course, and so out of the way.
            way = euler(yaw=32 * number - 10 + self.random.uniform(-8, 8)) * RIGHT * (1 if top.x >= 0 else -1)
            hull = RigidBody.static(Collider.convex())
            self.fixed(top + way * (width / 2 - 1), model("pine"), hull, scale=self.random.uniform(0.8, 1.3))
        for _ in range(round(width**2 / 5) + 2):
            way = euler(yaw=self.random.uniform(0, 360)) * RIGHT * self.random.uniform(0.25, 0.46) * width
            flower = model(self.random.choice(["thrift", "daisy"]), shadows=False)
            self.world.spawn(flower, parent=self.land, position=top + way, rotation=euler(yaw=yaw), layer=UNMIRRORED)
        if spark:
            self.spark(top)
        if hint:
            self.fixed(top, sensor(width), Sign(hint))

    def building(self, name: str, at: Vec3Like, yaw: float) -> None:
        self.fixed(at, model(name), RigidBody.static(Collider.trimesh()), yaw=yaw)

    def pier(self, start: Vec3Like, decks: int) -> None:
        for at in (vec3(*start) + RIGHT * 3 * number for number in range(decks)):
            self.fixed(at, model("raft"), RigidBody.static(DECK), scale=(1, 1, 0.7))
            self.post(at + DOWN * 0.2, thickness=2.5)

    def spark(self, at: vec3) -> None:
        spark = self.world.spawn("Spark", sensor(1.2), Spark(), position=at + UP * 0.8)
        self.world.spawn(model("spark", shadows=False), Twirl(), parent=spark)

    def sparks(self, first: Vec3Like, last: Vec3Like, count: int = 3, arc: float = 0) -> None:
        for part in np.linspace(0, 1, count).tolist():
            self.spark(glm.mix(vec3(*first), vec3(*last), part) + UP * arc * 4 * part * (1 - part))

    def lamp(self, at: Vec3Like, *, last: bool = False) -> None:
        fire = ParticleSystem(Emitter.cone(25, 0.1), lifetime=0.5, speed=(0.2, 0.8), size=0.35, sizes=(1, 0.2))
        fire.colors, fire.additive, fire.intensity = FIRE, True, 3
        flame = self.world.spawn("Flame", fire, hum("fire", 0.4), position=(0, 2.22, 0), active=False)
        self.world.spawn(Light.point(color="#ffa850", intensity=9, range=6), parent=flame, layer=LAMPLIGHT)
        post = Collider.cylinder(2.6, 0.3, offset=UP * 1.3)
        body = RigidBody.static(post, Collider.sphere(4, sensor=True))
        flame.set_parent(self.world.spawn("Lamp", model("lamp"), body, Lamp(flame, last), position=at))

    def crab(self, here: Vec3Like, there: Vec3Like) -> None:
        body = RigidBody.kinematic(Collider.cylinder(0.7, 1.1, offset=UP * 0.35, sensor=True))
        crab = self.world.spawn("Crab", body, Crab(), Shuttle(vec3(*here), vec3(*there), 4), position=here)
        self.world.spawn(model("crab"), Scuttle(), parent=crab)

    def raft(self, here: Vec3Like, there: Vec3Like) -> None:
        shuttle = Shuttle(vec3(*here), vec3(*there), seconds=8)
        self.world.spawn("Raft", model("raft"), RigidBody.kinematic(DECK), shuttle, position=here)

    def bridge(self, start: Vec3Like, planks: int) -> None:
        """Planks that are hinged end to end, in a curve that they can hang in."""
        plank, at, half = None, vec3(*start) + DOWN * 0.06, FORWARD * PLANK / 2
        for pitch in np.linspace(-14, 14, planks).tolist():
            turn = euler(pitch=pitch)
            body = RigidBody.dynamic(Collider.cube(2, 0.12, PLANK), mass=10, linear_damping=1, angular_damping=4)
            body.collides_with = "Default"  # Not with the land, which the ends are let into.
            hinge = Joint.revolute(plank, axis=RIGHT, anchor=-half)
            plank = self.world.spawn("Plank", model("plank"), body, hinge, position=at + turn * half, rotation=turn)
            at += turn * half * 2
        if plank:
            plank.add(Joint.revolute(axis=RIGHT, anchor=half))
        for end, side in product((vec3(*start), at), (LEFT, RIGHT)):
            self.fixed(end + side + DOWN * 0.3, model("post"), scale=(0.8, 1.3, 0.8))

    def mine(self, over: Vec3Like, swing: Vec3Like) -> None:
        at, way = vec3(*over) + UP * 0.9, vec3(*swing)
        horns = Collider.sphere(1.3, sensor=True)
        body = RigidBody.dynamic(horns, velocity=way * SWING, gravity_scale=1.6, can_sleep=False)
        pivot = Joint.revolute(axis=glm.cross(UP, way), anchor=UP * CHAIN)
        self.world.spawn("Mine", model("mine"), body, pivot, Hazard(), Escapement(SWING), position=at)
        self.fixed(at + UP * CHAIN, model("gantry"), yaw=90 * way.z)
        for side in (-4.4, 4.4):
            self.post(at + UP * (CHAIN + 0.4) + way * side)

    def buoy(self, at: Vec3Like) -> None:
        """Its motor lifts it with less force than the keeper weighs."""
        hull = Collider.cylinder(0.8, 2.4, offset=DOWN * 0.4)
        body = RigidBody.dynamic(hull, mass=80, gravity_scale=0, linear_damping=3)
        lift = Joint.prismatic(axis=UP, limits=(-2, 0), motor_target=0, motor_speed=1, motor_force=200)
        self.world.spawn("Buoy", model("buoy"), body, lift, position=at)
        self.spark(vec3(*at))

    def boom(self, at: Vec3Like, speed: float) -> None:
        hub = vec3(*at) + UP * 0.45
        body = RigidBody.dynamic(Collider.cube(9, 0.25, 0.25, sensor=True), can_sleep=False)
        motor = Joint.revolute(axis=UP, motor_speed=speed)
        self.world.spawn("Boom", model("boom"), body, motor, Hazard(), hum("gears", 0.3), position=hub)
        self.fixed(hub, RigidBody.static(Collider.cylinder(1.4, 1)))
        for turn in range(0, 360, 90):
            self.spark(hub + euler(yaw=turn) * RIGHT * 3)
