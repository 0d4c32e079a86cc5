// Depth of field in three passes: HALVE the picture, GATHER a disc there, and lay that over the sharp one.
#include <ancon/screen.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_input;
layout(std140) uniform AnconPass {
    vec2 sharp;    // The depths between which nothing is blurred.
    float radius;  // Of a very distant point's disc, in pixels of the whole picture.
    float taps;
};

// The radius of a thin lens's circle of confusion, in pixels. It is negative in front of the focus.
float confusion(vec2 uv) {
    float depth = clamp(ancon_depth(uv), 1e-3, 1e9);
    return radius * max((depth - clamp(depth, sharp.x, sharp.y)) / depth, -1.0);
}

void main() {
#if defined(HALVE)
    // Sharp pixels count least, since the last pass takes those from the whole picture.
    vec4 sum = vec4(0.0);
    float widest = 0.0;
    for (int i = 0; i < 4; i++) {
        vec2 uv = (2.0 * floor(gl_FragCoord.xy) + vec2(i & 1, i >> 1) + 0.5) / ancon.resolution;
        float disc = confusion(uv);
        sum += vec4(ancon_source(uv).rgb, 1.0) * (abs(disc) + 0.01);
        widest = abs(disc) > abs(widest) ? disc : widest;
    }
    result = vec4(sum.rgb / sum.a, widest);
#elif defined(GATHER)
    ivec2 end = textureSize(ancon_picture, 0) - 1;
    vec4 here = texelFetch(ancon_picture, ivec2(gl_FragCoord.xy), 0);
    float area = radius * radius / taps;  // That each tap stands for, over pi.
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
        float in_front = clamp(min(here.a, 0.0) - other.a - 1.0, 0.0, 1.0);
        front += vec4(other.rgb, 1.0) * weight * in_front;
        rest += vec4(other.rgb, 1.0) * weight * (1.0 - in_front);
    }
    float covered = min(front.a, 1.0);
    result = vec4(mix(rest.rgb / rest.a, front.rgb / max(front.a, 1e-6), covered), covered);
    result.a -= float(covered == 0.0 && abs(here.a) < 1.0);  // Sharp, so not to be spread over what is beside it.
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
