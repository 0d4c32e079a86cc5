"""A fixture for the tests of multiplayer games. pytest finds it by an entry point."""

from collections.abc import Callable
from typing import Any

import pytest

from ancon import App
from ancon_net._match import Match
from ancon_net._transport.simulator import LinkSimulator


@pytest.fixture
def make_match(make_app: Callable[..., App]) -> Callable[..., Match]:
    """Gives a `Match` with so many clients. `setup` is called on each app first; other options are `make_app`'s."""

    def make(
        clients: int = 1,
        *,
        setup: Callable[[App], object] | None = None,
        link: LinkSimulator | None = None,
        play_as: str | None = None,
        **options: Any,
    ) -> Match:
        def make_one() -> App:
            app = make_app(**options)
            if setup is not None:
                setup(app)
            return app

        match = Match(make_one, link=link, play_as=play_as)
        for _ in range(clients):
            match.join()
        return match

    return make
