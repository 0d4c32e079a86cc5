// The module `ancon_kernel._native`.
#include "kernel.h"

// Raise it when Store, Pose or the way of learning changes. A function that changes takes a new name instead.
enum { INTERFACE = 1 };

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT, .m_name = "ancon_kernel._native", .m_size = -1};
    PyMethodDef *tables[] = {animation_functions, avoidance_functions, batching_functions, body_functions,
                             bound_functions,     call_functions,      check_functions,    culling_functions,
                             following_functions, hierarchy_functions, light_functions,    navmesh_functions,
                             particle_functions,  path_functions,      thread_functions,   timing_functions,
                             twin_functions,      value_functions};
    PyObject *module = PyModule_Create(&definition);
    bool fine = module && PyModule_AddIntConstant(module, "INTERFACE", INTERFACE) == 0 && add_transform_types(module);
    for (size_t i = 0; fine && i < sizeof tables / sizeof *tables; i++)
        fine = PyModule_AddFunctions(module, tables[i]) == 0;
    if (!fine) Py_CLEAR(module);
    return module;
}
