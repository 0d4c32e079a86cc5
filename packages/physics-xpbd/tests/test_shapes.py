import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, euler, vec3
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody
from ancon_scene import Draw, Mesh
from ancon_xpbd import rotate

SHAPES = {  # Each is 1 m tall.
    "cube": Collider.cube(),
    "cylinder": Collider.cylinder(1, 1),
    "hull": Collider.convex(Mesh.cylinder(segments=7)),
    "sphere": Collider.sphere(),
    "capsule": Collider.capsule(2, 1, rotation=euler(roll=90)),
}
GROUNDS = {
    "cube": Collider.cube(60, 1, 60, offset=(0, -0.5, 0)),
    "mesh": Collider.heightfield(np.zeros((61, 61)), 60, 60),
}


def lowest(name, body):
    """From the shape's own geometry."""
    ups = rotate(tuple(body.rotation), np.eye(3))[:, 1]
    reach = {
        "cube": np.abs(ups).sum() / 2,
        "cylinder": (abs(ups[1]) + math.hypot(ups[0], ups[2])) / 2,
        "hull": -(Mesh.cylinder(segments=7).positions @ ups).min(),
        "sphere": 0.5,
        "capsule": 0.5 + abs(ups[0]) / 2,
    }
    return body.position.y - reach[name]


@pytest.mark.parametrize(("below", "above"), list(itertools.product(["cube", "cylinder", "hull"], SHAPES)))
def test_shapes_stack_on_each_other(app, floor, below, above):
    for level in range(3):
        app.world.spawn(RigidBody.dynamic(SHAPES[below]), position=(0, level + 0.5, 0), rotation=euler(yaw=25 * level))
    top = app.world.spawn(RigidBody.dynamic(SHAPES[above]), position=(0.1, 3.55, 0.05))[RigidBody]
    app.step(3)
    assert tuple(top.position) == pytest.approx((0.1, 3.5, 0.05), abs=0.02)
    assert top.sleeping


@pytest.mark.slow
@settings(max_examples=20)
@given(st.sampled_from(list(SHAPES)), st.sampled_from(list(GROUNDS)), st.integers(0, 10_000))
def test_a_thrown_shape_neither_sinks_nor_hovers_nor_gains_energy(name, ground, seed):
    chance = np.random.default_rng(seed)
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver="xpbd")]) as app:
        app.world.spawn(RigidBody.static(GROUNDS[ground]))
        thrown = RigidBody.dynamic(SHAPES[name], velocity=(2, -6, 1), angular_velocity=chance.uniform(-100, 100, 3))
        body = app.world.spawn(thrown, position=(0, 2, 0), rotation=euler(*chance.uniform(-180, 180, 3)))[RigidBody]
        heights = []
        for _ in range(30):
            app.step(0.1)
            heights.append(lowest(name, body))
            assert 9.81 * body.position.y + math.hypot(*body.velocity) ** 2 / 2 < 9.81 * 2 + 22
        assert min(heights) > -0.02
        assert min(heights[-5:]) < 0.005


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_glides_over_a_meshs_seams(app, name):
    app.world.spawn(RigidBody.static(GROUNDS["mesh"], friction=0))
    body = app.world.spawn(RigidBody.dynamic(SHAPES[name], velocity=(5, 0, 2)), position=(-9, 0.5, 0))[RigidBody]
    for _ in range(120):
        app.step(1 / 60)
        assert body.position.y == pytest.approx(0.5, abs=0.003)
    assert tuple(body.velocity) == pytest.approx((5, 0, 2), abs=0.02)


def test_a_cylinder_rolls_down_a_slope_at_two_thirds(app, floor):
    app[Physics].gravity = (1, -9.81, 0)
    wheel = app.world.spawn(RigidBody.dynamic(SHAPES["cylinder"]), position=(0, 0.5, 0), rotation=euler(pitch=90))
    app.step(3)
    assert tuple(wheel[RigidBody].velocity) == pytest.approx((2, 0, 0), abs=0.04)


@pytest.mark.parametrize("kind", [Collider.convex, Collider.trimesh])
def test_an_edge_rests_across_an_edge(app, kind):
    app.world.spawn(RigidBody.static(kind(Mesh.cube())), rotation=euler(roll=45))
    bar = RigidBody.dynamic(Collider.cube(), lock_rotation=True)
    top = app.world.spawn(bar, position=(0.1, 1.6, 0.1), rotation=euler(pitch=45))
    app.step(1)
    assert tuple(top.transform.position) == pytest.approx((0.1, math.sqrt(2), 0.1), abs=0.005)


@pytest.mark.parametrize("name", SHAPES)
def test_shapes_spawned_in_one_place_come_gently_apart(make_app, name):
    app = make_app(gravity=(0, 0, 0))
    first, second = (app.world.spawn(RigidBody.dynamic(SHAPES[name]))[RigidBody] for _ in range(2))
    app.step(1)
    assert math.dist(first.position, second.position) > 0.85
    assert math.hypot(*first.velocity) < 1


@pytest.mark.slow
def test_a_heap_of_everything_stays_in_a_rough_bowl(app):
    chance, (x, z) = np.random.default_rng(2), np.mgrid[-8:8:33j, -8:8:33j]
    app.world.spawn(
        RigidBody.static(Collider.heightfield((x * x + z * z) / 10 + chance.uniform(0, 0.15, x.shape), 16, 16))
    )
    places = [(x * 2.2, 3 + y * 2.2, z * 2.2) for y in range(6) for x in (-1, 0, 1) for z in (-1, 0, 1)]
    heap = [
        app.world.spawn(RigidBody.dynamic(shape), position=place, rotation=euler(*chance.uniform(-180, 180, 3)))
        for place, shape in zip(places, itertools.cycle(SHAPES.values()))
    ]
    app.step(10)
    batch = app[Physics].bodies(heap)
    x, y, z = batch.positions.T
    assert (y > (x * x + z * z) / 10 + 0.4).all()
    assert min(itertools.starmap(math.dist, itertools.combinations(batch.positions, 2))) > 0.88
    assert np.median(np.linalg.norm(batch.velocities, axis=1)) < 0.01


