"""A shrine at sundown, made from the engine's shapes and a few arrays. Right-drag to look, and fly with WASD."""

import math
from dataclasses import dataclass

import numpy as np

from ancon import UP, App, Behaviour, euler
from ancon_render import RenderSettings
from ancon_scene import (
    Bloom,
    Camera,
    Environment,
    FreeFly,
    Light,
    Mesh,
    MeshRenderer,
    PostVolume,
    ReflectionProbe,
    Skybox,
    StandardMaterial,
    Texture,
    Tonemap,
)


@dataclass
class Spinner(Behaviour):
    speed: float

    def update(self, dt: float) -> None:
        self.transform.rotate(UP, self.speed * dt)


def around(degrees, radius, height):
    return radius * math.sin(math.radians(degrees)), height, radius * math.cos(math.radians(degrees))


def ground_height(x, z):
    hills = np.sin(x / 17) * np.cos(z / 13) * 3 + np.sin(x / 47 + 1) * np.sin(z / 41 + 2) * 9 + np.hypot(x, z) / 14
    return hills * np.clip((np.hypot(x, z) - 18) / 60, 0, 1) - 0.9


def build_land(world, random):
    grid = Mesh.plane(segments=120)
    x, _, z = grid.positions.T * 400
    grass = np.array((0.33, 0.45, 0.2)) + random.normal(0, 0.012, (len(x), 3)) + np.sin(x / 9 + z / 7)[:, None] * 0.025
    land = Mesh(np.column_stack((x, ground_height(x, z), z)), grid.indices, colors=grass)
    world.spawn("Land", MeshRenderer(land, StandardMaterial(roughness=1)))

    count = 900
    turn, reach, size = random.uniform(0, 2 * np.pi, count), random.uniform(30, 170, count), random.uniform(2, 4, count)
    x, z = reach * np.sin(turn), reach * np.cos(turn)
    needles = MeshRenderer(Mesh.cone(segments=7), StandardMaterial(color=(0.13, 0.3, 0.17), roughness=1))
    for rise, width in ((0.6, 1.1), (1.2, 0.85), (1.75, 0.55)):
        positions = np.column_stack((x, ground_height(x, z) + rise * size, z))
        world.spawn_many(count, needles, positions=positions, scales=np.outer(size, (width, 1.2, width)))


def build_shrine(world):
    stone = StandardMaterial(color=(0.86, 0.8, 0.7), roughness=0.8)
    drum, block = Mesh.cylinder(segments=64), Mesh.cube()
    for step in range(3):
        width = 17 - 1.4 * step
        world.spawn("Step", MeshRenderer(drum, stone), position=(0, 0.3 * step - 0.76, 0), scale=(width, 0.3, width))

    down, across = np.mgrid[-1:1:1024j, -1:1:1024j]
    dark = (np.floor(np.hypot(across, down) * 7) + np.floor(np.arctan2(down, across) / np.pi * 12 + 1e-9)) % 2
    tiles = Texture(np.where(dark[..., None], (40, 62, 78), (205, 195, 178)).astype(np.uint8))
    world.spawn("Floor", MeshRenderer(drum, StandardMaterial(color_map=tiles, roughness=0.15)), scale=(11, 0.02, 11))

    for degrees in range(75, 300, 30):  # Each column carries its lintels on a bracket: an ancon.
        column = world.spawn("Column", position=around(degrees, 6.2, 0), rotation=euler(yaw=degrees))
        for mesh, height, size in (
            (block, 0.15, (0.95, 0.3, 0.95)),
            (drum, 2.3, (0.6, 4, 0.6)),
            (block, 4.4, (0.85, 0.25, 0.75)),
            (block, 4.65, (1.5, 0.25, 0.8)),
        ):
            world.spawn(MeshRenderer(mesh, stone), parent=column, position=(0, height, 0), scale=size)
        if degrees > 75:
            pose = {"position": around(degrees - 15, 6, 5.02), "rotation": euler(yaw=degrees - 15)}
            world.spawn("Lintel", MeshRenderer(block, stone), scale=(3.4, 0.5, 0.7), **pose)


def build_orrery(world, random):
    gold = StandardMaterial(color=(1, 0.8, 0.45), metallic=1, roughness=0.3)
    chrome = StandardMaterial(color=(0.95, 0.95, 0.95), metallic=1, roughness=0.03)
    world.spawn("Stand", MeshRenderer(Mesh.cone(), gold), position=(0, 0.6, 0), scale=1.2)
    world.spawn("Globe", MeshRenderer(Mesh.sphere(segments=64), chrome), position=(0, 2.2, 0), scale=2)
    world.spawn("Probe", ReflectionProbe.on_start(256, size=(12, 9, 12)), position=(0, 2.2, 0))

    tilt = world.spawn("Rings", position=(0, 2.2, 0), rotation=euler(pitch=16, roll=14))
    ring = world.spawn(Spinner(12), parent=tilt)
    places = [around(random.uniform(0, 360), random.uniform(1.6, 2.5), random.normal(0, 0.03)) for _ in range(1500)]
    world.spawn_many(len(places), MeshRenderer(Mesh.cube(), gold), parent=ring, positions=places, scales=0.045)

    wheel = world.spawn("Lanterns", Spinner(-20))
    for degrees, color in ((40, (1, 0.45, 0.15)), (160, (0.2, 0.7, 1)), (290, (1, 0.25, 0.5))):
        glow = StandardMaterial(color=(0, 0, 0), emissive=color, emissive_intensity=14)
        lantern = MeshRenderer(Mesh.sphere(), glow, cast_shadows=False)
        light = Light.point(color=color, intensity=7, range=9)
        world.spawn(lantern, light, parent=wheel, position=around(degrees, 3.8, 0.9), scale=0.3)


app = App("Ancon", plugins=["render"], settings=[RenderSettings(msaa=4)], seed=3)
world = app.world
app[Environment].fog_near, app[Environment].fog_far = 25, 260
world.spawn("Sky", Skybox())
sun = world.spawn("Sun", Light.directional(color=(1, 0.82, 0.62), intensity=4, shadows=True), position=(-9, 3.6, 5))
sun.transform.look_at((0, 0, 0))
world.spawn("Post", PostVolume(Bloom(intensity=0.35), Tonemap.aces(exposure=0.9)))
world.spawn("Camera", Camera.perspective(fov=45), FreeFly(), position=(4, 2.9, 11.5)).transform.look_at((0, 2.1, 0))
build_land(world, app.random)
build_shrine(world)
build_orrery(world, app.random)
app.run()
