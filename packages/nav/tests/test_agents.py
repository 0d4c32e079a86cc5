"""Agents alone and in crowds."""

import math
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, ArgumentError, Behaviour, Mark, Phase, vec3
from ancon_nav import NavAgent, NavArea, Navigation, NavLink, NavObstacle
from ancon_nav._crowd import layout
from ancon_nav._crowd.avoidance import nav_avoid
from ancon_scene import Draw


@dataclass
class Listener(Behaviour):
    heard: list = field(default_factory=list)

    def on_arrived(self):
        self.heard.append("arrived")

    def on_blocked(self):
        self.heard.append("blocked")

    def on_link(self, link):
        self.heard.append(link.name)


def spawn(level, start, goal=None, **options):
    return level.world.spawn(NavAgent(destination=goal, **options), Listener(), position=start)[NavAgent]


def heard(agent):
    return agent.entity[Listener].heard


def walk(level, agents, seconds):
    """(steps, agents, 3), until all have stopped."""
    track = []

    def note():
        track.append([tuple(agent.transform.world_position) for agent in agents])
        return not any(agent.status in ("moving", "on_link") for agent in agents)

    level.run(seconds, note)
    return np.array(track)


def gaps(track):
    return np.linalg.norm(track[:, :, None] - track[:, None], axis=-1) + 9 * np.eye(track.shape[1])


def test_it_walks_its_path_at_its_speed_facing_its_way(level):
    level.floor(), level.box((0, 1, -3), (2, 2, 14))
    length = level.bake().path((-5, 0, 0), (5, 0, 0)).length
    agent = spawn(level, (-5, 0, 0), (5, 0, 0), speed=5)
    assert (agent.status, agent.remaining_distance) == ("moving", math.inf)
    level.run(0.5)
    way = np.array((3.6, 0, 4.4)) / math.hypot(3.6, 4.4)
    np.testing.assert_allclose((agent.velocity, agent.transform.forward), (5 * way, way), atol=1e-3)
    assert agent.remaining_distance == pytest.approx(length - 1.9, abs=0.1)
    track = walk(level, [agent], 5)[:, 0]
    assert length / 5 < 0.5 + len(track) / 60 < length / 5 + 0.6
    assert not ((np.abs(track[:, 0]) < 1.399) & (track[:, 2] < 4.399)).any()
    level.run(0.3)
    assert (agent.arrived, heard(agent), agent.velocity) == (True, ["arrived"], (0, 0, 0))
    assert math.dist(agent.transform.position, (5, 0, 0)) < 0.06


def test_it_follows_more_corners_than_it_holds(level):
    level.floor(22, 3)
    for index in range(10):
        level.box((index * 2 - 9, 1, index % 2 * 2 - 1), (0.4, 2, 1.6))
    assert len(level.bake().path((-10, 0, -1), (10, 0, 1)).points) > layout.MAX_CORNERS
    agent = spawn(level, (-10, 0, -1), (10, 0, 1), speed=8, acceleration=80)
    walk(level, [agent], 8)
    assert heard(agent) == ["arrived"]


def test_it_takes_a_leg_that_grazes_a_wall_on_each_side(level):
    level.floor(8, 10), level.box((-2.4, 1, -1), (4, 2, 1.2)), level.box((2.4, 1, 1.6), (4, 2, 1.2)), level.bake()
    agent = spawn(level, (-2, 0, -2), (2, 0, 4), speed=7, acceleration=100)
    walk(level, [agent], 2)
    assert agent.arrived


def test_it_keeps_its_feet_on_a_ramp_under_a_moved_parent(level):
    level.box((0, -0.1 / math.cos(0.3), 0), (12, 0.2, 4), roll=math.degrees(0.3))
    level.bake()
    agent = spawn(level, (-2, -0.6, 0), (2, 0.6, 0))
    agent.entity.set_parent(level.world.spawn(position=(30, 7, 1), scale=3), keep_world=True)
    x, y, _ = walk(level, [agent], 3)[:, 0].T
    assert agent.arrived
    np.testing.assert_allclose(y, x * math.tan(0.3), atol=0.002)


def test_it_chases_a_destination_that_is_set_in_every_frame_and_stops_short(level):
    level.floor(), level.bake()
    agent = spawn(level, (-5, 0, 0), stopping_distance=2)
    for frame in range(150):
        agent.destination = (0, 0, min(frame, 60) / 20)
        level.app.step(1 / 60)
    assert (heard(agent), math.dist(agent.transform.position, (0, 0, 3))) == (["arrived"], pytest.approx(1.8, abs=0.2))
    agent.destination = (9, 0, 9)
    level.run(0.3)
    agent.destination = None
    level.run(0.3)
    assert (agent.status, agent.velocity) == ("idle", (0, 0, 0))


