"""The built-in stages. Each takes the state, and the seconds of its step or substep."""

import numpy as np

from ancon import AnyArray
from ancon_xpbd import _layout as layout
from ancon_xpbd import _pairs
from ancon_xpbd._kernels import broad, chains, contacts, crossing, joints, motion, narrow, rows, seams, tree
from ancon_xpbd._kernels.islands import settle
from ancon_xpbd._settings import XpbdSettings
from ancon_xpbd._state import State

# In metres and seconds, before the length scale.
_SLOP = 0.005  # Nearer than this, surfaces that have met still touch.
_RECOVERY_SPEED = 3.0  # The fastest that an overlap or a passed limit is undone.
_BOUNCE_SPEED = 0.5  # Slower impacts do not bounce, so that a ball comes to rest.
_SLEEP_SPEED = 0.05
_MIN_ROUNDS = 4  # Iterations between rows and contacts. With fewer, some mass ratios gain energy.
# A fraction of a row's inverse mass. It bounds the force in a chain that is pulled straight between two anchors.
_SLACK = 1e-3


def begin_step(state: State, dt: float) -> None:
    state._dt = dt
    state._take_changes()
    state._take_constraints()
    motion.aim(state.bodies, dt)


def broad_phase(state: State, _dt: float) -> None:
    if state.bodies["awake"].any() or state.bodies["disturbed"].any():
        _pairs.from_tree(state)


def islands(state: State, _dt: float) -> None:
    links = [np.stack((records["a"], records["b"]), axis=1) for records in (state.contacts, state._joints.records)]
    links += [rules.links(state) for rules in state._rules.values()]
    count = len(state.bodies)
    parents, restless = np.arange(count, dtype=np.int64), np.zeros(count, bool)
    settle(state.bodies, np.concatenate(links, dtype=np.int64), parents, restless)


def begin_substeps(state: State) -> None:
    outweighed = np.zeros(len(state.bodies), bool)
    contacts.begin_step(state.bodies, state.contacts, outweighed)
    state._outweighed = np.flatnonzero(outweighed)


def begin_substep(state: State) -> None:
    state._batches.clear()
    motion.begin_substep(state.bodies)


def integrate(state: State, h: float) -> None:
    motion.integrate(state.bodies, state.gravity, h)


def narrow_phase(state: State, h: float) -> None:
    stale, colliders, planar = state._buffer("stale", len(state.contacts)), state._colliders, state._settings.planar
    parts, links = colliders.parts, state._buffer("supports", len(state.contacts), layout.SUPPORT)
    heads = state._buffer("first supports", len(parts))[: len(parts)]
    stale = stale[: narrow.follow(state.bodies, state.contacts, stale, heads, links, h)]
    points, faces = colliders.hulls.arrays
    triangles = colliders.meshes.arrays[0]
    narrow.make_manifolds(state.contacts, stale, parts, points, faces, triangles, state._work, planar)
    seams.smooth(state.contacts, stale, heads, links, parts, points, faces, triangles, state._work)


def prepare_contacts(state: State, h: float) -> None:
    contacts.prepare(state.bodies, state.contacts, h, _SLOP * state._settings.length_scale)


def solve_joints(state: State, h: float) -> None:
    bodies, held = state.bodies, state._joints.records
    if not len(held):
        return
    most, speed = len(held) * layout.ROWS, _RECOVERY_SPEED * state._settings.length_scale
    who, table = state._buffer("who", most, shape=(2,)), state._buffer("rows", most, layout.ROW)
    gradients, responses, yields = (state._buffer(name, most, float, (2, 6)) for name in ("grad", "respond", "yield"))
    spans, order = state._buffer("spans", len(held), layout.SPAN)[: len(held)], state._buffer("order", len(held))
    links = state._buffer("links", len(bodies), layout.LINK)
    count = joints.linearise(bodies, held, who, gradients, responses, table, spans, h, speed)
    order = order[: chains.order_joints(bodies, who, spans, links, order)]
    chains.solve(bodies, who, gradients, responses, table, spans, links, order, yields, _SLACK)
    rows.project(bodies, who, gradients, responses, table[:count], state._passes)
    joints.record_tension(bodies, held, gradients, table, spans)
    if count:
        state._batches.append((who[:count], gradients, responses, table[:count]))
        if state._joint_impulses is not None:
            state._joint_impulses.watch(bodies, held, spans, gradients, table)


