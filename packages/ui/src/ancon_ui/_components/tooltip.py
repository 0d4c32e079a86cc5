"""A line of help for an element."""

from ancon import check, disallow_multiple
from ancon_ui._components.drawable import Drawable
from ancon_ui._text.typesetter import check_string
from ancon_ui._tree.node import Node


@disallow_multiple
class Tooltip(Drawable):
    """Shows beside its element once a pointer or the focus has rested on that element, or on a descendant with no
    tooltip.
    """

    __slots__ = ("_delay", "_text")
    blocks_pointer = True

    text = check.Field(check_string)
    """The text. It wraps, and with "" nothing shows."""
    delay = check.Field(check.number, least=0)
    """Seconds before it shows, whatever `time.scale` is."""

    def __init__(self, text: str = "", *, delay: float = 0.5) -> None:
        self.text, self.delay = text, delay

    def _join(self, node: Node) -> None:
        super()._join(node)
        node.tooltip = self
