"""What the author of a solver needs: the base class, and the plain data that it is given."""

from ancon_physics.solver._base import FEATURES, Solver
from ancon_physics.solver._specs import (
    BodySpec,
    Box,
    Capsule,
    Contact,
    Cylinder,
    Hull,
    JointSpec,
    Mass,
    Motion,
    Part,
    Shape,
    Sphere,
    TriMesh,
)

__all__ = [
    "FEATURES",
    "BodySpec",
    "Box",
    "Capsule",
    "Contact",
    "Cylinder",
    "Hull",
    "JointSpec",
    "Mass",
    "Motion",
    "Part",
    "Shape",
    "Solver",
    "Sphere",
    "TriMesh",
]
