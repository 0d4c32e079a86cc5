// Halves the picture. The first halving keeps only the light above the threshold.
in vec2 ancon_uv;
layout(location = 0) out vec4 result;
layout(binding = 0) uniform sampler2D source;
layout(std140, binding = 2) uniform Bloom {
    float threshold;
    float knee;
    float ceiling;
};

vec3 tap(vec2 offset) {
    vec3 color = texture(source, ancon_uv + offset / vec2(textureSize(source, 0))).rgb;
#ifdef FIRST
    float brightness = max(max(color.r, color.g), color.b);
    float eased = clamp(brightness - threshold + knee, 0.0, 2.0 * knee);
    float excess = max(brightness - threshold, eased * eased / (4.0 * knee + 1e-6));
    color *= min(excess, ceiling) / max(brightness, 1e-6);
#endif
    return color;
}

void main() {
    vec3 corners = tap(vec2(-1.0, -1.0)) + tap(vec2(1.0, -1.0)) + tap(vec2(-1.0, 1.0)) + tap(vec2(1.0, 1.0));
    result = vec4(tap(vec2(0.0)) * 0.2 + corners * 0.2, 1.0);
}