def solve_constraints(state: State, h: float) -> None:
    for key, rules in tuple(state._rules.items()):
        if key in state._constraints:
            rules.solve(state, h, _RECOVERY_SPEED * state._settings.length_scale)


def solve_contacts(state: State, h: float) -> None:
    speed, chosen = _RECOVERY_SPEED * state._settings.length_scale, state._buffer("chosen", len(state.contacts))
    contacts.solve_positions(state.bodies, state.contacts, chosen[:0], h, speed)
    if state._batches or len(state._outweighed):
        _reconcile(state, chosen, h, speed)
    if len(triangles := state._colliders.meshes.arrays[0]):
        crossing.stop(state.bodies, state.contacts, state._colliders.parts, triangles)


def _reconcile(state: State, chosen: AnyArray, h: float, speed: float) -> None:
    """Alternate between the rows and the contacts of bodies that they hold, or that a heavier body rests on.

    A wheel's contact sees only the wheel's mass. On one pass, its force lags so far behind a heavy chassis that each
    bounce is higher than the last.
    """
    bodies, held = state.bodies, np.zeros(len(state.bodies), bool)
    held[state._outweighed] = True
    for who, *_ in state._batches:
        held[who] = True
    chosen = chosen[: contacts.list_held(bodies, state.contacts, held, chosen)]
    for _ in range(max(state._passes, _MIN_ROUNDS) if len(chosen) or len(state._batches) > 1 else 0):
        for batch in state._batches:
            rows.project(bodies, *batch, 1)
        if len(chosen) and contacts.solve_positions(bodies, state.contacts, chosen, h, speed):
            chosen = chosen[:0]
        if not len(chosen) and len(state._batches) < 2:
            break


def update_velocities(state: State, h: float) -> None:
    if state._joint_impulses is not None:
        state._joint_impulses.take(h)
    motion.update_velocities(state.bodies, h)


def solve_velocities(state: State, h: float) -> None:
    contacts.solve_velocities(state.bodies, state.contacts, h, _BOUNCE_SPEED * state._settings.length_scale)


def end_step(state: State, dt: float) -> None:
    contacts.update_touching(state.contacts, _SLOP * state._settings.length_scale)
    motion.finish(state.bodies, dt, _SLEEP_SPEED * state._settings.length_scale)


SUBSTEP = (
    *(integrate, narrow_phase, prepare_contacts),
    *(solve_joints, solve_constraints, solve_contacts),
    *(update_velocities, solve_velocities),
)


def compile_all(settings: XpbdSettings) -> None:
    """Run every kernel on a state with nothing to move, so that none is compiled in the middle of a game."""
    state = State(settings, 1)
    state._joints.reserve(1)
    state.bodies["disturbed"] = True
    for stage in (begin_step, broad_phase, islands, *SUBSTEP, end_step):
        stage(state, 1.0)
    begin_substeps(state)
    begin_substep(state)
    none, who, colliders = np.zeros((0, 1, 6)), np.zeros((0, 1), np.int64), state._colliders
    tree.build(np.zeros((1, 6)))
    broad.carry_over(colliders.parts, state.contacts, np.zeros(0, np.int64), state.contacts)
    _reconcile(state, np.zeros(0, np.int64), 1.0, 1.0)
    crossing.stop(state.bodies, state.contacts, colliders.parts, colliders.meshes.arrays[0])
    rows.prepare(state.bodies, who, none, none, np.zeros(0, layout.ROW), 0.0, 1.0, 1.0)
    motion.report(state.bodies, np.zeros(0, np.intp), np.zeros((0, 7)))
