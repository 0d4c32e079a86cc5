// Heights, nearest points and straight lines on a navigation mesh.
#include "navmesh.h"

enum { TILE = 32 };

double height_in(const NavMesh *mesh, const Polygon *polygon, double x, double z) {
    double x0 = (double)polygon->x0, z0 = (double)polygon->z0, x1 = (double)polygon->x1, z1 = (double)polygon->z1;
    double u = clamp(x, x0, x1) - x0, v = clamp(z, z0, z1) - z0, stride = (double)polygon->stride;
    bool sound = u >= 0 && u <= TILE && v >= 0 && v <= TILE && stride >= 0;
    double i = sound ? lesser((int)u, x1 - x0 - 1) : 0, j = sound ? lesser((int)v, z1 - z0 - 1) : 0;
    double at = (double)polygon->first_height + j * stride + i;
    if (!(sound && at >= 0 && at + stride + 1 < (double)size_of(mesh->call, 'h'))) return within(mesh->call, -1, 0);
    const float *first = mesh->heights + (Row)at, *second = first + (Row)stride;
    double a = first[0], b = first[1], c = second[0], d = second[1];
    double near = a + (b - a) * (u - i), far = c + (d - c) * (u - i);
    return near + (far - near) * (v - j);
}

static Row tile_of(double cells, Row tiles) {
    double tile = clamp(cells / TILE, 0, (double)tiles - 1);
    return tile > 0 ? (Row)tile : 0;
}

Place nearest_place(const NavMesh *mesh, Place point, double limit, int64_t island) {
    const Grid grid = *mesh->grid;
    Row depth = size_of(mesh->call, 'z'), width = size_of(mesh->call, 'x');
    Row column = tile_of(point.x - grid.first_x, width), row = tile_of(point.z - grid.first_z, depth);
    Place found = {-1, point.x, point.y, point.z};
    double least = limit * limit;
    for (Row ring = 0; ring < width || ring < depth; ring++) {
        double inner = (double)((ring ? ring - 1 : 0) * TILE) * grid.cell;
        if (inner * inner >= least) break;
        for (Row j = row > ring ? row - ring : 0; j <= row + ring && j < depth; j++) {
            for (Row i = column - ring; i <= column + ring; i += j == row - ring || j == row + ring ? 1 : 2 * ring) {
                double left = grid.first_x + (double)(i * TILE), top = grid.first_z + (double)(j * TILE);
                double dx = (clamp(point.x, left, left + TILE) - point.x) * grid.cell;
                double dz = (clamp(point.z, top, top + TILE) - point.z) * grid.cell;
                if (i < 0 || i >= width || dx * dx + dz * dz >= least) continue;
                const int64_t *span = mesh->tiles + 2 * (j * width + i);
                for (Row index = span[0]; index < span[1] && !mesh->call->bad_index; index++) {
                    const Polygon *polygon = polygon_at(mesh, index);
                    double x = clamp(point.x, (double)polygon->x0, (double)polygon->x1);
                    double z = clamp(point.z, (double)polygon->z0, (double)polygon->z1);
                    dx = (x - point.x) * grid.cell, dz = (z - point.z) * grid.cell;
                    double across = dx * dx + dz * dz;
                    if (!(across < least) || (island != -1 && island != polygon->island)) continue;
                    double y = height_in(mesh, polygon, x, z), squared = across + (y - point.y) * (y - point.y);
                    if (squared < least) found = (Place){index, x, y, z}, least = squared;
                }
            }
        }
    }
    return found;
}

// The polygon that a line enters from `polygon`, or -1. Pairs are X and Z.
static Row next_polygon(const NavMesh *mesh, const Polygon *polygon, const double from[2], const double to[2],
                        const bool leaves[2], int64_t barred) {
    for (Row at = polygon->first_portal; at < polygon->end_portal; at++) {
        if (!within(mesh->call, at, size_of(mesh->call, 'e'))) break;
        const Portal *portal = &mesh->portals[at];
        int axis = portal->axis != 0;
        double line = (double)portal->line, sign = (double)portal->sign, step = to[axis] - from[axis];
        if (!(leaves[axis] && (to[axis] - line) * sign > 0 && step * sign > 0)) continue;
        double along = from[!axis] + (to[!axis] - from[!axis]) * ((line - from[axis]) / step);
        if (!((double)portal->ends[0] - EPSILON <= along && along <= (double)portal->ends[1] + EPSILON)) continue;
        int64_t area = polygon_at(mesh, portal->beyond)->area;
        if (area == polygon->area || !((uint64_t)barred >> (area & 63) & 1)) return portal->beyond;
    }
    return -1;
}

int walk(const NavMesh *mesh, Place *place, double to_x, double to_z, int64_t barred) {
    double x = place->x, z = place->z, dx = to_x - x, dz = to_z - z;
    for (Row turn = 0; within(mesh->call, turn, size_of(mesh->call, 'p')); turn++) { // No line enters one twice.
        const Polygon *polygon = polygon_at(mesh, place->polygon);
        double x0 = (double)polygon->x0, z0 = (double)polygon->z0, x1 = (double)polygon->x1, z1 = (double)polygon->z1;
        double end_x = place->x = clamp(to_x, x0, x1), end_z = place->z = clamp(to_z, z0, z1);
        bool leaves[2] = {fabs(to_x - end_x) > EPSILON && dx != 0, fabs(to_z - end_z) > EPSILON && dz != 0};
        if (!leaves[0] && !leaves[1]) break;
        Row next = next_polygon(mesh, polygon, (double[]){x, z}, (double[]){to_x, to_z}, leaves, barred);
        if (next >= 0) place->polygon = next;
        else if (leaves[0] && !(leaves[1] && (end_z - z) / dz < (end_x - x) / dx))
            return place->z = clamp(z + dz * ((end_x - x) / dx), z0, z1), 0;
        else return place->x = clamp(x + dx * ((end_z - z) / dz), x0, x1), 1;
    }
    return CLEAR;
}

FUNCTION(nav_nearest) {
    Call call;
    NavMesh mesh = {.call = &call};
    double x, y, z, limit;
    if (!begin(&call, args, count, MESH ", x: float, y: float, z: float, limit: float", MESH_PARTS(mesh), &x, &y, &z,
               &limit)) {
        return NULL;
    }
    double cell = mesh.grid->cell;
    Place found = nearest_place(&mesh, (Place){-1, x / cell, y, z / cell}, limit, -1);
    return finish(&call, Py_BuildValue("nddd", found.polygon, found.x * cell, found.y, found.z * cell));
}

FUNCTION(nav_raycast) {
    Call call;
    NavMesh mesh = {.call = &call};
    Row polygon, barred;
    double x, z, to_x, to_z;
    if (!begin(&call, args, count, MESH ", polygon: int, x: float, z: float, to_x: float, to_z: float, barred: int",
               MESH_PARTS(mesh), &polygon, &x, &z, &to_x, &to_z, &barred)) {
        return NULL;
    }
    double cell = mesh.grid->cell;
    Place end = {polygon, x / cell, 0, z / cell};
    int axis = walk(&mesh, &end, to_x / cell, to_z / cell, barred);
    double y = height_in(&mesh, polygon_at(&mesh, end.polygon), end.x, end.z);
    return finish(&call, Py_BuildValue("iddd", axis, end.x * cell, y, end.z * cell));
}

PyMethodDef navmesh_functions[] = {ENTRY(nav_nearest), ENTRY(nav_raycast), {0}};
