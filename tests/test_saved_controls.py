"""Ready parts, vehicles and joints that break, through saves, prefabs and rollback."""

import pytest

from ancon import App, Component, Key
from ancon_controls import (
    CameraShake,
    FirstPersonMover,
    FollowCamera,
    OrbitCamera,
    Spline,
    SplineFollower,
    ThirdPersonMover,
)
from ancon_physics import Collider, Joint, RigidBody, Vehicle, Wheel
from ancon_physics.conformance._checks.mass import trough
from ancon_physics.conformance._checks.vehicles import car
from ancon_save import Prefab, Saves, SaveSettings

pytestmark = pytest.mark.slow


@pytest.fixture
def app(tmp_path):
    with App(headless=True, plugins=["physics", "save"], settings=[SaveSettings(folder=tmp_path)]) as app:
        world = app.world
        world.spawn("Floor", RigidBody.static(Collider.cube(200, 2, 200)), position=(0, -1, 0))
        vehicle = car(world, (20, 0.75, 0))
        vehicle.throttle, vehicle.steering = 1, 0.4
        path = Spline([(-9, 1, 0), (-9, 2, -3), (-12, 1, 0)], closed=True)
        lift = RigidBody.kinematic(Collider.cube(3, 0.2, 3))
        world.spawn("Lift", lift, SplineFollower(path, face_forward=False), position=(-9, 1, 0))
        actor = world.spawn("Actor", FirstPersonMover(0.5), position=(-9, 2.01, 0))[FirstPersonMover]
        actor.reads_input, actor.direction = False, (1, 0, 0)
        hero = world.spawn("Hero", ThirdPersonMover(), position=(0, 0.91, 0))
        world.spawn("Camera", FollowCamera(hero, yaw=30, layers="Default"), CameraShake())[CameraShake].shake(1)
        world.spawn("Orbit", OrbitCamera((1, 2, 3)))
        basin = RigidBody.dynamic(
            Collider.convex_decomposition(trough()), local_center_of_mass=(0, 0.1, 0), inertia=(1, 2, 3)
        )
        world.spawn("Basin", basin, Joint.rope(other_anchor=(9, 5, 9), length=1, break_force=50), position=(9, 5, 9))
        app.input.press(Key.W)
        hero[ThirdPersonMover].jump()
        run(app, 12)
        yield app


def run(app, frames):
    for _ in range(frames):
        app.step()


def poses(app):
    roots = [entity for entity in app.world.find_all() if entity.parent is None]
    below = [one for root in sorted(roots, key=lambda root: root.name) for one in (root, *root.children)]
    return [number for one in below for number in (*one.transform.position, *one.transform.rotation)]


def test_a_rollback_replays_bit_for_bit(app):
    snapshot, ends = app[Saves].snapshot(), []
    for _ in range(2):
        assert not app.world.single(Joint).broken
        run(app, 40)
        ends.append(poses(app))
        assert app.world.single(Joint).broken
        for name in ("Car", "Hero", "Lift"):
            app.world.find(name).destroy()
        app.world.single(FirstPersonMover).reads_input = True
        app[Saves].restore(snapshot)
    assert ends[0] == ends[1]


def test_a_loaded_world_goes_on_as_the_saved_one_did(app):
    kinds = [type(one) for one in app.world.components(Component)]
    app[Saves].save("slot.json")
    run(app, 25)
    expected = poses(app)
    app[Saves].load("slot.json")
    run(app, 25)
    assert poses(app) == pytest.approx(expected, abs=0.05)
    assert sorted(map(repr, kinds)) == sorted(repr(type(one)) for one in app.world.components(Component))
    run(app, 10)
    app[Saves].save("slot.json")
    app[Saves].load("slot.json")
    assert app.world.single(Joint).broken
    assert not app.world.single(Joint).connected


def test_a_prefab_of_a_moving_car_rests_as_it_was_modelled(app):
    copy = Prefab(app.world.find("Car")).spawn(app.world, position=(-40, 0.75, 0))
    copy[Vehicle].throttle, copy[Vehicle].brake = 0, 1
    run(app, 90)
    assert [wheel.transform.position.y for wheel in copy.get_all_in_children(Wheel)] == pytest.approx(
        [-0.4] * 4, abs=0.005
    )
