// Agents sidestep one another, and contacts limit their velocities. ancon_nav's _crowd/avoidance.py gives the reasons.
#include "agents.h"

static const double LOOKAHEAD_TIME = 0.8, TIME_HORIZON = 1.5, IDLE_TIME_HORIZON = 0.4, CLEARANCE = 1.2, SIDE_BIAS = 0.1,
                    RELAXATION_TIME = 0.1;
static const double YIELD_SHARE = 0.9, STUCK_PROGRESS = 0.25, STUCK_TIME = 1.5, SHRINK_TIME = 3, ARRIVAL_TIME = 0.2,
                    MIN_SPEED = 0.02, MIN_DIVISOR = 1e-9;

enum { MAX_NEIGHBOURS = 6, ITERATIONS = 4 };

typedef struct {
    double x, z;
} Pair;

typedef struct {
    Row other;
    double squared, nx, nz, allowed, share;
} Contact;

typedef struct {
    Motion *motion;
    Progress *state;
    Contact contacts[MAX_NEIGHBOURS]; // Nearest first.
    int contact_count;
    bool behind_an_arrival;
    Pair velocities[2]; // Each iteration reads one and writes the other.
} Agent;

static double sight_of(const Motion *motion) {
    return 3 * motion->radius + LOOKAHEAD_TIME * motion->speed;
}

static uint64_t cell_along(double metres, double size) {
    double cell = floor(metres / size);
    return (uint64_t)((fabs(cell) < 0x1p30 ? cell : 0) + 0x1p31);
}

static void consider(Agent *agents, Row own, Row other) {
    Agent *agent = &agents[own];
    const Motion *a = agent->motion, *b = agents[other].motion;
    double dx = b->x - a->x, dy = b->y - a->y, dz = b->z - a->z, squared = dx * dx + dz * dz, sight = sight_of(a);
    if (!((squared < sight * sight) & (dy < a->height) & (-dy < b->height) & (own != other))) return;
    int at = agent->contact_count;
    for (; at; at--) {
        const Contact *last = &agent->contacts[at - 1];
        if (last->squared < squared ||
            (last->squared == squared && agents[last->other].state->rank <= agents[other].state->rank)) {
            break;
        }
        if (at < MAX_NEIGHBOURS) agent->contacts[at].other = last->other, agent->contacts[at].squared = last->squared;
    }
    if (at < MAX_NEIGHBOURS) agent->contacts[at].other = other, agent->contacts[at].squared = squared;
    agent->contact_count += agent->contact_count < MAX_NEIGHBOURS;
}

// Agents are sorted by the cells of a grid, so the three strips around each one advance as it does.
static void find_neighbours(Agent *agents, Keyed *cells, Row count) {
    double size = 0;
    for (Row i = 0; i < count; i++) size = greater(size, sight_of(agents[i].motion));
    for (Row i = 0; i < count; i++)
        cells[i] = (Keyed){cell_along(agents[i].motion->z, size) << 32 | cell_along(agents[i].motion->x, size), i};
    sort_by_key(cells, cells + count, count);
    Row starts[3] = {0};
    for (Row i = 0; i < count; i++) {
        for (uint64_t strip = 0; strip < 3; strip++) {
            uint64_t first = cells[i].key + (strip << 32) - (UINT64_C(1) << 32) - 1;
            while (starts[strip] < count && cells[starts[strip]].key < first) starts[strip]++;
            for (Row at = starts[strip]; at < count && cells[at].key <= first + 2; at++)
                consider(agents, cells[i].value, cells[at].value);
        }
    }
}

static Pair at_most(double x, double z, double limit) {
    double scale = lesser(limit / greater(distance(x, z), MIN_DIVISOR), 1);
    return (Pair){x * scale, z * scale};
}

