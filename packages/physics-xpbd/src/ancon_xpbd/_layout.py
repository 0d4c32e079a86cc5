"""The records that the solver's arrays hold. Rotations are w, x, y, z, and angles are in radians."""

from typing import Any, TypeAlias

import numpy as np

from ancon import AnyArray

Record: TypeAlias = Any  # One row of such an array, whose fields compiled code reads as attributes.

STATIC, KINEMATIC, DYNAMIC = range(3)
NOTHING, SPHERE, CAPSULE, BOX, CYLINDER, HULL, TRIANGLE, MESH = range(8)
UNUSED, FIXED, REVOLUTE, SPHERICAL, PRISMATIC, ROPE, SPRING = range(7)
GROUND = -1  # The last body is never allocated. It stays at the origin, and joints to the world attach to it.
NO_INDEX = -1  # No part, or no contact.
PART_BITS, TRIANGLE_BITS = 20, 23  # Two parts and a triangle make the 63-bit key of a contact.
POINTS = 4  # In a manifold: enough to keep a face from rocking.
ROWS = 8  # In a joint: five locked axes, a motor and two limits.


def pair_keys(a: AnyArray, b: AnyArray) -> AnyArray:
    """One number for each pair of numbers, whichever of the two comes first."""
    return np.asarray(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))


def _record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def body_record(real: str) -> np.dtype[Any]:
    vector, rotation = (real, 3), (real, 4)
    return _record(
        kind="i1",
        awake="?",  # A dynamic body that does not sleep, or a kinematic one that has a target.
        changed="?",  # The game has added, moved or changed it, and its contacts are not yet cleared.
        disturbed="?",  # Its contacts have been cleared, and no step has ended since.
        can_sleep="?",
        ccd="?",
        watched="?",
        gyroscopic="?",
        inverse_mass=vector,  # Along each of the world's axes, so 0 is a lock.
        inverse_inertia=(real, (3, 3)),  # In the world's axes.
        shift=vector,  # What constraints have added to the pose in this substep.
        turn=vector,
        velocity=vector,
        spin=vector,
        previous_position=vector,  # Before this substep.
        previous_rotation=rotation,
        reach=real,  # From the centre of mass to the farthest point.
        position=vector,  # Of the centre of mass.
        rotation=rotation,
        force=vector,
        torque=vector,
        center=vector,
        inertia=vector,
        axes=rotation,
        free_rotation=vector,
        tension=real,  # The least moment of inertia at which its joints' pull cannot make it oscillate.
        lent=real,  # The value of `tension` when this substep began.
        gravity_scale=real,
        linear_damping=real,
        angular_damping=real,
        idle=real,  # Seconds for which it has been slow enough to sleep.
        target_position=vector,
        target_rotation=rotation,
        layer="u4",
        mask="u4",
    )


_VECTOR, _ROTATION, _EACH, _POINTS = ("f8", 3), ("f8", 4), ("f8", POINTS), ("f8", (POINTS, 3))
PART = _record(
    kind="i4",
    body="i4",
    position=_VECTOR,  # From the body's centre of mass.
    rotation=_ROTATION,
    middle=_VECTOR,  # Of its own bounds, which reach `half` each way, and then `radius` farther.
    half=_VECTOR,
    radius="f8",
    core=_VECTOR,  # A point deep inside it, from the body's centre of mass.
    tolerance="f8",  # How far it may move before its manifolds are rebuilt.
    friction="f8",
    restitution="f8",
    span=("i8", 4),  # The starts and ends of a hull's points and faces, or of a mesh's triangles and nodes.
)
FACE = _record(normal=_VECTOR, first="i8", count="i8")
# `bends` has the sine of the angle by which the surface falls away past each edge, seen from each side.
TRIANGLE_RECORD = _record(corners=("f4", (3, 3)), bends=("f4", (2, 3)))
# A tree is stored depth first. A node's `size` counts it and all below it, so a miss skips that many.
NODE = _record(low=_VECTOR, high=_VECTOR, size="i4", first="i4")
CONTACT = _record(
    a="i4",
    b="i4",
    count="i4",
    active="?",  # Its bodies are awake, and no stage has switched it off.
    touching="?",
    key="i8",
    impulse="f8",  # Along the normal, in this step.
    clearance="f8",  # How far the bodies may move from the three `made` values before it is rebuilt.
    made_apart=_VECTOR,
    made_a=_ROTATION,
    made_b=_ROTATION,
    point=_VECTOR,  # In the world, where it last pushed.
    normal=_VECTOR,  # Towards `a`.
    apart=_VECTOR,  # From b's centre of mass to a's.
    arms=_POINTS,  # From a's centre of mass.
    gaps=_EACH,  # Before this substep.
    speeds=_EACH,  # At which the gaps would open, were there no constraints.
    masses=_EACH,
    forces=_EACH,
    grip_arm=_VECTOR,  # Friction acts once, in the middle of the points...
    grip=_VECTOR,
    twist="f8",  # ...and about the normal.
    friction="f8",
    restitution="f8",
    radius_a="f8",
    radius_b="f8",
    anchors_a=_POINTS,  # In each body's frame, and a radius below its surface, so that rolling does not move them.
    anchors_b=_POINTS,
)
# A contact between a dynamic part and one that is not: that part, its next such contact, and whether it is a seam.
# A ghost is a seam whose normal is far from the true one.
SUPPORT = _record(mover="i8", next="i8", seam="?", ghost="?")
JOINT = _record(
    kind="i4",
    a="i4",
    b="i4",
    collide="?",
    limited="?",
    driven="?",
    anchor_a=_VECTOR,
    frame_a=_ROTATION,
    anchor_b=_VECTOR,
    frame_b=_ROTATION,
    least="f8",
    most="f8",
    swing="f8",  # Negative for no limit.
    motor_speed="f8",
    motor_force="f8",
    length="f8",
    stiffness="f8",
    damping="f8",
    angle="f8",  # About its axis, a substep ago and within its limits. The next is counted on from this.
    lean=_VECTOR,  # The axis of its swing a substep ago, if that was past a right angle and has a limit; else 0.
)
# What a joint's rows in one substep share.
SPAN = _record(first="i8", locks="i8", end="i8", arm_a="f8", arm_b="f8")  # Its locks end at `locks`.
# A body in the direct solve: its joints to other moving bodies, its response, and the load on it.
LINK = _record(degree="i8", joints="i8", give=("f8", (6, 6)), moved=("f8", 6), pushed=("f8", 6))
# One scalar constraint. `softness` is compliance over the substep squared, and `total` is its multiplier.
ROW = _record(error="f8", softness="f8", least="f8", most="f8", total="f8", weight="f8", mass="f8")
