"""The tests that every solver must pass, with expected values from mechanics. They need pytest.

class TestMine(SolverConformance):
    solver = "mine"  # Or the class.

The tests of a feature that the solver leaves out check instead that it is refused clearly.
"""

import pytest

pytest.register_assert_rewrite("ancon_physics.conformance._checks")

from ancon_physics.conformance._checks.characters import CharacterChecks  # noqa: E402
from ancon_physics.conformance._checks.joints import JointChecks  # noqa: E402
from ancon_physics.conformance._checks.loads import LoadChecks  # noqa: E402
from ancon_physics.conformance._checks.mass import MassChecks  # noqa: E402
from ancon_physics.conformance._checks.mechanics import MechanicsChecks  # noqa: E402
from ancon_physics.conformance._checks.messages import MessageChecks  # noqa: E402
from ancon_physics.conformance._checks.scenes import SceneChecks  # noqa: E402
from ancon_physics.conformance._checks.vehicles import VehicleChecks  # noqa: E402

__all__ = ["SolverConformance"]


class SolverConformance(
    MechanicsChecks, MassChecks, SceneChecks, JointChecks, LoadChecks, MessageChecks, CharacterChecks, VehicleChecks
):
    """Subclass it under a name that pytest collects, and set `solver`. `settings` are given to each app too."""
