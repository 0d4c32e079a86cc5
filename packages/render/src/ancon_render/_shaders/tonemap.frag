in vec2 ancon_uv;
layout(location = 0) out vec4 result;
#ifdef SAMPLES
uniform sampler2DMS ancon_picture;
#else
uniform sampler2D ancon_picture;
#endif
uniform sampler2D ancon_input;
layout(std140) uniform AnconPass {
    float exposure;
    float glow;
    float samples;
};

// The shoulder of Khronos's PBR Neutral, without its toe, so that darker colours stay exactly as typed.
// Only what is brighter than white fades to white, so no typed colour changes its hue.
vec3 neutral(vec3 color) {
    const float start = 0.8, room = 1.0 - start;
    float peak = max(max(max(color.r, color.g), color.b), start);
    float fitted = 1.0 - room * room / (peak - start + room);
    return mix(vec3(fitted), color * (fitted / peak), 1.0 / (0.15 * max(peak - 1.0, 0.0) + 1.0));
}

// Stephen Hill's fit of the ACES film look, scaled to keep middle grey near where it was.
vec3 aces(vec3 color) {
    const mat3 into = mat3(0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777);
    const mat3 back = mat3(1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602);
    vec3 v = into * (color / 0.6);
    return back * ((v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081));
}

vec4 mapped(vec4 color, vec3 bloom) {
    color.rgb = min((color.rgb + bloom) * exposure, 1e6);
#if defined(NEUTRAL)
    color.rgb = neutral(color.rgb);
#elif defined(ACES)
    color.rgb = aces(color.rgb);
#endif
    return clamp(color, 0.0, 1.0);
}

void main() {
    vec3 bloom = vec3(0.0);
#ifdef BLOOM
    bloom = texture(ancon_input, ancon_uv).rgb * glow;
#endif
#ifdef SAMPLES  // Each is mapped alone, or one that is very bright would turn the whole pixel white.
    ivec2 pixel = ivec2(ancon_uv * vec2(textureSize(ancon_picture)));
    result = vec4(0.0);
    for (int i = 0; i < int(samples); i++) result += mapped(texelFetch(ancon_picture, pixel, i), bloom);
    result /= samples;
#else
    result = mapped(texture(ancon_picture, ancon_uv), bloom);
#endif
}
