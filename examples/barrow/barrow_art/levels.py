"""Builds each level in an app, and saves it with its navigation mesh and its map.

What fights or can be picked up is only marked here, by an entity with the tag "Spawn" and its kind for a name.
"""

from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from ancon import UP, AnyArray, App, Component, Entity, Vec3Like, euler, vec3
from ancon_audio import Reverb, ReverbZone
from ancon_models import Model, ModelInstance
from ancon_nav import Navigation
from ancon_physics import Collider, RigidBody
from ancon_save import Prefab, Saves
from ancon_scene import (
    Bloom,
    ColorGrading,
    Emitter,
    HeightFog,
    Light,
    Mesh,
    ParticleSystem,
    PostVolume,
    Skybox,
    StandardMaterial,
    Texture,
    Vignette,
)
from ancon_terrain import Heightmap, Scatter, Terrain, TerrainLayer
from barrow_art.props import CELL

FIRE, GHOST_FIRE = ("#ffe9a0", "#ff8a28", "#ff301000"), ("#d0fff0", "#20e0b0", "#0060ff00")
WOOD_SIDE, MAP_SIDE = 256, 96  # Metres: the terrain, and the part of either level that its map shows.

# "#" is rock, "t" rock with a torch, and "b" with a banner. "f" and "g" are braziers, "," bones and "@" the entrance.
PLAN = [
    "###b#t#b#t#b###",
    "##g....T....g##",
    "##..I.....I..##",
    "#t.....K.....t#",
    "##.w.......w.##",
    "##..I..,..I..##",
    "##g.w.....w.g##",
    "#######D#######",
    "#######.#######",
    "#t##b#t.t#b##t#",
    "#$.#g.....g#.k#",
    "#w.#wI...Iw#.B#",
    "t.w..w...w..w.t",
    "#=.#w,.f.,w#.=#",
    "#w.#.w...w.#.w#",
    "t.B#.I...I.#w.t",
    "#e.#w..B..w#.p#",
    "#$o#f.....f#$o#",
    "######t.t######",
    "#######.#######",
    "###b#t#.#t#b###",
    "##=.w...,.w.=##",
    "#t..w.f.f.w..t#",
    "##=.,w...w..=##",
    "##op.......eo##",
    "######t.t######",
    "######...######",
    "######.@.######",
    "######,..######",
    "###############",
]
SPAWNS = {"w": "wight", "B": "brute", "K": "king", "p": "potion", "e": "ember", "$": "gold", "k": "key", "D": "door"}
FURNITURE = {
    "I": ("pillar", 1.1, 3, 1.1),
    "=": ("tomb", 1.3, 1.1, 2.5),
    "o": ("barrels", 1.8, 1.1, 1.8),
    "T": ("throne", 2.8, 3, 2.4),
}
SOLID = "#tb"


class Builder:
    """The camera keeps out of the layer "Level", and goes through "Props"."""

    def __init__(self, app: App) -> None:
        self.app, self.world, self.random = app, app.world, np.random.default_rng(7)
        self.root = app.world.spawn("Level")

    def add(self, name: str, at: Vec3Like, *parts: Component, yaw: float = 0, layer: str = "Level") -> Entity:
        place = np.round(tuple(at), 2).tolist()
        return self.world.spawn(name, *parts, parent=self.root, position=place, rotation=euler(yaw=yaw), layer=layer)

    def model(self, name: str, at: Vec3Like, *parts: Component, yaw: float = 0, shadows: bool = True) -> Entity:
        return self.add(name, at, ModelInstance(f"models/{name}.glb", cast_shadows=shadows), *parts, yaw=yaw)

    def mark(self, kind: str, at: Vec3Like) -> None:
        self.add(kind, at, yaw=0 if kind == "door" else 180).tag = "Spawn"

    def fire(self, at: vec3, size: float, *, ghostly: bool = False, shadows: bool = False, out: Vec3Like = UP) -> None:
        """Its light stands a little way `out`, or a wall behind it would burn white."""
        flames = ParticleSystem(
            Emitter.cone(12, 0.25 * size), rate=30, lifetime=(0.4, 0.7), speed=(0.5, 1.3 * size**0.5)
        )
        flames.colors, flames.size, flames.sizes = GHOST_FIRE if ghostly else FIRE, 0.42 * size, (1, 0.15)
        flames.additive, flames.intensity = True, 2.5
        self.add("Flames", at, flames)
        color = "#38ffd0" if ghostly else "#ffa552"
        self.add(
            "Firelight",
            at + vec3(*out) * 0.9,
            Light.point(color=color, intensity=14 * size**2 + 6, range=8 + 3 * size, shadows=shadows),
        )

    def brazier(self, at: vec3, *, ghostly: bool = False, shadows: bool = False) -> None:
        self.model("ghost_brazier" if ghostly else "brazier", at, solid(0.9, 1.2, 0.9), shadows=False).layer = "Props"
        self.fire(at + UP * 1.25, 2, ghostly=ghostly, shadows=shadows)

    def save(self, folder: Path, name: str, picture: Image.Image) -> None:
        self.app[Saves].save(folder / f"levels/{name}.json", skip=[self.app[Navigation]])
        (folder / f"levels/{name}.json.bak").unlink(missing_ok=True)
        self.app[Navigation].bake(
            radius=0.45,
            bounds=((-48, -2, -48), (48, 24 if name == "wood" else 3, 48)),
            cell_size=0.4 if name == "wood" else 0.25,
        )
        mesh = self.app[Navigation].mesh
        assert mesh is not None
        mesh.save(folder / f"levels/{name}.navmesh")
        picture.save(folder / f"levels/{name}.png", optimize=True)


