"""What a draw needs bound: a program, a material, an arena and the fixed-function state."""

from typing import NamedTuple

from ancon_gl._back.geometry import Arena
from ancon_gl._back.materials import Binding, Style
from ancon_gl._back.programs import NO_DEFINES, Defines, Program, Programs
from ancon_gl._front.batching import Queue
from ancon_gl._gl.raster import SOLID
from ancon_scene import Look

_DEPTH_ONLY = Style(None, NO_DEFINES, SOLID, Queue.OPAQUE, 0, shapes_its_shadow=False)
_DEFORMING = frozenset(("ANCON_SKINNED", "ANCON_MORE_JOINTS", "ANCON_BLEND_SHAPES"))


class DrawState(NamedTuple):
    binding: Binding | None  # None for a plain shadow caster, of which only depth is drawn.
    style: Style
    arena: Arena
    defines: Defines

    def program(self, programs: Programs, features: Defines) -> Program:
        if self.style.queue == Queue.ON_TOP:  # What shows through walls shows through fog.
            features -= {"ANCON_FOG"}
        if "ANCON_UNLIT" in self.defines:  # No light can make a variant of it.
            features &= {"ANCON_FOG", "ANCON_SKY"} if "ANCON_FOG" in features else NO_DEFINES
        if self.style.shader is not None:
            return programs.custom(self.style.shader, "surface", self.defines | features)
        fragment = "depth.frag" if self.binding is None else "standard.frag"
        return programs.built_in(fragment, self.defines | features, "standard.vert")


def plain_state(binding: Binding, arena: Arena) -> DrawState:
    """Unlit and undeformed, for lines and overlays."""
    defines = binding.style.defines | (arena.defines - _DEFORMING) | {"ANCON_UNLIT"}
    return DrawState(binding, binding.style, arena, defines)


def state_of(look: Look, binding: Binding, arena: Arena, *, shadows: bool) -> DrawState | None:
    """None if it is not drawn in that kind of pass."""
    style, defines = binding.style, arena.defines
    defines = defines | {"ANCON_SKINNED"} if look.skinned else defines - _DEFORMING
    if look.has_blend_shapes:
        defines |= {"ANCON_BLEND_SHAPES"}
    if not shadows:
        return DrawState(binding, style, arena, defines | style.defines)
    if style.queue != Queue.OPAQUE or arena.layout[1] != "triangles":
        return None
    if not style.shapes_its_shadow:
        return DrawState(None, _DEPTH_ONLY, arena, defines & _DEFORMING)
    # Both sides are drawn, so that thin and mirrored things cast as solid ones do.
    return DrawState(binding, style._replace(state=SOLID), arena, defines | style.defines | {"ANCON_SHADOW_PASS"})
