// Fog that is even below a height, and thins exponentially above it.
#include <ancon/surroundings.glsl>

#ifdef ANCON_HEIGHT_FOG
// The fraction of light that gets through along `way`.
float ancon_clearness(vec3 start, vec3 way) {
    AnconHeightFog fog = ancon_lighting.height_fog;
    vec2 heights = (start.y - fog.base + vec2(0.0, way.y)) / fog.falloff;
    vec2 densities = exp(-max(heights, 0.0)), integrals = min(heights, 0.0) - densities;
    float rise = heights.y - heights.x;
    float mean = abs(rise) > 0.01 ? (integrals.y - integrals.x) / rise : 0.5 * (densities.x + densities.y);
    return exp(-fog.density * mean * length(way));
}

// What thick fog sends back along `direction`, of the light from all around.
vec3 ancon_fog_ambient(vec3 direction) {
    vec3 light = ancon_lighting.ambient;
#ifdef ANCON_SKY
    light += ancon_lighting.sky_strength * ancon_radiance(ancon_sky, 0.0, vec3(direction.x, 0.2, direction.z), 0.5);
#endif
    return light * ancon_lighting.height_fog.ambient;
}

// And of the sun, by Henyey and Greenstein's phase function.
vec3 ancon_fog_sunlight(vec3 direction) {
    float g = ancon_lighting.height_fog.anisotropy;
    float spread = 1.0 + g * g - 2.0 * g * dot(direction, ancon_lighting.suns[0].direction);
    float phase = (1.0 - g * g) / (4.0 * ANCON_PI * spread * sqrt(spread));
    return ancon_lighting.suns[0].color * ancon_lighting.height_fog.sunlight * phase;
}

// For a pass over the whole picture: where the ray through `uv` starts, and how it goes in a metre of depth.
void ancon_ray(vec2 uv, out vec3 start, out vec3 way) {
    vec2 clip = uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0);
    start = ancon.camera_position;
    way = ancon.rays * vec3(clip, 1.0);
    way /= dot(way, ancon.camera_forward);
    if (ancon.orthographic != 0.0) {
        mat4 rows = transpose(ancon.clip_from_world);
        clip -= (ancon.clip_from_world * vec4(start, 1.0)).xy;
        start += rows[0].xyz * clip.x / dot(rows[0].xyz, rows[0].xyz);
        start += rows[1].xyz * clip.y / dot(rows[1].xyz, rows[1].xyz);
        way = ancon.camera_forward;
    }
}

const float ANCON_SKY_DEPTH = 1e5;  // Metres of fog in front of the background.
#endif
