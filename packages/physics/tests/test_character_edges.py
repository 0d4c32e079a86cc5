"""Characters that start in the ground, take stairs at a run, or meet each other; and the shortcuts that moves take."""

import math

import numpy as np
import pytest
from pyglm import glm

from ancon import DOWN, App, euler, vec3
from ancon_physics import CharacterController, Collider, Physics, RigidBody
from ancon_physics._character.blocks import block_of
from ancon_physics._character.walking import Walk
from ancon_physics._engine.simulation import Simulation
from ancon_scene import Mesh


def static(world, collider, **pose):
    return world.spawn(RigidBody.static(collider), **pose)


FLOORS = {
    "thin": lambda world: static(world, Collider.cube(20, 0.2, 20), position=(0, -0.1, 0)),
    "thin hull": lambda world: static(world, Collider.convex(Mesh.cube()), position=(0, -0.1, 0), scale=(20, 0.2, 20)),
    "plane": lambda world: static(world, Collider.trimesh(Mesh.plane()), scale=20),
    "terrain": lambda world: static(world, Collider.heightfield(np.zeros((9, 9)), 20, 20)),
    "tiles": lambda world: [static(world, Collider.cube(), position=(x, -0.5, z)) for x in (0, 1) for z in (0, 1)],
}


@pytest.mark.parametrize("sunk", [0.2, 0.45, 0.65, 0.9])
@pytest.mark.parametrize("floor", FLOORS)
def test_it_comes_out_on_top_of_a_floor_that_it_starts_in(world, floor, sunk):
    FLOORS[floor](world)
    player = world.spawn(CharacterController(), position=(0.4, 0.9 - sunk, 0.3))
    assert player[CharacterController].move((0, -0.05, 0)).grounded
    assert tuple(player.transform.position) == pytest.approx((0.4, 0.9, 0.3), abs=0.01)


@pytest.mark.parametrize("floor", ["thin", "plane", "terrain"])
@pytest.mark.parametrize("cellar", [False, True])
def test_with_only_its_head_above_a_floor_it_goes_down_if_there_is_more_ground_and_else_up(world, floor, cellar):
    FLOORS[floor](world)
    if cellar:
        static(world, Collider.cube(20, 1, 20), position=(0, -3.5, 0))
    player = world.spawn(CharacterController(), position=(0.4, -0.5, 0.3))
    for _ in range(10):
        player[CharacterController].move((0, -0.3, 0))
    assert player.transform.position.y == pytest.approx(0.9 - 3 * cellar, abs=0.01)


def test_a_shelf_at_its_head_does_not_lift_it(world, floor):
    static(world, Collider.cube(1, 0.1, 4), position=(0.7, 1.4, 0))
    player = world.spawn(CharacterController(), position=(0, 0.905, 0))
    player[CharacterController].move((0, -0.05, 0))
    assert tuple(player.transform.position) == pytest.approx((-0.1, 0.9, 0), abs=0.01)


def test_two_that_start_in_one_place_end_up_side_by_side(world, floor):
    pair = [world.spawn(CharacterController(), position=(0, 0.905, 0)) for _ in range(2)]
    for one in pair:
        one[CharacterController].move((0, -0.05, 0))
    assert [one.transform.position.y for one in pair] == pytest.approx([0.9, 0.9], abs=0.01)
    assert glm.distance(*(one.transform.position for one in pair)) == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize("pace", [0.01, 0.2, 0.45])
@pytest.mark.parametrize(("rise", "tread", "diameter"), [(0.15, 0.15, 0.6), (0.2, 0.2, 1), (0.3, 0.3, 0.6)])
@pytest.mark.parametrize("collider", [Collider.cube(), Collider.trimesh(Mesh.cube())], ids=["cube", "trimesh"])
def test_each_move_on_stairs_covers_its_whole_length(world, floor, collider, rise, tread, diameter, pace):
    for step in range(8):
        static(world, collider, position=(12 + step * tread, rise * (step + 0.5), 0), scale=(20, rise, 40))
    character = world.spawn(CharacterController(1.8, diameter), position=(1, 0.905, 0))[CharacterController]
    character.move((0, -0.02, 0))
    for sign in (1, -1):
        moves = [character.move((sign * pace, -0.02, pace / 2)) for _ in range(round(4.5 / pace))]
        assert [move.delta.x for move in moves] == pytest.approx([sign * pace] * len(moves), rel=0.1)
        assert all(move.grounded for move in moves)
        assert character.transform.position.y == pytest.approx(0.9 + 8 * rise * (sign > 0), abs=0.01)


