"""Contacts as compliant, damped constraints on positions, then friction and restitution on velocities.

Each is warm-started with its force from the last substep. That is what keeps a stack still on one pass, and the damping
is what keeps such a warm start stable.
"""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, kernel
from ancon_xpbd._kernels.fetching import fetch_contact
from ancon_xpbd._kernels.vectors import Vec
from ancon_xpbd._layout import DYNAMIC, Record

# The radians that a contact's spring oscillates through in one substep: the stiffest that is stable.
_PHASE = math.pi / 2
_DAMPING_RATIO = 10.0
_RECOVERY = _PHASE / (2 * _DAMPING_RATIO + _PHASE)  # The fraction of an overlap that one substep corrects.
_SOFTNESS = 1 / (1 + _PHASE * (2 * _DAMPING_RATIO + _PHASE))
_BOUNCE_PASSES = 8  # A bounce or a hard impact has no later substep in which its points could converge.
_HARD_IMPACT = 2.0  # As a multiple of the recovery speed.
_SETTLED = 1e-5  # The convergence threshold, as a fraction of a hard impact.
_UNEVEN = 3.0  # A ratio of masses.
_IMMOVABLE = 1e-20  # An inverse mass.


@inline
def _nudge(body: Record, push: Vec, twist: Vec) -> None:
    if body.kind == DYNAMIC:
        v.store(body.shift, v.add(v.load(body.shift), v.times(v.load(body.inverse_mass), push)))
        v.store(body.turn, v.add(v.load(body.turn), v.project(v.load_matrix(body.inverse_inertia), twist)))


@kernel
def prepare(bodies: AnyArray, contacts: AnyArray, h: float, slop: float) -> None:
    """Compute each point's speed and effective mass, and warm-start with the last substep's forces."""
    per_slop = 1 / slop
    for at in range(len(contacts)):
        contact = contacts[at]
        fetch_contact(bodies, contacts, at)
        if not (contact.active and contact.count):
            continue
        a, b, normal = bodies[contact.a], bodies[contact.b], v.load(contact.normal)
        apart = v.sub(v.load(a.previous_position), v.load(b.previous_position))
        inertia_a, inertia_b = v.load_matrix(a.inverse_inertia), v.load_matrix(b.inverse_inertia)
        linear = v.dot(normal, v.times(v.add(v.load(a.inverse_mass), v.load(b.inverse_mass)), normal))
        speed = v.dot(v.sub(v.load(a.velocity), v.load(b.velocity)), normal)
        spin_a, spin_b, offset = v.load(a.spin), v.load(b.spin), v.cross(apart, normal)
        middle, weights, load, torque = v.ZERO, 0.0, 0.0, v.scale(normal, contact.twist)
        for index in range(contact.count):
            arm = v.load_row(contact.arms, index)
            lever_a = v.cross(arm, normal)
            lever_b = v.add(lever_a, offset)
            weight = linear + v.dot(lever_a, v.project(inertia_a, lever_a))
            weight += v.dot(lever_b, v.project(inertia_b, lever_b))
            contact.masses[index] = 1 / weight if weight > _IMMOVABLE else 0.0
            contact.speeds[index] = speed + v.dot(lever_a, spin_a) - v.dot(lever_b, spin_b)
            share = min(max(2 - contact.gaps[index] * per_slop, 1e-6), 1.0)
            middle, weights = v.along(middle, arm, share), weights + share
            load, torque = load + contact.forces[index], v.along(torque, lever_a, contact.forces[index])
        middle, grip = v.scale(middle, 1 / weights), v.load(contact.grip)
        grip = v.along(grip, normal, -v.dot(grip, normal))
        v.store(contact.apart, apart)
        v.store(contact.grip_arm, middle)
        v.store(contact.grip, grip)
        force, torque = v.along(grip, normal, load), v.add(torque, v.cross(middle, grip))
        _nudge(a, v.scale(force, h * h), v.scale(torque, h * h))
        _nudge(b, v.scale(force, -h * h), v.scale(v.add(torque, v.cross(apart, force)), -h * h))


@kernel
def list_held(bodies: AnyArray, contacts: AnyArray, held: AnyArray, chosen: AnyArray) -> int:
    """List the contacts of each dynamic body that is `held`, and return their count."""
    count = 0
    for at in range(len(contacts)):
        contact = contacts[at]
        a, b = contact.a, contact.b
        if contact.active and contact.count:
            chosen[count] = at
            count += (held[a] and bodies[a].kind == DYNAMIC) or (held[b] and bodies[b].kind == DYNAMIC)
    return count


