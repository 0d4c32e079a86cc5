// Reads and makes Python's numbers and PyGLM's values.
#include "values.h"

#include <float.h>

PyTypeObject *vec3_type, *frozen_vec3_type, *quat_type, *frozen_quat_type;
Row floats_offset;

bool read_number(PyObject *object, double *number) {
    if (PyFloat_CheckExact(object)) *number = PyFloat_AsDouble(object);
    else if (PyLong_CheckExact(object)) {
        int overflow;
        *number = (double)PyLong_AsLongLongAndOverflow(object, &overflow);
        if (overflow) return false;
    } else return false;
    return fabs(*number) <= FLT_MAX;
}

bool read_vec3(PyObject *object, Vec3 *vector) {
    if (Py_TYPE(object) == vec3_type || Py_TYPE(object) == frozen_vec3_type) {
        memcpy(vector, (char *)object + floats_offset, sizeof *vector);
        return dot(*vector, *vector) <= FLT_MAX;
    }
    if (!PyTuple_CheckExact(object) || PyTuple_Size(object) != 3) return false;
    double parts[3];
    for (Row i = 0; i < 3; i++) {
        if (!read_number(PyTuple_GetItem(object, i), &parts[i])) return false;
    }
    *vector = (Vec3){(float)parts[0], (float)parts[1], (float)parts[2]};
    return true;
}

bool read_scale(PyObject *object, Vec3 *scale) {
    double factor;
    if (!read_number(object, &factor)) return read_vec3(object, scale);
    *scale = (Vec3){(float)factor, (float)factor, (float)factor};
    return true;
}

bool read_unit_quat(PyObject *object, Quat *rotation) {
    if (Py_TYPE(object) != quat_type && Py_TYPE(object) != frozen_quat_type) return false;
    memcpy(rotation, (char *)object + floats_offset, sizeof *rotation);
    return fabsf(quat_dot(*rotation, *rotation) - 1) < UNIT_TOLERANCE * 0.9f; // At the very edge, Python decides.
}

static PyObject *new_value(PyTypeObject *type, const void *floats, size_t size) {
    PyObject *object = PyType_GenericAlloc(type, 0);
    if (object) memcpy((char *)object + floats_offset, floats, size);
    return object;
}

PyObject *new_vec3(PyTypeObject *type, Vec3 vector) {
    return new_value(type, &vector, sizeof vector);
}

PyObject *new_quat(PyTypeObject *type, Quat rotation) {
    return new_value(type, &rotation, sizeof rotation);
}

// Where an object holds the floats 1, 2, 3 and perhaps 4, if all else in it is zero; or -1.
static Row offset_in(PyObject *sample, Row parts) {
    static const float floats[] = {1, 2, 3, 4};
    PyObject *basic_size = PyObject_GetAttrString((PyObject *)Py_TYPE(sample), "__basicsize__");
    Row size = basic_size ? PyLong_AsSsize_t(basic_size) : -1, bytes = parts * (Row)sizeof(float), found = -1;
    Py_XDECREF(basic_size);
    for (Row at = sizeof(PyObject); at + (Row)sizeof(float) <= size; at += (Row)sizeof(float)) {
        const char *here = (const char *)sample + at;
        if (found < 0 && at + bytes <= size && !memcmp(here, floats, (size_t)bytes)) {
            found = at;
            at += bytes - (Row)sizeof(float);
        } else if (memcmp(here, "\0\0\0", sizeof(float))) return -1;
    }
    return found;
}

// (vec3(1, 2, 3), a frozen one, quat(1, 2, 3, 4), a frozen one): whether their layout is one that the kernel can use.
FUNCTION(learn_values) {
    if (count != 4) return PyErr_Format(PyExc_TypeError, "learn_values() takes two vectors and two quaternions.");
    Row offset = offset_in(args[0], 3);
    for (Row i = 1; i < 4 && offset >= 0; i++) {
        if (offset_in(args[i], i < 2 ? 3 : 4) != offset) offset = -1;
    }
    if (PyErr_Occurred()) return NULL;
    PyTypeObject **types[] = {&vec3_type, &frozen_vec3_type, &quat_type, &frozen_quat_type};
    for (Row i = 0; i < 4 && offset >= 0; i++) *types[i] = (PyTypeObject *)Py_NewRef((PyObject *)Py_TYPE(args[i]));
    if (offset >= 0) floats_offset = offset;
    return PyBool_FromLong(offset >= 0);
}

PyMethodDef value_functions[] = {ENTRY(learn_values), {0}};
