#include <ancon/vertex.glsl>
#include "ripples.glsl"

void main() {
    Vertex v = ancon_vertex();
    float here = ripples(v.position.xz);
    v.normal = vec3(here - ripples(v.position.xz + vec2(0.01, 0.0)), 0.01, here - ripples(v.position.xz + vec2(0.0, 0.01)));
    v.position.y += here;
    ancon_emit(v);
}
