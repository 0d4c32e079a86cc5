"""The built-in stages. Each takes the state, and the seconds of its step or substep."""

import numpy as np

from ancon import AnyArray
from ancon_xpbd import _layout as layout
from ancon_xpbd._kernels import broad, contacts, joints, motion, narrow, rows, tree
from ancon_xpbd._state import State, clone

# In metres and seconds, before the length scale.
_SLOP = 0.005  # Nearer than this, surfaces that have met still touch.
_RECOVERY_SPEED = 3.0  # The fastest that an overlap or a passed limit is undone.
_BOUNCE_SPEED = 0.5  # Slower blows do not bounce, so that a ball comes to rest.
_SLEEP_SPEED = 0.05
_TREE_LIFE = 8  # Steps for which the tree is only refitted.


def prepare(state: State, dt: float) -> None:
    """Take in what the game changed. What leant on a changed body wakes, and their contacts are forgotten."""
    if state._colliders.flush(state.bodies):
        state._tree_age = _TREE_LIFE
    disturbed = state.bodies["disturbed"]
    if disturbed.any():
        a, b = state.contacts["a"], state.contacts["b"]
        if (gone := disturbed[a] | disturbed[b]).any():
            state._wake(np.concatenate((a[disturbed[b]], b[disturbed[a]])))
            state.contacts = clone(state.contacts, ~gone)
    motion.aim(state.bodies, dt)


def broad_phase(state: State, dt: float) -> None:
    bodies, parts = state.bodies, state._colliders.parts
    if len(parts) and not (bodies["awake"].any() or bodies["disturbed"].any()):
        return
    boxes = state._buffer("boxes", len(parts), float, (6,))[: len(parts)]
    broad.sweep(bodies, parts, boxes, state.gravity, dt)
    state._tree_age += 1
    if state._tree_age >= _TREE_LIFE or not len(state._tree):
        state._tree, state._tree_age = tree.build(boxes), 0
    else:
        tree.refit(state._tree, boxes)
    given = bodies, parts, boxes, state._tree, state._colliders.meshes.arrays[1], _exempt(state), state.contacts
    keys = state._buffer("keys", 0)
    while (count := broad.find_pairs(*given, keys)) > len(keys):
        keys = state._buffer("keys", count)
    keys = np.sort(keys[:count])  # So that the order of solving owes nothing to the tree.
    if not np.array_equal(keys, state.contacts["key"]):
        taken = np.may_share_memory(state.contacts, state._buffer("front", 0, layout.CONTACT))
        fresh = state._buffer("back" if taken else "front", count, layout.CONTACT)[:count]
        broad.carry_over(parts, state.contacts, keys, fresh)
        state.contacts = fresh


def _exempt(state: State) -> AnyArray:
    """The sorted keys of the pairs of bodies that a joint keeps from colliding."""
    held = state._joints
    chosen = (held["kind"] != layout.UNUSED) & ~held["collide"]
    return np.sort(layout.pair_keys(held["a"][chosen], held["b"][chosen]))


def islands(state: State, _dt: float) -> None:
    links = [np.stack((records["a"], records["b"]), axis=1) for records in (state.contacts, state._joints)]
    links += [constraint._links(state) for constraint in state._constraints.values()]
    count = len(state.bodies)
    parents, restless = np.arange(count, dtype=np.int64), np.zeros(count, bool)
    broad.settle(state.bodies, np.concatenate(links, dtype=np.int64), parents, restless)
    contacts.begin_step(state.bodies, state.contacts)


def integrate(state: State, h: float) -> None:
    motion.integrate(state.bodies, state.gravity, h)


def narrow_phase(state: State, h: float) -> None:
    stale, colliders = state._buffer("stale", len(state.contacts)), state._colliders
    stale = stale[: narrow.find_stale(state.bodies, state.contacts, stale, h)]
    points, faces = colliders.hulls.arrays
    triangles = colliders.meshes.arrays[0]
    narrow.make_manifolds(state.contacts, stale, colliders.parts, points, faces, triangles, state._work)
    narrow.measure(state.bodies, state.contacts, _SLOP * state.settings.length_scale)


def warm_start(state: State, h: float) -> None:
    contacts.warm_start(state.bodies, state.contacts, h)


def solve_joints(state: State, h: float) -> None:
    most = len(state._joints) * layout.ROWS
    who, table = state._buffer("who", most, shape=(2,)), state._buffer("rows", most, layout.ROW)
    gradients = state._buffer("gradients", most, float, (2, 6))
    responses = state._buffer("responses", most, float, (2, 6))
    spans, speed = (
        state._buffer("spans", len(state._joints), layout.SPAN),
        _RECOVERY_SPEED * state.settings.length_scale,
    )
    count = joints.linearise(state.bodies, state._joints, who, gradients, responses, table, spans, h, speed)
    rows.project(state.bodies, who, gradients, responses, table[:count], state._passes)
    joints.note_tension(state.bodies, state._joints, gradients, table, spans)


def solve_constraints(state: State, h: float) -> None:
    for constraint in tuple(state._constraints.values()):
        constraint._solve(state, h)


def solve_contacts(state: State, h: float) -> None:
    contacts.solve_positions(state.bodies, state.contacts, h, _RECOVERY_SPEED * state.settings.length_scale)


def update_velocities(state: State, h: float) -> None:
    motion.update_velocities(state.bodies, h)


def solve_velocities(state: State, h: float) -> None:
    contacts.solve_velocities(state.bodies, state.contacts, h, _BOUNCE_SPEED * state.settings.length_scale)


def finish(state: State, dt: float) -> None:
    contacts.note_touches(state.contacts, _SLOP * state.settings.length_scale)
    motion.finish(state.bodies, dt, _SLEEP_SPEED * state.settings.length_scale)


SUBSTEP = (
    *(integrate, narrow_phase, warm_start),
    *(solve_joints, solve_constraints, solve_contacts),
    *(update_velocities, solve_velocities),
)


def compile_all(state: State) -> None:
    """Run every kernel on an empty state, so that none is compiled in the middle of a game."""
    for stage in (prepare, broad_phase, islands, *SUBSTEP, finish):
        stage(state, 1.0)
    none, who = np.zeros((0, 1, 6)), np.zeros((0, 1), np.int64)
    tree.build(np.zeros((1, 6)))
    broad.carry_over(state._colliders.parts, state.contacts, np.zeros(0, np.int64), state.contacts)
    rows.prepare(state.bodies, who, none, none, np.zeros(0, layout.ROW), 0.0, 1.0)
    motion.report(state.bodies, np.zeros(0, np.intp), np.zeros((0, 7)))
