#include <ancon/metered.glsl>
#ifdef FIRST_TABLE
#include <ancon/color_table.glsl>
#endif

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
    float contrast;
    vec3 balance;
    float saturation;
    vec4 rim;  // The vignette's colour and intensity.
    vec2 table_shares;
    float second_table;  // The texel at which it starts.
    float rim_start;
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

vec3 graded(vec3 light) {
    light = 0.18 * pow(max(light * balance, 1e-9) / 0.18, vec3(contrast));
    return clamp(mix(vec3(dot(light, vec3(0.2126, 0.7152, 0.0722))), light, saturation), 0.0, 1e6);
}

// What follows tone mapping. Colours are premultiplied.
vec4 finished(vec4 color) {
#ifdef FIRST_TABLE
    float alpha = max(max(color.a, color.r), max(max(color.g, color.b), 1e-4));  // A glow may have none.
    vec3 typed = clamp(encoded(color.rgb / alpha), 0.0, 1.0);
    vec3 changed = typed + (looked_up(0, typed) - typed) * table_shares.x;
#ifdef SECOND_TABLE
    changed += (looked_up(int(second_table), typed) - typed) * table_shares.y;
#endif
    color.rgb = decoded(max(changed, 0.0)) * alpha;
#endif
#ifdef VIGNETTE
    float outwards = smoothstep(rim_start, 1.0, distance(ancon_uv, vec2(0.5)) * sqrt(2.0));
    color.rgb = mix(color.rgb, rim.rgb * color.a, rim.a * outwards);
#endif
    return color;
}

vec4 mapped(vec4 color, vec3 bloom) {
    color.rgb = min((color.rgb * metered() + bloom) * exposure, 1e6);
#ifdef GRADING
    color.rgb = graded(color.rgb);
#endif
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
    result = finished(result);
}
