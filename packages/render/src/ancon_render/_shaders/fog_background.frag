// The height fog in front of the sky, or of the clear colour.
#include <ancon/height_fog.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;

void main() {
    vec3 start, way;
    ancon_ray(ancon_uv, start, way);
    vec3 direction = normalize(way);
    vec3 light = ancon_fog_ambient(direction) + ancon_fog_sunlight(direction) * (1.0 - ancon_lighting.height_fog.shafts);
    result = vec4(min(light, ANCON_BRIGHTEST), 1.0 - ancon_clearness(start, way * ANCON_SKY_DEPTH));
}
