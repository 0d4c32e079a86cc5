"""Lag compensation: putting entities where a client saw them, and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ancon import App, Entity
from ancon_net._bodies import PhysicsLink
from ancon_net._replicated import Replicated
from ancon_net._server.table import ReplicationTable
from ancon_net._wire import poses
from ancon_net._wire.poses import HISTORY, POSITION, ROTATION


@contextmanager
def rewound(app: App, table: ReplicationTable, time: float, viewer: int, entities: list[Entity]) -> Iterator[None]:
    """Entities spawned or teleported since then stay where they are, so that nobody is shot again after a respawn."""
    updates = np.arange(max(table.update - HISTORY + 1, 1), table.update + 1)
    if len(updates) < 2:
        yield
        return
    place = float(np.interp(time, table.times[updates % HISTORY], updates))
    before, count = min(int(place), table.update - 1), table.count
    chosen = table.live[:count] & (table.moved_at[:count] > before) & (table.jumped_at[:count] <= before)
    chosen &= table.owner[:count] != viewer
    if entities:
        links = [one._link for entity in entities if entity.alive and (one := entity.get(Replicated))]
        chosen &= np.isin(np.arange(count), [link.slot for link in links if link])
    slots = chosen.nonzero()[0]
    first, second = (poses.restore(table.history[slots, update % HISTORY]) for update in (before, before + 1))
    then = poses.blend(first, second, place - before)

    transforms, bodies, rows = app.world.table, app[PhysicsLink], table.rows.take(slots)
    entries: list[Any] = [table.owners[slot] for slot in slots.tolist()]
    solid = [(entry.entity, bodies.body_pose(entry.entity)) for entry in entries if bodies.body(entry.entity)]
    positions, rotations, _ = transforms.local_poses(rows)
    in_world = table.in_world_space.take(slots)
    try:
        transforms.set_local(rows[~in_world], then[~in_world, POSITION], then[~in_world, ROTATION])
        transforms.set_world(rows[in_world], then[in_world, POSITION], then[in_world, ROTATION])
        for entity, _ in solid:  # In a fixed step, physics would take a platform's new pose as a target.
            bodies.place(entity, entity.transform.world_position, entity.transform.world_rotation)
        yield
    finally:
        alive = np.array([entry.entity.alive and entry.live for entry in entries], np.bool_)
        transforms.set_local(rows[alive], positions[alive], rotations[alive])
        for entity, body_pose in solid:
            if entity.alive:
                bodies.place(entity, body_pose.position, body_pose.rotation)
        for entity, body_pose in solid:  # Placed last, since only now is the ground back under each.
            if entity.alive and body_pose.grounded:
                bodies.place(entity, *body_pose)
