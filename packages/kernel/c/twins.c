// Keeps the Python twins, which take odd input and lend their docstrings.
#include "values.h"

static PyObject *twins; // By name, such as "euler" or "Transform.rotate".

// Where help() looks for the documentation of what games call by that name. NULL for the rest.
static const char **doc_of(const char *name) {
    const char *member = strchr(name, '.');
    for (PyMethodDef *entry = member ? pose_methods : check_functions; entry->ml_name; entry++) {
        if (!strcmp(entry->ml_name, member ? member + 1 : name)) return &entry->ml_doc;
    }
    for (PyGetSetDef *entry = pose_properties; entry->name; entry++) {
        if (!strcmp(entry->closure, name)) return &entry->doc;
    }
    return NULL;
}

// Puts the twin's docstring after the signature, if there is one. The text is never freed.
static void lend_doc(PyObject *twin, const char **doc) {
    PyObject *own = PyObject_GetAttrString(twin, "__doc__");
    PyObject *whole = own && PyUnicode_Check(own) ? PyUnicode_FromFormat("%s%U", *doc ? *doc : "", own) : NULL;
    const char *text = whole ? PyUnicode_AsUTF8AndSize(whole, NULL) : NULL;
    if (text) *doc = text;
    Py_XDECREF(own);
}

// (name, the Python function or property)
FUNCTION(register_twin) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "register_twin() takes a name and a function.");
    const char *name = PyUnicode_AsUTF8AndSize(args[0], NULL);
    if (!name || (!twins && !(twins = PyDict_New()))) return NULL;
    const char **doc = doc_of(name);
    if (doc && !PyDict_GetItemString(twins, name)) lend_doc(args[1], doc);
    return PyErr_Occurred() || PyDict_SetItemString(twins, name, args[1]) < 0 ? NULL : Py_NewRef(Py_None);
}

PyObject *twin_of(const char *name) {
    if (PyErr_Occurred()) return NULL;
    PyObject *twin = twins ? PyDict_GetItemString(twins, name) : NULL;
    return twin ? twin : PyErr_Format(PyExc_RuntimeError, "The kernel's %s has no twin. Import ancon first.", name);
}

PyObject *call_twin(const char *name, PyObject *first, PyObject *const *args, Row count, PyObject *keywords) {
    PyObject *twin = Py_XNewRef(twin_of(name)), *result = NULL;
    PyObject *positional = twin ? PyTuple_New(count + (first != NULL)) : NULL;
    PyObject *named = positional ? PyDict_New() : NULL;
    if (named) {
        if (first) PyTuple_SetItem(positional, 0, Py_NewRef(first));
        for (Row i = 0; i < count; i++) PyTuple_SetItem(positional, i + (first != NULL), Py_NewRef(args[i]));
        for (Row i = 0; keywords && i < PyTuple_Size(keywords) && !PyErr_Occurred(); i++) {
            PyDict_SetItem(named, PyTuple_GetItem(keywords, i), args[count + i]);
        }
        if (!PyErr_Occurred()) result = PyObject_Call(twin, positional, named);
    }
    Py_XDECREF(twin);
    Py_XDECREF(positional);
    Py_XDECREF(named);
    return result;
}

PyMethodDef twin_functions[] = {ENTRY(register_twin), {0}};
