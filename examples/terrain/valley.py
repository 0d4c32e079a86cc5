"""Mountains from an array, painted by height and slope, with a forest, rocks and grass that have no entities."""

import numpy as np

from ancon import AnyArray, App, euler
from ancon_scene import Camera, Environment, FreeFly, Light, Mesh, MeshRenderer, Skybox, StandardMaterial, Texture
from ancon_terrain import Scatter, Terrain, TerrainLayer

random = np.random.default_rng(4)


def noise(side: int, waves: float) -> AnyArray:
    """Smooth noise that repeats at its edges, with about so many waves across."""
    frequencies = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) * side / waves
    values = np.fft.irfft2(np.fft.rfft2(random.normal(size=(side, side))) * frequencies * np.exp(-(frequencies**2)))
    return values / values.std()


def ridges(side: int, waves: float, octaves: int) -> AnyArray:
    """Each finer octave counts most on the crests of the one before."""
    total, weight = np.zeros((side, side)), np.ones((side, side))
    for octave in range(octaves):
        crests = (1 - np.abs(noise(side, waves * 2**octave)) / 2.5).clip(0) ** 2 * weight
        total, weight = total + crests * 0.42**octave, (crests * 1.8).clip(0.15, 1)
    return total / total.max()


def bumps(relief: AnyArray, depth: float) -> Texture:
    across, down = ((np.roll(relief, 1, axis) - np.roll(relief, -1, axis)) * depth for axis in (1, 0))
    return Texture((np.dstack((across, -down, relief * 0 + 1)).clip(-1, 1) + 1) / 2, srgb=False)


def pine() -> Mesh:
    """Ragged skirts, darker towards the trunk, which is the first of them."""
    turns, positions, colors = np.linspace(0, 2 * np.pi, 10, endpoint=False), [], []
    skirts = [(0.25, -0.5, 6), *((2.3 - 0.3 * n, 1.2 + 1.25 * n, 4 + 1.1 * n) for n in range(7))]
    for number, (width, low, top) in enumerate(skirts):
        spokes = width * np.tile((1, 0.6), 5) * random.uniform(0.85, 1.15, 10)
        hem = np.column_stack((spokes * np.cos(turns + number), low - spokes / 3, -spokes * np.sin(turns + number)))
        needles = [(0.1, 0.17, 0.1), *[(0.27, 0.39, 0.19), (0.14, 0.24, 0.13)] * 5]
        positions += [(0, top, 0), *hem]
        colors += needles if number else [(0.3, 0.22, 0.16)] * 11
    fan = np.array([(0, 1 + n, 1 + (n + 1) % 10) for n in range(10)])
    return Mesh(positions, np.concatenate([fan + 11 * n for n in range(len(skirts))]), colors=colors)


def tuft(tip: tuple[float, float, float], blades: int, width: float) -> Mesh:
    """Blades with two faces each, lit as the ground is."""
    feet = random.normal(0, 0.13, (blades, 3)) * (1, 0, 1)
    sides, tops = random.normal(0, width, (blades, 3)) * (1, 0, 1), feet * 2
    tops[:, 1] = random.uniform(0.2, 0.45, blades)
    corners = np.arange(3 * blades).reshape(-1, 3)
    positions, colors = np.stack((feet - sides, feet + sides, tops), 1), [(0.3, 0.4, 0.15)] * 2 + [tip]
    faces = np.concatenate((corners, corners[:, ::-1]))
    return Mesh(positions.reshape(-1, 3), faces, normals=[(0, 1, 0)] * 3 * blades, colors=colors * blades)


def boulder() -> Mesh:
    ball = Mesh.sphere(segments=8)
    lumpy = ball.positions * (1.3, 0.8, 1) + 0.09 * np.sin(ball.positions @ random.normal(0, 7, (3, 3)))
    return Mesh(lumpy[ball.indices].reshape(-1, 3))


# 2 km square: a lake in a bowl of mountains.
z, x = np.mgrid[-1000:1000:768j, -1000:1000:768j]
rim = np.tanh(np.hypot(x / 700, (z - 250) / 850) ** 2 + 0.03 * noise(768, 7))
heights = 330 * ridges(768, 1.7, 7) * rim**2 + 70 * rim - 7 + noise(768, 20) + 0.1 * noise(768, 120)
woods = Texture((noise(256, 14) + 0.5).clip(0, 1))

stone, turf = sum(noise(256, 2**n) / 1.35**n for n in range(1, 8)), noise(256, 8) / 2 + noise(256, 60)
grain, crags = Texture(0.85 + 0.09 * turf), bumps(stone, 0.5)
layers = [
    TerrainLayer(grain, color="#667f33", tile_size=7),
    TerrainLayer(grain, color="#445a2a", channel="r"),
    TerrainLayer(grain, color="#8b8352", height_range=(135, None), softness=25),
    TerrainLayer(grain, color="#b3a482", height_range=(None, 1), softness=0.8),
    TerrainLayer(
        Texture(0.7 + stone / 9), normal_map=crags, color="#7b7873", tile_size=90, slope_range=(36, None), softness=7
    ),
    TerrainLayer(
        color="#f4f6fa", roughness=0.6, height_range=(200, None), slope_range=(0, 54), softness=9, variation=0.3
    ),
]

app = App("Valley", size=(960, 540))
world = app.world
leaves, rock = StandardMaterial(roughness=1, double_sided=True), StandardMaterial(color="#85807a", roughness=0.9)
meadow = {"height_range": (1.1, 150), "slope_range": (0, 35)}
terrain = world.spawn(
    Terrain(heights, size=2000, layers=layers, blend_map=woods),
    Scatter(pine(), leaves, density=0.016, max_distance=1200, scale=(0.7, 1.6), density_map=woods, sway=0.02, **meadow),
    Scatter(boulder(), rock, density=0.004, max_distance=250, seed=1, scale=(0.4, 2.6), align=1),
    Scatter(
        tuft((0.6, 0.68, 0.3), 9, 0.012), density=7, max_distance=35, seed=2, sway=0.3, cast_shadows=False, **meadow
    ),
)[Terrain]
world.spawn("Lake", MeshRenderer(Mesh.plane(), StandardMaterial(color="#17414a", roughness=0.12)), scale=2000)

app[Environment].fog_near, app[Environment].fog_far = 60, 4500
world.spawn(Skybox())
world.spawn(Light.directional(color=(1, 0.92, 0.8), intensity=4, shadows=True), rotation=euler(pitch=-27, yaw=-70))
eye = (52, terrain.height_at(52, 545) + 3, 545)
world.spawn(Camera.perspective(55, far=4000), FreeFly(), position=eye, rotation=euler(pitch=1, yaw=5))
app.run()
