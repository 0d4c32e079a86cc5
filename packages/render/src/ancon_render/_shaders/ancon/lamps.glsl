// Point and spot lights, found through the view's clusters.
#include <ancon/lighting.glsl>

#ifdef ANCON_LAMPS
uniform samplerBuffer ancon_lamps;
uniform usamplerBuffer ancon_clusters;

#ifdef ANCON_LAMP_SHADOWS
uniform sampler2DArrayShadow ancon_lamp_shadows;
uniform samplerBuffer ancon_lamp_shadow_rows;  // A matrix for each layer, by row.

// `code` is 1 + the light's layer, negated if that is the first of a cube's six.
float ancon_lamp_shadow(AnconPoint p, vec3 to_lamp, float code) {
    int layer = int(abs(code)) - 1;
    if (code < 0.0) {
        vec3 way = vec3(-to_lamp.xy, to_lamp.z), size = abs(way);
        int axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
        layer += 2 * axis + int(way[axis] < 0.0);
    }
    mat4 rows;
    for (int i = 0; i < 4; i++)
        rows[i] = texelFetch(ancon_lamp_shadow_rows, 4 * layer + i);
    float depth = dot(rows[3], vec4(p.position, 1.0));
    float texel = 2.0 * depth / (length(rows[0].xyz) * float(textureSize(ancon_lamp_shadows, 0).x));
    vec4 place = vec4(p.position + ancon_shadow_lift(p, to_lamp, -rows[3].xyz) * texel, 1.0) * rows;
    return ancon_soft_shadow(ancon_lamp_shadows, place.xyz / place.w, float(layer));
}
#endif

vec3 ancon_one_lamp(AnconPoint p, int number) {
    vec4 sphere = texelFetch(ancon_lamps, 3 * number);
    vec3 offset = sphere.xyz - p.position;
    float squared = max(dot(offset, offset), 1e-4);
    float reach = squared / (sphere.w * sphere.w);
    if (reach >= 1.0)
        return vec3(0.0);
    vec4 color = texelFetch(ancon_lamps, 3 * number + 1), cone = texelFetch(ancon_lamps, 3 * number + 2);
    vec3 to_lamp = offset * inversesqrt(squared);
    float fade = (1.0 - reach * reach) * clamp(cone.w - dot(cone.xyz, to_lamp), 0.0, 1.0);
    vec3 light = color.rgb * (fade * fade / squared) * ancon_reflectance(p, to_lamp);
#ifdef ANCON_LAMP_SHADOWS
    if (p.shadowed && color.w != 0.0 && light != vec3(0.0))
        light *= ancon_lamp_shadow(p, to_lamp, color.w);
#endif
    return light;
}

vec3 ancon_lamplight(AnconPoint p) {
    const int cells = 32;
    vec3 slicing = ancon_lighting.slicing;
    float depth = dot(p.position - ancon.camera_position, ancon.camera_forward);
    float slice = log2(max(depth + slicing.x, 1e-20)) * slicing.y + slicing.z;
    ivec3 cell = ivec3(clamp(vec3(gl_FragCoord.xy / ancon.resolution * cells, slice), 0.0, cells - 1.0));
    // The 0 that is added hides that this is uniform: lavapipe would recompile the shader with it, in every pass.
    int texels = int(ancon_lighting.lamp_texels) + cell.x / cells;
    ivec3 at = (cell + ivec3(0, cells, 2 * cells)) * texels;
    vec3 light = vec3(0.0);
    for (int texel = 0; texel < texels; texel++) {
        uvec4 masks = texelFetch(ancon_clusters, at.x + texel) & texelFetch(ancon_clusters, at.y + texel)
            & texelFetch(ancon_clusters, at.z + texel);
        for (int word = 0; word < 4; word++)
            for (uint bits = masks[word]; bits != 0u; bits &= bits - 1u)
                light += ancon_one_lamp(p, 128 * texel + 32 * word + findLSB(bits));
    }
    return light;
}
#endif
