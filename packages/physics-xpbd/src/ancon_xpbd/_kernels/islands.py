"""Which bodies sleep through a step."""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.broad import stirs
from ancon_xpbd._kernels.compiler import inline, kernel
from ancon_xpbd._layout import DYNAMIC

_SLEEP_AFTER = 0.5  # Seconds.


@inline
def _root(parents: AnyArray, at: int) -> int:
    while parents[at] != at:
        parents[at] = parents[parents[at]]
        at = parents[at]
    return at


@kernel
def settle(bodies: AnyArray, links: AnyArray, parents: AnyArray, restless: AnyArray) -> None:
    """Bodies that `links` connect sleep and wake as one."""
    for index in range(len(links)):
        first, second = links[index, 0], links[index, 1]
        a, b = bodies[first], bodies[second]
        if a.kind == DYNAMIC and b.kind == DYNAMIC:
            parents[_root(parents, first)] = _root(parents, second)
        elif a.kind == DYNAMIC and stirs(b):
            a.idle = 0.0
        elif b.kind == DYNAMIC and stirs(a):
            b.idle = 0.0
    for index in range(len(bodies)):
        if bodies[index].kind == DYNAMIC and bodies[index].idle < _SLEEP_AFTER:
            restless[_root(parents, index)] = True
    for index in range(len(bodies)):
        body = bodies[index]
        if body.kind == DYNAMIC and body.awake != restless[_root(parents, index)]:
            body.awake = not body.awake
            body.idle = 0.0 if body.awake else math.inf
            v.store(body.velocity, v.ZERO)
            v.store(body.spin, v.ZERO)
