"""Fixtures for the tests of games and plugins. pytest finds them by an entry point."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest

from ancon._app import App
from ancon._launch import listed_plugins
from ancon._plugins.loading import Catalogue


@pytest.fixture
def make_app(request: pytest.FixtureRequest) -> Iterator[Callable[..., App]]:
    """Takes what `App` takes, and closes its apps after the test.

    They are headless and seeded. Their plugins and assets are those of the nearest pyproject.toml above the test.
    """
    project = next((each for each in request.path.parents if (each / "pyproject.toml").is_file()), request.path.parent)
    with ExitStack() as apps:

        def make(*title: str, **options: Any) -> App:
            if options.get("plugins") is None:
                listed = listed_plugins(project)
                options["plugins"] = list(Catalogue().entries) if listed is None else listed
            return apps.enter_context(App(*title, **{"headless": True, "seed": 0, "assets": project, **options}))

        yield make


@pytest.fixture
def app(make_app: Callable[..., App]) -> App:
    """The app that `make_app()` gives."""
    return make_app()
