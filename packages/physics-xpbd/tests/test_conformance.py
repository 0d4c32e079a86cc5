import pytest

from ancon_physics.conformance import SolverConformance
from ancon_xpbd import XpbdSettings


class TestDoublePrecision(SolverConformance):
    solver = "xpbd"


@pytest.mark.slow  # It compiles most kernels a second time.
class TestSinglePrecision(SolverConformance):
    solver = "xpbd"
    settings = (XpbdSettings(precision="float32"),)
