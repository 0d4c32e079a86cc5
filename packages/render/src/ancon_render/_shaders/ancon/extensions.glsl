// The part of standard.frag that reads a material's extensions, and shows what is behind glass.

layout(std140) uniform Extensions {
    vec3 specular_color;
    float specular;
    vec3 absorption;  // For each metre.
    float transmission;
    vec3 sheen_color;
    float sheen_roughness;
    vec2 anisotropy_turn;  // Its cosine and sine.
    float anisotropy;
    float ior;
    vec2 iridescence_thickness;  // Where the map is 0, and where it is 1.
    float iridescence;
    float iridescence_ior;
    float thickness;
    float dispersion;
    float clearcoat;
    float clearcoat_roughness;
    float clearcoat_normal_scale;
    vec4 mappings[26];  // A Mapping for each of the samplers below.
} extensions;

// A map's define names the sampler that holds it, which may be another map's.
uniform sampler2D transmission_map;
uniform sampler2D glossiness_map;
uniform sampler2D specular_color_map;
uniform sampler2D anisotropy_map;
uniform sampler2D thickness_map;
uniform sampler2D iridescence_map;
uniform sampler2D iridescence_thickness_map;
uniform sampler2D clearcoat_map;
uniform sampler2D sheen_color_map;
uniform sampler2D specular_map;
uniform sampler2D clearcoat_normal_map;
uniform sampler2D clearcoat_roughness_map;
uniform sampler2D sheen_roughness_map;

#ifdef ANCON_VOLUME
in float ancon_depth_scale;
float depth_inside;  // Metres, at right angles to the surface.
#endif

vec2 extension_uv(Surface s, int slot) {
    return laid(s, Mapping(extensions.mappings[2 * slot], extensions.mappings[2 * slot + 1]));
}

// Call it before the normal map has bent `s`.
void read_extensions(inout Surface s) {
    ancon_lobes.ior = extensions.ior;
    ancon_lobes.specular = extensions.specular;
    ancon_lobes.specular_color = extensions.specular_color;
    ancon_lobes.transmission = 0.0;
    ancon_lobes.attenuation = vec3(1.0);
#ifdef GLOSSINESS_MAP
    s.roughness = 1.0 - (1.0 - s.roughness) * texture(GLOSSINESS_MAP, extension_uv(s, 1)).a;
#endif
#ifdef SPECULAR_MAP
    ancon_lobes.specular *= texture(SPECULAR_MAP, extension_uv(s, 9)).a;
#endif
#ifdef SPECULAR_COLOR_MAP
    ancon_lobes.specular_color *= texture(SPECULAR_COLOR_MAP, extension_uv(s, 2)).rgb;
#endif

#ifdef ANCON_TRANSMISSION
    ancon_lobes.transmission = extensions.transmission;
#ifdef TRANSMISSION_MAP
    ancon_lobes.transmission *= texture(TRANSMISSION_MAP, extension_uv(s, 0)).r;
#endif
#ifdef ANCON_VOLUME
    depth_inside = extensions.thickness * ancon_depth_scale;
#ifdef THICKNESS_MAP
    depth_inside *= texture(THICKNESS_MAP, extension_uv(s, 4)).g;
#endif
#endif
#endif

#ifdef ANCON_CLEARCOAT
    ancon_lobes.coat = extensions.clearcoat;
    ancon_lobes.coat_roughness = extensions.clearcoat_roughness;
    ancon_lobes.coat_normal = s.normal;
#ifdef CLEARCOAT_MAP
    ancon_lobes.coat *= texture(CLEARCOAT_MAP, extension_uv(s, 7)).r;
#endif
#ifdef CLEARCOAT_ROUGHNESS_MAP
    ancon_lobes.coat_roughness *= texture(CLEARCOAT_ROUGHNESS_MAP, extension_uv(s, 11)).g;
#endif
#ifdef CLEARCOAT_NORMAL_MAP
    vec3 bent = texture(CLEARCOAT_NORMAL_MAP, extension_uv(s, 10)).rgb * 2.0 - 1.0;
    bent.xy *= extensions.clearcoat_normal_scale;
    ancon_lobes.coat_normal = ancon_bend(s, bent, extension_uv(s, 10));
#endif
#endif

#ifdef ANCON_SHEEN
    ancon_lobes.sheen = extensions.sheen_color;
    ancon_lobes.sheen_roughness = extensions.sheen_roughness;
#ifdef SHEEN_COLOR_MAP
    ancon_lobes.sheen *= texture(SHEEN_COLOR_MAP, extension_uv(s, 8)).rgb;
#endif
#ifdef SHEEN_ROUGHNESS_MAP
    ancon_lobes.sheen_roughness *= texture(SHEEN_ROUGHNESS_MAP, extension_uv(s, 12)).a;
#endif
    ancon_lobes.sheen_roughness = clamp(ancon_lobes.sheen_roughness, 0.1, 1.0);  // Less is thinner than a pixel.
#endif

#ifdef ANCON_ANISOTROPY
    vec2 way = vec2(1.0, 0.0), turn = extensions.anisotropy_turn;
    ancon_lobes.anisotropy = extensions.anisotropy;
#ifdef ANISOTROPY_MAP
    vec3 brushing = texture(ANISOTROPY_MAP, extension_uv(s, 3)).rgb;
    way = brushing.xy * 2.0 - 1.0;
    ancon_lobes.anisotropy *= brushing.z;
#endif
    ancon_lobes.stretch = ancon_bend(s, vec3(turn * way.x + vec2(-turn.y, turn.x) * way.y, 0.0), extension_uv(s, 3));
#endif

#ifdef ANCON_IRIDESCENCE
    float film = 1.0;
    ancon_lobes.film = extensions.iridescence;
    ancon_lobes.film_ior = extensions.iridescence_ior;
#ifdef IRIDESCENCE_MAP
    ancon_lobes.film *= texture(IRIDESCENCE_MAP, extension_uv(s, 5)).r;
#endif
#ifdef IRIDESCENCE_THICKNESS_MAP
    film = texture(IRIDESCENCE_THICKNESS_MAP, extension_uv(s, 6)).g;
#endif
    ancon_lobes.film_thickness = mix(extensions.iridescence_thickness.x, extensions.iridescence_thickness.y, film);
    ancon_lobes.film *= min(ancon_lobes.film_thickness, 1.0);
#endif
}

#ifdef ANCON_TRANSMISSION
#include <ancon/refraction.glsl>
#endif
