// Agents steer along their paths, and move over the mesh. ancon_nav's _crowd/following.py gives the reasons.
#include "agents.h"

#define VISIBILITY_INTERVAL 0.1

enum { MAX_CORNERS = 16, EVERY_AREA = -1, MAX_SLIDES = 3 };

typedef struct {
    double x, y, z, link, left;
} Corner;

static bool sees(const NavMesh *mesh, Row polygon, const Motion *agent, Corner corner, int64_t barred) {
    double cell = mesh->grid->cell;
    Place end = {polygon, agent->x / cell, 0, agent->z / cell};
    return walk(mesh, &end, corner.x / cell, corner.z / cell, barred) == CLEAR &&
           fabs(height_in(mesh, polygon_at(mesh, end.polygon), end.x, end.z) - corner.y) < mesh->grid->headroom / 2;
}

static bool is_past(const Motion *agent, Corner before, Corner corner) {
    return (agent->x - corner.x) * (corner.x - before.x) + (agent->z - corner.z) * (corner.z - before.z) >= -EPSILON;
}

static void steer(const NavMesh *mesh, Motion *agent, Progress *state, const Corner *path, double dt) {
    Row cursor = state->cursor, index = cursor, count = state->corner_count, polygon = state->polygon;
    if (!within(mesh->call, count, MAX_CORNERS + 1) || !within(mesh->call, cursor, count)) return;
    double reach = greater(agent->radius, 2 * agent->speed * dt), visibility_timer = agent->visibility_timer - dt;
    bool near = distance(path[index].x - agent->x, path[index].z - agent->z) <= reach;
    int event = NOTHING;
    if (near && index + 1 < count && path[index].link == 0 &&
        is_past(agent, path[index ? index - 1 : count - 1], path[index])) {
        index++;
    } else if (near || visibility_timer <= 0) {
        while (index + 1 < count && path[index].link == 0 &&
               sees(mesh, polygon, agent, path[index + 1], near && index == cursor ? state->barred : EVERY_AREA)) {
            index++;
        }
    }
    if (visibility_timer <= 0) {
        visibility_timer = VISIBILITY_INTERVAL;
        if (index == cursor && !sees(mesh, polygon, agent, path[index], state->barred)) event = NEEDS_PATH;
    }
    double dx = path[index].x - agent->x, dz = path[index].z - agent->z, left = path[index].left;
    double gap = distance(dx, dz);
    if (event == NOTHING) {
        if (gap + left <= agent->stop) event = AT_END;
        else if (index + 1 == count && left > 0) event = NEEDS_PATH;
        else if (path[index].link != 0 && gap <= reach) event = AT_LINK;
    }
    if (gap > 0 && event != AT_END) {
        double braking = sqrt(agent->acceleration * greater(gap + left - agent->stop / 2, 0));
        double scale = lesser(lesser(agent->speed, braking), (gap + left) / dt) / gap;
        agent->want_x = dx * scale, agent->want_z = dz * scale;
    }
    agent->remaining = gap + left, agent->visibility_timer = visibility_timer;
    state->cursor = index, state->event = event;
}

FUNCTION(nav_steer) {
    Call call;
    NavMesh mesh = {.call = &call};
    Motion *motion;
    Progress *state;
    const Corner *corners;
    double dt;
    if (!begin(&call, args, count, MESH ", " AGENTS ", corners: f64[n,16,5], dt: float", MESH_PARTS(mesh), &motion,
               &state, &corners, &dt)) {
        return NULL;
    }
    for (Row row = 0; row < size_of(&call, 'n') && !call.bad_index; row++) {
        motion[row].want_x = motion[row].want_z = 0, state[row].event = NOTHING;
        if (state[row].status == MOVING && state[row].corner_count)
            steer(&mesh, &motion[row], &state[row], corners + row * MAX_CORNERS, dt);
    }
    return finish_with_none(&call);
}

FUNCTION(nav_slide) {
    Call call;
    NavMesh mesh = {.call = &call};
    Motion *motion;
    Progress *state;
    const Row *rows;
    const double *targets;
    if (!begin(&call, args, count, MESH ", " AGENTS ", rows: row[k], targets: f64[k,2]", MESH_PARTS(mesh), &motion,
               &state, &rows, &targets)) {
        return NULL;
    }
    double cell = mesh.grid->cell;
    for (Row i = 0; i < size_of(&call, 'k') && !call.bad_index; i++) {
        Row row = rows[i];
        if (!within(&call, row, size_of(&call, 'n'))) break;
        Place place = {state[row].polygon, motion[row].x / cell, 0, motion[row].z / cell};
        double to_x = targets[2 * i] / cell, to_z = targets[2 * i + 1] / cell;
        for (int slide = 0, axis = 0; slide < MAX_SLIDES && axis != CLEAR; slide++) {
            axis = walk(&mesh, &place, to_x, to_z, state[row].barred);
            if (axis == 0) to_x = place.x;
            else to_z = place.z;
        }
        motion[row].x = place.x * cell, motion[row].z = place.z * cell, state[row].polygon = place.polygon;
        motion[row].y = height_in(&mesh, polygon_at(&mesh, place.polygon), place.x, place.z);
    }
    return finish_with_none(&call);
}

PyMethodDef following_functions[] = {ENTRY(nav_steer), ENTRY(nav_slide), {0}};
