"""Which parts may meet during a step, and which bodies sleep through it."""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, kernel
from ancon_xpbd._kernels.tree import next_leaf
from ancon_xpbd._kernels.vectors import Matrix, Vec
from ancon_xpbd._layout import DYNAMIC, MESH, NOTHING, PART_BITS, TRIANGLE_BITS, Record

_SLEEP_AFTER = 0.5  # Seconds.


@inline
def parts_of(key: int) -> tuple[int, int, int]:
    """The two parts and the triangle in a contact's key."""
    pair = key >> TRIANGLE_BITS
    return pair >> PART_BITS, pair & (1 << PART_BITS) - 1, key & (1 << TRIANGLE_BITS) - 1


@inline
def _unsigned(axes: Matrix) -> Matrix:
    return v.absolute(axes[0]), v.absolute(axes[1]), v.absolute(axes[2])


@kernel
def sweep(bodies: AnyArray, parts: AnyArray, boxes: AnyArray, gravity: Vec, dt: float) -> None:
    """Bound all that each part may reach in the step."""
    for index in range(len(parts)):
        part = parts[index]
        body = bodies[part.body]
        rotation = v.load_quat(body.rotation)
        axes = v.axes_of(v.compose(rotation, v.load_quat(part.rotation)))
        middle = v.add(v.rotate(rotation, v.load(part.position)), v.combine(axes, v.load(part.middle)))
        margin, travel = part.radius + 2 * part.tolerance, v.ZERO
        if body.awake:
            travel = v.scale(v.load(body.velocity), dt)
            pull = v.along(v.times(v.load(body.force), v.load(body.inverse_mass)), gravity, 1.0 * body.gravity_scale)
            margin += min(v.length(v.load(body.spin)) * dt, 2.0) * body.reach + v.length(pull) * dt * dt
            if body.ccd:  # It may bounce, in any direction.
                margin, travel = margin + v.length(travel), v.ZERO
        middle = v.along(v.add(middle, v.load(body.position)), travel, 0.5)
        half = v.along(v.combine(_unsigned(axes), v.load(part.half)), v.absolute(travel), 0.5)
        empty = part.kind == NOTHING or not math.isfinite(v.dot(middle, half) + margin)
        for axis in range(3):
            boxes[index, axis] = math.inf if empty else middle[axis] - half[axis] - margin
            boxes[index, axis + 3] = -math.inf if empty else middle[axis] + half[axis] + margin


@inline
def _stirs(body: Record) -> bool:
    return bool(body.awake | body.disturbed)


@inline
def _holds(ordered: AnyArray, value: int) -> bool:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < value:
            low = middle + 1
        else:
            high = middle
    return bool(low < len(ordered) and ordered[low] == value)


@inline
def _seen_from(body: Record, part: Record, boxes: AnyArray, other: int) -> tuple[Vec, Vec]:
    """Another part's box in the frame of a mesh, grown by as far as the mesh moves in the step."""
    low, high = v.load_row(boxes, other), (boxes[other, 3], boxes[other, 4], boxes[other, 5])
    rotation, position = v.load_quat(body.rotation), v.load(body.position)
    axes = v.axes_of(v.compose(rotation, v.load_quat(part.rotation)))
    arm, half = v.sub(v.scale(v.add(low, high), 0.5), position), v.scale(v.sub(high, low), 0.5)
    if body.awake:
        turn = v.length(v.turn_between(rotation, v.load_quat(body.target_rotation)))
        moves = v.length(v.sub(v.load(body.target_position), position)) + turn * (v.length(arm) + v.length(half))
        half = v.add(half, (moves, moves, moves))
    middle = v.project(axes, v.sub(arm, v.rotate(rotation, v.load(part.position))))
    half = v.project(_unsigned(axes), half)
    return v.sub(middle, half), v.add(middle, half)


