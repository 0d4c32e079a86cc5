// Recast's side of navigation.py, which compiles it: recast INPUT AGENTS STEPS. It prints JSON.
// INPUT is float32: radius, height, step, slope, cell; two counts; the triangles' corners; pairs of a start and a goal.
#include <DetourCommon.h>
#include <DetourCrowd.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <numeric>
#include <vector>

struct Header {
    float radius, height, step, slope, cell, triangles, pairs;
};

static double now() {
    return double(clock()) / CLOCKS_PER_SEC;
}

// One tile, watershed regions and no detail mesh: the quickest of the usual bakes that gives good polygons.
static dtNavMesh *bake(const Header &given, const std::vector<float> &points) {
    const float layer = 0.1f;
    const int count = given.triangles, height = std::ceil(given.height / layer), climb = given.step / layer + 0.01f;
    std::vector<int> indices(3 * count);
    std::iota(indices.begin(), indices.end(), 0);
    std::vector<unsigned char> areas(count);
    rcContext context(false);
    float low[3], high[3];
    int width, depth;
    rcCalcBounds(points.data(), 3 * count, low, high);
    rcCalcGridSize(low, high, given.cell, &width, &depth);
    auto field = rcAllocHeightfield();
    rcCreateHeightfield(&context, *field, width, depth, low, high, given.cell, layer);
    rcMarkWalkableTriangles(&context, given.slope, points.data(), 3 * count, indices.data(), count, areas.data());
    rcRasterizeTriangles(&context, points.data(), 3 * count, indices.data(), areas.data(), count, *field, climb);
    rcFilterLedgeSpans(&context, height, climb, *field);
    rcFilterWalkableLowHeightSpans(&context, height, *field);
    auto compact = rcAllocCompactHeightfield();
    rcBuildCompactHeightfield(&context, height, climb, *field, *compact);
    rcErodeWalkableArea(&context, std::ceil(given.radius / given.cell - 0.01f), *compact);
    rcBuildDistanceField(&context, *compact);
    rcBuildRegions(&context, *compact, 0, 64, 400);
    auto contours = rcAllocContourSet();
    rcBuildContours(&context, *compact, 1.3f, 40, *contours);
    auto polygons = rcAllocPolyMesh();
    rcBuildPolyMesh(&context, *contours, 6, *polygons);
    std::fill_n(polygons->flags, polygons->npolys, 1);

    dtNavMeshCreateParams made = {};
    made.verts = polygons->verts, made.vertCount = polygons->nverts, made.nvp = 6, made.buildBvTree = true;
    made.polys = polygons->polys, made.polyCount = polygons->npolys;
    made.polyAreas = polygons->areas, made.polyFlags = polygons->flags;
    made.walkableHeight = given.height, made.walkableRadius = given.radius, made.walkableClimb = given.step;
    made.cs = given.cell, made.ch = layer;
    rcVcopy(made.bmin, polygons->bmin), rcVcopy(made.bmax, polygons->bmax);
    unsigned char *data;
    int size;
    dtCreateNavMeshData(&made, &data, &size);
    auto mesh = dtAllocNavMesh();
    mesh->init(data, size, DT_TILE_FREE_DATA);
    rcFreeHeightField(field), rcFreeCompactHeightfield(compact), rcFreeContourSet(contours), rcFreePolyMesh(polygons);
    return mesh;
}

static const dtQueryFilter filter;
static const float extents[] = {2, 2, 2};

// The length, or 0 if there is no whole path.
static float find_path(dtNavMeshQuery *query, const float *start, const float *goal) {
    dtPolyRef from, to, corridor[512];
    float points[3 * 512], length = 0;
    int polygons = 0, corners = 0;
    query->findNearestPoly(start, extents, &filter, &from, nullptr);
    query->findNearestPoly(goal, extents, &filter, &to, nullptr);
    query->findPath(from, to, start, goal, &filter, corridor, &polygons, 512);
    if (!polygons || corridor[polygons - 1] != to) return 0;
    query->findStraightPath(start, goal, corridor, polygons, points, nullptr, nullptr, &corners, 512);
    for (int i = 1; i < corners; i++) length += dtVdist2D(points + 3 * i - 3, points + 3 * i);
    return length;
}

static double step_crowd(dtNavMesh *mesh, dtNavMeshQuery *query, const float *pairs, int agents, int steps) {
    auto crowd = dtAllocCrowd();
    crowd->init(agents, 0.6f, mesh);
    dtCrowdAgentParams agent = {};
    agent.radius = 0.3f, agent.height = 2, agent.maxAcceleration = 8, agent.maxSpeed = 3;
    agent.collisionQueryRange = 3.6f, agent.pathOptimizationRange = 9;
    agent.updateFlags = DT_CROWD_OBSTACLE_AVOIDANCE | DT_CROWD_ANTICIPATE_TURNS;
    for (int i = 0; i < agents; i++) {
        dtPolyRef goal;
        query->findNearestPoly(pairs + 6 * i + 3, extents, &filter, &goal, nullptr);
        crowd->requestMoveTarget(crowd->addAgent(pairs + 6 * i, &agent), goal, pairs + 6 * i + 3);
    }
    const double start = now();
    for (int i = 0; i < steps; i++) crowd->update(1 / 60.f, nullptr);
    return (now() - start) / steps;
}

template <class Work> static double least_of_five(Work work) {
    double least = INFINITY;
    for (int i = 0; i < 5; i++) {
        const double start = now();
        work();
        least = std::min(least, now() - start);
    }
    return least;
}

int main(int, char **words) {
    FILE *file = fopen(words[1], "rb");
    Header given;
    if (!file || fread(&given, sizeof given, 1, file) != 1) return 1;
    std::vector<float> points(9 * given.triangles), pairs(6 * given.pairs), lengths(given.pairs);
    if (!fread(points.data(), 4, points.size(), file) || !fread(pairs.data(), 4, pairs.size(), file)) return 1;

    dtNavMesh *mesh = nullptr;
    printf("{\"bake\": %g", least_of_five([&] { mesh = bake(given, points); }));
    auto query = dtAllocNavMeshQuery();
    query->init(mesh, 4096);
    const auto find_all = [&] {
        for (size_t i = 0; i < lengths.size(); i++) lengths[i] = find_path(query, &pairs[6 * i], &pairs[6 * i + 3]);
    };
    printf(", \"path\": %g", least_of_five(find_all) / lengths.size());
    printf(", \"crowd\": %g, \"lengths\": [", step_crowd(mesh, query, pairs.data(), atoi(words[2]), atoi(words[3])));
    for (size_t i = 0; i < lengths.size(); i++) printf("%s%g", i ? ", " : "", lengths[i]);
    puts("]}");
}
