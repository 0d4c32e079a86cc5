"""What a view keeps from one picture to the next."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from pyglm import glm

from ancon_render._back.gpu import Gpu, ViewValues
from ancon_render._back.pool import Pool
from ancon_render._contract import GpuImage, Target
from ancon_render._descriptors import Size
from ancon_render._front.frustum import Frustum
from ancon_render._passes.motion import MotionTable

# Jitter offsets in a pixel, one in each row and column of eight, ordered so that any few are well spread. Their mean is
# the pixel's centre.
_JITTER = [(x / 16, y / 16) for x, y in ((1, -3), (-1, 3), (5, 1), (-3, -5), (-5, 5), (-7, -1), (3, 7), (7, -7))]


class History:
    def __init__(self, gpu: Gpu, size: Size, *, alone: bool = False) -> None:
        """`alone` is for pictures that have no history, and only reuse its images."""
        self.size, self._gpu, self.alone = size, gpu, alone
        self.count = 0  # The number of pictures, including this one.
        self.jittered = 0  # How many in a row have been blended, before this one.
        self.seconds = 0.0  # Real seconds since the last picture.
        self.last_clip: list[float] | None = None  # The last picture's matrix, with this one's jitter.
        self.reprojection: list[float] = []  # From this picture's clip space to that.
        self.commands = Pool()  # Those that hold its images.
        self._clip: Any = None
        self._frame = gpu.app.time.frame
        self._targets: dict[str, tuple[int, Target, Target | None]] = {}  # When it was drawn to, it, and the spare.

    @cached_property
    def motion(self) -> MotionTable:
        return MotionTable(self._gpu)

    def begin(self, frustum: Frustum, *, jitter: float) -> ViewValues:
        """Start a picture, and return the members of `AnconView` that differ for it. `jitter` is in pixels across."""
        time, clip = self._gpu.app.time, glm.dmat4(*frustum.members["clip_from_world"])
        if any(drawn < self.count for drawn, _, _ in self._targets.values()):  # An effect has been turned off.
            self._targets = {name: kept for name, kept in self._targets.items() if kept[0] == self.count}
            self.commands.clear()
        last, self._clip = None if self.alone else self._clip, clip
        self.count += 2 if self.alone else 1
        self.seconds, self._frame = (time.frame - self._frame) * time.unscaled_delta, time.frame
        self.jittered = self.jittered + 1 if jitter and self.last("blended") else 0
        x, y = _JITTER[self.jittered % len(_JITTER)] if self.jittered else (0.0, 0.0)
        x, y = 2 * jitter * x / self.size[0], 2 * jitter * y / self.size[1]
        shift: Any = glm.translate(glm.dmat4(), glm.dvec3(x, y, 0))
        clip = shift * clip
        self.last_clip = None if last is None else _flat(shift * last)
        self.reprojection = _flat(glm.dmat4() if last is None else shift * last * glm.inverse(clip))
        if not self.jittered:
            return {}
        rays = frustum.members["rays"]
        ahead = [rays[6 + axis] - x * rays[axis] - y * rays[3 + axis] for axis in range(3)]
        return {"clip_from_world": _flat(clip), "rays": (*rays[:6], *ahead)}

    def last(self, name: str) -> GpuImage | None:
        """What the last picture left under that name."""
        drawn, target, spare = self._targets.get(name, (-1, None, None))
        found = target if drawn == self.count - 1 else spare if drawn == self.count else None
        return None if found is None else found.picture

    def target(self, name: str, make: Callable[[], Target], *, keep_last: bool = True) -> Target:
        """The target that this picture writes under a name. Without `keep_last`, it overwrites what `last` gave."""
        drawn, target, spare = self._targets.get(name, (-1, None, None))
        if drawn == self.count - 1 and keep_last:
            target, spare = spare, target
        elif drawn != self.count:
            spare = None
        target = target or make()
        self._targets[name] = self.count, target, spare
        return target

    def image(self, format: str, size: Size | None = None) -> Target:
        return self._gpu.device.target(self._gpu.device.image(format, size or self.size))


def _flat(matrix: Any) -> list[float]:
    a, b, c, d = matrix.to_list()
    return [*a, *b, *c, *d]
