// Replays a recorded list of calls to a graphics library, with no conversion by ctypes.
#include "values.h"

enum { MOST_WORDS = 6, LONG_LIST = 64 };

typedef uintptr_t Word;

// On every 64-bit system that Ancon runs on, six integers of any width are passed alike, and spare ones are ignored.
// Windows passes the fifth and sixth on the stack, where each still has a word to itself and the caller clears up.
typedef void (*Function)(Word, Word, Word, Word, Word, Word);

typedef struct {
    Function function;
    Word words[MOST_WORDS];
} Recorded;

// False, with no error set, for anything but a ctypes function with a few arguments that are all integers.
static bool read_call(PyObject *pair, Word handle, Recorded *call) {
    if (!PyTuple_CheckExact(pair) || PyTuple_Size(pair) != 2) return false;
    PyObject *arguments = PyTuple_GetItem(pair, 1);
    Row first = handle != 0, length = PyTuple_CheckExact(arguments) ? PyTuple_Size(arguments) : MOST_WORDS + 1;
    Py_buffer view;
    if (first + length > MOST_WORDS) return false;
    if (PyObject_GetBuffer(PyTuple_GetItem(pair, 0), &view, PyBUF_FORMAT) < 0) return PyErr_Clear(), false;
    *call = (Recorded){.words = {handle}};
    if (view.format && !strcmp(view.format, "X{}") && view.len == sizeof(Function))
        memcpy(&call->function, view.buf, sizeof(Function));
    PyBuffer_Release(&view);
    for (Row i = 0; i < length; i++) {
        PyObject *argument = PyTuple_GetItem(arguments, i);
        if (!PyLong_Check(argument)) return false;
        call->words[first + i] = (Word)PyLong_AsUnsignedLongLongMask(argument);
    }
    return call->function != NULL;
}

static void make_calls(const Recorded *first, const Recorded *end) {
    PyThreadState *thread = PyEval_SaveThread(); // A software driver may draw there and then.
    for (const Recorded *call = first; call < end; call++) {
        const Word *w = call->words;
        call->function(w[0], w[1], w[2], w[3], w[4], w[5]);
    }
    PyEval_RestoreThread(thread);
}

// Has the twin make the one call that `read_call` refused, such as one that takes floats.
static bool call_through_ctypes(PyObject *list, Row at, PyObject *handle) {
    PyObject *args[] = {PyList_GetSlice(list, at, at + 1), handle};
    PyObject *result = args[0] ? call_twin("replay_calls", NULL, args, 2, NULL) : NULL;
    Py_XDECREF(args[0]);
    Py_XDECREF(result);
    return result != NULL;
}

// (a list of functions with their arguments, a handle or 0)
FUNCTION(replay_calls) {
    bool plain = count == 2 && sizeof(Word) == 8 && PyList_CheckExact(args[0]) && PyLong_CheckExact(args[1]);
    Row length = plain ? PyList_Size(args[0]) : 0;
    Word handle = plain ? (Word)PyLong_AsUnsignedLongLongMask(args[1]) : 0;
    Recorded few[LONG_LIST], *calls = length > LONG_LIST ? malloc((size_t)length * sizeof *calls) : few;
    if (!calls) return PyErr_NoMemory();
    bool fine = true;
    for (Row start = 0, end; fine && start < length; start = end + 1) {
        for (end = start; end < length && end < PyList_Size(args[0]); end++) {
            if (!read_call(PyList_GetItem(args[0], end), handle, &calls[end])) break;
        }
        make_calls(calls + start, calls + end);
        if (end < length) fine = call_through_ctypes(args[0], end, args[1]);
    }
    if (calls != few) free(calls);
    return !plain ? call_twin("replay_calls", NULL, args, count, NULL) : fine ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef call_functions[] = {ENTRY(replay_calls), {0}};
