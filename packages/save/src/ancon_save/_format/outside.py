"""Entities that a file refers to but does not hold. Each is identified by its path of names from the top."""

from collections.abc import Container, Iterator

from ancon import Entity, World
from ancon_save._errors import SaveError


class AllBut:
    """The set of all entities except some. Its cost does not depend on the size of the world."""

    def __init__(self, inside: Container[Entity]) -> None:
        self._inside = inside

    def __contains__(self, entity: object) -> bool:
        return entity is not None and entity not in self._inside


def below(top: Entity) -> Iterator[Entity]:
    """Itself, then its descendants, depth first."""
    stack = [top]
    while stack:
        yield (entity := stack.pop())
        stack += reversed(entity.children)


def path_of(entity: Entity, outside: Container[Entity]) -> tuple[Entity, list[str]]:
    """The entity's top-level ancestor, and the names on the path from there."""
    names, top = [entity.name], entity
    while top.parent is not None and top.parent in outside:
        top = top.parent
        names.insert(0, top.name)
    find_outside(entity.world, names, outside)
    return top, names


def find_outside(world: World, path: list[str], outside: Container[Entity]) -> Entity:
    found = [one for one in world.find_all(path[0]) if one in outside and one.parent not in outside]
    for name in path[1:]:
        found = [child for parent in found for child in parent.children if child.name == name and child in outside]
    if len(found) != 1:
        fix = "Give each a name of its own" if found else "Spawn it first, and in a load keep it or make it Unsaved"
        raise SaveError(
            f"It refers to {'/'.join(path)!r}, outside the file, and the world has {len(found)} of that name. {fix}."
        )
    return found[0]
