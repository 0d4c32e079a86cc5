// Passes over many transforms: writing them, finding what moved, and working out world matrices.
#include "kernel.h"
#include "maths.h"

enum { FOUND_CLEAN = 0x80, SHORT_CHAIN = 64 };

static bool write_part(Call *call, float *column, Row width, const Row *rows, Strided values) {
    Row capacity = size_of(call, 'c');
    for (Row i = 0; values.data && i < size_of(call, 'n'); i++) {
        Row row = rows[i];
        if (!within(call, row, capacity)) return false;
        for (Row part = 0; part < width; part++) column[row * width + part] = strided_at(values, i, part);
    }
    return true;
}

FUNCTION(write_poses) {
    Call call;
    float *all_positions, *all_rotations, *all_scales;
    uint8_t *dirty;
    const Row *rows;
    Strided positions, rotations, scales;
    if (!begin(&call, args, count,
               "all_positions: f32[c,3]!, all_rotations: f32[c,4]!, all_scales: f32[c,3]!, dirty: bool[c]!, "
               "rows: row[n], positions: f32[n,3]?~, rotations: f32[n,4]?~, scales: f32[n,3]?~",
               &all_positions, &all_rotations, &all_scales, &dirty, &rows, &positions, &rotations, &scales)) {
        return NULL;
    }
    Row length = size_of(&call, 'n'), capacity = size_of(&call, 'c');
    release_gil(&call, length);
    for (Row i = 0, row; i < length && within(&call, row = rows[i], capacity); i++) dirty[row] = WRITTEN;
    if (!call.bad_index && write_part(&call, all_positions, 3, rows, positions) &&
        write_part(&call, all_rotations, 4, rows, rotations)) {
        write_part(&call, all_scales, 3, rows, scales);
    }
    return finish_with_none(&call);
}

typedef struct {
    Quat *rotations;
    uint8_t *dirty;
    const Row *rows;
    const Quat *turns;
    Row own_space, capacity, step;
} Turning;

static bool turn_rows(Call *call, const void *data, Row start, Row end) {
    Turning t = *(const Turning *)data;
    for (Row i = start, row; i < end && within(call, row = t.rows[i], t.capacity); i++) {
        Quat turn = t.turns[i * t.step];
        Quat turned = t.own_space ? product(t.rotations[row], turn) : product(turn, t.rotations[row]);
        t.rotations[row] = renormalised(turned, UNIT_TOLERANCE), t.dirty[row] = WRITTEN;
    }
    return false;
}

FUNCTION(rotate_rows) {
    Call call;
    Turning t;
    if (!begin(&call, args, count,
               "rotations: f32[c,4]!, dirty: bool[c]!, rows: row[n], turns: f32[t,4], own_space: int", &t.rotations,
               &t.dirty, &t.rows, &t.turns, &t.own_space)) {
        return NULL;
    }
    Row length = size_of(&call, 'n');
    t.capacity = size_of(&call, 'c'), t.step = size_of(&call, 't') != 1;
    if (t.step && length && !within(&call, length - 1, size_of(&call, 't'))) return finish(&call, NULL);
    run_pass(&call, turn_rows, &t, length);
    return finish_with_none(&call);
}

static inline bool is_written(uint8_t dirty) {
    return dirty && dirty != FOUND_CLEAN;
}

// Whether `row` or any ancestor was written. Rows before it are settled, and so are those that an earlier walk
// passed, which keeps the whole pass linear however the rows are ordered.
static bool is_changed(Call *call, Row row, uint8_t *dirty, const Row *parents, const int64_t *stamps, Row version) {
    Row count = size_of(call, 'n'), top = row, steps = 0;
    while (top >= row && top != ROOT && !dirty[top]) {
        if (!within(call, top = parents[top], count) || !within(call, steps++, count)) return false;
    }
    bool changed = top < row ? stamps[top] == version : is_written(dirty[top]);
    for (Row below = row; steps-- && within(call, below, count); below = parents[below]) {
        dirty[below] = changed ? WRITTEN : FOUND_CLEAN;
    }
    return changed;
}

// The first row from `row` on that is dirty, or `length`. It skips clean rows eight at a time.
static inline Row next_written(const uint8_t *dirty, Row row, Row length) {
    for (uint64_t eight = 0; row + 8 <= length && !dirty[row]; row += 8) {
        memcpy(&eight, dirty + row, sizeof eight);
        if (eight) break;
    }
    while (row < length && !dirty[row]) row++;
    return row;
}

