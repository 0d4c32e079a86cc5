// Screen-space indirect light: ambient occlusion, and reflections.
#include <ancon/lighting.glsl>

#if !defined(ANCON_BLEND) && !defined(ANCON_ADDITIVE) && !defined(ANCON_TRANSMISSION)
#define ANCON_RECORDED  // For the rest, these images describe what lies behind them.
#endif

#if defined(ANCON_OCCLUSION) && defined(ANCON_RECORDED)
uniform sampler2D ancon_occlusion;  // The fraction that arrives, and the depth of the surface that this is for.

// Only texels of this very surface count, so nothing spreads across an outline at any size or number of samples.
float ancon_openness(vec3 position) {
    ivec2 size = textureSize(ancon_occlusion, 0);
    vec2 scale = vec2(size) / ancon.resolution, place = gl_FragCoord.xy * scale - 0.5;
    float depth = dot(position - ancon.camera_position, ancon.camera_forward);
    float tolerance = 0.005 + 0.006 * abs(depth) + 2.0 * fwidth(depth) / max(scale.y, 0.25);
    vec2 sum = vec2(1e-5);
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(place) + vec2(i & 1, i >> 1), shares = 1.02 - abs(corner - place);
        vec2 texel = texelFetch(ancon_occlusion, clamp(ivec2(corner), ivec2(0), size - 1), 0).xy;
        sum += vec2(texel.x, 1.0) * (shares.x * shares.y * max(1.0 - abs(texel.y - depth) / tolerance, 0.0));
    }
    return sum.x / sum.y;
}
#endif

#if defined(ANCON_REFLECTIONS) && defined(ANCON_RECORDED)
uniform sampler2D ancon_reflections;  // The light that was found, times the fraction of rays that found any.
#endif

void ancon_screen_light(AnconPoint p, inout vec3 diffuse, inout vec3 specular) {
#if defined(ANCON_OCCLUSION) && defined(ANCON_RECORDED)
    float open = ancon_openness(p.position);
    // Lagarde's fit: a smooth surface that is seen from the front mirrors a narrow cone, which little can block.
    float cone = pow(max(dot(p.normal, p.to_eye), 1e-4) + open, exp2(-16.0 * p.roughness * p.roughness - 1.0));
    diffuse *= open;
    specular *= clamp(cone - 1.0 + open, 0.0, 1.0);
#endif
#if defined(ANCON_REFLECTIONS) && defined(ANCON_RECORDED)
    vec4 found = textureLod(ancon_reflections, gl_FragCoord.xy / ancon.resolution, 0.0);
    specular = specular * (1.0 - found.a) + found.rgb;
#endif
}
