// Depth of field in four passes: HALVE the picture, GATHER a disc there, SMOOTH it, and lay it over the sharp one.
#include <ancon/screen.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_input;
layout(std140) uniform AnconPass {
    vec2 sharp;    // The depths between which nothing is blurred.
    float radius;  // The size of a very distant point's disc, in pixels of the whole picture.
    float taps;
};

// The radius of a thin lens's circle of confusion, in pixels. It is negative in front of the focus.
float confusion(vec2 uv) {
    float depth = clamp(ancon_depth(uv), 1e-3, 1e9);
    return radius * max((depth - clamp(depth, sharp.x, sharp.y)) / depth, -1.0);
}

void main() {
#if defined(HALVE)
    // Of four pixels, only those as blurred as the most blurred count, or an outline would get a haze.
    vec2 corner = (2.0 * floor(gl_FragCoord.xy) + 0.5) / ancon.resolution;
    vec4 discs, sum = vec4(0.0);
    float widest = 0.0;
    for (int i = 0; i < 4; i++) {
        discs[i] = confusion(corner + vec2(i & 1, i >> 1) / ancon.resolution);
        widest = abs(discs[i]) > abs(widest) ? discs[i] : widest;
    }
    for (int i = 0; i < 4; i++) {
        vec3 color = ancon_source(corner + vec2(i & 1, i >> 1) / ancon.resolution).rgb;
        sum += vec4(color, 1.0) * clamp(2.0 - abs(discs[i] - widest) / (0.5 + 0.2 * abs(widest)), 0.0, 1.0);
    }
    result = vec4(sum.rgb / sum.a, widest);
#elif defined(GATHER)
    ivec2 end = textureSize(ancon_picture, 0) - 1;
    vec4 here = texelFetch(ancon_picture, ivec2(gl_FragCoord.xy), 0);
    float area = radius * radius / taps;  // The area that each tap covers, over pi.
    vec4 rest = vec4(here.rgb, 1.0) * area / max(here.a * here.a, area) * 0.5, front = vec4(0.0);
    vec2 way = vec2(1.0, 0.0);
    for (float i = 0.5; i < taps; i++) {
        way = mat2(-0.73736888, 0.67549029, -0.67549029, -0.73736888) * way;  // The golden angle.
        float apart = radius * sqrt(i / taps);
        vec2 place = gl_FragCoord.xy + way * apart / 2.0;
        vec4 other = texelFetch(ancon_picture, clamp(ivec2(place), ivec2(0), end), 0);
        // What lies behind shows only as far as this pixel is blurred itself. What lies in front spreads over it.
        float disc = abs(other.a > here.a ? (here.a < 0.0 ? here.a : min(other.a, here.a)) : other.a);
        float weight = clamp((disc - apart) / 2.0 + 0.5, 0.0, 1.0) * area / max(disc * disc, area);
        float in_front = clamp(here.a - other.a - 1.0, 0.0, 1.0);
        front += vec4(other.rgb, 1.0) * weight * in_front;
        rest += vec4(other.rgb, 1.0) * weight * (1.0 - in_front);
    }
    float covered = min(front.a, 1.0);
    result = vec4(mix(rest.rgb / rest.a, front.rgb / max(front.a, 1e-6), covered), covered);
    result.a -= float(covered == 0.0 && abs(here.a) < 1.0);  // Sharp, so not to be spread over what is beside it.
#elif defined(SMOOTH)
    // Fills the gaps between the taps, where the disc is wide enough to hide it.
    ivec2 end = textureSize(ancon_picture, 0) - 1, pixel = ivec2(gl_FragCoord.xy);
    vec4 here = texelFetch(ancon_picture, pixel, 0), sum = vec4(here.rgb, 1.0);
    float gaps = clamp(0.5 * radius * sqrt(ANCON_PI / taps), 1.0, 8.0), covered = here.a;
    float wide = clamp(abs(texelFetch(ancon_input, pixel, 0).a) / gaps / 2.0 - 1.0, 0.0, 1.0);
    for (int i = 0; i < 9; i++) {
        ivec2 place = clamp(pixel + ivec2(floor((vec2(i % 3, i / 3) - 1.0) * gaps * 0.7 + 0.5)), ivec2(0), end);
        vec4 other = texelFetch(ancon_picture, place, 0);
        float weight = wide * ((i & 1) == 0 ? 0.3 : 0.6) * step(2.0 * gaps, abs(texelFetch(ancon_input, place, 0).a));
        sum += vec4(other.rgb, 1.0) * weight;
        covered += other.a * weight;
    }
    result = vec4(sum.rgb, covered) / sum.a;
#else
    vec2 place = gl_FragCoord.xy / 2.0 - 0.5;
    vec4 blurred = vec4(0.0);
    float covered = 0.0;
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(place) + vec2(i & 1, i >> 1), shares = 1.0 - abs(corner - place);
        vec4 texel = texelFetch(ancon_input, clamp(ivec2(corner), ivec2(0), textureSize(ancon_input, 0) - 1), 0);
        blurred += vec4(texel.rgb, 1.0) * shares.x * shares.y * (texel.a < 0.0 ? 1e-3 : 1.0);
        covered += max(texel.a, 0.0) * shares.x * shares.y;
    }
    result = ancon_source(ancon_uv);
    float share = max(smoothstep(0.5, 2.0, abs(confusion(ancon_uv))), min(8.0 * covered, 1.0));
    result.rgb = mix(result.rgb, blurred.rgb / blurred.a, share);
#endif
}
