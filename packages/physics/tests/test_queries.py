import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import DOWN, RIGHT, AnconError, App, LayerMask, euler, vec3
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody
from ancon_physics._engine.simulation import Simulation
from ancon_scene import HitTesters, Mesh, MeshRenderer, Ray, Skin, SkinnedMeshRenderer


@pytest.fixture
def row(world):
    """Unit cubes along X, at 2, 4, 6 and 8."""
    return [
        world.spawn("Zone", RigidBody.static(Collider.cube(sensor=True)), position=(2, 0, 0)),
        world.spawn("Player", RigidBody.kinematic(Collider.cube()), position=(4, 0, 0), layer="Player"),
        world.spawn("Crate", RigidBody.dynamic(Collider.cube()), position=(6, 0, 0)),
        world.spawn("Wall", RigidBody.static(Collider.cube()), position=(8, 0, 0), layer="Wall"),
    ]


def test_a_ray_sees_a_new_body_at_once(physics, floor):
    hit = physics.raycast((1, 10, 2), (0, -7, 0), 100)
    assert hit == (floor, (1, 0, 2), (0, 1, 0), 10, floor[RigidBody].colliders[0])
    assert physics.raycast((1, 10, 2), DOWN, 9.9) is None
    assert physics.raycast((0, -1, 0), RIGHT)[2:4] == ((-1, 0, 0), 0)


QUERIES = {
    "ray": lambda physics, **filters: physics.raycast((0, 0, 0), RIGHT, **filters).entity,
    "all": lambda physics, **filters: physics.raycast_all((0, 0, 0), RIGHT, **filters)[0].entity,
    "many": lambda physics, **filters: physics.raycast_many((0, 0, 0), RIGHT, **filters).entities[0],
    "cast": lambda physics, **filters: physics.sphere_cast((0, 0, 0), RIGHT, diameter=1, **filters).entity,
    "overlap": lambda physics, **filters: physics.overlap_cube((0, 0, 0), size=20, **filters)[0],
}


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_every_query_takes_the_same_filters(physics, row, query):
    zone, player, crate, wall = row
    assert query(physics) is player
    assert query(physics, sensors=True) is zone
    assert query(physics, layers=["Wall"]) is wall
    assert query(physics, layers=~LayerMask("Player")) is crate
    assert query(physics, ignore=player) is crate
    assert query(physics, ignore=[player, crate]) is wall
    crate.set_parent(player, keep_world=True)
    assert query(physics, ignore=player) is wall
    wall[RigidBody].collides_with = []
    assert query(physics, layers="Wall") is wall
    player.layer = "Wall"
    assert query(physics, layers="Wall") is player
    player.destroy()
    assert query(physics, ignore=player) is wall
    with pytest.raises(AnconError, match="Did you mean 'layers'"):
        query(physics, layer="Wall")


def test_all_hits_come_nearest_first(physics, row):
    hits = physics.raycast_all((10, 0, 0), (-1, 0, 0), sensors=True)
    assert [(hit.entity, hit.distance) for hit in hits] == list(zip(row[::-1], (1.5, 3.5, 5.5, 7.5), strict=True))


def test_many_rays_give_arrays(physics, row):
    hits = physics.raycast_many([(4, 5, 0), (5, 5, 0), (6, 0, 0)], DOWN, 50)
    assert (hits.hit.tolist(), hits.entities) == ([True, False, True], (row[1], None, row[2]))
    assert hits.distances.tolist() == [4.5, math.inf, 0]
    assert hits.points.tolist() == [[4, 0.5, 0], [0, 0, 0], [6, 0, 0]]
    assert hits.normals.tolist() == [[0, 1, 0], [0, 0, 0], [0, 1, 0]]
    assert physics.raycast_many(np.zeros((0, 3)), DOWN).points.shape == (0, 3)


def test_casts_stop_where_their_shapes_touch(physics, floor):
    start, tilt = (0, 10, 0), euler(roll=45)
    hits = [
        physics.sphere_cast(start, DOWN, diameter=2),
        physics.cube_cast(start, DOWN, size=(1, 4, 1)),
        physics.cube_cast(start, DOWN, size=2, rotation=tilt),
        physics.capsule_cast(start, DOWN, height=3, diameter=1),
        physics.capsule_cast(start, DOWN, height=3, diameter=1, rotation=euler(roll=90)),
    ]
    assert [hit.distance for hit in hits] == pytest.approx([9, 8, 10 - math.sqrt(2), 8.5, 9.5], abs=2e-3)
    assert np.array([(hit.point.y, *hit.normal) for hit in hits]) == pytest.approx(
        np.tile((0, 0, 1, 0), (5, 1)), abs=2e-3
    )
    assert physics.sphere_cast((0, 0.5, 0), DOWN, 0, diameter=2).distance == 0
    assert physics.sphere_cast(start, DOWN, 8.9, diameter=2) is None


