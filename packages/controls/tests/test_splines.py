import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pyglm import glm

from ancon import ArgumentError, Behaviour
from ancon_controls import Mover, Spline, SplineFollower
from ancon_physics import RigidBody

LINE = Spline([(0, 0, 0), (1, 0, 0), (4, 0, 0)])


class Ends(Behaviour):
    count = 0

    def on_spline_end(self):
        self.count += 1


def test_points_on_a_circle_give_that_circle():
    angles = np.linspace(0, math.tau, 25)  # The last repeats the first.
    ring = Spline(np.column_stack((np.cos(angles), 0 * angles, np.sin(angles))) * 10, closed=True)
    assert ring.length == pytest.approx(20 * math.pi, rel=1e-3)
    assert tuple(ring.point_at(ring.length * 1.25)) == pytest.approx((0, 0, 10), abs=1e-3)
    assert tuple(ring.direction_at(0)) == pytest.approx((0, 0, 1), abs=1e-3)
    assert ring.distance_along((-30, 5, 0)) == pytest.approx(10 * math.pi, abs=0.15)
    assert np.linalg.norm(ring.sample(50), axis=1) == pytest.approx(10, abs=0.01)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[st.integers(-20, 20)] * 3), min_size=3, max_size=7), st.booleans())
def test_any_spline_meets_its_points_and_never_outruns_its_distance(points, closed):
    assume(len(set(points)) > 2)
    spline = Spline(points, closed=closed)
    for point in points:
        assert glm.distance(spline.point_at(spline.distance_along(point)), point) < 0.02
    distances = np.linspace(0, spline.length, 60)
    steps = np.linalg.norm(np.diff([tuple(spline.point_at(one)) for one in distances], axis=0), axis=1)
    assert steps.max() < distances[1] * 1.05
    assert [glm.length(spline.direction_at(one)) for one in distances] == pytest.approx([1] * 60)


@pytest.mark.parametrize("points", [[], [(1, 1, 1)] * 3, [(0, 0), (1, 1)], [(0, 0, 0), (math.nan, 0, 0)]])
def test_points_that_make_no_curve_are_refused(points):
    with pytest.raises(ArgumentError, match="spline"):
        Spline(points)


@pytest.mark.parametrize(
    ("repeat", "speed", "x", "ends"),
    [("once", 2, 4, 1), ("loop", 2, 2, 2), ("ping_pong", 2, 2, 2), ("ping_pong", 1, 3, 1), ("once", -1, 0, 0)],
)
def test_a_follower_stops_wraps_or_turns_back(world, record, repeat, speed, x, ends):
    entity = world.spawn(SplineFollower(LINE, speed, repeat=repeat), Ends())
    record(5, lambda: None, rate=8)
    assert tuple(entity.transform.position) == pytest.approx((x, 0, 0), abs=0.01)
    assert entity[Ends].count == ends
    assert entity.transform.forward.x == pytest.approx(math.copysign(1, entity[SplineFollower].speed))


def test_a_follower_can_go_straight_up(world, record):
    entity = world.spawn(SplineFollower(Spline([(0, 0, 0), (0, 9, 0)])))
    assert record(0.5, lambda: entity.transform.forward.y) == pytest.approx([1] * 30)


def test_a_platform_carries_its_rider_and_is_not_swept_to_its_start(app, world, block):
    platform = block((50, 0, 0), (3, 1, 3), RigidBody.kinematic)
    platform.add(SplineFollower(LINE, repeat="once", face_forward=False))
    rider = world.spawn(Mover(), position=(0, 1.41, 0))
    app.step(1 / 60)
    assert glm.length(platform[RigidBody].velocity) < 3
    app.step(2.2)
    assert tuple(rider.transform.position) == pytest.approx((4, 1.405, 0), abs=0.1)


def test_a_follower_at_rest_goes_to_a_new_spline(app, world):
    cart = world.spawn(SplineFollower(LINE, speed=0, distance=1))
    app.step()
    cart[SplineFollower].spline = Spline([(0, 5, 0), (9, 5, 0)])
    app.step()
    assert tuple(cart.transform.position) == pytest.approx((1, 5, 0), abs=1e-3)
