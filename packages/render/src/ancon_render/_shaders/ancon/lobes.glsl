// The BRDF of a StandardMaterial with extensions. From the top: a clear coat, sheen, a specular lobe that may be
// stretched or under a film, and diffuse or transmitted light. Each layer gets what those above it do not reflect.

struct AnconLobes {
    // What extensions.glsl reads from the material.
    float ior;
    float specular;
    vec3 specular_color;
    float transmission;
    vec3 attenuation;  // What is left of light that has crossed the volume.
    float coat;
    float coat_roughness;
    vec3 coat_normal;
    vec3 sheen;
    float sheen_roughness;
    float anisotropy;
    vec3 stretch;  // The direction that highlights stretch in.
    float film;
    float film_ior;
    float film_thickness;  // Nanometres.

    // What ancon_weigh_lobes computes.
    float f90;
    vec3 untinted;  // With f0, makes a non-metal's reflection grey: what lies below is not tinted by it.
    float coat_widened;
    float under_coat;  // The fraction of light that passes the coat,
    float under_sheen;  // and that passes the sheen too.
    vec3 mirrored;  // The fractions of ambient light that are reflected, scattered and transmitted.
    vec3 scattered;
    vec3 transmitted;
};

AnconLobes ancon_lobes;

float ancon_largest(vec3 v) {
    return max(max(v.x, v.y), v.z);
}

// Schlick's weight of f90.
float ancon_grazing(float cosine) {
    float rest = 1.0 - clamp(cosine, 0.0, 1.0);
    return rest * rest * rest * rest * rest;
}

vec3 ancon_f0(vec3 inside, float outside) {
    vec3 amplitude = (inside - outside) / (inside + outside);
    return amplitude * amplitude;
}

// GGX and Smith, times pi.
float ancon_ggx(float n_l, float n_v, float n_h, float alpha) {
    n_h = clamp(n_h, 0.0, 1.0);
    float peak = alpha / (n_h * n_h * alpha * alpha + (1.0 - n_h * n_h));
    return peak * peak * 0.5 / mix(2.0 * n_l * n_v, n_l + n_v, alpha);
}

// The fit passes 1 at a smooth edge, which would leave less than nothing for the layers below.
vec2 ancon_bounded_integral(float roughness, float n_v) {
    return clamp(ancon_specular_integral(roughness, n_v), 0.0, 1.0);
}

vec3 ancon_halfway(vec3 a, vec3 b) {
    return (a + b) * inversesqrt(max(dot(a + b, a + b), 1e-12));
}

#ifdef ANCON_IRIDESCENCE
// The colour of two waves whose paths differ by `path` micrometres. By Belcour and Barla, the eye's three curves are
// Gaussians in frequency (X is two), whose Fourier transforms give it with no aliasing.
vec3 ancon_interference(float path, vec3 shift) {
    const vec4 weights = vec4(0.8461, 1.0, 1.0, 0.1539);
    const vec4 means = vec4(1.681, 1.7953, 2.2084, 2.2399);
    const vec4 spreads = vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
    const mat3 rgb_from_xyz = mat3(3.2405, -0.9693, 0.0556, -1.5371, 1.876, -0.204, -0.4985, 0.0416, 1.0572);
    float phase = 2.0 * ANCON_PI * path;
    vec4 waves = weights * cos(means * phase + shift.xyzx) * exp(-spreads * phase * phase);
    return rgb_from_xyz * vec3(waves.x + waves.w, waves.yz);
}

// The f0 with which Schlick gives, at this angle, what a surface of `f0` reflects under the film.
vec3 ancon_under_film(vec3 f0, float n_v) {
    float ior = mix(1.0, ancon_lobes.film_ior, smoothstep(0.0, 30.0, ancon_lobes.film_thickness));
    float inside = sqrt(max(1.0 - (1.0 - n_v * n_v) / (ior * ior), 0.0));
    float grazing = min(ancon_grazing(n_v), 0.99);
    vec3 amplitude = sqrt(clamp(f0, 0.0, 0.9999)), base = (1.0 + amplitude) / (1.0 - amplitude);
    float top = mix(ancon_f0(vec3(ior), 1.0).x, 1.0, grazing);
    vec3 bottom = mix(ancon_f0(base, ior), vec3(1.0), ancon_grazing(inside));
    vec3 shift = ANCON_PI * step(vec3(ior), base);  // A wave's phase flips where it reflects from a denser medium.
    float path = 2e-3 * ior * ancon_lobes.film_thickness * inside;
    // Airy's sum of the bounces within the film: its mean, and its first two harmonics.
    vec3 echo = clamp(top * bottom, 1e-10, 0.9999), returned = (1.0 - top) * (1.0 - top) * bottom / (1.0 - echo);
    vec3 waves = sqrt(echo) * ancon_interference(path, shift) + echo * ancon_interference(2.0 * path, vec3(0.0));
    vec3 reflected = top + returned + 2.0 * (returned - (1.0 - top)) * waves;
    return mix(f0, clamp((reflected - grazing) / (1.0 - grazing), 0.0, 1.0), ancon_lobes.film);
}
#endif

