#include <ancon/surface.glsl>

uniform sampler2D picture;
uniform bool round_dot;

void main() {
    Surface s = ancon_surface();
    s.color *= round_dot ? vec4(vec3(1.0), 1.0 - smoothstep(0.0, 0.5, distance(s.uv, vec2(0.5)))) : texture(picture, s.uv);
    ancon_output(ancon_fog(s.color));
}
