// The UV and the region, which is in the tangent, are in texels. The second UV says which of SHEETS textures to read.
#include <ancon/surface.glsl>
#include <ancon/sprite.glsl>

vec4 picture(sampler2D sheet, vec2 across, vec2 down) {
    vec2 texel = 1.0 / vec2(textureSize(sheet, 0));
#ifdef MIPMAPS
    return ancon_sprite(sheet, ancon_uv * texel, ancon_tangent * texel.xyxy, across * texel, down * texel);
#else
    vec2 middle = 0.5 * (ancon_tangent.xy + ancon_tangent.zw);
    vec2 reach = max(0.5 * abs(ancon_tangent.zw - ancon_tangent.xy) - 0.5, 0.0);
    vec4 color = textureLod(sheet, clamp(ancon_uv, middle - reach, middle + reach) * texel, 0.0);
    return vec4(color.rgb / max(color.a, 1e-3), color.a);
#endif
}

void main() {
    vec2 across = dFdx(ancon_uv), down = dFdy(ancon_uv);
    int slot = int(ancon_uv2.x + 0.5);
    vec4 color = picture(ancon_premultiplied_0, across, down);
#if SHEETS > 1
    if (slot == 1) color = picture(ancon_premultiplied_1, across, down);
#endif
#if SHEETS > 2
    if (slot == 2) color = picture(ancon_premultiplied_2, across, down);
    if (slot == 3) color = picture(ancon_premultiplied_3, across, down);
#endif
#if SHEETS > 4
    if (slot == 4) color = picture(ancon_premultiplied_4, across, down);
    if (slot == 5) color = picture(ancon_premultiplied_5, across, down);
    if (slot == 6) color = picture(ancon_premultiplied_6, across, down);
    if (slot == 7) color = picture(ancon_premultiplied_7, across, down);
#endif
    ancon_output(ancon_fog(ancon_color * color));
}