#ifdef ANCON_SHEEN
// The integral of the sheen below over all lights, fitted to within 0.01. At a smooth edge it passes 1.
float ancon_sheen_albedo(float n_v) {
    float r = ancon_lobes.sheen_roughness;
    vec3 terms = vec3(-1.777, 2.953, -0.655) + vec3(0.836, -2.015, 0.907) * r - vec3(0.1, 0.997, 0.72) / r;
    return exp(0.639 * r - 1.005 - 1.077 * log(r) + dot(terms, vec3(sqrt(n_v), n_v, n_v * n_v)));
}
#endif

void ancon_weigh_lobes(inout AnconPoint p, vec3 color, float metallic, float curving) {
    float n_v = clamp(dot(p.normal, p.to_eye), 1e-4, 1.0);
    float plain = ancon_f0(vec3(ancon_lobes.ior), 1.0).x;
    vec3 non_metal = min(plain * ancon_lobes.specular_color, 1.0) * ancon_lobes.specular, metal = color;
    // What is as thin as air reflects nothing at any angle, which Schlick misses.
    float f90 = ancon_lobes.specular * min(plain * 100.0, 1.0);
#ifdef ANCON_IRIDESCENCE
    if (metallic < 1.0)
        non_metal = ancon_under_film(non_metal, n_v);
    if (metallic > 0.0)
        metal = ancon_under_film(metal, n_v);
    f90 = mix(f90, 1.0, ancon_lobes.film);
#endif
    p.f0 = mix(non_metal, metal, metallic);
    f90 = mix(f90, 1.0, metallic);
    ancon_lobes.f90 = f90;
    ancon_lobes.untinted = (ancon_largest(non_metal) - non_metal) * (1.0 - metallic);

    float left = 1.0;
#ifdef ANCON_CLEARCOAT
    vec2 coat = ancon_bounded_integral(ancon_lobes.coat_roughness, dot(ancon_lobes.coat_normal, p.to_eye));
    left -= ancon_lobes.coat * (0.04 * coat.x + coat.y);
    ancon_lobes.coat_widened = ancon_widened(ancon_lobes.coat_roughness, curving);
#endif
    ancon_lobes.under_coat = left;
    vec3 sheen = vec3(0.0);
#ifdef ANCON_SHEEN
    float albedo = ancon_sheen_albedo(n_v);
    ancon_lobes.sheen *= left / max(albedo, 1.0);
    sheen = ancon_lobes.sheen * albedo;
    left -= ancon_largest(sheen);
#endif
    ancon_lobes.under_sheen = left;
#ifdef ANCON_ANISOTROPY
    vec3 stretch = ancon_lobes.stretch - p.normal * dot(p.normal, ancon_lobes.stretch);
    if (dot(stretch, stretch) < 1e-6)  // The mesh has no UVs here.
        stretch = cross(abs(p.normal.y) < 0.999 ? vec3(0.0, 1.0, 0.0) : vec3(0.0, 0.0, 1.0), p.normal);
    ancon_lobes.stretch = stretch * inversesqrt(max(dot(stretch, stretch), 1e-12));
#endif

    vec2 integral = ancon_bounded_integral(p.roughness, n_v);
    vec3 once = p.f0 * integral.x + f90 * integral.y, mean = p.f0 + (f90 - p.f0) / 21.0;
    float missed = 1.0 - integral.x - integral.y;
    vec3 again = once * mean * missed / (1.0 - mean * missed);
    vec3 below = p.diffuse * max(1.0 - once - again - ancon_lobes.untinted * integral.x, 0.0) * left;
    ancon_lobes.mirrored = max(once, 0.0) * left;
    ancon_lobes.scattered = sheen + again * left + below * (1.0 - ancon_lobes.transmission);
    ancon_lobes.transmitted = below * ancon_lobes.transmission * ancon_lobes.attenuation;
}

