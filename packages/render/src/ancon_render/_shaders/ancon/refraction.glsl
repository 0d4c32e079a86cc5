// What is seen through a surface, from a copy of the picture so far that has mipmaps.
#include <ancon/screen.glsl>

float uncovered = 0.0;  // The share of the pixel in which whatever lies under the whole picture shows through.

// A cubic B-spline in four taps, since a mipmap that is enlarged linearly shows its texels.
vec4 smooth_level(vec2 uv, float level) {
    vec2 size = max(floor(ancon.resolution / exp2(level)), 1.0);
    vec2 place = uv * size - 0.5, t = fract(place), u = 1.0 - t;
    vec2 first = u * u * u / 6.0, last = t * t * t / 6.0;
    vec2 low = first + 2.0 / 3.0 - t * t * (1.0 - 0.5 * t), high = 1.0 - low;
    vec4 taps = (vec4(0.5 - first / low, 1.5 + last / high) + floor(place).xyxy) / size.xyxy;
    vec4 top = mix(textureLod(ancon_picture, taps.xy, level), textureLod(ancon_picture, taps.zy, level), high.x);
    vec4 bottom = mix(textureLod(ancon_picture, taps.xw, level), textureLod(ancon_picture, taps.zw, level), high.x);
    return mix(top, bottom, high.y);
}

// `blur` is in pixels.
vec4 picture_at(vec3 point, float blur) {
    vec4 clip = ancon.clip_from_world * vec4(point, 1.0);
    vec2 uv = clamp(clip.xy / max(clip.w, 1e-6) * vec2(0.5, -0.5) + 0.5, 0.0, 1.0);
    if (blur < 0.02)
        return ancon_source(uv);
    float level = log2(1.0 + blur), lower = floor(level);
    vec4 finer = lower == 0.0 ? ancon_source(uv) : smooth_level(uv, lower);
    return mix(finer, smooth_level(uv, lower + 1.0), level - lower);
}

#ifdef ANCON_VOLUME
// From where a ray enters a slab to where it leaves, by Snell's law. Its length is limited at a grazing angle.
vec3 way_through(Surface s, float ior) {
    vec3 sight = ancon.orthographic != 0.0 ? ancon.camera_forward : ancon_unit(s.position - ancon.camera_position);
    vec3 bent = refract(sight, s.normal, 1.0 / max(ior, 1.0));
    return bent * (depth_inside / max(abs(dot(bent, s.normal)), 0.5));
}
#endif

// Call it before the surface is shaded.
void attenuate(Surface s) {
#ifdef ANCON_VOLUME
    ancon_lobes.attenuation = exp(-extensions.absorption * length(way_through(s, extensions.ior)));
#endif
}

// `color` is the surface's own light, after fog.
vec4 with_transmission(Surface s, vec4 color) {
#if defined(ANCON_SHADOW_PASS)
    if (ancon_lobes.transmission * (1.0 - s.metallic) >= 0.5)
        discard;
#elif !defined(ANCON_NORMALS_PASS) && !defined(ANCON_UNLIT)
    // A facet turns a ray by its slope times ior - 1. How far off the background lies is not known.
    float ior = extensions.ior, blur = 0.2 * ancon.resolution.y * s.roughness * s.roughness * min(ior - 1.0, 2.0);
#if defined(DISPERSION)
    vec3 iors = ior + (ior - 1.0) * extensions.dispersion / 40.0 * vec3(-1.0, 0.0, 1.0);
    vec4 behind = vec4(0.0);
    for (int i = 0; i < 3; i++) {
        vec4 seen = picture_at(s.position + way_through(s, iors[i]), blur);
        behind[i] = seen[i];
        behind.a = max(behind.a, seen.a);
    }
#elif defined(ANCON_VOLUME)
    vec4 behind = picture_at(s.position + way_through(s, ior), blur);
#else
    vec4 behind = picture_at(s.position, blur);
#endif
    // The fog in front of the surface is in both `color` and the picture, and must count once.
    color.rgb += ancon_lobes.transmitted * max(behind.rgb - ancon_fog(vec4(0.0)).rgb, 0.0);
#if !defined(ANCON_BLEND) && !defined(ANCON_ADDITIVE) && !defined(ANCON_LABELS)
    uncovered = clamp(dot(ancon_lobes.transmitted, vec3(1.0 / 3.0)) * (1.0 - behind.a), 0.0, 1.0);
#endif
#endif
    return color;
}