def solid(x: float, y: float, z: float) -> RigidBody:
    return RigidBody.static(Collider.cube(x, y, z, offset=(0, y / 2, 0)))


def noise(side: int, waves: float, seed: int) -> AnyArray:
    """Smooth, with about so many waves across."""
    frequencies = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) * side / waves
    white = np.random.default_rng(seed).normal(size=(side, side))
    values = np.fft.irfft2(np.fft.rfft2(white) * frequencies * np.exp(-(frequencies**2)), (side, side))
    return np.asarray(values / values.std())


def ramp(values: AnyArray, start: float, end: float) -> AnyArray:
    part = ((values - start) / (end - start)).clip(0, 1)
    return np.asarray(part * part * (3 - 2 * part))


def trail(z: AnyArray | float) -> AnyArray:
    """The path's x."""
    return np.asarray(7 * np.sin((np.maximum(z, -30) + 30) / 13) * ramp(np.asarray(z), -32, -10))


def ground(side: int) -> tuple[AnyArray, AnyArray, AnyArray, AnyArray]:
    """Each sample's z, its metres from the path and from the clearing, and its height."""
    z, x = np.meshgrid(*[np.linspace(-WOOD_SIDE / 2, WOOD_SIDE / 2, side)] * 2, indexing="ij")
    aside = np.hypot(x - trail(z), np.maximum(np.abs(z - 4) - 44, 0))
    hills = ramp(aside, 8, 110) * (28 + 8 * noise(side, 4, 1)) + ramp(aside, 2, 14) * 0.55 * noise(side, 14, 2)
    mound = 10 * ramp(np.hypot(x / 1.5, z + 56), 16.5, 9) + 0.8 * np.cos(z / 11)
    return z, aside, np.hypot(x - trail(-2.0), z + 2), 10 + hills + mound


def tuft(foot: str, tip: str, blades: int, width: float) -> Mesh:
    """Blades with two faces each, lit as the ground is."""
    random = np.random.default_rng(blades)
    feet = random.normal(0, 0.14, (blades, 3)) * (1, 0, 1)
    sides, tops = random.normal(0, width, (blades, 3)) * (1, 0, 1), feet * 1.8
    tops[:, 1], corners = random.uniform(0.22, 0.5, blades), np.arange(3 * blades).reshape(-1, 3)
    colors = [[int(color[n : n + 2], 16) / 255 for n in (1, 3, 5)] for color in (foot, foot, tip)] * blades
    points = np.stack((feet - sides, feet + sides, tops), 1).reshape(-1, 3).round(3)
    return Mesh(points, np.concatenate((corners, corners[:, ::-1])), normals=[(0, 1, 0)] * 3 * blades, colors=colors)


