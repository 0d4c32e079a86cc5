// Indirect light from volumes of baked probes. `LightProbes` describes a probe's map.
#include <ancon/lighting.glsl>

#ifdef ANCON_LIGHT_PROBES
uniform sampler2D ancon_light_probes;  // The maps, 9 texels a side, in rows of 128.

// From a map's corner, in texels. Its outermost texels lie on the octahedron's folds, so none is filtered across.
vec2 ancon_octahedral(vec3 way) {
    way /= max(abs(way.x) + abs(way.y) + abs(way.z), 1e-20);
    return (way.xz - (step(0.0, way.xz) * 2.0 - 1.0) * min(way.y, 0.0)) * 4.0 + 4.5;
}

// Blends the eight probes around `place`, which is from the box's centre. One that cannot see it has no weight.
vec3 ancon_blend_light_probes(AnconVolume volume, vec3 place, vec3 normal) {
    vec3 cell = 2.0 * volume.half_size / volume.counts;
    vec3 grid = (place - volume.first_probe) / cell;
    vec3 within = clamp(grid, vec3(0.0), volume.counts - 1.0), first = floor(within);
    vec2 facing = ancon_octahedral(normal), texel = 1.0 / vec2(textureSize(ancon_light_probes, 0));
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 8; i++) {
        vec3 corner = vec3(i >> 2, (i >> 1) & 1, i & 1), index = min(first + corner, volume.counts - 1.0);
        float number = volume.first_map + (index.x * volume.counts.y + index.y) * volume.counts.z + index.z;
        float row = floor(number / 128.0);
        vec2 map = 9.0 * vec2(number - 128.0 * row, row);
        vec3 way = (grid - index) * cell, shares = mix(1.0 - (within - first), within - first, corner);
        // The inverse of a plane's distance is linear across the map, so walls come out flat. Above 1, it is hidden.
        float depth = textureLod(ancon_light_probes, (map + ancon_octahedral(way)) * texel, 0.0).a;
        float hidden = clamp(depth * (abs(way.x) + abs(way.y) + abs(way.z)), 1.0, 4.0);
        float weight = (shares.x * shares.y * shares.z + 1e-6) * pow(hidden, -32.0);
        sum += weight * vec4(textureLod(ancon_light_probes, (map + facing) * texel, 0.0).rgb, 1.0);
    }
    return sum.rgb / sum.a;
}

// The baked light, times the volumes' weight here; and that weight.
vec4 ancon_baked_light(AnconPoint p) {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < int(ancon_lighting.volume_count) && sum.a < 1.0; i++) {
        AnconVolume volume = ancon_lighting.volumes[i];
        vec3 place = volume.axes * (p.position - volume.center), cell = 2.0 * volume.half_size / volume.counts;
        float outside = length(max(abs(place) - volume.half_size * 1.001, 0.0));  // A room's own walls are inside.
        float share = (1.0 - sum.a) * clamp(1.0 - outside / max(volume.blend_distance, 1e-6), 0.0, 1.0);
        if (share > 0.0) {
            // Offset from its surface and out of any corner, towards the eye, where the path is known to be clear.
            place += volume.axes * (0.2 * p.flat_normal + 0.15 * p.to_eye) * min(min(cell.x, cell.y), cell.z);
            sum += share * vec4(volume.intensity * ancon_blend_light_probes(volume, place, volume.axes * p.normal), 1.0);
        }
    }
    return sum;
}

// Probes hold no sharp picture. The sky's reflection stays as far as they agree with the sky's light, and elsewhere
// their own light stands in for it. `open` is the weight that reflection probes have left.
void ancon_apply_baked_light(AnconPoint p, float open, inout vec3 diffuse, inout vec3 specular) {
    vec4 baked = ancon_baked_light(p);
    vec3 light = diffuse * (1.0 - baked.a) + baked.rgb;
    float before = diffuse.r + diffuse.g + diffuse.b + 1e-9, after = light.r + light.g + light.b + 1e-9;
    float kept = smoothstep(0.2, 0.9, min(before, after) / max(before, after)) * (1.0 - p.roughness * p.roughness);
    specular = mix(specular, light, baked.a * open * (1.0 - kept));
    diffuse = light;
}
#endif