@kernel
def solve_positions(bodies: AnyArray, contacts: AnyArray, chosen: AnyArray, h: float, recovery_speed: float) -> bool:
    """One pass over the `chosen` contacts, or over all if there are none. Returns whether they have settled."""
    squared, inverse, gentle = h * h, 1 / (h * h), _HARD_IMPACT * recovery_speed * h
    settled = True
    for step in range(len(chosen) or len(contacts)):
        at = chosen[step] if len(chosen) else step
        contact = contacts[at]
        fetch_contact(bodies, contacts, at)
        if not (contact.active and contact.count):
            continue
        a, b, normal = bodies[contact.a], bodies[contact.b], v.load(contact.normal)
        inertia_a, inertia_b = v.load_matrix(a.inverse_inertia), v.load_matrix(b.inverse_inertia)
        give_a, give_b = v.times(v.load(a.inverse_mass), normal), v.times(v.load(b.inverse_mass), normal)
        shift_a, turn_a, shift_b, turn_b = v.load(a.shift), v.load(a.turn), v.load(b.shift), v.load(b.turn)
        offset = v.cross(v.load(contact.apart), normal)
        for _ in range(_BOUNCE_PASSES):
            hard = False
            for index in range(contact.count):
                lever_a, gap = v.cross(v.load_row(contact.arms, index), normal), contact.gaps[index]
                lever_b = v.add(lever_a, offset)
                opened = h * contact.speeds[index] + v.dot(v.sub(shift_a, shift_b), normal)
                opened += v.dot(lever_a, turn_a) - v.dot(lever_b, turn_b)
                before = contact.forces[index] * squared
                # Open gaps are as soft as closed ones, or a force that lags behind a heavy load would never fade.
                error = opened + (gap if gap > 0 else max(_RECOVERY * gap, -recovery_speed * h))
                change = max(-contact.masses[index] * (1 - _SOFTNESS) * error - _SOFTNESS * before, -before)
                contact.forces[index] = (before + change) * inverse
                hard |= abs(change) > gentle * contact.masses[index]
                settled &= abs(change) <= _SETTLED * gentle * contact.masses[index]
                shift_a, shift_b = v.along(shift_a, give_a, change), v.along(shift_b, give_b, -change)
                turn_a = v.along(turn_a, v.project(inertia_a, lever_a), change)
                turn_b = v.along(turn_b, v.project(inertia_b, lever_b), -change)
            if not (hard and contact.count > 1):
                break
        if a.kind == DYNAMIC:
            v.store(a.shift, shift_a)
            v.store(a.turn, turn_a)
        if b.kind == DYNAMIC:
            v.store(b.shift, shift_b)
            v.store(b.turn, turn_b)
    return settled


