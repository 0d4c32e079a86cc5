// For post effects:  ancon_output(something made from ancon_source(ancon_uv));
#include <ancon/screen.glsl>

in vec2 ancon_uv;  // (0, 0) is the top left.
layout(location = 0) out vec4 ancon_result;

layout(std140) uniform AnconPass {
    float ancon_weight;
};

// Mixed with the source as far as the effect's volume applies.
void ancon_output(vec4 color) {
    ancon_result = mix(ancon_source(ancon_uv), min(max(color, 0.0), ANCON_BRIGHTEST), ancon_weight);
}
