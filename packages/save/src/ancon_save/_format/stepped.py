"""Reads a level across frames. Its entities are made inactive, so that no `awake` runs before all are in place."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ancon import App, Asset, Built, Entity, Saveable, World
from ancon_save._errors import SaveError
from ancon_save._files.document import Document
from ancon_save._format.decoder import Cache
from ancon_save._format.ids import SavedIds
from ancon_save._format.outside import AllBut
from ancon_save._format.reader import Reader
from ancon_save._format.timers import TimerReader

_AT_ONCE = 200  # How many objects one step inspects or frees.


def in_batches(world: World) -> Iterator[list[Entity]]:
    """Its living entities, a few at a time. It may change between batches, and those spawned then may be missed."""
    rows = world.table.rows()
    for start in range(0, len(rows), _AT_ONCE):
        yield [
            entity
            for entity in map(world.table.entity, rows[start : start + _AT_ONCE].tolist())
            if entity and entity.alive
        ]


def _is_top(entity: Entity) -> bool:
    return entity.alive and entity.parent is None


class SteppedReader(Reader):
    """An incremental reader. Without `staying`, the file may refer by name to any entity that is not its own."""

    def __init__(self, app: App, read: Document, staying: Container[Entity] | None) -> None:
        read.content.setdefault("shared", {})
        super().__init__(app, read.content, staying or (), Cache(), untouched=read.untouched)
        if staying is None:
            self._outside = AllBut(self._records)
        self.timers = self._timers = TimerReader(app.world, self._content.get("timers", []), self._values)
        self.to_activate: set[Entity] = set()  # The entities that the file marks as active, still to be activated.
        self.assets: list[Asset] = []
        self._loose: list[Entity] = []  # Those that were made with no parent, or may be given another.

    @property
    def count(self) -> int:
        """How many entities the file has."""
        return len(self._content.get("entities", ()))

    @property
    def tops(self) -> list[Entity]:
        """The top-level entities made so far."""
        return [entity for entity in self._loose if entity not in self._unparented or _is_top(entity)]

    def preload(self) -> None:
        """Load every asset that the file names or holds inline. It does not touch the world, so it can run on a thread.

        Errors are left for the build to report, since only that knows their location and whether they matter.
        """
        found: dict[str, Any] = {}
        for key, value in list(self._content["shared"].items()):
            self._gather(value, found, key)
        self._gather([section for name, section in self._content.items() if name != "shared"], found, None)
        for value in found.values():
            with suppress(Exception):
                self.assets.append(self._app.assets.load(*value) if type(value) is tuple else self._values.value(value))

    def load_services(self, kept: Container[int]) -> None:
        self._load_services(kept)

    def number_in_steps(self, staying: Iterable[Entity]) -> Iterator[None]:
        """Give the saved ids, once the entities that had them are gone."""
        ids = self._ids = SavedIds(self._app.world, staying, older=staying)
        for entity, record in self._records.items():
            if entity.alive:
                ids.give(entity, record.get("id"))
            yield
        for entity in self._with_builders:
            if entity.alive:
                self._number_parts(entity)
            yield
        for some in in_batches(self._app.world):
            ids.renumber_the_rest(some)
            yield

    def timer_owners(self) -> set[Entity]:
        owners = set()
        for record in self._content.get("timers", ()):
            with suppress(Exception):  # It is left out with a warning when the timers resume.
                owners.add(self._values.value(record["owner"]).entity)
        return owners

    def release_in_steps(self) -> Iterator[None]:
        """Freeing a large file's records at once would take several milliseconds."""
        tables: tuple[Any, ...] = self._unfilled, self._planned, self._records, self._by_id, self._built
        for table in (*tables, self._content.get("entities", [])):
            drop = table.pop if isinstance(table, list) else table.popitem
            while table:
                for _ in range(min(len(table), _AT_ONCE)):
                    drop()
                yield

    def _gather(self, data: Any, found: dict[str, Any], key: str | None) -> None:
        """`key` is given for a value that lies directly under "shared"."""
        stack = [data]
        while stack:
            value = stack.pop()
            if type(value) is list:
                stack += value
            elif type(value) is dict:
                if "$asset" in value:
                    found[repr(value)] = value
                elif "$object" in value and issubclass(self._class(value["$object"]), Asset):
                    if value is not data or key is None:  # Under "shared", it is made once and then remembered.
                        self._content["shared"][key := f"preloaded {len(found)}"] = {"$object": value.pop("$object")}
                        value["$shared"] = key
                    found[f"${key}"] = {"$shared": key}
                else:
                    if "state" in value and hasattr(cls := self._class(value), "files_to_preload"):
                        with suppress(Exception):
                            found |= {repr(one): tuple(one) for one in cls.files_to_preload(value["state"])}
                    stack += value.values()

    def _class(self, record: object) -> Any:
        try:
            return self._values.class_of(record, Saveable) if type(record) is dict else object
        except SaveError:
            return object

    def _enter(self, entity: Entity, record: dict[str, Any], part: Built | None) -> None:
        if entity in self._unparented or entity.parent is None:
            self._loose.append(entity)
        super()._enter(entity, record, part)

    def _make(self, record: dict[str, Any], top: Mapping[str, Any]) -> Entity:
        entity = super()._make(record | {"active": False}, top)
        if record.get("active", True):
            self.to_activate.add(entity)
        return entity

    def _make_part(self, record: dict[str, Any]) -> Entity:
        entity = super()._make_part(record)
        # It may be moved out from under its inactive builder.
        if entity.active and ("parent" in record or entity.active_in_hierarchy):
            entity.active = False
            self.to_activate.add(entity)
        return entity
