// Python's numbers and PyGLM's values, and the way back to Python for whatever else a caller gives.
#pragma once

#include "kernel.h"
#include "maths.h"

// The types that `learn_values` was shown, which are NULL until then, and where their floats lie in an object.
extern PyTypeObject *vec3_type, *frozen_vec3_type, *quat_type, *frozen_quat_type;
extern Row floats_offset;

// Each is false, with no error set, unless the object is plainly such a value and finite.
bool read_number(PyObject *object, double *number);
bool read_vec3(PyObject *object, Vec3 *vector);
bool read_scale(PyObject *object, Vec3 *scale);
bool read_unit_quat(PyObject *object, Quat *rotation);

PyObject *new_vec3(PyTypeObject *type, Vec3 vector);
PyObject *new_quat(PyTypeObject *type, Quat rotation);

// The Python function or property that was registered under `name`, borrowed; or NULL with an error set.
// An error that is set already stands.
PyObject *twin_of(const char *name);

// Calls it with `first`, unless that is NULL, and the arguments. It converts them, or words the error.
PyObject *call_twin(const char *name, PyObject *first, PyObject *const *args, Row count, PyObject *keywords);

extern PyMethodDef pose_methods[];
extern PyGetSetDef pose_properties[];

static inline bool is_word(PyObject *object, const char *word) {
    return PyUnicode_CheckExact(object) && PyUnicode_CompareWithASCIIString(object, word) == 0;
}
