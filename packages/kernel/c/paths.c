// Shortest paths on a navigation mesh. ancon_nav's _query/search.py explains the method.
#include "navmesh.h"

#define BARRED_COST 1e6
#define HEURISTIC_WEIGHT 1.03

enum { COMPLETE, START_OFF_MESH, GOAL_OFF_MESH, UNREACHABLE, TOO_FAR };
enum { MAX_NODES = 1 << 16, FINISHED = -1, NO_PORTAL = -1, INITIAL_CAPACITY = 256 };

typedef struct {
    double x, z, to_x, to_z, length, beyond, area, id;
} Link;

typedef struct {
    double x, z;
    Row polygon;
    double cost;
    Row parent;
    double link;
} Root;

typedef struct {
    Row root, polygon, before, portal;
    double low, high;
} Node;

typedef struct {
    double estimate;
    Row node; // Its number, which settles ties.
} Queued;

typedef struct {
    Row key; // 0 in an empty slot.
    double cost;
} Cheapest;

typedef struct {
    NavMesh mesh;
    const Link *links;
    const double *costs;
    Place goal;
    Root *roots, closest;
    Node *nodes;
    Queued *heap;
    Cheapest *cheapest; // An open hash table, at most half full.
    Row root_count, node_count, queued, room, known, slots;
    double closest_squared;
} Search;

static const double FULL_VIEW[4];

static void look(Search *search, Row index, Row polygon, Row before, const double view[4]);

static bool failed(const Search *search) {
    return search->mesh.call->bad_index || search->mesh.call->no_memory;
}

static void *resized(Search *search, void *memory, size_t item_size) {
    void *larger = realloc(memory, (size_t)search->room * item_size);
    search->mesh.call->no_memory |= !larger;
    return larger ? larger : memory;
}

// Whether there is room for another root and another node.
static bool make_room(Search *search) {
    if (!failed(search) && (search->root_count == search->room || search->node_count == search->room)) {
        search->room = search->room ? 4 * search->room : INITIAL_CAPACITY;
        search->roots = resized(search, search->roots, sizeof(Root));
        search->nodes = resized(search, search->nodes, sizeof(Node));
        search->heap = resized(search, search->heap, sizeof(Queued));
    }
    return !failed(search);
}

static Row add(Search *search, Root root) {
    if (!make_room(search)) return 0;
    search->roots[search->root_count] = root;
    return search->root_count++;
}

static bool precedes(Queued a, Queued b) {
    return (a.estimate < b.estimate) | ((a.estimate == b.estimate) & (a.node < b.node));
}

static void push(Search *search, double estimate, Node node) {
    if (!make_room(search)) return;
    Queued entry = {estimate, search->node_count}, *heap = search->heap;
    Row at = search->queued++;
    search->nodes[search->node_count++] = node;
    for (; at && precedes(entry, heap[(at - 1) / 2]); at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static Node pop(Search *search) {
    Queued *heap = search->heap, first = heap[0], last = heap[--search->queued];
    Row at = 0;
    for (Row child = 1; child < search->queued; at = child, child = 2 * at + 1) {
        child += child + 1 < search->queued && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], last)) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return search->nodes[first.node];
}

static Cheapest *slot_of(Cheapest *table, Row slots, Row key) {
    size_t at = (size_t)((uint64_t)key * 0x9E3779B97F4A7C15u >> 32), mask = (size_t)slots - 1;
    while (table[at & mask].key && table[at & mask].key != key) at++;
    return &table[at & mask];
}

static bool improves(Search *search, Row key, double cost) {
    if (2 * search->known >= search->slots) {
        Row slots = search->slots ? 4 * search->slots : INITIAL_CAPACITY;
        Cheapest *old = search->cheapest, *table = calloc((size_t)slots, sizeof *table);
        if (!table) return search->mesh.call->no_memory = true, false;
        for (Row i = 0; i < search->slots; i++) {
            if (old[i].key) *slot_of(table, slots, old[i].key) = old[i];
        }
        free(old);
        search->cheapest = table, search->slots = slots;
    }
    key += key >= 0;
    Cheapest *slot = slot_of(search->cheapest, search->slots, key);
    if (cost >= (slot->key ? slot->cost : (double)INFINITY) - EPSILON) return false;
    search->known += !slot->key;
    *slot = (Cheapest){key, cost};
    return true;
}

