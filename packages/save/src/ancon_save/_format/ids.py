"""Giving loaded entities the ids that they were saved with."""

from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import Any

from ancon import Component, Entity, World
from ancon_save._errors import SaveError

_LARGEST = 2**48  # Leaves room for new ids. A larger id only links the file's records.


def parts_of(entity: Entity) -> Iterator[Entity]:
    """The entities that its components built, recursively, in a stable order."""
    for builder in entity.get_all(Component):
        if type(builder).built_entities is not Component.built_entities:
            for built in builder.built_entities().values():
                yield built.entity
                if built.entity.alive and built.entity is not entity:
                    yield from parts_of(built.entity)


def runs_of_parts(entity: Entity) -> list[list[int]]:
    """Its parts' ids, as each run's first and length; or nothing if they follow its own, as after a spawn."""
    runs: list[list[int]] = []
    for part in parts_of(entity):
        if runs and part.id == sum(runs[-1]):
            runs[-1][1] += 1
        else:
            runs.append([part.id, 1])
    return [] if len(runs) == 1 and runs[0][0] == entity.id + 1 else runs


class SavedIds:
    """Assigns saved ids. An entity that survives a load keeps its id,
    and a loaded one with the same id gets a new one.
    """

    def __init__(self, world: World, staying: Iterable[Entity], *, older: Iterable[Entity] | None = None) -> None:
        self._world, self._older = world, set(world.find_all() if older is None else older)
        self._containers = {entity.id: entity for entity in staying}

    def give(self, entity: Entity, wanted: object) -> None:
        if type(wanted) is int and 0 < wanted <= _LARGEST and self._containers.setdefault(wanted, entity) is entity:
            self._world.set_id(entity, wanted)

    def give_parts(self, entity: Entity, record: dict[str, Any]) -> None:
        runs = record.get("built_ids", ())
        if not all(isinstance(run, list) and list(map(type, run)) == [int, int] for run in runs):
            raise SaveError(f"Its built_ids must be pairs of whole numbers, not {runs!r:.60}.")
        ids = chain.from_iterable(range(first, first + length) for first, length in runs)
        for part, wanted in zip(parts_of(entity), ids if runs else count(entity.id + 1), strict=False):
            if part.alive and self._containers.get(part.id) is not part:
                self.give(part, wanted)

    def renumber_the_rest(self, among: Iterable[Entity] | None = None) -> None:
        """Resolve clashes: a new entity with no saved id may have been spawned with an id that a loaded
        one then took.
        """
        for entity in self._world.find_all() if among is None else among:
            if self._containers.get(entity.id, entity) is not entity and entity not in self._older:
                self._world.set_id(entity, None)
