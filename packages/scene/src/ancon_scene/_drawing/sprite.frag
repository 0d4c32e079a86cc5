// A sprite or a glyph. The mesh's tangents hold the UVs of the corners of its region.
#include <ancon/surface.glsl>
#include <ancon/sprite.glsl>

uniform sampler2D ancon_premultiplied_sheet;

void main() {
    vec2 uv = ancon_uv;
    ancon_output(ancon_color * ancon_sprite(ancon_premultiplied_sheet, uv, ancon_tangent, dFdx(uv), dFdy(uv)));
}
