// A texel of the normals pass holds a surface's normal, its roughness, and its own motion in the picture.
// The roughness is stored below -1, where no shader that ignores the pass would write.

// The normal is folded onto an octahedron, in two numbers of 12 bits that share one float.
vec4 ancon_record(vec3 normal, float roughness, vec2 motion) {
    vec3 n = normal / max(abs(normal.x) + abs(normal.y) + abs(normal.z), 1e-20);
    vec2 folded = n.z >= 0.0 ? n.xy : (1.0 - abs(n.yx)) * (step(0.0, n.xy) * 2.0 - 1.0);
    vec2 steps = floor(folded * 2047.0 + 2048.5);
    return vec4(normal == vec3(0.0) ? 0.0 : steps.x * 4096.0 + steps.y, -1.0 - clamp(roughness, 0.0, 1.0), motion);
}

// Zero where there is no surface.
vec3 ancon_recorded_normal(vec4 record) {
    float high = floor(record.x / 4096.0);
    vec2 folded = (vec2(high, record.x - high * 4096.0) - 2048.0) / 2047.0;
    vec3 n = vec3(folded, 1.0 - abs(folded.x) - abs(folded.y));
    n.xy -= (step(0.0, folded) * 2.0 - 1.0) * max(-n.z, 0.0);
    return record.y < 0.0 && record.x > 0.0 ? normalize(n) : vec3(0.0);
}

float ancon_recorded_roughness(vec4 record) {
    return record.y < 0.0 ? -1.0 - record.y : 1.0;
}

// Add it to the UV at which the last picture would have shown the point, had it stood still.
vec2 ancon_recorded_motion(vec4 record) {
    return record.y < 0.0 ? record.zw : vec2(0.0);
}
