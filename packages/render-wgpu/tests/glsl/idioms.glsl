// Each `vec4 test_...()` is drawn as a row of pixels, along which `uv` changes. Each part between dashes is a shader.

float calls;
bool count(bool result) { calls += 1.0; return result; }
vec4 test_short_circuits() {
    calls = 0.0;
    bool a = uv.x > 0.0 && count(true), b = uv.x > 1.0 || count(false) || count(true) && count(false);
    float c = uv.y > 1.5 ? float(count(true)) : 7.0;
    false && count(true);
    uv.x > 0.0 ? count(a) : true;
    return vec4(calls, a, b ^^ a, c);
}

struct Ray { vec3 from, to[2]; mat2 turn; bool hit; };
void twice(inout float x) { x *= 2.0; }
void twice(inout vec2 x) { x *= 2.0; }
float split(float x, out int whole, out float rest) { whole = int(x); rest = x - whole; return 2.0; }
vec4 test_outputs() {
    Ray r = Ray(uv.xyx, vec3[](vec3(1), vec3(2, uv)), mat2(uv, 3, 4), false);
    int i = 0;
    vec4 v = uv.xyyx;
    twice(r.from.y); twice(r.to[++i].zx); twice(r.turn[i]); twice(r.turn[0][i--]); twice(v.wzy.yx);
    float whole, total = split(uv.x * 3.0, whole, v[i]) * 3.0;
    return v + vec4(r.from + r.to[1], whole + total) + vec4(r.turn);
}

vec4 test_a_swizzle_indexed_by_a_variable() {
    vec4 v = uv.xyyx;
    int i = int(uv.x > 0.0);
    v.zx[i] += 4.0; twice(v.wzy.xz[i]); v.yw[1 - i]--;
    return v + v.yx[i] + v.xxw[i + 1];
}

vec4 test_arrays_sized_by_bits() {
    float a[findMSB(64)], b[bitCount(-2)], c[findLSB(24u)];
    const ivec4 edges = findMSB(ivec4(0, -1, -9, 1)) * 100 + findLSB(ivec4(0, -1, -8, 1 << 31));
    return vec4(a.length(), b.length(), c.length(), findMSB(0xF0000000u)) + edges * 100;
}

void swap(inout float a, inout float b) { float t = a; a = b; b = t; }
float changed;
float alias(inout float x) { x += 1.0; return changed; }
float spoil(float x) { x *= 2.0; return x; }
vec4 test_copies_in_and_out() {
    vec2 p = uv;
    swap(p.x, p.y);
    changed = uv.x;
    float seen = alias(changed);
    return vec4(p.x, spoil(p.y) + p.y, seen, changed);
}

vec3 three(float a, float b, float c) { return vec3(a, b, c); }
vec4 test_order() {
    int i = 0;
    float a[3] = float[3](1.0, 2.0, uv.x), x = uv.y, y, z;
    float r = a[i++];
    a[i++] += 10.0;
    y = z = (x += 1.0, x * 2.0);
    return vec4(three(x += 1.0, x *= 2.0, --x) + r + a[1] + a[i], y + z + i);
}

vec4 test_swizzles() {
    vec4 v = uv.xyxy;
    v.yx = v.xy + 1.0; v.zw *= mat2(1, 2, 3, 4); v.rgb.gr -= v.st; v.wz[1]++; v.xy++;
    return v + uv.x.xxxx + (v * 2.0).wzyx[int(uv.y) & 3] + 1.5.xxxx;
}

vec4 test_switch() {
    vec4 r = vec4(0);
    for (int i = 0; i < 4; i++) {
        switch (int(uv.x * 2.0) + i) {
            case -1: case 0: r.x += 1.0;
            case 1: float local; local = 2.0; r.y += local; break;
            default: local = 3.0; r.z += local; if (i == 2) continue;
            case 3: { if (uv.y > 1.0) break; r.w += 1.0; }
            case 4: switch (uint(i)) { case 1u: r *= 2.0; break; case 2: return r; }
        }
        r += 0.25;
    }
    return r;
}

