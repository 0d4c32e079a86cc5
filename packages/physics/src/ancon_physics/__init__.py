"""Rigid bodies, colliders, joints, queries, characters and vehicles. To write a solver, see `ancon_physics.solver`."""

from ancon_physics._batch import BodyBatch
from ancon_physics._components.body import RigidBody
from ancon_physics._components.character import CharacterController
from ancon_physics._components.collider import Collider
from ancon_physics._components.joint import Joint
from ancon_physics._engine.snapshot import PhysicsSnapshot
from ancon_physics._engine.streaming import ColliderSource
from ancon_physics._errors import PhysicsError, UnsupportedError
from ancon_physics._physics import Physics
from ancon_physics._results import CastHit, CharacterMove, ColliderHit, CollisionFlags, RayHits
from ancon_physics._settings import PhysicsSettings
from ancon_physics._vehicle.vehicle import Vehicle
from ancon_physics._vehicle.wheel import Wheel

__all__ = [
    "BodyBatch",
    "CastHit",
    "CharacterController",
    "CharacterMove",
    "Collider",
    "ColliderHit",
    "ColliderSource",
    "CollisionFlags",
    "Joint",
    "Physics",
    "PhysicsError",
    "PhysicsSettings",
    "PhysicsSnapshot",
    "RayHits",
    "RigidBody",
    "UnsupportedError",
    "Vehicle",
    "Wheel",
]
