// Directional lights, and the cascaded shadows of the first.
#include <ancon/lighting.glsl>

#ifdef ANCON_SUN_SHADOWS
uniform sampler2DArrayShadow ancon_sun_shadows;

float ancon_sun_shadow(AnconPoint p) {
    const float border = 0.06;
    vec3 place = ancon_lighting.sun_axes * p.position;
    vec3 to_sun = ancon_lighting.suns[0].direction;
    vec3 lift = ancon_lighting.sun_axes * ancon_shadow_lift(p, to_sun, to_sun);
    lift *= 2.0 / float(textureSize(ancon_sun_shadows, 0).x);
    // The finest cascade that holds the point decides. Near its edge the next has a share, and past the last is light.
    float lit = 0.0, left = 1.0;
    for (int i = 0; i < 4 && left > 0.0; i++) {
        vec4 cube = ancon_lighting.cascades[i];
        vec3 inside = (place - cube.xyz) / cube.w + lift;
        float share = left * clamp((0.98 - max(max(abs(inside.x), abs(inside.y)), abs(inside.z))) / border, 0.0, 1.0);
        if (share > 0.0)
            lit += share * ancon_soft_shadow(ancon_sun_shadows, vec3(inside.xy, inside.z * 0.5 + 0.5), float(i));
        left -= share;
    }
    return lit + left;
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
