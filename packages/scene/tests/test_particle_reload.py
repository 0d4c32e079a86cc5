"""A hot reload changes classes in place, and then has the world read them again."""

import pytest

from ancon import App
from ancon_scene import Draw, ParticleSystem


@pytest.mark.parametrize("calls_base", [False, True])
def test_a_subclass_may_gain_and_lose_its_own_callbacks(calls_base):
    class Sparks(ParticleSystem):
        pass

    with App(headless=True, plugins=[], seed=1) as app:
        system = app.world.spawn(Sparks(rate=100, lifetime=9))[Sparks]

        def born_and_drawn():
            app.world.rescan()
            app.step(0.1)
            before = system.count
            app.step(0.1)
            return system.count - before, len(app[Draw].meshes)

        assert born_and_drawn() == (10, 1)
        Sparks.late_update = lambda self, dt: calls_base and ParticleSystem.late_update(self, dt)
        Sparks.render = lambda self: calls_base and ParticleSystem.render(self)
        assert born_and_drawn() == ((10, 1) if calls_base else (0, 0))
        del Sparks.late_update, Sparks.render
        assert born_and_drawn() == (10, 1)
