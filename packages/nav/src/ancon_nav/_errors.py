"""The package's error."""

from ancon import AnconError


class NavigationError(AnconError, RuntimeError):
    """A level cannot be baked, or there is no navigation mesh to ask."""
