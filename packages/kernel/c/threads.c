// Shares a long pass among threads. They last for that pass alone, so a fork finds no pool to miss.
#include "kernel.h"

enum { PIECE = 2048, ROWS_PER_THREAD = 16384 }; // Starting a thread takes as long as a few thousand rows.

static Row most_threads = 1;

// It outlives the call: on a busy machine, a thread may first run when the others have done all the work.
typedef struct {
    PyThread_type_lock guard, unfinished; // `guard` is for the fields that change.
    Pass pass;
    const void *data;
    Row length, taken, done, holders;
    bool found, bad_index;
} Job;

static void take_pieces(Job *job) {
    Call own = {0};
    PyThread_acquire_lock(job->guard, WAIT_LOCK);
    while (job->taken < job->length) {
        Row start = job->taken, end = job->taken = job->length - start > PIECE ? start + PIECE : job->length;
        PyThread_release_lock(job->guard);
        bool found = job->pass(&own, job->data, start, end);
        PyThread_acquire_lock(job->guard, WAIT_LOCK);
        job->found |= found, job->bad_index |= own.bad_index;
        if ((job->done += end - start) == job->length) PyThread_release_lock(job->unfinished);
    }
    PyThread_release_lock(job->guard);
}

static void free_job(Job *job) {
    if (job->guard) PyThread_free_lock(job->guard);
    if (job->unfinished) PyThread_free_lock(job->unfinished);
    free(job);
}

static void let_go(Job *job) {
    PyThread_acquire_lock(job->guard, WAIT_LOCK);
    bool last = --job->holders == 0;
    PyThread_release_lock(job->guard);
    if (last) free_job(job);
}

static void help(void *job) {
    take_pieces(job);
    let_go(job);
}

// NULL if there is no memory for it.
static Job *new_job(Pass pass, const void *data, Row length, Row holders) {
    Job *job = malloc(sizeof *job);
    if (!job) return NULL;
    *job = (Job){PyThread_allocate_lock(), PyThread_allocate_lock(), pass, data, length, .holders = holders};
    if (job->guard && job->unfinished) return PyThread_acquire_lock(job->unfinished, WAIT_LOCK), job;
    return free_job(job), NULL;
}

bool run_pass(Call *call, Pass pass, const void *data, Row length) {
    Row threads = length / ROWS_PER_THREAD < most_threads ? length / ROWS_PER_THREAD : most_threads;
    Job *job = threads > 1 ? new_job(pass, data, length, threads) : NULL;
    release_gil(call, length);
    if (!job) return pass(call, data, 0, length);
    while (--threads) {
        if (PyThread_start_new_thread(help, job) == (unsigned long)-1) let_go(job);
    }
    take_pieces(job);
    PyThread_acquire_lock(job->unfinished, WAIT_LOCK);
    PyThread_release_lock(job->unfinished);
    bool found = job->found;
    call->bad_index |= job->bad_index;
    let_go(job);
    return found;
}

FUNCTION(set_threads) {
    Call call;
    if (!begin(&call, args, count, "count: int", &most_threads)) return NULL;
    return finish_with_none(&call);
}

PyMethodDef thread_functions[] = {ENTRY(set_threads), {0}};
