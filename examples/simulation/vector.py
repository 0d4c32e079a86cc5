"""Rollers in several processes, stepped together by Gymnasium's AsyncVectorEnv."""

from contextlib import closing

import gymnasium as gym
from roller import steer

if __name__ == "__main__":
    # A fork cannot draw if its parent has. A spawned process starts afresh, and imports `roller` for itself.
    with closing(gym.make_vec("Roller-v0", 2, "async", vector_kwargs={"context": "spawn"})) as envs:
        (states, _), goals = envs.reset(seed=0), 0
        for _ in range(200):
            states, rewards, ended, timed_out, infos = envs.step(steer(states))
            goals += sum(infos.get("is_success", ()))
    print(f"{envs.num_envs} processes reached {goals} goals in 200 steps.")
