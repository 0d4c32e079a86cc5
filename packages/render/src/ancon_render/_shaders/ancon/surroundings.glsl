// Indirect light: ambient, the sky, reflection probes and light probes.
#include <ancon/light_probes.glsl>
#include <ancon/screen_light.glsl>

// Each mipmap level is blurred for a greater roughness. The last, for a roughness of 1, is the diffuse light too.
vec3 ancon_radiance(samplerCubeArray cubes, float layer, vec3 direction, float roughness) {
    float level = roughness * (2.0 - roughness) * float(textureQueryLevels(cubes) - 1);
    return textureLod(cubes, vec4(direction.xy, -direction.z, layer), level).rgb;
}

#ifdef ANCON_SKY
uniform samplerCubeArray ancon_sky;
#endif

#ifdef ANCON_PROBES
uniform samplerCubeArray ancon_probes;

// Adds the probes' light, and returns the weight that they leave for the sky.
float ancon_gather_probes(AnconPoint p, vec3 mirror, inout vec3 diffuse, inout vec3 specular) {
    float left = 1.0;
    for (int i = 0; i < int(ancon_lighting.probe_count) && left > 0.0; i++) {
        AnconProbe probe = ancon_lighting.probes[i];
        vec3 place = p.position - probe.center;
        float outside = length(max(abs(place) - probe.half_size * 1.001, 0.0));  // A room's own walls are inside.
        float share = left * clamp(1.0 - outside / max(probe.blend_distance, 1e-6), 0.0, 1.0);
        if (share == 0.0)
            continue;
        vec3 way = mirror;
        if (probe.box_projection != 0.0) {
            vec3 within = clamp(place, -probe.half_size, probe.half_size);
            vec3 signs = step(0.0, mirror) * 2.0 - 1.0;
            vec3 spans = (probe.half_size - within * signs) / max(abs(mirror), 1e-6);
            way = mix(normalize(within + mirror * min(min(spans.x, spans.y), spans.z)), mirror, p.roughness);
        }
        diffuse += share * probe.intensity * ancon_radiance(ancon_probes, probe.layer, p.normal, 1.0);
        specular += share * probe.intensity * ancon_radiance(ancon_probes, probe.layer, way, p.roughness);
        left -= share;
    }
    return left;
}
#endif

// The light that reaches a matt surface here, and the light that a shiny one mirrors about `axis`.
void ancon_gather(AnconPoint p, vec3 axis, out vec3 diffuse, out vec3 specular) {
    float alpha = p.roughness * p.roughness;
    vec3 mirror = mix(reflect(-p.to_eye, axis), axis, alpha * alpha);  // Rough lobes lean to the normal.
    diffuse = ancon_lighting.ambient;
    specular = diffuse;
    float open = 1.0;
#ifdef ANCON_PROBES
    open = ancon_gather_probes(p, mirror, diffuse, specular);
#endif
    float sky = ancon_lighting.sky_strength * open;
#ifdef ANCON_SKY
    diffuse += sky * ancon_radiance(ancon_sky, 0.0, p.normal, 1.0);
    specular += sky * ancon_radiance(ancon_sky, 0.0, mirror, p.roughness);
#endif
#ifdef ANCON_LIGHT_PROBES
    ancon_apply_baked_light(p, open, diffuse, specular);
#endif
    ancon_screen_light(p, diffuse, specular);
}

vec3 ancon_surrounding_light(AnconPoint p) {
    vec3 diffuse, specular;
#ifdef ANCON_EXTENDED
    ancon_gather(p, ancon_mirror_axis(p), diffuse, specular);
    vec3 light = ancon_lobes.mirrored * specular + ancon_lobes.scattered * diffuse;
#ifdef ANCON_CLEARCOAT
    p.normal = ancon_lobes.coat_normal;
    p.roughness = ancon_lobes.coat_roughness;
    ancon_gather(p, p.normal, diffuse, specular);
    light += (1.0 - ancon_lobes.under_coat) * specular;
#endif
    return light;
#else
    ancon_gather(p, p.normal, diffuse, specular);
    // With Fdez-Aguera's further bounces, white reflects exactly all.
    vec2 integral = ancon_specular_integral(p.roughness, dot(p.normal, p.to_eye));
    vec3 once = p.f0 * integral.x + integral.y;
    float missed = 1.0 - integral.x - integral.y;
    vec3 mean = p.f0 + (1.0 - p.f0) / 21.0;
    vec3 again = once * mean * missed / (1.0 - mean * missed);
    return once * specular + (again + p.diffuse * (1.0 - once - again)) * diffuse;
#endif
}
