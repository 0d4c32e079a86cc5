"""The order of events in the life of entities and components.

Any callback may spawn, destroy, reparent or enable and disable anything. Two rules make that safe. State is written for
a whole subtree before any callback runs, and `_settle` compares each component with that state at the moment of its
turn. Rows are freed only once the outermost call returns.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from threading import get_ident
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from ancon._errors import ComponentError
from ancon._world.activation import Activation, stop_coroutines
from ancon._world.calls import combine, each
from ancon._world.component import ATTACHED, AWAKE, LEAVING, LIVE, SET_UP, Behaviour, Component
from ancon._world.entity import Entity
from ancon._world.freed import mark_freed
from ancon._world.kinds import ComponentType, learn
from ancon._world.threads import ThreadLock

if TYPE_CHECKING:
    from ancon._world.world import World

_READY = ATTACHED | SET_UP
_ON_RANK, _OFF_RANK = attrgetter("_ancon_on_rank"), attrgetter("_ancon_off_rank")


class Lifecycle(Activation):
    """Also a context manager, around every change to the world's structure.

    It keeps other threads out, and entities destroyed inside it are freed when the outermost one ends.
    """

    def __init__(self, world: "World") -> None:
        super().__init__(world)
        self.claim = ThreadLock()
        self.depth = 0
        self.destroyed: deque[Entity] = deque()
        self.freeing = 0  # How many components are being detached.
        self.changing = 0  # How many changes are under way that leave the world half built or half cleared.
        self.removed: WeakKeyDictionary[Entity, set[type]] = WeakKeyDictionary()
        self._attachments = 0
        self._cleared = False  # Whether `destroyed` holds what `clear` destroyed.

    def __enter__(self) -> None:
        if self.claim.thread != get_ident():
            self.claim.take()
        self.depth += 1

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self.depth > 1:
            self.depth -= 1
            return
        try:
            if self.destroyed and (errors := self.free_destroyed()) and (first := combine(errors, error)) is not error:
                raise first
        finally:
            self.depth = 0
            self.claim.release()

    def free_destroyed(self) -> list[BaseException]:
        """Free the destroyed entities, and return the errors that their callbacks raised."""
        errors, columns, registry = [], self._world._columns, self._world._registry
        while self.destroyed:
            entity, cleared = self.destroyed.popleft(), self._cleared
            self.changing += cleared
            try:
                try:
                    if entity._components:
                        self._detach(entity, entity._components)
                finally:
                    columns.remove(entity._row)
                    registry.free_row(entity)
                    mark_freed(entity)
            except BaseException as error:
                errors.append(error)
            self.changing -= cleared
        self._cleared = False
        return errors

    @property
    def busy(self) -> bool:
        """Whether this thread is in a phase or a callback."""
        return self.depth > 0 and self.claim.thread == get_ident()

    # Attaching

    def add(self, entity: Entity, components: Sequence[Component]) -> None:
        with self:
            first_serial, before = self._world._registry.spawned + 1, self._attachments
            try:
                self.attach(entity, components)
            except BaseException as error:
                self.undo_spawns(first_serial, error)
                each(self._unlist, [late for late in entity._components if late._ancon_order > before], error)
                raise

    def undo_spawns(self, first_serial: int, cause: BaseException) -> None:
        """Destroy each entity from `first_serial` on. Older ones that were moved under them are spared."""
        registry = self._world._registry
        newer = registry.living(first_serial)[::-1]
        older = [child for entity in newer for child in entity.children if registry.serial(child) < first_serial]
        each(lambda child: child.set_parent(None), older, cause)
        self.discard(newer, [], cause)

    def discard(self, entities: list[Entity], components: list[Component], cause: BaseException | None = None) -> None:
        """Destroy and remove, with every callback run now, so that the components can be used again."""
        steps = ((Entity.destroy, entities), (self._detach_all, entities), (self._unlist, components))
        each(lambda step: each(step[0], step[1], cause), steps)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Defer `awake` and `on_enable` until the outermost block ends. Entities destroyed in it are detached first."""
        with self:
            outer, self._held, earlier = self._held, [], set(self.destroyed)
            self.changing += 1
            try:
                yield
                each(self._detach_all, [entity for entity in self.destroyed if entity not in earlier])
            finally:
                self.changing -= 1
                held, self._held = self._held, outer
                self.refresh(held, on=True)

    def spare(self, revived: list[Entity]) -> None:
        """Remove revived entities from the list of those to be freed."""
        self.destroyed = deque(entity for entity in self.destroyed if not entity._alive)
        self.refresh([component for entity in revived for component in entity._components], on=True)

    def reattach(self, returning: list[tuple[Entity, Component, int, int]]) -> None:
        """Attach components again, each with its old attach order and the bits that say whether `awake` and `start`
        ran.
        """
        for entity, component, order, _ in returning:
            instances = self._bind(entity, component).instances
            instances[order], component._ancon_order = instances.pop(component._ancon_order), order
        for entity, component, _, history in sorted(returning, key=lambda one: isinstance(one[1], Behaviour)):
            self._set_up(entity, component)
            if component._ancon_stage:  # A callback may have removed it.
                component._ancon_stage |= history
                self._settle(component)

    def attach(self, entity: Entity, components: Sequence[Component]) -> None:
        """If this fails, the caller undoes it."""
        if len(components) == 1:
            if self._bind(entity, component := components[0]).needs_setting_up:
                self._set_up(entity, component)
            else:
                component._ancon_stage = _READY
            self._settle(component)
            return
        for component in components:
            self._bind(entity, component)
        components = sorted(components, key=_ON_RANK)
        for component in components:
            self._set_up(entity, component)
        for component in components:
            self._settle(component)

    def _set_up(self, entity: Entity, component: Component) -> None:
        if component._ancon_stage != ATTACHED or component.entity is not entity or not entity._alive:
            return
        kind = component._ancon_kind
        if kind.requires:
            _check_requirements(entity, component, kind)
        if kind.on_attach is None:
            component._ancon_stage = _READY
            return
        self.changing += 1
        try:
            kind.on_attach(component)
            if component._ancon_stage:
                component._ancon_stage |= SET_UP
            elif kind.on_detach is not None:  # It was removed inside `on_attach`, whose work is still to be undone.
                kind.on_detach(component)
        finally:
            self.changing -= 1

    def _bind(self, entity: Entity, component: Any) -> ComponentType:
        kind = self.kinds.get(type(component))
        if kind is None:
            kind = self.kinds[type(component)] = learn(component, self._world._app.plugins)
            self._kinds_below.clear()
        if component._ancon_stage:
            raise ComponentError(
                f"This {type(component).__name__} already belongs to {component.entity.name!r}. "
                "Make a new one for each entity, or use world.spawn_many(), which copies."
            )
        if kind.only_one_of and entity._components:
            _refuse_a_second(entity, kind)
        world = self._world
        component.entity, component.transform = entity, entity._transform
        component.world, component.app = world, world._app
        self._attachments = component._ancon_order = order = self._attachments + 1
        component._ancon_kind, component._ancon_stage = kind, ATTACHED
        if kind.is_behaviour:
            component._ancon_coroutines = None
        kind.instances[order] = component
        kind.changes += 1
        entity._components += (component,)
        return kind

    # Detaching

    def remove(self, entity: Entity, component: Component) -> None:
        others = [other for other in entity._components if other is not component]
        if len(others) == len(entity._components) or component.entity is not entity:
            raise ComponentError(f"That {type(component).__name__} is not on {entity.name!r}, so it cannot be removed.")
        others = [other for other in others if entity._alive and not other._ancon_stage & LEAVING]
        for other in others:
            for required in other._ancon_kind.requires:
                if isinstance(component, required) and not any(isinstance(kept, required) for kept in others):
                    raise ComponentError(
                        f"{type(other).__name__} on {entity.name!r} requires its {required.__name__}. "
                        f"Remove the {type(other).__name__} first."
                    )
        with self:
            self.removed.setdefault(entity, set()).add(type(component))
            self._unlist(component)

    def _unlist(self, component: Component) -> None:
        entity = component.entity
        if component._ancon_stage & LEAVING:
            return
        try:
            self._detach(entity, (component,))
        finally:
            entity._components = tuple(other for other in entity._components if other is not component)

    def _detach_all(self, entity: Entity) -> None:
        self._detach(entity, entity._components)

    def _detach(self, entity: Entity, components: Sequence[Component]) -> None:
        """They stay listed on the entity, so that each can read the others as it goes."""
        if len(components) > 1:  # Behaviours go first, while what they use is still there.
            components = sorted(components, key=_OFF_RANK)
        errors = []
        for component in components:
            stage, kind = component._ancon_stage, component._ancon_kind
            if not stage or stage & LEAVING or component.entity is not entity:
                continue
            del kind.instances[component._ancon_order]
            kind.changes += 1
            if stage & LIVE or kind.is_behaviour or kind.on_detach is not None:
                try:
                    self._take_leave(component, kind, stage)
                except BaseException as error:
                    errors.append(error)
            else:
                component._ancon_stage = 0
        if errors:
            raise combine(errors)

    def _take_leave(self, component: Any, kind: ComponentType, stage: int) -> None:
        """Run the last callbacks of a component that was at `stage`: all of them, even if some raise."""
        component._ancon_stage = stage & ~LIVE | LEAVING
        if stage & LIVE:
            self._unschedule(component, kind)
        errors: list[BaseException] = []
        self.freeing += 1
        if kind.is_behaviour and component._ancon_coroutines:
            _attempt(errors, stop_coroutines, component)
        if stage & LIVE:
            _attempt(errors, kind.on_disable, component)
        if kind.on_destroy is not None and stage & AWAKE:
            try:
                kind.on_destroy(component)
            except BaseException as error:
                errors.append(error)
        if kind.on_detach is not None and stage & SET_UP:
            self.changing += 1
            try:
                kind.on_detach(component)
            except BaseException as error:
                errors.append(error)
            self.changing -= 1
        component._ancon_stage = 0
        self.freeing -= 1
        if errors:
            raise combine(errors)

    def destroy(self, top: Entity) -> None:
        if not self.depth or self.claim.thread != get_ident():  # Inside a frame, a block would add only its cost.
            with self:
                top.destroy()
            return
        world = self._world
        components: Sequence[Component]
        if top._row in world._columns.children:
            components = []
            for entity in _children_first(top):
                if entity._alive:
                    world._registry.unlist(entity)
                    self.destroyed.append(entity)
                    components += entity._components
        else:
            world._registry.unlist(top)
            self.destroyed.append(top)
            components = top._components
        if len(components) == 1:
            self._settle(components[0])
        elif components:
            self.refresh(components)

    def clear(self) -> None:
        with self:
            entities = self._world._registry.living()
            self._cleared |= bool(entities)
            self.changing += 1
            try:
                each(Entity.destroy, entities)
            finally:
                self.changing -= 1


def _refuse_a_second(entity: Entity, kind: ComponentType) -> None:
    for single in kind.only_one_of:
        if entity.has(single):
            raise ComponentError(
                f"{entity.name!r} can have only one {single.__name__}. Remove the first, or use a child entity."
            )


def _check_requirements(entity: Entity, component: Component, kind: ComponentType) -> None:
    for required in kind.requires:
        if not entity.has(required):
            raise ComponentError(
                f"{type(component).__name__} requires {required.__name__}, which {entity.name!r} lacks. "
                "Add that first, or pass both to spawn()."
            )


def _attempt(errors: list[BaseException], function: Callable[..., object], *args: object) -> None:
    try:
        function(*args)
    except BaseException as error:
        errors.append(error)


def _children_first(top: Entity) -> list[Entity]:
    by_row: list[Any] = top._world._registry.by_row
    children, found, stack = top._world._columns.children, [], [top._row]
    while stack:
        found.append(by_row[row := stack.pop()])
        if row in children:
            stack += children[row]
    found.reverse()
    return found
