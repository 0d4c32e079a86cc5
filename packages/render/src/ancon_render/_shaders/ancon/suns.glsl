// Directional lights, and the cascaded shadows of the first.
#include <ancon/lighting.glsl>

#ifdef ANCON_SUN_SHADOWS
uniform sampler2DArrayShadow ancon_sun_shadows;

vec3 ancon_in_cascade(int number, vec3 place) {
    vec4 cube = ancon_lighting.cascades[number];
    return (place - cube.xyz) / cube.w;
}

float ancon_sun_shadow(AnconPoint p) {
    const float border = 0.06;
    vec3 place = ancon_lighting.sun_axes * p.position;
    vec3 to_sun = ancon_lighting.suns[0].direction;
    vec3 lift = ancon_lighting.sun_axes * ancon_shadow_lift(p, to_sun, to_sun);
    lift *= 2.0 / float(textureSize(ancon_sun_shadows, 0).x);
    // The finest cascade that holds the point decides. Near its edge the next has a share, and past the last is light.
    vec4 shares;
    float left = 1.0;
    for (int i = 0; i < 4; i++) {
        vec3 inside = abs(ancon_in_cascade(i, place) + lift);
        shares[i] = left * clamp((0.98 - max(max(inside.x, inside.y), inside.z)) / border, 0.0, 1.0);
        left -= shares[i];
    }
    if (left == 1.0)
        return 1.0;
    // A software driver runs the whole of a loop's body, whatever it would skip. So this one runs only to sample.
    float lit = left;
    do {
        int i = shares.x > 0.0 ? 0 : shares.y > 0.0 ? 1 : shares.z > 0.0 ? 2 : 3;
        vec3 inside = ancon_in_cascade(i, place) + lift;
        lit += shares[i] * ancon_soft_shadow(ancon_sun_shadows, vec3(inside.xy, inside.z * 0.5 + 0.5), float(i));
        shares *= step(float(i) + 0.5, vec4(0.0, 1.0, 2.0, 3.0));
    } while (dot(shares, vec4(1.0)) > 0.0);
    return lit;
}
#endif

vec3 ancon_sunlight(AnconPoint p) {
    vec3 light = ancon_lighting.suns[0].color * ancon_reflectance(p, ancon_lighting.suns[0].direction);
#ifdef ANCON_SUN_SHADOWS
    if (p.shadowed && light != vec3(0.0))
        light *= ancon_sun_shadow(p);
#endif
#ifdef ANCON_MORE_SUNS
    for (int i = 1; i < int(ancon_lighting.sun_count); i++)
        light += ancon_lighting.suns[i].color * ancon_reflectance(p, ancon_lighting.suns[i].direction);
#endif
    return light;
}
