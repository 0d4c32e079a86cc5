"""What a draw needs bound: a program, a material, an arena and the fixed-function state."""

from typing import NamedTuple

from ancon_render._back.geometry import Arena, Instances
from ancon_render._back.materials import MaterialBinding, Style
from ancon_render._back.programs import NO_DEFINES, Defines, Programs
from ancon_render._contract import Program, Setup
from ancon_render._descriptors import PipelineState
from ancon_render._front.batching import Queue
from ancon_scene import Look

_CASTING = PipelineState(depth_test=True, depth_write=True, depth_bias=(-0.7, -2))
_DEPTH_ONLY = Style(None, NO_DEFINES, _CASTING, Queue.OPAQUE, 0, shapes_its_shadow=False)
_DEFORMING = frozenset(("ANCON_SKINNED", "ANCON_MORE_JOINTS", "ANCON_BLEND_SHAPES"))
_FOGS = frozenset(("ANCON_FOG", "ANCON_HEIGHT_FOG"))
_LIGHTLESS = frozenset(("ANCON_NORMALS_PASS", "ANCON_LABELS", "ANCON_DECALS", "ANCON_FLASHES"))


class DrawState(NamedTuple):
    binding: MaterialBinding | None  # None for a plain shadow caster, of which only depth is drawn.
    style: Style
    arena: Arena
    defines: Defines  # Those of the mesh and the pass. The style has the material's.

    def program(self, programs: Programs, features: Defines) -> Program:
        if self.style.shader is not None:
            return programs.custom(self.style.shader, "surface", self._all_defines(features))
        return programs.built_in(self._fragment, self._all_defines(features), "standard.vert")

    def is_compiled(self, programs: Programs, features: Defines) -> bool:
        return programs.has_surface(self.style.shader or self._fragment, self._all_defines(features))

    @property
    def _fragment(self) -> str:
        return "depth.frag" if self.binding is None else "standard.frag"

    def _all_defines(self, features: Defines) -> Defines:
        defines = self.defines | self.style.defines
        if self.style.queue == Queue.ON_TOP:  # What is drawn through walls is not fogged either.
            features -= _FOGS | {"ANCON_DECALS"}
        if "ANCON_UNLIT" in defines:  # It needs no variants for lighting.
            features &= (_LIGHTLESS | _FOGS | {"ANCON_SKY"}) if features & _FOGS else _LIGHTLESS
        return defines | features

    def setup(self, programs: Programs, features: Defines, instances: Instances, state: PipelineState) -> Setup:
        program, shapes = self.program(programs, features), self.arena.blend_shapes
        more = {} if shapes is None else {"ancon_blend_shapes": shapes}
        group = program.bind(more) if self.binding is None else self.binding.group(program, more)
        return Setup(group, state, self.arena.vertex_input(instances))


def plain_state(binding: MaterialBinding, arena: Arena) -> DrawState:
    """Unlit and undeformed, for lines and overlays."""
    return DrawState(binding, binding.style, arena, (arena.defines - _DEFORMING) | {"ANCON_UNLIT"})


def state_of(look: Look, binding: MaterialBinding, arena: Arena, *, shadows: bool) -> DrawState | None:
    """None if it is not drawn in that kind of pass."""
    style, defines = binding.style, arena.defines
    defines = defines | {"ANCON_SKINNED"} if look.skinned else defines - _DEFORMING
    if look.has_blend_shapes:
        defines |= {"ANCON_BLEND_SHAPES"}
    if not shadows:
        return DrawState(binding, style, arena, defines)
    if not style.casts_shadow or arena.layout[1] != "triangles":
        return None
    if not style.shapes_its_shadow:
        return DrawState(None, _DEPTH_ONLY, arena, defines & _DEFORMING)
    # Both sides are drawn, so that thin and mirrored things cast as solid ones do.
    return DrawState(
        binding, style._replace(state=_CASTING, queue=Queue.OPAQUE), arena, defines | {"ANCON_SHADOW_PASS"}
    )