vec4 test_loops() {
    vec4 r = vec4(0);
    do { r.x++; if (r.x == 1.0) continue; r.y++; } while (r.x < uv.x * 2.0);
    for (int i = 0, j = 5; i < j; i++, j--) { float a = 1.0; a += r.z; if (i == 1) continue; r.z += a; }
    int n = 3;
    while (n-- > 0 && r.w < uv.y) r.w += 0.5;
    while (bool more = n < 2) n += more ? 2 : 0;
    for (;;) { if (++n > 4) break; }
    for (float i; n < 7; n++);
    return r + n;
}

float grade(float x) {
    if (x < -1.0) return 1.0; else if (x < 0.0) x = 9.0; else if (count(x < 1.0)) { if (x > 0.6) x = 3.0; else x = 4.0; }
    else x = 5.0;
    if (x > 4.5) { return x; } else { return -x; }
}
vec4 test_branches() {
    float x = 1.0;
    { float x = x + uv.x; if (x > 1.0) if (x > 2.0) return vec4(x); else return -vec4(x); }
    return vec4(grade(uv.x), grade(uv.y), grade(uv.x + 1.25), x);
}

float later(float);
float pick(float x) { return 1.0; }
float pick(uint x) { return 2.0; }
float pick(vec2 x) { return 3.0; }
float pick(float x, int y) { return 4.0; }
float pick(float x, float y) { return 5.0; }
vec3 step(vec3 only) { return only + 1.0; }
vec4 test_overloads(void) { return vec4(pick(1u), pick(ivec2(1)) + pick(1, 2), later(2), step(uv.xxy).x); }
float later(float x) { return x + uv.x; }

struct Inner { float a; ivec2 b; };
struct Outer { Inner inner[2]; bool flag; } global = {{{1.0, {2, 3}}, Inner(4.0, ivec2(5)),}, true};
float[2] pair(float x[2]) { return float[](x[1], x[0]); }
vec4 test_aggregates() {
    Outer other = global;
    other.inner[int(uv.x > 0.0)].b.y = uv.y > 2.0 ? 3 : 5;
    float[2] a = pair(float[](uv.x, 2)), b = {2.0, 0.5};
    float grid[][3] = {{1, 2, 3}, {4, 5, uv.x}};
    struct Local { vec2 v; } local = Local(uv);
    Outer chosen = uv.x > 1.0 ? other : global;
    return vec4(other == global, a != b, grid[1][2] + grid.length() * grid[0].length() + local.v.length(),
        chosen.inner[1].b.y + pair(b)[int(uv.x > 0.0)] + float(uv != vec2(0.5, 0)) + float(mat2(uv.x) == mat2(0.5)));
}

// Words that WGSL has taken.
float loop(float let, float var) { float fn = let, f32 = var, select = 2.0, _ = 1.0, ref = 3.0; return fn * f32 + select + _ + ref; }
vec4 test_names() { float g_main = 1.0, mix = 2.0, length = length(uv); return vec4(loop(uv.x, uv.y), g_main, mix, length); }

#define SQUARE(x) ((x) * (x))
#define JOIN(a, b) a ## b
#define APPLY(f, x) f(x)
#define ALIAS SQUARE
#define LONG(a) (a + \
    1.0)
#define NOTHING()
#define LEVEL 0x3
#if LEVEL * 2 > 5 && !defined(ABSENT) && (7 / 2 == 3 || 1 / 1) && -1 < 0 && __VERSION__ >= 450
#  ifdef ABSENT
#    error Not this.
#  elif defined LEVEL
#    define CHOSEN 1.0
#  else
#    define CHOSEN 2.0
#  endif
#else
#  define CHOSEN 3.0
#endif
#pragma optimize(on)
precision highp float;
vec4 test_macros() {
    highp float value1 = uv.x; /* a comment
    over lines */ NOTHING()
#define value1 (value1 + 1.0)
    vec4 r = vec4(SQUARE(SQUARE(JOIN(value, 1))), APPLY(ALIAS, max(uv.x,
        uv.y)), LONG(CHOSEN), __LINE__);
#undef value1
    return r + value1;
}

// ----

