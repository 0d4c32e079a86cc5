"""Many small worlds in a process, and worlds in its forks: Rapier's threads must not show."""

import multiprocessing
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from ancon import DOWN, App
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody

THREADS = Path("/proc/self/task")
pytestmark = pytest.mark.skipif(not THREADS.is_dir(), reason="It needs Linux.")


def heap(count, threads=1):
    app = App(headless=True, plugins=["physics"], settings=[PhysicsSettings(threads=threads)])
    app.world.spawn(RigidBody.static(Collider.cube(40, 1, 40)), position=(0, -0.5, 0))
    drop(app, count)
    return app


def drop(app, count):
    places = np.random.default_rng(count).uniform((-3, 1, -3), (3, 6, 3), (count, 3))
    app.world.spawn_many(count, RigidBody.dynamic(Collider.cube()), positions=places)


def outcome(app):
    """It grows past the size at which a world gets a thread of its own."""
    with app:
        app.step(0.5)
        drop(app, 40)
        assert app[Physics].raycast((0, 20, 0), DOWN)
        app.step(0.5)
        return app[Physics].bodies(body.entity for body in app.world.components(RigidBody)).positions.tolist()


def test_small_worlds_start_no_thread_each():
    with ExitStack() as stack:
        stack.enter_context(heap(4)).step()
        before = set(THREADS.iterdir())
        for _ in range(10):
            stack.enter_context(heap(4)).step()
        assert set(THREADS.iterdir()) <= before


def test_threads_change_no_result():
    assert outcome(heap(20)) == outcome(heap(20, threads=2))


@pytest.mark.parametrize("count", [20, 60])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_steps_the_worlds_that_it_inherits_and_new_ones(count):
    inherited = heap(count)
    inherited.step(0.2)
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send([outcome(inherited), outcome(heap(count))]))
    child.start()
    try:
        expected = [outcome(inherited), outcome(heap(count))]
        assert ours.poll(60), "The child is waiting for threads that it does not have."
        assert ours.recv() == expected
    finally:
        child.kill()
        child.join()
