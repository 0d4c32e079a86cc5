from contextlib import ExitStack

import pytest

from ancon import App
from ancon_physics import Collider, PhysicsSettings, RigidBody
from ancon_xpbd import XpbdSettings


@pytest.fixture
def make_app():
    with ExitStack() as stack:

        def make(gravity=(0, -9.81, 0), solver="xpbd", **options):
            settings = [PhysicsSettings(solver=solver, gravity=gravity), XpbdSettings(**options)]
            return stack.enter_context(App(headless=True, plugins=["physics"], settings=settings))

        yield make


@pytest.fixture
def app(make_app):
    return make_app()


@pytest.fixture
def floor(app):
    return app.world.spawn("Floor", RigidBody.static(Collider.cube(100, 2, 100)), position=(0, -1, 0))