const float weights[] = float[](1.0, 2.0, 3.0);
const vec3 LIGHT = normalize(vec3(1, 2, 3)), BLEND = mix(vec3(0), vec3(1, 2, 3), smoothstep(0.0, 1.0, 0.3));
const mat2 TURN = mat2(1, 2, 3, 4) * mat2(0.5) + 1.0, BACK = inverse(TURN);
const int COUNT = weights.length() * 2 - int(sqrt(4.0)) + 7 / -2 + (1 << 2) % 3;
float scaled = uv.x * COUNT;
vec4 test_constants() {
    float sized[COUNT];
    const float local = uv.y * 2.0;
    return vec4(LIGHT + BLEND, sized.length() + scaled + local) + vec4(TURN * uv, uv * BACK) + weights[int(uv.y)];
}
vec4 test_literals() { return vec4(010 + 0x1Fu, 1e-1 + .5 + 5. + 2.5f + 1E+1, 0xFFFFFFFF, (747796405u * 2891336453u) >> 20); }
vec4 test_infinity() {
    const float far = 1.0 / 0.0;
    float zero = uv.x - uv.x;
    return vec4(min(far, uv.x), isinf(far + uv.x), isnan(uintBitsToFloat(0x7fc00000u + uint(uv.y))), min(1e39, 2.0) + zero);
}
vec4 test_never_run() {
    int i = int(uv.y);
    if (uv.x > 99.0) return vec4(i / 0, i % 0, uv.x / 0.0, smoothstep(1.0, 1.0, uv.x)) + sqrt(-1.0) + clamp(uv.x, 2.0, 1.0);
    return vec4(-2147483647 - 1 < i);
}

vec4 test_conversions() {
    int i = int(uv.x * 3.0);
    uint u = i;
    vec3 v = ivec3(i, uv) * 0.5 + uvec3(2);
    return vec4(v + vec3(bvec3(i, uv.x, u)), float(u >> 28) + int(true) + float(uv) + (i < 1.5 ? 1 : 2.5) + ivec2(-u).x);
}
vec4 test_integers() {
    int i = int(uv.x * 7.0), j = int(uv.y * 3.0) + 1;
    ivec2 v = ivec2(i, j);
    v <<= 2; v |= 1; v ^= ivec2(5, 9); v >>= uvec2(1, 0); v &= ~8;
    return vec4(i / j + abs(i) % j, v, sign(i) + clamp(i, -2, 3) + (7 / ivec2(j)).x + min(uint(j), 3));
}
vec4 test_remainders() { int i = int(uv.x * 7.0); return vec4(abs(i) % 3, i % 4, i % (2 << int(uv.y)), -7 % 3); }
vec4 test_bits() {
    uint u = floatBitsToUint(uv.x) * 747796405u + 2891336453u;
    int i = int(u);
    return vec4(bitCount(u) + findLSB(u) * 64, findMSB(u) + findMSB(i) * 64 + findMSB(0), bitfieldExtract(i, 3, 9),
        bitfieldInsert(bitfieldReverse(u), 5u, 2, 4) & 4095u);
}
vec4 test_wide_arithmetic() {
    // Never constants, which Mesa multiplies wrongly.
    uvec2 a = floatBitsToUint(uv) * 747796405u + uint(gl_FragCoord.x) * 12345u, b = a.yx * 2891336453u, carry, borrow, high, low;
    ivec2 signed_high, signed_low;
    uvec2 sum = uaddCarry(a, b, carry) ^ usubBorrow(a, b, borrow);
    umulExtended(a, b, high, low);
    imulExtended(ivec2(a), ivec2(b), signed_high, signed_low);
    return vec4((sum ^ high ^ low) % 251u + carry * 300u + borrow * 600u, (signed_high ^ signed_low) & 255);
}
vec4 test_packing() {
    return unpackUnorm4x8(packUnorm4x8(uv.xyxy * 0.3)) + unpackSnorm4x8(packSnorm4x8(uv.xyxy * 0.3))
        + vec4(unpackHalf2x16(packHalf2x16(uv)), unpackUnorm2x16(packUnorm2x16(uv)) + unpackSnorm2x16(0x7fff4000u));
}
vec4 test_rounding() { return vec4(mod(uv - 3.3, 2.0), fract(-uv)) + vec4(round(uv.x), roundEven(uv.x), trunc(uv.x), ceil(uv.x)); }
vec4 test_parts() {
    vec2 whole;
    ivec2 exponent;
    vec2 a = modf(uv, whole), b = frexp(uv * 9.0, exponent);
    return vec4(a * 8.0 + whole, b + exponent + ldexp(uv, ivec2(2, -1)));
}
vec4 test_curves() {
    vec2 p = uv * 0.3;
    return vec4(sin(p) + tan(p) + asin(p) + acos(p) + atan(p), atan(uv, uv.yx) + sinh(p) + cosh(p) + tanh(p))
        + vec4(asinh(p) + acosh(p + 2.0) + atanh(p), exp(p) + log(uv.y) + exp2(p) + log2(uv.y) + pow(uv.yy, p))
        + inversesqrt(uv.y) + radians(uv.x) + degrees(p.x) + fma(uv.x, uv.y, 2);
}
vec4 test_blends() {
    return vec4(smoothstep(1.0, -1.0, uv), step(0.6, uv)) + vec4(mix(uv, uv * 2.0, lessThan(uv, vec2(0.6))), mix(uv, -uv, 3))
        + mix(1, 5, uv.x > 0.0) + max(uv.x, 0) + float(any(not(equal(ivec2(uv), ivec2(0, 1))))) + smoothstep(0, 1, uv.x);
}
vec4 test_geometry() {
    vec3 a = vec3(uv, 1), n = normalize(a.zxy);
    return vec4(cross(a, n) + reflect(a, n) + refract(normalize(a), n, 0.7) + faceforward(n, a, -n), distance(a, n))
        + vec4(dot(uv.x, uv.y), normalize(uv.x + 0.1), reflect(uv.x, 1.0), length(uv.x) + faceforward(1.0, uv.x, 1.0));
}
vec4 test_matrices() {
    mat2 m = mat2(cos(uv.x + vec4(0, 11, 33, 0)));
    mat2x3 wide = outerProduct(vec3(uv, 2), uv);
    m *= m; m += 1; m = -m / 2.0; m++; m = 3.0 / (m + 9.0) - m / mat2(1, 2, 3, 4);
    return vec4(matrixCompMult(m, transpose(m))) + vec4(wide * uv, determinant(m)) + vec4(transpose(wide) * wide)
        + mat4(wide)[1] + mat4(m)[3] + vec4(mat2(mat3(uv, uv, uv, 1, 2, 3))) + vec4(mat3x2(2)[1], ivec2(1, 2) * m);
}
vec4 test_inverses() {
    mat4 m = mat4(3, uv, 1, 0, 4, uv, uv, 5, 2, 1, uv, 7);
    return inverse(m) * vec4(1, 2, 3, 4) + vec4(inverse(mat3(m)) * vec3(1, 2, 3), 0) + vec4(inverse(mat2(m)));
}

