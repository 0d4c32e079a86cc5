// Doubles the picture with a tent filter, to be blended over the next larger level.
in vec2 ancon_uv;
layout(location = 0) out vec4 result;
layout(binding = 0) uniform sampler2D source;
layout(std140, binding = 2) uniform Bloom {
    float scatter;
};

void main() {
    vec2 texel = 1.0 / vec2(textureSize(source, 0));
    vec3 sum = vec3(0.0);
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += texture(source, ancon_uv + vec2(x, y) * texel).rgb * float((2 - abs(x)) * (2 - abs(y)));
    result = vec4(sum / 16.0, scatter);
}
