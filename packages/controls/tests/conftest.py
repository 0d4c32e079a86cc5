import pytest

from ancon import App
from ancon_physics import Collider, RigidBody


@pytest.fixture
def app():
    with App(headless=True, plugins=["physics"]) as app:
        yield app


@pytest.fixture
def world(app):
    return app.world


@pytest.fixture
def block(world):
    def spawn(position, size, body=RigidBody.static, **options):
        return world.spawn("Block", body(Collider.cube(*size)), position=position, **options)

    return spawn


@pytest.fixture
def floor(block):
    return block((0, -1, 0), (100, 2, 100))


@pytest.fixture
def record(app):
    def run(seconds, read, rate=60):
        return [(app.step(1 / rate), read())[1] for _ in range(round(seconds * rate))]

    return run
