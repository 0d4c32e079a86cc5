"""Navigation meshes, paths and crowds."""

from ancon_nav._agent import NavAgent
from ancon_nav._errors import NavigationError
from ancon_nav._markers import NavArea, NavLink, NavObstacle
from ancon_nav._mesh import NavMesh
from ancon_nav._navigation import NavHit, Navigation, NavPath

__all__ = [
    "NavAgent",
    "NavArea",
    "NavHit",
    "NavLink",
    "NavMesh",
    "NavObstacle",
    "NavPath",
    "Navigation",
    "NavigationError",
]
