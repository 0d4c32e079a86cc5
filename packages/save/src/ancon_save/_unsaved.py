"""A marker for entities that code creates, and that saves and loads leave alone."""

from ancon import Component, disallow_multiple


@disallow_multiple
class Unsaved(Component):
    """Leaves its entity, and all below it, out of saves and prefabs.

    At the top of the hierarchy, as on a menu, it also outlives loads. Below a saved entity, it is destroyed with that
    entity.
    """

    __slots__ = ()
