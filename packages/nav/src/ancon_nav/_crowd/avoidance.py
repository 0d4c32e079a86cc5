"""Local avoidance. Agents sidestep those that they are about to meet, and then contacts limit their velocities.

Every agent reads the others' values from before each stage, and takes its neighbours nearest first, so the result does
not depend on the order of the rows. Arrays of pairs are (neighbour, agent).
"""

import numpy as np

from ancon import AnyArray, kernel
from ancon_nav._arrays import expand
from ancon_nav._crowd import layout as at

_MAX_NEIGHBOURS = 6  # As many as fit around a disc.
_LOOKAHEAD_TIME = 0.8  # An agent's neighbours are within three radii plus this many seconds of its travel.
_TIME_HORIZON = 1.5  # Seconds. A collision that is further off is ignored.
_IDLE_TIME_HORIZON = 0.4  # Seconds before a collision at which an agent with no destination steps aside.
_CLEARANCE = 1.2  # The distance at which two agents pass, as a multiple of their summed radii.
_SIDE_BIAS = 0.1  # A bias, as a share of the summed radii, that picks a side when two meet head on.
_RELAXATION_TIME = 0.1  # Seconds over which a gap may close, or an overlap is resolved.
_ITERATIONS = 4
_YIELD_SHARE = 0.9  # The share of a contact that the agent without right of way resolves.
_STUCK_PROGRESS = 0.25  # An agent that makes less than this share of the progress that it wants is held up.
# Seconds held up before an agent starts to shrink, and seconds from then until it has no size.
_STUCK_TIME, _SHRINK_TIME = 1.5, 3.0
_ARRIVAL_TIME = 0.2  # Seconds held up by agents that have arrived at its goal, before it counts as arrived too.
_MIN_SPEED = 0.02  # Metres a second. Below this, an agent with no destination stops.
_MIN_DIVISOR = 1e-9


@kernel.twin
def nav_avoid(motion: AnyArray, state: AnyArray, dt: float) -> None:
    """Turn desired velocities into actual ones.

    It writes VX, VZ, WAITED, and EVENT for agents stopped by a crowded goal.
    """
    rows = np.flatnonzero(state[:, at.STATUS] < at.ON_LINK)
    if not len(rows):
        return
    own = np.ascontiguousarray(motion.take(rows, 0).T)
    (
        x,
        y,
        z,
        vx,
        vz,
        want_x,
        want_z,
        goal_x,
        _,
        goal_z,
        remaining,
        waited,
        _,
        stop,
        radius,
        height,
        speed,
        acceleration,
    ) = own
    status, rank = state[rows, at.STATUS], state[rows, at.RANK]
    moving, wanted = status == at.MOVING, want_x * want_x + want_z * want_z
    other, real = _neighbours(x, y, z, 3 * radius + _LOOKAHEAD_TIME * speed, height, rank)
    dx, dz, touching = x[other] - x, z[other] - z, radius[other] + radius
    apart = np.sqrt(dx * dx + dz * dz)
    gx, gz = goal_x[other] - goal_x, goal_z[other] - goal_z
    done = (status == at.ARRIVED) | (status == at.BLOCKED)
    at_goal = real & moving & done[other] & (gx * gx + gz * gz < radius * radius)  # Stopped at this agent's goal.
    ahead = at_goal & ((remaining < stop[other]) | (waited > _STUCK_TIME))  # And so this one will stop behind it.
    alongside = want_x * want_x[other] + want_z * want_z[other] > 0

    # Sidestep by as much as the two would otherwise overlap when they are nearest.
    # For a neighbour that goes the same way, use its desired velocity, so that a queue waits and does not mill around.
    ux = want_x - np.where(alongside, want_x[other], vx[other])
    uz = want_z - np.where(alongside, want_z[other], vz[other])
    rate = np.maximum(np.sqrt(ux * ux + uz * uz), _MIN_DIVISOR)
    ux, uz = ux / rate, uz / rate
    when, miss = (dx * ux + dz * uz) / rate, dz * ux - dx * uz
    side = np.where(miss > _SIDE_BIAS * touching, -1.0, 1.0)
    need = _CLEARANCE * touching + side * miss
    soon = np.where(
        moving, (when < _TIME_HORIZON) & (when * speed < remaining), moving[other] & (when < _IDLE_TIME_HORIZON)
    )
    meets = real & ~ahead & (when > 0) & (need > 0) & soon & (moving | (gx * gx + gz * gz >= radius * radius))
    push = np.where(meets, side * need / (np.abs(when) + 2 * _RELAXATION_TIME), 0.0)
    aim_x, aim_z = want_x - _total(uz * push), want_z + _total(ux * push)
    aim_x, aim_z = _at_most(aim_x, aim_z, np.where(moving, np.sqrt(wanted), speed / 2))
    change_x, change_z = _at_most(aim_x - vx, aim_z - vz, acceleration * dt)
    new_x, new_z = vx + change_x, vz + change_z

    # Right of way is a total order, so the first agent always gets through. Agents that are held up for long also
    # shrink.
    order = np.where(moving, remaining, np.inf)
    first = (order < order[other]) | ((order == order[other]) & (rank < rank[other]))
    first = np.where(alongside, dx * (want_x + want_x[other]) + dz * (want_z + want_z[other]) < 0, first)
    share = np.where(moving | moving[other], np.where(first & ~ahead, 1 - _YIELD_SHARE, _YIELD_SHARE), 0.5) * real
    size = 1 - np.clip((np.maximum(waited, waited[other]) - _STUCK_TIME) / _SHRINK_TIME, 0, np.where(alongside, 0.2, 1))
    allowed = (apart - touching * size) / max(_RELAXATION_TIME, dt)
    nx = np.where(apart > _MIN_DIVISOR, dx / np.maximum(apart, _MIN_DIVISOR), np.where(rank < rank[other], 0.6, -0.6))
    nz = np.where(
        apart > _MIN_DIVISOR,
        dz / np.maximum(apart, _MIN_DIVISOR),
        np.where((rank + rank[other]) % 2 == 0, nx, -nx) / 0.75,
    )
    for _ in range(_ITERATIONS):
        excess = np.maximum((new_x - new_x[other]) * nx + (new_z - new_z[other]) * nz - allowed, 0) * share / 2
        new_x, new_z = new_x - _total(nx * excess), new_z - _total(nz * excess)
    new_x, new_z = _at_most(new_x, new_z, speed)

    still = ~moving & (new_x * new_x + new_z * new_z < _MIN_SPEED * _MIN_SPEED)
    held = moving & (vx * want_x + vz * want_z < _STUCK_PROGRESS * wanted)
    waited = np.where(held, np.minimum(waited + dt, _STUCK_TIME + _SHRINK_TIME), np.maximum(waited - 2 * dt, 0))
    motion[rows, at.VX], motion[rows, at.VZ] = np.where(still, 0, new_x), np.where(still, 0, new_z)
    motion[rows, at.WAITED] = waited
    crowded_out = held & (waited >= _ARRIVAL_TIME) & (ahead & (apart < _CLEARANCE * touching)).any(axis=0)
    state[rows[crowded_out], at.EVENT] = at.AT_END


