"""Ready-made cameras, movers and splines."""

from ancon_controls._follow import FollowCamera
from ancon_controls._mover import Mover
from ancon_controls._orbit import OrbitCamera
from ancon_controls._players import FirstPersonMover, ThirdPersonMover
from ancon_controls._ragdoll import Ragdoll
from ancon_controls._shake import CameraShake
from ancon_controls._spline import Spline
from ancon_controls._spline_follower import SplineFollower

__all__ = [
    "CameraShake",
    "FirstPersonMover",
    "FollowCamera",
    "Mover",
    "OrbitCamera",
    "Ragdoll",
    "Spline",
    "SplineFollower",
    "ThirdPersonMover",
]
