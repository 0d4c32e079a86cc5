"""Which solvers are installed, and what each can do."""

from contextlib import suppress

from importlib_metadata import EntryPoint, entry_points

from ancon import PluginError, suggest
from ancon_physics._errors import UnsupportedError
from ancon_physics._rapier.solver import RapierSolver
from ancon_physics.solver import FEATURES, Solver


def _installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="ancon.solvers")}


def find_solver(choice: str | type[Solver]) -> type[Solver]:
    if not isinstance(choice, str):
        return choice
    if choice == RapierSolver.name:  # Reading every package's metadata takes longer than making an app.
        return RapierSolver
    installed = _installed()
    if choice not in installed:
        raise PluginError(
            f"There is no solver named {choice!r}.{suggest(choice, installed)} "
            f"Install its package, or use one of {', '.join(map(repr, sorted(installed)))}."
        )
    try:
        solver = installed[choice].load()
    except Exception as error:
        raise PluginError(f"The solver {choice!r} cannot be loaded ({error}). Install its package again.") from error
    if not (isinstance(solver, type) and issubclass(solver, Solver)):
        raise PluginError(f"The entry point of the solver {choice!r} must name a subclass of Solver, not {solver!r}.")
    return solver


def require_feature(solver: Solver, feature: str, who: str) -> None:
    if feature in solver.features:
        return
    able = []
    for name in dict.fromkeys([RapierSolver.name, *sorted(_installed())]):
        with suppress(PluginError):
            if feature in find_solver(name).features:
                able.append(f"PhysicsSettings(solver={name!r})")
    raise UnsupportedError(
        f"{who} needs {FEATURES[feature]}, which the solver {solver.name!r} lacks. Use {' or '.join(able)}."
    )
