"""The plugin, and the hook by which others give it geometry."""

from collections.abc import Iterable

from ancon import App, ArrayLike, LayerMask, Plugin, hookspec, vec3
from ancon_nav._crowd.crowd import MESSAGES


class Hooks:
    @hookspec
    def ancon_nav_geometry(
        self, app: App, low: vec3, high: vec3, layers: LayerMask
    ) -> Iterable[tuple[ArrayLike, ArrayLike]] | None:
        """Give what is static, in `layers`, and may touch the box, as pairs of (n, 3) points and (m, 3) triangles.

        Points are in world space, and triangles anticlockwise from outside. A closed piece is solid.
        Never change an array that was given: what is worked out from a large one is kept.
        """


class NavPlugin(Plugin):
    """`app[Navigation]` and its stages are made on first use, so a game with no navigation pays nothing."""

    name = "nav"
    api = 1
    hookspecs = (Hooks,)
    messages = MESSAGES
