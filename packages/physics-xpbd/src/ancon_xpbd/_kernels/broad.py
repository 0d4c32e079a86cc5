"""The broad phase: which parts may collide during a step."""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, kernel
from ancon_xpbd._kernels.tree import next_leaf
from ancon_xpbd._kernels.vectors import Matrix, Vec
from ancon_xpbd._layout import DYNAMIC, MESH, NOTHING, PART_BITS, STATIC, TRIANGLE_BITS, Record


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
    """Compute each part's swept bounds for the step."""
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
def stirs(body: Record) -> bool:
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
def _box(boxes: AnyArray, at: int, margin: float) -> tuple[Vec, Vec]:
    grow = margin, margin, margin
    return v.sub(v.load_row(boxes, at), grow), v.add((boxes[at, 3], boxes[at, 4], boxes[at, 5]), grow)


@inline
def _may_meet(bodies: AnyArray, parts: AnyArray, boxes: AnyArray, first: int, second: int, margin: float) -> bool:
    a, b = bodies[parts[first].body], bodies[parts[second].body]
    meet = (parts[first].body != parts[second].body) & (max(a.kind, b.kind) == DYNAMIC)
    meet &= (a.layer & b.mask != 0) & (b.layer & a.mask != 0)
    for axis in range(3):
        meet &= boxes[first, axis] - margin <= boxes[second, axis + 3]
        meet &= boxes[second, axis] - margin <= boxes[first, axis + 3]
    return bool(meet)


@inline
def _box_in_mesh_frame(body: Record, part: Record, low: Vec, high: Vec) -> tuple[Vec, Vec]:
    """Another part's box in a mesh's frame, grown by the distance that the mesh moves in the step."""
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
def search(nodes: AnyArray, boxes: AnyArray, seekers: AnyArray, margins: AnyArray, pairs: AnyArray) -> int:
    """Pair each seeker with the parts within its margin. Returns the count, which may be more than fit."""
    count = 0
    for own in range(len(boxes)):
        if not seekers[own]:
            continue
        low, high = _box(boxes, own, margins[own])
        at = next_leaf(nodes, 0, len(nodes), low, high)
        while at < len(nodes):
            found = nodes[at].first
            at = next_leaf(nodes, at + 1, len(nodes), low, high)
            if found > own or not seekers[found]:
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = own, found
                count += 1
    return count


@kernel
def predict_impacts(
    bodies: AnyArray, parts: AnyArray, boxes: AnyArray, pairs: AnyArray, flights: AnyArray, kicks: AnyArray, dt: float
) -> None:
    """Write to `kicks` how far an impact in this step may move each part, if that is far enough to tunnel through a
    wall.
    """
    for at in range(len(pairs)):
        first, second = parts[pairs[at, 0]], parts[pairs[at, 1]]
        a, b = bodies[first.body], bodies[second.body]
        if min(a.kind, b.kind) == STATIC or not _may_meet(bodies, parts, boxes, pairs[at, 0], pairs[at, 1], 0.0):
            continue
        speed = v.length(v.sub(v.load(a.velocity), v.load(b.velocity)))
        speed += v.length(v.load(a.spin)) * a.reach + v.length(v.load(b.spin)) * b.reach
        light_a, light_b = v.length(v.load(a.inverse_mass)), v.length(v.load(b.inverse_mass))
        flight = (1 + max(first.restitution, second.restitution)) * speed * dt / (light_a + light_b + v.TINY)
        if math.isfinite(flight):
            flights[first.body] = max(flights[first.body], flight * light_a)
            flights[second.body] = max(flights[second.body], flight * light_b)
    for index in range(len(parts)):
        part = parts[index]
        if flights[part.body] > min(v.load(part.half)) + part.radius:
            kicks[index] = flights[part.body]


@kernel
def list_keys(
    bodies: AnyArray,
    parts: AnyArray,
    boxes: AnyArray,
    kicks: AnyArray,
    pairs: AnyArray,
    mesh_nodes: AnyArray,
    exempt: AnyArray,
    contacts: AnyArray,
    keys: AnyArray,
) -> int:
    """Write the keys of this step's contacts, some of them twice. Returns the count, which may be more than fit."""
    count = 0
    for index in range(len(contacts)):  # Sleeping bodies keep their contacts.
        contact = contacts[index]
        if not (stirs(bodies[contact.a]) or stirs(bodies[contact.b])):
            if count < len(keys):
                keys[count] = contact.key
            count += 1
    for at in range(len(pairs)):
        a, b = min(pairs[at, 0], pairs[at, 1]), max(pairs[at, 0], pairs[at, 1])
        if parts[a].kind == MESH:
            a, b = b, a
        first, second = v.wide(parts[a].body), v.wide(parts[b].body)
        kick = kicks[a] + kicks[b] if min(bodies[first].kind, bodies[second].kind) < DYNAMIC else 0.0
        if not (kick > 0 or stirs(bodies[first]) or stirs(bodies[second])):
            continue
        if not _may_meet(bodies, parts, boxes, a, b, kick):
            continue
        if _holds(exempt, min(first, second) << 32 | max(first, second)):
            continue
        key, part = (a << PART_BITS | b) << TRIANGLE_BITS, parts[b]
        if part.kind != MESH:
            if count < len(keys):
                keys[count] = key
            count += 1
            continue
        low, high = _box(boxes, a, kick)
        low, high = _box_in_mesh_frame(bodies[second], part, low, high)
        leaf = next_leaf(mesh_nodes, part.span[2], part.span[3], low, high)
        while leaf < part.span[3]:
            if count < len(keys):
                keys[count] = key | mesh_nodes[leaf].first
            count += 1
            leaf = next_leaf(mesh_nodes, leaf + 1, part.span[3], low, high)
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
        contact.impulse, contact.clearance, contact.twist = 0.0, -1.0, 0.0
        v.store(contact.grip, v.ZERO)
        v.store_quat(contact.forces, (0.0, 0.0, 0.0, 0.0))
        contact.friction, contact.restitution = math.sqrt(a.friction * b.friction), max(a.restitution, b.restitution)
        contact.radius_a, contact.radius_b = a.radius, b.radius
