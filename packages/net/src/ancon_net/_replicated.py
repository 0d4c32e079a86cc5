"""The component that puts an entity on the network."""

from typing import Any, Literal

from ancon import ZERO, Component, QuatLike, Vec3Like, check, disallow_multiple, engine_hook, vec3
from ancon_net._bodies import PhysicsLink
from ancon_net._paths import check_prefab
from ancon_net._peer import Peer
from ancon_net._session import CurrentSession


def _check_owner(value: object, what: str) -> int | None:
    return value.id if isinstance(value, Peer) else check.optional(check.integer)(value, what, least=1, most=2**53)


@disallow_multiple
class Replicated(Component):
    """On a server's entity, it makes a copy appear on every client, and follow. Only the server may change it."""

    __slots__ = ("_always_visible", "_jumps", "_link", "_moved_by", "_owner", "_prefab")
    plugin = "net"

    def __init__(
        self,
        prefab: str | None = None,
        *,
        owner: Peer | int | None = None,
        moved_by: Literal["server", "owner"] = "server",
        always_visible: bool = False,
    ) -> None:
        self._link: Any = None  # The server's entry or the client's replica.
        self._jumps = 0
        self._prefab = check.optional(check_prefab)(prefab, "The prefab")
        self.owner, self.moved_by, self.always_visible = owner, moved_by, always_visible

    @property
    def prefab(self) -> str | None:
        """What clients build it from: a name given to `Network.register`, or a prefab's path among their assets."""
        return self._prefab

    @property
    def owner(self) -> int | None:
        """The id of the player who owns it, or None. Assign a `Peer` or its id."""
        return self._owner

    @owner.setter
    def owner(self, value: Peer | int | None) -> None:
        self._change("_owner", _check_owner(value, "The owner"))

    @property
    def moved_by(self) -> Literal["server", "owner"]:
        """With "owner", the server accepts its position and rotation from the owner's client, as for a tracked hand."""
        return self._moved_by

    @moved_by.setter
    def moved_by(self, value: Literal["server", "owner"]) -> None:
        self._change("_moved_by", check.choice(value, "moved_by", ("server", "owner")))

    @property
    def always_visible(self) -> bool:
        """Whether it is sent to players at any distance."""
        return self._always_visible

    @always_visible.setter
    def always_visible(self, value: bool) -> None:
        self._change("_always_visible", check.flag(value, "always_visible"))

    _owner: int | None
    _moved_by: Literal["server", "owner"]
    _always_visible: bool

    @property
    def mine(self) -> bool:
        """Whether this app's player owns it. What nobody owns is the server's, and offline everything is mine."""
        return self.app[CurrentSession].session.owns(self._owner)

    @property
    def network_id(self) -> int | None:
        """A number that is the same on the server and on every client, for `Network.find`. None while offline."""
        return None if self._link is None else int(self._link.id)

    @property
    def velocity(self) -> vec3:
        """Metres a second relative to its parent: between the last two updates, or those that a client is showing."""
        return ZERO if self._link is None else vec3(self._link.velocity())

    def teleport(self, position: Vec3Like | None = None, rotation: QuatLike | None = None) -> None:
        """Put it there, in world space, and have clients show a jump rather than a glide."""
        at = check.optional(check.vec3)(position, "The position")
        turned = check.optional(check.quat)(rotation, "The rotation")
        self.app[CurrentSession].session.require_server("teleport a replicated entity")
        self.app[PhysicsLink].place(self.entity, at, turned)
        self._change("_jumps", self._jumps + 1)

    def _change(self, slot: str, value: object) -> None:
        if not self.attached:
            setattr(self, slot, value)
        elif value != getattr(self, slot):
            session = self.app[CurrentSession].session
            session.require_server(f"change Replicated.{slot[1:]}")
            setattr(self, slot, value)
            session.changed(self)
            if slot == "_owner":
                self.app.dispatcher.send(self.entity, "on_owner_changed")

    @engine_hook
    def on_attach(self) -> None:
        self.app[CurrentSession].session.added(self)

    @engine_hook
    def on_detach(self) -> None:
        self.app[CurrentSession].session.removed(self)

    @engine_hook
    def on_enable(self) -> None:
        self.app[CurrentSession].session.changed(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[CurrentSession].session.changed(self)

    @engine_hook
    def on_parent_changed(self) -> None:
        self.app[CurrentSession].session.changed(self)