@pytest.mark.parametrize("statics", [0, 1500])
def test_a_crowd_that_presses_together_between_steps_never_overlaps(world, floor, statics):
    """With a large level, what moved is searched apart from the rest."""
    far = [(200 + 2 * (n % 40), 0, 2 * (n // 40)) for n in range(statics)]
    world.spawn_many(statics, RigidBody.static(Collider.cube()), positions=far)
    places = [(3 * math.sin(n), 0.905, 3 * math.cos(n)) for n in np.arange(6) * math.tau / 6]
    crowd = world.spawn_many(6, CharacterController(), positions=places)
    for turn in range(60):
        for one in crowd:
            one.transform.rotation = euler(yaw=turn * 50)
            one[CharacterController].move(glm.normalize(-one.transform.position * vec3(1, 0, 1)) * 0.15 + DOWN * 0.05)
    at = world.transforms(crowd).positions
    assert np.linalg.norm(at[:, None] - at, axis=2)[np.triu_indices(6, 1)].min() == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize("how", ["move_to", "in bulk", "restore"])
def test_a_post_blocks_it_however_the_post_last_moved(app, world, physics, floor, how):
    places = [(0, 1, 3 * n) for n in range(20)]
    posts = world.spawn_many(20, RigidBody.kinematic(Collider.capsule(2, 0.6)), positions=places)
    character = world.spawn(CharacterController(), position=(-1, 0.905, 0))[CharacterController]
    app.step()
    snapshot = physics.snapshot()
    if how == "move_to":
        posts[0][RigidBody].move_to((9, 1, 0))
    else:
        world.transforms(posts).positions = np.add(places, (9, 0, 0))
    app.step()
    if how == "restore":
        physics.restore(snapshot)
    posts[0].transform.position = (0.1, 1, 0)
    character.move((1.5, -0.05, 0))
    assert character.transform.position.x == pytest.approx(-0.5, abs=0.01)


def test_a_turn_just_before_a_move_that_goes_nowhere_reaches_the_body(world, physics):
    body = RigidBody.kinematic(Collider.cube(4, 1, 0.2))
    character = world.spawn(body, CharacterController())[CharacterController]
    character.transform.rotation = euler(yaw=90)
    character.move((0, 0, 0))
    assert physics.raycast((0, 5, 1.5), DOWN).entity is character.entity


@pytest.mark.parametrize("collider", [Collider.cube(2, 1, 3), Collider.sphere(1.5), Collider.capsule(3, 1)])
def test_casts_against_blocks_agree_with_rapier(app, world, physics, collider):
    random, entity = np.random.default_rng(0), static(world, collider, position=(1, 2, 3), rotation=euler(yaw=25))
    part = app[Simulation].specs[0].parts[0]
    block, met = block_of(0, 0, part, *app[Simulation].poses.pose(0)), 0
    for _ in range(200):
        origin = entity.transform.position + glm.normalize(vec3(*random.normal(size=3))) * 5
        way = glm.normalize(entity.transform.position + vec3(*random.normal(size=3)) - origin)
        ours, theirs = (
            block.cast(origin, vec3(0, 0.6, 0), 0.3, way, 9),
            physics.capsule_cast(origin, way, 9, height=1.8, diameter=0.6),
        )
        assert (ours is None) == (theirs is None)
        if ours is not None:
            met += 1
            assert (ours.distance, *ours.normal) == pytest.approx((theirs.distance, *theirs.normal), abs=0.02)
    assert 50 < met < 200


def test_the_shortcut_over_open_ground_ends_where_the_full_move_does(monkeypatch):
    x = np.linspace(0, 9, 33)
    with App(headless=True, plugins=["physics"]) as app:
        static(app.world, Collider.heightfield(np.sin(x)[:, None] * np.cos(x), 32, 32))
        static(app.world, Collider.cylinder(9, 2), position=(4, 0, 1))
        app.world.layers.set_collision("Twin", "Twin", False)
        twins = app.world.spawn_many(2, CharacterController(), layer="Twin")
        start = app[Physics].raycast((0, 9, 0), DOWN, layers="Default").point + vec3(0, 1, 0)
        taken, stroll = [], Walk._move_over_open_ground
        for turn in range(300):
            motion, ends = vec3(0.06, -0.05, 0.05 * math.sin(turn / 30)), []
            for twin, way in zip(twins, (stroll, lambda *_, **__: False), strict=True):
                twin.transform.position = start
                twin[CharacterController].move((0, -0.5, 0))
                with monkeypatch.context() as patch:
                    patch.setattr(
                        Walk, "_move_over_open_ground", lambda *a, way=way, **k: taken.append(way(*a, **k)) or taken[-1]
                    )
                    ends.append((twin[CharacterController].move(motion).flags, twin.transform.position))
            assert ends[0][0] == ends[1][0]
            assert tuple(ends[0][1]) == pytest.approx(tuple(ends[1][1]), abs=0.004)
            start = ends[0][1]
            start = start if start.x < 14 else vec3(-14, 2.2, start.z)
        assert sum(taken) > 150
