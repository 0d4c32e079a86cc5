// For fragment stages:  Surface s = ancon_surface();  change s;  ancon_output(ancon_fog(ancon_shade(s)));
#include <ancon/suns.glsl>
#include <ancon/lamps.glsl>
#include <ancon/height_fog.glsl>
#include <ancon/records.glsl>
#define ANCON_VARYING in
#include <ancon/varyings.glsl>

layout(location = 0) out vec4 ancon_result;

struct Surface {
    vec4 color;     // Linear, with alpha.
    vec3 position;  // In the world.
    vec3 normal;    // Of unit length, on the side that is seen. Zero means unlit.
    vec2 uv;
    vec2 uv2;
    float metallic;
    float roughness;
    vec3 emissive;
    float occlusion;
};

vec3 ancon_unit(vec3 v) {
    float size = max(max(abs(v.x), abs(v.y)), abs(v.z));  // Very small or large objects would overflow a square.
    return size > 0.0 ? normalize(v / size) : v;
}

float ancon_side() {
#ifdef ANCON_DOUBLE_SIDED
    return gl_FrontFacing ? 1.0 : -1.0;
#else
    return 1.0;
#endif
}

Surface ancon_surface() {
    vec3 normal = ancon_unit(ancon_normal) * ancon_side();
    return Surface(ancon_color, ancon_position, normal, ancon_uv, ancon_uv2, 0.0, 0.6, vec3(0.0), 1.0);
}

// The normal for a normal map's value, from -1 to 1, that was read at `uv`.
vec3 ancon_bend(Surface s, vec3 bent, vec2 uv) {
    vec3 normal = s.normal * ancon_side();
#ifdef ANCON_TANGENTS
    vec3 right = ancon_tangent.xyz;
    vec3 up = cross(normal, right) * ancon_tangent.w;
#else
    vec3 across = dFdx(s.position), down = dFdy(s.position);
    vec2 uv_across = dFdx(uv), uv_down = dFdy(uv);
    float turn = sign(uv_across.x * uv_down.y - uv_down.x * uv_across.y);
    vec3 right = (across * uv_down.y - down * uv_across.y) * turn;
    vec3 up = (across * uv_down.x - down * uv_across.x) * turn;
#endif
    right = ancon_unit(right - normal * dot(normal, right));
    up = ancon_unit(up - normal * dot(normal, up));
    return s.normal == vec3(0.0) ? s.normal : ancon_unit(mat3(right, up, normal) * bent) * ancon_side();
}

#include <ancon/decals.glsl>
#include <ancon/flash.glsl>

#ifdef ANCON_NORMALS_PASS
vec3 ancon_shaded_normal = vec3(0.0);
float ancon_shaded_roughness = 1.0;
#ifndef ANCON_LABELS
in vec3 ancon_was;  // See motion.glsl.
in vec3 ancon_would_be;
#endif
#endif

vec4 ancon_shade(Surface s) {
#ifdef ANCON_DECALS
    s = ancon_with_decals(s);
#endif
#if defined(ANCON_NORMALS_PASS)
    ancon_shaded_normal = s.normal;
#ifndef ANCON_UNLIT
    ancon_shaded_roughness = s.roughness;
#endif
    return s.color;
#elif defined(ANCON_UNLIT) || defined(ANCON_SHADOW_PASS)
    return ancon_flash(vec4(s.color.rgb + s.emissive, s.color.a), s.color.rgb);
#else
    AnconPoint p;
    p.position = s.position;
    p.normal = s.normal;
    p.flat_normal = ancon_unit(ancon_normal) * ancon_side();
    p.to_eye = ancon.orthographic != 0.0 ? -ancon.camera_forward : ancon_unit(ancon.camera_position - s.position);
    p.diffuse = s.color.rgb * (1.0 - s.metallic);
    p.f0 = mix(vec3(0.04), s.color.rgb, s.metallic);
    p.roughness = clamp(s.roughness, 0.0, 1.0);
    p.shadowed = ancon_receives_shadows != 0.0;
    vec3 across = dFdx(p.flat_normal), down = dFdy(p.flat_normal);
    float curving = min(0.06 * (dot(across, across) + dot(down, down)), 0.1);
#ifdef ANCON_EXTENDED
    ancon_weigh_lobes(p, s.color.rgb, s.metallic, curving);
    s.emissive *= ancon_lobes.under_coat;
#endif
    vec3 light = ancon_surrounding_light(p) * s.occlusion;
    p.roughness = ancon_widened(p.roughness, curving);
    light += ancon_sunlight(p);
#ifdef ANCON_LAMPS
    light += ancon_lamplight(p);
#endif
    return ancon_flash(vec4((s.normal == vec3(0.0) ? s.color.rgb : light) + s.emissive, s.color.a), s.color.rgb);
#endif
}

