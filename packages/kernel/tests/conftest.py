"""Valid arguments for each of the kernel's array functions, at random."""

from functools import cache
from importlib import import_module

import numpy as np
import pytest

from ancon import App, euler, kernel
from ancon_nav import NavAgent, NavArea, Navigation, NavLink
from ancon_nav._crowd.crowd import Crowd
from ancon_scene import Mesh, MeshRenderer

for module in ("ancon_render._renderer", "ancon_render.device", "ancon_models", "ancon_physics._engine.simulation"):
    import_module(module)  # Which registers its twins.

F4 = np.float32


@cache
def nav_level():
    """Walls, a ramp to a second storey, an island, areas and links; and 24 agents in the midst of their paths."""
    with App(headless=True, plugins=["nav"], seed=1) as app:
        world, navigation = app.world, app[Navigation]
        boxes = [
            ((0, -0.5, 0), (20, 1, 20), (0, 0, 0)),
            ((-3, 1.2, 6), (8, 0.2, 3), (0, 0, 20)),
            ((4.6, 2.5, 6), (8, 0.2, 4), (0, 0, 0)),
            ((14, 0, 0), (4, 0.2, 4), (0, 0, 0)),
            ((0, 0, -14), (4, 0.2, 4), (0, 0, 0)),
            *(((x, 1, -3), (0.5, 2, 5), (0, yaw, 0)) for x, yaw in ((-6, 0), (-1, 30), (5, 110))),
        ]
        level = [world.spawn(MeshRenderer(Mesh.cube()), position=p, scale=s, rotation=euler(*r)) for p, s, r in boxes]
        navigation.bake(meshes=level)
        for x, cost in ((-5, 0.5), (0, 4), (5, np.inf)):
            world.spawn(NavArea(str(x), 3, cost=cost), position=(x, 0, 2))
        world.spawn(NavLink((4, 0, 0), two_way=False), position=(9, 0, 0))
        world.spawn(NavLink((0, 2.6, 1.5), cost=2), position=(7, 0, 3))
        for _ in range(24):
            world.spawn(NavAgent(destination=navigation.random_point()), position=navigation.random_point())
        for _ in range(30):
            app.step(1 / 60)
        crowd = app[Crowd]
        return navigation._graph(), *(array[:24].copy() for array in (crowd.motion, crowd.state, crowd.corners))


