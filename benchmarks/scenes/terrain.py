"""A flight at 60 m/s, 12 m over 4 km by 4 km of terrain, with sun shadows and `count` swaying plants of three kinds."""

import math

import numpy as np

from ancon import Behaviour, euler
from ancon_scene import Camera, Light, Mesh, StandardMaterial, Texture
from ancon_terrain import Scatter, Terrain, TerrainLayer

PLUGINS = ["render-gl"]
SIZE, SIDE = 4000, 4097
KINDS = [  # The share of the plants, the mesh's segments, the scale, and the distance to which they are drawn.
    (0.15, 16, (6, 12), 1000),
    (0.25, 8, (1, 3), 400),
    (0.6, 4, (0.4, 1), 150),
]


class Fly(Behaviour):
    def update(self, dt):
        turn = self.app.time.elapsed * 60 / 1200
        x, z = 1200 * math.sin(turn), 1200 * math.cos(turn)
        self.transform.position = x, self.world.single(Terrain).height_at(x, z) + 12, z
        self.transform.rotation = euler(pitch=-8, yaw=math.degrees(turn) - 90)


def hills():
    """Waves from 2 km long down to 4 m, each shorter one less high. It is one product of matrices."""
    random, metres = np.random.default_rng(1), np.linspace(0, SIZE, SIDE)[:, None]
    lengths, turns, phases = np.geomspace(2000, 4, 60), random.uniform(0, math.tau, 60), random.uniform(0, 9, 60)
    along_z, along_x = metres * math.tau * np.sin(turns) / lengths + phases, metres * math.tau * np.cos(turns) / lengths
    rows = np.hstack((np.sin(along_z), np.cos(along_z))) * np.tile(lengths * 0.014, 2)
    return rows.astype(np.float32) @ np.hstack((np.cos(along_x), np.sin(along_x))).T.astype(np.float32)


def build(app, count):
    grain, green = Texture(np.random.default_rng(1).uniform(0.6, 1, (256, 256))), StandardMaterial(color="#2f5a28")
    layers = [
        TerrainLayer(grain, color="#667f33"),
        TerrainLayer(grain, color="#7b7873", slope_range=(35, None)),
        TerrainLayer(grain, color="#f4f6fa", height_range=(70, None)),
    ]
    entity = app.world.spawn(Terrain(hills(), size=SIZE, layers=layers))
    for seed, (share, segments, scale, distance) in enumerate(KINDS):
        mesh, density = Mesh.cone(segments=segments), share * count / SIZE**2
        entity.add(Scatter(mesh, green, density=density, max_distance=distance, seed=seed, scale=scale, sway=0.1))
    app.world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=-25))
    app.world.spawn(Camera.perspective(60, 1, 6000), Fly())