// ----

struct Lamp { vec3 color; bool on; float sizes[2]; mat2 turn; };
const int N = 3;
uniform float number, numbers[N], grid[2][2];
uniform vec2 pairs[2];
uniform bool flag, flags[4];
uniform bvec3 switches;
uniform ivec3 counts;
uniform uint mask;
uniform mat2 small, smalls[2];
uniform mat3 medium;
layout(location = 90) uniform mat4x2 flat_one;
uniform Lamp lamp, lamps[2];
float sum(float all[N]) { return all[0] + 2.0 * all[1] + 3.0 * all[2]; }
vec4 shine(Lamp l) { return vec4(l.color * l.sizes[1], l.on) + vec4(l.turn); }
vec4 test_uniforms() {
    int i = int(uv.x > 0.0);
    return vec4(number + numbers[i] + sum(numbers) + grid[i][1 - i], pairs[i], mask) + vec4(switches, flag)
        + vec4(counts, flags[i + 2]) + vec4(small * uv, smalls[i][1]) + vec4(medium * uv.xyx, switches[i])
        + (flat_one * uv.xyxy).xyxy;
}
vec4 test_uniform_structs() { return shine(lamp) + 2.0 * shine(lamps[int(uv.x > 0.0)]) + lamps[1].turn[1].y; }

uniform float preset_a = radians(30.0), preset_b[] = {1, 2.5, N}, preset_zero;
uniform vec3 preset_c = normalize(vec3(1, -2, 3)) * 2;
uniform bvec2 preset_d = bvec2(false, true);
uniform mat2 preset_e[2] = mat2[](mat2(1, 2, 3, 4), transpose(mat2(5, 6, 7, 8)));
uniform int preset_f = -7;
uniform Lamp preset_g = Lamp(vec3(1, 2, 3), true, float[](4, 5), mat2(6));
vec4 test_initialisers() {
    return vec4(preset_c, preset_a + preset_b[int(uv.y)] + preset_zero) + vec4(preset_d, preset_f, 0)
        + vec4(preset_e[int(uv.x > 0.0)]) + shine(preset_g);
}

