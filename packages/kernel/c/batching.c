// Sorts visible objects, and joins them into indirect draw commands and runs of those.
#include "kernel.h"

// The parts of a sort key, as in the renderer's batching.py.
enum { QUEUE_SHIFT = 61, ORDER_SHIFT = 44, STATE_SHIFT = 1, STATE_MASK = 0x7FFFFFFF, VIEW_BITS = 8 };

typedef struct {
    uint32_t indices, instances, first_index, base_vertex, first_instance;
} Command;

typedef struct {
    Call call;
    const Row *slots, *looks;
    const uint8_t *mirrored;
    const uint32_t *ranks;
    const int64_t *keys;
    const Command *commands;
    Row length;
    Keyed *items, *spare; // An item's value is its place in `slots`.
    Row *kinds;           // By that place: twice the look's number, plus 1 if it is mirrored.
} Batch;

// Objects that one command draws.
typedef struct {
    Row first, count, kind, part;
} Group;

#define TABLES "slots: row[n], looks: row[c], mirrored: bool[c]?, ranks: u32[k], keys: i64[k], commands: u32[l,5], "
#define TABLES_OF(batch) &batch.slots, &batch.looks, &batch.mirrored, &batch.ranks, &batch.keys, &batch.commands

// Gives each item its kind's rank as its key.
static bool find_kinds(Batch *batch) {
    Call *call = &batch->call;
    Row length = batch->length = size_of(call, 'n');
    if (!(batch->items = scratch(call, length, 2 * sizeof(Keyed) + sizeof(Row)))) return false;
    batch->spare = batch->items + length, batch->kinds = (Row *)(batch->spare + length);
    release_gil(call, length);
    for (Row i = 0, slot, look; i < length; i++) {
        if (!within(call, slot = batch->slots[i], size_of(call, 'c'))) return false;
        if (!within(call, look = batch->looks[slot], size_of(call, 'l'))) return false;
        Row kind = batch->kinds[i] = 2 * look + (batch->mirrored && batch->mirrored[slot]);
        if (!within(call, kind, size_of(call, 'k'))) return false;
        batch->items[i] = (Keyed){batch->ranks[kind], i};
    }
    return true;
}

// One for each stretch of the sorted items with the same kind and key.
static Group *find_groups(Batch *batch, Row *count) {
    Group *groups = scratch(&batch->call, batch->length, sizeof(Group));
    *count = 0;
    for (Row i = 0; groups && i < batch->length; i++) {
        Row kind = batch->kinds[batch->items[i].value];
        if (!i || kind != groups[*count - 1].kind || batch->items[i].key != batch->items[i - 1].key) {
            groups[(*count)++] = (Group){i, 0, kind, 0};
        }
        groups[*count - 1].count++;
    }
    return groups;
}

static bool add_run(PyObject *runs, Row part, int64_t key, Row first, Row count) {
    PyObject *number = PyLong_FromSsize_t(part), *list = number ? Py_XNewRef(PyDict_GetItem(runs, number)) : NULL;
    if (number && !list && (list = PyList_New(0)) && PyDict_SetItem(runs, number, list) < 0) Py_CLEAR(list);
    PyObject *run =
        list ? Py_BuildValue("(LLnn)", (long long)(key >> STATE_SHIFT & STATE_MASK), (long long)(key & 1), first, count)
             : NULL;
    bool added = run && PyList_Append(list, run) == 0;
    Py_XDECREF(number);
    Py_XDECREF(list);
    Py_XDECREF(run);
    return added;
}

// The slots in drawing order, which are the very array that was given if it is in order; the commands; the runs.
static PyObject *results(Batch *batch, PyObject *given_slots, const Group *groups, Row count) {
    Call *call = &batch->call;
    if (!groups) return finish(call, NULL);
    bool in_order = true;
    for (Row i = 0; i < batch->length; i++) in_order &= batch->items[i].value == i;
    Row *sorted;
    Command *commands;
    PyObject *command_array = new_array(call, "u32", (Row[]){count, 5, -1}, &commands);
    PyObject *slots = in_order ? Py_NewRef(given_slots) : new_array(call, "row", (Row[]){batch->length, -1}, &sorted);
    PyObject *runs = command_array && slots ? PyDict_New() : NULL;
    for (Row i = 0; runs && !in_order && i < batch->length; i++) sorted[i] = batch->slots[batch->items[i].value];
    for (Row i = 0, first = 0; runs && i < count; i++) {
        const Group *group = &groups[i];
        commands[i] = batch->commands[group->kind / 2];
        commands[i].instances = (uint32_t)group->count, commands[i].first_instance = (uint32_t)group->first;
        if (i + 1 < count && group[1].part == group->part && batch->keys[group[1].kind] == batch->keys[group->kind]) {
            continue;
        }
        if (!add_run(runs, group->part, batch->keys[group->kind], first, i + 1 - first)) Py_CLEAR(runs);
        first = i + 1;
    }
    return finish(call, Py_BuildValue("(NNN)", slots, command_array, runs));
}

