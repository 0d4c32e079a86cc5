// The bases of ancon's `Columns` and `Transform`: one entity's pose, read and written with no Python in between.
#include "values.h"

#include <float.h>
#include <structmember.h>

enum { NEAREST = 16 }; // As in ancon's ancestry.py.

typedef struct {
    PyObject base;
    Call arrays;
    Vec3 *positions, *scales;
    Quat *rotations;
    Row *parents, capacity;
    uint8_t *dirty;
} Store;

typedef struct {
    PyObject base;
    PyObject *columns;
    Row row;
} Pose;

// Ancon swaps the class of a transform that was freed, and of columns with deferred writes.
static PyTypeObject *store_base, *pose_base, *usual_store, *usual_pose;

static void free_object(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

// Store

static void store_dealloc(PyObject *self) {
    Call *arrays = &((Store *)self)->arrays;
    while (arrays->view_count) PyBuffer_Release(&arrays->views[--arrays->view_count]);
    free_object(self);
}

static PyObject *store_bind(PyObject *self, PyObject *const *args, Row count) {
    Store *store = (Store *)self;
    store->capacity = 0;
    finish(&store->arrays, NULL);
    if (!begin(&store->arrays, args, count,
               "positions: f32[n,3]!, rotations: f32[n,4]!, scales: f32[n,3]!, parents: row[n]!, dirty: bool[n]!",
               &store->positions, &store->rotations, &store->scales, &store->parents, &store->dirty)) {
        return NULL;
    }
    store->capacity = size_of(&store->arrays, 'n');
    return Py_NewRef(Py_None);
}

// Pose

static inline bool is_usual(PyObject *self) {
    PyObject *columns = ((Pose *)self)->columns;
    return Py_TYPE(self) == usual_pose && columns && Py_TYPE(columns) == usual_store;
}

// Reading any attribute of the columns does it. Leaving the call to the twin would too, but a twin's last bits may
// differ, and a replay must not depend on whether writes happened to be waiting.
static bool do_deferred_writes(PyObject *self) {
    PyObject *columns = Py_TYPE(self) == usual_pose ? Py_XNewRef(((Pose *)self)->columns) : NULL;
    PyObject *capacity = columns ? PyObject_GetAttrString(columns, "capacity") : NULL;
    Py_XDECREF(columns);
    Py_XDECREF(capacity);
    return capacity != NULL;
}

// NULL if the twin must see to it, or if a deferred write raised.
static inline Store *store_of(PyObject *self) {
    if (!is_usual(self) && !(do_deferred_writes(self) && is_usual(self))) return NULL;
    Pose *pose = (Pose *)self;
    Store *store = (Store *)pose->columns;
    return (size_t)pose->row < (size_t)store->capacity ? store : NULL;
}

static Row row_of(PyObject *self) {
    return ((Pose *)self)->row;
}

// The rows above `row`, nearest first. Returns how many, or -1 if Python's cache of long chains must serve.
static int ancestors_of(const Store *store, Row row, Row ancestors[NEAREST]) {
    for (int depth = 0; store && depth < NEAREST; depth++) {
        row = ancestors[depth] = store->parents[row];
        if (row == ROOT) return depth;
        if ((size_t)row >= (size_t)store->capacity) break;
    }
    return -1;
}

static PyObject *get_by_twin(PyObject *self, const char *name) {
    PyObject *property = twin_of(name);
    return property ? PyObject_CallMethod(property, "__get__", "(O)", self) : NULL;
}

static int set_by_twin(PyObject *self, PyObject *value, void *name) {
    PyObject *property = twin_of(name), *result = NULL;
    if (property && value) result = PyObject_CallMethod(property, "__set__", "(OO)", self, value);
    else if (property) result = PyObject_CallMethod(property, "__delete__", "(O)", self);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

#define ACCESSORS(part, Type, read, make, frozen_type) \
    static PyObject *get_##part(PyObject *self, void *name) { \
        Store *store = store_of(self); \
        return store ? make(frozen_type, store->part##s[row_of(self)]) : get_by_twin(self, name); \
    } \
    static int set_##part(PyObject *self, PyObject *value, void *name) { \
        Store *store = store_of(self); \
        Type checked; \
        if (!store || !value || !read(value, &checked)) return set_by_twin(self, value, name); \
        store->part##s[row_of(self)] = checked, store->dirty[row_of(self)] = WRITTEN; \
        return 0; \
    }

ACCESSORS(position, Vec3, read_vec3, new_vec3, frozen_vec3_type)
ACCESSORS(rotation, Quat, read_unit_quat, new_quat, frozen_quat_type)
ACCESSORS(scale, Vec3, read_scale, new_vec3, frozen_vec3_type)

static PyObject *get_world_position(PyObject *self, void *name) {
    Store *store = store_of(self);
    Row ancestors[NEAREST];
    int depth = ancestors_of(store, row_of(self), ancestors);
    if (depth < 0) return get_by_twin(self, name);
    Vec3 point = store->positions[row_of(self)];
    for (int i = 0; i < depth; i++) {
        Vec3 scale = store->scales[ancestors[i]], stretched = {scale.x * point.x, scale.y * point.y, scale.z * point.z};
        point = plus(store->positions[ancestors[i]], rotated(store->rotations[ancestors[i]], stretched));
    }
    return new_vec3(frozen_vec3_type, point);
}

static int set_world_position(PyObject *self, PyObject *value, void *name) {
    Store *store = store_of(self);
    return store && store->parents[row_of(self)] == ROOT ? set_position(self, value, name)
                                                         : set_by_twin(self, value, name);
}

static bool find_world_rotation(PyObject *self, Quat *rotation) {
    Store *store = store_of(self);
    Row ancestors[NEAREST];
    int depth = ancestors_of(store, row_of(self), ancestors);
    if (depth < 0) return false;
    *rotation = store->rotations[row_of(self)];
    for (int i = 0; i < depth; i++) {
        *rotation =
            normalised(product(store->rotations[ancestors[i]], mirrored(*rotation, store->scales[ancestors[i]])));
    }
    return true;
}

static PyObject *get_world_rotation(PyObject *self, void *name) {
    Quat rotation;
    return find_world_rotation(self, &rotation) ? new_quat(frozen_quat_type, rotation) : get_by_twin(self, name);
}

static int set_world_rotation(PyObject *self, PyObject *value, void *name) {
    Store *store = store_of(self);
    Row ancestors[NEAREST];
    Quat rotation;
    int depth = ancestors_of(store, row_of(self), ancestors);
    if (depth < 0 || !value || !read_unit_quat(value, &rotation)) return set_by_twin(self, value, name);
    while (depth--) {
        Row above = ancestors[depth];
        rotation = mirrored(product(conjugate(store->rotations[above]), rotation), store->scales[above]);
    }
    store->rotations[row_of(self)] = renormalised(rotation, UNIT_TOLERANCE), store->dirty[row_of(self)] = WRITTEN;
    return 0;
}

#define AXIS(axis, x, y, z) \
    static PyObject *get_##axis(PyObject *self, void *name) { \
        Quat rotation; \
        if (!find_world_rotation(self, &rotation)) return get_by_twin(self, name); \
        return new_vec3(frozen_vec3_type, rotated(rotation, (Vec3){x, y, z})); \
    }

