"""The plugin, and its stages around the physics step."""

from ancon import App, Phase, Plugin, hookimpl
from ancon_physics import Physics
from ancon_robots._motors import Motors
from ancon_robots._sensors import Imus


class RobotsPlugin(Plugin):
    """Adds the stages "robots.drive" and "robots.sense"."""

    name = "robots"
    api = 1
    requires = ("physics", "models")

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        motors, imus = Motors(app), Imus(app[Physics])

        def drive(dt: float) -> None:
            motors.drive(dt)
            imus.note(dt)

        app.provide(motors)
        app.provide(imus)
        app.add_system(
            drive, Phase.FIXED_UPDATE, name="robots.drive", after="behaviours.fixed_update", before="physics.step"
        )
        app.add_system(imus.read, Phase.FIXED_UPDATE, name="robots.sense", after="physics.step")
