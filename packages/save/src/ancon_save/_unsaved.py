"""The mark of entities that code makes, and files leave alone."""

from ancon import Component, disallow_multiple


@disallow_multiple
class Unsaved(Component):
    """Leaves its entity, and all below it, out of saves and prefabs.

    At the top of the hierarchy, as on a menu, it also outlives loads. Below a saved entity, it goes with that.
    """

    __slots__ = ()
