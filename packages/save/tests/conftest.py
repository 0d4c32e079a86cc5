import pytest

from ancon import App
from ancon_save import Saves


@pytest.fixture
def app(tmp_path):
    with App(headless=True, plugins=["save"], assets=tmp_path, seed=0) as app:
        yield app


@pytest.fixture
def world(app):
    return app.world


@pytest.fixture
def saves(app):
    return app[Saves]


@pytest.fixture
def again(saves):
    """Saves the world, and loads it back."""

    def again():
        saves.save("again.json")
        return saves.load("again.json")

    return again
