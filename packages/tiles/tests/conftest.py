import pytest

from ancon import App


@pytest.fixture
def app(tmp_path):
    with App(headless=True, plugins=[], assets=tmp_path) as app:
        yield app
