// Each instance is a system. Each quad of its mesh finds a particle by the number in its UV, and faces the camera.
#include <ancon/vertex.glsl>

// Reading a buffer is slow on software GL, so they are laid out for few reads.
layout(std430) readonly buffer Particles { float fields[]; };  // By field: size, x, y, z, age, turn.
layout(std430) readonly buffer Spaces { vec4 spaces[]; };      // By system, three rows of the matrix to the world.
// By system, 32 steps from birth to death. Each is a colour, and then its size, the next step's size, whether it is a
// round dot, and whether its space is local. As uniforms, those two would double the cost of a change of material.
#ifdef LARGE
uniform vec4 own_curves[64];
#define CURVE(at) own_curves[at]
#else
layout(std430) readonly buffer Curves { vec4 curves[]; };
#define CURVE(at) curves[64 * system + at]
#endif
#if defined(FLIPBOOK) || defined(SOFT) || defined(STRETCHED)
// By system: the flipbook's columns, rows, frames and cycles; then the stretch, the softness, and how far its
// velocities lie from its particles, and how many velocities there are.
layout(std430) readonly buffer Options { vec4 options[]; };
#endif
#ifdef STRETCHED
layout(std430) readonly buffer Velocities { float velocities[]; };  // By axis, for the systems that stretch.
#endif
#ifdef FLIPBOOK
flat out vec4 region;
#endif
#ifdef SOFT
flat out float softness;
#endif

void main() {
    Vertex v = ancon_vertex();
    // The tint holds its first particle, how many it has, its own number, and how many particles there are in all.
    int number = int(v.uv.x), count = int(v.color.y), system = int(v.color.z), total = int(v.color.w);
    int at = int(v.color.x) + number;
    v.position = vec3(0.0);
    if (number < count) {
        float step = clamp(fields[4 * total + at], 0.0, 1.0) * 30.999, turn = fields[5 * total + at];
        int curve = 2 * int(step);
        vec4 shape = CURVE(curve + 1);
        vec2 corner = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * v.local_position.xy;
        vec3 right = normalize(ancon.rays[0]), up = normalize(ancon.rays[1]);
        v.position = vec3(fields[total + at], fields[2 * total + at], fields[3 * total + at]);
        if (shape.w != 0.0) {
            mat3x4 rows = mat3x4(spaces[3 * system], spaces[3 * system + 1], spaces[3 * system + 2]);
            v.position = vec4(v.position, 1.0) * rows;
        }
#ifdef STRETCHED
        // Its top points the way that it goes across the screen, and its bottom is left behind.
        vec4 stretch = options[2 * system + 1];
        int own = at - int(stretch.z), many = int(stretch.w);
        vec3 tail = vec3(velocities[own], velocities[many + own], velocities[2 * many + own]) * stretch.x;
        if (shape.w != 0.0)
            tail = vec4(tail, 0.0) * mat3x4(spaces[3 * system], spaces[3 * system + 1], spaces[3 * system + 2]);
        vec3 sight = ancon.orthographic != 0.0 ? ancon.camera_forward : v.position - ancon.camera_position;
        vec3 seen = tail - sight * (dot(tail, ancon.camera_forward) / max(dot(sight, ancon.camera_forward), 1e-6));
        vec2 way = vec2(dot(seen, right), dot(seen, up));
        way = dot(way, way) > 1e-16 ? normalize(way) : vec2(0.0, 1.0);
        corner = mat2(way.y, -way.x, way.x, way.y) * v.local_position.xy;
        v.position -= v.local_position.y < 0.0 ? tail : vec3(0.0);
#endif
#ifdef FLIPBOOK
        vec4 book = options[2 * system];
        float frame = mod(floor(clamp(fields[4 * total + at], 0.0, 0.99999) * book.w * book.z) + 0.5, book.z);
        vec2 cell = floor(vec2(mod(frame, book.x), frame / book.x));
        region = vec4(cell, cell + 1.0) / book.xyxy;
#endif
#ifdef SOFT
        softness = options[2 * system + 1].y;
#endif
#ifdef LIT
        v.normal = -ancon.camera_forward;
        v.tangent = vec4(2.0 * (right * corner.x + up * corner.y), 0.0);
#endif
        corner *= fields[at] * mix(shape.x, shape.y, fract(step));
        v.position += right * corner.x + up * corner.y;
        v.uv = vec2(0.5, 0.5) + v.local_position.xy * vec2(1.0, -1.0);
        v.uv2 = shape.zz;
        v.color = mix(CURVE(curve), CURVE(curve + 2), fract(step));
    }
    ancon_emit(v);
}
