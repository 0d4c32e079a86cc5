"""A server and its clients in one process, for tests."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ancon import App, Entity, check
from ancon_net._network import Network
from ancon_net._replicated import Replicated
from ancon_net._transport.simulator import LinkSimulator


class Match:
    """Hosts on loopback with an app from `make_app`, and steps it and its clients together, as fast as they go.

    The fixture `make_match` makes one. `link` is given to each client, with a seed of its own.
    """

    def __init__(self, make_app: Callable[[], App], *, link: LinkSimulator | None = None, **hosting: Any) -> None:
        self._make_app, self._link = make_app, link
        self.server = make_app()
        """The app that hosts."""
        self.clients: list[App] = []
        """The apps that have been told to join."""
        self.invite = self.server[Network].host("127.0.0.1", 0, **hosting)
        """The invite that they were given."""

    def join(self, *, name: str = "", data: str = "") -> App:
        """Add a client, and step until it is let in or refused."""
        client = self._make_app()
        network = client[Network]
        if self._link is not None:
            network.link = replace(self._link, seed=self._link.seed + len(self.clients))
        network.join(self.invite, name=name, data=data)
        self.clients.append(client)
        self.until(lambda: network.state != "connecting", 60)
        return client

    def step(self, seconds: float = 1 / 60) -> None:
        """Run every app that is open for so long, one fixed step to a frame, without drawing."""
        dt = self.server.time.fixed_delta
        for _ in range(max(round(check.number(seconds, "seconds", least=0) / dt), 1)):
            for app in (self.server, *self.clients):
                if not app.closed:
                    app.step(dt, render=False)

    def until(self, condition: Callable[[], object], seconds: float = 10.0) -> None:
        """Step until `condition()` is true. Raises `AssertionError` if that takes more game time than `seconds`."""
        for _ in range(round(check.number(seconds, "seconds", least=0) / self.server.time.fixed_delta)):
            if condition():
                return
            self.step(0)
        if not condition():
            reasons = [reason for client in self.clients if (reason := client[Network].reason)]
            raise AssertionError(" ".join([f"The condition was still false after {seconds} s.", *reasons]))

    def copies(self, entity: Entity) -> list[Entity | None]:
        """Each client's copy of one of the server's entities, or None where it has none."""
        network_id = entity[Replicated].network_id
        return [None if network_id is None else client[Network].find(network_id) for client in self.clients]