@kernel
def solve_velocities(bodies: AnyArray, contacts: AnyArray, h: float, bounce_speed: float) -> None:
    """Remove the speed that depenetration added, and apply restitution and friction."""
    rate = 1 / h
    for at in range(len(contacts)):
        contact = contacts[at]
        fetch_contact(bodies, contacts, at)
        if not (contact.active and contact.count):
            continue
        a, b, normal, apart = bodies[contact.a], bodies[contact.b], v.load(contact.normal), v.load(contact.apart)
        inertia_a, inertia_b = v.load_matrix(a.inverse_inertia), v.load_matrix(b.inverse_inertia)
        light_a, light_b = v.load(a.inverse_mass), v.load(b.inverse_mass)
        velocity_a, spin_a, velocity_b, spin_b = v.load(a.velocity), v.load(a.spin), v.load(b.velocity), v.load(b.spin)
        bounces, grip_a, light = False, v.load(contact.grip_arm), v.add(light_a, light_b)
        linear = v.dot(normal, v.times(light, normal))
        closed = 0  # A bit for each point.
        for index in range(contact.count):
            meets = (contact.gaps[index] <= 0) | (contact.forces[index] > 0)
            closed |= meets << index
            bounces |= meets & (contact.restitution > 0) & (contact.speeds[index] < -bounce_speed)
        load = leverage = 0.0
        for _ in range(_BOUNCE_PASSES if bounces else 1):
            load = leverage = 0.0
            for index in range(contact.count):
                if not closed >> index & 1:
                    continue
                arm = v.load_row(contact.arms, index)
                lever_a, lever_b = v.cross(arm, normal), v.cross(v.add(arm, apart), normal)
                speed = v.dot(v.sub(velocity_a, velocity_b), normal) + v.dot(lever_a, spin_a) - v.dot(lever_b, spin_b)
                if bounces:
                    speed += contact.restitution * min(contact.speeds[index], 0.0)
                before = contact.forces[index] * h
                # The bodies have turned since `masses` was measured, and too great a mass would overshoot.
                give_a, give_b = v.project(inertia_a, lever_a), v.project(inertia_b, lever_b)
                weight = linear + v.dot(lever_a, give_a) + v.dot(lever_b, give_b)
                change = max(-speed / weight, -before) if weight > _IMMOVABLE else 0.0
                contact.forces[index] = (before + change) * rate
                load, leverage = load + before + change, leverage + (before + change) * v.length(v.sub(arm, grip_a))
                velocity_a = v.along(velocity_a, v.times(light_a, normal), change)
                velocity_b = v.along(velocity_b, v.times(light_b, normal), -change)
                spin_a, spin_b = v.along(spin_a, give_a, change), v.along(spin_b, give_b, -change)
        contact.impulse += load
        if load > 0:
            v.store(contact.point, v.add(v.load(a.position), grip_a))

        give_a, give_b = v.project(inertia_a, normal), v.project(inertia_b, normal)
        before, most = contact.twist * h, contact.friction * leverage
        change = -v.dot(v.sub(spin_a, spin_b), normal) / (v.dot(v.add(give_a, give_b), normal) + 1e-30)
        change = min(max(before + change, -most), most) - before
        contact.twist = (before + change) * rate
        spin_a, spin_b = v.along(spin_a, give_a, change), v.along(spin_b, give_b, -change)

        grip_b = v.add(grip_a, apart)
        slip = v.sub(v.add(velocity_a, v.cross(spin_a, grip_a)), v.add(velocity_b, v.cross(spin_b, grip_b)))
        s = v.perpendicular(normal)
        t = v.cross(normal, s)
        sa, ta, sb, tb = v.cross(grip_a, s), v.cross(grip_a, t), v.cross(grip_b, s), v.cross(grip_b, t)
        ss = v.dot(s, v.times(light, s)) + v.dot(sa, v.project(inertia_a, sa)) + v.dot(sb, v.project(inertia_b, sb))
        tt = v.dot(t, v.times(light, t)) + v.dot(ta, v.project(inertia_a, ta)) + v.dot(tb, v.project(inertia_b, tb))
        st = v.dot(s, v.times(light, t)) + v.dot(sa, v.project(inertia_a, ta)) + v.dot(sb, v.project(inertia_b, tb))
        # Both tangents use the smaller mass, so that sliding friction directly opposes the slip.
        weight = (ss + tt) / 2 + math.sqrt((ss - tt) * (ss - tt) / 4 + st * st) + 1e-30
        held = v.scale(v.load(contact.grip), h)
        grip = v.along(held, v.along(slip, normal, -v.dot(slip, normal)), -1 / weight)
        grip = v.scale(grip, min(contact.friction * load / (v.length(grip) + v.TINY), 1.0))
        v.store(contact.grip, v.scale(grip, rate))
        rub = v.sub(grip, held)
        if a.kind == DYNAMIC:
            v.store(a.velocity, v.add(velocity_a, v.times(light_a, rub)))
            v.store(a.spin, v.add(spin_a, v.project(inertia_a, v.cross(grip_a, rub))))
        if b.kind == DYNAMIC:
            v.store(b.velocity, v.sub(velocity_b, v.times(light_b, rub)))
            v.store(b.spin, v.sub(spin_b, v.project(inertia_b, v.cross(grip_b, rub))))
        if bounces:  # The next substep must not warm-start from this impact.
            contact.twist = 0.0
            v.store(contact.grip, v.ZERO)
            for index in range(contact.count):
                contact.forces[index] = 0.0


@kernel
def begin_step(bodies: AnyArray, contacts: AnyArray, outweighed: AnyArray) -> None:
    """Clear the impulses, except those of sleeping bodies. Mark each body that a much heavier one may hit."""
    for at in range(len(contacts)):
        contact = contacts[at]
        a, b = bodies[contact.a], bodies[contact.b]
        if a.awake or b.awake:
            contact.impulse = 0.0
            light_a, light_b = max(v.load(a.inverse_mass)), max(v.load(b.inverse_mass))
            if max(light_a, light_b) > _UNEVEN * min(light_a, light_b) > 0:
                outweighed[contact.a if light_a > light_b else contact.b] = True


@kernel
def update_touching(contacts: AnyArray, slop: float) -> None:
    """Update which pairs touch: from a pair's first push until it is `slop` apart."""
    for at in range(len(contacts)):
        contact, near = contacts[at], False
        for index in range(contact.count):
            near |= contact.gaps[index] < slop
        contact.touching = contact.impulse > 0 or (contact.touching and near)
