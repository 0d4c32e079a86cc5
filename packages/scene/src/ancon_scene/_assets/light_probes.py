"""Baked light as an asset, and its file."""

import math
import os
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from ancon import App, ArgumentError, ArrayLike, Asset, AssetFile, BakedFormat, Floats, check, freeze

FORMAT = BakedFormat("ancon-light-probes", 1, "light probes")
MAX_PROBES = 32768  # In one volume: 21 MB on the GPU.
_BRIGHTEST = 60000  # Half floats end at 65504.


class LightProbes(Asset):
    """What `LightProbeVolume.bake` makes, and `app.assets.load(path, LightProbes)` reads.

    Args:
        texels: (x, y, z, 9, 9, 4). Each probe has a map with a texel for each of `directions()`. That holds the linear
            light on a white surface that faces that way, and then 1 over the multiple of the direction at which the
            nearest surface lies.
    """

    __slots__ = ("_texels",)

    SIDE: ClassVar[int] = 9
    """The side of a probe's map. It is odd, so that each axis has a texel."""

    def __init__(self, texels: ArrayLike) -> None:
        given = check.array(texels, "The texels of light probes", (None, None, None, self.SIDE, self.SIDE, 4))
        check_count(given.shape[:3])
        self._texels: Floats = freeze(given.clip(0, _BRIGHTEST).astype(np.float16).astype(np.float32))

    def __repr__(self) -> str:
        return f"<LightProbes, {' by '.join(map(str, self.counts))}>"

    @property
    def texels(self) -> Floats:
        """As they were given, to the precision of half floats."""
        return self._texels

    @property
    def counts(self) -> tuple[int, int, int]:
        """How many there are along X, Y and Z."""
        x, y, z = self._texels.shape[:3]
        return x, y, z

    @classmethod
    def directions(cls) -> Floats:
        """(9, 9, 3): an octahedron, unfolded with +Y in the middle, +X to the right and +Z below."""
        z, x = np.meshgrid(*[np.linspace(-1, 1, cls.SIDE)] * 2, indexing="ij")
        y = 1 - np.abs(x) - np.abs(z)
        fold = np.minimum(y, 0)
        return np.dstack((x + np.sign(x) * fold, y, z + np.sign(z) * fold)).astype(np.float32)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write them to a file. A failure leaves the old one."""
        FORMAT.write(path, {"counts": self.counts}, self._texels.astype("<f2").tobytes())

    @classmethod
    def from_file(cls, file: AssetFile, app: App) -> Self:
        with FORMAT.reading(file) as (header, unpack):
            counts = check_count(tuple(check.array(header.get("counts"), "Its counts", (3,), int).tolist()))
            shape = *counts, cls.SIDE, cls.SIDE, 4
            if len(data := unpack(size := 2 * math.prod(shape))) < size:
                raise ArgumentError(f"It does not hold {math.prod(counts):,} probes.")
            return cls(np.frombuffer(data, "<f2").reshape(shape))

    def reload(self, fresh: Self, app: App) -> None:
        self._texels = fresh._texels

    def save_state(self) -> dict[str, Any]:
        return {"texels": self._texels}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(state.get("texels", ()))


def check_count(counts: tuple[int, ...]) -> tuple[int, ...]:
    if min(counts) < 1 or math.prod(counts) > MAX_PROBES:
        raise ArgumentError(
            f"A volume has from 1 to {MAX_PROBES:,} light probes, not {' by '.join(map(str, counts))}. "
            "Space them more widely, or use several volumes."
        )
    return counts
