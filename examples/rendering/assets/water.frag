#include <ancon/surface.glsl>

uniform vec3 deep, crest;

void main() {
    Surface s = ancon_surface();
    s.color.rgb = mix(deep, crest, smoothstep(-0.1, 0.25, s.position.y));
    s.roughness = 0.15;
    ancon_output(ancon_fog(ancon_shade(s)));
}