def test_it_waits_at_a_shut_door_and_goes_on_when_that_opens(level):
    level.floor(10, 6), level.doorway(2), level.bake()
    agent = spawn(level, (-3, 0, 0), (2, 0, 0))
    level.run(0.2)
    door = level.world.spawn(NavObstacle((0.4, 2, 2)), position=(0, 1, 0))
    walk(level, [agent], 3)
    assert (agent.status, agent.arrived, agent.transform.position.x) == (
        "blocked",
        False,
        pytest.approx(-0.6, abs=0.06),
    )
    level.world.spawn(NavObstacle(), position=(-4, 0.5, 2)), level.run(0.1)
    door.destroy(), level.run(0.1), walk(level, [agent], 3)
    assert heard(agent) == ["blocked", "arrived"]


def test_it_goes_around_an_area_by_its_own_costs(level):
    level.floor(10, 10), level.bake()
    level.world.spawn(NavArea("water", (2, 1, 4)))
    for costs, wet in (({"water": math.inf}, False), ({"water": 9}, False), (None, True)):
        agent = spawn(level, (-3, 0, 0), (3, 0, 0), costs=costs, speed=5)
        x, _, z = walk(level, [agent], 4)[:, 0].T
        assert (agent.arrived, ((np.abs(x) < 0.8) & (np.abs(z) < 1.8)).any()) == (True, wet)
        agent.entity.destroy()


@pytest.mark.parametrize("moves_entity", [True, False])
def test_it_jumps_a_gap_in_an_arc(level, moves_entity):
    level.floor(4, 4, at=(-3, 0, 0)), level.floor(4, 4, at=(3, 0, 0)), level.bake()
    link = level.world.spawn(NavLink((3, 0, 0), jump_height=1, name="jump"), position=(-1.5, 0, 0))[NavLink]
    agent, links = spawn(level, (-3, 0, 1), (3, 0, 1), moves_entity=moves_entity), set()

    def drive(dt):
        links.add(agent.link)
        if not moves_entity and agent.link is None:
            agent.transform.position += agent.velocity * dt / 2  # Slower than it asks, as root motion may be.

    level.app.add_system(drive, Phase.FIXED_UPDATE, name="drive")
    track = walk(level, [agent], 6)[:, 0]
    assert (heard(agent), links, track[:, 1].max()) == (["jump", "arrived"], {None, link}, pytest.approx(1, abs=0.01))
    assert np.linalg.norm(np.diff(track, axis=0), axis=1).max() < 0.15
    assert math.dist(track[-1], (3, 0, 1)) < 0.1


def test_off_the_mesh_it_says_so_and_a_teleport_starts_it_anew(level, caplog):
    agent = spawn(level, (50, 0, 0), (0, 0, 0))
    level.run(0.1)
    assert caplog.text.count("no navigation mesh") == 1
    level.floor(8, 8), level.bake(), level.run(0.1)
    assert (agent.status, agent.transform.position) == ("off_mesh", (50, 0, 0))
    for _ in range(2):
        agent.transform.position = (2, 1, 0)
        level.run(1.2)
    assert (heard(agent), agent.transform.position.y) == (["arrived", "arrived"], 0)


def test_two_that_meet_head_on_pass_on_the_right(level):
    level.floor(), level.bake()
    agents = [spawn(level, (-3 * way, 0, 0), (3 * way, 0, 0)) for way in (1, -1)]
    track = walk(level, agents, 2.4)
    assert all(agent.arrived for agent in agents)
    assert (gaps(track).min() > 0.8, track[:, 0, 2].max() > 0.2, track[:, 1, 2].min() < -0.2) == (True, True, True)


def test_agents_on_two_storeys_ignore_each_other(level):
    level.floor(8, 4), level.floor(8, 4, at=(0, 2.5, 0)), level.bake()
    track = walk(level, [spawn(level, (-2, 0, 0), (2, 0, 0)), spawn(level, (2, 2.5, 0), (-2, 2.5, 0))], 2)
    assert not track[:, :, 2].any()


