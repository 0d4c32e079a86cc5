import math

import numba
import numpy as np
import pytest

from ancon import ArgumentError
from ancon_physics import Collider, Physics, PhysicsError, RigidBody, UnsupportedError
from ancon_xpbd import Constraint, rotate

G = 9.81


class Rod(Constraint):
    length = 1.0

    def evaluate(self, positions, rotations):
        apart = positions[:, 0] - positions[:, 1]
        distance = np.linalg.norm(apart, axis=1)
        way = apart / distance[:, None]
        return self.length - distance, np.stack((-way, way), axis=1), None


@numba.njit
def heights(positions):
    errors, gradients = np.empty(len(positions)), np.zeros(positions.shape)
    for rule in range(len(positions)):
        errors[rule], gradients[rule, 0, 1] = positions[rule, 0, 1], 1
    return errors, gradients


def ball(app, position, name="Ball", **options):
    return app.world.spawn(name, RigidBody.dynamic(Collider.sphere(0.2), **options), position=position)


@pytest.fixture
def hook(app):
    return app.world.spawn("Hook", RigidBody.static())


@pytest.mark.parametrize("substeps", [4, 32])
def test_a_rule_stretches_by_its_compliance_and_bears_the_weight(make_app, substeps):
    app = make_app(substeps=substeps)
    hook, weight = app.world.spawn(RigidBody.static()), ball(app, (0, -1, 0), mass=2, can_sleep=False)
    rod = hook.add(Rod([(weight, hook)], compliance=0.005, damping=30))
    app.step(2)
    assert weight.transform.position.y == pytest.approx(-1 - 2 * G * 0.005, abs=1e-4)
    assert rod.forces == pytest.approx([2 * G], rel=1e-3)


def test_a_compiled_rule_holds_many_bodies(app, hook):
    class Shelf(Constraint):
        def evaluate(self, positions, rotations):
            return *heights(positions), None

    balls = [ball(app, (x, x, 0), velocity=(0, 0, 1)) for x in range(3)]
    hook.add(Shelf([(one,) for one in balls], one_sided=True))
    app.step(0.5)
    assert app[Physics].bodies(balls).positions == pytest.approx(
        np.array([(0, 0, 0.5), (1, 0, 0.5), (2, 2 - G / 8, 0.5)]), abs=0.01
    )


def test_angular_gradients_make_a_screw(app):
    class Screw(Constraint):  # It sinks 0.1 m for each radian.
        def evaluate(self, positions, rotations):
            x, _, z = rotate(rotations[0, 0], (1, 0, 0))
            return positions[:, 0, 1] + 0.1 * math.atan2(-z, x), (0, 1, 0), (0, 0.1, 0)

    nut = app.world.spawn(RigidBody.dynamic(Collider.cube()))
    nut.add(Screw([(nut,)]))
    app.step(0.5)
    falling = G / (1 + (1 / 6) / 0.1**2)
    assert nut[RigidBody].velocity.y == pytest.approx(-falling / 2, rel=0.01)
    assert math.radians(nut[RigidBody].angular_velocity.y) == pytest.approx(falling / 2 / 0.1, rel=0.01)


def test_a_rule_of_three_bodies_keeps_momentum(make_app):
    class Between(Constraint):
        def evaluate(self, positions, rotations):
            return positions[:, :, 1] @ (1, -2, 1), [(0, 1, 0), (0, -2, 0), (0, 1, 0)], None

    app = make_app(gravity=(0, 0, 0))
    balls = [ball(app, (x, 0, 0), velocity=(0, 3 * (x == 1), 0)) for x in range(3)]
    app.world.spawn(Between([balls]))
    app.step(0.5)
    assert app[Physics].bodies(balls).velocities[:, 1] == pytest.approx([1, 1, 1])


def test_held_bodies_sleep_and_wake_together(app, hook):
    upper, lower = ball(app, (0, -1, 0)), ball(app, (0, -2, 0))
    rod = hook.add(Rod([(upper, hook), (lower, upper)]))
    app.step(1)
    assert upper[RigidBody].sleeping
    lower[RigidBody].wake()
    app.step(0.1)
    assert not upper[RigidBody].sleeping
    app.step(1)
    rod.compliance, rod.damping = 0.01, 30
    app.step(3)
    assert lower.transform.position.y == pytest.approx(-2 - 3 * G * 0.01, abs=0.01)


@pytest.mark.parametrize("how", ["destroyed", "deactivated", "disabled"])
def test_a_rule_lets_go_when_it_or_a_body_goes(app, hook, how):
    weight = ball(app, (0, -1, 0))
    rod = weight.add(Rod([(weight, hook)]))
    app.step(1)
    if how == "destroyed":
        hook.destroy()
    elif how == "deactivated":
        hook.active = False
    else:
        rod.enabled = False
    app.world.spawn(RigidBody.static())  # It may take the hook's number.
    app.step(0.5)
    assert weight.transform.position.y == pytest.approx(-1 - G / 8, abs=0.01)


