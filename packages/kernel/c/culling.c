// Which boxes reach into views, and into the shadow maps of point and spot lights.
#include "kernel.h"
#include "maths.h"

enum { BLOCK = 256, MOST_VIEWS = 8, FACES = 6 }; // A block's boxes stay in the cache for all its planes.

// How far a box reaches inside a plane. `box` is its first number, and the other six follow at `step`.
static inline float reach(const float plane[7], const float *box, Row step) {
    return plane[0] * box[0] + plane[1] * box[step] + plane[2] * box[2 * step] + plane[3] + plane[4] * box[4 * step] +
           plane[5] * box[5 * step] + plane[6] * box[6 * step];
}

typedef struct {
    const float *boxes, *planes;
    const uint32_t *layers;
    const uint8_t *casts;
    uint8_t *masks;
    Row wanted, capacity, views, sides;
} Culling;

static bool cull_blocks(Call *Py_UNUSED(call), const void *data, Row first, Row end) {
    Culling c = *(const Culling *)data;
    for (Row start = first; start < end; start += BLOCK) {
        Row length = end - start < BLOCK ? end - start : BLOCK;
        uint32_t seen[BLOCK] = {0}, inside[BLOCK];
        for (Row view = 0; view < c.views; view++) {
            for (Row i = 0; i < length; i++) inside[i] = c.layers[start + i] & (uint32_t)c.wanted ? 1u << view : 0;
            for (Row side = 0; side < c.sides; side++) {
                const float *plane = c.planes + 7 * (view * c.sides + side), *boxes = c.boxes + start;
                for (Row i = 0; i < length; i++) inside[i] &= reach(plane, boxes + i, c.capacity) >= 0 ? ~0u : 0;
            }
            for (Row i = 0; i < length; i++) seen[i] |= inside[i];
        }
        for (Row i = 0; i < length; i++) c.masks[start + i] = (uint8_t)seen[i];
        for (Row i = 0; c.casts && i < length; i++) c.masks[start + i] &= c.casts[start + i] ? 255 : 0;
    }
    return false;
}

FUNCTION(cull_boxes) {
    Call call;
    Culling c;
    Row total;
    if (!begin(&call, args, count,
               "boxes: f32[7,c], layers: u32[c], casts: bool[c]?, total: int, planes: f32[v,p,7], wanted: int",
               &c.boxes, &c.layers, &c.casts, &total, &c.planes, &c.wanted)) {
        return NULL;
    }
    c.capacity = size_of(&call, 'c'), c.views = size_of(&call, 'v'), c.sides = size_of(&call, 'p');
    if (!within(&call, total, c.capacity + 1) || !within(&call, c.views, MOST_VIEWS + 1)) return finish(&call, NULL);
    PyObject *result = new_array(&call, "u8", (Row[]){total, -1}, &c.masks);
    if (result) run_pass(&call, cull_blocks, &c, total);
    return finish(&call, result);
}

// The faces of a light that a box is in. `lens` starts with the light's position and range.
static uint8_t faces_of(const float box[7], const float *planes, const float *lens, uint8_t faces, float widening) {
    static const uint8_t TOWARDS[] = {1, 4, 32}, AWAY[] = {2, 8, 16};
    float offsets[3], gaps[3], squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        offsets[axis] = box[axis] - lens[axis];
        gaps[axis] = greatest(fabsf(offsets[axis]) - box[4 + axis], 0);
        squared += gaps[axis] * gaps[axis];
    }
    if (!(squared <= lens[3] * lens[3])) return 0;
    for (int side = 0; side < 6; side++) {
        if (!(reach(planes + 7 * side, box, 1) >= 0)) return 0;
    }
    uint8_t found = faces == 1;
    for (int axis = 0; axis < 3; axis++) {
        float sideways = greatest(gaps[(axis + 1) % 3], gaps[(axis + 2) % 3]) / widening;
        if (box[4 + axis] + offsets[axis] >= sideways) found |= TOWARDS[axis];
        if (box[4 + axis] - offsets[axis] >= sideways) found |= AWAY[axis];
    }
    return found & faces;
}

FUNCTION(mark_casters) {
    Call call;
    uint8_t *masks, *outdated;
    const float *planes, *lenses, *boxes;
    const uint8_t *faces, *casting;
    const Row *rows, *slots;
    double widening;
    if (!begin(
            &call, args, count,
            "masks: u8[m,s]!, outdated: u8[l]!, planes: f32[l,6,7], lenses: f32[l,8], faces: u8[l], widening: float, "
            "rows: row[r], slots: row[n], casting: bool[n], boxes: f32[7,c]",
            &masks, &outdated, &planes, &lenses, &faces, &widening, &rows, &slots, &casting, &boxes)) {
        return NULL;
    }
    Row length = size_of(&call, 'n'), width = size_of(&call, 's'), capacity = size_of(&call, 'c');
    Row lights = size_of(&call, 'l') < size_of(&call, 'm') ? size_of(&call, 'l') : size_of(&call, 'm');
    release_gil(&call, length * size_of(&call, 'r'));
    for (Row i = 0, slot; i < length && within(&call, slot = slots[i], width); i++) {
        bool casts = casting[i] && within(&call, slot, capacity);
        float box[7];
        for (int part = 0; part < 7; part++) box[part] = casts ? boxes[part * capacity + slot] : 0;
        for (Row at = 0, row; at < size_of(&call, 'r') && within(&call, row = rows[at], lights); at++) {
            uint8_t found = casts ? faces_of(box, planes + 42 * row, lenses + 8 * row, faces[row], (float)widening) : 0;
            outdated[row] |= masks[row * width + slot] | found;
            masks[row * width + slot] = found;
        }
    }
    return finish_with_none(&call);
}

// Counts the pairs of a view and a slot, and stores up to `room` of them.
static Row find_casters(Call *call, const uint8_t *masks, const uint8_t *outdated, const Row *rows, Row total,
                        Row *views, Row *slots, Row room) {
    Row found = 0;
    for (Row at = 0, row; at < size_of(call, 'r'); at++) {
        if (!within(call, row = rows[at], size_of(call, 'm')) || !within(call, row, size_of(call, 'l'))) break;
        const uint8_t *own = masks + row * size_of(call, 's'), wanted = outdated[row];
        for (Row slot = 0; slot < total; slot++) {
            for (Row face = 0, bits = own[slot] & wanted; bits; face++, bits >>= 1) {
                if (bits & 1 && found < room) views[found] = at * FACES + face, slots[found] = slot;
                found += bits & 1;
            }
        }
    }
    return found;
}

FUNCTION(list_casters) {
    Call call;
    const uint8_t *masks, *outdated;
    const Row *rows;
    Row total, *views, *slots;
    if (!begin(&call, args, count, "masks: u8[m,s], outdated: u8[l], rows: row[r], total: int", &masks, &outdated,
               &rows, &total)) {
        return NULL;
    }
    if (!within(&call, total, size_of(&call, 's') + 1)) return finish(&call, NULL);
    Row shape[] = {find_casters(&call, masks, outdated, rows, total, NULL, NULL, 0), -1};
    PyObject *first = new_array(&call, "row", shape, &views), *second = new_array(&call, "row", shape, &slots);
    if (second) find_casters(&call, masks, outdated, rows, total, views, slots, shape[0]);
    return finish(&call, Py_BuildValue("(NN)", first, second));
}

PyMethodDef culling_functions[] = {ENTRY(cull_boxes), ENTRY(mark_casters), ENTRY(list_casters), {0}};
