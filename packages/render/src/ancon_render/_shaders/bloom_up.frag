// Doubles the picture with a tent filter, to be blended over the next larger level.
in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_picture;
layout(std140) uniform AnconPass {
    float scatter;
};

void main() {
    vec2 texel = 1.0 / vec2(textureSize(ancon_picture, 0));
    vec3 sum = vec3(0.0);
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += texture(ancon_picture, ancon_uv + vec2(x, y) * texel).rgb * float((2 - abs(x)) * (2 - abs(y)));
    result = vec4(sum / 16.0, scatter);
}
