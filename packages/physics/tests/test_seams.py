"""Seams on Rapier, beyond what every solver must do: other kinds of tile, changes to a floor, and rollback."""

import pytest

from ancon import euler, vec3
from ancon_physics import Collider, Joint, RigidBody
from ancon_scene import Mesh

DT = 1 / 60


def slide(app, body, velocity, steps=70):
    app.step(0.3)
    body.velocity = velocity
    app.step(steps * DT)
    return tuple(body.velocity)


def crate(world, position=(0.2, 0.5, 0.1), **pose):
    return world.spawn(RigidBody.dynamic(Collider.cube(friction=0)), position=position, **pose)[RigidBody]


def row(world, tile=None, start=0, end=10):
    places = [(x, -0.5, z) for x in range(start, end) for z in range(-1, 3)]
    return world.spawn_many(len(places), RigidBody.static(tile or Collider.cube()), positions=places)


@pytest.mark.parametrize(
    "tile",
    [
        Collider.convex(Mesh.cube()),
        Collider.trimesh(Mesh.cube()),
        Collider.cube(1.1, 1, 1.1),
        Collider.cube(0.995, 1, 0.995),
    ],
    ids=["hull", "trimesh", "overlapping", "hairline gaps"],
)
def test_any_kind_of_level_tile_is_smooth(app, world, tile):
    row(world, tile)
    assert slide(app, crate(world), (6, 0, 1.2)) == pytest.approx((6, 0, 1.2), abs=0.05)


def test_the_colliders_of_one_turned_body_are_smooth_as_a_floor_and_as_a_wall(app, world):
    turn = euler(yaw=33)
    blocks = [Collider.cube(offset=(x, y, z)) for x in range(10) for y, z in ((-0.5, 0), (0.5, 1))]
    world.spawn(RigidBody.static(*blocks), rotation=turn)
    body = crate(world, (0, 0.5, 0), rotation=turn)
    assert slide(app, body, turn * vec3(6, 0, 0.5)) == pytest.approx(tuple(turn * vec3(6, 0, 0)), abs=0.1)


def test_a_tile_that_gains_a_neighbour_is_examined_again(app, world):
    slab = world.spawn(RigidBody.static(Collider.cube(4, 1, 4)), position=(0, -0.5, 0))
    body = crate(world)
    app.step(0.2)
    world.spawn(RigidBody.static(Collider.cube(4, 1, 4)), position=(4, -0.5, 0))
    body.position = (4.2, 0.5, 0)
    assert slide(app, body, (-6, 0, 0), 40) == pytest.approx((-6, 0, 0), abs=0.05)
    slab.transform.translate((0, 0.2, 0))
    body.position, body.velocity = (4.2, 0.5, 0), (0, 0, 0)
    assert slide(app, body, (-3, 0, 0), 60)[0] > -1.5


def test_a_ball_drops_into_the_hole_that_a_tile_leaves(app, world):
    for tile in row(world):
        if tile.transform.position.xz == (3, 0):
            tile.destroy()
    ball = world.spawn(RigidBody.dynamic(Collider.sphere(0.5), velocity=(1.5, 0, 0)), position=(1, 0.25, 0))
    app.step(3)
    assert ball.transform.position.y < -2


def test_a_rollback_repeats_seams_and_wide_limits_bit_for_bit(app, world, physics):
    row(world)
    world.spawn(RigidBody.static(Collider.cube(3, 1, 3)), position=(0, -0.5, 9))
    bodies = [crate(world), crate(world, (0, 1, 9)), crate(world, (0, 9, 20))]
    bodies[2].entity.add(Joint.revolute(limits=(-179, 179)))
    bodies[0].velocity, bodies[2].angular_velocity = (6, 0, 1), (0, -900, 0)
    app.step(3 * DT)
    snapshot, runs = physics.snapshot(), []
    for _ in range(2):
        app.step(1.0)
        runs.append([(*body.position, *body.rotation) for body in bodies])
        physics.restore(snapshot)
    assert runs[0] == runs[1]


def test_a_servo_comes_back_from_a_limit_of_half_a_turn(app, world):
    hinge = crate(world).entity.add(Joint.revolute(limits=(0, 180), motor_speed=400))
    app.step(1.0)
    assert hinge.position == pytest.approx(180, abs=0.5)
    hinge.motor_target = 90
    app.step(1.0)
    assert hinge.position == pytest.approx(90, abs=0.5)
