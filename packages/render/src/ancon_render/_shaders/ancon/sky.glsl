// For skies:  ancon_output(the light that comes from ancon_direction());
#include <ancon/view.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 ancon_result;

layout(std140) uniform AnconPass {
    mat3 turn;  // From the world to the entity.
    vec3 zenith;
    float intensity;
    vec3 horizon;
    float as_light;  // 1 while it is drawn to light the scene, where the sun's own disc would count twice.
    vec3 ground;
} ancon_skybox;

vec3 ancon_world_direction() {
    return normalize(ancon.rays * vec3(ancon_uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 1.0));
}

// The unit vector through this pixel, in the space of the sky's entity.
vec3 ancon_direction() {
    return ancon_skybox.turn * ancon_world_direction();
}

void ancon_output(vec3 color) {
    ancon_result = vec4(min(max(color * ancon_skybox.intensity, 0.0), ANCON_BRIGHTEST), 1.0);
}
