// The lights and surroundings of a view.
#include <ancon/view.glsl>

struct AnconSun {
    vec3 direction;
    vec3 color;
};

struct AnconProbe {
    vec3 center;
    float layer;
    vec3 half_size;
    float blend_distance;
    float intensity;
    float box_projection;
};

struct AnconVolume {
    mat3 axes;  // From world space to its own.
    vec3 center;
    float blend_distance;
    vec3 half_size;
    float intensity;
    vec3 counts;
    float first_map;
    vec3 first_probe;  // From the centre.
};

struct AnconHeightFog {
    float density;
    float falloff;
    float base;
    float anisotropy;
    vec3 ambient;  // The fraction that it scatters of ambient light, and then of the sun's.
    vec3 sunlight;
    float shafts;  // 1 if a pass of its own adds the sunlight in front of opaque things.
    float shafts_reach;
};

layout(std140) uniform AnconLighting {
    vec3 ambient;
    float sky_strength;
    vec3 fog_color;
    float fog_from_sky;
    vec2 fog;  // Its start, and 1 over its length.
    float sun_count;
    float probe_count;
    vec3 slicing;
    float lamp_texels;
    mat3 sun_axes;
    vec4 cascades[4];  // The centre along those axes, and the half-width.
    AnconSun suns[8];  // The first may have shadows.
    AnconProbe probes[8];  // Smallest first.
    AnconHeightFog height_fog;
    float volume_count;
    AnconVolume volumes[4];  // Of light probes, smallest first.
} ancon_lighting;

// A surface as light meets it.
struct AnconPoint {
    vec3 position;
    vec3 normal;
    vec3 flat_normal;  // Before any normal map.
    vec3 to_eye;
    vec3 diffuse;
    vec3 f0;
    float roughness;
    bool shadowed;
};

// How much of the light from all around GGX reflects: f0 times x, plus y. This is Karis's fit.
vec2 ancon_specular_integral(float roughness, float n_v) {
    vec4 fit = roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    float edge = min(fit.x * fit.x, exp2(-9.28 * max(n_v, 0.0))) * fit.x + fit.y;
    return vec2(-1.04, 1.04) * edge + fit.zw;
}

// A highlight smaller than a pixel would flicker, so it is widened by how fast the surface curves on screen.
float ancon_widened(float roughness, float curving) {
    return sqrt(sqrt(clamp(pow(max(roughness, 0.05), 4.0) + curving, 0.0, 1.0)));
}

#ifdef ANCON_EXTENDED
#include <ancon/lobes.glsl>
#else
// The light sent to the eye for each lux that arrives from `to_light`: GGX, Smith and Schlick, over Lambert.
vec3 ancon_reflectance(AnconPoint p, vec3 to_light) {
    vec3 halfway = p.to_eye + to_light;
    halfway *= inversesqrt(max(dot(halfway, halfway), 1e-12));
    float n_l = max(dot(p.normal, to_light), 0.0);
    float n_v = max(dot(p.normal, p.to_eye), 1e-4);
    float n_h = clamp(dot(p.normal, halfway), 0.0, 1.0);
    float alpha = p.roughness * p.roughness;
    float peak = alpha / (n_h * n_h * alpha * alpha + (1.0 - n_h * n_h));
    float visibility = 0.5 / mix(2.0 * n_l * n_v, n_l + n_v, alpha);
    float grazing = 1.0 - clamp(dot(p.to_eye, halfway), 0.0, 1.0);
    vec3 fresnel = mix(p.f0, vec3(1.0), grazing * grazing * grazing * grazing * grazing);
    return mix(p.diffuse, vec3(peak * peak * visibility), fresnel) * (n_l / ANCON_PI);
}
#endif

// How much of the light reaches `place`, which is in clip space, over a square of three texels a side.
// That touches four by four, and each filtered tap is placed to weigh a quarter of them.
float ancon_soft_shadow(sampler2DArrayShadow map, vec3 place, float layer) {
    vec2 size = vec2(textureSize(map, 0).xy), at = (vec2(0.5, -0.5) * place.xy + 0.5) * size - 0.5;
    vec2 whole = floor(at), part = at - whole;
    vec2 before = 2.0 - part, after = 1.0 + part;
    vec2 low = (whole - 0.5 + 1.0 / before) / size, high = (whole + 1.5 + part / after) / size;
    const vec2 still = vec2(0.0);
    vec4 taps = vec4(
        textureGrad(map, vec4(low, layer, place.z), still, still),
        textureGrad(map, vec4(high.x, low.y, layer, place.z), still, still),
        textureGrad(map, vec4(low.x, high.y, layer, place.z), still, still),
        textureGrad(map, vec4(high, layer, place.z), still, still));
    return dot(taps, vec4(before.x, after.x, before.x, after.x) * vec4(before.yy, after.yy)) / 9.0;
}

// How far to lift a point, in shadow texels, for all of those taps to clear its own surface.
// They lie in a plane across the map's `axis`.
vec3 ancon_shadow_lift(AnconPoint p, vec3 to_light, vec3 axis) {
    float facing = clamp(dot(p.flat_normal, axis), 0.0, 1.0);
    return p.flat_normal * (2.2 * sqrt(1.0 - facing * facing)) + to_light * 0.7;
}
