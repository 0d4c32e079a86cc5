"""The order of events in the life of entities and components.

Any callback may spawn, destroy, reparent or switch anything. Two habits make that safe. State
is written for a whole subtree before any callback runs, and `_settle` compares each component
with that state at the moment of its turn. Rows are freed only once the outermost call returns.
"""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from ancon._errors import ComponentError, ErrorHandler
from ancon._world.calls import CallList, call, each
from ancon._world.component import ATTACHED, AWAKE, LEAVING, LIVE, SET_UP, STARTED, WAKING, Behaviour, Component
from ancon._world.entity import Entity
from ancon._world.freed import mark_freed
from ancon._world.kinds import FRAME_CALLBACKS, Kind, learn

if TYPE_CHECKING:
    from ancon._world.world import World


class Lifecycle:
    """Also a context manager: entities destroyed inside it are freed when the outermost one ends."""

    def __init__(self, world: "World") -> None:
        self.kinds: dict[type[Component], Kind] = {}
        self.call_lists = {name: CallList(name) for name in FRAME_CALLBACKS}
        self._world = world
        self._attachments = 0
        self._unstarted: dict[int, Component] = {}  # By attach order.
        self._doomed: deque[Entity] = deque()
        self._depth = 0
        self._held: list[Component] | None = None  # Those that wait for the end of `holding`.
        self.freeing = 0  # How many components are being detached.

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        try:
            if self._depth == 1 and self._doomed:
                self.free_doomed(error)
        finally:
            self._depth -= 1

    def free_doomed(self, cause: BaseException | None = None) -> None:
        each(self._free, _drain(self._doomed), cause)

    @property
    def busy(self) -> bool:
        """Whether a phase or a callback is running."""
        return self._depth > 0

    # Arriving

    def populate(self, entity: Entity, components: Sequence[Component]) -> None:
        """Give a new entity its components. If that fails, it goes, with all that it spawned."""
        with self:
            try:
                self._attach(entity, components)
            except BaseException as error:
                self.undo_spawns(self._world._roster.serial(entity), error)
                raise

    def add(self, entity: Entity, components: Sequence[Component]) -> None:
        first_serial, before = self._world._roster.spawned + 1, self._attachments
        with self:
            try:
                self._attach(entity, components)
            except BaseException as error:
                self.undo_spawns(first_serial, error)
                each(self._take_off, [late for late in entity._components if late._ancon_order > before], error)
                raise

    def undo_spawns(self, first_serial: int, cause: BaseException) -> None:
        """Destroy each entity from `first_serial` on. Older ones that were moved under them are spared."""
        roster = self._world._roster
        newer = roster.living(first_serial)[::-1]
        older = [child for entity in newer for child in entity.children if roster.serial(child) < first_serial]
        each(lambda child: child.set_parent(None), older, cause)
        self.discard(newer, [], cause)

    def discard(self, entities: list[Entity], components: list[Component], cause: BaseException | None = None) -> None:
        """Destroy and remove, with every callback run now, so that the components can be used again."""
        steps = ((Entity.destroy, entities), (self._detach_all, entities), (self._take_off, components))
        each(lambda step: each(step[0], step[1], cause), steps)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Nothing wakes or comes on until the outermost of these ends. What is destroyed in it says farewell first."""
        outer, self._held, earlier = self._held, [], set(self._doomed)
        with self:
            try:
                yield
                each(self._detach_all, [entity for entity in self._doomed if entity not in earlier])
            finally:
                held, self._held = self._held, outer
                self.refresh(held, on=True)

    def spare(self, revived: list[Entity]) -> None:
        """Take entities that are alive again off the list of those to be freed."""
        self._doomed = deque(entity for entity in self._doomed if not entity._alive)
        self.refresh([component for entity in revived for component in entity._components], on=True)

    def reattach(self, returning: list[tuple[Entity, Component, int, int]]) -> None:
        """Each comes with its old place in the order, and the bits that say whether it had woken and started."""
        for entity, component, order, _ in returning:
            instances = self._bind(entity, component).instances
            instances[order], component._ancon_order = instances.pop(component._ancon_order), order
        for entity, component, _, history in sorted(returning, key=lambda one: isinstance(one[1], Behaviour)):
            self._set_up(entity, component)
            component._ancon_stage |= history
            self._settle(component)

    def rescan(self) -> None:
        fresh = {cls: Kind(cls, self._world._app.plugins) for cls in self.kinds}
        for cls, kind in self.kinds.items():
            running = [component for component in kind.instances.values() if component._ancon_stage & LIVE]
            for component in running:
                self._unschedule(component)
            fresh[cls].instances, fresh[cls].changes = kind.instances, kind.changes + 1
            self.kinds[cls] = fresh[cls]
            for component in running:
                component._ancon_stage |= LIVE
                self._schedule(component)

    def _attach(self, entity: Entity, components: Sequence[Component]) -> None:
        plain: list[Component] = []
        behaviours: list[Component] = []
        for component in components:
            (behaviours if self._bind(entity, component).is_behaviour else plain).append(component)
        ordered = plain + behaviours
        for component in ordered:
            self._set_up(entity, component)
        for component in ordered:
            self._settle(component)

    def _set_up(self, entity: Entity, component: Component) -> None:
        if component._ancon_stage == ATTACHED and component.entity is entity and entity._alive:
            for required in self.kinds[type(component)].requires:
                if not entity.has(required):
                    raise ComponentError(
                        f"{type(component).__name__} requires {required.__name__}, which {entity.name!r} lacks. "
                        "Add that first, or pass both to spawn()."
                    )
            call(component, "on_attach")
            if component._ancon_stage:
                component._ancon_stage |= SET_UP
            else:  # It was removed inside `on_attach`, whose work is still to be undone.
                call(component, "on_detach")

    def _bind(self, entity: Entity, component: Component) -> Kind:
        kind = self.kinds.get(type(component)) or self.kinds.setdefault(
            type(component), learn(component, self._world._app.plugins)
        )
        if component._ancon_stage:
            raise ComponentError(
                f"This {type(component).__name__} already belongs to {component.entity.name!r}. "
                "Make a new one for each entity, or use world.spawn_many(), which copies."
            )
        for single in kind.only_one_of:
            if entity.has(single):
                raise ComponentError(
                    f"{entity.name!r} can have only one {single.__name__}. Remove the first, or use a child entity."
                )
        world = self._world
        component.entity, component.transform = entity, entity._transform
        component.world, component.app = world, world._app
        self._attachments = component._ancon_order = self._attachments + 1
        component._ancon_stage = ATTACHED
        kind.instances[self._attachments] = component
        kind.changes += 1
        entity._components += (component,)
        return kind

    def start_behaviours(self, on_error: ErrorHandler) -> None:
        """Start those that wait, and any that they bring into being."""
        while self._unstarted:
            for order in sorted(self._unstarted):
                behaviour = self._unstarted.pop(order, None)
                if isinstance(behaviour, Behaviour):
                    behaviour._ancon_stage |= STARTED
                    self._schedule(behaviour)
                    try:
                        if isinstance(routine := call(behaviour, "start"), Generator):
                            behaviour.start_coroutine(routine)
                    except Exception as error:
                        on_error(error)

    # Switching on and off

    def spread_activity(self, top: Entity) -> None:
        """Bring a subtree into line after its root was switched or moved."""
        components: list[Component] = []
        stack = [top]
        while stack:
            entity = stack.pop()
            parent = entity.parent
            active = entity._active and (parent is None or parent._in_hierarchy)
            if active != entity._in_hierarchy:
                entity._in_hierarchy = active
                components += entity._components
                stack += entity._children()
        self.refresh(components, on=top._in_hierarchy)

    def refresh(self, components: list[Component], *, on: bool = False) -> None:
        """Settle each in attach order. Behaviours come on after the components that they use, and go off before."""
        if len(components) > 1:
            components.sort(key=lambda component: (isinstance(component, Behaviour) == on, component._ancon_order))
        with self:
            each(self._settle, components)

    def _settle(self, component: Component) -> None:
        """Run whichever of `awake`, `on_enable` and `on_disable` the component is owed."""
        if component._ancon_stage & (SET_UP | WAKING | LEAVING) != SET_UP:
            return
        entity = component.entity
        active = entity._alive and entity._in_hierarchy
        if self._held is not None and active and not component._ancon_stage & LIVE:
            self._held.append(component)
            return
        if active and not component._ancon_stage & AWAKE:
            component._ancon_stage |= AWAKE
            if isinstance(component, Behaviour):
                self._wake(component)
                return
        if not active and getattr(component, "_ancon_coroutines", None):
            try:
                _stop_coroutines(component)
            finally:
                self._settle(component)  # Their `finally` blocks may have changed anything.
        elif not (active and component._ancon_enabled):
            self._disable(component)
        elif not component._ancon_stage & LIVE:
            component._ancon_stage |= LIVE
            self._schedule(component)
            try:
                call(component, "on_enable")
            except BaseException:
                if component._ancon_stage & LIVE:
                    self._unschedule(component)
                raise

    def _wake(self, behaviour: Behaviour) -> None:
        behaviour._ancon_stage |= WAKING
        try:
            call(behaviour, "awake")
        finally:
            behaviour._ancon_stage &= ~WAKING
        self._settle(behaviour)  # It may have changed anything.

    def _disable(self, component: Component) -> None:
        if component._ancon_stage & LIVE:
            self._unschedule(component)
            call(component, "on_disable")

    def _schedule(self, component: Component) -> None:
        kind = self.kinds[type(component)]
        if component._ancon_stage & STARTED:
            for name in kind.frame_callbacks:
                self.call_lists[name].add(component)
        elif kind.starts:
            self._unstarted[component._ancon_order] = component

    def _unschedule(self, component: Component) -> None:
        component._ancon_stage &= ~LIVE
        if component._ancon_stage & STARTED:
            for name in self.kinds[type(component)].frame_callbacks:
                self.call_lists[name].remove(component)
        else:
            self._unstarted.pop(component._ancon_order, None)

    # Leaving

    def remove(self, entity: Entity, component: Component) -> None:
        others = [other for other in entity._components if other is not component]
        if len(others) == len(entity._components) or component.entity is not entity:
            raise ComponentError(f"That {type(component).__name__} is not on {entity.name!r}, so it cannot be removed.")
        others = [other for other in others if entity._alive and not other._ancon_stage & LEAVING]
        for other in others:
            for required in self.kinds[type(other)].requires:
                if isinstance(component, required) and not any(isinstance(kept, required) for kept in others):
                    raise ComponentError(
                        f"{type(other).__name__} on {entity.name!r} requires its {required.__name__}. "
                        f"Remove the {type(other).__name__} first."
                    )
        with self:
            self._take_off(component)

    def _take_off(self, component: Component) -> None:
        entity = component.entity
        if component._ancon_stage & LEAVING:
            return
        try:
            self._detach(component)
        finally:
            entity._components = tuple(other for other in entity._components if other is not component)

    def _detach_all(self, entity: Entity) -> None:
        """They stay listed on the entity, so that each can read the others as it goes."""
        components = entity._components
        if len(components) > 1:  # Behaviours go first, while what they use is still there.
            components = tuple(sorted(components, key=lambda component: not isinstance(component, Behaviour)))
        each(self._detach, (component for component in components if component.entity is entity))

    def _detach(self, component: Component) -> None:
        stage = component._ancon_stage
        if not stage or stage & LEAVING:
            return
        component._ancon_stage |= LEAVING
        kind = self.kinds[type(component)]
        del kind.instances[component._ancon_order]
        kind.changes += 1
        farewells = []
        if stage & LIVE:
            self._unschedule(component)
            farewells.append("on_disable")
        if stage & AWAKE and isinstance(component, Behaviour):
            farewells.append("on_destroy")
        if stage & SET_UP:
            farewells.append("on_detach")
        self.freeing += 1
        try:
            try:
                _stop_coroutines(component)
            finally:
                each(partial(call, component), farewells)
        finally:
            component._ancon_stage = 0
            self.freeing -= 1

    def destroy(self, top: Entity) -> None:
        subtree = _children_first(top) if top._row in self._world._columns.children else [top]
        components: list[Component] = []
        for entity in subtree:
            if entity._alive:
                entity._alive = False
                self._world._roster.unlist(entity)
                self._doomed.append(entity)
                components += entity._components
        self.refresh(components)

    def destroy_all(self, entities: list[Entity]) -> None:
        with self:
            each(Entity.destroy, entities)

    def _free(self, entity: Entity) -> None:
        try:
            self._detach_all(entity)
        finally:
            self._world._columns.remove(entity._row)
            self._world._roster.vacate(entity._row)
            mark_freed(entity)


def _stop_coroutines(component: Component) -> None:
    if coroutines := getattr(component, "_ancon_coroutines", None):
        each(lambda coroutine: coroutine.stop(), list(coroutines))


def _children_first(top: Entity) -> list[Entity]:
    found, stack = [], [top]
    while stack:
        found.append(stack.pop())
        stack += found[-1]._children()
    return found[::-1]


def _drain(queue: deque[Entity]) -> Generator[Entity, None, None]:
    while queue:
        yield queue.popleft()
