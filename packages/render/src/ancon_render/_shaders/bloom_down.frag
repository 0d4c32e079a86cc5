// Halves the picture. The first halving keeps only the light above the threshold.
#include <ancon/metered.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_picture;
layout(std140) uniform AnconPass {
    float threshold;
    float knee;
    float ceiling;
};

vec3 excess(vec3 color) {
    float brightness = max(max(color.r, color.g), color.b);
    float eased = clamp(brightness - threshold + knee, 0.0, 2.0 * knee);
    float above = max(brightness - threshold, eased * eased / (4.0 * knee + 1e-6));
    return color * (min(above, ceiling) / max(brightness, 1e-6));
}

// A tent over four by four texels.
void main() {
    ivec2 size = textureSize(ancon_picture, 0);
    vec3 sum = vec3(0.0);
#ifdef FIRST
    // One at a time: filtering first would dim a thin bright line below the threshold.
    const float weights[4] = float[](0.125, 0.375, 0.375, 0.125);
    ivec2 corner = ivec2(ancon_uv * size - 0.5) - 1;
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 4; x++) {
            vec3 color = texelFetch(ancon_picture, clamp(corner + ivec2(x, y), ivec2(0), size - 1), 0).rgb;
            sum += excess(color * metered()) * weights[x] * weights[y];
        }
#else
    for (int i = 0; i < 4; i++)
        sum += texture(ancon_picture, ancon_uv + (vec2(i & 1, i >> 1) * 1.5 - 0.75) / size).rgb / 4.0;
#endif
    result = vec4(sum, 1.0);
}
