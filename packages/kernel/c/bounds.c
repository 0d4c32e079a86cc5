// Boxes around meshes, still or skinned, and the matrices that skin them.
#include "kernel.h"
#include "maths.h"

static Vec3 column_of(const Mat4 *matrix, int column) {
    return (Vec3){matrix->columns[column][0], matrix->columns[column][1], matrix->columns[column][2]};
}

// Three rows of a (rows, count) array, at one place.
static Vec3 across(const float *rows, Row count, Row place) {
    return (Vec3){rows[place], rows[count + place], rows[2 * count + place]};
}

typedef struct {
    const Row *slots, *looks;
    const Mat4 *given;
    const float *look_boxes;
    Mat4 *matrices;
    float *boxes;
    uint8_t *mirrored;
    Row *stamps, version, capacity, look_count;
} Fitting;

// Returns whether any was turned inside out, or back.
static bool fit_slots(Call *call, const void *data, Row start, Row end) {
    Fitting f = *(const Fitting *)data;
    bool flipped = false;
    for (Row i = start, slot, look; i < end; i++) {
        if (!within(call, slot = f.slots[i], f.capacity) || !within(call, look = f.looks[slot], f.look_count)) break;
        Mat4 matrix = f.matrices[slot] = f.given[i];
        float center[4], half[4];
        move_box(&matrix, across(f.look_boxes, f.look_count, look),
                 across(f.look_boxes + 3 * f.look_count, f.look_count, look), center, half);
        for (int axis = 0; axis < 3; axis++) {
            f.boxes[axis * f.capacity + slot] = center[axis], f.boxes[(4 + axis) * f.capacity + slot] = half[axis];
        }
        bool inside_out = dot(column_of(&matrix, 0), cross(column_of(&matrix, 1), column_of(&matrix, 2))) < 0;
        flipped |= inside_out != (f.mirrored[slot] != 0);
        f.mirrored[slot] = inside_out, f.stamps[slot] = f.version;
    }
    return flipped;
}

FUNCTION(fit_boxes) {
    Call call;
    Fitting f;
    if (!begin(&call, args, count,
               "slots: row[n], given: f32[n,4,4], looks: row[c], look_boxes: f32[6,l], matrices: f32[c,4,4]!, "
               "boxes: f32[7,c]!, mirrored: bool[c]!, stamps: row[c]!, version: int",
               &f.slots, &f.given, &f.looks, &f.look_boxes, &f.matrices, &f.boxes, &f.mirrored, &f.stamps,
               &f.version)) {
        return NULL;
    }
    f.capacity = size_of(&call, 'c'), f.look_count = size_of(&call, 'l');
    bool flipped = run_pass(&call, fit_slots, &f, size_of(&call, 'n'));
    regain_gil(&call);
    return finish(&call, PyBool_FromLong(flipped));
}

// The top three rows of `bone` times `bind`, which is stored by row.
static void skin_rows(const Mat4 *bone, const float bind[16], float rows[12]) {
    float sums[12];
    for (int row = 0; row < 3; row++) {
        for (int i = 0; i < 4; i++) {
            sums[4 * row + i] = bone->columns[0][row] * bind[i] + bone->columns[1][row] * bind[4 + i] +
                                bone->columns[2][row] * bind[8 + i] + bone->columns[3][row] * bind[12 + i];
        }
    }
    memcpy(rows, sums, sizeof sums);
}

FUNCTION(pose_skins) {
    Call call;
    const Mat4 *matrices;
    const Row *rigs, *bones;
    const float *binds, *bone_boxes;
    float *palette, *boxes;
    if (!begin(&call, args, count,
               "matrices: f32[w,n,4,4], rigs: row[n], bones: row[w], binds: f32[w,4,4], bone_boxes: f32[w,2,4], "
               "palette: f32[r,b,3,4]!, boxes: f32[2,3,r]!",
               &matrices, &rigs, &bones, &binds, &bone_boxes, &palette, &boxes)) {
        return NULL;
    }
    Row length = size_of(&call, 'n'), bone_count = size_of(&call, 'b'), rig_count = size_of(&call, 'r');
    release_gil(&call, length * size_of(&call, 'w'));
    for (Row i = 0, rig; i < length && within(&call, rig = rigs[i], rig_count); i++) {
        float low[4] = {INFINITY, INFINITY, INFINITY, 0}, high[4] = {-INFINITY, -INFINITY, -INFINITY, 0};
        for (Row at = 0, bone; at < size_of(&call, 'w') && within(&call, bone = bones[at], bone_count); at++) {
            const Mat4 *matrix = &matrices[at * length + i];
            const float *box = bone_boxes + 8 * at;
            float center[4], half[4];
            skin_rows(matrix, binds + 16 * at, palette + 12 * (rig * bone_count + bone));
            move_box(matrix, (Vec3){box[0], box[1], box[2]}, (Vec3){box[4], box[5], box[6]}, center, half);
            for (int axis = 0; axis < 4; axis++) {
                low[axis] = least(center[axis] - half[axis], low[axis]);
                high[axis] = greatest(center[axis] + half[axis], high[axis]);
            }
        }
        for (int axis = 0; axis < 3; axis++) {
            boxes[axis * rig_count + rig] = (low[axis] + high[axis]) / 2;
            boxes[(3 + axis) * rig_count + rig] = (high[axis] - low[axis]) / 2;
        }
    }
    return finish_with_none(&call);
}

PyMethodDef bound_functions[] = {ENTRY(fit_boxes), ENTRY(pose_skins), {0}};