class Cases:
    """A method for each function, which gives its arguments. `size` is how many things it works on."""

    def __init__(self, seed, size):
        self.random, self.size, self.room = np.random.default_rng(seed), size, size + 5

    def floats(self, *shape):
        return self.random.normal(size=shape).astype(F4)

    def whole(self, *shape):
        """Small whole floats, with which sums are exact in any order, so that comparisons come out alike."""
        return self.random.integers(-8, 9, shape).astype(F4)

    def flags(self, count):
        return self.random.random(count) < 0.5

    def indices(self, count, below):
        return self.random.integers(below, size=count).astype(np.intp)

    def rows(self):
        return np.sort(self.random.permutation(self.room)[: self.size]).astype(np.intp)

    def maybe(self, value):
        return value if self.random.random() < 0.5 else None

    def rotations(self, count):
        rotations = self.floats(count, 4)
        return rotations / np.linalg.norm(rotations, axis=1, keepdims=True)

    def matrices(self, *shape):
        matrices = self.whole(*shape, 4, 4)
        matrices[..., 3] = 0, 0, 0, 1
        return matrices

    def boxes(self):
        boxes = self.whole(7, self.room)
        boxes[3], boxes[4:] = 1, np.abs(boxes[4:]) / 4
        return boxes

    def planes(self, *shape):
        planes = self.whole(*shape, 7)
        planes[..., 3], planes[..., 4:] = planes[..., 3] + 40, np.abs(planes[..., :3])
        return planes

    # Transforms

    def write_poses(self):
        columns = [self.floats(self.room, width) for width in (3, 4, 3)]
        both, one = self.floats(self.size, 7), np.broadcast_to(self.floats(3), (self.size, 3))
        return *columns, self.flags(self.room), self.rows(), *map(self.maybe, (both[:, :3], both[:, 3:], one))

    def rotate_rows(self):
        turns = self.rotations(self.random.choice([1, self.size]))
        return self.rotations(self.room), self.flags(self.room), self.rows(), turns, bool(self.flags(1)[0])

    def stamp_changes(self):
        parents = (self.random.random(self.room) * np.arange(self.room)).astype(np.intp)
        return self.flags(self.room), parents, np.zeros(self.room, np.int64), self.flags(self.room), 1

    def gather_world_matrices(self):
        poses = self.floats(self.room, 3), self.rotations(self.room), self.floats(self.room, 3)
        return *poses, self.stamp_changes()[1], self.flags(self.room), self.matrices(self.room), self.rows()

    # The scene

    def fit_boxes(self):
        looks = self.indices(self.room, 3), np.abs(self.floats(6, 3))
        columns = self.matrices(self.room), self.boxes(), self.flags(self.room), np.zeros(self.room, np.intp)
        return self.rows(), self.matrices(self.size), *looks, *columns, 7

    def pose_skins(self):
        rigs = self.rows() if self.size else np.zeros(1, np.intp)
        bone_boxes = np.abs(self.floats(2, 2, 4))
        bone_boxes[..., 3] = 1, 0
        bones = np.array((0, 2), np.intp), self.floats(2, 4, 4), bone_boxes
        return self.matrices(2, len(rigs)), rigs, *bones, self.floats(self.room, 3, 3, 4), self.floats(2, 3, self.room)

    def forces(self, count):
        return np.column_stack((self.floats(count, 3), self.flags(count) * self.random.uniform(0, 3, count)))

    def advance_particles(self):
        systems = self.maybe(self.indices(self.room, 4))
        forces = self.maybe(self.forces(1 if systems is None else 4))
        return self.floats(11, self.room), self.size, systems, forces, 0.1

    def make_particles(self):
        groups, uniform = self.size % 7 + 1, self.random.uniform
        counts, ranges = self.indices(groups, 4) + 1, uniform(0.1, 0.45, (groups, 2, 13))
        runs = self.indices((groups, 13), 9)
        timing = np.column_stack(
            (uniform(0, 1, groups), uniform(5, 50, groups), uniform(0, 0.1, groups), ranges[:, 0, :3])
        )
        arrays = (
            counts,
            ranges,
            runs,
            self.floats(groups, 2, 3, 4),
            timing,
            self.indices(groups, 50),
            uniform(0, 1, 100),
        )
        return self.indices(groups, 4), *arrays, self.maybe(self.forces(4)), int(counts.sum())

    # The renderer

    def cull_boxes(self):
        layers = (1 << self.random.choice([0, 1, 31], self.room)).astype(np.uint32)
        planes = self.planes(self.random.integers(1, 9), 5)
        return self.boxes(), layers, self.maybe(self.flags(self.room)), self.size, planes, 2**31 + 1

    def masks(self):
        return self.indices((4, self.room), 64).astype(np.uint8), self.indices(4, 64).astype(np.uint8)

    def mark_casters(self):
        lights = (
            self.planes(4, 6),
            np.abs(self.whole(4, 8)) + 6 * (np.arange(8) == 3),
            np.array((63, 1, 63, 0), np.uint8),
        )
        rows = np.array((3, 0, 1), np.intp)
        planes, lenses, faces = lights
        return (
            *self.masks(),
            planes,
            lenses.astype(F4),
            faces,
            2.0,
            rows,
            self.rows(),
            self.flags(self.size),
            self.boxes(),
        )

    def list_casters(self):
        return *self.masks(), np.array((2, 0), np.intp), self.size

    def mark_clusters(self):
        spheres, edges = self.floats(5, self.size + 1) * 5, np.linspace(-8, 8, 33, dtype=F4)
        spheres[3], spheres[4] = 1, np.abs(spheres[4])
        return self.floats(4, 4).astype(float), spheres, self.whole(self.size + 1), edges

    def tables(self, queues):
        states = self.indices(6, 4)
        keys = ((states % queues) << 61 | (states % 2) << 44 | states << 1).astype(np.int64).repeat(2) + np.arange(
            12
        ) % 2
        ranks = keys.argsort(kind="stable").argsort().astype(np.uint32)
        commands = self.indices((6, 5), 999).astype(np.uint32)
        return self.rows(), self.indices(self.room, 6), self.maybe(self.flags(self.room)), ranks, keys, commands

    def batch_for_view(self):
        return *self.tables(3), self.boxes(), self.whole(4)

    def batch_for_views(self):
        return *self.tables(1), self.indices(self.size, 300)

    def batch_for_masks(self):
        return *self.tables(1), self.indices(self.size, 256).astype(np.uint8)

    # Animation and physics

    def doubles(self, count, low=0, high=2):
        """Some are 0, and some 1."""
        return np.where(self.flags(count), self.random.uniform(low, high, count), self.flags(count))

    def advance_clips(self):
        size, each = self.size, self.doubles
        animators = each(4), each(6, -2), self.indices(size, 4)
        fades = each(size), each(size), each(size, 0, 1), each(size)
        return *animators, *fades, each(size, -2), each(size), self.flags(size), each(size), each(size), each(size)

    def due_clips(self):
        return tuple(self.doubles(self.size, -2) for _ in range(4))

    def locate_pieces(self):
        clips = self.indices(self.room, 3), self.doubles(self.room, -9, 9), *(self.doubles(self.room) for _ in range(2))
        return self.rows(), *clips, np.linspace(0, 5, 21), self.doubles(21), self.doubles(21)

    def sample_pieces(self):
        return self.whole(9, 2, 15), self.indices(self.size, 9), self.whole(self.size, 1, 2)

    def add_pieces(self):
        characters, masks = self.maybe(self.rows()), self.maybe(self.flags((self.size, 15)).astype(F4))
        return (
            self.whole(self.size if characters is None else self.room, 15),
            characters,
            *self.sample_pieces(),
            masks,
            3,
        )

    def unit_rotations(self):
        return self.floats(self.size, 15), 3

    def store_motion(self):
        moved = self.floats(self.size, 7)
        moved[self.random.random(moved.shape) < 0.02] = self.random.choice([np.nan, np.inf, 200])
        return self.floats(self.room, 7), self.flags(self.room), self.rows(), moved[:, :3], moved[:, 3:], 100.0

    def interpolate_poses(self):
        starts, ends = (np.hstack((self.floats(self.room, 3), self.rotations(self.room))) for _ in range(2))
        return starts, ends, self.rows(), self.random.random()

    # Navigation

    def nav_mesh(self):
        return [array.copy() for array in nav_level()[0].arrays]

    def spot(self):
        """Half are on whole metres, and so on the edges of cells."""
        spot = self.random.uniform((-12, -1, -15), (15, 3, 12))
        return (spot.round() if self.random.random() < 0.5 else spot).tolist()

    def agents(self):
        rows = self.indices(self.size, 24)
        return [array[rows] for array in nav_level()[1:]]

    def nav_nearest(self):
        return *self.nav_mesh(), *self.spot(), float(self.random.choice([0.5, 3, np.inf]))

    def nav_raycast(self):
        _, motion, state, _ = nav_level()
        row, barred = self.random.integers(24), int(self.random.choice([0, -1, 8]))
        return *self.nav_mesh(), state.item(row, 1), *motion[row, :3:2].tolist(), *self.spot()[::2], barred

    def nav_find_path(self):
        graph, points = nav_level()[0], np.zeros((self.size % 20, 5))
        return *self.nav_mesh(), graph.links.copy(), graph.costs.rates.copy(), points, *self.spot(), *self.spot()

    def nav_steer(self):
        motion, state, corners = self.agents()
        motion[:, 12], motion[:, 14] = self.random.uniform(0, 0.04, self.size), self.random.uniform(0.1, 6, self.size)
        state[:, 2] = 1 + self.indices(self.size, 16) % np.maximum(state[:, 3] - 1, 1)
        return *self.nav_mesh(), motion, state, corners, 1 / 60

    def nav_slide(self):
        motion, state, _ = self.agents()
        rows = self.random.permutation(self.size)[: self.size * 3 // 4].astype(np.intp)
        return *self.nav_mesh(), motion, state, rows, motion[rows, :3:2] + self.random.normal(0, 3, (len(rows), 2))

    def nav_avoid(self):
        motion, state = self.random.uniform(0.1, 2, (self.size, 18)), np.zeros((self.size, 7), np.int64)
        motion[:, :10] = self.random.integers(-2, 3, (self.size, 10)) / 2  # So that many distances and goals tie.
        motion[:, :3:2] += self.indices((self.size, 2), int(self.size**0.5) + 1)
        motion[:, 11] = self.random.uniform(0, 4.5, self.size)
        state[:, 0], state[:, 5] = (
            self.random.choice([0, 1, 1, 1, 2, 3, 4, 5], self.size),
            self.random.permutation(self.size) + 1,
        )
        return motion, state, 1 / 60


@pytest.fixture(scope="session")
def cases():
    assert kernel.reason_unused() is None
    return Cases


@pytest.fixture
def world():
    with App(plugins=[]) as app:
        yield app.world
