// Makes particles and moves them. Their fields are rows of one array, as in the scene's cloud.py.
#include "kernel.h"
#include "maths.h"

enum { SIZE, POSITION, AGE = 4, TURN, VELOCITY, PACE = 9, SPIN, FIELDS };

// A particle's random values, as in shapes.py and births.py.
enum {
    DISC_ANGLE = 3,
    DISC_AREA,
    BALL_VOLUME,
    UP,
    AROUND,
    SPEED,
    LIFETIME,
    FIRST_SIZE,
    FIRST_TURN,
    FIRST_SPIN,
    VALUES
};

// What gravity and drag do in some time. It is the exact solution, so paths are the same at any frame rate.
typedef struct {
    float seconds, coast, kept, fall[3], gain[3];
} Response;

static Response response_to(const double *force, double seconds) {
    double drag = force ? force[3] : 0;
    double coast = drag > 1e-6 ? expm1(drag * -seconds) / -drag : seconds;
    double fall = drag > 1e-6 ? (seconds - coast) / drag : coast * coast / 2;
    Response response = {(float)seconds, (float)coast, (float)(1 - drag * coast), {0}, {0}};
    for (int axis = 0; force && axis < 3; axis++) {
        response.fall[axis] = (float)(force[axis] * fall), response.gain[axis] = (float)(force[axis] * coast);
    }
    return response;
}

// `length` neighbours, whose fields are `step` apart.
static inline void advance(float *fields, Row step, Row length, const Response *given) {
    const Response response = *given;
    for (int axis = 0; axis < 3; axis++) {
        float *restrict position = fields + (POSITION + axis) * step;
        float *restrict velocity = fields + (VELOCITY + axis) * step;
        for (Row i = 0; i < length; i++) {
            position[i] = position[i] + velocity[i] * response.coast + response.fall[axis];
            velocity[i] = velocity[i] * response.kept + response.gain[axis];
        }
    }
    for (Row i = 0; i < length; i++) fields[AGE * step + i] += fields[PACE * step + i] * response.seconds;
    for (Row i = 0; i < length; i++) fields[TURN * step + i] += fields[SPIN * step + i] * response.seconds;
}

FUNCTION(advance_particles) {
    Call call;
    float *fields;
    const Row *systems;
    const double *forces;
    Row length;
    double seconds;
    if (!begin(&call, args, count,
               "fields: f32[11,c]!, length: int, systems: row[c]?, forces: f64[s,4]?, seconds: float", &fields, &length,
               &systems, &forces, &seconds)) {
        return NULL;
    }
    Row capacity = size_of(&call, 'c'), system_count = size_of(&call, 's');
    if (!within(&call, length, capacity + 1) || (forces && !within(&call, 0, system_count))) return finish(&call, NULL);
    release_gil(&call, length);
    Response *responses, one = response_to(forces, seconds);
    if (!forces || !systems) advance(fields, capacity, length, &one);
    else if ((responses = scratch(&call, system_count, sizeof *responses))) {
        for (Row system = 0; system < system_count; system++)
            responses[system] = response_to(forces + 4 * system, seconds);
        for (Row i = 0, system; i < length && within(&call, system = systems[i], system_count); i++) {
            advance(fields + i, capacity, 1, &responses[system]);
        }
    }
    return finish_with_none(&call);
}

static float dot_with_one(const float row[4], Vec3 v) {
    return row[0] * v.x + row[1] * v.y + row[2] * v.z + row[3];
}

// Its place is the sum of a point in a box, one on a disc and one in a ball. `frames` are (2, 3, 4).
static void start_particle(float *fields, Row step, const double values[VALUES], const float *frames) {
    double level = sqrt(1 - values[UP] * values[UP]), disc = sqrt(values[DISC_AREA]);
    Vec3 way = {(float)(cos(values[AROUND]) * level), (float)values[UP], (float)(sin(values[AROUND]) * level)};
    Vec3 place = {(float)values[0], (float)values[1], (float)values[2]};
    if (values[BALL_VOLUME] != 0) place = plus(place, scaled(way, (float)cbrt(values[BALL_VOLUME])));
    if (disc != 0)
        place.x += (float)(cos(values[DISC_ANGLE]) * disc), place.z += (float)(sin(values[DISC_ANGLE]) * disc);
    for (int axis = 0; axis < 3; axis++) {
        fields[(POSITION + axis) * step] = dot_with_one(frames + 4 * axis, place);
        fields[(VELOCITY + axis) * step] = dot_with_one(frames + 12 + 4 * axis, scaled(way, (float)values[SPEED]));
    }
    fields[SIZE * step] = (float)values[FIRST_SIZE], fields[TURN * step] = (float)values[FIRST_TURN];
    fields[AGE * step] = 0, fields[PACE * step] = (float)(1 / values[LIFETIME]);
    fields[SPIN * step] = (float)values[FIRST_SPIN];
}

// It was born at its own moment in the frame, and where the entity was then.
static void age_particle(float *fields, Row step, Row number, const double timing[6], const double *force) {
    double age = ((double)number + timing[0]) / timing[1], back = age / fmax(timing[2], 1e-30);
    if (age == 0) return;
    for (int axis = 0; axis < 3; axis++) fields[(POSITION + axis) * step] += (float)(timing[3 + axis] * fmin(back, 1));
    Response response = response_to(force, age);
    advance(fields, step, 1, &response);
}

FUNCTION(make_particles) {
    Call call;
    const Row *systems, *counts, *runs, *starts;
    const double *ranges, *timing, *random, *forces;
    const float *frames;
    Row total;
    if (!begin(&call, args, count,
               "systems: row[g], counts: row[g], ranges: f64[g,2,13], runs: row[g,13], frames: f32[g,2,3,4], "
               "timing: f64[g,6], starts: row[g], random: f64[r], forces: f64[s,4]?, total: int",
               &systems, &counts, &ranges, &runs, &frames, &timing, &starts, &random, &forces, &total)) {
        return NULL;
    }
    Row made = 0, numbers = size_of(&call, 'r');
    if (!within(&call, total, PY_SSIZE_T_MAX / 8)) return finish(&call, NULL);
    float *fields;
    PyObject *result = new_array(&call, "f32", (Row[]){FIELDS, total, -1}, &fields);
    release_gil(&call, total * 8);
    for (Row group = 0; result && group < size_of(&call, 'g') && !call.bad_index; group++) {
        Row length = counts[group], system = systems[group];
        if (!within(&call, length, total - made + 1) || (forces && !within(&call, system, size_of(&call, 's')))) break;
        const double *range = ranges + 2 * VALUES * group;
        for (Row number = 0; number < length && !call.bad_index; number++, made++) {
            double values[VALUES] = {0};
            for (size_t value = 0; value < VALUES; value++) { // The first three runs are read as x, y, z in turn.
                size_t at = (size_t)starts[group] + (size_t)runs[VALUES * (size_t)group + value] * (size_t)length;
                at += value < 3 ? 3 * (size_t)number + value : (size_t)number;
                if (within(&call, (Row)at, numbers)) values[value] = random[at] * range[VALUES + value] + range[value];
            }
            start_particle(fields + made, total, values, frames + 24 * group);
            age_particle(fields + made, total, number, timing + 6 * group, forces ? forces + 4 * system : NULL);
        }
    }
    call.bad_index |= result && made != total;
    return finish(&call, result);
}

PyMethodDef particle_functions[] = {ENTRY(advance_particles), ENTRY(make_particles), {0}};
