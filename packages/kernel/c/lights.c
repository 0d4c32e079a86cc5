// Which point and spot lights reach each column, row and depth slice of a view.
#include "kernel.h"
#include "maths.h"

enum { CELLS = 32, LIGHTS_PER_TEXEL = 128, TEXEL_BYTES = 16 };

// The planes between columns, and then between rows, facing right and down.
static void find_dividers(const double *clip, float planes[2][CELLS + 1][4]) {
    for (int axis = 0; axis < 2; axis++) {
        for (int step = 0; step <= CELLS; step++) {
            double plane[4];
            for (int i = 0; i < 4; i++)
                plane[i] = (axis ? -clip[4 + i] : clip[i]) + (1 - 2 * step / (double)CELLS) * clip[12 + i];
            double length = sqrt(plane[0] * plane[0] + plane[1] * plane[1] + plane[2] * plane[2]);
            for (int i = 0; i < 4; i++) planes[axis][step][i] = (float)(plane[i] / length);
        }
    }
}

FUNCTION(mark_clusters) {
    Call call;
    const double *clip;
    const float *spheres, *depths, *edges;
    if (!begin(&call, args, count, "clip: f64[4,4], spheres: f32[5,n], depths: f32[n], edges: f32[33]", &clip, &spheres,
               &depths, &edges)) {
        return NULL;
    }
    Row length = size_of(&call, 'n'), width = (length + LIGHTS_PER_TEXEL - 1) / LIGHTS_PER_TEXEL * TEXEL_BYTES;
    uint8_t *masks;
    PyObject *result = new_array(&call, "u8", (Row[]){3 * CELLS, width, -1}, &masks);
    if (!result) return finish(&call, NULL);
    float planes[2][CELLS + 1][4];
    release_gil(&call, length * 8);
    find_dividers(clip, planes);
    memset(masks, 0, (size_t)(3 * CELLS * width));
    for (Row light = 0; light < length; light++) {
        float x = spheres[light], y = spheres[length + light], z = spheres[2 * length + light];
        float radius = spheres[4 * length + light], beyond[CELLS + 1]; // How far its centre lies past each plane.
        for (int axis = 0; axis < 3; axis++) {
            for (int step = 0; step <= CELLS; step++) {
                const float *plane = planes[axis % 2][step];
                beyond[step] =
                    axis < 2 ? plane[0] * x + plane[1] * y + plane[2] * z + plane[3] : depths[light] - edges[step];
            }
            for (int cell = 0; cell < CELLS; cell++) {
                bool reaches = (beyond[cell] >= -radius) & (beyond[cell + 1] <= radius);
                masks[(axis * CELLS + cell) * width + light / 8] |= (uint8_t)(reaches << light % 8);
            }
        }
    }
    return finish(&call, result);
}

PyMethodDef light_functions[] = {ENTRY(mark_clusters), {0}};
