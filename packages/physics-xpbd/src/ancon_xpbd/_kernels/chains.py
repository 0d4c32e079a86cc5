"""A direct solve of the joints' locked axes, wherever joints form no loop.

Gauss-Seidel takes hundreds of passes to carry a heavy load up a chain of light links. This is a sparse LDL
factorisation instead, in time linear in the joints: each leaf is eliminated into its parent body, which then responds
as the two would together. `rows.project` does what is left: loops, limits, motors, ropes and springs.
"""

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, kernel
from ancon_xpbd._kernels.rows import nudge
from ancon_xpbd._layout import DYNAMIC, Record


@inline
def _moves(body: Record) -> bool:
    return bool(body.awake & (body.kind == DYNAMIC))


@kernel
def order_joints(bodies: AnyArray, who: AnyArray, spans: AnyArray, links: AnyArray, order: AnyArray) -> int:
    """Start each body's link, and list the joints in no loop, leaves first. Returns their count."""
    for at in range(len(spans)):
        for end in range(2 if spans[at].locks > spans[at].first else 0):
            body, link = bodies[who[spans[at].first, end]], links[who[spans[at].first, end]]
            link.degree, link.joints = 0, 0
            for i in range(3):
                link.moved[i], link.moved[i + 3] = body.shift[i], body.turn[i]
                link.pushed[i], link.pushed[i + 3] = 0.0, 0.0
                for j in range(3):
                    link.give[i, j] = body.inverse_mass[i] * (_moves(body) & (i == j))
                    link.give[i + 3, j + 3] = body.inverse_inertia[i, j] * _moves(body)
                    link.give[i, j + 3], link.give[i + 3, j] = 0.0, 0.0
    count = 0
    for at in range(len(spans)):
        first = spans[at].first
        if spans[at].locks == first:
            continue
        if _moves(bodies[who[first, 0]]) and _moves(bodies[who[first, 1]]):
            for end in range(2):
                links[who[first, end]].degree += 1
                links[who[first, end]].joints ^= at
        else:  # An immovable body does not close a loop, so a bridge counts as a chain.
            order[count] = at
            count += 1
    for at in range(len(spans)):
        for end in range(2 if spans[at].locks > spans[at].first else 0):
            leaf = who[spans[at].first, end]
            while links[leaf].degree == 1:
                joint = order[count] = links[leaf].joints
                count += 1
                links[leaf].degree = 0
                leaf ^= who[spans[joint].first, 0] ^ who[spans[joint].first, 1]
                links[leaf].degree -= 1
                links[leaf].joints ^= joint
    return count


@inline
def _dot(first: AnyArray, second: AnyArray) -> float:
    total = 0.0
    for part in range(6):
        total += first[part] * second[part]
    return total


@inline
def _add(to: AnyArray, what: AnyArray, amount: float) -> None:
    for part in range(6):
        to[part] += what[part] * amount


@kernel
def solve(
    bodies: AnyArray,
    who: AnyArray,
    gradients: AnyArray,
    responses: AnyArray,
    rows: AnyArray,
    spans: AnyArray,
    links: AnyArray,
    order: AnyArray,
    yields: AnyArray,
    slack: float,
) -> None:
    """Solve the locked rows. `yields` receives each row's response given that the rows before it are satisfied."""
    for at in range(len(order)):
        span = spans[order[at]]
        a, b = links[who[span.first, 0]], links[who[span.first, 1]]
        for index in range(span.first, span.locks):
            row, on_a, on_b = rows[index], gradients[index, 0], gradients[index, 1]
            of_a, of_b = yields[index, 0], yields[index, 1]
            for part in range(6):
                of_a[part], of_b[part] = _dot(a.give[part], on_a), _dot(b.give[part], on_b)
            for other in range(span.first, index):
                share = (_dot(on_a, yields[other, 0]) + _dot(on_b, yields[other, 1])) * rows[other].mass
                _add(of_a, yields[other, 0], -share)
                _add(of_b, yields[other, 1], -share)
            row.mass = 1 / (max(_dot(on_a, of_a) + _dot(on_b, of_b), 0.0) + slack * row.weight)
            row.total = -(row.error + _dot(on_a, a.moved) + _dot(on_b, b.moved)) * row.mass
            _add(a.moved, of_a, row.total)
            _add(b.moved, of_b, row.total)
        for index in range(span.first, span.locks):
            for part in range(6):
                _add(a.give[part], yields[index, 0], -yields[index, 0, part] * rows[index].mass)
                _add(b.give[part], yields[index, 1], -yields[index, 1, part] * rows[index].mass)
    for at in range(len(order) - 1, -1, -1):
        span = spans[order[at]]
        a, b = links[who[span.first, 0]], links[who[span.first, 1]]
        for index in range(span.locks - 1, span.first - 1, -1):
            row = rows[index]
            row.total -= (_dot(yields[index, 0], a.pushed) + _dot(yields[index, 1], b.pushed)) * row.mass
            _add(a.pushed, gradients[index, 0], row.total)
            _add(b.pushed, gradients[index, 1], row.total)
            nudge(bodies, who, responses, v.wide(index), row.total)