// A stretched lobe mirrors its surroundings as a bundle of round threads would.
vec3 ancon_mirror_axis(AnconPoint p) {
#ifdef ANCON_ANISOTROPY
    vec3 thread = cross(p.normal, ancon_lobes.stretch);
    vec3 facing = p.to_eye - thread * dot(thread, p.to_eye);
    float straight = 1.0 - ancon_lobes.anisotropy * (1.0 - p.roughness);
    vec3 axis = mix(facing, p.normal, straight * straight * straight * straight);
    return axis * inversesqrt(max(dot(axis, axis), 1e-12));
#else
    return p.normal;
#endif
}

// The light sent to the eye for each lux that arrives from `to_light`.
vec3 ancon_reflectance(AnconPoint p, vec3 to_light) {
    vec3 halfway = ancon_halfway(p.to_eye, to_light);
    float facing = dot(p.normal, to_light), n_l = max(facing, 0.0);
    float n_v = max(dot(p.normal, p.to_eye), 1e-4), n_h = dot(p.normal, halfway);
    float alpha = p.roughness * p.roughness, grazing = ancon_grazing(dot(p.to_eye, halfway));
#ifdef ANCON_ANISOTROPY
    // Burley's anisotropic GGX, with Heitz's masking.
    mat3 frame = mat3(ancon_lobes.stretch, cross(p.normal, ancon_lobes.stretch), p.normal);
    vec3 widths = vec3(mix(alpha, 1.0, ancon_lobes.anisotropy * ancon_lobes.anisotropy), alpha, 1.0);
    vec3 slope = halfway * frame / widths;
    float peak = 1.0 / max(dot(slope, slope), 1e-6);
    float masking = n_l * length(p.to_eye * frame * widths) + n_v * length(to_light * frame * widths);
    float highlight = peak * peak * 0.5 / max(widths.x * widths.y * masking, 1e-12);
#else
    float highlight = ancon_ggx(n_l, n_v, n_h, alpha);
#endif
    vec3 fresnel = mix(p.f0, vec3(ancon_lobes.f90), grazing);
    vec3 below = p.diffuse * (1.0 - fresnel - ancon_lobes.untinted * (1.0 - grazing));
    vec3 light = (fresnel * highlight + below * (1.0 - ancon_lobes.transmission)) * (n_l * ancon_lobes.under_sheen);
#ifdef ANCON_TRANSMISSION
    // Frosted glass glows around a light behind it, as around that light's mirror image. Clear glass shows no light.
    float spread = alpha * min(2.0 * ancon_lobes.ior - 2.0, 1.0), behind = max(-facing, 0.0);
    vec3 through = ancon_halfway(p.to_eye, reflect(to_light, p.normal));
    float glow = ancon_ggx(behind, n_v, dot(p.normal, through), max(spread, 0.01)) * smoothstep(0.01, 0.04, spread);
    light += ancon_lobes.transmitted * (glow * behind);
#endif
#ifdef ANCON_SHEEN
    // Estevez and Kulla's distribution of fibres, with Neubelt's masking.
    float sharpness = 1.0 / (ancon_lobes.sheen_roughness * ancon_lobes.sheen_roughness);
    float fibres = (1.0 + 0.5 * sharpness) * pow(max(1.0 - n_h * n_h, 1e-6), 0.5 * sharpness);
    light += ancon_lobes.sheen * (fibres * n_l / (4.0 * (n_l + n_v - n_l * n_v)));
#endif
#ifdef ANCON_CLEARCOAT
    vec3 normal = ancon_lobes.coat_normal;
    float c_l = max(dot(normal, to_light), 0.0), c_v = max(dot(normal, p.to_eye), 1e-4);
    float gloss = ancon_ggx(c_l, c_v, dot(normal, halfway), ancon_lobes.coat_widened * ancon_lobes.coat_widened);
    light += ancon_lobes.coat * mix(0.04, 1.0, grazing) * gloss * c_l;
#endif
    return light / ANCON_PI;
}
