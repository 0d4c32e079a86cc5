// For post effects:  ancon_output(something made from ancon_source(ancon_uv));
#include <ancon/view.glsl>

in vec2 ancon_uv;  // (0, 0) is the top left.
layout(location = 0) out vec4 ancon_result;

layout(binding = 26) uniform sampler2D ancon_picture;
layout(binding = 27) uniform sampler2D ancon_depths;
layout(std140, binding = 2) uniform AnconEffect {
    float ancon_weight;
};

// The picture so far, in linear light.
vec4 ancon_source(vec2 uv) {
    return textureLod(ancon_picture, uv, 0.0);
}

// Metres along the camera's forward axis. Where nothing was drawn, that is the far plane.
float ancon_depth(vec2 uv) {
    float stored = max(textureLod(ancon_depths, uv, 0.0).x, 1e-20);
    vec4 terms = ancon.depth_terms;
    return (terms.x - stored * terms.y) / (terms.z - stored * terms.w);
}

// Mixed with the source as far as the effect's volume applies.
void ancon_output(vec4 color) {
    ancon_result = mix(ancon_source(ancon_uv), min(max(color, 0.0), ANCON_BRIGHTEST), ancon_weight);
}
