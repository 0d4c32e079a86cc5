"""Networking errors."""

from ancon import AnconError


class NetError(AnconError, RuntimeError):
    """The game asked the network for something that it cannot do."""


class ProtocolError(NetError):
    """The other side sent something that no correct build of the game would. It ends the connection, and never reaches
    the game.
    """
