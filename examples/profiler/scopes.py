"""Naming the parts of your own code, and asking where the time went. In a window, F3 shows the same."""

from ancon import App, Behaviour
from ancon_profiler import Profiler, profiled


@profiled
def find_path(cells: int) -> int:
    return sum(cell * cell for cell in range(cells))


class Guard(Behaviour):
    def update(self, dt: float) -> None:
        with self.app.scope("patrol"):
            find_path(300)


with App(headless=True, plugins=["profiler"]) as app:
    app.world.spawn_many(20, Guard())
    app[Profiler].enabled = True
    for _ in range(60):
        app.step()
    for scope in app[Profiler].report().walk():
        if scope.ms > 0.05:
            print(f"{scope.ms:6.2f} ms {scope.calls:4.0f} calls  {scope.name}")