def _total(values: AnyArray) -> AnyArray:
    """Sum over the neighbours, in order and from zero, so that it rounds as the kernel's loop does."""
    return np.asarray(sum(values, np.zeros(values.shape[1])))


def _at_most(x: AnyArray, z: AnyArray, limit: AnyArray) -> tuple[AnyArray, AnyArray]:
    scale = np.minimum(limit / np.maximum(np.sqrt(x * x + z * z), _MIN_DIVISOR), 1)
    return x * scale, z * scale


def _neighbours(
    x: AnyArray, y: AnyArray, z: AnyArray, sight: AnyArray, height: AnyArray, rank: AnyArray
) -> tuple[AnyArray, AnyArray]:
    """The nearest few agents in `sight` on the same storey, by distance then rank, and which slots are filled."""
    count, size = len(x), sight.max()
    cells = (np.floor(z / size).astype(np.int64) << 32) + np.floor(x / size).astype(np.int64)
    order = np.argsort(cells)
    ordered, strips = cells.take(order), (cells[:, None] + np.array((-1 << 32, 0, 1 << 32))).ravel()
    first = np.searchsorted(ordered, strips - 1)
    strip, found = expand(first, np.searchsorted(ordered, strips + 2) - first)
    agent, other = strip // 3, order.take(found)
    dx, dy, dz = x.take(other) - x.take(agent), y.take(other) - y.take(agent), z.take(other) - z.take(agent)
    squared, level = dx * dx + dz * dz, (dy < height.take(agent)) & (-dy < height.take(other))
    kept = np.flatnonzero((squared < (sight * sight).take(agent)) & level & (agent != other))
    kept = kept.take(np.lexsort((rank.take(other.take(kept)), squared.take(kept), agent.take(kept))))
    agent, other = agent.take(kept), other.take(kept)
    place = np.arange(len(agent)) - np.searchsorted(agent, agent)
    chosen, each = place < _MAX_NEIGHBOURS, np.arange(count)
    neighbours = np.tile(each, (_MAX_NEIGHBOURS, 1))
    neighbours[place[chosen], agent[chosen]] = other[chosen]
    return neighbours, neighbours != each
