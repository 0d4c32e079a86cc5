// What every shader may know about the picture that it is drawing.
layout(std140) uniform AnconView {
    mat4 clip_from_world;  // Depth is reversed: 1 at the near plane, 0 at the far.
    mat3 rays;             // From (x, y, 1) in clip space to a world direction.
    vec4 depth_terms;
    vec3 camera_position;
    float orthographic;
    vec3 camera_forward;
    float time;            // Game seconds.
    vec2 resolution;       // Pixels.
    vec3 sun_direction;    // Towards the brightest directional light.
    vec3 sun_color;        // In lux: zero if there is none.
} ancon;

const float ANCON_PI = 3.14159265359;
const float ANCON_BRIGHTEST = 60000.0;  // Half floats end at 65504.
