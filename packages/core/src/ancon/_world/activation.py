"""Switching components on and off, and keeping the lists of those that a frame calls."""

from collections.abc import Generator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from ancon._errors import ErrorHandler
from ancon._world.calls import CallList, each
from ancon._world.component import AWAKE, LEAVING, LIVE, SET_UP, STARTED, WAKING, Behaviour, Component
from ancon._world.coroutines import Coroutine
from ancon._world.entity import Entity
from ancon._world.kinds import FRAME_CALLBACKS, ComponentType

if TYPE_CHECKING:
    from ancon._world.world import World

# A component can be enabled or disabled only when the first of these bits alone is set.
_SETTLED = SET_UP | WAKING | LEAVING
_RUNNING = AWAKE | LIVE
_ON_ORDER, _OFF_ORDER = attrgetter("_ancon_on_rank", "_ancon_order"), attrgetter("_ancon_off_rank", "_ancon_order")


class Activation:
    """The half of `Lifecycle` that deals with attached components. Call it only inside `with lifecycle:`."""

    def __init__(self, world: "World") -> None:
        self.kinds: dict[type[Component], ComponentType] = {}
        self.call_lists = {name: CallList(name) for name in FRAME_CALLBACKS}
        self.unstarted: dict[int, Component] = {}  # By attach order.
        self.starting: Behaviour | None = None  # The one whose `start` is running.
        self._world = world
        self._kinds_below: dict[type, list[ComponentType]] = {}
        self._held: list[Component] | None = None  # Components that wait for the end of a `holding` block.

    def kinds_of(self, base: type) -> list[ComponentType]:
        """The `ComponentType` of every subclass of `base` that this world has met."""
        found = self._kinds_below.get(base)
        if found is None:
            found = self._kinds_below[base] = [kind for cls, kind in self.kinds.items() if issubclass(cls, base)]
        return found

    def rescan(self) -> None:
        fresh = {cls: ComponentType(cls, self._world._app.plugins) for cls in self.kinds}
        self._kinds_below.clear()
        for cls, kind in self.kinds.items():
            running = [component for component in kind.instances.values() if component._ancon_stage & LIVE]
            for component in running:
                self._unschedule(component, kind)
            fresh[cls].instances, fresh[cls].changes = kind.instances, kind.changes + 1
            self.kinds[cls] = fresh[cls]
            for component in kind.instances.values():
                component._ancon_kind = fresh[cls]
            for component in running:
                self._schedule(component, fresh[cls])

    def start_behaviours(self, on_error: ErrorHandler) -> None:
        """Call `start` on the behaviours that have not started, and on any that those create."""
        while self.unstarted:
            for order in sorted(self.unstarted):
                behaviour = self.unstarted.pop(order, None)
                if isinstance(behaviour, Behaviour):
                    behaviour._ancon_stage |= STARTED
                    self._schedule(behaviour, kind := behaviour._ancon_kind)
                    self.starting = behaviour
                    try:
                        if (routine := kind.start(behaviour)) is not None and isinstance(routine, Generator):
                            behaviour.start_coroutine(routine)
                    except Exception as error:
                        on_error(error)
                    finally:
                        self.starting = None

    def propagate_active(self, top: Entity) -> None:
        """Update the active state of a subtree after its root was activated, deactivated or reparented."""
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

    def refresh(self, components: Sequence[Component], *, on: bool = False) -> None:
        """Settle each component in attach order. Behaviours are enabled after other components, and disabled before
        them.
        """
        if len(components) == 1:
            self._settle(components[0])
        elif components:
            each(self._settle, sorted(components, key=_ON_ORDER if on else _OFF_ORDER))

    def _settle(self, component: Any) -> None:
        """Run whichever of `awake`, `on_enable` and `on_disable` are due for the component."""
        stage = component._ancon_stage
        if stage & _SETTLED != SET_UP:
            return
        entity, kind = component.entity, component._ancon_kind
        active = entity._alive and entity._in_hierarchy
        if not active and kind.is_behaviour and component._ancon_coroutines:
            try:
                stop_coroutines(component)
            finally:
                self._settle(component)  # Their `finally` blocks may have changed anything.
        elif stage & LIVE:
            if not (active and component._ancon_enabled):
                component._ancon_stage = stage ^ LIVE
                if kind.starts:
                    self._unschedule(component, kind)
                kind.on_disable(component)
        elif not active:
            return
        elif self._held is not None:
            self._held.append(component)
        elif kind.awake is not None and not stage & AWAKE:
            component._ancon_stage = stage | AWAKE | WAKING
            try:
                kind.awake(component)
            finally:
                component._ancon_stage &= ~WAKING
            self._settle(component)  # It may have changed anything.
        elif component._ancon_enabled:
            component._ancon_stage = stage | _RUNNING
            if kind.starts:
                self._schedule(component, kind)
            try:
                kind.on_enable(component)
            except BaseException:
                if component._ancon_stage & LIVE:
                    component._ancon_stage ^= LIVE
                    self._unschedule(component, kind)
                raise
        else:
            component._ancon_stage = stage | AWAKE

    def _schedule(self, component: Component, kind: ComponentType) -> None:
        if component._ancon_stage & STARTED:
            for name in kind.frame_callbacks:
                self.call_lists[name].add(component)
        elif kind.starts:
            self.unstarted[component._ancon_order] = component

    def _unschedule(self, component: Component, kind: ComponentType) -> None:
        if component._ancon_stage & STARTED:
            for name in kind.frame_callbacks:
                self.call_lists[name].remove(component)
        elif kind.starts:
            self.unstarted.pop(component._ancon_order, None)


def stop_coroutines(behaviour: Behaviour) -> None:
    each(Coroutine.stop, list(behaviour._ancon_coroutines or ()))
