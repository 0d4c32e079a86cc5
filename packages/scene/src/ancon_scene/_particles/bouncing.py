"""Particles that bounce off a plane. This never runs for systems that have none."""

import numpy as np

from ancon import AnyArray, Floats
from ancon_scene._particles.cloud import POSITION, VELOCITY, ParticlePool
from ancon_scene._particles.table import SystemTable


def bounce(cloud: ParticlePool, table: SystemTable, seconds: float) -> None:
    """Bounce the particles that went through their system's plane in the last `seconds`."""
    fields, systems = cloud.values.T, cloud.systems[: cloud.count]
    if cloud.only is not None:
        if not table.bouncy[cloud.only]:
            return
        plane = table.planes[cloud.only]
        heights = np.einsum("i,in->n", plane[:3], cloud.fields[POSITION]) + plane[3]
        under = (heights < 0).nonzero()[0]
        heights = heights.take(under)
    else:
        chosen = table.bouncy.take(systems).nonzero()[0]
        planes = table.planes.T[:4].take(systems.take(chosen), 1)
        heights = np.einsum("in,in->n", planes[:3], fields[POSITION].take(chosen, 1)) + planes[3]
        under, heights = chosen[heights < 0], heights[heights < 0]
    if len(under):
        places, velocities = fields[POSITION].take(under, 1), fields[VELOCITY].take(under, 1)
        _reflect(places, velocities, heights, table.planes.T.take(systems.take(under), 1), seconds)
        fields[POSITION, under], fields[VELOCITY, under] = places, velocities


def _reflect(places: Floats, velocities: Floats, heights: AnyArray, planes: Floats, seconds: float) -> None:
    """The moment of impact is computed under gravity, so that a bounce is as high at any frame rate."""
    normals, (_, kept, friction, pull) = planes[:3], planes[3:]
    rising = np.einsum("in,in->n", normals, velocities)
    falling = np.maximum(-rising, 0)
    impact = np.sqrt(np.maximum(falling * falling - 2 * pull * heights, 0)) * (falling > 0)
    since = np.minimum(-2 * heights / np.maximum(impact + falling, 1e-20), seconds)
    height = since * (kept * impact + pull * since / 2)
    leaving = np.where(height > 0, kept * impact + pull * since, np.maximum(rising, 0))  # Else it has come to rest.
    sliding = velocities - normals * rising
    # Friction is proportional to the normal impulse, so a sliding particle slows at a steady rate.
    speeds = np.sqrt(np.einsum("in,in->n", sliding, sliding))
    sliding *= np.maximum(1 - friction * np.maximum(leaving - rising, 0) / np.maximum(speeds, 1e-20), 0)
    places += normals * (np.maximum(height, 0) - heights)
    velocities[:] = sliding + normals * leaving
