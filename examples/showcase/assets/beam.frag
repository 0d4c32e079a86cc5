// Light in the air: a cone that fades at its edges, and from its tip to its base.
#include <ancon/surface.glsl>

void main() {
    Surface s = ancon_surface();
    float facing = dot(s.normal, normalize(ancon.camera_position - s.position));
    ancon_output(vec4(1.0, 0.72, 0.36, 0.8 * facing * facing * pow(1.0 - s.uv.y, 3.0)));
}
