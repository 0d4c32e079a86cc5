#include <ancon/surface.glsl>

uniform sampler2D picture;

void main() {
    Surface s = ancon_surface();
    vec4 round_dot = vec4(vec3(1.0), 1.0 - smoothstep(0.0, 0.5, distance(s.uv, vec2(0.5))));
    s.color *= s.uv2.x > 0.5 ? round_dot : texture(picture, s.uv);
    ancon_output(ancon_fog(s.color));
}
