"""Hit testing of canvases, for a cursor or a ray."""

from pyglm import glm

from ancon import BACK, LayerMask, vec3, vec4
from ancon_scene import Hit, HitQuery, HitTester, Ray
from ancon_ui._tree.node import Node
from ancon_ui._tree.surface import CanvasState
from ancon_ui._tree.tree import UiTree


def under_cursor(tree: UiTree, x: float, y: float, layers: LayerMask = LayerMask.ALL) -> Node | None:
    """The topmost overlay element at a window pixel. A modal canvas is its own element, and covers the window."""
    for surface in reversed(tree.overlays) if tree.desktop.shows_overlays else ():
        if surface.canvas.entity.layer in layers:
            node = surface.node_at(x / surface.scale, y / surface.scale)
            if node is not None or surface.canvas.modal:
                return node or surface.root
    return None


def crossing(surface: CanvasState, ray: Ray) -> tuple[float, float, float] | None:
    """Where `ray` meets a world canvas's plane, in its units, and how many metres along the ray that is."""
    to_canvas = glm.inverse(surface.canvas._matrix())
    origin, direction = to_canvas * vec4(ray.origin, 1), to_canvas * vec4(ray.direction, 0)
    distance = -origin.z / direction.z if direction.z else -1
    if not distance >= 0:  # NaN too, under a scale of zero.
        return None
    return origin.x + direction.x * distance, origin.y + direction.y * distance, distance


def owner(node: Node) -> Node:
    """The widget that `node` is part of, or else itself."""
    return next((each for each in node.lineage() if each.widget), node)


class CanvasTester(HitTester):
    def __init__(self, tree: UiTree) -> None:
        self._tree = tree

    def hit(self, query: HitQuery) -> Hit | None:
        self._tree.lay_out()
        screen, nearest = query.screen, None
        if screen is not None and (node := under_cursor(self._tree, screen.x, screen.y, query.layers)):
            return Hit(_named(node).entity, vec3(screen.x, screen.y, 0), BACK, 0.0, overlay=True)
        for surface in self._tree.world.near(query.ray):
            met = surface.canvas.entity.layer in query.layers and crossing(surface, query.ray)
            if met and met[2] <= (nearest.distance if nearest else query.max_distance):
                node = surface.node_at(met[0], met[1])
                if node is not None:
                    matrix = surface.canvas._matrix()
                    normal = glm.normalize(glm.cross(vec3(matrix[0]), vec3(matrix[1])))
                    facing = -normal if glm.dot(normal, query.ray.direction) > 0 else normal
                    nearest = Hit(_named(node).entity, query.ray.at(met[2]), facing, met[2])
        return nearest


def _named(node: Node) -> Node:
    """The node that a hit is reported on: a button's icon counts as the button,
    but a scroll view's content as itself.
    """
    whole = owner(node)
    return node if whole.scroller else whole
