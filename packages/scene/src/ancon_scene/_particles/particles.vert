// Each instance is a system. Each quad of its mesh finds a particle by the number in its UV, and faces the camera.
#include <ancon/vertex.glsl>

layout(std430) readonly buffer Particles { float fields[]; };  // By field: size, x, y, z, age, turn.
layout(std430) readonly buffer Spaces { vec4 spaces[]; };      // By system, three rows of the matrix to the world.
// By system, 32 steps of red, green, blue, alpha and size, and then five times whether it is a round dot.
// That is no uniform, since setting one would double the cost of going from one material to another.
layout(std430) readonly buffer Curves { float curves[]; };

vec4 color_at(int at) {
    return vec4(curves[at], curves[at + 1], curves[at + 2], curves[at + 3]);
}

void main() {
    Vertex v = ancon_vertex();
    // The tint holds its first particle, how many it has, its own number, and how many particles there are in all.
    int count = int(v.color.y), system = int(v.color.z), total = int(v.color.w);
    int number = int(v.uv.x), at = int(v.color.x) + min(number, count - 1);
    float step = clamp(fields[4 * total + at], 0.0, 1.0) * 30.999, turn = fields[5 * total + at];
    int curve = 5 * (33 * system + int(step));
    float size = fields[at] * mix(curves[curve + 4], curves[curve + 9], fract(step));
    vec2 corner = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * v.local_position.xy;
    vec3 right = normalize(ancon.rays[0]), up = normalize(ancon.rays[1]);
    vec4 place = vec4(fields[total + at], fields[2 * total + at], fields[3 * total + at], 1.0);
    v.position = place * mat3x4(spaces[3 * system], spaces[3 * system + 1], spaces[3 * system + 2]);
    v.position += (right * corner.x + up * corner.y) * size * float(number < count);
    v.uv = vec2(0.5, 0.5) + v.local_position.xy * vec2(1.0, -1.0);
    v.uv2 = vec2(curves[5 * (33 * system + 32)]);
    v.color = mix(color_at(curve), color_at(curve + 5), fract(step));
    ancon_emit(v);
}