struct Item { float a; vec2 b; vec3 c[2]; mat2 d; float e[2]; };
struct Tiny { float a; };
layout(std140) uniform Common { float first; Tiny tiny; float after; Item items[2]; mat3 last; } block;
layout(std430) readonly buffer Packed { float packed_first; Tiny tinies[3]; Item packed_items[]; };
layout(std140) buffer Plain { vec2 plain[]; };
layout(std430, row_major) buffer Rows { mat3x2 rows; mat4 more_rows[]; };
buffer Tight { float tight[]; };
layout(std140) buffer;
buffer Loose { float loose[]; };
vec4 total(Item i) { return vec4(i.c[1], i.a) + vec4(i.d) + vec4(i.b, i.e[0], i.e[1]); }
vec4 test_uniform_blocks() { return total(block.items[int(uv.y) & 1]) + vec4(block.last[2], block.after + block.tiny.a); }
vec4 test_storage_blocks() { return total(packed_items[int(uv.y)]) + packed_first + tinies[2].a + tight[int(uv.y)] + loose[3]; }
vec4 test_storage_layouts() { return vec4(plain[int(uv.y)], rows[2]) + more_rows[1] * uv.xyxy + (rows * uv.xyx).xyxy; }
vec4 test_lengths() { return vec4(plain.length(), tight.length(), packed_items.length(), more_rows.length()); }

// ----

uniform sampler2D picture, other;
uniform samplerCube cube;
uniform sampler2DArray layers;
uniform sampler3D volume;
uniform samplerCubeArray cubes;
uniform usampler2D indices;
uniform sampler2DShadow shadow;
uniform sampler2DArrayShadow shadows;
uniform samplerBuffer table;
uniform usamplerBuffer masks;
#define AT (uv * 0.25 + 0.2)
vec4 tap(sampler2D from, vec2 at) { return textureLod(from, at, 0.0); }
vec4 taps(const in sampler2D a, sampler2D b) { return tap(a, AT) + 2.0 * tap(b, AT); }
uvec4 index(usampler2D from) { return texelFetch(from, ivec2(uv.y, 1), 0); }
vec4 test_samplers_as_arguments() { return taps(other, picture) + index(indices); }
vec4 test_levels() {
    return texture(picture, AT) + textureLod(picture, AT, 1) + textureGrad(picture, AT, vec2(0.5, 0), vec2(0, 0.5))
        + texture(picture, AT, 9.0);
}
vec4 test_offsets() {
    return textureOffset(picture, AT, ivec2(1, -1)) + textureLodOffset(picture, AT, 0.0, ivec2(-1, 0))
        + texelFetchOffset(picture, ivec2(uv.y, 1), 0, ivec2(1));
}
vec4 test_projections() { return textureProj(picture, vec3(AT, 2)) + textureProjLod(picture, vec4(AT, 9, 1.5), 0.0); }
vec4 test_gathers() { return textureGather(picture, AT) + 2.0 * textureGatherOffset(picture, AT, ivec2(1, 0), 2); }
vec4 test_shapes() {
    return textureLod(cube, vec3(uv, 0.7), 0.0) + textureLod(layers, vec3(AT, uv.x * 2.0 + 0.1), 0.0)
        + textureLod(volume, AT.xyx, 0.0) + textureLod(cubes, vec4(uv, 0.7, 1), 0.0) + texelFetch(layers, ivec3(1, 0, uv.y), 1);
}
vec4 test_shadows() {
    return vec4(textureLod(shadow, vec3(AT, 0.5), 0.0), textureGrad(shadows, vec4(AT, 1, 0.4), vec2(0), vec2(0)), 0, 0)
        + textureGather(shadow, AT, 0.5);
}
vec4 test_sizes() {
    return vec4(textureSize(layers, 1), textureQueryLevels(cubes)) + vec4(textureSize(cubes, 0), textureSize(table))
        + vec4(textureSize(cube, 1), textureSize(shadow, 0)) + textureSize(volume, 2).z;
}
vec4 test_tables() { return texelFetch(table, int(uv.y * 9.0)) + (texelFetch(masks, 3) & 15u); }