static double cost_of(const Search *search, int64_t area) {
    return within(search->mesh.call, area, size_of(search->mesh.call, 'a')) ? search->costs[area] : 1;
}

static void fan(Search *search, Root root, Row before) {
    double estimate = root.cost + HEURISTIC_WEIGHT * distance(search->goal.x - root.x, search->goal.z - root.z);
    push(search, estimate, (Node){add(search, root), root.polygon, before, NO_PORTAL, 0, 0});
}

static bool sees(const double view[4], double dx, double dz) {
    return view[0] * dx + view[1] * dz >= -EPSILON && view[2] * dx + view[3] * dz >= -EPSILON;
}

static void look_through(Search *search, Node node) {
    const Root root = search->roots[node.root];
    const Portal portal = search->mesh.portals[node.portal];
    double rate = lesser(cost_of(search, polygon_at(&search->mesh, node.polygon)->area), BARRED_COST), view[4];
    for (int end = 0; end < 2; end++) {
        double along = end ? node.high : node.low, line = (double)portal.line, sign = (double)portal.sign;
        double x = portal.axis ? along : line, z = portal.axis ? line : along, dx = x - root.x, dz = z - root.z;
        double length = distance(dx, dz), scale = (portal.axis == end ? sign : -sign) / length;
        double nx = view[2 * end] = -dz * scale, nz = view[2 * end + 1] = dx * scale, cost = root.cost + rate * length;
        bool at_a_corner = (uint64_t)portal.corners >> end & 1 && along == (double)portal.ends[end];
        if (at_a_corner && improves(search, 3 * node.portal + end, cost)) {
            Row corner = add(search, (Root){x, z, node.polygon, cost, node.root, 0});
            look(search, corner, node.polygon, node.before, (double[]){-nx, -nz, 0, 0});
        }
    }
    look(search, node.root, node.polygon, node.before, view);
}

// Goes on through the part of a portal that is in view. U runs along the portal, and V across it.
static void cross_portal(Search *search, const Root *root, Node from, int64_t area, const double view[4]) {
    const Portal *portal = &search->mesh.portals[from.portal];
    int axis = portal->axis != 0;
    double u = axis ? root->x : root->z, v = axis ? root->z : root->x, line = (double)portal->line;
    double first = (double)portal->ends[0], last = (double)portal->ends[1], low = first, high = last;
    for (int at = 0; at < 4; at += 2) {
        double nu = view[at + 1 - axis], offset = view[at + axis] * (line - v);
        double at_low = nu * (low - u) + offset, at_high = nu * (high - u) + offset;
        if (!(at_low < -EPSILON || at_high < -EPSILON)) continue;
        if (at_low <= EPSILON && at_high <= EPSILON) return;
        *(at_low < 0 ? &low : &high) = low + (high - low) * (at_low / (at_low - at_high));
    }
    Row beyond = portal->beyond;
    int64_t next_area = polygon_at(&search->mesh, beyond)->area;
    if (next_area != area && cost_of(search, next_area) == (double)INFINITY) return;
    double goal_u = axis ? search->goal.x : search->goal.z, goal_v = axis ? search->goal.z : search->goal.x;
    double rate = lesser(cost_of(search, area), BARRED_COST),
           next_rate = lesser(cost_of(search, next_area), BARRED_COST);
    double near = (line - v) * (double)portal->sign, far = fabs(goal_v - line);
    double places[4] = {clamp(u, low, high), 0, low, high};
    if (near > EPSILON) {
        double best = clamp(u + (goal_u - u) * (near / (near + far)), low, high);
        if (fabs(next_rate - rate) <= EPSILON) {
            double left = distance(best - u, near) + distance(goal_u - best, far);
            double estimate =
                root->cost + HEURISTIC_WEIGHT * left + (rate - HEURISTIC_WEIGHT) * distance(places[0] - u, near);
            push(search, estimate, (Node){from.root, beyond, from.polygon, from.portal, low, high});
            return;
        }
        double ratio = lesser(rate, next_rate) / greater(rate, next_rate), slant = ratio / sqrt(1 - ratio * ratio);
        double bent = next_rate < rate ? clamp(goal_u, u - near * slant, u + near * slant)
                                       : clamp(u, goal_u - far * slant, goal_u + far * slant);
        places[0] = best, places[1] = clamp(bent, low, high);
    }
    for (int i = 0; i < (near > EPSILON ? 4 : 1); i++) {
        double along = places[i], cost = root->cost + rate * distance(along - u, near);
        int end = along == first ? 0 : along == last ? 1 : 2;
        double onward = end == 2 ? next_rate * distance(goal_u - along, far) : 0;
        if (improves(search, 3 * from.portal + end, cost + onward))
            fan(search, (Root){axis ? along : line, axis ? line : along, beyond, cost, from.root, 0}, from.polygon);
    }
}

