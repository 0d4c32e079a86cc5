"""The classes that an entity and its transform are given once their row is freed.

Swapping the class spares living entities a check, and no method can forget to make one.
"""

from typing import Any, NoReturn

from ancon._errors import DeadEntityError
from ancon._transforms.transform import Transform
from ancon._world.entity import Entity

_STILL_READABLE = frozenset(("alive", "id", "name", "destroy", "_alive", "_last_id", "_name"))


def _refuse(entity: Entity) -> NoReturn:
    raise DeadEntityError(f"The entity {entity.name!r} was destroyed. Check entity.alive before you use it.")


class FreedEntity(Entity):
    __slots__ = ()

    @property
    def id(self) -> int:
        return self._last_id

    def __getattribute__(self, name: str) -> Any:
        if name in _STILL_READABLE or name.startswith("__"):
            return object.__getattribute__(self, name)
        _refuse(self)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        _refuse(self)


class FreedTransform(Transform):
    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        if name == "_entity" or name.startswith("__"):
            return object.__getattribute__(self, name)
        _refuse(self._entity)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        _refuse(self._entity)


def mark_freed(entity: Entity) -> None:
    """Also breaks the entity's reference cycles, so that it goes without a garbage collection."""
    entity._transform.__class__ = FreedTransform
    del entity._transform, entity._components, entity._world
    entity.__class__ = FreedEntity


def mark_revived(entity: Entity, transform: Transform) -> None:
    """For a rollback, which then fills the entity in again."""
    object.__setattr__(entity, "__class__", Entity)
    object.__setattr__(transform, "__class__", Transform)
