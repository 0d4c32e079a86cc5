"""No window and no plugins: the caller owns the clock, and injects the input."""

from ancon import App, Behaviour, Key


class Walker(Behaviour):
    def fixed_update(self, dt: float) -> None:
        self.transform.translate((self.app.input.axis("Horizontal") * 2 * dt, 0, 0))


with App(headless=True, plugins=[]) as app:
    walker = app.world.spawn("Walker", Walker())
    app.input.press(Key.D)
    for _ in range(90):
        app.step(1 / 60)
    print(f"After {app.time.elapsed:.1f} s the walker has gone {walker.transform.position.x:.1f} m.")
