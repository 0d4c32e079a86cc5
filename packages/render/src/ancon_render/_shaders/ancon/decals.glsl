// Decals, found through clusters as point and spot lights are. They change a surface before it is lit.
#include <ancon/sprite.glsl>

#ifdef ANCON_DECALS
uniform usamplerBuffer ancon_decals;  // The slicing and the texels of one mask; the masks; and 8 texels for each decal.
uniform sampler2D ancon_decal_atlas;

vec4 ancon_decal_part(int at) {
    return uintBitsToFloat(texelFetch(ancon_decals, at));
}

// `place`, `across` and `down` are in shares of the picture that lies in `region`, which is negative for hard texels.
vec4 ancon_decal_texel(vec4 region, vec2 place, vec2 across, vec2 down) {
    bool nearest = region.w < 0.0;
    region = abs(region);
    vec2 size = region.zw - region.xy, uv = region.xy + place * size, texels = vec2(textureSize(ancon_decal_atlas, 0));
    uv = nearest ? (floor(uv * texels) + 0.5) / texels : uv;
    return ancon_sprite(ancon_decal_atlas, uv, region, across * size, down * size);
}

// A walk over the decals of a pixel's cell.
struct AnconDecalWalk {
    ivec3 rows;   // Where its column's, row's and slice's masks start.
    int texels;   // In a mask.
    int texel;    // The next to be read.
    uvec4 masks;  // What is left of the last.
    int found;    // Where a decal lies in the table, or -1 at the end.
    vec4 x, y, z; // From the world to that one's box.
};

// On to the next whose box holds `point`. A software driver runs the body of a loop or a branch even where no pixel
// needs it, so these loops test at their ends, and pictures are read outside this one.
AnconDecalWalk ancon_next_decal(AnconDecalWalk walk, vec4 point) {
    walk.found = -1;
    do {
        if (walk.masks == uvec4(0u) && walk.texel < walk.texels) {
            ivec3 at = walk.rows + walk.texel;
            walk.masks = texelFetch(ancon_decals, at.x) & texelFetch(ancon_decals, at.y)
                & texelFetch(ancon_decals, at.z);
            walk.texel++;
        }
        if (walk.masks != uvec4(0u)) {
            uvec4 masks = walk.masks;
            int word = masks.x != 0u ? 0 : masks.y != 0u ? 1 : masks.z != 0u ? 2 : 3;
            int at = 1 + 96 * walk.texels + 8 * (128 * (walk.texel - 1) + 32 * word + findLSB(masks[word]));
            walk.masks &= masks - uvec4(equal(ivec4(word), ivec4(0, 1, 2, 3)));
            walk.x = ancon_decal_part(at);
            walk.y = ancon_decal_part(at + 1);
            walk.z = ancon_decal_part(at + 2);
            vec3 place = abs(vec3(dot(walk.x, point), dot(walk.y, point), dot(walk.z, point)));
            walk.found = max(max(place.x, place.y), place.z) <= 0.5 ? at : -1;
        }
    } while (walk.found < 0 && (walk.masks != uvec4(0u) || walk.texel < walk.texels));
    return walk;
}

Surface ancon_one_decal(Surface s, AnconDecalWalk walk, vec3 facing, vec3 across, vec3 down) {
    vec4 x = walk.x, y = walk.y, z = walk.z, point = vec4(s.position, 1.0);
    uvec4 rules = texelFetch(ancon_decals, walk.found + 3);
    vec3 fades = uintBitsToFloat(rules.xyz);  // The cosine at which it ends, and two slopes.
    vec4 tint = ancon_decal_part(walk.found + 4), region = ancon_decal_part(walk.found + 5);
    vec4 finish = ancon_decal_part(walk.found + 7);  // Roughness and metallic, or -1; emission; whether it has bumps.
    vec2 uv = vec2(dot(x, point), dot(z, point)) + 0.5;
    vec2 uv_across = vec2(dot(x.xyz, across), dot(z.xyz, across)), uv_down = vec2(dot(x.xyz, down), dot(z.xyz, down));
    vec4 color = tint * ancon_decal_texel(region, uv, uv_across, uv_down);
    float slant = facing == vec3(0.0) ? 1.0 : dot(facing, normalize(y.xyz));
    float share = color.a * float((rules.w >> (uint(ancon_object) & 31u)) & 1u);
    share *= clamp((slant - fades.x) * fades.y, 0.0, 1.0) * clamp((0.5 - abs(dot(y, point))) * fades.z, 0.0, 1.0);
    s.color.rgb = mix(s.color.rgb, color.rgb, share);
    s.emissive = mix(s.emissive, color.rgb * finish.z, share);
    s.roughness = mix(s.roughness, finish.x, finish.x < 0.0 ? 0.0 : share);
    s.metallic = mix(s.metallic, finish.y, finish.y < 0.0 ? 0.0 : share);
#ifdef ANCON_TRANSMISSION
    ancon_lobes.transmission *= 1.0 - share * share * share;  // An edge tints the glass, or it would show white.
#endif
    if (finish.w != 0.0 && facing != vec3(0.0)) {
        vec3 bent = ancon_decal_texel(ancon_decal_part(walk.found + 6), uv, uv_across, uv_down).rgb * 2.0 - 1.0;
        vec3 right = ancon_unit(x.xyz - facing * dot(facing, x.xyz));
        vec3 up = ancon_unit(facing * dot(facing, z.xyz) - z.xyz);
        s.normal = ancon_unit(mix(s.normal, ancon_unit(mat3(right, up, facing) * bent), share));
    }
    return s;
}

Surface ancon_with_decals(Surface s) {
    const int cells = 32;
    vec3 across = dFdx(s.position), down = dFdy(s.position), facing = ancon_unit(ancon_normal) * ancon_side();
    vec4 slicing = ancon_decal_part(0), point = vec4(s.position, 1.0);
    float depth = dot(s.position - ancon.camera_position, ancon.camera_forward);
    float slice = log2(max(depth + slicing.x, 1e-20)) * slicing.y + slicing.z;
    ivec3 cell = ivec3(clamp(vec3(gl_FragCoord.xy / ancon.resolution * cells, slice), 0.0, cells - 1.0));
    ivec3 rows = 1 + (cell + ivec3(0, cells, 2 * cells)) * int(slicing.w);
    AnconDecalWalk walk = AnconDecalWalk(rows, int(slicing.w), 0, uvec4(0u), -1, vec4(0.0), vec4(0.0), vec4(0.0));
    walk = ancon_next_decal(walk, point);
    if (walk.found >= 0) {
        do {
            s = ancon_one_decal(s, walk, facing, across, down);
            walk = ancon_next_decal(walk, point);
        } while (walk.found >= 0);
    }
    return s;
}
#endif
