"""A server's replicated entities, and the one pass that notes what changed in them. A row's number is its slot."""

import numpy as np

from ancon import AnyArray, App, ColumnStore, Component, Rows, column, vec3
from ancon_net._bodies import PhysicsLink
from ancon_net._errors import NetError
from ancon_net._limits import MAX_ENTITIES
from ancon_net._models import ModelsLink
from ancon_net._replicated import Replicated
from ancon_net._schema import Schema, is_networked, marked, schema_of
from ancon_net._server.entries import Entry, Group, Part
from ancon_net._session import Session
from ancon_net._wire import messages, poses
from ancon_net._wire.poses import HISTORY, ROTATION, WIDTH

_AT_REST = poses.quantise(np.zeros((1, 3), np.float32), np.eye(1, 4, dtype=np.float32), np.ones((1, 3), np.float32))[0]


class ReplicationTable(ColumnStore[Entry]):
    """Columns that end in `_at` hold the number of an update."""

    rows: Rows = column(np.intp)  # Of the transform table.
    live: AnyArray = column(np.bool_)
    in_world_space: AnyArray = column(np.bool_)  # It has a parent, but none that is replicated.
    always_visible: AnyArray = column(np.bool_)
    owner: AnyArray = column(np.int64)
    ids: AnyArray = column(np.int64)
    anchors: Rows = column(np.intp, fill=-1)
    current: AnyArray = column(np.int32, WIDTH, fill=_AT_REST)
    history: AnyArray = column(np.int32, HISTORY, WIDTH, fill=None)
    moved_at: AnyArray = column(np.int64, fill=-1)
    jumped_at: AnyArray = column(np.int64, fill=-1)
    described_at: AnyArray = column(np.int64, fill=-1)
    fields_at: AnyArray = column(np.int64, fill=-1)

    def __init__(self, app: App, session: Session) -> None:
        super().__init__()
        self._app, self._session, self._models = app, session, ModelsLink(app)
        self.update = 0
        self.times = np.full(HISTORY, -np.inf)
        # The latest update with a description or a removal, and the latest with a field change.
        self.structure_at = self.any_fields_at = -1
        self.by_id: dict[int, Entry] = {}
        self.leaving: list[Entry] = []  # Their slots are free once every client has been told.
        self.roots: Rows = np.zeros(0, np.intp)
        self._last_id = 0
        self._stale: dict[Entry, None] = {}
        self._groups: dict[Schema, Group] = {}
        self._animated: dict[int, Entry] = {}  # By the `id` of their animators.
        self._members: dict[type, tuple[int, dict[int, Component]]] = {}  # A class's version, and its instances.
        self._descriptions: dict[int, bytes] = {}  # By slot, for this update.
        self._animations: dict[int, bytes] = {}  # The encoded animations, by slot, for this update.

    # Called when the game changes something

    def add(self, replicated: Replicated) -> None:
        if self.used >= MAX_ENTITIES:
            raise NetError(
                f"A server can replicate {MAX_ENTITIES:,} entities. Leave Replicated off what never changes."
            )
        self._last_id += 1
        entry = replicated._link = self.by_id[self._last_id] = Entry(self, replicated, self._last_id)
        slot = entry.slot = self.add_row(entry)
        self.rows[slot], self.live[slot], self.ids[slot] = entry.entity.row, True, entry.id
        self._touch_with_descendants(entry)

    def touch(self, entry: Entry) -> None:
        self._stale[entry] = None

    def _touch_with_descendants(self, entry: Entry) -> None:
        self.touch(entry)
        if entry.entity.alive and entry.entity.children:
            for below in entry.entity.get_all_in_children(Replicated, include_inactive=True):
                if below._link is not None:
                    self.touch(below._link)

    def remove(self, entry: Entry) -> None:
        self._touch_with_descendants(entry)
        entry.live, entry.replicated._link = False, None
        self.rows[entry.slot], self.live[entry.slot], self.in_world_space[entry.slot] = 0, False, False
        del self.by_id[entry.id], self._stale[entry]
        self._animated.pop(id(entry.animator), None)
        for part in entry.parts.values():
            self._groups[part.schema].remove(part)
        self.leaving.append(entry)

    def note_write(self, part: Part, index: int) -> None:
        part.written.add(index)
        self._groups[part.schema].suspect(part)

    # An update

    def begin_update(self, now: float) -> list[Exception]:
        """Begin an update. Returns the game's errors, which must not stop the rest from being sent."""
        self.update += 1
        self.times[self.update % HISTORY] = now
        self._descriptions.clear()
        self._animations.clear()
        errors: list[Exception] = []
        self._find_added_components()
        if self._stale or self.leaving:
            self.structure_at = self.update
            stale, self._stale = self._stale, {}
            for entry in stale:
                self._survey(entry, errors)
            self._find_roots()
        self._read_poses()
        for group in self._groups.values():
            for entry in group.refresh(self.update, self._session, errors):
                self.fields_at[entry.slot] = self.any_fields_at = self.update
        if self._animated:
            self._read_animators()
        return errors

    def _read_animators(self) -> None:
        for index, animators in enumerate(self._models.mirror.changes()):
            for entry in filter(None, map(self._animated.get, map(id, animators))):
                entry.weighed_at = self.fields_at[entry.slot] = self.any_fields_at = self.update
                entry.animated_at = entry.animated_at if index else self.update

    def end_update(self) -> None:
        if self.leaving:
            self.remove_rows([entry.slot for entry in self.leaving])
            for entry in self.leaving:
                entry.parts.clear()  # They refer to it, and the cycle would wait for a full collection.
            self.leaving.clear()

    def _find_added_components(self) -> None:
        """Find added and removed components. Only classes whose set of instances has changed are examined."""
        world = self._app.world
        for cls in (*marked, *self._models.kinds):
            version, before = self._members.get(cls) or (0, {})
            if (new_version := world.components_version(cls)) == version:
                continue
            found: list[Component] = world.components(cls)
            now = dict(zip(map(id, found), found, strict=True))
            for key in before.keys() ^ now.keys():
                component = before[key] if key in before else now[key]
                replicated = component.entity.get(Replicated) if component.entity.alive else None
                if replicated is not None and replicated._link is not None:
                    self.touch(replicated._link)
            self._members[cls] = new_version, now

    def _survey(self, entry: Entry, errors: list[Exception]) -> None:
        entity, replicated, slot = entry.entity, entry.replicated, entry.slot
        entry.anchor, entry.below_anchor, above = None, [], entity.parent
        while above is not None and entry.anchor is None:
            if (other := above.get(Replicated)) is not None:
                entry.anchor = other._link
            else:
                entry.below_anchor.insert(0, above.name)
            above = above.parent
        if entry.anchor is None:
            entry.below_anchor = []
        if (placed := (entity.parent, entry.anchor, replicated._jumps)) != entry.placed:
            entry.placed, entry.jumps, self.jumped_at[slot] = placed, entry.jumps + 1, self.update
        self.anchors[slot] = -1 if entry.anchor is None else entry.anchor.slot
        self.in_world_space[slot] = entry.anchor is None and entity.parent is not None
        self.always_visible[slot], self.owner[slot] = replicated.always_visible, replicated.owner or 0
        self.described_at[slot] = self.update
        entry.owners.add(replicated.owner)
        try:
            self._app[PhysicsLink].follow(entity, replicated.moved_by == "owner" and not replicated.mine)
            self._find_parts(entry)
            self._find_animator(entry)
            entry.model = self._models.path_of(entity)
        except Exception as error:
            error.add_note(f"Raised while {entity.name!r} was being replicated.")
            errors.append(error)

    def _find_parts(self, entry: Entry) -> None:
        components = list(filter(is_networked, entry.entity.get_all(Component)))
        for key, part in list(entry.parts.items()):
            if not any(part.component is component for component in components):
                self._groups[part.schema].remove(entry.parts.pop(key))
                entry.predicted = None if entry.predicted is part else entry.predicted
        for component in components:
            schema = schema_of(type(component))
            if schema.key not in entry.parts:
                part = entry.parts[schema.key] = Part(entry, component, schema, self._session)
                entry.predicted = part if schema.command else entry.predicted
                (self._groups.get(schema) or self._groups.setdefault(schema, Group(schema))).add(part)
            elif entry.parts[schema.key].component is not component:
                raise NetError(
                    f"{entry.entity.name!r} has two of {schema.cls.__name__}, and clients could not tell them apart. "
                    "Put the second on a child with its own Replicated."
                )

    def _find_animator(self, entry: Entry) -> None:
        self._animated.pop(id(entry.animator), None)
        entry.animator = self._models.animator(entry.entity)
        if entry.animator is not None:
            self._animated[id(entry.animator)] = entry

    def _find_roots(self) -> None:
        anchors = np.where(self.live[: self.count], self.anchors[: self.count], -1)
        self.roots = np.where(anchors < 0, np.arange(self.count), anchors)
        for _ in range(self.count.bit_length()):  # Pointer doubling: each round doubles how far up they reach.
            if np.array_equal(higher := self.roots.take(self.roots), self.roots):
                break
            self.roots = higher

    def _read_poses(self) -> None:
        count, table = self.count, self._app.world.table
        rows, current = self.rows[:count], self.current[:count]
        parts = table.local_poses(rows)
        if len(nested := self.in_world_space[:count].nonzero()[0]):
            for part, in_world in zip(parts, table.world_poses(rows[nested]), strict=True):
                part[nested] = in_world
        sound = self.live[:count]
        if not all(np.isfinite(part.sum(dtype=np.float64)) for part in parts):  # Plugins write poses unchecked.
            sound = sound & np.isfinite(np.hstack(parts)).all(axis=1)
            parts = np.nan_to_num(parts[0]), np.nan_to_num(parts[1].clip(-1, 1)), np.nan_to_num(parts[2])
        values = poses.quantise(*parts)
        # Of a rotation's two quaternions, the one nearer to the last keeps the delta small.
        values[np.einsum("ij,ij->i", values[:, ROTATION], current[:, ROTATION]) < 0, ROTATION] *= -1
        moved = (sound & ((values != current) @ np.ones(WIDTH, np.bool_))).nonzero()[0]
        current[moved], self.moved_at[moved] = values.take(moved, 0), self.update
        self.history[:count, self.update % HISTORY] = current

    # What is sent

    def description(self, entry: Entry) -> bytes:
        if entry.slot not in self._descriptions:
            entity, replicated = entry.entity, entry.replicated
            parts = [
                messages.Part(part.schema.cls.__module__, part.schema.cls.__name__, key, part.data)
                for key, part in entry.parts.items()
            ]
            description = messages.Description(
                entity=entry.id,
                slot=entry.slot,
                id_on_server=entity.id,
                update=self.update,
                time=self.times[self.update % HISTORY].item(),
                name=_sendable(entity.name),
                tag="" if entity.tag == "Untagged" else _sendable(entity.tag),
                layer="" if entity.layer == "Default" else _sendable(entity.layer),
                prefab=_sendable(replicated.prefab or ""),
                model=_sendable(entry.model),
                active=entity.active_in_hierarchy,
                owner=replicated.owner,
                moved_by_owner=replicated.moved_by == "owner",
                parent=entry.anchor.id if entry.anchor else None,
                below_parent=list(map(_sendable, entry.below_anchor[:256])),
                jumps=entry.jumps,
                pose=self.current[entry.slot].astype("<i4").tobytes(),
                parts=parts,
            )
            self._descriptions[entry.slot] = messages.DESCRIPTION.encode(description)
        return self._descriptions[entry.slot]

    def animation(self, entry: Entry) -> bytes:
        if entry.slot not in self._animations:
            message = messages.Animation(entry.id, self._models.mirror.describe(entry.animator))
            self._animations[entry.slot] = messages.SERVER_STREAM.encode(message)
        return self._animations[entry.slot]

    def weights(self, entry: Entry) -> bytes:
        return messages.SERVER_STREAM.encode(messages.Weights(entry.id, self._models.mirror.weights(entry.animator)))

    def velocity(self, slot: int) -> vec3:
        if not 0 <= self.jumped_at[slot] < self.update:
            return vec3()
        places = [(self.update - 1) % HISTORY, self.update % HISTORY]
        (before, after), (then, now) = poses.restore(self.history[slot, places])[:, :3], self.times[places]
        return vec3(*((after - before) / max(now - then, 1e-6)).tolist())


def _sendable(text: str) -> str:
    """A name may come from a player, and must not be able to make a description that clients refuse."""
    return text[:1024].encode(errors="replace").decode()
