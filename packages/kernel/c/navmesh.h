// A navigation mesh, as in ancon_nav's _layout.py. X and Z are in cells, and Y in metres.
// These functions round exactly as their twins do, so they keep the twins' order of operations.
#pragma once

#include "kernel.h"

#include <math.h>

#define EPSILON 1e-6
#define MESH "polygons: i64[p,12], portals: i64[e,7], heights: f32[h], tiles: i64[z,x,2], grid: f64[5]"
#define MESH_PARTS(mesh) &(mesh).polygons, &(mesh).portals, &(mesh).heights, &(mesh).tiles, &(mesh).grid

enum { CLEAR = -1 }; // In place of the axis of a wall.

typedef struct {
    int64_t x0, z0, x1, z1, area, first_height, stride, island, first_portal, end_portal, first_link, end_link;
} Polygon;

typedef struct {
    int64_t axis, sign, line, ends[2], beyond, corners;
} Portal;

typedef struct {
    double cell, first_x, first_z, reach, headroom;
} Grid;

typedef struct {
    Call *call;
    const Polygon *polygons;
    const Portal *portals;
    const float *heights;
    const int64_t *tiles;
    const Grid *grid;
} NavMesh;

typedef struct {
    Row polygon;
    double x, y, z;
} Place;

static inline double clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

// As Python's min and max, which keep the first of equals.
static inline double lesser(double a, double b) {
    return b < a ? b : a;
}

static inline double greater(double a, double b) {
    return b > a ? b : a;
}

static inline double distance(double dx, double dz) {
    return sqrt(dx * dx + dz * dz);
}

// For an index that is out of range, an empty one. The call then fails.
static inline const Polygon *polygon_at(const NavMesh *mesh, Row index) {
    static const Polygon empty;
    return within(mesh->call, index, size_of(mesh->call, 'p')) ? &mesh->polygons[index] : &empty;
}

double height_in(const NavMesh *mesh, const Polygon *polygon, double x, double z);

// The nearest point within `limit` metres, on `island` unless that is -1. Its polygon is -1 if there is none.
Place nearest_place(const NavMesh *mesh, Place point, double limit, int64_t island);

// Moves `place` straight towards a point, leaving its height. Returns the axis of the wall that stops it, or CLEAR.
int walk(const NavMesh *mesh, Place *place, double to_x, double to_z, int64_t barred);
