"""Trees of bodies in reduced coordinates, on Rapier: what a plugin such as `ancon-robots` builds on. In radians."""

from ancon_physics.articulation._batch import ArticulationBatch
from ancon_physics.articulation._body import LinkBody
from ancon_physics.articulation._tree import Articulation, LinkJoint

__all__ = ["Articulation", "ArticulationBatch", "LinkBody", "LinkJoint"]
