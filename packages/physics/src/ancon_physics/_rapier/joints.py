"""Joints in Rapier's terms. The `other` end is its first body, so that its positions have our sign."""

import rapier3d as rapier

from ancon_physics._rapier.geometry import isometry
from ancon_physics.solver import JointSpec

_Mask, _Axis = rapier.JointAxesMask, rapier.JointAxis
_LOCKED = {
    "fixed": _Mask.LOCKED_FIXED_AXES,
    "revolute": _Mask.LOCKED_REVOLUTE_AXES,
    "prismatic": _Mask.LOCKED_PRISMATIC_AXES,
    "spherical": _Mask.LOCKED_SPHERICAL_AXES,
}
_MOTOR_GAIN = 1e6  # Per second: so high that only the motor's force limits it.


def native_joint(spec: JointSpec) -> rapier.GenericJoint:
    joint = rapier.GenericJoint(_LOCKED.get(spec.kind, _Mask.empty()))
    joint.local_frame1 = isometry(spec.other_anchor, spec.other_frame)
    joint.local_frame2 = isometry(spec.anchor, spec.frame)
    joint.contacts_enabled = spec.contacts_enabled
    axis = _Axis.ANG_X if spec.kind in ("revolute", "spherical") else _Axis.LIN_X
    if spec.kind in ("rope", "spring"):
        joint.coupled_axes = _Mask.LIN_AXES  # The one axis then stands for the distance.
    if spec.kind == "rope":
        joint.set_limits(axis, 0, spec.length)
    if spec.kind == "spring":
        joint.set_motor_position(axis, spec.length, spec.stiffness, spec.damping)
        joint.set_motor_model(axis, rapier.MotorModel.FORCE_BASED)
    if spec.limits is not None:
        joint.set_limits(axis, *spec.limits)
    if spec.swing is not None:
        joint.coupled_axes = _Mask.ANG_Y | _Mask.ANG_Z
        joint.set_limits(_Axis.ANG_Y, 0, spec.swing)
    if spec.motor_speed is not None:
        joint.set_motor_velocity(axis, spec.motor_speed, _MOTOR_GAIN)
        joint.set_motor_max_force(axis, spec.motor_force)
    return joint
