"""The ground below animated feet: the colliders' answer to the hook `ancon_find_ground`."""

from collections.abc import Sequence

import numpy as np

from ancon import Entity, Floats, LayerMask
from ancon_physics._engine.simulation import Simulation
from ancon_physics._rapier.probe import SpaceQuery

_DOWN = np.array([(0, -1, 0)], np.float32)


def find_ground(
    simulation: Simulation, origins: Floats, distance: float, layers: LayerMask, owners: Sequence[Entity]
) -> tuple[Floats, Floats]:
    """Cast rays for the ground. Characters are ignored, as is whatever a ray starts in, such as a wall that a toe pokes
    into.
    """
    simulation.pull()
    space, below, characters = simulation.space(), simulation.poses.below, simulation.characters
    bits, own, passed = simulation.app.world.layers.bits(layers), {}, set[int]()
    for entity in dict.fromkeys(owners):
        slots = below(entity) or (below(parent) if characters and (parent := entity.parent) in characters else ())
        own[entity] = slots[0] if slots else None
        passed.update(slots)
    passed.update(*map(below, characters.keys() - own.keys()))
    # Rapier can skip one body for free, and others only through a callback. Few rays hit any character but their own.
    rows = SpaceQuery.rays_down(space, bits, origins, distance, list(map(own.__getitem__, owners)))
    if passed and len(again := np.isin(rows[:, 4], list(passed)).nonzero()[0]):
        probe = SpaceQuery.of_layers(space, bits, passed, sensors=False, queries=len(again))
        rows[again] = probe.rays(origins[again], _DOWN.repeat(len(again), 0), distance)
    found = rows.astype(np.float32)
    return np.where(found[:, 0] > 0, found[:, 0], np.inf), found[:, 1:4]
