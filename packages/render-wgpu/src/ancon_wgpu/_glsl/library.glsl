// Built-in functions that WGSL lacks. A paragraph is compiled only for a stage that names its function,
// once for each length if it has the generic types GenF, GenI or GenU.

mat2 ancon_glsl_inverse(mat2 m) {
    return mat2(m[1][1], -m[0][1], -m[1][0], m[0][0]) / determinant(m);
}
mat3 ancon_glsl_inverse(mat3 m) {
    return transpose(mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]))) / determinant(m);
}
mat4 ancon_glsl_inverse(mat4 m) {
    vec3 a = m[0].xyz, b = m[1].xyz, c = m[2].xyz, d = m[3].xyz;
    vec3 s = cross(a, b), t = cross(c, d), u = a * m[1].w - b * m[0].w, v = c * m[3].w - d * m[2].w;
    return transpose(mat4(
        cross(b, v) + t * m[1].w, -dot(b, t), cross(v, a) - t * m[0].w, dot(a, t),
        cross(d, u) + s * m[3].w, -dot(d, s), cross(u, c) - s * m[2].w, dot(c, s))) / (dot(s, v) + dot(t, u));
}

GenF ancon_glsl_modf(GenF x, out GenF whole) {
    whole = trunc(x);
    return x - whole;
}

GenF ancon_glsl_frexp(GenF x, out GenI exponent) {
    GenU bits = floatBitsToUint(x), biased = bits >> 23 & 255u, nonzero = min(biased, 1u);
    exponent = (GenI(biased) - 126) * GenI(nonzero);
    return uintBitsToFloat((bits & 0x807fffffu | 0x3f000000u) * nonzero);
}

GenU ancon_glsl_uaddCarry(GenU x, GenU y, out GenU carry) {
    carry = (x & y | (x | y) & ~(x + y)) >> 31;
    return x + y;
}

GenU ancon_glsl_usubBorrow(GenU x, GenU y, out GenU borrow) {
    borrow = min(max(x, y) - x, 1u);
    return x - y;
}

void ancon_glsl_umulExtended(GenU x, GenU y, out GenU high, out GenU low) {
    GenU a = (x >> 16) * (y & 65535u) + ((x & 65535u) * (y & 65535u) >> 16), b = (x & 65535u) * (y >> 16) + (a & 65535u);
    high = (x >> 16) * (y >> 16) + (a >> 16) + (b >> 16);
    low = x * y;
}

void ancon_glsl_imulExtended(GenI x, GenI y, out GenI high, out GenI low) {
    GenI a = (x >> 16) * (y & 65535) + GenI(GenU((x & 65535) * (y & 65535)) >> 16);
    GenI b = (x & 65535) * (y >> 16) + (a & 65535);
    high = (x >> 16) * (y >> 16) + (a >> 16) + (b >> 16);
    low = x * y;
}
