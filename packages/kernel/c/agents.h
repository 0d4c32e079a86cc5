// The rows of a crowd, as in ancon_nav's _crowd/layout.py.
#pragma once

#include "navmesh.h"

#define AGENTS "motion: f64[n,18]!, state: i64[n,7]!"

enum { IDLE, MOVING, ARRIVED, BLOCKED, ON_LINK };
enum { NOTHING, AT_END, AT_LINK, NEEDS_PATH };

typedef struct {
    double x, y, z, vx, vz, want_x, want_z, goal_x, goal_y, goal_z, remaining, waited, visibility_timer, stop;
    double radius, height, speed, acceleration;
} Motion;

typedef struct {
    int64_t status, polygon, cursor, corner_count, barred, rank, event;
} Progress;
