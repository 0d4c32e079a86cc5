// Temporal anti-aliasing: blends this frame, which was jittered by a fraction of a pixel, into those before it.
#include <ancon/records.glsl>
#include <ancon/metered.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_picture;
uniform sampler2D ancon_input;  // The last result.
uniform sampler2D ancon_depths;
uniform sampler2D ancon_normals;
uniform sampler2D last_normals;
layout(std140) uniform AnconPass {
    mat4 reprojection;  // From this picture's clip space to the last one's.
    float exposure;
    float share;        // This frame's, where nothing moves.
};

const float start = 0.8, room = 1.0 - start;  // The shoulder in tonemap.frag.
float gain;

// Frames are blended as they will look, or one very bright sample would outweigh all the rest.
vec4 compressed(vec4 color) {
    color.rgb = max(color.rgb * gain, 0.0);
    float peak = max(max(max(color.r, color.g), color.b), start);
    return vec4(color.rgb * ((1.0 - room * room / (peak - start + room)) / peak), color.a);
}

vec4 expanded(vec4 color) {
    float fitted = max(max(max(color.r, color.g), color.b), start);
    float peak = room * room / max(1.0 - fitted, 1e-6) + start - room;
    return vec4(min(color.rgb * (peak / fitted / gain), 60000.0), color.a);
}

vec4 tap(float x, float y) {
    return compressed(textureLod(ancon_input, vec2(x, y), 0.0));
}

// Catmull-Rom, from five filtered taps. A linear filter would blur a little more in each frame.
vec4 history_at(vec2 uv, vec2 size) {
    vec2 centre = floor(uv * size - 0.5) + 0.5, f = uv * size - centre;
    vec2 first = -0.5 * f * (1.0 - f) * (1.0 - f), last = -0.5 * f * f * (1.0 - f), inner = 1.0 - first - last;
    vec2 low = (centre - 1.0) / size, high = (centre + 2.0) / size;
    vec2 middle = (centre + f * (0.5 + f * (2.0 - 1.5 * f)) / inner) / size;
    vec4 arms = vec4(first.x * inner.y, last.x * inner.y, inner.x * first.y, inner.x * last.y);
    vec4 sum = tap(middle.x, middle.y) * inner.x * inner.y + tap(low.x, middle.y) * arms.x
        + tap(high.x, middle.y) * arms.y + tap(middle.x, low.y) * arms.z + tap(middle.x, high.y) * arms.w;
    return sum / (inner.x * inner.y + dot(arms, vec4(1.0)));
}

void main() {
    gain = max(exposure * metered(), 1e-6);
    ivec2 end = textureSize(ancon_picture, 0) - 1, pixel = ivec2(gl_FragCoord.xy), nearest = pixel;
    vec2 size = vec2(end + 1);
    vec4 current = compressed(texelFetch(ancon_picture, pixel, 0)), least = current, most = current;
    float depth = texelFetch(ancon_depths, pixel, 0).x;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            ivec2 other = clamp(pixel + ivec2(x, y), ivec2(0), end);
            vec4 color = compressed(texelFetch(ancon_picture, other, 0));
            float other_depth = texelFetch(ancon_depths, other, 0).x;
            least = min(least, color);
            most = max(most, color);
            nearest = other_depth > depth ? other : nearest;  // An outline moves with what is in front.
            depth = max(depth, other_depth);
        }
    vec2 own = ancon_recorded_motion(texelFetch(ancon_normals, nearest, 0));
    vec4 last = reprojection * vec4(ancon_uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), depth, 1.0);
    vec2 uv = last.xy / max(last.w, 1e-20) * vec2(0.5, -0.5) + 0.5 + own;
    bool known = last.w > 0.0 && uv == clamp(uv, 0.0, 1.0);
    uv = known ? uv : ancon_uv;

    // Where something faster was a frame ago, the history shows that thing, and not this one.
    float was = 0.0;
    for (int i = 0; i < 4; i++) {
        ivec2 other = clamp(ivec2(uv * size) + 2 * ivec2(i & 1, i >> 1) - 1, ivec2(0), end);
        was = max(was, length(ancon_recorded_motion(texelFetch(last_normals, other, 0)) * size));
    }
    float uncovered = clamp(2.0 * (was - 2.0 * length(own * size)) - 0.5, 0.0, 1.0);
    float hurried = max(share, 0.25 * min(length((uv - ancon_uv) * size), 1.0));  // Each resampling blurs.
    vec4 history = clamp(history_at(uv, size), least, most);
    // Just outside a moving outline, the history may hold a share of that thing, but not the background that it left.
    float sliding = length((own - ancon_recorded_motion(texelFetch(ancon_normals, pixel, 0))) * size);
    vec4 to_front = compressed(texelFetch(ancon_picture, nearest, 0)) - current;
    float covered = clamp(dot(history - current, to_front) / (dot(to_front, to_front) + 1e-6), 0.0, 1.0);
    history = mix(history, current + to_front * covered, clamp(sliding - 0.5, 0.0, 1.0));
    result = expanded(mix(history, current, known ? mix(hurried, 1.0, uncovered) : 1.0));
}