FUNCTION(batch_for_view) {
    Batch batch;
    const float *boxes, *plane;
    if (!begin(&batch.call, args, count, TABLES "boxes: f32[7,c], depth_plane: f32[4]", TABLES_OF(batch), &boxes,
               &plane)) {
        return NULL;
    }
    if (!find_kinds(&batch)) return finish(&batch.call, NULL);
    sort_by_key(batch.items, batch.spare, batch.length);
    Row opaque = batch.length, step = size_of(&batch.call, 'c');
    for (Row slot; opaque && batch.keys[batch.kinds[batch.items[opaque - 1].value]] >> QUEUE_SHIFT; opaque--) {
        Keyed *item = &batch.items[opaque - 1];
        if (!within(&batch.call, slot = batch.slots[item->value], step)) return finish(&batch.call, NULL);
        float depth =
            plane[0] * boxes[slot] + plane[1] * boxes[step + slot] + plane[2] * boxes[2 * step + slot] + plane[3];
        item->key = (uint64_t)batch.keys[batch.kinds[item->value]] >> ORDER_SHIFT << 32 | ordered_bits(0 - depth);
    }
    sort_by_key(batch.items + opaque, batch.spare, batch.length - opaque);
    for (Row i = opaque; i < batch.length; i++) batch.items[i].key = 0; // Only a change of kind parts these.
    Row group_count;
    Group *groups = find_groups(&batch, &group_count);
    for (Row i = 0; i < group_count; i++) groups[i].part = (Row)(batch.keys[groups[i].kind] >> QUEUE_SHIFT);
    return results(&batch, args[0], groups, group_count);
}

FUNCTION(batch_for_views) {
    Batch batch;
    const Row *views;
    if (!begin(&batch.call, args, count, TABLES "views: row[n]", TABLES_OF(batch), &views)) return NULL;
    if (!find_kinds(&batch)) return finish(&batch.call, NULL);
    for (Row i = 0; i < batch.length; i++) batch.items[i].key |= (uint64_t)views[i] << 32;
    sort_by_key(batch.items, batch.spare, batch.length);
    Row group_count;
    Group *groups = find_groups(&batch, &group_count);
    for (Row i = 0; i < group_count; i++) groups[i].part = (Row)(batch.items[groups[i].first].key >> 32);
    return results(&batch, args[0], groups, group_count);
}

FUNCTION(batch_for_masks) {
    Batch batch;
    const uint8_t *masks;
    if (!begin(&batch.call, args, count, TABLES "masks: u8[n]", TABLES_OF(batch), &masks)) return NULL;
    if (!find_kinds(&batch)) return finish(&batch.call, NULL);
    for (Row i = 0; i < batch.length; i++) batch.items[i].key = batch.items[i].key << VIEW_BITS | masks[i];
    sort_by_key(batch.items, batch.spare, batch.length);
    Row shared_count, group_count = 0;
    Group *shared = find_groups(&batch, &shared_count);
    Group *groups = shared ? scratch(&batch.call, shared_count, VIEW_BITS * sizeof(Group)) : NULL;
    for (Row view = 0; groups && view < VIEW_BITS; view++) {
        for (Row i = 0; i < shared_count; i++) {
            if (!(batch.items[shared[i].first].key >> view & 1)) continue;
            groups[group_count] = shared[i];
            groups[group_count++].part = view;
        }
    }
    return results(&batch, args[0], groups, group_count);
}

PyMethodDef batching_functions[] = {ENTRY(batch_for_view), ENTRY(batch_for_views), ENTRY(batch_for_masks), {0}};
