// Decals, found through clusters as lamps are. They change a surface before it is lit.
#include <ancon/sprite.glsl>

#ifdef ANCON_DECALS
uniform usamplerBuffer ancon_decals;  // The slicing and the texels of one mask; the masks; and 8 texels for each decal.
uniform sampler2D ancon_decal_atlas;

vec4 ancon_decal_part(int at) {
    return uintBitsToFloat(texelFetch(ancon_decals, at));
}

// `place`, `across` and `down` are in shares of the picture that lies in `region`.
vec4 ancon_decal_texel(vec4 region, vec2 place, vec2 across, vec2 down, bool nearest) {
    vec2 size = region.zw - region.xy, uv = region.xy + place * size, texels = vec2(textureSize(ancon_decal_atlas, 0));
    uv = nearest ? (floor(uv * texels) + 0.5) / texels : uv;
    return ancon_sprite(ancon_decal_atlas, uv, region, across * size, down * size);
}

Surface ancon_one_decal(Surface s, int at, vec3 facing, vec3 across, vec3 down) {
    vec4 x = ancon_decal_part(at), y = ancon_decal_part(at + 1), z = ancon_decal_part(at + 2);
    vec4 point = vec4(s.position, 1.0);
    vec3 place = vec3(dot(x, point), dot(y, point), dot(z, point));
    if (max(max(abs(place.x), abs(place.y)), abs(place.z)) <= 0.5) {
        uvec4 rules = texelFetch(ancon_decals, at + 3);
        vec3 fades = uintBitsToFloat(rules.xyz);  // The cosine at which it ends, and two slopes.
        vec4 tint = ancon_decal_part(at + 4), region = ancon_decal_part(at + 5), bumps = ancon_decal_part(at + 6);
        vec4 finish = ancon_decal_part(at + 7);  // Roughness and metallic, or -1; emission; whether texels are hard.
        vec2 uv = place.xz + 0.5;
        across = vec3(dot(x.xyz, across), dot(z.xyz, across), 0.0);
        down = vec3(dot(x.xyz, down), dot(z.xyz, down), 0.0);
        vec4 color = tint * ancon_decal_texel(region, uv, across.xy, down.xy, finish.w != 0.0);
        float slant = facing == vec3(0.0) ? 1.0 : dot(facing, normalize(y.xyz));
        float share = color.a * float((rules.w >> (uint(ancon_object) & 31u)) & 1u);
        share *= clamp((slant - fades.x) * fades.y, 0.0, 1.0) * clamp((0.5 - abs(place.y)) * fades.z, 0.0, 1.0);
        s.color.rgb = mix(s.color.rgb, color.rgb, share);
        s.emissive = mix(s.emissive, color.rgb * finish.z, share);
        s.roughness = mix(s.roughness, finish.x, finish.x < 0.0 ? 0.0 : share);
        s.metallic = mix(s.metallic, finish.y, finish.y < 0.0 ? 0.0 : share);
#ifdef ANCON_TRANSMISSION
        ancon_lobes.transmission *= 1.0 - share;
#endif
        if (bumps.z > 0.0 && facing != vec3(0.0)) {
            vec3 bent = ancon_decal_texel(bumps, uv, across.xy, down.xy, finish.w != 0.0).rgb * 2.0 - 1.0;
            vec3 right = ancon_unit(x.xyz - facing * dot(facing, x.xyz));
            vec3 up = ancon_unit(facing * dot(facing, z.xyz) - z.xyz);
            s.normal = ancon_unit(mix(s.normal, ancon_unit(mat3(right, up, facing) * bent), share));
        }
    }
    return s;
}

Surface ancon_with_decals(Surface s) {
    const int cells = 32;
    vec3 across = dFdx(s.position), down = dFdy(s.position), facing = ancon_unit(ancon_normal) * ancon_side();
    vec4 slicing = ancon_decal_part(0);
    float depth = dot(s.position - ancon.camera_position, ancon.camera_forward);
    float slice = log2(max(depth + slicing.x, 1e-20)) * slicing.y + slicing.z;
    ivec3 cell = ivec3(clamp(vec3(gl_FragCoord.xy / ancon.resolution * cells, slice), 0.0, cells - 1.0));
    int texels = int(slicing.w), first = 1 + 3 * cells * texels;
    ivec3 at = 1 + (cell + ivec3(0, cells, 2 * cells)) * texels;
    for (int texel = 0; texel < texels; texel++) {
        uvec4 masks = texelFetch(ancon_decals, at.x + texel) & texelFetch(ancon_decals, at.y + texel)
            & texelFetch(ancon_decals, at.z + texel);
        // One loop for all four words, since a software driver runs each loop's body at least once.
        while (masks != uvec4(0u)) {
            int word = masks.x != 0u ? 0 : masks.y != 0u ? 1 : masks.z != 0u ? 2 : 3;
            uint bits = masks[word];
            masks &= masks - uvec4(equal(ivec4(word), ivec4(0, 1, 2, 3)));
            s = ancon_one_decal(s, first + 8 * (128 * texel + 32 * word + findLSB(bits)), facing, across, down);
        }
    }
    return s;
}
#endif
