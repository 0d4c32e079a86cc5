"""Rollers as Ray actors: on a cluster of its own, or with `cluster.py ADDRESS` on one that spans machines."""

import os
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import roller

CODE = {"working_dir": str(Path(__file__).parent)}  # Ray sends this folder to every node.


class Player:
    """It makes its environment where it runs: an app cannot be sent between processes."""

    def __init__(self) -> None:
        self.env = gym.make("Roller-v0")

    def play(self, seed: int) -> tuple[float, bool]:
        return roller.play(self.env, seed)


@contextmanager
def local_settings() -> Iterator[dict]:
    """The arguments of `ray.init` for a cluster that talks to nobody else. Enter it before importing Ray."""
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ):  # It is put back afterwards.
        # Even with usage stats off, Ray asks three clouds' metadata servers where it is, unless it finds this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(HOME=home, USERPROFILE=home, PYTHONUSERBASE=site.getuserbase(), RAY_USAGE_STATS_ENABLED="0")
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On Linux too, this is what keeps it to loopback.
        yield {"address": "local", "num_cpus": 2, "resources": {"TPU": 0}, "include_dashboard": False}


def main(settings: dict) -> None:
    import ray  # It reads its environment as it loads.

    with ray.init(**settings, runtime_env=CODE):
        players = [ray.remote(Player).remote() for _ in range(int(ray.cluster_resources()["CPU"]))]
        episodes = ray.get([players[seed % len(players)].play.remote(seed) for seed in range(20)])
    returns, successes = zip(*episodes, strict=True)
    print(f"{len(players)} actors reached {sum(successes)} goals of 20, with returns that sum to {sum(returns)}.")


if __name__ == "__main__":
    if sys.argv[1:]:
        main({"address": sys.argv[1]})
    else:
        with local_settings() as settings:
            main(settings)
