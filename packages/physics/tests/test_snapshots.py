import numpy as np
import pytest

from ancon import BACK, App, Behaviour, StateError, vec3
from ancon_physics import CharacterController, Collider, Joint, Physics, RigidBody
from ancon_scene import Mesh


class Log(Behaviour):
    def awake(self):
        self.lines = []

    def on_collision_enter(self, hit):
        self.lines.append((hit.other.name, hit.impulse))

    on_collision_exit = on_trigger_enter = on_trigger_exit = on_collision_enter


class Stroll(Behaviour):
    def fixed_update(self, dt):
        self.entity[CharacterController].move(vec3(0.5, -3, 0) * dt)


def rock(world, name, height):
    body = RigidBody.dynamic(Collider.convex(Mesh.cone().copy(), restitution=0.4), angular_velocity=(90, 0, 50))
    return world.spawn(name, body, position=(0.1 * height, height, 0))


@pytest.fixture
def log(app, world, floor):
    for index in range(5):
        rock(world, f"Rock {index}", 1 + 1.2 * index)
    arm = RigidBody.dynamic(Collider.cube(2, 0.2, 0.2))
    world.spawn("Arm", arm, Joint.revolute(axis=BACK, motor_target=170, motor_speed=100), position=(1, 1.2, 0))
    world.spawn("Lift", RigidBody.kinematic(Collider.cube(4, 1, 4), velocity=(0, 1, 0)), position=(9, 0, 0))
    world.spawn("Player", CharacterController(), Stroll(), position=(9, 1.5, 0))
    floor[RigidBody].colliders += (Collider.cube(30, 1, 3, offset=(0, 4, 0), sensor=True),)
    log = floor.add(Log())
    app.step(0.5)
    return log


def play(app, log):
    log.lines.clear()
    app.step(2)
    entities = sorted(app.world.find_all(), key=lambda entity: entity.name)
    return app.world.transforms(entities).world_matrices.tobytes(), list(log.lines)


@pytest.mark.parametrize("interpolate", [False, True])
def test_poses_messages_servos_and_characters_replay_exactly(app, physics, log, interpolate):
    physics.interpolate = interpolate
    snapshot = physics.snapshot()
    first = play(app, log)
    assert len(first[1]) > 5
    physics.gravity = (0, 5, 0)
    physics.restore(snapshot)
    assert play(app, log) == first


def test_the_same_bodies_must_be_running(app, world, physics, log):
    snapshot, old = physics.snapshot(), world.find("Rock 1")
    first = play(app, log)
    old.active = False
    extra = rock(world, "Extra", 20)
    app.step(0.1)
    with pytest.raises(StateError, match="'Rock 1' was running in the snapshot"):
        physics.restore(snapshot)
    old.active = True
    with pytest.raises(StateError, match="'Extra' is not in the snapshot"):
        physics.restore(snapshot)
    extra.destroy()
    physics.restore(snapshot)
    assert play(app, log) == first


def test_settings_changed_since_stay_changed(app, world, physics):
    body = rock(world, "Rock", 10)[RigidBody]
    snapshot = physics.snapshot()
    app.step(1)
    body.gravity_scale = 0
    physics.restore(snapshot)
    app.step(1)
    assert np.array(body.velocity) == pytest.approx(0)


def test_a_snapshot_belongs_to_its_app(physics):
    with App(headless=True, plugins=["physics"]) as other, pytest.raises(ValueError, match="another app"):
        physics.restore(other[Physics].snapshot())
