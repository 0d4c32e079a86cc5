// For the effects that run before tone mapping, which cannot be given samples.
// Averages a pixel's samples as they will look once tone-mapped, and gives back the light that looks so.
// A plain average lets one very bright sample turn the whole pixel white, which leaves the edge jagged.
#include <ancon/metered.glsl>

layout(location = 0) out vec4 result;
uniform sampler2DMS ancon_picture;
layout(std140) uniform AnconPass {
    float exposure;
    float samples;
};

const float start = 0.8, room = 1.0 - start;  // The shoulder in tonemap.frag.

float peak_of(vec4 color) {
    return max(max(color.r, color.g), color.b) * exposure * metered();
}

void main() {
    vec4 mean = vec4(0.0);
    float mean_gap = 0.0;  // How far below white. It is summed apart, since 1 minus the mean would lose its digits.
    for (int i = 0; i < int(samples); i++) {
        vec4 color = texelFetch(ancon_picture, ivec2(gl_FragCoord.xy), i);
        float peak = peak_of(color), gap = 1.0 - peak;
        if (peak > start) {
            gap = room * room / (peak - start + room);
            color.rgb *= (1.0 - gap) / peak;
        }
        mean += color / samples;
        mean_gap += gap / samples;
    }
    float fitted = peak_of(mean);
    if (fitted > start) {
        float gap = 1.0 - fitted - mean_gap > 1e-5 ? 1.0 - fitted : mean_gap;  // They differ where hues do.
        mean.rgb = min(mean.rgb * ((room * room / gap + start - room) / fitted), 60000.0);
    }
    result = mean;
}
