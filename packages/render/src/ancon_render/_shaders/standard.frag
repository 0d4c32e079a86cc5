// StandardMaterial.
#include <ancon/surface.glsl>

struct Mapping {
    vec4 u;  // Its weights for the UV's u and v, its offset, and which UV set.
    vec4 v;
};

layout(std140) uniform Standard {
    vec4 color;
    vec3 emissive;
    float alpha_cutoff;
    float metallic;
    float roughness;
    float normal_scale;
    float occlusion_strength;
    Mapping mappings[5];
} material;

uniform sampler2D color_map;
uniform sampler2D metallic_roughness_map;
uniform sampler2D normal_map;
uniform sampler2D occlusion_map;
uniform sampler2D emissive_map;
uniform sampler2D thresholds;  // See coverage.py. Blue is the colour map's anisotropy.

vec2 laid(Surface s, Mapping mapping) {
    vec3 uv = vec3(s.uv, 1.0);
#ifdef ANCON_UVS2
    uv.xy = mapping.u.w != 0.0 ? s.uv2 : s.uv;
#endif
    return vec2(dot(mapping.u.xyz, uv), dot(mapping.v.xyz, uv));
}

vec2 mapped(Surface s, int slot) {
    return laid(s, material.mappings[slot]);
}

#ifdef ANCON_EXTENDED
#include <ancon/extensions.glsl>
#endif

#ifdef COVERAGE
// Whether to keep a pixel whose texel has this `alpha`, where the full picture would need `cutoff`.
bool covers(float alpha, float cutoff, vec2 uv) {
    vec2 size = vec2(textureSize(color_map, 0)), rows = vec2(textureSize(thresholds, 0));
    float across = length(dFdx(uv) * size), down = length(dFdy(uv) * size), longest = max(across, down);
    float shortest = max(min(across, down), longest / texelFetch(thresholds, ivec2(0), 0).b);
    float level = 0.5 * log2(max(longest * shortest, 1.0));
    vec2 row = textureLod(thresholds, (vec2(cutoff * (rows.x - 1.0), level) + 0.5) / rows, 0.0).rg;
    // The dither keeps to the surface, so that it does not crawl, until the whole picture is a few pixels.
    vec2 cell = floor(level < rows.y - 3.0 ? uv * size / exp2(round(level)) : gl_FragCoord.xy);
    float noise = fract(dot(cell, vec2(0.7548777, 0.5698403))) - 0.5;
    float needed = level > 0.0 ? row.x : cutoff;
    return cutoff <= 1.0 && alpha > 0.0 && alpha + row.y * 4.0 * alpha * (1.0 - alpha) * noise >= needed;
}
#endif

void main() {
    Surface s = ancon_surface();
    s.color *= material.color;
    s.metallic = material.metallic;
    s.roughness = material.roughness;
    s.emissive = material.emissive;
#ifdef COLOR_MAP
    vec4 texel = texture(color_map, mapped(s, 0));
#ifdef PREMULTIPLIED
    texel.rgb /= max(texel.a, 1e-3);
#endif
#ifdef COVERAGE
    texel.a = covers(texel.a, material.alpha_cutoff / max(s.color.a, 1e-6), mapped(s, 0)) ? 1.0 : 0.0;
#endif
    s.color *= texel;
#endif
#ifdef METALLIC_ROUGHNESS_MAP
    vec3 factors = texture(metallic_roughness_map, mapped(s, 1)).rgb;
    s.roughness *= factors.g;
    s.metallic *= factors.b;
#endif
#ifdef ANCON_EXTENDED
    read_extensions(s);
#endif
#ifdef NORMAL_MAP
    vec3 bent = texture(normal_map, mapped(s, 2)).rgb * 2.0 - 1.0;
    s.normal = ancon_bend(s, vec3(bent.xy * material.normal_scale, bent.z), mapped(s, 2));
#endif
#ifdef OCCLUSION_MAP
    s.occlusion = mix(1.0, texture(occlusion_map, mapped(s, 3)).r, material.occlusion_strength);
#endif
#ifdef EMISSIVE_MAP
    s.emissive *= texture(emissive_map, mapped(s, 4)).rgb;
#endif
#ifdef ANCON_MASK
    s.color.a = step(material.alpha_cutoff, s.color.a);
#endif
#ifdef ANCON_TRANSMISSION
    attenuate(s);
    ancon_output(with_transmission(s, ancon_fog(ancon_shade(s))));
    ancon_result.a -= uncovered;
#else
    ancon_output(ancon_fog(ancon_shade(s)));
#endif
}