@pytest.mark.parametrize("way", [(0, -1, 0), (0, 1, 0), (1, 0, 0)])
def test_a_cast_that_starts_inside_hits_at_once(physics, floor, way):
    start = (0.37, 0.5, 0.37)
    for hit in (
        physics.capsule_cast(start, way, 1, height=1.8, diameter=0.6),
        physics.cube_cast(start, way, 1, size=2),
    ):
        assert (hit.entity, hit.distance, -hit.normal) == (floor, 0, way)


def test_a_capsule_just_clear_of_a_large_floor_never_overlaps_it(physics, floor):
    for x, z in np.random.default_rng(0).uniform(-5, 5, (300, 2)):
        assert not physics.overlap_capsule((x, 0.905, z), height=1.8, diameter=0.6)
        assert physics.overlap_capsule((x, 0.895, z), height=1.8, diameter=0.6)


def test_overlaps_have_full_sizes(physics, floor):
    for height, expected in ((0.99, [floor]), (1.01, [])):
        assert physics.overlap_sphere((0, height, 0), diameter=2) == expected
        assert physics.overlap_cube((0, height, 0), size=(9, 2, 9)) == expected
        assert physics.overlap_capsule((0, height, 0), height=2, diameter=0.2) == expected


@settings(max_examples=30)
@given(st.tuples(*[st.floats(-20, 20)] * 3), st.floats(0.5, 5), st.floats(0.5, 3))
def test_a_ray_at_the_middle_of_a_scaled_ball_stops_a_radius_short(center, diameter, scale):
    with App(headless=True, plugins=["physics"]) as app:
        app.world.spawn(RigidBody.static(Collider.sphere(diameter)), position=center, scale=scale)
        way = np.subtract(center, (0, 40, 0))
        expected = np.linalg.norm(way) - diameter * scale / 2
        assert app[Physics].raycast((0, 40, 0), way).distance == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("shape", ["trimesh", "convex", "bounding_box"])
def test_colliders_from_renderers_gather_the_tree_but_not_other_bodies(world, physics, shape):
    model = world.spawn(position=(50, 0, 0), rotation=euler(yaw=90), scale=2)
    for x in (-2, 2):
        world.spawn(MeshRenderer(Mesh.cube()), parent=model, position=(x, 1, 0), scale=(1, 3, 1))
    world.spawn(MeshRenderer(Mesh.cube()), RigidBody.kinematic(), parent=model, position=(2, 9, 0))
    world.spawn(MeshRenderer(Mesh.cube()), parent=model, position=(2, 9, 0), active=False)
    model.add(RigidBody.static(getattr(Collider, shape)()))
    hits = physics.raycast_many([(50, 30, z) for z in (-4, 4, 0, 5.1)], DOWN)
    assert hits.distances.tolist() == pytest.approx(
        [25, 25, math.inf if shape == "trimesh" else 25, math.inf], abs=1e-3
    )


def prop(world, mesh, shape, lift=0.0, **pose):
    model = world.spawn(**pose)
    world.spawn(MeshRenderer(mesh), parent=model, position=(0, lift, 0))
    return model.add(RigidBody.static(getattr(Collider, shape)()))


@pytest.mark.parametrize("shape", ["trimesh", "convex"])
def test_copies_of_a_model_share_a_shape_and_variants_do_not(world, physics, shape):
    mesh = Mesh(Mesh.cube().positions, Mesh.cube().indices)
    first, twin = (prop(world, mesh, shape, position=(x, 0, 0), rotation=euler(yaw=x * 7)) for x in (0, 5))
    prop(world, mesh, shape, lift=1, position=(10, 0, 0))
    prop(world, mesh, shape, position=(15, 0, 0), scale=4)
    mesh.update(positions=mesh.positions * 2)
    prop(world, mesh, shape, position=(20, 0, 0))
    assert first._parts[0].shape is twin._parts[0].shape
    first.entity.destroy()
    tops = physics.raycast_many([(x, 9, 0) for x in (5, 10, 15, 20)], DOWN).points[:, 1]
    assert tops.tolist() == pytest.approx([0.5, 1.5, 2, 1], abs=1e-4)


