// Each instance is a run of sprites. Each quad of its mesh finds one by the number in its UV.
#include <ancon/vertex.glsl>

layout(std430) readonly buffer Poses { vec4 poses[]; };  // By sprite, the four columns of its matrix.
// By field: the top left from the pivot and the size, in metres; the region's corners, in texels; the tint; the sheet
// and the entity's row.
layout(std430) readonly buffer Pictures { vec4 pictures[]; };

void main() {
    Vertex v = ancon_vertex();
    // The tint holds its first sprite, how many it has, how many there are in all, and the pixels per metre to snap to.
    int number = int(v.uv.x), count = int(v.color.y), total = int(v.color.z);
    int at = int(v.color.x) + number;
    float grid = v.color.w;
    v.position = vec3(0.0);
    if (number < count) {
        vec4 shape = pictures[at], region = pictures[total + at];
        vec2 corner = vec2(0.5, 0.5) + v.local_position.xy * vec2(1.0, -1.0);
        vec3 right = poses[4 * at].xyz, up = poses[4 * at + 1].xyz, origin = poses[4 * at + 3].xyz;
        vec3 start = right * shape.x + up * shape.y;
        if (grid > 0.0) {
            // The origin is rounded as the camera is, so that what a camera follows stands still. A pivot often lies
            // on a half texel, so its rounding is kept away from there.
            origin = vec3(floor(origin.xy * grid + 0.5) / grid, origin.z);
            start = vec3(floor(start.xy * grid + 0.3) / grid, start.z);
        }
        v.position = origin + start + right * (shape.z * corner.x) + up * (shape.w * corner.y);
        v.uv = mix(region.xy, region.zw, corner);
        v.tangent = region;
        v.color = pictures[2 * total + at];
        v.uv2 = vec2(pictures[3 * total + at].x, 0.0);
    }
    ancon_emit(v);
#ifdef ANCON_LABELS
    ancon_label = number < count ? pictures[3 * total + at].y : 0.0;
#endif
}