@kernel
def find_pairs(
    bodies: AnyArray,
    parts: AnyArray,
    boxes: AnyArray,
    nodes: AnyArray,
    mesh_nodes: AnyArray,
    exempt: AnyArray,
    contacts: AnyArray,
    keys: AnyArray,
) -> int:
    """Write the keys of this step's contacts. Returns how many there are, which may be more than fit."""
    count = 0
    for index in range(len(contacts)):  # Sleepers keep theirs.
        contact = contacts[index]
        if not (_stirs(bodies[contact.a]) or _stirs(bodies[contact.b])):
            if count < len(keys):
                keys[count] = contact.key
            count += 1
    for own in range(len(parts)):
        number = v.wide(parts[own].body)
        body = bodies[number]
        if not _stirs(body):
            continue
        low, high = v.load_row(boxes, own), (boxes[own, 3], boxes[own, 4], boxes[own, 5])
        at = next_leaf(nodes, 0, len(nodes), low, high)
        while at < len(nodes):
            found = v.wide(nodes[at].first)
            at = next_leaf(nodes, at + 1, len(nodes), low, high)
            other_number = v.wide(parts[found].body)
            other = bodies[other_number]
            if number == other_number or (found < own and _stirs(other)):
                continue
            if not (body.layer & other.mask and other.layer & body.mask and max(body.kind, other.kind) == DYNAMIC):
                continue
            if _holds(exempt, min(number, other_number) << 32 | max(number, other_number)):
                continue
            a, b = min(own, found), max(own, found)
            if parts[a].kind == MESH:
                a, b = b, a
            key, part = (a << PART_BITS | b) << TRIANGLE_BITS, parts[b]
            if part.kind != MESH:
                if count < len(keys):
                    keys[count] = key
                count += 1
                continue
            near, far = _seen_from(bodies[part.body], part, boxes, a)
            leaf = next_leaf(mesh_nodes, part.span[2], part.span[3], near, far)
            while leaf < part.span[3]:
                if count < len(keys):
                    keys[count] = key | mesh_nodes[leaf].first
                count += 1
                leaf = next_leaf(mesh_nodes, leaf + 1, part.span[3], near, far)
    return count


@kernel
def carry_over(parts: AnyArray, old: AnyArray, keys: AnyArray, new: AnyArray) -> None:
    """Fill `new` with a contact for each sorted key: the one in `old`, if there is one."""
    at = 0
    for index in range(len(keys)):
        key = keys[index]
        while at < len(old) and old[at].key < key:
            at += 1
        if at < len(old) and old[at].key == key:
            new[index] = old[at]
            continue
        first, second, _ = parts_of(key)
        contact, a, b = new[index], parts[first], parts[second]
        contact.key, contact.a, contact.b = key, a.body, b.body
        contact.count, contact.active, contact.touching = 0, False, False
        contact.impulse, contact.clearance = 0.0, -1.0
        contact.friction, contact.restitution = math.sqrt(a.friction * b.friction), max(a.restitution, b.restitution)
        contact.radius_a, contact.radius_b = a.radius, b.radius


@inline
def _root(parents: AnyArray, at: int) -> int:
    while parents[at] != at:
        parents[at] = parents[parents[at]]
        at = parents[at]
    return at


@kernel
def settle(bodies: AnyArray, links: AnyArray, parents: AnyArray, restless: AnyArray) -> None:
    """Bodies that `links` connect sleep and wake as one."""
    for index in range(len(links)):
        first, second = links[index, 0], links[index, 1]
        a, b = bodies[first], bodies[second]
        if a.kind == DYNAMIC and b.kind == DYNAMIC:
            parents[_root(parents, first)] = _root(parents, second)
        elif a.kind == DYNAMIC and _stirs(b):
            a.idle = 0.0
        elif b.kind == DYNAMIC and _stirs(a):
            b.idle = 0.0
    for index in range(len(bodies)):
        if bodies[index].kind == DYNAMIC and bodies[index].idle < _SLEEP_AFTER:
            restless[_root(parents, index)] = True
    for index in range(len(bodies)):
        body = bodies[index]
        if body.kind == DYNAMIC and body.awake != restless[_root(parents, index)]:
            body.awake = not body.awake
            body.idle = 0.0 if body.awake else math.inf
            v.store(body.velocity, v.ZERO)
            v.store(body.spin, v.ZERO)
