"""The events of one clip, numbered consecutively across its loops ("laps")."""

import math
from bisect import bisect_right

MAX_LAPS = 64  # One frame reports the events of no more laps than this.
SLACK = 1e-7  # Seconds. Thirty frames of 1/60 reach an event at 0.5, though their sum falls just short.


class ClipEvents:
    """Of n events, those of lap k have the numbers from k * n on. A `lap` of 0 seconds means that it plays once.

    A frame sends those from the number at its start to the number at its end. One frame's end is the
    next one's start, so however the times round, no event is sent twice or left out.
    """

    __slots__ = ("names", "times")

    def __init__(self) -> None:
        self.times: list[float] = []
        self.names: list[str] = []

    def add(self, seconds: float, name: str) -> None:
        # A loaded behaviour's `awake` adds its events again.
        if (seconds, name) not in zip(self.times, self.names, strict=True):
            place = bisect_right(self.times, seconds)
            self.times.insert(place, seconds)
            self.names.insert(place, name)

    def passed(self, start: float, end: float, lap: float, *, forward: bool, fresh: bool) -> list[str]:
        """The names of the events passed, in order. If `fresh`, those at `start` count too, but not those of another
        lap.
        """
        count, slack = len(self.times), SLACK if forward else -SLACK
        first, last = self._after(start - slack if fresh else start + slack, lap), self._after(end + slack, lap)
        if fresh and lap:
            own_lap = 0 if start == lap else math.floor(start / lap)
            first = max(first, own_lap * count) if forward else min(first, (own_lap + 1) * count)
        numbers = range(first, last) if forward else range(first - 1, last - 1, -1)
        return [self.names[number % count] for number in numbers[-MAX_LAPS * count :]]

    def event_free_interval(self, time: float, lap: float) -> tuple[float, float]:
        """The interval around `time` within which a clip can move either way without passing an event."""
        margin = 2 * SLACK
        behind, ahead = self._after(time + margin, lap) - 1, self._after(time - margin, lap)
        return self._time(behind, lap) + margin, self._time(ahead, lap) - margin

    def _after(self, time: float, lap: float) -> int:
        """The number of the first event that is later than `time`."""
        laps, within = divmod(time, lap) if lap else (0, time)
        return int(laps) * len(self.times) + bisect_right(self.times, within)

    def _time(self, number: int, lap: float) -> float:
        laps, index = divmod(number, len(self.times))
        return laps * lap + self.times[index] if lap or not laps else laps * math.inf
