// Follows each pixel's reflected ray across the depths, and takes what the last picture showed where it lands.
#include <ancon/screen.glsl>
#include <ancon/pattern.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;
layout(std140) uniform AnconPass {
    mat4 reprojection;  // From this picture's clip space to the last one's.
    float intensity;
    float max_roughness;
    float reach;
    float thickness;
    float steps;
    float phase;  // From 0 to 1. It varies only where later frames are blended.
};

vec3 in_picture(vec4 clip) {
    return vec3(clip.xy / clip.w * vec2(0.5, -0.5) + 0.5, clip.z / clip.w);
}

ivec2 pixel_of(vec3 place) {
    return ivec2(clamp(place.xy * ancon.resolution, vec2(0.0), ancon.resolution - 1.0));
}

bool hidden(vec3 place) {
    return place.z < texelFetch(ancon_depths, pixel_of(place), 0).x;
}

// One ray of the GGX lobe, without the farthest of its tail.
vec3 scattered(vec3 sight, vec3 normal, float roughness, vec2 noise) {
    vec3 first = normalize(cross(normal, abs(normal.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    float share = 0.8 * noise.x, spread = roughness * roughness * sqrt(share / (1.0 - share));
    float turn = 2.0 * ANCON_PI * noise.y;
    vec3 ray = reflect(sight, normalize(normal + spread * (first * cos(turn) + cross(normal, first) * sin(turn))));
    return roughness > MIRROR && dot(ray, normal) > 0.0 ? ray : reflect(sight, normal);
}

// Metres that a ray goes before it leaves the view, at most `reach`.
float within_view(vec4 start, vec4 way) {
    vec4 room = start.w + vec4(start.xy, -start.xy), closing = -way.w - vec4(way.xy, -way.xy);
    vec4 sides = max(room, 1e-6) / max(closing, 1e-9);
    float to_near = max(start.w - start.z, 1e-9) / max(way.z - way.w, 1e-12);
    return min(min(min(sides.x, sides.y), min(sides.z, sides.w)), min(to_near, reach));
}

void main() {
    vec4 record = texelFetch(ancon_normals, ivec2(gl_FragCoord.xy), 0);
    vec3 normal = ancon_recorded_normal(record);
    float roughness = ancon_recorded_roughness(record);
    result = vec4(0.0);
    if (roughness >= max_roughness || normal == vec3(0.0))
        return;
    vec2 noise = roughness > MIRROR ? fract(pattern(gl_FragCoord.xy) + phase * vec2(1.0 / 16.0, 1.0)) : vec2(phase);
    vec3 offset = ancon_offset(ancon_uv, ancon_depth(ancon_uv));
    vec3 ray = scattered(ancon.orthographic != 0.0 ? ancon.camera_forward : normalize(offset), normal, roughness, noise);
    vec4 start = ancon.clip_from_world * vec4(ancon.camera_position + offset, 1.0);
    vec4 way = ancon.clip_from_world * vec4(ray, 0.0);
    vec3 from = in_picture(start), to = in_picture(start + way * within_view(start, way));
    float pixels = max(length((to.xy - from.xy) * ancon.resolution), 1.0), count = min(steps, ceil(pixels / 1.5));

    // It may pass behind something near and go on, a few times.
    float taken = fract(noise.x + noise.y), before = 0.0;
    bool was_hidden = false;
    for (int attempt = 0; attempt < 3 && taken < count && result.a == 0.0; attempt++) {
        float along = before;
        bool crossed = false;
        while (taken < count && !crossed) {
            taken += 1.0;
            float part = min(taken / count, 1.0);
            before = along;
            along = max(part * mix(part, 1.0, 0.4), min(1.5 / pixels, 1.0));  // Closer together near the start.
            bool now = hidden(mix(from, to, along));
            crossed = now && !was_hidden;
            was_hidden = now;
        }
        for (int i = 0; i < (crossed ? 5 : 0); i++) {
            float middle = 0.5 * (before + along);
            bool now = hidden(mix(from, to, middle));
            along = now ? middle : along;
            before = now ? before : middle;
        }
        vec3 hit = mix(from, to, along);
        vec4 other = texelFetch(ancon_normals, pixel_of(hit), 0);
        float stored = texelFetch(ancon_depths, pixel_of(hit), 0).x, depth = ancon_metres(hit.z);
        float stride = abs(depth - ancon_metres(mix(from.z, to.z, before)));
        bool touches = stored > 0.0 && depth - ancon_metres(stored) < thickness + stride;
        if (crossed && touches && dot(ancon_recorded_normal(other), ray) <= 0.0) {  // It may have no normal.
            vec2 centre = (vec2(pixel_of(hit)) + 0.5) / ancon.resolution;  // So that what is beside it stays out.
            vec4 last = reprojection * vec4(centre * vec2(2.0, -2.0) + vec2(-1.0, 1.0), stored, 1.0);
            vec2 uv = in_picture(last).xy + ancon_recorded_motion(other);
            // It fades towards a rim of the picture only as far as the ray was heading for that rim.
            vec2 fading = clamp(0.5 * abs(hit.xy - from.xy), 1e-4, 0.08);
            vec2 rim = clamp(min(hit.xy, 1.0 - hit.xy) / fading, 0.0, 1.0);
            float gone = distance(ancon_offset(hit.xy, depth), offset) / reach;
            float share = intensity * rim.x * rim.y * float(last.w > 0.0) * clamp(4.0 - 4.0 * gone, 0.0, 1.0);
            share *= clamp(3.0 - 3.0 * roughness / max_roughness, 0.0, 1.0);
            result = vec4(ancon_source(uv).rgb, 1.0) * max(share, 1e-9);
        }
        before = along;
    }
}
