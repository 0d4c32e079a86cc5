"""Caches how each of the scene's batch keys ("looks") is drawn. Python runs here only for what has changed."""

from dataclasses import dataclass, field
from itertools import count
from operator import itemgetter

from ancon_render._back.geometry import Geometry, Placement
from ancon_render._back.materials import Materials, Style
from ancon_render._back.states import DrawState, state_of
from ancon_render._front.batching import Batcher, Entry
from ancon_scene import AssetWatcher, Look, Material, Mesh, Renderables


class Plan:
    """How to draw each batch key in one kind of pass."""

    def __init__(self, *, shadows: bool) -> None:
        self.shadows = shadows
        self.batcher = Batcher(by_winding=not shadows)
        self.states: dict[int, DrawState] = {}
        self.any_binding = False  # Whether any state has ever read a material, as few do in a shadow map.
        self.released = 0  # How many states have been removed. Their numbers are not reused.
        self._entries: dict[int, Entry] = {}  # By batch key.
        self._users: dict[DrawState, list[int]] = {}  # Its number, and how many batch keys use it.
        self._numbers = count()

    def enter(self, look: int, state: DrawState | None, at: Placement) -> None:
        old, entry = self._entries.pop(look, None), None
        if state is not None:
            users = self._users.get(state) or self._users.setdefault(state, [next(self._numbers), 0])
            users[1] += 1
            self.any_binding |= state.binding is not None
            self.states[users[0]], style = state, state.style
            place = at.indices, at.first_index, at.first_vertex
            program = tuple(sorted(state.defines | style.defines))
            entry = self._entries[look] = Entry(style.queue, style.order, program, users[0], *place)
        # An entry does not show that a shared arena was repacked, so only others can be skipped.
        if state is None or entry != old or state.arena.shared:
            self.batcher.enter(look, entry)
        self._release(old)

    def forget(self, look: int) -> None:
        self._release(self._entries.pop(look, None))
        self.batcher.forget(look)

    def relocate(self, placements: dict[int, Placement]) -> None:
        """Follow meshes that have moved within their arenas."""
        looks = [look for look in self._entries if look in placements]
        self.batcher.relocate(looks, [(placements[look].first_index, placements[look].first_vertex) for look in looks])

    def _release(self, entry: Entry | None) -> None:
        if entry is not None:
            users = self._users[self.states[entry.state]]
            users[1] -= 1
            if not users[1]:
                del self._users[self.states.pop(entry.state)]
                self.released += 1


@dataclass(slots=True)
class _Use:
    """Of a mesh or a material."""

    looks: set[int] = field(default_factory=set)
    watches: dict[object, object] = field(default_factory=dict)  # By asset: itself, and what a material reads.
    style: Style | None = None


class Planner:
    """Keeps the plans current. A pending change is removed only once it is done,
    since the GPU may run out of memory.
    """

    def __init__(self, geometry: Geometry, materials: Materials) -> None:
        self._geometry, self._materials = geometry, materials
        self._looks: dict[int, Look] = {}
        self._placements: dict[int, Placement] = {}  # By batch key.
        self._uses: dict[Mesh | Material, _Use] = {}
        self._assets = AssetWatcher[Mesh | Material]()
        self._outdated: set[int] = set()  # Batch keys.
        self._looks_version = self._geometry_version = 0
        self._plans: dict[bool, Plan] = {}

    def refresh(self, objects: Renderables) -> None:
        if objects.looks_version != self._looks_version:
            for number in (objects.look_stamps > self._looks_version).nonzero()[0].tolist():
                self._replace(number, objects.looks.get(number))
            self._looks_version = objects.looks_version
        for asset in list(self._assets.changed):
            self._take_change(asset)
            self._assets.changed.discard(asset)
        for number in sorted(self._outdated) if self._outdated else ():
            self._enter(number)
            self._outdated.remove(number)
        self._geometry.trim()
        if self._geometry.version != self._geometry_version:
            self._geometry_version = self._geometry.version
            for plan in self._plans.values():
                plan.relocate(self._placements)

    def plan(self, *, shadows: bool) -> Plan:
        if shadows not in self._plans:
            plan = Plan(shadows=shadows)
            for number in self._looks:
                self._enter_into(plan, number)
            self._plans[shadows] = plan
        return self._plans[shadows]

    def _replace(self, number: int, look: Look | None) -> None:
        if old := self._looks.pop(number, None):
            self._placements.pop(number, None)
            self._outdated.discard(number)
            for plan in self._plans.values():
                plan.forget(number)
            for asset in old[:2]:
                self._uses[asset].looks.remove(number)
                if not self._uses[asset].looks:
                    del self._uses[asset]
                    self._assets.changed.discard(asset)
        if look is not None:
            self._looks[number] = look
            self._outdated.add(number)
            for asset in look[:2]:
                if asset not in self._uses:
                    self._uses[asset] = _Use()
                    self._assets.changed.add(asset)
                self._uses[asset].looks.add(number)

    def _take_change(self, asset: Mesh | Material) -> None:
        use, watched = self._uses[asset], [asset]
        if isinstance(asset, Material):
            binding = self._materials.binding(asset)
            watched += map(itemgetter(0), binding.inputs)
            if binding.style != use.style:
                use.style = binding.style
                self._outdated |= use.looks
        else:
            self._outdated |= use.looks
        if watched != list(use.watches):
            use.watches = {each: use.watches.get(each) or self._assets.watch(each, asset) for each in watched}

    def _enter(self, number: int) -> None:
        mesh, material = self._looks[number][:2]
        self._placements[number] = self._geometry.place(mesh, self._materials.binding(material).style.needs_tangents)
        for plan in self._plans.values():
            self._enter_into(plan, number)

    def _enter_into(self, plan: Plan, number: int) -> None:
        look, at = self._looks[number], self._placements[number]
        plan.enter(number, state_of(look, self._materials.binding(look.material), at.arena, shadows=plan.shadows), at)
