// The times of playing clips, as in the models' timing.py.
#include "kernel.h"

#include <math.h>

static const double SLACK = 1e-6, FADED = 1 - 1e-9;

FUNCTION(advance_clips) {
    Call call;
    const double *seconds, *speeds, *source, *target, *fade_rate, *rate, *layer_speed, *length;
    const Row *animator;
    const uint8_t *loop;
    double *progress, *time, *before, *steps;
    uint8_t *moving;
    if (!begin(&call, args, count,
               "seconds: f64[a], speeds: f64[s], animator: row[n], source: f64[n], target: f64[n], progress: f64[n]!, "
               "fade_rate: f64[n], rate: f64[n], layer_speed: f64[n], loop: bool[n], length: f64[n], time: f64[n]!, "
               "before: f64[n]!",
               &seconds, &speeds, &animator, &source, &target, &progress, &fade_rate, &rate, &layer_speed, &loop,
               &length, &time, &before)) {
        return NULL;
    }
    Row clips = size_of(&call, 'n'), animators = size_of(&call, 'a');
    PyObject *first = new_array(&call, "f64", (Row[]){clips, -1}, &steps);
    PyObject *second = new_array(&call, "bool", (Row[]){animators, -1}, &moving);
    if (second) memset(moving, 0, (size_t)animators);
    for (Row i = 0, owner; second && i < clips; i++) {
        if (!within(&call, owner = animator[i], animators) || !within(&call, owner, size_of(&call, 's'))) break;
        double own = source[i] * (1 - progress[i]) + target[i] > 0 ? seconds[owner] : 0;
        steps[i] = own * speeds[owner] * rate[i] * layer_speed[i];
        before[i] = time[i];
        time[i] = loop[i] ? time[i] + steps[i] : fmin(fmax(time[i] + steps[i], 0), length[i]);
        moving[owner] |= time[i] != before[i] || (progress[i] < 1 && own > 0);
        if (progress[i] < 1 && (progress[i] += own * fade_rate[i]) > FADED) progress[i] = 1;
    }
    return finish(&call, Py_BuildValue("(NN)", first, second));
}

FUNCTION(due_clips) {
    Call call;
    const double *steps, *time, *ahead, *behind;
    uint8_t *due;
    if (!begin(&call, args, count, "steps: f64[n], time: f64[n], ahead: f64[n], behind: f64[n]", &steps, &time, &ahead,
               &behind)) {
        return NULL;
    }
    PyObject *result = new_array(&call, "bool", (Row[]){size_of(&call, 'n'), -1}, &due);
    for (Row i = 0; result && i < size_of(&call, 'n'); i++) {
        due[i] = (steps[i] > 0 && time[i] >= ahead[i]) || (steps[i] < 0 && time[i] <= behind[i]);
    }
    return finish(&call, result);
}

// The last of the ascending `keys` that is at most `place`, or -1.
static Row last_up_to(const double *keys, Row length, double place) {
    Row low = 0, high = length;
    while (low < high) {
        Row middle = low + (high - low) / 2;
        if (keys[middle] > place) high = middle;
        else low = middle + 1;
    }
    return low - 1;
}

FUNCTION(locate_pieces) {
    Call call;
    const Row *rows, *clip;
    const double *time, *length, *weights, *keys, *starts, *rates;
    Row *pieces;
    float *factors;
    if (!begin(&call, args, count,
               "rows: row[n], clip: row[c], time: f64[c], length: f64[c], weights: f64[c], keys: f64[p], "
               "starts: f64[p], rates: f64[p]",
               &rows, &clip, &time, &length, &weights, &keys, &starts, &rates)) {
        return NULL;
    }
    Row located = size_of(&call, 'n'), piece_count = size_of(&call, 'p');
    PyObject *first = new_array(&call, "row", (Row[]){located, -1}, &pieces);
    PyObject *second = new_array(&call, "f32", (Row[]){located, 1, 2, -1}, &factors);
    for (Row i = 0, row, piece; second && i < located && within(&call, row = rows[i], size_of(&call, 'c')); i++) {
        double lap = fmax(length[row], 1e-30), seconds = time[row] == length[row] ? time[row] : fmod(time[row], lap);
        if (seconds < 0) seconds += lap;
        double place = 2 * (double)clip[row] + fmin((seconds + SLACK) / fmax(length[row], SLACK), 1);
        if (!within(&call, piece = pieces[i] = last_up_to(keys, piece_count, place), piece_count)) break;
        factors[2 * i] = (float)weights[row];
        factors[2 * i + 1] = (float)(weights[row] * fmax((seconds - starts[piece]) * rates[piece], 0));
    }
    return finish(&call, Py_BuildValue("(NN)", first, second));
}

PyMethodDef timing_functions[] = {ENTRY(advance_clips), ENTRY(due_clips), ENTRY(locate_pieces), {0}};
