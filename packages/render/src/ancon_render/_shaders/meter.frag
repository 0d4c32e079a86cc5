// Auto exposure. FIRST reduces the picture to 16 by 16 sums of its brightness in stops. The second pass, on one
// pixel, moves the exposure towards what would bring their mean to middle grey.
in vec2 ancon_uv;
layout(location = 0) out vec4 result;
#ifdef SAMPLES
uniform sampler2DMS ancon_picture;
#define SIZE textureSize(ancon_picture)
#else
uniform sampler2D ancon_picture;
#define SIZE textureSize(ancon_picture, 0)
#endif
uniform sampler2D ancon_input;  // The last exposure.
layout(std140) uniform AnconPass {
    vec2 limits;  // The least and the most stops to add.
    vec2 rates;   // The fraction of the way to adapt in this frame, down and up.
};

void main() {
    vec2 sum = vec2(0.0);
#ifdef FIRST
    for (int i = 0; i < 16; i++) {
        vec2 uv = ancon_uv + (vec2(i & 3, i >> 2) - 1.5) / 64.0;
        vec3 light = texelFetch(ancon_picture, ivec2(uv * vec2(SIZE)), 0).rgb;
        // Black is infinitely many stops down, so a pixel counts only a little past the limits.
        float wanted = log2(0.18 / max(dot(light, vec3(0.2126, 0.7152, 0.0722)), 1e-9));
        sum += vec2(clamp(wanted, limits.x - 2.0, limits.y + 2.0), 1.0) * (1.0 - distance(uv, vec2(0.5)));
    }
    result = vec4(sum / 16.0, 0.0, 1.0);
#else
    for (int i = 0; i < 256; i++)
        sum += texelFetch(ancon_picture, ivec2(i & 15, i >> 4), 0).xy;
    float wanted = clamp(sum.x / sum.y, limits.x, limits.y), last = texelFetch(ancon_input, ivec2(0), 0).x;
    float rate = wanted < last ? rates.x : rates.y;
    result = vec4(rate < 1.0 && abs(last) < 64.0 ? mix(last, wanted, rate) : wanted, 0.0, 0.0, 1.0);
#endif
}
