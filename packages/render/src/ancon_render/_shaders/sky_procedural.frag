// A clear sky from noon to night, by the height of the sun.
#include <ancon/sky.glsl>

const vec3 NIGHT_ZENITH = vec3(0.002, 0.004, 0.012);
const vec3 NIGHT_HORIZON = vec3(0.010, 0.015, 0.030);
const vec3 SUNSET = vec3(1.0, 0.33, 0.08);
// Eyes adjust to a blue sky and screens do not: its true light would turn white walls lilac.
const float GREYING = 0.6;
const float DISC = 0.012;  // Radians: larger than life, as it looks to the eye.

void main() {
    vec3 way = ancon_world_direction();
    float brightest = max(max(ancon.sun_color.r, ancon.sun_color.g), ancon.sun_color.b);
    vec3 sun = brightest > 0.0 ? ancon.sun_direction : vec3(0.0, 1.0, 0.0);
    float day = smoothstep(-0.2, 0.3, sun.y);
    float dusk = smoothstep(-0.25, 0.0, sun.y) * (1.0 - smoothstep(0.0, 0.35, sun.y));
    float sunward = max(dot(way, sun) * 0.5 + 0.5, 0.0);  // Rounding must not hand pow() a negative.

    float haze = exp(-4.5 * abs(way.y));
    vec3 horizon = mix(NIGHT_HORIZON, ancon_skybox.horizon, day);
    horizon = mix(horizon, SUNSET, dusk * (0.12 + 0.8 * pow(sunward, 4.0)));
    vec3 color = mix(mix(NIGHT_ZENITH, ancon_skybox.zenith, day * day), horizon, haze);

    vec3 sunlight = ancon.sun_color / max(brightest, 1e-6) * mix(vec3(1.0, 0.95, 0.85), SUNSET, dusk * 0.8);
    sunlight *= smoothstep(-0.12, 0.02, sun.y);
    float angle = length(way - sun);
    color += sunlight * (0.16 * exp(-3.5 * angle) + 0.6 * exp(-22.0 * angle));
    float disc = 1.0 - smoothstep(DISC, DISC + max(length(fwidth(way)), 0.002), angle);
    color += sunlight * 24.0 * disc * (1.0 - ancon_skybox.as_light);

    vec3 ground = ancon_skybox.ground * mix(0.02, 1.0, day);
    color = mix(color, mix(ground, horizon, exp(9.0 * min(way.y, 0.0))), 1.0 - smoothstep(-0.01, 0.0, way.y));
    // A little noise hides the steps of so smooth a gradient in eight bits.
    float noise = fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
    ancon_output(color * (1.0 + 0.012 * (noise - 0.5) * (1.0 - ancon_skybox.as_light)));
    ancon_result.a = 1.0 - GREYING * ancon_skybox.as_light;  // For `blur_cube.frag`.
}
