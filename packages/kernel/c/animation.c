// Samples clips and mixes them. A pose is a row of floats that starts with its rotations: every w, then every x...
#include "kernel.h"
#include "maths.h"

// A piece is a pose and its change, and its two factors are a weight and that times the way along it.
static void sample(const float *piece, Row width, const float factors[2], float *restrict pose) {
    const float weight = factors[0], along = factors[1];
    for (Row i = 0; i < width; i++) pose[i] = weight * piece[i] + along * piece[width + i];
}

FUNCTION(sample_pieces) {
    Call call;
    const float *table, *factors;
    const Row *pieces;
    if (!begin(&call, args, count, "table: f32[p,2,w], pieces: row[n], factors: f32[n,1,2]", &table, &pieces,
               &factors)) {
        return NULL;
    }
    Row length = size_of(&call, 'n'), width = size_of(&call, 'w');
    float *poses;
    PyObject *result = new_array(&call, "f32", (Row[]){length, width, -1}, &poses);
    release_gil(&call, length * width / 16);
    for (Row i = 0, piece; result && i < length && within(&call, piece = pieces[i], size_of(&call, 'p')); i++) {
        sample(table + 2 * width * piece, width, factors + 2 * i, poses + width * i);
    }
    return finish(&call, result);
}

// Negates the rotations of `pose` that lie the long way round from those of `reference`.
static void align(float *pose, const float *reference, Row nodes) {
    float *restrict w = pose, *restrict x = pose + nodes, *restrict y = pose + 2 * nodes,
                    *restrict z = pose + 3 * nodes;
    for (Row i = 0; i < nodes; i++) {
        float dot = w[i] * reference[i] + x[i] * reference[nodes + i] + y[i] * reference[2 * nodes + i] +
                    z[i] * reference[3 * nodes + i];
        float sign = dot < 0 ? -1.0f : 1.0f;
        w[i] *= sign, x[i] *= sign, y[i] *= sign, z[i] *= sign;
    }
}

FUNCTION(add_pieces) {
    Call call;
    float *poses;
    const float *table, *factors, *masks;
    const Row *characters, *pieces;
    Row nodes;
    if (!begin(&call, args, count,
               "poses: f32[c,w]!, characters: row[n]?, table: f32[p,2,w], pieces: row[n], factors: f32[n,1,2], "
               "masks: f32[n,w]?, nodes: int",
               &poses, &characters, &table, &pieces, &factors, &masks, &nodes)) {
        return NULL;
    }
    Row length = size_of(&call, 'n'), width = size_of(&call, 'w');
    float *added = within(&call, nodes, width / 4 + 1) ? scratch(&call, width, sizeof(float)) : NULL;
    release_gil(&call, length * width / 16);
    for (Row i = 0, piece, character; added && i < length; i++) {
        if (!within(&call, piece = pieces[i], size_of(&call, 'p'))) break;
        if (!within(&call, character = characters ? characters[i] : i, size_of(&call, 'c'))) break;
        float *pose = poses + width * character;
        sample(table + 2 * width * piece, width, factors + 2 * i, added);
        for (Row part = 0; masks && part < width; part++) added[part] *= masks[width * i + part];
        align(added, pose, nodes);
        for (Row part = 0; part < width; part++) pose[part] += added[part];
    }
    return finish_with_none(&call);
}

FUNCTION(unit_rotations) {
    Call call;
    const float *poses;
    Row nodes;
    if (!begin(&call, args, count, "poses: f32[n,w], nodes: int", &poses, &nodes)) return NULL;
    Row length = size_of(&call, 'n'), width = size_of(&call, 'w');
    if (!within(&call, nodes, width / 4 + 1)) return finish(&call, NULL);
    Quat *rotations;
    PyObject *result = new_array(&call, "f32", (Row[]){length, nodes, 4, -1}, &rotations);
    release_gil(&call, length * nodes);
    for (Row i = 0; result && i < length; i++) {
        const float *w = poses + width * i, *x = w + nodes, *y = x + nodes, *z = y + nodes;
        Quat *restrict own = rotations + nodes * i;
        for (Row node = 0; node < nodes; node++) own[node] = normalised((Quat){w[node], x[node], y[node], z[node]});
    }
    return finish(&call, result);
}

PyMethodDef animation_functions[] = {ENTRY(sample_pieces), ENTRY(add_pieces), ENTRY(unit_rotations), {0}};
