"""The clips that a layer aims at together, and the rates that keep them in step."""

from math import copysign
from operator import mul

from ancon_models._animation.state import ClipState

_NO_LAP = 1e-20  # Seconds. The lap length when only single poses have weight, and the other clips are dormant.


class Mix:
    """It holds for as long as its clips' speeds do, so a blend that only gets new weights keeps it."""

    __slots__ = ("_lengths", "_paces", "_rows", "_states", "names")

    def __init__(self, states: list[ClipState]) -> None:
        self._states, self.names = states, tuple([state.name for state in states])
        self._lengths, self._paces = [state.length for state in states], [state.pace for state in states]
        self._rows = [(state.row, -state.length if state.speed < 0 else state.length) for state in states]

    def weigh(self, weights: list[float]) -> ClipState:
        """Normalise the target weights, and set the clips' rates so that each takes their mean length for a lap.

        They share the mean of their speeds too, though each keeps its direction. Returns the heaviest.
        """
        total, lap, pace = sum(weights), sum(map(mul, weights, self._lengths)), sum(map(mul, weights, self._paces))
        cells = self._states[0].cells
        targets, rates = cells.target, cells.rate
        for (row, length), weight in zip(self._rows, weights):  # noqa: B905  A keyword would double this line's cost.
            targets[row] = weight / total
            rates[row] = length * pace / lap if lap > _NO_LAP else copysign(pace / total, length)
        return self._states[weights.index(max(weights))]
