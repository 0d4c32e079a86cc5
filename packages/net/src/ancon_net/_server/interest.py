"""Which entities each player is near enough to be sent."""

import numpy as np

from ancon import AnyArray, Entity, TransformTable
from ancon_net._server.feed import ClientFeed
from ancon_net._server.table import ReplicationTable

_KEPT_UNTIL = 1.1  # As a multiple of the radius: hysteresis, so that an entity at the edge does not flicker in and out.


class Interest:
    """For one update. An entity is seen whenever its topmost replicated ancestor is, so no child lacks a parent."""

    def __init__(self, table: ReplicationTable, transforms: TransformTable, radius: float) -> None:
        self._table, self._radius, count = table, radius, table.count
        self._live = table.live[:count]
        self._places = np.zeros((3, count), np.float32)
        live = self._live.nonzero()[0]
        self._places[:, live] = transforms.world_matrices(table.rows.take(live))[:, :3, 3].T
        self._always = np.zeros(count, np.bool_)
        self._always[table.roots[self._live & table.always_visible[:count]]] = True

    def of(self, feed: ClientFeed) -> AnyArray:
        table, focus = self._table, feed.peer.focus
        feed.reserve(table.capacity)
        owned = (self._live & (table.owner[: table.count] == feed.peer.id)).nonzero()[0]
        if isinstance(focus, Entity):
            focus = focus.transform.world_position if focus.alive else None
        centre = None if focus is None else np.array(tuple(focus), np.float32)
        if centre is None and len(owned):
            centre = self._places[:, owned[table.ids.take(owned).argmin()]]
        seen = self._always.copy()
        if centre is not None:
            offsets = self._places - centre[:, None]
            squares = np.einsum("ij,ij->j", offsets, offsets)
            seen |= squares <= self._radius**2
            seen |= feed.known[: table.count] & (squares <= (self._radius * _KEPT_UNTIL) ** 2)
        seen[table.roots.take(owned)] = True
        wanted: AnyArray = seen.take(table.roots) & self._live
        return wanted
