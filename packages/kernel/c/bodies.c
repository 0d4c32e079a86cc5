// Takes in the poses that a physics step gave, and interpolates between steps.
#include "kernel.h"
#include "maths.h"

typedef struct {
    Vec3 position;
    Quat rotation;
} BodyPose;

FUNCTION(store_motion) {
    Call call;
    float *poses;
    uint8_t *moving, *sound;
    const Row *slots;
    Strided positions, rotations;
    double farthest;
    if (!begin(&call, args, count,
               "poses: f32[c,7]!, moving: bool[c]!, slots: row[n], positions: f32[n,3]~, rotations: f32[n,4]~, "
               "farthest: float",
               &poses, &moving, &slots, &positions, &rotations, &farthest)) {
        return NULL;
    }
    Row length = size_of(&call, 'n');
    PyObject *result = new_array(&call, "bool", (Row[]){length, -1}, &sound);
    release_gil(&call, length);
    for (Row i = 0, slot; result && i < length && within(&call, slot = slots[i], size_of(&call, 'c')); i++) {
        float pose[7];
        sound[i] = 1;
        for (int part = 0; part < 7; part++) {
            pose[part] = part < 3 ? strided_at(positions, i, part) : strided_at(rotations, i, part - 3);
            sound[i] &= fabsf(pose[part]) <= (float)farthest;
        }
        if (sound[i]) memcpy(poses + 7 * slot, pose, sizeof pose), moving[slot] = 1;
    }
    return finish(&call, result);
}

static float mix(float start, float end, float part) {
    return start + (end - start) * part;
}

FUNCTION(interpolate_poses) {
    Call call;
    const BodyPose *starts, *ends;
    const Row *slots;
    double alpha;
    if (!begin(&call, args, count, "starts: f32[c,7], ends: f32[c,7], slots: row[n], alpha: float", &starts, &ends,
               &slots, &alpha)) {
        return NULL;
    }
    Row length = size_of(&call, 'n');
    float part = (float)alpha;
    BodyPose *poses;
    PyObject *result = new_array(&call, "f32", (Row[]){length, 7, -1}, &poses);
    release_gil(&call, length);
    for (Row i = 0, slot; result && i < length && within(&call, slot = slots[i], size_of(&call, 'c')); i++) {
        Vec3 from = starts[slot].position, to = ends[slot].position;
        Quat a = starts[slot].rotation, b = ends[slot].rotation;
        if (quat_dot(a, b) < 0) a = (Quat){-a.w, -a.x, -a.y, -a.z}; // Turn the short way round.
        poses[i].position = (Vec3){mix(from.x, to.x, part), mix(from.y, to.y, part), mix(from.z, to.z, part)};
        poses[i].rotation =
            normalised((Quat){mix(a.w, b.w, part), mix(a.x, b.x, part), mix(a.y, b.y, part), mix(a.z, b.z, part)});
    }
    return finish(&call, result);
}

PyMethodDef body_functions[] = {ENTRY(store_motion), ENTRY(interpolate_poses), {0}};
