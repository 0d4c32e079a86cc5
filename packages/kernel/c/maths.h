// Vectors, quaternions and matrices, laid out as NumPy and PyGLM have them.
#pragma once

#include <math.h>

#define UNIT_TOLERANCE 1e-5f // As in ancon.check: a squared length this near 1 is left alone.
#define RADIANS (3.14159265358979323846 / 180)

typedef struct {
    float x, y, z;
} Vec3;

typedef struct {
    float w, x, y, z;
} Quat;

typedef struct {
    float columns[4][4];
} Mat4;

static inline Vec3 plus(Vec3 a, Vec3 b) {
    return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vec3 scaled(Vec3 v, float factor) {
    return (Vec3){v.x * factor, v.y * factor, v.z * factor};
}

static inline Vec3 cross(Vec3 a, Vec3 b) {
    return (Vec3){a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y};
}

static inline float dot(Vec3 a, Vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline float quat_dot(Quat a, Quat b) {
    return (a.w * b.w + a.x * b.x) + (a.y * b.y + a.z * b.z);
}

static inline Quat product(Quat a, Quat b) {
    return (Quat){a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                  a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z, a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x};
}

static inline Quat conjugate(Quat q) {
    return (Quat){q.w, -q.x, -q.y, -q.z};
}

static inline Quat normalised(Quat q) {
    float factor = 1 / sqrtf(quat_dot(q, q));
    return (Quat){q.w * factor, q.x * factor, q.y * factor, q.z * factor};
}

// Of unit length again, if it has drifted by `tolerance`.
static inline Quat renormalised(Quat q, float tolerance) {
    return fabsf(quat_dot(q, q) - 1) < tolerance ? q : normalised(q);
}

static inline Quat about(Vec3 unit_axis, float radians) {
    Vec3 v = scaled(unit_axis, sinf(radians / 2));
    return (Quat){cosf(radians / 2), v.x, v.y, v.z};
}

static inline Vec3 rotated(Quat q, Vec3 v) {
    Vec3 axis = {q.x, q.y, q.z}, once = cross(axis, v);
    return plus(v, scaled(plus(scaled(once, q.w), cross(axis, once)), 2));
}

// A rotation as it appears under a parent whose `scale` may flip axes.
static inline Quat mirrored(Quat q, Vec3 scale) {
    if (scale.x >= 0 && scale.y >= 0 && scale.z >= 0) return q;
    float x = copysignf(1, scale.x), y = copysignf(1, scale.y), z = copysignf(1, scale.z);
    return (Quat){q.w, q.x * y * z, q.y * x * z, q.z * x * y};
}

static inline Mat4 matrix_of(Vec3 position, Quat q, Vec3 scale) {
    float x2 = q.x + q.x, y2 = q.y + q.y, z2 = q.z + q.z, xx = q.x * x2, yy = q.y * y2, zz = q.z * z2;
    float xy = q.x * y2, xz = q.x * z2, yz = q.y * z2, wx = q.w * x2, wy = q.w * y2, wz = q.w * z2;
    return (Mat4){{{(1 - yy - zz) * scale.x, (xy + wz) * scale.x, (xz - wy) * scale.x, 0},
                   {(xy - wz) * scale.y, (1 - xx - zz) * scale.y, (yz + wx) * scale.y, 0},
                   {(xz + wy) * scale.z, (yz - wx) * scale.z, (1 - xx - yy) * scale.z, 0},
                   {position.x, position.y, position.z, 1}}};
}

// For matrices whose last row is 0, 0, 0, 1.
static inline Mat4 affine_product(const Mat4 *a, const Mat4 *b) {
    Mat4 result;
    for (int column = 0; column < 4; column++) {
        const float *parts = b->columns[column];
        for (int i = 0; i < 4; i++) {
            result.columns[column][i] = a->columns[0][i] * parts[0] + a->columns[1][i] * parts[1] +
                                        a->columns[2][i] * parts[2] + (column == 3 ? a->columns[3][i] : 0);
        }
    }
    return result;
}

// The box along the axes around a box that `matrix` has moved. Only three parts of each result mean anything.
static inline void move_box(const Mat4 *matrix, Vec3 center, Vec3 half, float moved_center[4], float moved_half[4]) {
    const float *x = matrix->columns[0], *y = matrix->columns[1], *z = matrix->columns[2];
    for (int i = 0; i < 4; i++) {
        moved_center[i] = x[i] * center.x + y[i] * center.y + z[i] * center.z + matrix->columns[3][i];
        moved_half[i] = fabsf(x[i]) * half.x + fabsf(y[i]) * half.y + fabsf(z[i]) * half.z;
    }
}

// Unlike fminf and fmaxf, these are one instruction.
static inline float least(float a, float b) {
    return a < b ? a : b;
}

static inline float greatest(float a, float b) {
    return a > b ? a : b;
}
