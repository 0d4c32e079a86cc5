"""The plugin, and its stages."""

from ancon import App, Phase, Plugin, hookimpl
from ancon_net._bodies import PhysicsLink
from ancon_net._network import Network
from ancon_net._session import CurrentSession


class NetPlugin(Plugin):
    """Provides `app[Network]`, and the stages "net.receive", ".predict", ".smooth" and ".send"."""

    name = "net"
    api = 1
    after = ("physics", "models")
    messages = ("on_synced", "on_owner_changed")

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        current = CurrentSession(app)
        network = Network(app, current)
        for service in (current, PhysicsLink(app), network):
            app.provide(service)
        app.add_system(
            network._receive, Phase.INPUT, name="net.receive", after="input.publish", before="behaviours.start"
        )
        app.add_system(
            network._predict,
            Phase.FIXED_UPDATE,
            name="net.predict",
            after="physics.prepare",
            before="behaviours.fixed_update",
        )
        late = "behaviours.late_update"
        app.add_system(lambda _: current.session.smooth(), Phase.LATE_UPDATE, name="net.smooth", before=late)
        app.add_system(lambda _: current.session.send(), Phase.LATE_UPDATE, name="net.send", after=late)

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        app[Network].leave()