def test_hulls_and_meshes_come_and_go_beside_ones_that_stay(app):
    app.world.spawn(RigidBody.static(GROUNDS["mesh"]))
    kept = app.world.spawn(RigidBody.dynamic(SHAPES["hull"], can_sleep=False), position=(0, 0.5, 0))
    for size in (1, 2, 3):
        table = app.world.spawn(RigidBody.static(Collider.trimesh(Mesh.cube())), position=(9, 0, 0), scale=2 * size)
        cone = app.world.spawn(RigidBody.dynamic(Collider.convex(Mesh.cone())), position=(9, 2 * size, 0), scale=size)
        app.step(1)
        assert (kept.transform.position.y, cone.transform.position.y) == pytest.approx((0.5, 1.5 * size), abs=0.005)
        table.destroy()
        cone.destroy()


def test_debug_lines_stand_on_the_points_of_contact(app, floor, monkeypatch):
    drawn = []
    monkeypatch.setattr(Draw, "lines", lambda self, segments, *_, **__: drawn.append(segments))
    app.world.spawn(RigidBody.dynamic(Collider.cube()), position=(3, 0.5, 0))
    app.step(2)
    app[Physics].debug = True
    app.step(1 / 60)
    lines = np.array(sorted(drawn[0].round(2).tolist()))
    corners = [(x, z) for x in (2.5, 3.5) for z in (-0.5, 0.5)]
    assert lines == pytest.approx(np.array([[(x, 0, z), (x, 0.2, z)] for x, z in corners]))


@pytest.mark.parametrize("seed", [0, 1])
def test_thin_shapes_hurled_about_a_room_stay_in_it_and_only_ever_calm_down(app, seed):
    chance = np.random.default_rng(seed)
    app.world.spawn(RigidBody.static(Collider.trimesh(Mesh.cube())), scale=10)
    thin = [Collider.cube(2, 0.05, 0.3), Collider.capsule(1, 0.1), Collider.cylinder(0.05, 1), Collider.sphere(0.2)]
    heap = []
    for shape in thin * 30:
        motion = {"velocity": chance.normal(0, 40, 3), "angular_velocity": chance.normal(0, 1000, 3)}
        heap.append(
            app.world.spawn(RigidBody.dynamic(shape, restitution=0.5, **motion), position=chance.uniform(-4, 4, 3))
        )
    batch = app[Physics].bodies(heap)
    start = np.square(batch.velocities).sum()
    for _ in range(60):
        app.step(1 / 60)
        assert np.square(batch.velocities).sum() < start
        assert np.abs(batch.positions).max() < 5
    assert np.square(batch.velocities).sum() < start / 20


@pytest.mark.parametrize("asleep", [False, True])
@pytest.mark.parametrize("wall", [Collider.trimesh(Mesh.cube()), Collider.cube()], ids=["mesh", "cube"])
def test_a_ball_that_is_struck_from_rest_does_not_pass_the_wall_behind_it(make_app, wall, asleep):
    app = make_app(gravity=(0, 0, 0))
    app.world.spawn(RigidBody.static(wall), position=(0.5, 0, 0), scale=(0.02, 9, 9))
    ball = app.world.spawn(RigidBody.dynamic(Collider.sphere(0.1, restitution=1)))
    app.step(0.6 if asleep else 0.1)
    assert ball[RigidBody].sleeping == asleep
    app.world.spawn(RigidBody.dynamic(Collider.sphere(0.1), velocity=(80, 0, 0)), position=(-0.15, 0, 0))
    for _ in range(5):
        app.step(1 / 60)
        assert ball.transform.position.x < 0.5


def test_a_hull_rests_on_a_mesh_although_the_middle_of_its_bounds_is_outside_it(app):
    corner = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3])
    app.world.spawn(RigidBody.static(GROUNDS["mesh"]))
    face_down = glm.quat(glm.normalize(vec3(1, 1, 1)), vec3(0, -1, 0))
    wedge = app.world.spawn(RigidBody.dynamic(Collider.convex(corner)), position=(0, 0.7, 0), rotation=face_down)
    app.step(2)
    assert wedge.transform.position.y == pytest.approx(1 / math.sqrt(3), abs=0.005)


def test_bodies_rest_at_the_heights_of_an_oblong_field(app):
    heights = np.add.outer(np.arange(12) // 4, np.arange(8) // 4 * 5.0)  # Six terraces, each of its own height.
    app.world.spawn(RigidBody.static(Collider.heightfield(heights, 28, 22)), position=(3, 1, 0), rotation=euler(yaw=90))
    spots = [(3 + x, 9, z) for x in (-8, 0, 8) for z in (-8, 8)]
    ground = [app[Physics].raycast(spot, (0, -1, 0)).point.y for spot in spots]
    crates = app.world.spawn_many(6, RigidBody.dynamic(Collider.cube()), positions=spots)
    app.step(2)
    assert sorted(ground) == pytest.approx([1, 2, 3, 6, 7, 8])
    assert app[Physics].bodies(crates).positions[:, 1] - 0.5 == pytest.approx(ground, abs=0.005)
