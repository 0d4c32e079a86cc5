from importlib.util import find_spec

import pytest

from ancon_physics.conformance import SolverConformance


class TestRapier(SolverConformance):
    solver = "rapier"


@pytest.mark.skipif(not find_spec("pybullet"), reason="pybullet is not installed; it has a wheel for Python 3.11 only.")
class TestBullet(SolverConformance):
    solver = "bullet"
