// The UV and the tile's region, which is in the tangent, are in texels.
#include <ancon/surface.glsl>
#include <ancon/sprite.glsl>

uniform sampler2D ancon_premultiplied_sheet;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(ancon_premultiplied_sheet, 0));
#ifdef MIPMAPS
    vec2 uv = ancon_uv * texel;
    vec4 color = ancon_sprite(ancon_premultiplied_sheet, uv, ancon_tangent * texel.xyxy, dFdx(uv), dFdy(uv));
#else
    vec2 middle = 0.5 * (ancon_tangent.xy + ancon_tangent.zw);
    vec2 reach = max(0.5 * abs(ancon_tangent.zw - ancon_tangent.xy) - 0.5, 0.0);
    vec4 color = textureLod(ancon_premultiplied_sheet, clamp(ancon_uv, middle - reach, middle + reach) * texel, 0.0);
    color.rgb /= max(color.a, 1e-3);
#endif
    ancon_output(ancon_fog(ancon_color * color));
}
