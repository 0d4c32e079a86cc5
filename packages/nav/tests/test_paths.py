"""Paths, rays and points, against what geometry says."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import ArgumentError
from ancon_nav import NavArea, NavigationError, NavLink, NavObstacle
from ancon_nav._query import search


def along(points, step=0.05):
    parts = [np.linspace(a, b, int(math.dist(a, b) / step) + 2) for a, b in pairwise(points)]
    return np.concatenate(parts)


def clearance(points, walls):
    x, z, width, depth, yaw = walls.T
    dx, dz, cos, sin = points[:, :1] - x, points[:, 2:] - z, np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
    outside = np.abs(dx * cos - dz * sin) - width / 2, np.abs(dx * sin + dz * cos) - depth / 2
    return np.hypot(*np.maximum(outside, 0)).min()


def shortest_lengths(mesh, points):
    """Between all `points` of a level floor, by Floyd and Warshall over what every corner of its cells can see."""
    rectangles = mesh.save_state()["rectangles"] + 100
    free = np.zeros((200, 200), bool)
    for x0, z0, x1, z1 in rectangles:
        free[x0:x1, z0:z1] = True
    around = free[1:, 1:].astype(int) + free[:-1, 1:] + free[1:, :-1] + free[:-1, :-1]
    nodes = np.vstack((points[:, ::2] / mesh.cell_size + 100, np.argwhere(around == 3) + 1))
    start, step = nodes[:, None], nodes[None] - nodes[:, None] + 1e-12
    clear = np.ones((len(nodes),) * 2, bool)
    for turn in (0, 1):  # A line is cut by any run of blocked cells that it enters.
        for row, line in enumerate(free.T if turn else free):
            changes = np.flatnonzero(np.diff(np.r_[True, line, True])).reshape(-1, 2)
            for first, end in changes if 50 <= row < 150 else ():
                box = np.array(((row - 1e-9, first + 1e-4), (row + 1 + 1e-9, end - 1e-4)))
                box[:, 0] += (2e-4, -2e-4)
                a, b = (box[:, None, None, :: 1 - 2 * turn] - start) / step
                clear &= np.minimum(a, b).max(-1).clip(0) >= np.maximum(a, b).min(-1).clip(None, 1)
    for touch in np.argwhere((around == 2) & (free[1:, 1:] == free[:-1, :-1])) + 1:  # And where two meet at a point.
        share = (((touch - start) * step).sum(-1) / (step * step).sum(-1)).clip(0, 1)
        clear &= np.linalg.norm(start + step * share[..., None] - touch, axis=-1) > 1e-3
    lengths = np.where(clear, np.linalg.norm(step, axis=-1), np.inf)
    for middle in range(len(nodes)):
        np.minimum(lengths, lengths[:, middle, None] + lengths[middle], out=lengths)
    return lengths[: len(points), : len(points)] * mesh.cell_size


def test_an_open_floor_is_crossed_in_a_straight_line(level):
    level.floor()
    path = level.bake().path((-9, 0, -7), (8, 0, 9))
    np.testing.assert_allclose(path.points, [(-9, 0, -7), (8, 0, 9)])
    assert path[1:] == (pytest.approx(math.hypot(17, 16)), True, "complete", ())


def test_a_path_turns_one_radius_from_the_end_of_a_wall(level):
    level.floor(), level.box((0, 1, -3), (2, 2, 14))
    points = level.bake().path((-5, 0, -5), (5, 0, -5)).points
    np.testing.assert_allclose(points, [(-5, 0, -5), (-1.4, 0, 4.4), (1.4, 0, 4.4), (5, 0, -5)])


@pytest.mark.slow
@settings(max_examples=6)
@given(seed=st.integers(0, 2**32), turned=st.booleans())
def test_paths_keep_their_distance_and_are_the_shortest(new_level, seed, turned):
    level = new_level()
    with level.app:
        level.floor()
        walls = level.clutter(seed, 5 if turned else 14, turned)
        navigation = level.bake()
        spots = np.random.default_rng(seed).uniform(-9, 9, (6, 3)) * (1, 0, 1)
        points = np.array([navigation.nearest(spot if turned else spot.round()) for spot in spots], float)
        points = points[points[:, 1] < 0.01]
        for (i, j), least in np.ndenumerate(shortest_lengths(navigation.mesh, points)):
            path = navigation.path(points[i], points[j])
            assert clearance(along(path.points), walls) > 0.258  # In a narrow gap, 0.71 cells less.
            assert path.complete == (least < np.inf)
            assert not path.complete or least - 1e-3 <= path.length <= least * 1.03 + 1e-3


def test_a_path_to_where_no_way_leads_ends_as_near_as_it_can(level):
    level.floor(), level.box((0, 1, 0), (0.4, 2, 20))
    path = level.bake().path((-5, 0, -5), (5, 0, 3))
    assert (path.complete, path.status) == (False, "unreachable")
    assert path.points[-1] == pytest.approx((-0.6, 0, 3))


@pytest.mark.parametrize(
    ("start", "goal", "status", "end"),
    [
        ((0, 0, 0), (30, 0, 1), "goal_off_mesh", (9.6, 0, 1)),
        ((0, 0, 0), (1, 50, 1), "goal_off_mesh", (1, 0, 1)),
        ((0, 0, 0), (3e38, 0, 0), "goal_off_mesh", None),
        ((0, 0, 30), (1, 0, 1), "start_off_mesh", (1, 0, 1)),
        ((0, 0.9, 0), (10, 0.9, 10), "complete", (9.6, 0, 9.6)),
        ((1, 0, 1), (1, 0, 1), "complete", (1, 0, 1)),
    ],
)
def test_a_path_says_which_end_is_off_the_mesh(level, start, goal, status, end):
    level.floor()
    path = level.bake().path(start, goal)
    assert path.status == status
    assert end is None or path.points[-1] == pytest.approx(end)


def test_a_search_that_runs_out_of_nodes_says_so(level, monkeypatch):
    level.floor(), level.clutter(1)
    graph = level.bake()._graph()
    monkeypatch.setattr(search, "MAX_NODES", 5)
    twin = search.kernel._twins["nav_find_path"]
    count, _, status = twin(*graph.arrays, graph.links, graph.costs.rates, np.zeros((9, 5)), -9.5, 0, -9.5, 9.5, 0, 9.5)
    assert (count >= 2, status) == (True, search.TOO_FAR)


def test_a_path_may_have_many_corners(level):
    level.floor(80, 5)
    for index in range(39):
        level.box((index * 2 - 38, 1, index % 2 * 2 - 1), (0.4, 2, 3))
    path = level.bake().path((-39.5, 0, -2), (39.5, 0, -2))
    assert (path.complete, len(path.points)) == (True, 2 + 2 * 39)


def test_the_nearest_point_is_on_the_nearest_storey(level):
    level.floor(), level.floor(4, 4, at=(0, 3, 0))
    navigation = level.bake()
    assert tuple(navigation.nearest((1, 1, 1))) == pytest.approx((1, 0, 1))
    assert tuple(navigation.nearest((2.5, 2.5, 1))) == pytest.approx((1.6, 3, 1))
    assert tuple(navigation.nearest((-500, 0, 2))) == pytest.approx((-9.6, 0, 2))
    assert navigation.nearest((12, 0, 0), 2) is None


def test_a_ray_stops_one_radius_from_a_wall(level):
    level.floor(), level.box((3, 1, 0), (2, 2, 4))
    navigation = level.bake()
    hit = navigation.raycast((-2.4, 0, -1), (5.6, 0, 3))
    assert (*hit.point, *hit.normal, hit.distance) == pytest.approx((1.6, 0, 1, -1, 0, 0, math.hypot(4, 2)))
    assert navigation.raycast((-9, 0, 9), (9, 0, 3)) is None
    assert navigation.raycast((0, 0, 0), (0, 0, 0)) is None
    assert navigation.raycast((50, 0, 0), (0, 0, 0)).distance == 0


def test_random_points_are_even_and_connected(level):
    level.floor(), level.box((-4, 1, 0), (0.4, 2, 20))
    navigation = level.bake()
    x = np.array([navigation.random_point().x for _ in range(300)])
    assert (x.min() >= -3.41, x.mean()) == (True, pytest.approx((9.6 - 3.4) / 2, abs=0.6))
    near = np.array([navigation.random_point((-5, 0, 0), 3) for _ in range(50)])
    assert near[:, 0].max() <= -4.59
    assert 2.5 < np.linalg.norm(near - (-5, 0, 0), axis=1).max() <= 3.001
    assert navigation.random_point((50, 0, 0)) is None


def test_a_dear_area_is_crossed_only_when_that_is_cheaper(level):
    level.floor()
    mud = level.world.spawn(NavArea("mud", (2, 1, 8), cost=4))[NavArea]
    navigation, ends = level.bake(), ((-5, 0, 0), (5, 0, 0))
    assert navigation.path(*ends).length == pytest.approx(2 + 2 * math.hypot(4, 4))
    assert navigation.path(*ends, costs={"mud": 1}).length == pytest.approx(10)
    mud.cost = 2  # 12 straight on, against 13.3.
    assert navigation.path(*ends).length == pytest.approx(10)


def test_a_cheap_road_is_worth_a_detour(level):
    level.floor()
    level.world.spawn(NavArea("road", (20, 1, 2), cost=0.25), position=(0, 0, 4))
    points = along(level.bake().path((-9, 0, 0), (9, 0, 0)).points, 0.01)
    cost = np.where(points[:, 2] > 2.999, 0.25, 1).sum() * 0.01
    least = 18 * 0.25 + 2 * 3 * math.sqrt(1 - 0.25**2)  # By Snell's law.
    assert least - 0.05 < cost < least * 1.02


def test_a_barred_area_is_left_but_never_entered(level):
    level.floor()
    level.world.spawn(NavArea("water", (4, 1, 30), cost=math.inf))
    navigation = level.bake()
    path = navigation.path((-5, 0, 0), (5, 0, 1))
    assert (path.status, *path.points[-1]) == ("unreachable", -2, 0, 1)
    assert navigation.raycast((-5, 0, 0), (5, 0, 0)).distance == pytest.approx(3)
    assert navigation.path((1, 0, 0), (5, 0, 0)).complete
    assert navigation.path((-5, 0, 0), (5, 0, 1), costs={"water": 3}).complete
    level.world.spawn(NavArea("ford", (5, 1, 2)), position=(0, 0, 5))
    assert navigation.path((-5, 0, 0), (5, 0, 0)).length == pytest.approx(4 + 2 * 5)


def test_a_link_joins_islands_one_way_or_both(level):
    level.floor(6, 6, at=(-5, 3, 0)), level.floor(6, 6, at=(5, 0, 0))
    navigation, top, bottom = level.bake(), (-6, 3, 0), (6, 0, 0)
    assert navigation.path(top, bottom).status == "unreachable"
    link = level.world.spawn(NavLink((6, -3, 0), two_way=False, name="drop"), position=(-3, 3, 1))[NavLink]
    path = navigation.path(top, bottom)
    np.testing.assert_allclose(path.points, [top, (-3, 3, 1), (3, 0, 1), bottom])
    assert (path.complete, path.links, navigation.path(bottom, top).status) == (True, (1,), "unreachable")
    assert not navigation.path(top, bottom, costs={"drop": math.inf}).complete
    link.two_way = True
    assert navigation.path(bottom, top).complete


def test_a_link_that_leads_nowhere_is_warned_of_once(level, caplog):
    level.floor()
    level.world.spawn(NavLink((50, 0, 0)))
    navigation = level.bake()
    navigation.nearest((0, 0, 0)), level.world.spawn(NavObstacle()), navigation.nearest((0, 0, 0))
    assert caplog.text.count("from (0, 0, 0) to (50, 0, 0) has an end off") == 1


def test_an_obstacle_counts_while_it_is_enabled_and_still(level):
    level.floor(), level.doorway(2)
    navigation, ends = level.bake(), ((-5, 0, 0), (5, 0, 0))
    door = level.world.spawn(NavObstacle((0.1, 2, 2)), position=(0, 1, 0))
    assert not navigation.path(*ends).complete
    door[NavObstacle].enabled = False
    assert navigation.path(*ends).complete
    door[NavObstacle].enabled = True
    door.transform.position = (3, 1, 0)
    level.run(0.1)
    assert navigation.path(*ends).length == pytest.approx(10)
    level.run(0.2)
    assert clearance(along(navigation.path(*ends).points), np.array([(3, 0, 0.1, 2, 0)])) > 0.399


@settings(max_examples=8)
@given(yaw=st.floats(0, 180), x=st.floats(-1, 1))
def test_a_turned_obstacle_takes_its_radius_and_little_more(new_level, yaw, x):
    level = new_level()
    with level.app:
        level.floor(12, 12)
        level.box((x, 0.5, 0), (1, 1, 4), yaw).add(NavObstacle())
        level.root.children[1].set_parent(None)
        navigation = level.bake()
        ring = np.array([navigation.nearest((x + math.cos(turn) / 2, 0, math.sin(turn))) for turn in range(19)])
        assert 0.399 < clearance(ring, np.array([(x, 0, 1, 4, yaw)])) < 0.7


def test_an_obstacle_that_covers_everything_leaves_empty_answers(level):
    level.floor(), level.world.spawn(NavObstacle(1e5))
    navigation = level.bake()
    path = navigation.path((0, 0, 0), (1, 0, 1))
    assert (path.points.shape, path.status) == ((0, 3), "start_off_mesh")
    assert (navigation.nearest((0, 0, 0)), navigation.random_point()) == (None, None)


def test_bad_questions_are_refused(level):
    with pytest.raises(NavigationError, match=r"no navigation mesh yet.*bake"):
        level.navigation.path((0, 0, 0), (1, 0, 0))
    level.floor()
    navigation = level.bake()
    for words, call in {
        "The goal": lambda: navigation.path((0, 0, 0), (math.nan, 0, 0)),
        "The start": lambda: navigation.raycast((0, 0), (1, 0, 0)),
        "cost of 'mud'": lambda: navigation.path((0, 0, 0), (1, 0, 0), costs={"mud": 0}),
        "must be a dict": lambda: navigation.path((0, 0, 0), (1, 0, 0), costs=["mud"]),
        "Give `near`": lambda: navigation.random_point(max_distance=2),
        "above 0 on each axis": lambda: NavObstacle((1, 0, 1)),
    }.items():
        with pytest.raises(ArgumentError, match=words):
            call()
    for index in range(63):
        level.world.spawn(NavArea(str(index)))
    with pytest.raises(NavigationError, match="63 different pairs"):
        navigation.nearest((0, 0, 0))
