// Takes a function's arguments, checks them, and gives everything back at the end.
#include "kernel.h"

#include <stdarg.h>

enum { LONG_PASS = 4096 }; // Rows. A shorter pass is over before another thread could use the time.

typedef struct {
    const char *name, *numpy_name, *formats;
    Row size;
} ItemType;

static const ItemType ITEM_TYPES[] = {
    {"f32", "float32", "f", 4}, {"row", "intp", "ilqn", sizeof(Row)}, {"u8", "uint8", "B", 1},
    {"bool", "bool", "?", 1},   {"u32", "uint32", "IL", 4},           {"i64", "int64", "lq", 8},
    {"f64", "float64", "d", 8},
};

static const ItemType *item_type(const char *name) {
    const ItemType *type = ITEM_TYPES;
    while (type->name[0] != name[0] || type->name[1] != name[1]) type++;
    return type;
}

static bool refuse(PyObject *error, const char *parameter, const char *fault) {
    char words[64] = {0};
    size_t length = strcspn(parameter, "]") + 1;
    memcpy(words, parameter, length < sizeof words ? length : sizeof words - 1);
    PyErr_Format(error, "The kernel's argument '%s' %s.", words, fault);
    return false;
}

static bool has_items_of(const Py_buffer *view, const ItemType *type) {
    const char *format = view->format ? view->format : "B";
    if (*format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>')) format++; // This machine's order of bytes.
    return format[0] && !format[1] && strchr(type->formats, format[0]) && view->itemsize == type->size;
}

static bool is_contiguous_and_aligned(const Py_buffer *view) {
    return !view->len || ((uintptr_t)view->buf % (uintptr_t)view->itemsize == 0 && PyBuffer_IsContiguous(view, 'C'));
}

// `shape` is the text after the opening bracket.
static bool has_shape(Call *call, const Py_buffer *view, const char *shape) {
    for (int axis = 0; axis < view->ndim; axis++) {
        Row wanted = 0;
        if (*shape >= 'a') {
            Row *size = &call->sizes[*shape++ - 'a'];
            wanted = *size < 0 ? *size = view->shape[axis] : *size;
        }
        while (*shape >= '0' && *shape <= '9') wanted = 10 * wanted + *shape++ - '0';
        if (wanted != view->shape[axis]) return false;
        if (*shape++ == ']') return axis == view->ndim - 1;
    }
    return false;
}

static bool take_array(Call *call, PyObject *object, const char *parameter, const char *type, void *out) {
    const char *shape = strchr(type, '[') + 1, *marks = strchr(shape, ']') + 1;
    bool writable = false, optional = false, strided = false;
    for (; *marks && *marks != ','; marks++) {
        writable |= *marks == '!', optional |= *marks == '?', strided |= *marks == '~';
    }
    if (optional && object == Py_None) {
        memset(out, 0, strided ? sizeof(Strided) : sizeof(void *));
        return true;
    }
    Py_buffer *view = &call->views[call->view_count];
    if (PyObject_GetBuffer(object, view, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) < 0) return false;
    call->view_count++;
    if (!has_items_of(view, item_type(type))) return refuse(PyExc_TypeError, parameter, "has items of another type");
    if (!has_shape(call, view, shape)) return refuse(PyExc_ValueError, parameter, "has another shape");
    if (!view->strides) return refuse(PyExc_TypeError, parameter, "is not a NumPy array");
    void *data = view->buf;
    if (!strided && !is_contiguous_and_aligned(view)) {
        if (writable) return refuse(PyExc_ValueError, parameter, "must be contiguous and aligned");
        if (!(data = scratch(call, view->len, 1)) || PyBuffer_ToContiguous(data, view, view->len, 'C') < 0)
            return false;
    }
    if (strided) *(Strided *)out = (Strided){data, view->strides[0], view->strides[1]};
    else memcpy(out, &data, sizeof data);
    return true;
}

static bool take(Call *call, PyObject *object, const char *parameter, void *out) {
    const char *type = strchr(parameter, ':') + 2;
    if (type[0] == 'i' && type[1] == 'n') *(Row *)out = PyNumber_AsSsize_t(object, PyExc_OverflowError);
    else if (type[0] == 'f' && type[1] == 'l') *(double *)out = PyFloat_AsDouble(object);
    else return take_array(call, object, parameter, type, out);
    return !PyErr_Occurred();
}

bool begin(Call *call, PyObject *const *args, Row count, const char *signature, ...) {
    call->view_count = call->scratch_count = 0;
    call->thread = NULL;
    call->bad_index = call->no_memory = false;
    memset(call->sizes, -1, sizeof call->sizes);
    va_list outs;
    va_start(outs, signature);
    const char *parameter = signature;
    Row taken = 0;
    for (; parameter && taken < count && take(call, args[taken], parameter, va_arg(outs, void *)); taken++) {
        parameter = strstr(parameter, ", ");
        if (parameter) parameter += 2;
    }
    va_end(outs);
    if (!parameter && taken == count) return true;
    if (!PyErr_Occurred()) PyErr_Format(PyExc_TypeError, "This function of the kernel takes (%s).", signature);
    finish(call, NULL);
    return false;
}

void release_gil(Call *call, Row work) {
    if (work >= LONG_PASS && !call->thread) call->thread = PyEval_SaveThread();
}

void regain_gil(Call *call) {
    if (call->thread) PyEval_RestoreThread(call->thread);
    call->thread = NULL;
}

void *scratch(Call *call, Row items, size_t item_size) {
    void *memory = (size_t)items < PY_SSIZE_T_MAX / item_size ? malloc((size_t)items * item_size + 1) : NULL;
    if (memory) call->scratches[call->scratch_count++] = memory;
    else call->no_memory = true;
    return memory;
}

PyObject *new_array(Call *call, const char *type, const Row *shape, void *data) {
    static PyObject *empty, *dtypes[sizeof ITEM_TYPES / sizeof *ITEM_TYPES];
    regain_gil(call);
    if (PyErr_Occurred()) return NULL;
    const ItemType *item = item_type(type);
    PyObject **dtype = &dtypes[item - ITEM_TYPES];
    if (!*dtype) {
        PyObject *numpy = PyImport_ImportModule("numpy");
        if (numpy && !empty) empty = PyObject_GetAttrString(numpy, "empty");
        if (numpy && empty) *dtype = PyObject_CallMethod(numpy, "dtype", "s", item->numpy_name);
        Py_XDECREF(numpy);
        if (!*dtype) return NULL;
    }
    Row axes = 0;
    while (shape[axes] >= 0) axes++;
    PyObject *sizes = PyTuple_New(axes);
    for (Row axis = 0; sizes && axis < axes; axis++) PyTuple_SetItem(sizes, axis, PyLong_FromSsize_t(shape[axis]));
    PyObject *array = sizes && !PyErr_Occurred() ? PyObject_CallFunctionObjArgs(empty, sizes, *dtype, NULL) : NULL;
    Py_XDECREF(sizes);
    Py_buffer *view = &call->views[call->view_count];
    if (!array || PyObject_GetBuffer(array, view, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(array);
        return NULL;
    }
    call->view_count++;
    memcpy(data, &view->buf, sizeof(void *));
    return array;
}

PyObject *finish(Call *call, PyObject *result) {
    regain_gil(call);
    while (call->view_count) PyBuffer_Release(&call->views[--call->view_count]);
    while (call->scratch_count) free(call->scratches[--call->scratch_count]);
    if (call->no_memory) PyErr_NoMemory();
    else if (call->bad_index) PyErr_SetString(PyExc_IndexError, "The kernel was given an index that is out of range.");
    else if (!PyErr_Occurred()) return result;
    Py_XDECREF(result);
    return NULL;
}

PyObject *finish_with_none(Call *call) {
    regain_gil(call);
    return finish(call, Py_NewRef(Py_None));
}