static Row whole(double number) {
    return number >= 0 && number < 1e15 ? (Row)number : -1;
}

static void look(Search *search, Row index, Row polygon, Row before, const double view[4]) {
    if (failed(search)) return;
    Call *call = search->mesh.call;
    const Root root = search->roots[index];
    const Polygon *row = polygon_at(&search->mesh, polygon);
    const Place goal = search->goal;
    double rate = lesser(cost_of(search, row->area), BARRED_COST);
    double x = clamp(goal.x, (double)row->x0, (double)row->x1), z = clamp(goal.z, (double)row->z0, (double)row->z1);
    double across = (x - goal.x) * (x - goal.x) + (z - goal.z) * (z - goal.z);
    bool may_matter = polygon == goal.polygon || across < search->closest_squared - EPSILON;
    if (may_matter && sees(view, x - root.x, z - root.z)) {
        Root end = {x, z, polygon, root.cost + rate * distance(x - root.x, z - root.z), index, 0};
        double dy = (height_in(&search->mesh, row, x, z) - goal.y) / search->mesh.grid->cell;
        if (polygon == goal.polygon) push(search, end.cost, (Node){add(search, end), FINISHED, -1, NO_PORTAL, 0, 0});
        if (across + dy * dy < search->closest_squared - EPSILON)
            search->closest_squared = across + dy * dy, search->closest = end;
    }
    for (Row at = row->first_link; at < row->end_link && within(call, at, size_of(call, 'l')); at++) {
        const Link link = search->links[at];
        double dx = link.x - root.x, dz = link.z - root.z, cost = root.cost + rate * distance(dx, dz);
        double link_rate = cost_of(search, whole(link.area));
        if (link_rate < (double)INFINITY && sees(view, dx, dz) && improves(search, -1 - at, cost)) {
            Row start = add(search, (Root){link.x, link.z, polygon, cost, index, link.id}), end = whole(link.beyond);
            if (within(call, end, size_of(call, 'p')))
                fan(search, (Root){link.to_x, link.to_z, end, cost + link.length * link_rate, start, 0}, -1);
        }
    }
    for (Row at = row->first_portal; at < row->end_portal && within(call, at, size_of(call, 'e')); at++) {
        if (search->mesh.portals[at].beyond != before)
            cross_portal(search, &root, (Node){index, polygon, before, at, 0, 0}, row->area, view);
    }
}

// Leaves the path's end in `closest`, and returns a status.
static int run(Search *search, Place start) {
    fan(search, (Root){start.x, start.z, start.polygon, 0, -1, 0}, -1);
    while (search->queued && search->node_count < MAX_NODES && !failed(search)) {
        Node node = pop(search);
        if (node.polygon == FINISHED) return search->closest = search->roots[node.root], COMPLETE;
        if (node.portal == NO_PORTAL) look(search, node.root, node.polygon, node.before, FULL_VIEW);
        else look_through(search, node);
    }
    return search->queued ? TOO_FAR : UNREACHABLE;
}