AXIS(forward, 0, 0, -1)
AXIS(right, 1, 0, 0)
AXIS(up, 0, 1, 0)

typedef enum { OTHER_SPACE, PARENT_SPACE, OWN_SPACE } Space;

// The last argument of a method that takes `required` others.
static Space space_of(PyObject *const *args, Row count, PyObject *keywords, Row required) {
    if (count == required && !keywords) return PARENT_SPACE;
    bool given =
        keywords ? count == required && PyTuple_Size(keywords) == 1 && is_word(PyTuple_GetItem(keywords, 0), "space")
                 : count == required + 1;
    if (given && is_word(args[required], "self")) return OWN_SPACE;
    return given && is_word(args[required], "parent") ? PARENT_SPACE : OTHER_SPACE;
}

static PyObject *translate(PyObject *self, PyObject *const *args, Row count, PyObject *keywords) {
    Store *store = store_of(self);
    Space space = space_of(args, count, keywords, 1);
    Vec3 offset;
    if (store && space && read_vec3(args[0], &offset)) {
        Row row = row_of(self);
        Vec3 moved = plus(store->positions[row], space == OWN_SPACE ? rotated(store->rotations[row], offset) : offset);
        if (dot(moved, moved) <= FLT_MAX) {
            store->positions[row] = moved, store->dirty[row] = WRITTEN;
            return Py_NewRef(Py_None);
        }
    }
    return call_twin("Transform.translate", self, args, count, keywords);
}

