// Draws the records that quads.py describes. The mesh gives only a corner, and the number of a record.
#include <ancon/vertex.glsl>

layout(std430) readonly buffer Records { vec4 records[]; };

out vec4 ui_places;       // On the canvas, and from the middle of the shape.
out vec2 ui_uv;
flat out vec2 ui_kind;    // Its kind plus its picture's slot, and the part of a turn that shows.
flat out vec4 ui_shape;
flat out vec4 ui_clip;
flat out vec4 ui_color;

const int KINDS = 4, PICTURE = 3, RECORD = 5;

vec3 linear(vec3 color) {
    return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, step(color, vec3(0.04045)));
}

void main() {
    int number = int(ancon_in_uv.x);
#if IN_WORLD  // See instances.py. Past its end, an instance repeats its first header.
    int start = int(ancon_in_tint.a * 16777216.0);
    vec4 box = records[RECORD * start];
    number = start + 1 + (number < int(records[RECORD * start + 1].x) ? number : 0);
#endif
    int quad = RECORD * number;
    vec4 origin = records[quad + 4];
    int back = int(origin.w) / KINDS, kind = int(origin.w) % KINDS, header = quad - RECORD * back;
    vec4 edges = records[quad], uvs = records[quad + 1], color = records[quad + 3];
    vec4 matrix = records[header], placement = records[header + 2], crop = records[header + 3];

    bvec2 far = greaterThan(ancon_in_position.xy, vec2(0.5));
    vec2 corner = mix(edges.xy, edges.zw, far), whole = corner + origin.xy + records[header + 4].xy;
    vec2 local = min(max(whole, crop.xy), crop.zw), cut = local - whole;
    vec2 place = matrix.xy * local.x + matrix.zw * local.y + placement.xy;
    ui_places = vec4(place, corner + cut);
    ui_uv = mix(uvs.xy, uvs.zw, far) + cut * (uvs.zw - uvs.xy) / max(edges.zw - edges.xy, 1e-20);
    ui_kind = vec2(float(kind) + (kind == PICTURE ? placement.w : 0.0), origin.z);
    ui_shape = records[quad + 2];
    ui_clip = records[header + 1];
    ui_color = vec4(linear(color.rgb), color.a * placement.z);
#if IN_WORLD
    place = (place - box.xy) / box.zw;
#endif
    vec4 position = ancon.clip_from_world * vec4(ancon_in_matrix * vec4(place, 0.0, 1.0), 1.0);
    gl_Position = back == 0 ? vec4(2.0, 2.0, 0.0, 1.0) : position;  // A header is a point out of sight.
}