// Follows the end back to the start, leaving out the roots at which the path goes straight on. Returns their count.
static Row write_points(Search *search, double *points, double *length) {
    Call *call = search->mesh.call;
    Root *chain = failed(search) ? NULL : scratch(call, search->root_count + 1, sizeof *chain);
    if (!chain || !within(call, search->closest.parent, search->root_count)) return 0;
    Row count = 0;
    Root root = search->roots[search->closest.parent];
    for (chain[count++] = search->closest; root.parent >= 0; root = search->roots[root.parent]) {
        Root earlier = search->roots[root.parent], later = chain[count - 1];
        double ax = root.x - earlier.x, az = root.z - earlier.z, bx = later.x - root.x, bz = later.z - root.z;
        bool straight = fabs(ax * bz - az * bx) <= EPSILON && ax * bx + az * bz >= -EPSILON;
        if (root.link != 0 || earlier.link != 0 || !straight) chain[count++] = root;
    }
    chain[count++] = root;
    double cell = search->mesh.grid->cell, last[3] = {0};
    for (Row i = 0; i < count; i++) {
        root = chain[count - 1 - i];
        double y = height_in(&search->mesh, polygon_at(&search->mesh, root.polygon), root.x, root.z);
        double x = root.x * cell, z = root.z * cell, dx = x - last[0], dy = y - last[1], dz = z - last[2];
        if (i) *length += sqrt(dx * dx + dy * dy + dz * dz);
        last[0] = x, last[1] = y, last[2] = z;
        if (i < size_of(call, 'm')) memcpy(points + 5 * i, (double[]){x, y, z, root.link, *length}, 5 * sizeof x);
    }
    return count;
}

static bool is_off(const Grid *grid, Place found, Place asked) {
    return distance(found.x - asked.x, found.z - asked.z) * grid->cell > grid->reach ||
           fabs(found.y - asked.y) > grid->headroom;
}

FUNCTION(nav_find_path) {
    Call call;
    Search search = {.mesh.call = &call, .closest.parent = -1, .closest_squared = INFINITY};
    const NavMesh *mesh = &search.mesh;
    double *points, length = 0;
    Place from = {0}, to = {0};
    if (!begin(&call, args, count,
               MESH ", links: f64[l,8], costs: f64[a], points: f64[m,5]!, x: float, y: float, z: float, "
                    "goal_x: float, goal_y: float, goal_z: float",
               MESH_PARTS(search.mesh), &search.links, &search.costs, &points, &from.x, &from.y, &from.z, &to.x, &to.y,
               &to.z)) {
        return NULL;
    }
    double cell = mesh->grid->cell;
    from.x /= cell, from.z /= cell, to.x /= cell, to.z /= cell;
    Place start = nearest_place(mesh, from, INFINITY, -1), goal = nearest_place(mesh, to, INFINITY, -1);
    if (start.polygon < 0 || goal.polygon < 0) return finish(&call, Py_BuildValue("idi", 0, 0.0, START_OFF_MESH));
    int status = is_off(mesh->grid, start, from) ? START_OFF_MESH : is_off(mesh->grid, goal, to) * GOAL_OFF_MESH;
    int64_t island = polygon_at(mesh, start.polygon)->island;
    if (polygon_at(mesh, goal.polygon)->island != island)
        goal = nearest_place(mesh, to, INFINITY, island), status = status ? status : UNREACHABLE;
    search.goal = goal;
    int outcome = run(&search, start);
    Row point_count = write_points(&search, points, &length);
    free(search.roots), free(search.nodes), free(search.heap), free(search.cheapest);
    return finish(&call, Py_BuildValue("ndi", point_count, length, outcome == TOO_FAR || !status ? outcome : status));
}

PyMethodDef path_functions[] = {ENTRY(nav_find_path), {0}};
