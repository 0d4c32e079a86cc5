import pytest

from ancon import ArgumentError, Behaviour, StateError
from ancon_physics import Collider, Joint, RigidBody
from ancon_physics.solver import FEATURES, Solver


def lamp(world, *scripts, **options):
    return world.spawn("Lamp", RigidBody.dynamic(Collider.cube(), mass=10), Joint.fixed(**options), *scripts)[Joint]


def test_reading_a_load_that_is_not_measured_says_what_to_set(world):
    with pytest.raises(StateError, match="measure_forces=True"):
        _ = lamp(world).force


def test_a_bad_strength_is_refused(world):
    with pytest.raises(ArgumentError, match=r"'Lamp'.*break_force"):
        lamp(world, break_force=-1)


def test_weakening_a_sleeping_joint_breaks_it_and_it_can_be_mended(app, world):
    joint = lamp(world)
    app.step(3)
    assert joint.entity[RigidBody].sleeping
    joint.break_force = 50
    app.step(0.2)
    assert (joint.broken, tuple(joint.force)) == (True, (0, 0, 0))
    joint.break_force, joint.broken = None, False
    app.step(1)
    assert joint.transform.position.y == pytest.approx(0, abs=0.01)


def test_friction_under_a_sliding_pair_is_not_taken_for_a_load(app, world, floor):
    sled = world.spawn(RigidBody.dynamic(Collider.cube(), mass=10, velocity=(4, 0, 0)), position=(0, 0.5, 0))
    weld = Joint.fixed(sled, anchor=(0, -0.5, 0), measure_forces=True)
    world.spawn(RigidBody.dynamic(Collider.cube(), mass=5, velocity=(4, 0, 0)), weld, position=(0, 1.5, 0))
    app.step(0.4)
    assert (*weld.force, *weld.torque) == pytest.approx((-2.5 * 9.81, 5 * 9.81, 0, 0, 0, 1.25 * 9.81), abs=0.3)


def test_a_script_may_destroy_what_broke(app, world):
    class Shatter(Behaviour):
        def on_joint_break(self, joint):
            self.entity.destroy()

    entity = lamp(world, Shatter(), break_force=1).entity
    entity.add(Joint.fixed(break_force=1))
    app.step(0.1)
    assert not entity.alive


def test_a_restore_mends_a_joint_that_then_breaks_alike(app, world, physics):
    joint = lamp(world, break_force=200)
    app.step(0.1)
    snapshot, force, ends = physics.snapshot(), joint.force, []
    for _ in range(2):
        joint.entity[RigidBody].apply_impulse((20, 0, 0))
        app.step(0.5)
        ends.append((joint.broken, joint.transform.position))
        physics.restore(snapshot)
        assert (joint.broken, joint.connected, joint.force) == (False, True, force)
    assert ends[0] == ends[1]
    assert ends[0][0]


def test_rapier_alone_would_miss_a_blow(app, world, physics):
    """If this fails, its joints report a whole step's impulse, and the balance of momentum can go."""
    joint = lamp(world, measure_forces=True)
    joint.entity[RigidBody].apply_impulse((20, 0, 0))
    app.step(1 / 60)
    ((_, native),) = list(physics.raw.impulse_joints)
    assert max(map(abs, native.impulses)) == pytest.approx(98.1 / 60 / 4, rel=0.01)
    assert tuple(joint.force) == pytest.approx((-20 * 60, 98.1, 0), abs=1)


def test_an_older_solver_that_claims_every_feature_is_not_asked_for_joint_forces():
    class Old(Solver):
        features = frozenset(FEATURES)

    assert Old.features == FEATURES.keys() - {"joint_forces"}
