"""Baking, paths and crowds, beside Recast and Detour: navigation.py [--quick] [LEVEL ...]. Figures are CPU time.

Recast needs g++ and Debian's librecast-dev, and is left out without them. Both sides get the same triangles, cells,
starts and goals. Bakes and paths are the least of five runs; a crowd is the mean of its first 300 steps, which include
finding its paths. Ancon's step is a whole frame of an app, with its transforms written.
"""

import json
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from ancon import App, euler, kernel, vec3
from ancon_nav import NavAgent, Navigation, NavObstacle
from ancon_scene import Mesh, MeshRenderer

SETTINGS = {"radius": 0.6, "height": 2.0, "step_height": 0.4, "slope_limit": 45.0, "cell_size": 0.3}
QUICK = "--quick" in sys.argv
PAIRS, STEPS, CROWDS = (20, 2, (2, 20)) if QUICK else (1000, 300, (100, 1000))


def pillars():
    """40 m square, with 25 pillars. Each box is a position, a size and a yaw."""
    return 40, [((x, 1.5, z), (2, 3, 2), 0) for x, z in product(range(-14, 15, 7), repeat=2)]


def ruins():
    """80 m square, with 120 walls at any angle, which is the worst for polygons that follow the cells."""
    walls = np.random.default_rng(1).uniform((-37, -37, 2, 0), (37, 37, 8, 180), (120, 4))
    return 80, [((x, 1.5, z), (0.6, 3, length), yaw) for x, z, length, yaw in walls.tolist()]


def build(level):
    app, (side, boxes) = App(headless=True, plugins=["nav"], seed=1), level()
    root = app.world.spawn()
    for position, size, yaw in [((0, -0.5, 0), (side, 1, side), 0), *boxes]:
        app.world.spawn(
            MeshRenderer(Mesh.cube()), parent=root, position=position, scale=size, rotation=euler(0, yaw, 0)
        )
    return app, root


def least(work, runs=5):
    times = []
    for _ in range(1 if QUICK else runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def crowd(level, mesh, pairs):
    app, _ = build(level)
    with app:
        app[Navigation].mesh = mesh
        for start, goal in pairs:
            app.world.spawn(NavAgent(3, radius=0.3, height=2, acceleration=8, destination=goal), position=start)
        return least(lambda: [app.step(1 / 60) for _ in range(STEPS)], runs=1) / STEPS


def recast(root, pairs, folder):
    program, data, source = folder / "recast", folder / "level", Path(__file__).parent / "peers" / "recast.cpp"
    command = ["g++", "-O2", "-I/usr/include/recastnavigation", source, "-o", program]
    try:
        if not program.exists():
            subprocess.run([*command, "-lRecast", "-lDetour", "-lDetourCrowd"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    cube, matrices = Mesh.cube(), [np.array(box.transform.world_matrix) for box in root.children]
    corners = np.concatenate([(cube.positions @ one[:3, :3].T + one[:3, 3])[cube.indices] for one in matrices])
    header = *SETTINGS.values(), len(corners), len(pairs)
    np.concatenate((header, corners, np.array(pairs)), axis=None).astype(np.float32).tofile(data)
    return json.loads(subprocess.check_output([program, data, str(CROWDS[0]), str(STEPS)]))


def measure(level, folder):
    app, root = build(level)
    with app:
        navigation = app[Navigation]
        ours = {"bake": least(lambda: navigation.bake(**SETTINGS, meshes=root) and navigation.nearest(vec3()))}
        mesh, pairs = navigation.mesh, [(navigation.random_point(), navigation.random_point()) for _ in range(PAIRS)]
        paths = []
        ours["path"] = least(
            lambda: paths.extend(navigation.path(*pair) for pair in pairs), 1 if kernel.reason_unused() else 5
        )
        ours["path"] /= PAIRS
        ours["crowd"], many = (crowd(level, mesh, pairs[:count]) for count in CROWDS)
        theirs = recast(root, pairs, folder)

        def drop_crate():
            app.world.spawn(NavObstacle(), position=navigation.random_point() + vec3(0, 0.5, 0))
            navigation.nearest(vec3())

        rebake = least(lambda: navigation.rebake((3, 0, 3), 1) and navigation.nearest(vec3()))
        print(f"{level.__name__}: {mesh.polygon_count:,} polygons")
        for name, title in (("bake", "A bake"), ("path", "A path"), ("crowd", f"{CROWDS[0]} agents")):
            beside = f"; Recast {theirs[name] * 1e3:.4f} ms: {ours[name] / theirs[name]:.2f}x" if theirs else ""
            print(f"  {title}: {ours[name] * 1e3:.4f} ms{beside}")
        print(f"  {CROWDS[1]:,} agents: {many * 1e3:.3f} ms, {many / ours['crowd']:.1f}x {CROWDS[0]}")
        print(f"  One tile again: {rebake * 1e3:.2f} ms. An obstacle: {least(drop_crate) * 1e3:.2f} ms")
    if theirs:
        both = [(path.length, length) for path, length in zip(paths, theirs["lengths"], strict=False) if length]
        mine, peer = np.array(both).T
        ratios = mine / peer
        print(
            f"  Lengths of {len(both)} paths against Recast's: {mine.sum() / peer.sum():.3f} in all, "
            f"{np.median(ratios):.3f} at the median, {ratios.min():.3f} to {ratios.max():.3f}; "
            f"{(ratios > 1.05).sum()} are over 1.05"
        )


if __name__ == "__main__":
    print(kernel.reason_unused() or "The kernel is in use.")
    with tempfile.TemporaryDirectory() as scratch:
        for level in (pillars, ruins):
            if level.__name__ in sys.argv or len(sys.argv) == 1 + QUICK:
                measure(level, Path(scratch))
