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
        corner *= fields[at] * mix(shape.x, shape.y, fract(step));
        v.position = vec3(fields[total + at], fields[2 * total + at], fields[3 * total + at]);
        if (shape.w != 0.0) {
            mat3x4 rows = mat3x4(spaces[3 * system], spaces[3 * system + 1], spaces[3 * system + 2]);
            v.position = vec4(v.position, 1.0) * rows;
        }
        v.position += normalize(ancon.rays[0]) * corner.x + normalize(ancon.rays[1]) * corner.y;
        v.uv = vec2(0.5, 0.5) + v.local_position.xy * vec2(1.0, -1.0);
        v.uv2 = shape.zz;
        v.color = mix(CURVE(curve), CURVE(curve + 2), fract(step));
    }
    ancon_emit(v);
}
