import math

import numpy as np
import pytest

from ancon import euler, vec3
from ancon_physics import CharacterController, Collider, RigidBody


def hero(world, position=(0, 0.91, 0)):
    return world.spawn(CharacterController(planar=True), position=position)[CharacterController]


def test_a_slanted_wall_stops_it_where_the_plane_cuts_the_wall(world, floor):
    world.spawn(
        RigidBody.static(Collider.cube(1, 4, 9, offset=(0.5, 0, 0))), position=(3, 1, 0), rotation=euler(yaw=40)
    )
    legs = hero(world)
    for _ in range(60):
        legs.move((0.1, -0.05, 0.1))
    assert tuple(legs.transform.position) == pytest.approx((3 - 0.3 / math.cos(math.radians(40)), 0.905, 0), abs=0.01)


def test_it_stands_on_ground_that_is_steep_only_across_the_plane(world):
    world.spawn(RigidBody.static(Collider.cube(20, 1, 20, offset=(0, -0.5, 0))), rotation=euler(pitch=60))
    legs = hero(world, (0, 2, 0))
    moves = [legs.move((0.02, -0.1, 0)) for _ in range(60)]
    assert moves[-1].grounded
    assert tuple(legs.transform.position) == pytest.approx((1.2, 0.6 + 0.3 / 0.5, 0), abs=0.02)


def test_it_leaves_a_thin_tile_by_an_edge(world, floor):
    world.spawn(RigidBody.static(Collider.cube(2, 8, 0.1)), position=(0.7, 0, 0))
    legs = hero(world)
    legs.move((0, -0.01, 0))
    assert tuple(legs.transform.position) == pytest.approx((-0.605, 0.905, 0), abs=0.01)


def test_a_platform_carries_it_only_within_the_plane(app, world):
    world.spawn(RigidBody.kinematic(Collider.cube(4, 1, 9), velocity=(1, 0, 2)), position=(0, -0.5, 0))
    legs = hero(world)
    for _ in range(60):
        legs.move((0, -0.05, 0))
        app.step(1 / 60)
    assert tuple(legs.transform.position) == pytest.approx((1, 0.905, 0), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_no_clutter_takes_it_off_its_plane_or_lets_it_in(world, physics, floor, seed):
    random = np.random.default_rng(seed)
    for x in range(2, 14, 2):
        shape = (Collider.cube(), Collider.sphere(), Collider.cylinder())[random.integers(3)]
        place = (x, random.uniform(0, 1), random.uniform(-0.6, 0.6))
        world.spawn(RigidBody.static(shape), position=place, rotation=euler(*random.uniform(0, 90, 3)))
    legs = hero(world)
    for step in range(200):
        legs.move(vec3(0.08, 0.12 if step % 40 < 15 else -0.12, random.normal()))
        assert legs.transform.position.z == 0
        assert not physics.overlap_capsule(legs.transform.position, height=1.78, diameter=0.58, ignore=legs.entity)
    assert legs.transform.position.x > 6
