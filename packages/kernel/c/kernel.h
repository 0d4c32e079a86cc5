// What every file of the kernel shares: how a function takes its arguments, and how it fails.
#pragma once

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef Py_ssize_t Row;

enum { ROOT = 0, WRITTEN = 1 }; // As in ancon's columns.py.

// A function of the module, and its entry in a table of them.
#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *const *args, Row count)
#define ENTRY(name) {#name, (PyCFunction)(void (*)(void))name, METH_FASTCALL, NULL}
#define KEYWORD_ENTRY(name, function, signature) \
    {name, (PyCFunction)(void (*)(void))function, METH_FASTCALL | METH_KEYWORDS, name signature "\n--\n\n"}

// A (rows, width) array of floats with any strides, such as some columns of another.
typedef struct {
    const char *data;
    Row row_step, item_step;
} Strided;

static inline float strided_at(Strided array, Row row, Row item) {
    float value; // It may be unaligned, as in a packed record.
    memcpy(&value, array.data + row * array.row_step + item * array.item_step, sizeof value);
    return value;
}

enum { MOST_ARRAYS = 16, MOST_SCRATCHES = MOST_ARRAYS + 4 };

// One call from Python. It holds the arrays, so that their memory stays put, until `finish`.
typedef struct {
    Py_buffer views[MOST_ARRAYS];
    void *scratches[MOST_SCRATCHES];
    int view_count, scratch_count;
    Row sizes[26];
    PyThreadState *thread;
    bool bad_index, no_memory;
} Call;

// Checks `args` against `signature`, and stores each where the matching pointer says. On false, an error is set.
//
// A signature is a list such as "rows: row[n], out: f32[n,4,4]!, version: int". The scalars are int, which gives a
// Row, and float, which gives a double. An array has items of f32, f64, u8, u32, i64, row or bool, and gives a pointer
// to its first item. A letter in a shape stands for the same size wherever it appears. After the shape, ! means that
// it is written to, ? that None gives NULL, and ~ that it gives a Strided. An array that is not contiguous and
// aligned is refused if it is written to, and copied if it is only read.
bool begin(Call *call, PyObject *const *args, Row count, const char *signature, ...);

static inline Row size_of(const Call *call, char letter) {
    return call->sizes[letter - 'a'];
}

// Whether `index` is below `size`. If not, `finish` raises IndexError. Check each index as it is read, and not
// beforehand: another thread, or an output that overlaps it, could change it in between.
static inline bool within(Call *call, Row index, Row size) {
    if ((size_t)index < (size_t)size) return true;
    call->bad_index = true;
    return false;
}

// Lets other threads run if there is much `work`, counted in rows. Until `regain_gil`, no Python may be touched.
void release_gil(Call *call, Row work);
void regain_gil(Call *call);

// Does the rows from `start` to `end`. Its `call` serves only for `within`.
typedef bool (*Pass)(Call *call, const void *data, Row start, Row end);

// Does `length` rows, each independent of the rest. If they are many, it releases the GIL and uses several threads.
// Returns whether any part of the pass returned true.
bool run_pass(Call *call, Pass pass, const void *data, Row length);

// Memory that lasts until `finish`. On NULL, that raises MemoryError.
void *scratch(Call *call, Row items, size_t item_size);

// A new NumPy array of a type in the signatures' words, or NULL with an error set. `shape` ends with -1.
PyObject *new_array(Call *call, const char *type, const Row *shape, void *data);

// Ends the call, and gives `result`, whose reference it takes; or NULL if anything failed.
PyObject *finish(Call *call, PyObject *result);
PyObject *finish_with_none(Call *call);

// Sorting

typedef struct {
    uint64_t key;
    Row value;
} Keyed;

// Stable. `spare` has room for as many.
void sort_by_key(Keyed *items, Keyed *spare, Row count);

// An integer that is in the order of the floats.
static inline uint32_t ordered_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 0x80000000u;
}

// The module

extern PyMethodDef animation_functions[], avoidance_functions[], batching_functions[], body_functions[],
    bound_functions[], call_functions[], check_functions[], culling_functions[], following_functions[],
    hierarchy_functions[], light_functions[], navmesh_functions[], particle_functions[], path_functions[],
    thread_functions[], timing_functions[], twin_functions[], value_functions[];

bool add_transform_types(PyObject *module);
