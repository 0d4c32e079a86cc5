"""How an app's physics is set up."""

from dataclasses import dataclass

from ancon import ArgumentError, Vec3Like, check
from ancon_physics._errors import vector
from ancon_physics.solver import Solver


@dataclass(frozen=True, kw_only=True)
class PhysicsSettings:
    """Give one to `App(settings=[...])`."""

    solver: str | type[Solver] = "rapier"
    """The name of an installed solver, or a subclass of `Solver`."""
    gravity: Vec3Like = (0.0, -9.81, 0.0)
    """Metres a second squared. `Physics.gravity` changes it later."""
    interpolate: bool | None = None
    """Whether transforms are interpolated between fixed steps. By default they do, unless the app is headless."""
    iterations: int | None = None
    """Solver iterations. More make stacks and chains stiffer, and steps slower. By default 4 on Rapier and 10 on
    Bullet.
    """
    threads: int = 1
    """How many threads a step may use, on solvers that can use several."""
    ccd: bool = True
    """Whether Rapier sweeps fast bodies, so that none passes through a thin solid. Off, a body's `ccd` is ignored."""

    def __post_init__(self) -> None:
        if not (isinstance(self.solver, str) or (isinstance(self.solver, type) and issubclass(self.solver, Solver))):
            raise ArgumentError(f"The solver must be a name such as 'rapier', or a Solver class, not {self.solver!r}.")
        object.__setattr__(self, "gravity", tuple(vector(self.gravity, "gravity")))
        check.optional(check.flag)(self.interpolate, "interpolate")
        check.optional(check.integer)(self.iterations, "iterations", least=1, most=1000)
        check.integer(self.threads, "threads", least=1, most=256)
        check.flag(self.ccd, "ccd")
