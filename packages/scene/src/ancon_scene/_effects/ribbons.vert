// Each instance is a trail or a line, whose row is in its tint. Each quad of its mesh is a piece of it, by the number
// in its UV, and turns about its length to face the camera.
#include <ancon/vertex.glsl>

// By row, 32 steps along it. Each is a colour, and then its width and the next step's.
layout(std430) readonly buffer Curves { vec4 curves[]; };
// By row: its width and intensity. For a line also its first point and how many it has; then the quads to a segment
// and whether it is closed; and three rows of the matrix to the world.
layout(std430) readonly buffer Headers { vec4 headers[]; };

#ifdef TRAIL
const int HEADER = 1;
// By row and by field: x, y, z and age. Each trail is a ring of 64 points, in which newer ones follow older.
layout(std430) readonly buffer Points { float points[]; };

vec4 point(int row, int number) {
    int at = 256 * row + (number & 63);
    return vec4(points[at], points[at + 64], points[at + 128], points[at + 192]);
}
#else
const int HEADER = 5;
layout(std430) readonly buffer Points { vec4 points[]; };  // The place, and the share of the line's length before it.

vec4 point(int row, int at) {
    mat3x4 rows = mat3x4(headers[5 * row + 2], headers[5 * row + 3], headers[5 * row + 4]);
    vec4 own = points[at];
    return vec4(vec4(own.xyz, 1.0) * rows, own.w);
}
#endif

vec3 unit(vec3 v) {
    return dot(v, v) > 1e-24 ? normalize(v) : vec3(0.0);
}

void main() {
    Vertex v = ancon_vertex();
    int row = int(v.color.x), number = int(v.uv.x);
    bool second = v.local_position.x > 0.0;
    vec4 header = headers[HEADER * row], here = vec4(0.0);
    vec3 along = vec3(0.0), beyond = vec3(0.0);  // The ways of its own segment and of the next, towards the end.
#ifdef TRAIL
    vec4 newer = point(row, number + 1), older = point(row, number);
    bool shown = newer.w < 1.0 && newer.w < older.w;
    if (shown) {
        vec4 next = point(row, second ? number - 1 : number + 2);
        along = older.xyz - newer.xyz;
        if (second) {
            here = older.w > 1.0 ? mix(newer, older, (1.0 - newer.w) / (older.w - newer.w)) : older;
            beyond = older.w < 1.0 && older.w < next.w ? next.xyz - older.xyz : beyond;
        } else {
            here = newer;
            beyond = next.w < newer.w ? newer.xyz - next.xyz : beyond;
        }
    }
#else
    vec4 form = headers[5 * row + 1];
    int first = int(header.z), last = int(header.w) - 1, pieces = int(form.x), segment = number / pieces;
    bool shown = segment < last;
    if (shown) {
        int piece = number - segment * pieces + int(second);
        vec4 start = point(row, first + segment), end = point(row, first + segment + 1);
        here = mix(start, end, float(piece) / form.x);
        along = end.xyz - start.xyz;
        // A closed line's last point is its first again.
        if (piece == 0 && (segment > 0 || form.y != 0.0))
            beyond = start.xyz - point(row, first + (segment > 0 ? segment : last) - 1).xyz;
        if (piece == pieces && (segment + 1 < last || form.y != 0.0))
            beyond = point(row, first + (segment + 1 < last ? segment + 2 : 1)).xyz - end.xyz;
    }
#endif
    v.position = vec3(0.0);
    if (shown) {
        vec3 to_eye = ancon.orthographic != 0.0 ? -ancon.camera_forward : ancon.camera_position - here.xyz;
        vec3 side = unit(cross(to_eye, along)), mitre = unit(side + unit(cross(to_eye, beyond)));
        float fit = dot(mitre, side);  // Past a turn of 120 degrees a mitre would be a spike, so each ends square.
        float step = clamp(here.w, 0.0, 1.0) * 30.999;
        int curve = 64 * row + 2 * int(step);
        float width = header.x * mix(curves[curve + 1].x, curves[curve + 1].y, fract(step));
        v.position = here.xyz + (fit > 0.5 ? mitre / fit : side) * (width * v.local_position.y);
        v.uv = vec2(here.w, 0.5 - v.local_position.y);
        v.color = mix(curves[curve], curves[curve + 2], fract(step)) * vec4(header.yyy, 1.0);
    }
    ancon_emit(v);
}
