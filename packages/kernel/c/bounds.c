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

FUNCTION(fit_boxes) {
    Call call;
    const Row *slots, *looks;
    const Mat4 *given;
    const float *look_boxes;
    Mat4 *matrices;
    float *boxes;
    uint8_t *mirrored_flags;
    Row *stamps, version;
    if (!begin(&call, args, count,
               "slots: row[n], given: f32[n,4,4], looks: row[c], look_boxes: f32[6,l], matrices: f32[c,4,4]!, "
               "boxes: f32[7,c]!, mirrored: bool[c]!, stamps: row[c]!, version: int",
               &slots, &given, &looks, &look_boxes, &matrices, &boxes, &mirrored_flags, &stamps, &version)) {
        return NULL;
    }
    Row length = size_of(&call, 'n'), capacity = size_of(&call, 'c'), look_count = size_of(&call, 'l');
    bool flipped = false;
    release_gil(&call, length);
    for (Row i = 0, slot, look; i < length; i++) {
        if (!within(&call, slot = slots[i], capacity) || !within(&call, look = looks[slot], look_count)) break;
        Mat4 matrix = matrices[slot] = given[i];
        float center[4], half[4];
        move_box(&matrix, across(look_boxes, look_count, look), across(look_boxes + 3 * look_count, look_count, look),
                 center, half);
        for (int axis = 0; axis < 3; axis++) {
            boxes[axis * capacity + slot] = center[axis], boxes[(4 + axis) * capacity + slot] = half[axis];
        }
        bool inside_out = dot(column_of(&matrix, 0), cross(column_of(&matrix, 1), column_of(&matrix, 2))) < 0;
        flipped |= inside_out != (mirrored_flags[slot] != 0);
        mirrored_flags[slot] = inside_out, stamps[slot] = version;
    }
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
    const Row *rigs, *weighted;
    const float *binds;
    const Vec3 *bone_boxes;
    float *palette, *boxes;
    if (!begin(&call, args, count,
               "matrices: f32[b,n,4,4], rigs: row[n], binds: f32[b,4,4], weighted: row[w], bone_boxes: f32[w,2,3], "
               "palette: f32[r,b,3,4]!, boxes: f32[2,3,r]!",
               &matrices, &rigs, &binds, &weighted, &bone_boxes, &palette, &boxes)) {
        return NULL;
    }
    Row length = size_of(&call, 'n'), bones = size_of(&call, 'b'), rig_count = size_of(&call, 'r');
    release_gil(&call, length * bones);
    for (Row i = 0, rig; i < length && within(&call, rig = rigs[i], rig_count); i++) {
        for (Row bone = 0; bone < bones; bone++) {
            skin_rows(&matrices[bone * length + i], binds + 16 * bone, palette + 12 * (rig * bones + bone));
        }
        float low[4] = {INFINITY, INFINITY, INFINITY, 0}, high[4] = {-INFINITY, -INFINITY, -INFINITY, 0};
        for (Row box = 0, bone; box < size_of(&call, 'w') && within(&call, bone = weighted[box], bones); box++) {
            float center[4], half[4];
            move_box(&matrices[bone * length + i], bone_boxes[2 * box], bone_boxes[2 * box + 1], center, half);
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
