"""Train an arm to reach, in 64 worlds at once, and record the result: `reach.py [FILE.gif]`. Needs gymnasium."""

import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from gymnasium.spaces import Box

from ancon import App, Entity, euler
from ancon_physics import Physics, PhysicsSettings
from ancon_robots import Robot, RobotBatch
from ancon_robots.vector import WorldsEnv
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer, Skybox, VideoRecorder

TICK, STEPS = 0.05, 30  # Seconds for each action, and actions in an episode.
POLICY = (3, 6)  # A matrix, from an observation to an action.


class Reach(WorldsEnv):
    """An action is each joint's speed. The observation is the way from the hand to the goal, and the joints' angles."""

    def __init__(self, num_envs: int, plugins: tuple[str, ...] = ()) -> None:
        settings = [PhysicsSettings(iterations=1, ccd=False)]  # Enough for an arm that touches nothing.
        app = App(headless=True, plugins=["robots", *plugins], settings=settings, assets=Path(__file__).parent)
        spaces = {"observation_space": Box(-4, 4, (6,)), "action_space": Box(-1, 1, (3,))}
        super().__init__(app, num_envs, **spaces, seconds=TICK, max_steps=STEPS, size=2.4)
        self.arms = RobotBatch(entity[Robot] for entity in self.worlds.find("Arm"))
        self.hands = app[Physics].bodies(self.worlds.find("hand"))
        self.goals = app.world.transforms(self.worlds.find("Goal"))

    def build(self, root: Entity) -> None:
        root.world.spawn("Arm", Robot("arm.urdf", fixed=True), parent=root)[Robot].positions = 0, 20, 80
        root.world.spawn("Goal", MeshRenderer(Mesh.sphere(), tint="#20d040"), parent=root, scale=0.11)

    def start_episode(self, index: int, random: np.random.Generator) -> None:
        self.goals.entities[index].transform.position = random.uniform((0.35, 0.25, -0.45), (0.7, 0.7, 0.45))

    def act(self, actions: np.ndarray) -> None:
        self.arms.target_velocities = np.clip(actions, -1, 1) * 150

    def way(self) -> np.ndarray:
        return self.goals.positions + self.worlds.origins - self.hands.positions

    def observe(self) -> np.ndarray:
        return np.hstack((self.way(), self.arms.positions / 1000), dtype=np.float32)

    def score(self) -> tuple[np.ndarray, bool]:
        return -np.linalg.norm(self.way(), axis=1), False


def play(
    env: Reach, policies: np.ndarray, seed: int | list[int], watch: Callable[[], None] | None = None
) -> np.ndarray:
    """One episode, with a policy for each world. Returns each one's rewards."""
    (observations, _), rewards = env.reset(seed=seed), []
    for _ in range(STEPS):
        observations, reward, *_ = env.step(np.einsum("nij,nj->ni", policies, observations))
        rewards.append(reward)
        if watch:
            watch()
    return np.transpose(rewards)


def rate(env: Reach, policies: np.ndarray, seeds: list[int]) -> np.ndarray:
    """Each policy's return. All get the same goals."""
    return sum(play(env, policies, [seed] * env.num_envs).sum(axis=1) for seed in seeds)


def search(rate: Callable, population: int, generations: int = 12, episodes: int = 3) -> np.ndarray:
    """The cross-entropy method: try policies about a mean, and move that to the best of them."""
    random, mean, spread = np.random.default_rng(0), np.zeros(POLICY), np.full(POLICY, 3.0)
    for _ in range(generations):
        policies = random.normal(mean, spread, (population, *POLICY))
        best = policies[np.argsort(rate(policies, random.integers(2**30, size=episodes).tolist()))[-population // 6 :]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.2
    return mean


def miss(policy: np.ndarray) -> float:
    """The mean centimetres from the hand to the goal at the end, over 64 goals that it was not trained on."""
    with closing(Reach(64)) as env:
        return -100 * play(env, np.tile(policy, (64, 1, 1)), seed=2**30)[:, -1].mean()


def record(policy: np.ndarray, path: str | Path, episodes: int = 3, size: tuple[int, int] = (480, 270)) -> None:
    with closing(Reach(4, plugins=("render",))) as env, VideoRecorder(path, fps=1 / TICK) as recorder:
        spawn, middle = env.app.world.spawn, env.worlds.origins.mean(axis=0)
        spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=40))
        spawn(MeshRenderer(Mesh.plane(), tint="#8890a0"), scale=200)
        camera = spawn(Camera.perspective(fov=32), position=np.add(middle, (3.6, 3, 6.4)))[Camera]
        camera.transform.look_at(np.add(middle, (0.6, 0, 0.6)))
        for episode in range(episodes):
            play(
                env,
                np.tile(policy, (4, 1, 1)),
                4 * episode,
                lambda: recorder.add(env.app[Display].capture(camera, size)),
            )


if __name__ == "__main__":
    with closing(Reach(64)) as env:
        policy = search(partial(rate, env), env.num_envs)
    print(f"The hand ends {miss(policy):.1f} cm from its goal, against {miss(0 * policy):.0f} cm untrained.")
    record(policy, path := sys.argv[1] if sys.argv[1:] else "reach.gif")
    print(f"Recorded {path}.")
