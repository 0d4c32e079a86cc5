// Sunlight in the height fog, with its shadows. MARCH and BLUR run on a smaller picture, and ADD on the camera's.
// That picture holds the fraction of the sunlight that is not in shadow, and the inverse of the depth.
#include <ancon/height_fog.glsl>
#include <ancon/screen.glsl>
#include <ancon/suns.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_input;

float depth_at(vec2 uv) {
    ivec2 size = textureSize(ancon_depths, 0);
    float stored = texelFetch(ancon_depths, min(ivec2(uv * vec2(size)), size - 1), 0).x;
    vec4 terms = ancon.depth_terms;
    return stored > 0.0 ? max((terms.x - stored * terms.y) / (terms.z - stored * terms.w), 1e-4) : ANCON_SKY_DEPTH;
}

// A neighbour's fraction and its weight, which is low if it shows something at another depth.
vec2 neighbour(ivec2 at, float nearness) {
    vec2 texel = texelFetch(ancon_input, clamp(at, ivec2(0), textureSize(ancon_input, 0) - 1), 0).xy;
    float gap = (texel.y - nearness) / (max(texel.y, nearness) + 1e-4);
    return vec2(texel.x, 1.0) / (gap * gap * gap * gap + 1e-4);
}

#ifdef MARCH
#if defined(DETAIL_1)
const float STEPS = 12.0;
#elif defined(DETAIL_2)
const float STEPS = 16.0;
#else
const float STEPS = 40.0;
#endif

// `place` is along the sun's axes. One tap of the finest cascade that holds it.
float lit_at(vec3 place) {
    vec4 inside = vec4(-1.0);
    for (int i = 3; i >= 0; i--) {
        vec3 own = (place - ancon_lighting.cascades[i].xyz) / ancon_lighting.cascades[i].w;
        inside = max(max(abs(own.x), abs(own.y)), abs(own.z)) < 0.99 ? vec4(own, i) : inside;
    }
    vec4 at = vec4(vec2(0.5, -0.5) * inside.xy + 0.5, max(inside.w, 0.0), inside.z * 0.5 + 0.5);
    return inside.w < 0.0 ? 1.0 : textureGrad(ancon_sun_shadows, at, vec2(0.0), vec2(0.0));
}

void main() {
    vec3 start, way;
    ancon_ray(ancon_uv, start, way);
    float depth = depth_at(ancon_uv), reach = min(depth, ancon_lighting.height_fog.shafts_reach);
    // Sixteen neighbours each take another part of a step, by Bayer's matrix, and BLUR joins them.
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    int crossed = pixel.x ^ pixel.y;
    float offset = (float((crossed & 1) * 8 + (pixel.y & 1) * 4 + (crossed & 2) + ((pixel.y & 2) >> 1)) + 0.5) / 16.0;
    vec3 from = ancon_lighting.sun_axes * start, along = ancon_lighting.sun_axes * way;
    float clear = 1.0, shaded = 0.0;
    for (float i = 0.0; i < STEPS; i++) {
        vec2 ends = (i + vec2(0.0, 1.0)) / STEPS;
        ends *= ancon.orthographic != 0.0 ? vec2(reach) : (0.3 + 0.7 * ends) * reach;  // Near steps are shorter.
        float next = ancon_clearness(start, way * ends.y);
        shaded += (clear - next) * (1.0 - lit_at(from + along * mix(ends.x, ends.y, offset)));
        clear = next;
    }
    float thickness = 1.0 - ancon_clearness(start, way * depth);
    result = vec4(clamp(1.0 - shaded / max(thickness, 1e-9), 0.0, 1.0), 1.0 / depth, 0.0, 1.0);
}
#endif

#ifdef BLUR
void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float nearness = texelFetch(ancon_input, pixel, 0).y;
    vec2 sum = vec2(0.0);
    for (int i = 0; i < 16; i++)
        sum += neighbour(pixel + ivec2(i & 3, i >> 2) - 1, nearness);
    result = vec4(sum.x / sum.y, nearness, 0.0, 1.0);
}
#endif

#ifdef ADD
void main() {
    vec3 start, way;
    ancon_ray(ancon_uv, start, way);
    float depth = depth_at(ancon_uv);
    vec2 place = ancon_uv * vec2(textureSize(ancon_input, 0)) - 0.5, sum = vec2(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 corner = vec2(i & 1, i >> 1), shares = mix(1.0 - fract(place), fract(place), corner);
        sum += neighbour(ivec2(floor(place) + corner), 1.0 / depth) * (shares.x * shares.y + 1e-3);
    }
    vec3 light = ancon_fog_sunlight(normalize(way)) * (1.0 - ancon_clearness(start, way * depth)) * sum.x / sum.y;
    result = vec4(min(light, ANCON_BRIGHTEST), 1.0);
}
#endif
