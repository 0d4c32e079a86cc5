"""Connections, replication, remote calls and prediction."""

from ancon_net._errors import NetError
from ancon_net._match import Match
from ancon_net._network import Network
from ancon_net._peer import Peer
from ancon_net._predicted import Predicted
from ancon_net._replicated import Replicated
from ancon_net._schema import rpc, synced
from ancon_net._settings import NetSettings
from ancon_net._transport.simulator import LinkSimulator
from ancon_net._wire.values import Range

__all__ = [
    "LinkSimulator",
    "Match",
    "NetError",
    "NetSettings",
    "Network",
    "Peer",
    "Predicted",
    "Range",
    "Replicated",
    "rpc",
    "synced",
]
