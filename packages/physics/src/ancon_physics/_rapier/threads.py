"""Which threads a Rapier world steps on. Its results are the same on any.

A world with a pool of its own, even of one thread, hands every step over and waits, which takes
several times as long as a small world's whole step. A world with none steps on the caller's
thread, and gives only its larger jobs to a pool that the process shares.
"""

import os
from functools import cache

import rapier3d as rapier

_FEW = 32  # Bodies. Beyond about this many, most steps would spread over every core of the shared pool.


class Threads:
    def __init__(self, world: rapier.PhysicsWorld, count: int) -> None:
        self._world = world
        self._count = count
        self._pool_made_in: int | None = None  # A process id.

    def prepare(self, bodies: int) -> None:
        """Call before each step. No thread survives a fork, and a child that used its parent's would wait for ever."""
        process = os.getpid()
        small = self._pool_made_in is None and self._count == 1 and bodies <= _FEW
        if process != (claim_shared_pool() if small else self._pool_made_in):
            self._world.set_num_threads(self._count)
            self._pool_made_in = process


@cache
def claim_shared_pool() -> int:
    """Returns the id of the first process that asked. Its forks inherit the answer, as they do the dead pool."""
    return os.getpid()