@pytest.mark.slow
@pytest.mark.parametrize(("ways", "seconds"), [((1,), 7), ((1, -1), 14)])
def test_a_crowd_gets_through_a_doorway_for_one_without_jitter(level, ways, seconds):
    level.floor(), level.doorway(1.2), level.bake()
    places = [vec3(way * (3 + index // 4), 0, index % 4 - 1.5) for way in ways for index in range(8)]
    agents = [spawn(level, place, place * (-1.6, 0, 1.5)) for place in places]
    track = walk(level, agents, seconds)
    assert all(agent.arrived for agent in agents)
    assert np.percentile(gaps(track).min(axis=-1), 2) > 0.55
    steps = np.diff(track, axis=0)
    turned_back = (steps[1:] * steps[:-1]).sum(axis=-1) < -(0.002**2)
    assert turned_back.mean() < 0.005
    assert not (turned_back[1:] & turned_back[:-1]).any()


def test_a_crowd_from_one_spot_settles_around_one_goal(level):
    level.floor(), level.bake()
    agents = [spawn(level, (-2, 0, 0), (2, 0, 0)) for _ in range(12)]
    walk(level, agents, 6), level.run(1)
    track = walk(level, agents, 1)
    assert all(agent.arrived and agent.velocity == (0, 0, 0) for agent in agents)
    assert (gaps(track).min() > 0.75, np.linalg.norm(track - (2, 0, 0), axis=-1).max() < 2.5) == (True, True)


def test_one_that_stands_firm_is_not_moved_and_shuts_no_way_for_ever(level):
    level.floor(8, 1.2), level.bake()
    guard, agent = spawn(level, (0, 0, 0), speed=0), spawn(level, (-1, 0, 0), (2, 0, 0))
    walk(level, [agent], 8)
    assert (agent.arrived, guard.transform.position) == (True, (0, 0, 0))


def random_crowd(seed, count):
    random = np.random.default_rng(seed)
    motion, state = random.uniform(0.1, 2, (count, 18)), np.zeros((count, 7), np.int64)
    motion[:, :10] = random.integers(-4, 5, (count, 10)) / 2  # So that many distances tie.
    state[:, layout.STATUS], state[:, layout.RANK] = random.choice(6, count), random.permutation(count) + 1
    return motion, state, random.permutation(count)


@settings(max_examples=20)
@given(seed=st.integers(0, 2**32), count=st.integers(0, 60))
def test_avoidance_gives_the_same_bits_in_any_order_of_rows(seed, count):
    motion, state, order = random_crowd(seed, count)
    others, before = (motion[order], state[order]), motion.copy()
    nav_avoid(motion, state, 1 / 60), nav_avoid(*others, 1 / 60)
    assert (motion[order].tobytes(), state[order].tobytes()) == (others[0].tobytes(), others[1].tobytes())
    fast = np.hypot(motion[:, layout.VX], motion[:, layout.VZ]) > motion[:, layout.SPEED] + 1e-9
    np.testing.assert_array_equal(motion[fast], before[fast])


def test_a_rollback_replays_bit_for_bit(level):
    level.floor(10, 10), level.doorway(2)
    navigation = level.bake()
    door = level.world.spawn(NavObstacle((0.4, 2, 1)), position=(0, 1, 0.5))
    level.world.spawn(NavLink((2, 0, 0), jump_height=1), position=(-1, 0, 4))
    agents = [spawn(level, (x, 0, z), (-x, 0, z)) for x in (-2, 2) for z in (-1, 0, 4)]
    level.run(0.1)
    door.transform.position = (0, 1, -0.5)
    level.run(0.1)
    mark, crate = Mark(level.world), None

    def play():
        nonlocal crate
        level.run(0.3)
        agents[0].entity.destroy()
        agents[1].costs, agents[3].enabled = {"link": 2}, False
        late = spawn(level, (3, 0, 0), (-3, 0, 0))
        crate = level.box((-2, 1, 1), (1, 2, 1))
        navigation.rebake(crate.transform.position, 1), door.destroy(), level.run(0.5)
        return [(*one.transform.position, *one.transform.rotation, *one.velocity) for one in (*agents[1:], late)]

    first = play()
    level.world.rewind(mark)
    assert play() == first


def test_between_fixed_steps_it_is_shown_between_them(level):
    level.floor()
    mesh = level.bake().mesh
    ends = []
    for frames_a_step in (1, 4):
        with App(headless=False, plugins=["nav"]) as app:
            app[Navigation].mesh = mesh
            agent, xs = app.world.spawn(NavAgent(3, destination=(9, 0, 0), acceleration=1e3)), []
            for _ in range(10 * frames_a_step):
                app.step(1 / 60 / frames_a_step)
                xs.append(agent.transform.position.x)
            assert np.diff(xs[-5:]) == pytest.approx(0.05 / frames_a_step, rel=1e-3)
            ends.append(agent[NavAgent].remaining_distance)
    assert ends[0] == ends[1]


def test_the_debug_view_draws_the_mesh_and_the_paths(level):
    level.floor(), level.box((0, 1, -3), (2, 9, 14))
    navigation, draw = level.bake(layers="Default"), level.app[Draw]
    spawn(level, (-5, 0, 0), (5, 0, 0))
    navigation.debug = True
    level.run(0.05)
    surface = draw.meshes[0].mesh
    a, b, c = surface.positions[surface.indices.T]
    assert np.cross(b - a, c - a)[:, 1].sum() / 2 == pytest.approx(navigation.mesh.area, rel=1e-4)
    np.testing.assert_allclose(draw.segments[0].ends[:, 1, ::2], [(-1.4, 4.4), (1.4, 4.4), (5, 0)])
    navigation.debug = False
    level.run(0.05)
    assert (draw.meshes, draw.segments) == ((), ())


def test_bad_values_are_refused():
    for name, value in {"speed": -1, "radius": 0, "destination": (1, 2), "costs": {"mud": "slow"}}.items():
        with pytest.raises(ArgumentError, match=name.rstrip("s")):
            NavAgent(**{name: value})
    with pytest.raises(ArgumentError, match="`progress` is damaged"):
        NavAgent().load_state({"progress": b"\xff" * 272})