def wood(app: App, folder: Path) -> None:
    build = Builder(app)
    Image.fromarray((ground(129)[3] / 80 * 1024).round().astype(np.uint16) * 64).save(folder / "levels/heights.png")
    z, aside, clearing, _ = ground(256)
    path = np.maximum(ramp(aside + 0.35 * noise(256, 50, 3), 2.4, 1.2), ramp(clearing + 0.5 * noise(256, 50, 3), 5, 3))
    forest = ramp(aside, 7, 11) * ramp(clearing, 11, 14) * ramp(np.hypot(aside / 1.2, z + 46), 14, 19)
    paints = np.dstack((path, forest, (1 - path) ** 3))
    Image.fromarray((paints * 15).round().astype(np.uint8) * 17).save(folder / "levels/paints.png", optimize=True)

    blend = app.assets.load("levels/paints.png", Texture, srgb=False)
    layers = [
        TerrainLayer(color="#6f8a2e"),
        TerrainLayer(color="#7f7428", channel="g"),
        TerrainLayer(color="#b08a5a", channel="r"),
        TerrainLayer(color="#4f6630", slope_range=(35, None)),
    ]
    terrain = Terrain(
        app.assets.load("levels/heights.png", Heightmap, height=80), size=WOOD_SIDE, layers=layers, blend_map=blend
    )
    land = build.add("Terrain", (0, 0, 0), terrain)

    def at(across: float, along: float) -> vec3:
        x = float(trail(along)) + across
        return vec3(x, terrain.height_at(x, along), along)

    for seed, (name, density) in enumerate((("maple", 0.008), ("birch", 0.008), ("pine", 0.012), ("rock", 0.008))):
        mesh = app.assets.load(f"models/{name}.glb", Model).nodes["Body"].parts[0][0]
        plants = Scatter(
            mesh, StandardMaterial(roughness=1), density=density, max_distance=220, seed=seed, scale=(0.9, 1.6)
        )
        plants.density_map, plants.channel = blend, "g"
        for x, y, along in land.add(plants).matrices(0, 0, radius=52)[:, :3, 3].tolist():
            if abs(x) < 22 and abs(along) < 46:
                build.add("Trunk", (x, y - 1, along), solid(0.8, 2 if name == "rock" else 5, 0.8), layer="Props")
    for seed, (mesh, density) in enumerate(
        ((tuft("#55702a", "#c2c656", 9, 0.022), 7), (tuft("#4a6a30", "#c58aff", 4, 0.05), 0.35))
    ):
        land.add(
            Scatter(
                mesh,
                density=density,
                max_distance=38,
                seed=9 + seed,
                sway=0.3,
                cast_shadows=False,
                density_map=blend,
                channel="b",
            )
        )
    for side in (-1, 1):  # Nobody leaves the valley.
        build.add("Bound", (22 * side, 0, 0), solid(1, 40, 96), layer="Props")
        build.add("Bound", (0, 0, 45 * side), solid(46, 40, 1), layer="Props")
        build.brazier(at(4.2 * side, -35.5), ghostly=True)
        build.add("Jamb", at(3.9 * side, -40) - UP, solid(4, 7, 2.6))

    build.model("gate", at(0, -39.5), RigidBody.static(Collider.cube(4, 12, 1, offset=(0, 0, -1.2))))
    for turn in (35, 80, 130, 215, 265, 310):
        way = euler(yaw=turn) * vec3(0, 0, 8.5)
        x, along = at(0, -2).x + way.x, way.z - 2
        build.model("menhir", (x, terrain.height_at(x, along), along), solid(1.3, 3, 0.9), yaw=turn).layer = "Props"
    build.brazier(at(-3, 30))
    for kind, across, along in (
        ("wight", 0, 10),
        ("wight", -3, -3),
        ("wight", 3, -4),
        ("wight", 0, -6),
        ("brute", 0, -30),
        ("wight", -3.5, -29),
        ("wight", 3.5, -29),
        ("potion", 0, -2),
        ("ember", 0, -18),
        ("gold", 0, 24),
        ("gold", 0, 21),
    ):
        build.mark(kind, at(across, along))
    build.add("Entrance", at(0, 34))
    build.add("Exit", at(0, -39))

    sun = build.add("Sun", (0, 0, 0), Light.directional(color="#ffd29a", intensity=6.5, shadows=True))
    sun.transform.rotation = euler(pitch=-33, yaw=-62)
    build.add("Sky", (0, 0, 0), Skybox(zenith_color="#4f7fd0", horizon_color="#ffd0a8", lighting=1.5))
    build.add(
        "Mist", (0, 10, 0), HeightFog(0.005, falloff=22, color="#ffe6d0", ambient=0.45, sunlight=0.6, shafts=True)
    )
    build.add("Look", (0, 0, 0), PostVolume(Bloom(threshold=1.2), ColorGrading(saturation=1.1), Vignette(0.4)))
    leaves = ParticleSystem(
        Emitter.box((40, 8, 90)), rate=40, lifetime=8, speed=0.2, gravity=(0.5, -0.5, 0), drag=1, size=0.09
    )
    leaves.colors, leaves.intensity = ("#ffb03000", "#ffb030", "#ff8030", "#ff803000"), 2
    build.add("Leaves", (0, 15, 0), leaves)

    part = slice(128 - MAP_SIDE // 2, 128 + MAP_SIDE // 2)
    colors = (110, 140, 70) + path[..., None] * (105, 45, 60) - forest[..., None] * (62, 62, 25)
    build.save(folder, "wood", Image.fromarray(colors[part, part].clip(0, 255).astype(np.uint8)))


def barrow(app: App, folder: Path) -> None:
    build, picture = Builder(app), np.zeros((MAP_SIDE, MAP_SIDE, 4), np.uint8)

    def middle(row: float, column: float) -> vec3:
        return vec3(column - (len(PLAN[0]) - 1) / 2, 0, row - (len(PLAN) - 1) / 2) * CELL

    build.add("Floor", (0, -1, 0), solid(len(PLAN[0]) * CELL, 1, len(PLAN) * CELL))
    for row, line in enumerate(PLAN):
        for is_solid, run in groupby(range(len(line)), lambda column: line[column] in SOLID):  # noqa: B023
            if is_solid and (columns := list(run)):
                rock = solid(len(columns) * CELL + 0.2, 4, CELL + 0.2)
                build.add("Rock", middle(row, sum(columns) / len(columns)), rock, layer="Props")
        for column, cell in enumerate(line):
            if cell in SOLID:
                continue
            at = middle(row, column)
            left, top = (round(side + MAP_SIDE / 2 - 1.4) for side in (at.x, at.z))
            picture[top : top + 3, left : left + 3] = (255, 194, 71, 255) if cell == "D" else (126, 122, 150, 255)
            build.model("floor", at, yaw=90 * int(build.random.integers(4)), shadows=False)
            for yaw, (down, right) in ((0, (-1, 0)), (90, (0, -1)), (180, (1, 0)), (270, (0, 1))):
                beyond, out = PLAN[row + down][column + right], vec3(right, 0, down)
                if beyond in SOLID:
                    build.model("wall", at + out * CELL / 2, yaw=yaw)
                if beyond == "b":
                    build.model("banner", at + out * CELL / 2, yaw=yaw, shadows=False)
                if beyond == "t" and (
                    right or (PLAN[row + down][column - 1] in SOLID and PLAN[row + down][column + 1] in SOLID)
                ):
                    build.model("torch", at + out * (CELL / 2 - 0.45) + UP * 2.7, yaw=yaw, shadows=False)
                    build.fire(at + out * (CELL / 2 - 0.45) + UP * 2.7, 1, out=-out)
            if cell in SPAWNS:
                build.mark(SPAWNS[cell], at)
            elif cell in FURNITURE:
                name, *size = FURNITURE[cell]
                build.model(name, at, solid(*size)).layer = "Props"
            elif cell in "fg":
                build.brazier(at, ghostly=cell == "g", shadows=cell == "f" and column in (6, 7, 8))
            elif cell == ",":
                build.model("bones", at, yaw=50 * row, shadows=False)
            elif cell == "@":
                build.add("Entrance", at)
    night = Skybox(zenith_color="#000000", horizon_color="#000000", ground_color="#000000", intensity=0)
    build.add("Dark", (0, 0, 0), night, ReverbZone(Reverb.cave(), (200, 100, 200)))
    for yaw, intensity in ((30, 1.1), (200, 0.45)):  # A cold fill, so that nothing is lost in the dark.
        fill = build.add("Fill", (0, 0, 0), Light.directional(color="#7d98ff", intensity=intensity))
        fill.transform.rotation = euler(pitch=-50, yaw=yaw)
    build.add("Look", (0, 0, 0), PostVolume(Bloom(threshold=1, intensity=0.7), Vignette(0.6)))
    build.save(folder, "barrow", Image.fromarray(picture).resize((MAP_SIDE * 2,) * 2, Image.Resampling.NEAREST))


def sparks(app: App, folder: Path) -> None:
    """One prefab, with a particle system for each kind of burst."""
    root = app.world.spawn("Sparks")
    kinds = {
        "hit": (GHOST_FIRE, 9, 0.09, 0.45),
        "hurt": (("#ffb0a0", "#ff203000"), 7, 0.09, 0.4),
        "fall": (GHOST_FIRE, 3, 0.14, 1.2),
        "ember": (FIRE, 22, 0.16, 0.7),
        "potion": (("#ffc0d0", "#ff2f5500"), 3, 0.14, 0.9),
        "cheer": (FIRE, 10, 0.12, 3),
    }
    for name, (colors, speed, size, lifetime) in kinds.items():
        burst = ParticleSystem(
            Emitter.sphere(), rate=0, drag=3, additive=True, intensity=4, stretch=0.03, sizes=(1, 0.3)
        )
        burst.colors, burst.speed, burst.size, burst.lifetime = colors, (speed / 3, speed), size, lifetime
        app.world.spawn(f"{name} sparks", burst, parent=root)
    Prefab(root).save(folder / "sparks.json")


def write_all(folder: Path) -> None:
    for write in (wood, barrow, sparks):
        with App(
            headless=True, plugins=["models", "physics", "terrain", "nav", "audio", "save"], assets=folder, seed=1
        ) as app:
            write(app, folder.resolve())
