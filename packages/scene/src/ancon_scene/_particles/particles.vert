// Each quad of the mesh finds its particle by the number in its UV, and faces the camera.
#include <ancon/vertex.glsl>

layout(std430) readonly buffer Particles { float fields[]; };  // By field: x, y, z, age, size, turn.
uniform mat4 to_world;
uniform int count;
uniform float sizes[32];
uniform vec4 colors[32];

void main() {
    Vertex v = ancon_vertex();
    int number = int(v.uv.x), at = min(number, count - 1);
    float step = clamp(fields[3 * count + at], 0.0, 1.0) * 30.999, turn = fields[5 * count + at];
    float size = fields[4 * count + at] * mix(sizes[int(step)], sizes[int(step) + 1], fract(step));
    vec2 corner = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * v.local_position.xy;
    vec3 right = normalize(ancon.rays[0]), up = normalize(ancon.rays[1]);
    v.position = (to_world * vec4(fields[at], fields[count + at], fields[2 * count + at], 1.0)).xyz;
    v.position += (right * corner.x + up * corner.y) * size * float(number < count);
    v.uv = vec2(0.5, 0.5) + v.local_position.xy * vec2(1.0, -1.0);
    v.color = mix(colors[int(step)], colors[int(step) + 1], fract(step));
    ancon_emit(v);
}
