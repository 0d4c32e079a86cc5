"""A Gymnasium environment: roll a ball to its goal, through crates, without falling off. Needs gymnasium."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box

from ancon import ZERO, App, Behaviour, euler, vec3
from ancon_physics import Collider, Physics, RigidBody
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer, Skybox

SIDE = 10.0  # Metres across the table.
TICK = 0.1  # Seconds for each action: six fixed steps.
PIXELS = (64, 64)


class Motor(Behaviour):
    force = ZERO

    def fixed_update(self, dt: float) -> None:
        self.entity[RigidBody].apply_force(self.force)


class Roller(gym.Env):
    """An action is a push along X and Z. The reward is the metres gained, with 5 more for the goal or less for a fall.

    The state is X and Z of the ball's position, of its velocity, and of the positions of the goal and the crates.
    """

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": round(1 / TICK)}

    def __init__(self, pixels: bool = False, render_mode: str | None = None) -> None:
        self.pixels, self.render_mode = pixels, render_mode
        self.action_space = Box(-1, 1, (2,), np.float32)
        self.observation_space = Box(0, 255, (*PIXELS, 3), np.uint8) if pixels else Box(-20, 20, (12,), np.float32)

        # The scene is the same with no renderer, which then need not be installed.
        self.app = App(headless=True, plugins=["physics", "render"] if pixels or render_mode else ["physics"])
        spawn = self.app.world.spawn
        spawn(Skybox())
        spawn(Light.directional(), rotation=euler(pitch=-60, yaw=-30))
        self.camera = spawn(Camera.perspective(fov=42), position=(0, 15, 0), rotation=euler(pitch=-90))[Camera]
        table = MeshRenderer(Mesh.cube(), tint="#70747c"), RigidBody.static(Collider.cube())
        spawn("Table", *table, position=(0, -0.5, 0), scale=(SIDE, 1, SIDE))
        self.goal = spawn("Goal", MeshRenderer(Mesh.cylinder(), tint="#20d040"), scale=(1.5, 0.02, 1.5))
        self.ball = spawn(MeshRenderer(Mesh.sphere(), tint="#f02818"), RigidBody.dynamic(Collider.sphere()), Motor())
        crate = MeshRenderer(Mesh.cube(), tint="#2860f0"), RigidBody.dynamic(Collider.cube(), mass=0.3)
        self.crates = self.app.world.spawn_many(3, *crate)
        self.start = self.app[Physics].snapshot()

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.app[Physics].restore(self.start)  # Teleporting alone would carry old contacts into the new episode.
        cells = self.np_random.choice(16, 5, replace=False)  # Of a grid of four by four, so that nothing overlaps.
        places = (np.stack(divmod(cells, 4), axis=1) - 1.5) * 2.2 + self.np_random.uniform(-0.4, 0.4, (5, 2))
        for entity, (x, z) in zip([self.goal, self.ball, *self.crates], places, strict=True):
            entity.transform.position = x, 0 if entity is self.goal else 0.5, z
        return self.observe(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        x, z = np.clip(action, -1, 1).tolist()
        self.ball[Motor].force = vec3(x, 0, z) * 6
        before = self.distance()
        self.app.step(TICK, render=False)
        arrived, fell = self.distance() < 0.75, self.ball.transform.position.y < 0
        reward = before - self.distance() + 5 * (arrived - fell)
        return self.observe(), reward, arrived or fell, False, {"is_success": arrived}

    def distance(self) -> float:
        offset = self.goal.transform.position - self.ball.transform.position
        return float(np.hypot(offset.x, offset.z))

    def observe(self) -> np.ndarray:
        if self.pixels:
            return self.app[Display].capture(self.camera, PIXELS)
        others = [entity.transform.position for entity in (self.goal, *self.crates)]
        vectors = self.ball.transform.position, self.ball[RigidBody].velocity, *others
        return np.array([(vector.x, vector.z) for vector in vectors], np.float32).ravel().clip(-20, 20)

    def render(self) -> np.ndarray | None:
        return self.app[Display].capture(self.camera, (320, 320)) if self.render_mode else None

    def close(self) -> None:
        self.app.close()


def steer(state: np.ndarray) -> np.ndarray:
    """A scripted policy, for one state or many: pull towards the goal, and brake."""
    position, velocity, goal = state[..., 0:2], state[..., 2:4], state[..., 4:6]
    return np.clip(goal - position - 0.6 * velocity, -1, 1)


def play(env: gym.Env, seed: int) -> tuple[float, bool]:
    """One episode of `steer`: its return, and whether it reached the goal."""
    (state, _), total, over = env.reset(seed=seed), 0.0, False
    while not over:
        state, reward, ended, timed_out, info = env.step(steer(state))
        total, over = total + reward, ended or timed_out
    return total, info["is_success"]


gym.register("Roller-v0", Roller, max_episode_steps=100)

if __name__ == "__main__":
    with gym.make("Roller-v0") as env:
        returns, successes = zip(*(play(env, seed) for seed in range(20)), strict=True)
    print(f"The script reached {sum(successes)} goals of 20, with a mean return of {np.mean(returns):.1f}.")
