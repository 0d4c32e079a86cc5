// Ground-truth ambient occlusion (Jimenez and others, 2016). In each of a few planes through the eye, it finds
// the horizon on both sides, and integrates the cosine-weighted sky between them.
#include <ancon/post.glsl>
#include <ancon/pattern.glsl>

uniform float radius;
uniform int slices;
uniform int steps;

const float WIDEST = 0.3;  // A fraction of the picture's height: a wider search would skip too much.

// The way from the camera to a point is linear in its pixel, at any one depth.
mat3 origins;
mat3 rays;

vec3 point_at(vec2 pixel) {
    vec3 centre = vec3((pixel + 0.5) / ancon.resolution, 1.0);
    return origins * centre + rays * centre * min(ancon_depth(centre.xy), 1e6);
}

// The surface's slope along `way`, from the side on which it does not end or bend.
vec3 slope(vec2 pixel, vec3 here, vec2 way) {
    vec3 ahead = point_at(pixel + way), behind = point_at(pixel - way);
    vec2 bends = abs(vec2(
        dot(2.0 * ahead - point_at(pixel + 2.0 * way) - here, ancon.camera_forward),
        dot(2.0 * behind - point_at(pixel - 2.0 * way) - here, ancon.camera_forward)));
    bends += 1e-3 * abs(vec2(dot(ahead - here, ancon.camera_forward), dot(behind - here, ancon.camera_forward)));
    bends += 1e9 * vec2(dot(pixel + 1.5, way) > dot(ancon.resolution, way), dot(pixel, way) < 0.5);
    return bends.x < bends.y ? ahead - here : here - behind;
}

void main() {
    vec3 origin = ancon_offset(vec2(0.0), 0.0), ray = ancon_offset(vec2(0.0), 1.0) - origin;
    origins = mat3(ancon_offset(vec2(1.0, 0.0), 0.0) - origin, ancon_offset(vec2(0.0, 1.0), 0.0) - origin, origin);
    rays = mat3(ancon_offset(vec2(1.0, 0.0), 1.0) - origin - ray - origins[0],
        ancon_offset(vec2(0.0, 1.0), 1.0) - origin - ray - origins[1], ray);

    vec2 pixel = floor(ancon_uv * ancon.resolution - 0.25), noise = pattern(gl_FragCoord.xy);
    vec3 here = point_at(pixel), across = slope(pixel, here, vec2(1.0, 0.0)), down = slope(pixel, here, vec2(0.0, 1.0));
    float depth = dot(here, ancon.camera_forward);
    vec3 to_eye = ancon.orthographic != 0.0 ? -ancon.camera_forward : -normalize(here);
    // The normal comes from the depths, since one from a map or a smoothed mesh would shade its own face.
    vec3 normal = normalize(cross(normalize(down), normalize(across)));
    normal *= dot(normal, to_eye) < 0.0 ? -1.0 : 1.0;
    vec3 right = (origins[0] + rays[0] * depth) / ancon.resolution.x;
    vec3 below = (origins[1] + rays[1] * depth) / ancon.resolution.y;
    float reach = min(radius / length(below), WIDEST * ancon.resolution.y);  // In pixels.
    bool drawn = texelFetch(ancon_depths, ivec2(pixel), 0).x > 0.0;

    vec2 sum = vec2(1e-6);  // The light that arrives, and what would with nothing in the way.
    for (int slice = 0; slice < (drawn && reach > 1.0 ? slices : 0); slice++) {
        float turn = (float(slice) + noise.x) * ANCON_PI / float(slices);
        vec2 way = vec2(cos(turn), sin(turn));
        vec3 side = right * way.x + below * way.y;
        side = normalize(side - to_eye * dot(side, to_eye));
        vec2 lean = vec2(dot(normal, side), max(dot(normal, to_eye), 1e-6));
        float tilt = atan(lean.x, lean.y), sine = sin(tilt), cosine = cos(tilt);
        vec2 level = vec2(-sine, sine), horizons = level;  // Cosines from the eye, ahead and behind.
        for (int i = 0; i < 2 * steps; i++) {
            float along = (float(i >> 1) + fract(noise.y + 0.618 * float(slice))) / float(steps);
            float sense = (i & 1) == 0 ? 1.0 : -1.0;
            vec2 other = pixel + floor(way * sense * mix(1.0, reach, along * along) + 0.5);
            vec3 to_other = point_at(other) - here;
            float apart = max(length(to_other), 1e-9);
            // What is farther than the radius, such as the foreground, casts nothing. Nor does the surface itself.
            float counts = clamp(2.5 - 2.5 * apart / radius, 0.0, 1.0) * step(0.05 * apart, dot(to_other, normal));
            counts *= float(other == clamp(other, vec2(0.0), ancon.resolution - 1.0));
            vec2 raised = mix(level, vec2(dot(to_other, to_eye) / apart), counts);
            horizons = max(horizons, sense > 0.0 ? vec2(raised.x, -1.0) : vec2(-1.0, raised.y));
        }
        vec2 angles = acos(clamp(horizons, -1.0, 1.0)) * vec2(1.0, -1.0);
        vec2 arcs = (cosine + 2.0 * angles * sine - cos(2.0 * angles - tilt)) / 4.0;
        sum += length(lean) * vec2(arcs.x + arcs.y, cosine + tilt * sine);
    }
    vec2 slopes = vec2(dot(across, ancon.camera_forward), dot(down, ancon.camera_forward));
    ancon_result = clamp(vec4(clamp(sum.x / sum.y, 0.0, 1.0), depth, slopes), -ANCON_BRIGHTEST, ANCON_BRIGHTEST);
}
