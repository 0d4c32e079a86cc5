"""The solver "xpbd": constraints written in Python, double precision, and stages that can be replaced."""

from ancon_xpbd._constraint import Constraint
from ancon_xpbd._pipeline import Pipeline
from ancon_xpbd._rotation import rotate
from ancon_xpbd._settings import XpbdSettings
from ancon_xpbd._solver import XpbdSolver
from ancon_xpbd._state import State

__all__ = ["Constraint", "Pipeline", "State", "XpbdSettings", "XpbdSolver", "rotate"]
