// Layers are painted from the top down, each taking its share of what is left, so that hidden ones are not sampled.
#include <ancon/surface.glsl>

uniform sampler2D surface_map;  // The normal, and how open the ground is to the sky. An alpha of 0 is a hole.
uniform mat3 world_normals;
uniform vec4 page;   // Its first column and row, and its last.
uniform vec4 cells;  // The metres across one, and how many the terrain has.
// For each layer: its colour and roughness; its heights and slopes; its repeats a metre, softness and variation; and a
// mask for its channel.
uniform vec4 layers[32];
#ifdef BLENDED
uniform sampler2D blend_map;
uniform vec4 used_channels;
#endif

// This pixel, in the terrain's own space.
vec3 place;
vec3 place_across;
vec3 place_down;
vec3 facing;
vec3 sides;   // The shares of the textures that are laid on along X, Y and Z.
vec3 mottle;  // Noise from -1 to 1: broad, middling and fine.
vec4 mapped;  // The blend map's shares.
float slope;

// What the layers have added up to.
float left;
float left_of_map;
float share;
vec4 paint_sum;
vec3 bump_sum;

float hash(vec2 cell) {
    uint bits = uint(int(cell.x)) * 1597334677u + uint(int(cell.y)) * 3812015801u;
    bits = (bits ^ (bits >> 15u)) * 2246822519u;
    return float(bits >> 16u) / 32767.5 - 1.0;
}

// It fades out before its cells get as small as a pixel.
float noise_at(vec2 point, float metres, float pixel) {
    vec2 cell = floor(point / metres);
    vec2 part = smoothstep(vec2(0.0), vec2(1.0), point / metres - cell);
    float upper = mix(hash(cell), hash(cell + vec2(1.0, 0.0)), part.x);
    float lower = mix(hash(cell + vec2(0.0, 1.0)), hash(cell + vec2(1.0, 1.0)), part.x);
    return mix(upper, lower, part.y) * clamp(1.5 - 2.0 * pixel / metres, 0.0, 1.0);
}

float within(float value, vec2 limits, float softness) {
    return smoothstep(-0.5, 0.5, min(value - limits.x, limits.y - value) / softness);
}

// Sets `share`, and says whether that is worth sampling.
bool claim(int layer) {
    vec4 limits = layers[4 * layer + 1], style = layers[4 * layer + 2], channel = layers[4 * layer + 3];
    float fray = style.y * style.z * dot(mottle, vec3(2.0, 1.5, 0.8));
    float cover = within(place.y + fray, limits.xy, style.y) * within(slope + 0.5 * fray, limits.zw, style.y);
    if (dot(channel, channel) > 0.0) {
        float wanted = dot(mapped, channel) * cover;
        cover = min(wanted / max(left_of_map, 1e-4), 1.0);
        left_of_map -= wanted;
    }
    share = layer == 0 ? left : left * cover;
    left -= share;
    return share > 0.002;
}

vec4 from_x(sampler2D map, float scale) {
    vec2 turn = vec2(scale, -scale);
    return textureGrad(map, place.zy * turn, place_across.zy * turn, place_down.zy * turn);
}

vec4 from_y(sampler2D map, float scale) {
    return textureGrad(map, place.xz * scale, place_across.xz * scale, place_down.xz * scale);
}

vec4 from_z(sampler2D map, float scale) {
    vec2 turn = vec2(scale, -scale);
    return textureGrad(map, place.xy * turn, place_across.xy * turn, place_down.xy * turn);
}

vec3 projected_color(sampler2D map, int layer) {
    float scale = layers[4 * layer + 2].x;
    vec3 sum = from_y(map, scale).rgb * sides.y;
    if (sides.x > 0.0)
        sum += from_x(map, scale).rgb * sides.x;
    if (sides.z > 0.0)
        sum += from_z(map, scale).rgb * sides.z;
    return sum;
}

// How far a normal map leans the normal.
vec3 projected_bump(sampler2D map, int layer) {
    float scale = layers[4 * layer + 2].x;
    vec2 lean = from_y(map, scale).xy * 2.0 - 1.0;
    vec3 sum = vec3(lean.x, 0.0, -lean.y) * sides.y;
    if (sides.x > 0.0) {
        lean = from_x(map, scale).xy * 2.0 - 1.0;
        sum += vec3(0.0, lean.y, lean.x) * sides.x;
    }
    if (sides.z > 0.0) {
        lean = from_z(map, scale).xy * 2.0 - 1.0;
        sum += vec3(lean.x, lean.y, 0.0) * sides.z;
    }
    return sum;
}

void paint(int layer, vec3 color, vec3 bump) {
    // Patches are lighter and drier, or darker and greener.
    vec3 patches = mottle.x * vec3(0.7, 0.45, 0.3) + mottle.y * vec3(0.45, 0.35, 0.3) + mottle.z * 0.25;
    paint_sum += share * layers[4 * layer] * vec4(color * exp2(patches * layers[4 * layer + 2].z), 1.0);
    bump_sum += share * bump;
}

PAINT_LAYERS

void main() {
    Surface s = ancon_surface();
    vec2 texel = s.uv - page.xy, last = page.zw - page.xy;
#ifndef ANCON_SHADOW_PASS
    vec4 surface = texture(surface_map, (texel + 0.5) / (last + 1.0));
    facing = normalize(surface.xyz * 255.0 - 128.0);
    slope = degrees(atan(length(facing.xz), facing.y));
    place = vec3(s.uv.x * cells.x, s.uv2.x, s.uv.y * cells.y);
    place_across = dFdx(place);
    place_down = dFdy(place);
    sides = max(facing * facing - 0.25, vec3(0.0));
    sides /= sides.x + sides.y + sides.z;

    // Each size of noise is turned against the last and bent by it, so that no grid shows.
    float pixel = max(length(place_across), length(place_down));
    mat2 turn = mat2(0.8, 0.6, -0.6, 0.8);
    vec2 point = turn * (place.xz + place.y * vec2(0.7, 0.4));
    mottle.x = noise_at(point, 83.0, pixel);
    point = turn * point + 20.0 * mottle.x;
    mottle.y = noise_at(point, 13.0, pixel);
    mottle.z = noise_at(turn * point + 3.0 * mottle.y, 2.1, pixel);

    mapped = vec4(0.0);
#ifdef BLENDED
    mapped = texture(blend_map, s.uv / cells.zw);
    mapped /= max(dot(mapped, used_channels), 1.0);
#endif
    left = 1.0;
    left_of_map = 1.0;
    paint_sum = vec4(0.0);
    bump_sum = vec3(0.0);
    paint_layers();

    s.color = vec4(min(paint_sum.rgb, vec3(1.0)), 1.0);
    s.roughness = paint_sum.a;
    s.normal = normalize(world_normals * (facing + bump_sum - facing * dot(facing, bump_sum)));
    s.occlusion = surface.a;
#endif
#ifdef ANCON_MASK
    s.color.a = texelFetch(surface_map, ivec2(clamp(texel, vec2(0.0), last - 1.0)), 0).a > 0.0 ? 1.0 : 0.0;
#endif
    ancon_output(ancon_fog(ancon_shade(s)));
}