static PyObject *rotate(PyObject *self, PyObject *const *args, Row count, PyObject *keywords) {
    Store *store = store_of(self);
    Space space = space_of(args, count, keywords, 2);
    Vec3 axis;
    double degrees;
    if (store && space && read_vec3(args[0], &axis) && read_number(args[1], &degrees)) {
        float squared = dot(axis, axis);
        if (squared > 1e-30f && squared <= FLT_MAX) {
            Quat *rotation = &store->rotations[row_of(self)];
            Quat turn = about(squared == 1 ? axis : scaled(axis, 1 / sqrtf(squared)), (float)(degrees * RADIANS));
            Quat turned = space == OWN_SPACE ? product(*rotation, turn) : product(turn, *rotation);
            *rotation = renormalised(turned, UNIT_TOLERANCE / 2), store->dirty[row_of(self)] = WRITTEN;
            return Py_NewRef(Py_None);
        }
    }
    return call_twin("Transform.rotate", self, args, count, keywords);
}

static int pose_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((Pose *)self)->columns);
    return 0;
}

static int pose_clear(PyObject *self) {
    Py_CLEAR(((Pose *)self)->columns);
    return 0;
}

static void pose_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    pose_clear(self);
    free_object(self);
}

// The types

#define PROPERTY(name, get, set) {#name, get, set, NULL, "Transform." #name}

PyGetSetDef pose_properties[] = {
    PROPERTY(position, get_position, set_position),
    PROPERTY(rotation, get_rotation, set_rotation),
    PROPERTY(scale, get_scale, set_scale),
    PROPERTY(world_position, get_world_position, set_world_position),
    PROPERTY(world_rotation, get_world_rotation, set_world_rotation),
    PROPERTY(forward, get_forward, set_by_twin),
    PROPERTY(right, get_right, set_by_twin),
    PROPERTY(up, get_up, set_by_twin),
    {0},
};
static PyMemberDef pose_members[] = {
    {"_columns", T_OBJECT_EX, offsetof(Pose, columns), 0, NULL},
    {"_row", T_PYSSIZET, offsetof(Pose, row), 0, NULL},
    {0},
};
PyMethodDef pose_methods[] = {
    KEYWORD_ENTRY("translate", translate, "($self, offset, space='parent')"),
    KEYWORD_ENTRY("rotate", rotate, "($self, axis, degrees, space='parent')"),
    {0},
};
static PyMethodDef store_methods[] = {{"bind", (PyCFunction)(void (*)(void))store_bind, METH_FASTCALL, NULL}, {0}};

// (a subclass of Store, a subclass of Pose): the classes that need no Python.
FUNCTION(learn_classes) {
    bool fit = count == 2 && PyType_Check(args[0]) && PyType_IsSubtype((PyTypeObject *)args[0], store_base) &&
               PyType_Check(args[1]) && PyType_IsSubtype((PyTypeObject *)args[1], pose_base);
    if (!fit) return PyErr_Format(PyExc_TypeError, "learn_classes() takes a subclass of Store and one of Pose.");
    if (!vec3_type) return PyErr_Format(PyExc_RuntimeError, "Call learn_values() before learn_classes().");
    usual_store = (PyTypeObject *)Py_NewRef(args[0]), usual_pose = (PyTypeObject *)Py_NewRef(args[1]);
    return Py_NewRef(Py_None);
}

bool add_transform_types(PyObject *module) {
    static PyMethodDef functions[] = {ENTRY(learn_classes), {0}};
    PyType_Slot store_slots[] = {{Py_tp_dealloc, (void *)store_dealloc}, {Py_tp_methods, store_methods}, {0}};
    PyType_Slot pose_slots[] = {
        {Py_tp_dealloc, (void *)pose_dealloc},
        {Py_tp_traverse, (void *)pose_traverse},
        {Py_tp_clear, (void *)pose_clear},
        {Py_tp_getset, pose_properties},
        {Py_tp_members, pose_members},
        {Py_tp_methods, pose_methods},
        {0},
    };
    PyType_Spec store = {"ancon_kernel._native.Store", sizeof(Store), 0, Py_TPFLAGS_BASETYPE, store_slots};
    PyType_Spec pose = {"ancon_kernel._native.Pose", sizeof(Pose), 0, Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                        pose_slots};
    return (store_base = (PyTypeObject *)PyType_FromSpec(&store)) && PyModule_AddType(module, store_base) == 0 &&
           (pose_base = (PyTypeObject *)PyType_FromSpec(&pose)) && PyModule_AddType(module, pose_base) == 0 &&
           PyModule_AddFunctions(module, functions) == 0;
}