FUNCTION(stamp_changes) {
    Call call;
    uint8_t *dirty, *stale;
    const Row *parents;
    int64_t *stamps;
    Row version;
    if (!begin(&call, args, count, "dirty: bool[n]!, parents: row[n]?, stamps: i64[n]!, stale: bool[n]!, version: int",
               &dirty, &parents, &stamps, &stale, &version)) {
        return NULL;
    }
    Row length = size_of(&call, 'n');
    release_gil(&call, length / 8);
    for (Row row = 0; !parents && (row = next_written(dirty, row, length)) < length; row++) {
        stamps[row] = version, stale[row] = 1;
    }
    for (Row row = 0; parents && row < length; row++) {
        Row parent = parents[row];
        if (!(parent | dirty[row])) continue; // Clean and at the top level, as most are.
        bool changed = (size_t)parent < (size_t)row ? is_written(dirty[row]) || stamps[parent] == version
                                                    : is_changed(&call, row, dirty, parents, stamps, version);
        if (changed) stamps[row] = version, stale[row] = 1;
    }
    memset(dirty, 0, (size_t)length);
    return finish_with_none(&call);
}

typedef struct {
    const Vec3 *positions, *scales;
    const Quat *rotations;
    const Row *parents;
    uint8_t *stale;
    Mat4 *worlds;
    Row capacity, *chain, room;
    const Row *rows;
    Mat4 *gathered;
} Poses;

static inline Mat4 local_matrix(const Poses *poses, Row row) {
    return matrix_of(poses->positions[row], poses->rotations[row], poses->scales[row]);
}

// Works out a stale row's matrix, after those of its stale ancestors.
static bool refresh(Call *call, Poses *poses, Row row) {
    Row length = 0;
    do {
        if (length == poses->room) {
            Row *longer = within(call, length, poses->capacity) ? scratch(call, poses->capacity, sizeof(Row)) : NULL;
            if (!longer) return false;
            poses->chain = memcpy(longer, poses->chain, (size_t)length * sizeof(Row)), poses->room = poses->capacity;
        }
        poses->chain[length++] = row;
        if (!within(call, row = poses->parents[row], poses->capacity)) return false;
    } while (row != ROOT && poses->stale[row]);
    for (Row parent = row; length--; parent = row) {
        row = poses->chain[length];
        Mat4 local = local_matrix(poses, row);
        poses->worlds[row] = parent == ROOT ? local : affine_product(&poses->worlds[parent], &local);
        poses->stale[row] = 0;
    }
    return true;
}

// A top-level row's matrix is quicker to work out than to keep. Returns whether any row is nested.
static bool gather_top_level(Call *call, const void *data, Row start, Row end) {
    Poses poses = *(const Poses *)data;
    bool nested = false;
    for (Row i = start, row; i < end && within(call, row = poses.rows[i], poses.capacity); i++) {
        if (poses.parents[row] == ROOT) poses.gathered[i] = local_matrix(&poses, row);
        else nested = true;
    }
    return nested;
}

FUNCTION(gather_world_matrices) {
    Call call;
    Row short_chain[SHORT_CHAIN];
    Poses poses = {.chain = short_chain, .room = SHORT_CHAIN};
    if (!begin(&call, args, count,
               "positions: f32[c,3], rotations: f32[c,4], scales: f32[c,3], parents: row[c], stale: bool[c]!, "
               "worlds: f32[c,4,4]!, rows: row[n]",
               &poses.positions, &poses.rotations, &poses.scales, &poses.parents, &poses.stale, &poses.worlds,
               &poses.rows)) {
        return NULL;
    }
    Row length = size_of(&call, 'n');
    poses.capacity = size_of(&call, 'c');
    PyObject *result = new_array(&call, "f32", (Row[]){length, 4, 4, -1}, &poses.gathered);
    if (!result) return finish(&call, NULL);
    bool nested = run_pass(&call, gather_top_level, &poses, length);
    for (Row i = 0, row; nested && i < length && within(&call, row = poses.rows[i], poses.capacity); i++) {
        if (poses.parents[row] == ROOT) continue;
        if (poses.stale[row] && !refresh(&call, &poses, row)) break;
        poses.gathered[i] = poses.worlds[row];
    }
    return finish(&call, result);
}

PyMethodDef hierarchy_functions[] = {
    ENTRY(write_poses), ENTRY(rotate_rows), ENTRY(stamp_changes), ENTRY(gather_world_matrices), {0},
};
