"""XPBD's projection of scalar constraints, which joints and users' constraints share.

Row `r` acts on the bodies `who[r]`. `gradients[r, k]` has the error's gradient for a shift of body `k` and then for a
turn, and `responses[r, k]` how far that body moves in response.
"""

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, kernel, routine
from ancon_xpbd._kernels.vectors import Vec
from ancon_xpbd._layout import DYNAMIC


@inline
def load_pair(values: AnyArray, row: int, end: int) -> tuple[Vec, Vec]:
    six = values[row, end]
    return (six[0], six[1], six[2]), (six[3], six[4], six[5])


@inline
def store_pair(values: AnyArray, row: int, end: int, linear: Vec, angular: Vec) -> None:
    six = values[row, end]
    six[0], six[1], six[2] = linear
    six[3], six[4], six[5] = angular


@routine
def weigh(bodies: AnyArray, who: AnyArray, gradients: AnyArray, responses: AnyArray, row: int) -> tuple[float, float]:
    """Fill in a row's responses. Returns its inverse mass, and the rate at which free motion changes its error."""
    weight = rate = 0.0
    for end in range(who.shape[1]):
        body = bodies[who[row, end]]
        linear, angular = load_pair(gradients, row, end)
        shift = turn = v.ZERO
        if body.awake:
            shift = v.times(v.load(body.inverse_mass), linear)
            turn = v.project(v.load_matrix(body.inverse_inertia), angular)
        store_pair(responses, row, end, shift, turn)
        weight += v.dot(linear, shift) + v.dot(angular, turn)
        rate += v.dot(linear, v.load(body.velocity)) + v.dot(angular, v.load(body.spin))
    return weight, rate


@inline
def nudge(bodies: AnyArray, who: AnyArray, responses: AnyArray, row: int, amount: float) -> None:
    for end in range(who.shape[1]):
        body = bodies[who[row, end]]
        if body.kind == DYNAMIC:
            shift, turn = load_pair(responses, row, end)
            v.store(body.shift, v.along(v.load(body.shift), shift, amount))
            v.store(body.turn, v.along(v.load(body.turn), turn, amount))


@kernel
def prepare(
    bodies: AnyArray,
    who: AnyArray,
    gradients: AnyArray,
    responses: AnyArray,
    rows: AnyArray,
    damping: float,
    h: float,
    recovery_speed: float,
) -> None:
    """Compute the responses of rows whose errors and softness are set, and fold `damping` into those two."""
    for index in range(len(rows)):
        row = rows[index]
        row.weight, rate = weigh(bodies, who, gradients, responses, index)
        # A limit that is far exceeded is corrected gradually, or it would fling the bodies.
        if row.least == 0 and row.softness == 0:
            slope = 0.0  # The error in a metre of any one body's motion.
            for end in range(who.shape[1]):
                linear, angular = load_pair(gradients, index, end)
                slope = max(slope, v.length(linear) or v.length(angular) / (bodies[who[index, end]].reach or 1.0))
            row.error = max(row.error, (rate - recovery_speed * slope) * h)
        drag = row.softness * damping * h
        row.error, row.softness = (row.error + drag * rate * h) / (1 + drag), row.softness / (1 + drag)
        row.total = 0.0


@kernel
def project(
    bodies: AnyArray, who: AnyArray, gradients: AnyArray, responses: AnyArray, rows: AnyArray, passes: int
) -> None:
    """Gauss-Seidel, forwards and backwards by turns so that neither end of a chain is favoured."""
    for sweep in range(passes):
        for step in range(len(rows)):
            index = len(rows) - 1 - step if sweep % 2 else step
            row = rows[index]
            if not row.weight > 0:
                continue
            error = row.error + row.softness * row.total
            for end in range(who.shape[1]):
                body = bodies[who[index, end]]
                linear, angular = load_pair(gradients, index, end)
                error += v.dot(linear, v.load(body.shift)) + v.dot(angular, v.load(body.turn))
            change = min(max(row.total - error / (row.weight + row.softness), row.least), row.most) - row.total
            row.total += change
            nudge(bodies, who, responses, index, change)
