// The checks that scripts call most, and `euler`. Each takes only what is plainly right, and passes on the rest.
#include "values.h"

#define WITH_KEYWORDS(name) \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *const *args, Row count, PyObject *keywords)

static bool keeps_limit(double number, PyObject *keyword, PyObject *given) {
    double limit;
    if (!read_number(given, &limit)) return false;
    if (is_word(keyword, "least")) return number >= limit;
    if (is_word(keyword, "above")) return number > limit;
    return is_word(keyword, "most") && number <= limit;
}

WITH_KEYWORDS(check_number) {
    double number = 0;
    bool fine = count == 2 && read_number(args[0], &number);
    for (Row i = 0; fine && keywords && i < PyTuple_Size(keywords); i++) {
        fine = keeps_limit(number, PyTuple_GetItem(keywords, i), args[count + i]);
    }
    if (!fine) return call_twin("number", NULL, args, count, keywords);
    return PyFloat_CheckExact(args[0]) ? Py_NewRef(args[0]) : PyFloat_FromDouble(number);
}

WITH_KEYWORDS(check_vec3) {
    Vec3 vector;
    if (count == 2 && !keywords && vec3_type && read_vec3(args[0], &vector)) return new_vec3(vec3_type, vector);
    return call_twin("vec3", NULL, args, count, keywords);
}

WITH_KEYWORDS(check_scale) {
    Vec3 scale;
    if (count == 2 && !keywords && vec3_type && read_scale(args[0], &scale)) return new_vec3(vec3_type, scale);
    return call_twin("scale", NULL, args, count, keywords);
}

WITH_KEYWORDS(check_quat) {
    Quat rotation;
    if (count == 2 && !keywords && read_unit_quat(args[0], &rotation)) return new_quat(quat_type, rotation);
    return call_twin("quat", NULL, args, count, keywords);
}

WITH_KEYWORDS(euler) {
    double degrees[3] = {0};
    Row given = count + (keywords ? PyTuple_Size(keywords) : 0);
    bool fine = quat_type && given <= 3;
    for (Row i = 0; fine && i < given; i++) {
        Row place = i;
        if (i >= count) {
            PyObject *name = PyTuple_GetItem(keywords, i - count);
            place = is_word(name, "yaw") ? 1 : is_word(name, "pitch") ? 0 : is_word(name, "roll") ? 2 : -1;
        }
        fine = (i < count || place >= count) && read_number(args[i], &degrees[place]);
    }
    if (!fine) return call_twin("euler", NULL, args, count, keywords);
    Quat rotation = about((Vec3){0, 1, 0}, (float)(degrees[1] * RADIANS));
    if (degrees[0] != 0) rotation = product(rotation, about((Vec3){1, 0, 0}, (float)(degrees[0] * RADIANS)));
    if (degrees[2] != 0) rotation = product(rotation, about((Vec3){0, 0, 1}, (float)(degrees[2] * RADIANS)));
    return new_quat(quat_type, rotation);
}

PyMethodDef check_functions[] = {
    KEYWORD_ENTRY("number", check_number, "($module, value, what, *, above=None, least=None, most=None)"),
    KEYWORD_ENTRY("vec3", check_vec3, "($module, value, what)"),
    KEYWORD_ENTRY("scale", check_scale, "($module, value, what)"),
    KEYWORD_ENTRY("quat", check_quat, "($module, value, what)"),
    KEYWORD_ENTRY("euler", euler, "($module, pitch=0.0, yaw=0.0, roll=0.0)"),
    {0},
};