def test_a_replay_from_a_snapshot_gives_the_same_bits(app, hook):
    weight = ball(app, (1, 0, 0))
    hook.add(Rod([(weight, hook)]))
    app.step(0.3)
    snapshot, runs = app[Physics].snapshot(), []
    for _ in range(3):
        app.step(1)
        runs.append((tuple(weight.transform.position), tuple(weight[RigidBody].velocity)))
        app[Physics].restore(snapshot)
    assert runs[0] == runs[1] == runs[2]
    assert math.hypot(*runs[0][0]) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "must return"),
        (([0, 0], np.zeros((1, 2, 3)), None), r"shape \(1,\)"),
        ((0, np.zeros((1, 3)), None), r"shape \(1, 2, 3\)"),
        ((math.nan, np.zeros((1, 2, 3)), None), "rule 0, which holds 'Ball', 'Hook'"),
    ],
)
def test_a_bad_result_is_named_and_moves_nothing(app, hook, result, message):
    class Broken(Constraint):
        def evaluate(self, positions, rotations):
            return result

    weight = ball(app, (0, -1, 0))
    broken = hook.add(Broken([(weight, hook)]))
    with pytest.raises(PhysicsError, match=f"The Broken of 'Hook' .*{message}"):
        app.step(1 / 60)
    assert tuple(weight[RigidBody].velocity) == (0, 0, 0)
    hook.remove(broken)
    app.step(0.5)
    assert weight.transform.position.y == pytest.approx(-1 - G / 8, abs=0.1)


def test_gradients_that_are_stacked_the_wrong_way_are_refused(app, hook):
    class Scrambled(Constraint):
        def evaluate(self, positions, rotations):
            way = positions[:, 0] - positions[:, 1]
            return np.zeros(3), np.stack((way, -way)), None

    hook.add(Scrambled([(ball(app, (x, -1, 0)), hook) for x in range(3)]))
    with pytest.raises(PhysicsError, match=r"shape \(3, 2, 3\).*shape \(2, 3, 3\)"):
        app.step(1 / 60)


def test_a_one_sided_rule_that_starts_far_past_does_not_fling_its_load(app, hook):
    weight = ball(app, (0, -3, 0))
    hook.add(Rod([(weight, hook)], one_sided=True))
    for _ in range(120):
        app.step(1 / 60)
        assert weight[RigidBody].velocity.y < 3.01
    assert weight.transform.position.y == pytest.approx(-1, abs=1e-3)


@pytest.mark.filterwarnings("error")
def test_a_rule_that_has_lost_every_body_divides_by_no_zero(app, hook):
    weight, first, second = (ball(app, (0, -y, 0)) for y in (1, 2, 3))
    rod = hook.add(Rod([(weight, hook), (first, second)]))
    first.destroy()
    second.destroy()
    app.step(0.2)
    assert rod.forces == pytest.approx([G, 0])


def test_a_snapshot_brings_back_forces_and_sleep_whatever_was_done_since(app, hook):
    weight = ball(app, (0, -1, 0))
    rod = hook.add(Rod([(weight, hook)]))
    app.step(1)
    snapshot = app[Physics].snapshot()
    rod.compliance, rod.enabled = 0.1, False
    app.step(0.2)
    app[Physics].restore(snapshot)
    rod.compliance, rod.enabled = 0, True
    app.step(1 / 60)
    assert weight[RigidBody].sleeping
    assert rod.forces == pytest.approx([G])


def test_a_subclass_may_use_private_names_and_be_copied(app, hook):
    class Leash(Rod):
        def __init__(self, bodies):
            super().__init__(bodies)
            self._solver = self._version = self._forces = self._solve = "mine"

    weight = ball(app, (0, -1, 0))
    app.world.spawn_many(2, Leash([(weight, hook)]))
    app.step(0.3)
    assert weight.transform.position.y == pytest.approx(-1)


def test_separate_constraints_share_a_load(app, hook):
    upper, lower = ball(app, (0, -1, 0)), ball(app, (0, -2, 0))
    rods = [upper.add(Rod([(upper, hook)])), lower.add(Rod([(lower, upper)]))]
    app.step(0.3)
    assert [rod.forces[0] for rod in rods] == pytest.approx([2 * G, G], rel=1e-3)
    assert lower.transform.position.y == pytest.approx(-2, abs=1e-5)


def test_a_heavy_body_on_a_light_foot_does_not_bounce_ever_higher(app, floor):
    foot, top = ball(app, (0, 0.5, 0)), ball(app, (0, 1.5, 0), mass=70)
    top.add(Rod([(top, foot)]))
    app.step(2)
    assert top.transform.position.y == pytest.approx(1.1, abs=0.01)
    assert top[RigidBody].sleeping


def test_bad_bodies_are_refused(app, hook):
    weight = ball(app, (0, -1, 0))
    for bodies in ([], [weight, hook], [(weight,), (weight, hook)], [(weight, None)], [(weight, weight)], weight):
        with pytest.raises(ArgumentError, match="bod"):
            Rod(bodies)
    with pytest.raises(ArgumentError, match="compliance"):
        Rod([(weight, hook)], compliance=-1)
    with pytest.raises(PhysicsError, match="'Ghost', which has no RigidBody"):
        hook.add(Rod([(weight, app.world.spawn("Ghost"))]))
    with pytest.raises(ArgumentError, match="define evaluate"):
        hook.add(Constraint([(weight, hook)]))


def test_another_solver_says_which_to_use(make_app):
    app = make_app(solver="rapier")
    first, second = ball(app, (0, 0, 0)), ball(app, (1, 0, 0))
    with pytest.raises(UnsupportedError, match="solver='xpbd'"):
        first.add(Rod([(first, second)]))
