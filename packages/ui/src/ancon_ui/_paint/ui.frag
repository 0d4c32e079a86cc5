// Every kind of quad in one shader, so that a canvas is one draw. materials.py defines PICTURES, IN_WORLD and
// EXTRAS ahead of this: software GL runs every branch for every pixel, so what a batch lacks is left out.
#include <ancon/sprite.glsl>

in vec4 ui_places;
in vec2 ui_uv;
flat in vec2 ui_kind;
flat in vec4 ui_shape;
flat in vec4 ui_clip;
flat in vec4 ui_color;
layout(location = 0) out vec4 result;

const int BOX = 0, LINE = 1, GLYPH = 2, PICTURE = 3;  // As in quads.py.

uniform sampler2D glyphs;
#if PICTURES > 0
uniform sampler2D ancon_premultiplied0, ancon_premultiplied1;
#endif
#if PICTURES > 2
uniform sampler2D ancon_premultiplied2, ancon_premultiplied3, ancon_premultiplied4;
uniform sampler2D ancon_premultiplied5, ancon_premultiplied6, ancon_premultiplied7;
#endif

float cover(float outside, float pixel) {
    return clamp(0.5 - outside / pixel, 0.0, 1.0);
}

float box(vec2 at, vec2 reach, float radius, float border, float pixel) {
    vec2 beyond = abs(at) - reach + radius;
    float outside = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - radius;
    return cover(outside, pixel) - (border > 0.0 ? cover(outside + border, pixel) : 0.0);
}

float line(vec2 at, vec2 reach, float radius, float pixel) {
    float along = clamp(dot(at, reach) / max(dot(reach, reach), 1e-12), -1.0, 1.0);
    return cover(length(at - reach * along) - radius, pixel);
}

float ink(vec2 texel, float pixel) {
    vec2 field = textureLod(glyphs, texel / vec2(textureSize(glyphs, 0)), 0.0).rg * 2.0 - 1.0;  // See atlas.py.
    float inside = (abs(field.r) < 0.08 ? field.g / 4.0 : field.r) * ui_shape.y;
    // A pixel wider than the field's reach would tint the whole quad.
    return cover(-inside - ui_shape.x, min(pixel, 1.9 * (ui_shape.y - ui_shape.x)));
}

float glyph(vec2 across, vec2 down) {
    float pixel = max(0.5 * (length(across) + length(down)), 1e-6);
#if IN_WORLD  // Far or slanting text has several strokes in a pixel.
    vec2 a = 0.125 * across + 0.375 * down, b = 0.375 * across - 0.125 * down;
    pixel *= 0.5;
    float covered = 0.25 * (ink(ui_uv + a, pixel) + ink(ui_uv - a, pixel) + ink(ui_uv + b, pixel) + ink(ui_uv - b, pixel));
#else
    float covered = ink(ui_uv, pixel);
#endif
    // Blending in linear light would fatten light text and starve dark text.
    float lightness = sqrt(dot(ui_color.rgb, vec3(0.2126, 0.7152, 0.0722)));
    return mix(covered * (2.0 - covered), covered * sqrt(covered), min(lightness, 1.0));
}

void main() {
    int kind = int(ui_kind.x + 0.5);
    vec2 at = ui_places.zw, across = dFdx(ui_uv), down = dFdy(ui_uv);
    float pixel = max(0.5 * (length(dFdx(at)) + length(dFdy(at))), 1e-6);
    vec4 color = ui_color;
    if (kind == BOX) color.a *= box(at, ui_uv, ui_shape.x, ui_shape.y, pixel);
    if (kind == GLYPH) color.a *= glyph(across, down);
#if PICTURES > 0
    if (kind == PICTURE) color *= ancon_sprite(ancon_premultiplied0, ui_uv, ui_shape, across, down);
    if (kind == PICTURE + 1) color *= ancon_sprite(ancon_premultiplied1, ui_uv, ui_shape, across, down);
#endif
#if PICTURES > 2
    if (kind == PICTURE + 2) color *= ancon_sprite(ancon_premultiplied2, ui_uv, ui_shape, across, down);
    if (kind == PICTURE + 3) color *= ancon_sprite(ancon_premultiplied3, ui_uv, ui_shape, across, down);
    if (kind == PICTURE + 4) color *= ancon_sprite(ancon_premultiplied4, ui_uv, ui_shape, across, down);
    if (kind == PICTURE + 5) color *= ancon_sprite(ancon_premultiplied5, ui_uv, ui_shape, across, down);
    if (kind == PICTURE + 6) color *= ancon_sprite(ancon_premultiplied6, ui_uv, ui_shape, across, down);
    if (kind == PICTURE + 7) color *= ancon_sprite(ancon_premultiplied7, ui_uv, ui_shape, across, down);
#endif
#if EXTRAS
    if (kind == LINE) color.a *= line(at, ui_uv, ui_shape.x, pixel);
    if (ui_kind.y < 1.0) {  // Clockwise from the top.
        float past = 3.14159265 - atan(at.x, at.y) - 6.2831853 * ui_kind.y;
        color.a *= cover(past * length(at), pixel);
    }
#endif
    if (any(lessThan(ui_places.xy, ui_clip.xy)) || any(greaterThanEqual(ui_places.xy, ui_clip.zw))) color.a = 0.0;
    result = color;
}
