"""`app[Network]`."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, cast

from ancon import App, ArgumentError, Entity, QuatLike, RealTime, Vec3Like, World, check
from ancon_net._errors import NetError
from ancon_net._limits import MAX_JOIN_DATA, MAX_NAME
from ancon_net._paths import check_prefab
from ancon_net._peer import Peer
from ancon_net._predicted import Predicted
from ancon_net._prefabs import Prefabs
from ancon_net._replicated import Replicated
from ancon_net._session import CurrentSession, Session
from ancon_net._settings import NetSettings
from ancon_net._transport.invite import Invite, ip_address, reachable
from ancon_net._transport.simulator import LinkSimulator
from ancon_net._transport.udp import Udp
from ancon_save import Prefab

if TYPE_CHECKING:
    from ancon_net._server.server import Server

ConnectionState = Literal["offline", "hosting", "connecting", "connected", "reconnecting"]


class Network:
    """Hosts a game or joins one. Until then it opens no socket, and the game runs as a server with no players."""

    __slots__ = (
        *("_app", "_current", "_link", "_predicted", "_predicted_version", "_prefabs", "_settings", "_unpaced"),
        *("accept", "on_join", "on_leave"),
    )
    plugin = "net"

    def __init__(self, app: App, current: CurrentSession) -> None:
        self.accept: Callable[[Peer], bool | str] | None = None
        """On a server, asked about each new player who has the invite. Return True to admit them, or a string to refuse
        with that reason.
        """
        self.on_join: Callable[[Peer], object] | None = None
        """On a server, called for each player who is let in, the host too: the place to spawn what is theirs."""
        self.on_leave: Callable[[Peer], object] | None = None
        """On a server, called when a player has left permanently. What they still own afterwards is destroyed."""
        self._app, self._current, self._settings = app, current, app.settings(NetSettings)
        self._prefabs = Prefabs(app)
        self._link: LinkSimulator | None = None
        self._predicted, self._predicted_version = list[Predicted](), 0
        self._unpaced = app.frame_source if app.headless else None

    # Connecting

    def host(
        self,
        address: str = "127.0.0.1",
        port: int = 0,
        *,
        play_as: str | None = None,
        public_address: str | None = None,
    ) -> str:
        """Listen at that IP address and UDP port, or any free port for 0, and return the invite.

        With `play_as`, the host is a player of that name. `public_address` is what the invite gives in place of
        `address`, as for "0.0.0.0" or behind a router that forwards the port.
        """
        from ancon_net._server.server import Server  # aioquic takes a fifth of a second to import.

        self._require_offline()
        listened = ip_address(address, "The address")
        given = reachable(address if public_address is None else public_address, "The invite's address")
        name = None if play_as is None else _check_text(play_as, "play_as", MAX_NAME)
        udp = _open(str(listened), check.integer(port, "The port", least=0, most=65535), listen=True)
        server = Server(self._app, self, self._settings, udp, secrets.token_bytes(16))
        self._begin(server)
        try:
            server.start(name)
        except BaseException:
            self.leave()
            raise
        return str(Invite(str(given), udp.port, server.listener.fingerprint, server.key))

    def join(self, invite: str, *, name: str = "", data: str = "") -> None:
        """Begin to connect, and return at once. The server's `accept` sees `name` and `data` on the `Peer`."""
        from ancon_net._client.client import Client

        self._require_offline()
        target = Invite.parse(invite)
        name, data = _check_text(name, "The name", MAX_NAME), _check_text(data, "The data", MAX_JOIN_DATA)
        udp = _open(target.host, target.port, listen=False)
        self._begin(Client(self._app, self._settings, self._prefabs, target, udp, name, data))

    def leave(self) -> None:
        """Stop hosting, or leave the server, and tell the other side. Safe to repeat, and in any callback."""
        self._app.refuse_if_other_thread()
        session = self._session
        session.close("The server has stopped." if session.is_server else "The player left.")

    def _require_offline(self) -> None:
        self._app.refuse_if_other_thread()
        if self._app.closing:
            raise NetError("This app is closed, so it can neither host nor join. Make a new App.")
        if self.state != "offline":
            raise NetError(f"This app is already {self.state}. Call leave() first.")

    def _begin(self, session: Session) -> None:
        self._current.session = session
        session.use_link(self._link)
        if self._app.frame_source is self._unpaced:  # Otherwise `run()` would race through every timeout.
            self._app.frame_source = RealTime(self._app.time)

    # Status

    @property
    def _session(self) -> Session:
        return self._current.session

    @property
    def _server(self) -> "Server | None":
        return cast("Server", self._session) if self.state == "hosting" else None

    @property
    def state(self) -> ConnectionState:
        """One of "offline", "hosting", "connecting", "connected" and "reconnecting"."""
        return cast("ConnectionState", self._session.state)

    @property
    def connected(self) -> bool:
        """Whether a server has admitted this app, and is still responding."""
        return self.state == "connected"

    @property
    def is_server(self) -> bool:
        """Whether this app has authority over the game: while it hosts, and offline."""
        return self._session.is_server

    @property
    def reason(self) -> str | None:
        """Why the last connection ended or was refused, as a sentence to show the player."""
        return self._session.reason

    @property
    def peer_id(self) -> int | None:
        """The id of this app's own player, if it has one."""
        return self._session.peer_id

    @property
    def peers(self) -> tuple[Peer, ...]:
        """On a server, the players in the order in which they joined. Clients are told of no others."""
        return tuple(server.peers.values()) if (server := self._server) else ()

    @property
    def sender(self) -> Peer | None:
        """On a server, the player whose call, field or command is being handled; else the host's player, or None."""
        return server.sender if (server := self._server) else None

    @property
    def link(self) -> LinkSimulator | None:
        """A simulated bad link between this app and its socket, or None. It can be changed at any time."""
        return self._link

    @link.setter
    def link(self, value: LinkSimulator | None) -> None:
        self._link = check.optional(check.instance)(value, "The link", kind=LinkSimulator)
        self._session.use_link(self._link)

    # Entities

    def register(self, name: str, prefab: Callable[[World], Entity] | Prefab) -> None:
        """Name a `Prefab`, or a function that spawns an entity in the world that it is given. Do so on both sides."""
        if not (callable(prefab) or isinstance(prefab, Prefab)):
            raise ArgumentError(f"register() takes a Prefab or a function of the world, not {prefab!r:.60}.")
        build = prefab.spawn if isinstance(prefab, Prefab) else prefab
        self._prefabs.registered[check_prefab(name, "A prefab's name")] = build

    def spawn(
        self,
        prefab: str,
        *,
        owner: Peer | int | None = None,
        parent: Entity | None = None,
        position: Vec3Like | None = None,
        rotation: QuatLike | None = None,
    ) -> Entity:
        """On a server: build a registered prefab, or the one at that path in the assets, here and on every client."""
        self._session.require_server("spawn a replicated entity")
        with self._app.world.building():
            entity = self._prefabs.build(check_prefab(prefab, "The prefab"))
            entity[Replicated].owner = owner
            if parent is not None:
                entity.parent = parent
            if position is not None:
                entity.transform.position = position
            if rotation is not None:
                entity.transform.rotation = rotation
        return entity

    def find(self, network_id: int) -> Entity | None:
        """This app's entity with that `Replicated.network_id`, or None."""
        return self._session.find(check.integer(network_id, "A network id"))

    @contextmanager
    def rewind(self, *entities: Entity) -> Iterator[None]:
        """On a server, in a client's call or command: a block in which entities are where that client saw them.

        It moves those given, or else all that are replicated, but none of the client's own. Elsewhere it does nothing.
        """
        self._session.require_server("rewind the world")
        chosen = [check.instance(entity, "Each argument of rewind()", Entity) for entity in entities]
        if server := self._server:
            with server.rewound(chosen):
                yield
        else:
            yield

    # The frame

    def _receive(self, _dt: float) -> None:
        session = self._current.session
        session.now += self._app.time.unscaled_delta
        session.receive()

    def _predict(self, dt: float) -> None:
        world = self._app.world
        if (version := world.components_version(Predicted)) != self._predicted_version:
            self._predicted, self._predicted_version = world.components(Predicted), version
        if self._predicted:
            self._current.session.predict(self._predicted, dt)


def _check_text(value: Any, what: str, longest: int) -> str:
    if len(check.instance(value, what, str)) > longest:
        raise ArgumentError(f"{what} has {len(value):,} characters, and the limit is {longest:,}. Shorten it.")
    return str(value.encode(errors="replace").decode())


def _open(host: str, port: int, *, listen: bool) -> Udp:
    try:
        return Udp(host, port, listen=listen)
    except OSError as error:
        fix = "Give an address of this machine, and a free port or 0" if listen else "Check the network and the invite"
        raise NetError(f"Port {port} of {host} cannot be used: {error.strerror}. {fix}.") from error
