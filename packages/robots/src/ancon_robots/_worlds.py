"""Copies of one scene side by side in an app."""

import math
from collections.abc import Callable
from copy import deepcopy
from typing import Any, Self

import numpy as np

from ancon import (
    AnyArray,
    App,
    ArgumentError,
    ArrayLike,
    Behaviour,
    Component,
    Entity,
    Floats,
    NotFoundError,
    StateError,
    check,
    freeze,
    suggest,
)
from ancon_physics import RigidBody
from ancon_robots._robot import Robot
from ancon_robots._sensors import Imu

MAX_WORLDS = 2**14
_SPACING = 1.5  # A multiple of `size`. The gap is room for bodies that left their square in the last step.


class _Copy:
    """One world's entities, and their initial state."""

    def __init__(self, root: Entity) -> None:
        self.entities = [root]
        for entity in self.entities:
            self.entities += entity.children
        self.named = {entity.name: entity for entity in reversed(self.entities[1:])}
        self._known = set(self.entities)
        self._rows = np.array([entity.row for entity in self.entities], np.intp)
        self._poses = root.world.table.local_poses(self._rows)
        self._active = [entity.active for entity in self.entities]
        components = [component for entity in self.entities for component in entity.get_all(Component)]
        self._states: list[tuple[Component, dict[str, Any]]] = [
            (one, deepcopy(one.save_state())) for one in components if isinstance(one, Behaviour | Robot | Imu)
        ]
        self.bodies = [one for one in components if isinstance(one, RigidBody) and one.kind != "static"]
        self._velocities = [(body.velocity, body.angular_velocity) for body in self.bodies]

    def reset(self) -> None:
        """Bodies are removed from the solver and added again, since a teleport would keep their contacts and sleep
        state.
        """
        root = self.entities[0]
        if not all(entity.alive for entity in self.entities):
            raise StateError("An entity of this world was destroyed, so it cannot be reset. Deactivate such entities.")
        root.active = False
        for entity, active in zip(self.entities, self._active, strict=True):
            for child in entity.children:
                if child not in self._known:
                    child.destroy()
            if entity is not root and entity.active != active:
                entity.active = active
        root.world.table.set_local(self._rows, *self._poses)
        for component, state in self._states:
            component.load_state(state if isinstance(component, Robot) else deepcopy(state))
        for body, (velocity, spin) in zip(self.bodies, self._velocities, strict=True):
            body.velocity, body.angular_velocity = velocity, spin
        root.active = True


class Worlds:
    """`count` copies of a scene on a level grid, which the app steps as one. `build(root)` spawns each below `root`.

    Each has a square of `size` metres about its root, in which it meets no other.
    """

    __slots__ = ("_copies", "_homes", "_moving", "_origins", "_owners", "_size")

    def __init__(self, app: App, count: int, build: Callable[[Entity], object], *, size: float = 10.0) -> None:
        count = check.integer(count, "The count of worlds", least=1, most=MAX_WORLDS)
        self._size = check.number(size, "size", above=0, most=1e4)
        if not callable(build):
            raise ArgumentError(f"build must be a function that takes a world's root entity, not {build!r}.")
        world, side = check.instance(app, "The app", App).world, math.ceil(math.sqrt(count))
        z, x = (np.array(divmod(np.arange(count), side)) - side // 2) * self._size * _SPACING
        self._origins: Floats = freeze(np.stack((x, 0 * x, z), axis=1).astype(np.float32))
        with world.building():
            roots = [world.spawn(f"World {index}", position=origin) for index, origin in enumerate(self._origins)]
            before = set(world.table.rows().tolist())
            for root in roots:
                build(root)
            for row in set(world.table.rows().tolist()) - before:
                if (entity := world.table.entity(row)) is not None and entity.parent is None:
                    raise ArgumentError(f"build spawned {entity.name!r} outside its world. Give it parent=root.")
        self._copies = [_Copy(root) for root in roots]
        self._moving = world.transforms(body.entity for copy in self._copies for body in copy.bodies)
        self._owners = np.repeat(np.arange(count), [len(copy.bodies) for copy in self._copies])
        self._homes = self._origins[self._owners]

    def __len__(self) -> int:
        return len(self._copies)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def roots(self) -> tuple[Entity, ...]:
        """The entity that each world lies below."""
        return tuple(copy.entities[0] for copy in self._copies)

    @property
    def origins(self) -> Floats:
        """(count, 3): the positions of the roots. Subtract them from positions in world space."""
        return self._origins

    @property
    def out_of_bounds(self) -> AnyArray:
        """(count,) booleans: whether a body that was built has left its square, so that it could meet another world."""
        outside = np.abs(self._moving.world_positions - self._homes) > self._size / 2
        strayed = np.zeros(len(self), np.bool_)
        strayed[self._owners[outside[:, 0] | outside[:, 2]]] = True
        return strayed

    def find(self, name: str) -> list[Entity]:
        """The entity that was built with this name in each world, for a batch.

        Of several, it is the nearest to the root.
        """
        for index, copy in enumerate(self._copies):
            if check.text(name, "The name") not in copy.named:
                raise NotFoundError(
                    f"World {index} has no entity {name!r}.{suggest(name, copy.named) or ' Name one so.'}"
                )
        return [copy.named[name] for copy in self._copies]

    def reset(self, which: ArrayLike | None = None) -> None:
        """Put worlds back as they were built: all, or those that a mask or a list of indices chooses.

        That covers poses, velocities, contacts, robots' joints and behaviours' fields. Entities that were spawned since
        are destroyed.
        """
        try:
            chosen = np.arange(len(self))[slice(None) if which is None else which].ravel().tolist()
        except (IndexError, ValueError):
            raise ArgumentError(
                f"which must be {len(self)} booleans, or indices below that, not {which!r:.200}."
            ) from None
        for index in chosen:
            self._copies[index].reset()
