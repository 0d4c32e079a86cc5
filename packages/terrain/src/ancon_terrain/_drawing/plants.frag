// What a scatter takes from a StandardMaterial.
#include <ancon/surface.glsl>

uniform vec4 color;
uniform vec3 emissive;
uniform vec3 finish;  // Metallic, roughness and the alpha cutoff.
#ifdef COLOR_MAP
uniform sampler2D color_map;
uniform mat3 color_mapping;
#endif
#ifdef CUT_OUT
uniform sampler2D ancon_premultiplied_color_map;
uniform mat3 color_mapping;
#endif
#ifdef NORMAL_MAP
uniform sampler2D normal_map;
uniform mat3 normal_mapping;
uniform float normal_scale;
#endif

void main() {
    Surface s = ancon_surface();
    s.color *= color;
    s.metallic = finish.x;
    s.roughness = finish.y;
    s.emissive = emissive;
#ifdef COLOR_MAP
    s.color.rgb *= texture(color_map, (color_mapping * vec3(s.uv, 1.0)).xy).rgb;
#endif
#ifdef CUT_OUT
    vec2 uv = (color_mapping * vec3(s.uv, 1.0)).xy, size = vec2(textureSize(ancon_premultiplied_color_map, 0));
    vec4 texel = texture(ancon_premultiplied_color_map, uv);
    // Mipmaps blur thin blades below the cutoff, so alpha counts for more in each.
    float level = log2(max(max(length(dFdx(uv) * size), length(dFdy(uv) * size)), 1.0));
    s.color *= vec4(texel.rgb / max(texel.a, 1e-3), texel.a * (1.0 + 0.2 * level));
#endif
#ifdef NORMAL_MAP
    vec2 bent_uv = (normal_mapping * vec3(s.uv, 1.0)).xy;
    vec3 bent = texture(normal_map, bent_uv).rgb * 2.0 - 1.0;
    s.normal = ancon_bend(s, vec3(bent.xy * normal_scale, bent.z), bent_uv);
#endif
    s.color.a = step(finish.z, s.color.a);
#ifdef UNLIT
    ancon_output(ancon_fog(vec4(s.color.rgb + s.emissive, s.color.a)));
#else
    ancon_output(ancon_fog(ancon_shade(s)));
#endif
}
