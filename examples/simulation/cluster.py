"""Batches of arms as Ray actors: on a cluster of its own, or with `cluster.py ADDRESS` on a larger one."""

import os
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import reach

BATCH = 32  # Worlds in each worker.
CODE = {"working_dir": str(Path(__file__).parent)}  # Ray sends this folder to every node.


class Worker:
    """It makes its batch of worlds where it runs: an app cannot be sent between processes."""

    def __init__(self) -> None:
        self.env = reach.Reach(BATCH)

    def rate(self, policies: np.ndarray, seeds: list[int]) -> np.ndarray:
        return reach.rate(self.env, policies, seeds)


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
        workers = [ray.remote(Worker).remote() for _ in range(int(ray.cluster_resources()["CPU"]))]

        def rate(policies: np.ndarray, seeds: list[int]) -> np.ndarray:
            batches = zip(workers, np.split(policies, len(workers)), strict=True)
            return np.concatenate(ray.get([worker.rate.remote(batch, seeds) for worker, batch in batches]))

        policy = reach.search(rate, BATCH * len(workers))
    print(f"{len(workers)} workers of {BATCH} arms found a policy that ends {reach.miss(policy):.1f} cm from its goal.")


if __name__ == "__main__":
    if sys.argv[1:]:
        main({"address": sys.argv[1]})
    else:
        with local_settings() as settings:
            main(settings)