// Fills in a contact, and returns the sidestep that it asks for.
static Pair meet(Agent *agent, const Agent *neighbour, Contact *contact, double dt) {
    const Motion *a = agent->motion, *b = neighbour->motion;
    int64_t status = neighbour->state->status, rank = agent->state->rank, other_rank = neighbour->state->rank;
    bool moving = agent->state->status == MOVING, other_moving = status == MOVING;
    double dx = b->x - a->x, dz = b->z - a->z, touching = b->radius + a->radius, apart = distance(dx, dz);
    double gx = b->goal_x - a->goal_x, gz = b->goal_z - a->goal_z;
    bool same_goal = gx * gx + gz * gz < a->radius * a->radius, done = status == ARRIVED || status == BLOCKED;
    bool ahead = moving && done && same_goal && (a->remaining < b->stop || a->waited > STUCK_TIME);
    bool alongside = a->want_x * b->want_x + a->want_z * b->want_z > 0;
    agent->behind_an_arrival |= ahead && apart < CLEARANCE * touching;

    double order = moving ? a->remaining : (double)INFINITY,
           other_order = other_moving ? b->remaining : (double)INFINITY;
    bool first = alongside ? dx * (a->want_x + b->want_x) + dz * (a->want_z + b->want_z) < 0
                           : order < other_order || (order == other_order && rank < other_rank);
    double size = 1 - clamp((greater(a->waited, b->waited) - STUCK_TIME) / SHRINK_TIME, 0, alongside ? 0.2 : 1);
    contact->share = !(moving || other_moving) ? 0.5 : first && !ahead ? 1 - YIELD_SHARE : YIELD_SHARE;
    contact->allowed = (apart - touching * size) / greater(RELAXATION_TIME, dt);
    contact->nx = apart > MIN_DIVISOR ? dx / apart : rank < other_rank ? 0.6 : -0.6;
    contact->nz = apart > MIN_DIVISOR ? dz / apart : ((rank ^ other_rank) & 1 ? -contact->nx : contact->nx) / 0.75;

    double ux = a->want_x - (alongside ? b->want_x : b->vx), uz = a->want_z - (alongside ? b->want_z : b->vz);
    double rate = greater(distance(ux, uz), MIN_DIVISOR);
    ux /= rate, uz /= rate;
    double when = (dx * ux + dz * uz) / rate, miss = dz * ux - dx * uz;
    double side = miss > SIDE_BIAS * touching ? -1 : 1, need = CLEARANCE * touching + side * miss;
    bool soon =
        moving ? when < TIME_HORIZON && when * a->speed < a->remaining : other_moving && when < IDLE_TIME_HORIZON;
    bool meets = !ahead && when > 0 && need > 0 && soon && (moving || !same_goal);
    double push = meets ? side * need / (fabs(when) + 2 * RELAXATION_TIME) : 0;
    return (Pair){uz * push, ux * push};
}

static void sidestep(Agent *agent, const Agent *agents, double dt) {
    const Motion *own = agent->motion;
    Pair total = {0, 0};
    for (Contact *contact = agent->contacts; contact < agent->contacts + agent->contact_count; contact++) {
        Pair step = meet(agent, &agents[contact->other], contact, dt);
        total.x += step.x, total.z += step.z;
    }
    double fastest = agent->state->status == MOVING ? distance(own->want_x, own->want_z) : own->speed / 2;
    Pair aim = at_most(own->want_x - total.x, own->want_z + total.z, fastest);
    Pair change = at_most(aim.x - own->vx, aim.z - own->vz, own->acceleration * dt);
    agent->velocities[0] = (Pair){own->vx + change.x, own->vz + change.z};
}

static void relax(Agent *agent, const Agent *agents, int from) {
    Pair own = agent->velocities[from], total = {0, 0};
    for (const Contact *each = agent->contacts; each < agent->contacts + agent->contact_count; each++) {
        Pair other = agents[each->other].velocities[from];
        double closing = (own.x - other.x) * each->nx + (own.z - other.z) * each->nz;
        double excess = greater(closing - each->allowed, 0) * each->share / 2;
        total.x += each->nx * excess, total.z += each->nz * excess;
    }
    agent->velocities[!from] = (Pair){own.x - total.x, own.z - total.z};
}

static void settle(const Agent *agent, double dt) {
    Motion *own = agent->motion;
    Pair velocity = at_most(agent->velocities[ITERATIONS % 2].x, agent->velocities[ITERATIONS % 2].z, own->speed);
    double wanted = own->want_x * own->want_x + own->want_z * own->want_z;
    bool moving = agent->state->status == MOVING;
    bool still = !moving && velocity.x * velocity.x + velocity.z * velocity.z < MIN_SPEED * MIN_SPEED;
    bool held = moving && own->vx * own->want_x + own->vz * own->want_z < STUCK_PROGRESS * wanted;
    own->waited = held ? lesser(own->waited + dt, STUCK_TIME + SHRINK_TIME) : greater(own->waited - 2 * dt, 0);
    own->vx = still ? 0 : velocity.x, own->vz = still ? 0 : velocity.z;
    if (held && own->waited >= ARRIVAL_TIME && agent->behind_an_arrival) agent->state->event = AT_END;
}

FUNCTION(nav_avoid) {
    Call call;
    Motion *motion;
    Progress *state;
    double dt;
    if (!begin(&call, args, count, AGENTS ", dt: float", &motion, &state, &dt)) return NULL;
    Row rows = size_of(&call, 'n'), length = 0;
    Agent *agents = scratch(&call, rows, sizeof *agents);
    Keyed *cells = scratch(&call, 2 * rows, sizeof *cells);
    if (!agents || !cells) return finish(&call, NULL);
    release_gil(&call, rows * 8);
    for (Row row = 0; row < rows; row++) {
        if (state[row].status < ON_LINK) agents[length++] = (Agent){.motion = &motion[row], .state = &state[row]};
    }
    find_neighbours(agents, cells, length);
    for (Row i = 0; i < length; i++) sidestep(&agents[i], agents, dt);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        for (Row i = 0; i < length; i++) relax(&agents[i], agents, iteration % 2);
    }
    for (Row i = 0; i < length; i++) settle(&agents[i], dt);
    return finish_with_none(&call);
}

PyMethodDef avoidance_functions[] = {ENTRY(nav_avoid), {0}};
