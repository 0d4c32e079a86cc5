import pytest

from ancon import App
from ancon_physics import Collider, Physics, RigidBody


@pytest.fixture
def app():
    with App(headless=True, plugins=["physics"]) as app:
        yield app


@pytest.fixture
def world(app):
    return app.world


@pytest.fixture
def physics(app):
    return app[Physics]


@pytest.fixture
def floor(world):
    return world.spawn("Floor", RigidBody.static(Collider.cube(100, 2, 100)), position=(0, -1, 0))