vec4 ancon_fog(vec4 color) {
#if defined(ANCON_FOG) || defined(ANCON_HEIGHT_FOG)
    vec3 way = ancon_position - ancon.camera_position;
    if (ancon.orthographic != 0.0)
        way = ancon.camera_forward * dot(way, ancon.camera_forward);
#endif
#ifdef ANCON_FOG
    float thickness = clamp((length(way) - ancon_lighting.fog.x) * ancon_lighting.fog.y, 0.0, 1.0);
    vec3 fog = ancon_lighting.fog_color;
#if defined(ANCON_ADDITIVE)
    fog = vec3(0.0);
#elif defined(ANCON_SKY)
    fog = mix(fog, ancon_radiance(ancon_sky, 0.0, way, 0.0), ancon_lighting.fog_from_sky);
#endif
    color.rgb = mix(color.rgb, fog, thickness);
#endif
#ifdef ANCON_HEIGHT_FOG
    vec3 direction = ancon_unit(way), scattered = vec3(0.0);
#if defined(ANCON_BLEND) || defined(ANCON_TRANSMISSION)  // These are drawn over the shafts, and have none of their own.
    scattered = ancon_fog_ambient(direction) + ancon_fog_sunlight(direction);
#elif !defined(ANCON_ADDITIVE)
    scattered = ancon_fog_ambient(direction) + ancon_fog_sunlight(direction) * (1.0 - ancon_lighting.height_fog.shafts);
#endif
    color.rgb = mix(scattered, color.rgb, ancon_clearness(ancon_position - way, way));
#endif
    return color;
}

// With the alpha mode "mask", an alpha below one half leaves a hole.
void ancon_output(vec4 color) {
#ifdef ANCON_MASK
    if (color.a < 0.5)
        discard;
#endif
#if !defined(ANCON_BLEND) && !defined(ANCON_ADDITIVE)
    color.a = 1.0;
#endif
#if defined(ANCON_LABELS) && defined(ANCON_NORMALS_PASS)  // A label is negative, which no other colour or alpha is.
#ifdef ANCON_ADDITIVE
    color.a = 0.0;
#endif
    if (color.a < 0.5)
        discard;
    vec3 seen = ancon_shaded_normal == vec3(0.0) ? ancon_surface().normal : ancon_shaded_normal;
    ancon_result = vec4(-ancon_label, seen);
#elif defined(ANCON_NORMALS_PASS)
    vec3 seen = ancon_shaded_normal == vec3(0.0) ? ancon_surface().normal : ancon_shaded_normal;
    vec2 motion = ancon_was.xy / max(ancon_was.z, 1e-6) - ancon_would_be.xy / max(ancon_would_be.z, 1e-6);
    ancon_result = ancon_record(seen, ancon_shaded_roughness, motion * vec2(0.5, -0.5));
#else
    ancon_result = min(max(color, 0.0), vec4(vec3(ANCON_BRIGHTEST), 1.0));
#ifdef ANCON_LABELS  // As the half float of that rank: see readings.frag.
    ancon_result.a = -uintBitsToFloat(uint(ancon_label + 113.0 * 1024.0) << 13);
#endif
#endif
}
