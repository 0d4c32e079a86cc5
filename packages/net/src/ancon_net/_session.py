"""An app's role on the network. This base class is the offline role, in which everything runs locally."""

from typing import TYPE_CHECKING, Any

from ancon import App, Component, Entity
from ancon_net._errors import NetError

if TYPE_CHECKING:
    from ancon_net._predicted import Predicted
    from ancon_net._replicated import Replicated
    from ancon_net._schema import Method
    from ancon_net._transport.simulator import LinkSimulator


class Session:
    """A server and a client extend it. It is also the `References` of its codecs."""

    state = "offline"
    is_server = True

    def __init__(self, app: App) -> None:
        self.app = app
        self.peer_id: int | None = None
        self.reason: str | None = None
        self.now = 0.0  # The sum of frames' unscaled lengths, so a test that steps apps needs no real time.

    def use_link(self, link: "LinkSimulator | None") -> None:
        pass

    # The frame

    def receive(self) -> None:
        pass

    def predict(self, behaviours: list["Predicted"], dt: float) -> None:
        for behaviour in behaviours:
            if behaviour._runs() and behaviour._is_mine():
                self.app.dispatcher.call(behaviour, behaviour._step, self, dt)

    def smooth(self) -> None:
        pass

    def send(self) -> None:
        pass

    def close(self, reason: str) -> None:
        pass

    def hand_over(self) -> None:
        """After closing, put the app back offline, and record the reason."""
        offline = self.app[CurrentSession].session = Session(self.app)
        offline.reason = self.reason

    # Entities

    def added(self, replicated: "Replicated") -> None:
        pass

    def changed(self, replicated: "Replicated") -> None:
        pass

    def removed(self, replicated: "Replicated") -> None:
        pass

    def owns(self, owner: int | None) -> bool:
        return True

    def find(self, network_id: int) -> Entity | None:
        return None

    def id_of(self, entity: Entity) -> int:
        return 0

    def entity_of(self, network_id: int, *, optional: bool) -> Entity | None:
        return self.find(network_id)

    def call(self, component: Component, method: "Method", arguments: list[Any]) -> None:
        # Encode them anyway, so that an invalid call also shows in a single-player game.
        method.encode(arguments, self)
        method.run(component, arguments)

    def require_server(self, what: str) -> None:
        if not self.is_server:
            raise NetError(f"Only the server can {what}. Ask it with an @rpc(to='server'), or check is_server first.")


class CurrentSession:
    """The service through which components reach their app's session."""

    plugin = "net"

    def __init__(self, app: App) -> None:
        self.session = Session(app)


class MissingEntityError(Exception):
    """A message needs an entity that was destroyed or is out of range. That is a normal race, so the message is
    skipped.
    """
