"""A client's copies of the server's entities."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ancon import App, Component, Entity, vec3
from ancon_net._bodies import PhysicsLink
from ancon_net._client.tracks import Tracks
from ancon_net._errors import NetError, ProtocolError
from ancon_net._limits import MAX_VALUE_BYTES
from ancon_net._models import ModelsLink
from ancon_net._prefabs import Prefabs
from ancon_net._replicated import Replicated
from ancon_net._schema import Schema, find_schema, is_networked, schema_of
from ancon_net._session import MissingEntityError
from ancon_net._wire import poses
from ancon_net._wire.messages import Description, Fields, Part, Value
from ancon_net._wire.poses import POSITION, ROTATION, SCALE, WIDTH


class ComponentReplica(NamedTuple):
    """A networked component, and the bytes of each field as the server last had them."""

    component: Any
    schema: Schema
    data: list[bytes]


class Replica:
    def __init__(self, tracks: Tracks, description: Description, entity: Entity, *, adopted: bool) -> None:
        self._tracks, self.id, self.slot = tracks, description.entity, description.slot
        self.entity, self.replicated, self.adopted = entity, entity[Replicated], adopted
        self.parts: dict[int, ComponentReplica] = {}
        self.predicted: ComponentReplica | None = None
        self.written: dict[tuple[int, int], int] = {}  # By key and field: the number of the message that last set it.
        self.jumps: int | None = None
        self.described_at = -1
        # State machines that were disabled, since the server's copies drive the animation.
        self.machines: list[Any] = []

    def velocity(self) -> vec3:
        return self._tracks.velocity(self.slot)


class Replicas:
    """The client's replicas. An entity that the client made itself, as part of a level, stays inactive until the server
    describes it.
    """

    def __init__(self, app: App, prefabs: Prefabs) -> None:
        self._app, self._prefabs, self._models, self._bodies = app, prefabs, ModelsLink(app), app[PhysicsLink]
        self.tracks = Tracks(app.world.table)
        self.peer_id: int | None = None
        self.writes = self.writes_confirmed = 0
        self.by_id: dict[int, Replica] = {}
        self.owned: dict[Replica, None] = {}
        # The client's own entities that are still to be deactivated.
        self.unclaimed: list[Replicated] = app.world.components(Replicated)
        self._waiting: dict[str, dict[int, tuple[Entity, bool]]] = defaultdict(dict)  # By name and id, with `active`.
        self._schemas: dict[tuple[str, str, int], Schema] = {}
        self._referrers: dict[int, set[tuple[int, int, int]]] = defaultdict(set)  # The fields that name each id.
        self._reading: tuple[int, int, int] | None = None

    # As `References`

    def id_of(self, entity: Entity) -> int:
        replicated = entity.get(Replicated) if entity.alive else None
        if entity.alive and (replicated is None or replicated._link is None):
            raise NetError(f"{entity.name!r} is not one of the server's entities, so the server cannot be told of it.")
        return int(replicated._link.id) if replicated else 0

    def entity_of(self, network_id: int, *, optional: bool) -> Entity | None:
        if self._reading is not None and network_id:
            self._referrers[network_id].add(self._reading)
        replica = self.living(network_id)
        if replica is None and not optional and self._reading is None:
            raise MissingEntityError
        return replica.entity if replica else None

    def living(self, network_id: int) -> Replica | None:
        """The replica, if it is alive. If the game has destroyed its copy, that is not spawned again."""
        replica = self.by_id.get(network_id)
        return replica if replica and replica.entity.alive and replica.replicated._link is replica else None

    # Spawning and removal

    def deactivate_unclaimed(self) -> None:
        unclaimed, self.unclaimed = self.unclaimed, []
        for replicated in unclaimed:
            if replicated.attached and replicated._link is None and (entity := replicated.entity).alive:
                self._waiting[entity.name].setdefault(entity.id, (entity, entity.active))
                entity.active = False

    def describe(self, generation: int, description: Description) -> Replica:
        if len(description.pose) != 4 * WIDTH:
            raise ProtocolError("A description's pose has the wrong size.")
        pose = np.frombuffer(description.pose, "<i4").astype(np.int32)
        poses.check_poses(pose[None])
        replica, slot, tracks = self.by_id.get(description.entity), description.slot, self.tracks
        if replica.slot != slot if replica else slot < tracks.capacity and tracks.bound[slot]:
            raise ProtocolError("Two entities have one slot, or one has two.")
        jump = replica is None or replica.jumps != description.jumps
        tracks.describe(slot, generation, description.update, description.time, pose, jump=jump)
        news: list[Any] = []
        with self._app.world.building():  # So that `awake` finds the fields, the pose and the owner.
            replica = replica or self._make(description)
            if self.living(replica.id):
                self._bring_up_to_date(replica, description, news, jump=jump)
        if replica.jumps is None:
            news.clear()
            replica.machines = self._models.running_machines(replica.entity) if replica.entity.alive else []
            for machine in replica.machines:
                machine.enabled = False
            self._resolve_references(replica.id, news)
        replica.jumps, replica.described_at = description.jumps, description.update
        self._tell(news)
        return replica

    def _make(self, description: Description) -> Replica:
        entity = self._adopt(description)
        adopted = entity is not None
        if entity is None and description.prefab:
            entity = self._prefabs.build(description.prefab)
        elif entity is None:
            entity = self._app.world.spawn(description.name, Replicated())
        replica = entity[Replicated]._link = Replica(self.tracks, description, entity, adopted=adopted)
        self.by_id[replica.id] = replica
        return replica

    def _adopt(self, description: Description) -> Entity | None:
        waiting = self._waiting.get(description.name, {})
        while waiting:
            entity, _ = waiting.pop(
                description.id_on_server if description.id_on_server in waiting else next(iter(waiting))
            )
            if entity.alive and entity.has(Replicated):
                return entity
        return None

    def _bring_up_to_date(self, replica: Replica, description: Description, news: list[Any], *, jump: bool) -> None:
        entity, replicated = replica.entity, replica.replicated
        entity.name = description.name
        entity.tag, entity.layer = description.tag or "Untagged", description.layer or "Default"
        if description.model:
            self._models.give_model(entity, description.model)
        if replicated.owner != description.owner:
            news.append((entity, "on_owner_changed"))
            self.owned.pop(replica, None)
        replicated._owner, replicated._moved_by = description.owner, "owner" if description.moved_by_owner else "server"
        self._match_parts(replica, description.parts, news)
        if mine := description.owner == self.peer_id:
            self.owned[replica] = None
        self._bodies.follow(entity, not (mine and description.moved_by_owner))
        row = 0 if mine and (description.moved_by_owner or replica.predicted) else entity.row
        entity.parent = self._parent_of(description)
        if jump or row != self.tracks.rows[replica.slot]:
            shown = self.tracks.shown[replica.slot]
            transform = entity.transform
            transform.position, transform.rotation, transform.scale = shown[POSITION], shown[ROTATION], shown[SCALE]
        self.tracks.rows[replica.slot] = row
        entity.active = description.active

    def _parent_of(self, description: Description) -> Entity | None:
        if description.parent is None or (above := self.living(description.parent)) is None:
            return None
        parent = above.entity
        for name in description.below_parent:
            parent = next((child for child in parent.children if child.name == name), parent)
        return parent

    def _match_parts(self, replica: Replica, parts: list[Part], news: list[Any]) -> None:
        entity, before, replica.parts = replica.entity, replica.parts, {}
        present = {schema_of(type(one)).key: one for one in entity.get_all(Component) if is_networked(one)}
        new = []
        for module, name, key, values in parts:
            if (module, name, key) not in self._schemas:
                self._schemas[module, name, key] = find_schema(module, name, key)
            schema = self._schemas[module, name, key]
            if len(values) != len(schema.fields) or key in replica.parts:
                raise ProtocolError(f"The description of a {schema.cls.__name__} does not fit its class.")
            if key in present:
                known = key in before and before[key].component is present[key]
                copy = replica.parts[key] = (
                    before[key] if known else ComponentReplica(present[key], schema, list(values))
                )
                for index, data in enumerate(values):
                    if not (known and self._is_ahead(replica, copy, index)):
                        copy.data[index] = data
                        self._load(replica, copy, index, news)
            else:
                state = {
                    field.name: self._decode(replica, schema, index, values[index])
                    for index, field in enumerate(schema.fields)
                }
                new.append(schema.cls.from_state(state))
                replica.parts[key] = ComponentReplica(new[-1], schema, list(values))
        for key, copy in reversed(before.items()):
            if key not in replica.parts and copy.component.attached:
                entity.remove(copy.component)
        if new:
            entity.add(*new)
        replica.predicted = next((copy for copy in replica.parts.values() if copy.schema.command), None)

    def remove(self, network_id: int, *, destroyed: bool) -> None:
        alive, replica = self.living(network_id), self.by_id.pop(network_id, None)
        if destroyed:
            self._referrers.pop(network_id, None)
        if replica is None:
            return
        self.tracks.forget(replica.slot)
        self.owned.pop(replica, None)
        if alive and replica.adopted and not destroyed:
            replica.replicated._link = None
            self._bodies.follow(replica.entity, False)
            for machine in replica.machines:
                machine.enabled = True
            self._waiting[replica.entity.name][replica.entity.id] = replica.entity, True
            replica.entity.active = False
        elif alive:
            for below in replica.entity.get_all_in_children(Replicated, include_inactive=True)[1:]:
                if below._link is None or below._link.adopted:  # It is part of the level, and may be needed again.
                    below.entity.set_parent(None, keep_world=True)
            replica.entity.destroy()

    def lose(self, replica: Replica) -> None:
        """Forget a replica whose entity is being freed, since its row will be reused."""
        if self.by_id.get(replica.id) is replica:
            self.tracks.rows[replica.slot] = 0
            self.owned.pop(replica, None)

    def clear(self) -> None:
        for network_id in list(self.by_id):
            self.remove(network_id, destroyed=False)
        self._referrers.clear()
        self.writes = self.writes_confirmed = 0

    def reactivate_level(self) -> None:
        """Reactivate the client's own level after leaving the server."""
        self.clear()
        for waiting in list(self._waiting.values()):
            for entity, active in waiting.values():
                if entity.alive:
                    entity.active = active
        self._waiting.clear()

    # Fields

    def set_fields(self, message: Fields) -> None:
        news: list[Any] = []
        if replica := self.living(message.entity):
            for key, index, data in message.values:
                if key not in replica.parts or not 0 <= index < len(replica.parts[key].data):
                    raise ProtocolError("The server wrote a field that does not exist.")
                if not self._is_ahead(replica, copy := replica.parts[key], index):
                    copy.data[index] = data
                    self._load(replica, copy, index, news)
        self._tell(news)

    def _is_ahead(self, replica: Replica, copy: ComponentReplica, index: int) -> bool:
        """Whether this client has a newer value than the server's: one that it predicts, or has written since."""
        field = copy.schema.fields[index]
        if replica not in self.owned or not field.by_owner:
            return replica in self.owned and copy is replica.predicted
        unconfirmed = replica.written.get((copy.schema.key, index), 0) > self.writes_confirmed
        return unconfirmed or field.encode(getattr(copy.component, field.name), self) != copy.data[index]

    def written_fields(self, replica: Replica) -> Iterator[Fields]:
        """What the game has changed, of the fields that an owner may write."""
        values: list[Value] = []
        for key, (component, schema, data) in replica.parts.items():
            for index, field in enumerate(schema.fields):
                if field.by_owner and (now := field.encode(getattr(component, field.name), self)) != data[index]:
                    values.append(Value(key, index, now))
        fit_together = sum(len(value.data) + 16 for value in values) <= MAX_VALUE_BYTES
        for some in [values] if values and fit_together else [[value] for value in values]:
            self.writes += 1
            for key, index, now in some:
                replica.parts[key].data[index], replica.written[key, index] = now, self.writes
            yield Fields(replica.id, some)

    def _decode(self, replica: Replica, schema: Schema, index: int, data: bytes) -> Any:
        self._reading = replica.id, schema.key, index
        try:
            return schema.fields[index].codec.decode(data, self)
        finally:
            self._reading = None

    def _load(self, replica: Replica, copy: ComponentReplica, index: int, news: list[Any]) -> None:
        name = copy.schema.fields[index].name
        old, value = getattr(copy.component, name), self._decode(replica, copy.schema, index, copy.data[index])
        setattr(copy.component, name, value)
        if old != value:
            news.append((replica.entity, "on_synced", copy.component, name, old))

    def _resolve_references(self, network_id: int, news: list[Any]) -> None:
        """Update the fields that refer to an entity: they may name it before it has arrived, or while it is out of
        range.
        """
        for holder, key, index in self._referrers.pop(network_id, ()):
            if (replica := self.living(holder)) and key in replica.parts:
                self._load(replica, replica.parts[key], index, news)

    def _tell(self, news: list[Any]) -> None:
        for entity, *message in news:
            self._app.dispatcher.send(entity, *message)
