from dataclasses import dataclass, field

import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from ancon import ArgumentError, Behaviour, NotFoundError, StateError
from ancon_physics import Collider, Physics, RigidBody
from ancon_robots import Robot, RobotBatch, Worlds
from ancon_robots.vector import WorldsEnv


@dataclass
class Log(Behaviour):
    frames: list = field(default_factory=list)

    def update(self, dt):
        self.frames.append(dt)


def table(root):
    spawn = root.world.spawn
    spawn(RigidBody.static(Collider.cube(6, 1, 6)), parent=root, position=(0, -0.5, 0))
    spawn("Ball", RigidBody.dynamic(Collider.sphere()), Log(), parent=root, position=(0, 0.5, 0))
    spawn("Crate", RigidBody.dynamic(Collider.cube(), mass=0.3), parent=root, position=(1.5, 0.5, 0))


class Push(WorldsEnv):
    def __init__(self, app, count, **options):
        spaces = {"observation_space": Box(-np.inf, np.inf, (6,)), "action_space": Box(-1, 1, (3,))}
        super().__init__(app, count, **spaces, **{"seconds": 0.1, "size": 8} | options)
        self.balls, self.crates = (app[Physics].bodies(self.worlds.find(name)) for name in ("Ball", "Crate"))

    def build(self, root):
        table(root)

    def start_episode(self, index, random):
        self.balls.entities[index].transform.position = 0, 0.5, random.uniform(-0.3, 0.3)

    def act(self, actions):
        self.balls.apply_impulses(actions)

    def observe(self):
        return np.hstack([bodies.positions - self.worlds.origins for bodies in (self.balls, self.crates)])

    def score(self):
        gained = self.observe()[:, 3] - 1.5
        return gained, gained > 1


def test_one_world_is_reset_whole_and_the_others_go_on(app, urdf):
    path = urdf.arm()

    def build(root):
        table(root)
        app.world.spawn("Fixed", Robot(path, fixed=True), parent=root, position=(-2, 0, 0))
        app.world.spawn("Free", Robot(path), parent=root, position=(0, 0.1, 2))

    worlds = Worlds(app, 3, build)
    arms, balls = RobotBatch(one[Robot] for name in ("Fixed", "Free") for one in worlds.find(name)), worlds.find("Ball")
    arms.targets, app[Physics].bodies(balls).velocities = 50, (1, 0, 0)
    extra, worlds.find("Crate")[1].active = app.world.spawn(parent=balls[1]), False
    app.step(0.5)
    before = arms.positions
    worlds.reset([False, True, False])
    assert np.array_equal(arms.positions, before * np.array([[1], [0], [1]] * 2))
    assert not np.any([arms.velocities[1::3], arms.targets[1::3]])
    assert (tuple(balls[1].transform.position), tuple(balls[1][RigidBody].velocity)) == ((0, 0.5, 0), (0, 0, 0))
    assert [len(ball[Log].frames) for ball in balls] == [1, 0, 1]
    assert (extra.alive, worlds.find("Crate")[1].active) == (False, True)
    free = worlds.find("Free")[1]
    assert tuple(free[RigidBody].velocity) == tuple(free[RigidBody].angular_velocity) == (0, 0, 0)
    assert tuple(free[Robot].link("hand")[RigidBody].position - worlds.origins[1]) == pytest.approx(
        (0, 1.3, 2), abs=1e-5
    )


def trail(env, index, seed):
    seen = [env.reset(seed=[seed + other - index for other in range(env.num_envs)])[0][index]]
    for step in range(8):
        actions = np.random.default_rng(step + index).uniform(-0.3, 0.3, (env.num_envs, 3))
        actions[index] = 0.6, 0, 0
        seen.append(env.step(actions)[0][index])
    return np.array(seen)


def test_an_episode_depends_on_its_seed_and_actions_and_hardly_on_its_place(make_app):
    alone, crowd = (Push(make_app(plugins=["physics"]), count) for count in (1, 9))
    first = trail(alone, 0, 20)
    assert first[-1, 3] > 1.7  # There were contacts to get wrong.
    assert not np.allclose(trail(alone, 0, 21), first, atol=1e-2)
    assert np.array_equal(trail(alone, 0, 20), first)
    for index in (0, 4, 8):
        assert trail(crowd, index, 20) == pytest.approx(first, abs=0.01)


@pytest.mark.parametrize("neighbour", ["swings freely", "gains a crate"])
def test_an_arm_moves_alike_whatever_another_world_does(app, urdf, neighbour):
    path, ends = urdf.arm(), []
    worlds = Worlds(app, 2, lambda root: app.world.spawn("Arm", Robot(path, fixed=True), parent=root))
    arm, other = (entity[Robot] for entity in worlds.find("Arm"))
    for disturbed in (False, True):
        worlds.reset()
        arm.max_torques, arm.targets, other.targets = 10, 60, 0
        if disturbed and neighbour == "swings freely":
            other.torques = 0
        elif disturbed:
            app.world.spawn(RigidBody.dynamic(Collider.cube()), parent=worlds.roots[1], position=(3, 0, 0))
        app.step(0.2)
        ends.append(arm.positions.tolist())
    assert ends[0] == ends[1]
    assert min(ends[0]) > 1


def test_episodes_end_each_in_its_time_and_start_again_in_the_next_step(app):
    env = RecordEpisodeStatistics(Push(app, 3, max_steps=20))
    start, _ = env.reset(seed=0)
    assert start in env.observation_space
    steps = [env.step(np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 0)])) for _ in range(21)]
    observations, rewards, terminated, truncated = (np.array(one) for one in list(zip(*steps, strict=True))[:4])
    ends = (terminated | truncated).argmax(axis=0)
    assert [list(flags[ends, range(3)]) for flags in (terminated, truncated)] == [
        [True, False, False],
        [False, True, True],
    ]
    assert observations[ends[1] - 1, 1, 0] > -4 > observations[ends[1], 1, 0]  # It strayed.
    assert ends[2] == 19
    for world, end in enumerate(ends):
        assert steps[end][4]["episode"]["l"][world] == end + 1
        assert observations[end + 1, world, [0, 3]] == pytest.approx((0, 1.5))
        assert rewards[end + 1, world] == 0
    moved = env.unwrapped.reset(options={"reset_mask": np.array([True, False, False])})[0]
    assert (moved[0, 0], moved[1, 0]) == (0, observations[-1, 1, 0])
    env.close()
    assert app.closed


def test_mistakes_are_named(app):
    with pytest.raises(ArgumentError, match="parent=root"):
        Worlds(app, 2, lambda _: app.world.spawn("Lost"))
    assert not len(app.world.table.rows())
    with pytest.raises(ArgumentError, match="whole number of fixed steps"):
        Push(app, 2, seconds=0.02)
    env = Push(app, 2)
    with pytest.raises(StateError, match=r"Call reset\(\)"):
        env.step(np.zeros((2, 3)))
    with pytest.raises(NotFoundError, match="'Ball'"):
        env.worlds.find("Bal")
    with pytest.raises(ArgumentError, match="2 booleans"):
        env.worlds.reset([2])
    env.worlds.find("Ball")[0].destroy()
    with pytest.raises(StateError, match="Deactivate"):
        env.worlds.reset([0])
