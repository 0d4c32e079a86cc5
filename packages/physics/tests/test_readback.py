"""A world that is mostly awake is read from its serialised bodies, which must give what each body gives."""

import numpy as np
import pytest

from ancon_physics import Collider, RigidBody


def check(physics, entities):
    views = [physics.solver.space.bodies[entity[RigidBody].solver_index] for entity in entities]
    batch = physics.bodies(entities)
    poses = np.hstack((batch.rotations[:, (1, 2, 3, 0)], batch.positions))
    assert [pose.tobytes() for pose in poses] == [view.position.to_bytes()[8:] for view in views]
    assert batch.velocities.tolist() == [list(view.linvel) for view in views]
    assert batch.angular_velocities == pytest.approx(np.degrees([list(view.angvel) for view in views]), rel=1e-6)
    return sum(not view.is_sleeping for view in views)


@pytest.mark.parametrize("seed", range(3))
def test_reading_all_at_once_gives_what_each_body_has(app, world, physics, floor, seed):
    chance, entities, in_bulk, with_sleepers = np.random.default_rng(seed), [], 0, 0

    def spawn():
        colliders = [Collider.sphere(0.2 + 0.1 * size) for size in range(chance.integers(4))]
        at = chance.uniform((-40, 30, -40), (40, 60, 40))
        entities.append(world.spawn(RigidBody.dynamic(*colliders, angular_velocity=(10, 20, 30)), position=at))

    def any_body():
        return entities[chance.integers(len(entities))][RigidBody]

    for _ in range(30):
        spawn()
    world.spawn(RigidBody.kinematic(Collider.cube(), velocity=(1, 0, 0)), position=(0, -9, 0))
    changes = [
        spawn,
        lambda: entities.pop(chance.integers(len(entities))).destroy(),
        lambda: setattr(any_body(), "colliders", [Collider.cube()] * 2),
        lambda: setattr(any_body(), "velocity", (1, 2, 3)),
        lambda: any_body().apply_impulse((1, 0, 0)),
        lambda: any_body().sleep(),
        lambda: physics.restore(physics.snapshot()),
    ]
    for change in chance.permutation(changes * 2):
        change()
        check(physics, entities)
        for _ in range(10):
            app.step()
            assert check(physics, entities) == app.stats["physics.awake"]
            in_bulk += (bulk := physics.solver._readback._states is not None)
            with_sleepers += bulk and app.stats["physics.awake"] < len(entities)
    assert in_bulk > 50
    assert with_sleepers


def test_a_world_of_mostly_kinematic_bodies_is_not_serialised(app, world, physics):
    world.spawn_many(30, RigidBody.kinematic(velocity=(1, 0, 0)))
    ball = world.spawn(RigidBody.dynamic())
    app.step(0.5)
    assert (check(physics, [ball]), physics.solver._readback._states) == (1, None)


def test_a_velocity_that_is_set_through_the_raw_world_is_seen(app, world, physics):
    raw, balls = physics.raw, world.spawn_many(30, RigidBody.dynamic())
    app.step(0.5)
    for _, body in raw.rigid_bodies:
        body.linvel = (1, 2, 3)
    assert physics.bodies(balls).velocities.tolist() == [[1, 2, 3]] * 30


def test_forces_from_batches_and_from_bodies_add_up_and_are_rolled_back(app, world, physics):
    physics.gravity = (0, 0, 0)
    balls = world.spawn_many(3, RigidBody.dynamic())
    physics.bodies(balls).apply_forces((60, 0, 0))
    snapshot = physics.snapshot()
    physics.bodies(balls[:2]).apply_forces((0, 60, 0))
    balls[0][RigidBody].apply_force((0, 0, 60))
    app.step(2 / 60)
    assert physics.bodies(balls).velocities == pytest.approx(np.array([(1, 1, 1), (1, 1, 0), (1, 0, 0)]))
    physics.restore(snapshot)
    balls[0].destroy()
    balls[0] = world.spawn(RigidBody.dynamic())
    app.step(2 / 60)
    assert physics.bodies(balls).velocities[:, 0] == pytest.approx([0, 1, 1])