def test_a_model_spawned_far_away_keeps_its_fine_detail(world, physics):
    body = prop(world, Mesh.cube(), "trimesh", lift=0.01, position=(0, 1e6, 0))
    body.position = (0, 0, 0)
    assert physics.raycast((0, 9, 0), DOWN).point.y == pytest.approx(0.51, abs=1e-5)


def test_a_skinned_mesh_is_gathered_as_it_is_posed(world, physics):
    cube, model = Mesh.cube(), world.spawn(position=(5, 0, 0), scale=2)
    count, bone = len(cube.positions), world.spawn(parent=model, position=(0, 1, 0))
    mesh = Mesh(cube.positions, cube.indices, joints=[[0]] * count, weights=[[1]] * count)
    model.add(SkinnedMeshRenderer(mesh, skin=Skin([np.eye(4)]), bones=[bone]))
    model.add(RigidBody.static(Collider.trimesh()))
    assert physics.raycast((5, 9, 0), DOWN).point.y == pytest.approx(3, abs=1e-4)


def test_a_renderer_may_come_after_the_body_in_one_spawn(world, physics):
    world.spawn(RigidBody.static(Collider.bounding_box()), MeshRenderer(Mesh.plane()), scale=(10, 1, 10))
    assert physics.raycast((4.9, 1, 0), DOWN).distance == pytest.approx(1, abs=0.01)


def test_a_height_field_runs_along_z_by_row_and_x_by_column(world, physics):
    world.spawn(RigidBody.static(Collider.heightfield([[0, 1, 2], [4, 5, 6]], width=20, depth=4)), scale=(1, 2, 1))
    hits = physics.raycast_many([(x, 50, z) for x, z in ((-9, -1), (5, 1), (0, 2.1))], DOWN)
    assert hits.points[:, 1].tolist() == pytest.approx([2 * 1.1, 2 * 4.5, 0], abs=1e-4)
    assert hits.normals[0, 1] > 0


def test_pointers_hit_colliders_but_not_the_one_that_they_start_in(app, row):
    testers = app[HitTesters]
    assert testers.cast(Ray((0, 0, 0), RIGHT))[:4] == (row[1], (3.5, 0, 0), (-1, 0, 0), 3.5)
    assert testers.cast(Ray((4, 0, 0), RIGHT)).entity is row[2]
    assert testers.cast(Ray((0, 0, 0), RIGHT), layers="Wall").entity is row[3]
    assert testers.cast(Ray((0, 0, 0), RIGHT), 3) is None


@pytest.mark.parametrize("solver", ["rapier", "bullet"])
def test_in_a_large_level_queries_between_changes_agree_with_a_full_refresh(solver):
    """Past a few hundred colliders, what changed between steps is searched in a tree of its own."""
    if solver == "bullet":
        pytest.importorskip("pybullet")
    random = np.random.default_rng(0)
    shapes = [Collider.sphere(), Collider.cube(offset=(0.5, 0, 0)), Collider.cylinder(), Collider.capsule(2, 1)]
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=solver)]) as app:
        world, physics, movers = app.world, app[Physics], []
        far = [(100 + 2 * (n % 40), 0, 2 * (n // 40)) for n in range(1500)]
        world.spawn_many(len(far), RigidBody.static(Collider.cube()), positions=far)
        trees, used = app[Simulation].space().trees, 0
        for turn in range(200):
            place = tuple(random.uniform(-3, 3, 3))
            if len(movers) < 6:
                movers.append(world.spawn(RigidBody.kinematic(shapes[turn % 4]), position=place))
            mover = movers[random.integers(len(movers))]
            match random.integers(6):
                case 0:
                    mover.transform.position, mover.transform.rotation = place, random.normal(size=4)
                case 1 | 2:
                    mover.transform.translate(np.array(place) / 20)
                case 3:
                    mover[RigidBody].colliders = [shapes[random.integers(4)]]
                case 4:
                    movers.remove(mover)
                    mover.destroy()
                case 5:
                    app.step(1 / 60)

            def ask(start=(0, 9, 0), way=vec3(place) - vec3(0, 9, 0), place=place):  # noqa: B008
                hits = [physics.raycast(start, way), physics.sphere_cast(start, way, diameter=1)]
                hits += physics.raycast_all(start, way)
                return (
                    [hit and (hit.entity, round(hit.distance, 3)) for hit in hits],
                    physics.raycast_many([start], [tuple(way)]).entities,
                    physics.overlap_sphere(place, diameter=3, ignore=movers[:1]),
                )

            quick = ask()
            used += trees.recent is not None
            if turn % 3 == 0:
                trees.catch_up(queries=10_000)
                assert trees.recent is None
                assert ask() == quick
        assert used > 50
