// The mean of each pixel's samples.
layout(location = 0) out vec4 result;
uniform sampler2DMS ancon_picture;
layout(std140) uniform AnconPass {
    float samples;
};

void main() {
    result = vec4(0.0);
    for (int i = 0; i < int(samples); i++)
        result += texelFetch(ancon_picture, ivec2(gl_FragCoord.xy), i) / samples;
}
