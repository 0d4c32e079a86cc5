#include <ancon/surface.glsl>

uniform sampler2D ancon_premultiplied_picture;

void main() {
    Surface s = ancon_surface();
    vec4 round_dot = vec4(vec3(1.0), 1.0 - smoothstep(0.0, 0.5, distance(s.uv, vec2(0.5))));
    vec4 texel = texture(ancon_premultiplied_picture, s.uv);
    s.color *= s.uv2.x > 0.5 ? round_dot : vec4(texel.rgb / max(texel.a, 1e-3), texel.a);
    ancon_output(ancon_fog(s.color));
}
