"""Turns the scene's looks into steps: a program, a material and an arena to draw from."""

from typing import NamedTuple

from ancon_gl._back.geometry import Arena, Geometry, Placement
from ancon_gl._back.materials import Binding, Materials, Style
from ancon_gl._back.programs import NO_DEFINES, Defines, Program, Programs
from ancon_gl._front.batching import Queue, Recipe, Sorting
from ancon_gl._gl.raster import SOLID
from ancon_scene import Look, Material, Mesh, Renderables

_DEPTH_ONLY = Style(None, NO_DEFINES, SOLID, Queue.OPAQUE, 0, shapes_its_shadow=False)
_DEFORMING = frozenset(("ANCON_SKINNED", "ANCON_MORE_JOINTS", "ANCON_BLEND_SHAPES"))


class Step(NamedTuple):
    binding: Binding | None  # None for a plain shadow caster, of which only depth is drawn.
    style: Style
    arena: Arena
    defines: Defines

    def program(self, programs: Programs, features: Defines) -> Program:
        if "ANCON_UNLIT" in self.defines:  # No light can make a variant of it.
            features &= {"ANCON_FOG", "ANCON_SKY"} if "ANCON_FOG" in features else NO_DEFINES
        if self.style.shader is not None:
            return programs.custom(self.style.shader, "surface", self.defines | features)
        fragment = "depth.frag" if self.binding is None else "standard.frag"
        return programs.built_in(fragment, self.defines | features, "standard.vert")


def plain_step(binding: Binding, arena: Arena) -> Step:
    return Step(binding, binding.style, arena, binding.style.defines | arena.defines - _DEFORMING)


class Plan:
    """How to draw each look in one kind of pass."""

    def __init__(self, steps: list[Step], recipes: dict[int, Recipe], looks: int, *, by_winding: bool) -> None:
        self.steps, self.recipes, self.looks = steps, recipes, looks
        self.sorting = Sorting(recipes, looks, by_winding=by_winding)
        self.programs: dict[Defines, list[Program | None]] = {}  # By the scene's features, and then by step.


class Planner:
    """Keeps the plans current. Python runs here once per mesh and per material, and never per object."""

    def __init__(self, geometry: Geometry, materials: Materials) -> None:
        self._geometry, self._materials = geometry, materials
        self._looks: dict[int, Look] = {}
        self._looks_version = self._geometry_version = -1
        self._bindings: list[tuple[Material, Binding, Style]] = []
        self._placements: list[tuple[Mesh, int]] = []
        self._plans: dict[bool, Plan] = {}
        self._current: set[bool] = set()

    def refresh(self, objects: Renderables) -> None:
        stale = objects.looks_version != self._looks_version
        if stale:
            self._looks = dict(objects.looks)
        else:
            stale = any([mesh.version != version for mesh, version in self._placements])  # noqa: C419
            for material, binding, style in self._bindings:
                binding.refresh(material)
                stale = stale or (binding.style is not style and binding.style != style)
        if stale:
            self._looks_version = -1  # If the GPU has no room for something, the next call starts over.
            self._upload()
            self._looks_version = objects.looks_version
        self._geometry.trim()
        if stale or self._geometry.version != self._geometry_version:
            self._geometry_version = self._geometry.version
            self._plans = {shadows: self._plans[shadows] for shadows in self._current}  # Let go of the unused one.
            self._current.clear()

    def plan(self, *, shadows: bool) -> Plan:
        if shadows not in self._current:
            steps, recipes = self._steps(shadows)
            looks, old = max(self._looks, default=-1) + 1, self._plans.get(shadows)
            if old is None or (old.steps, old.recipes, old.looks) != (steps, recipes, looks):
                self._plans[shadows] = Plan(steps, recipes, looks, by_winding=not shadows)
            self._current.add(shadows)
        return self._plans[shadows]

    def _upload(self) -> None:
        meshes = dict.fromkeys(look.mesh for look in self._looks.values())
        self._placements = [(mesh, self._geometry.place(mesh).version) for mesh in meshes]
        materials = dict.fromkeys(look.material for look in self._looks.values())
        bindings = {material: self._materials.binding(material) for material in materials}
        self._bindings = [(material, each, each.style) for material, each in bindings.items()]

    def _steps(self, shadows: bool) -> tuple[list[Step], dict[int, Recipe]]:
        chosen: dict[int, tuple[Step, Placement]] = {}
        for number, look in self._looks.items():
            placement = self._geometry.place(look.mesh)
            if step := _step(look, self._materials.binding(look.material), placement.arena, shadows):
                chosen[number] = (step, placement)
        steps = sorted(dict.fromkeys(step for step, _ in chosen.values()), key=lambda step: sorted(step.defines))
        numbers = {step: number for number, step in enumerate(steps)}
        return steps, {
            number: Recipe(
                step.style.queue, step.style.order, numbers[step], at.indices, at.first_index, at.first_vertex
            )
            for number, (step, at) in chosen.items()
        }


def _step(look: Look, binding: Binding, arena: Arena, shadows: bool) -> Step | None:
    style, defines = binding.style, arena.defines
    defines = defines | {"ANCON_SKINNED"} if look.skinned else defines - _DEFORMING
    if look.has_blend_shapes:
        defines |= {"ANCON_BLEND_SHAPES"}
    if not shadows:
        return Step(binding, style, arena, defines | style.defines)
    if style.queue != Queue.OPAQUE or arena.layout[1] != "triangles":
        return None
    if not style.shapes_its_shadow:
        return Step(None, _DEPTH_ONLY, arena, defines & _DEFORMING)
    # Both sides are drawn, so that thin and mirrored things cast as solid ones do.
    return Step(binding, style._replace(state=SOLID), arena, defines | style.defines | {"ANCON_SHADOW_PASS"})
