"""Limits on how fast something may happen."""


class TokenBucket:
    """Fills at `rate` a second, up to `burst`. It starts full."""

    __slots__ = ("_burst", "_filled_at", "_rate", "level")

    def __init__(self, rate: float, burst: float, now: float) -> None:
        self._rate, self._burst, self.level, self._filled_at = rate, burst, burst, now

    def fill(self, now: float) -> float:
        self.level = min(self.level + (now - self._filled_at) * self._rate, self._burst)
        self._filled_at = now
        return self.level

    def take(self, amount: float, now: float) -> bool:
        if self.fill(now) < amount:
            return False
        self.level -= amount
        return True


class Ticker:
    """Says in which frames to do something `rate` times a second."""

    def __init__(self, rate: float) -> None:
        self._interval, self._next = 1 / rate, 0.0

    def due(self, now: float) -> bool:
        if now < self._next - self._interval / 8:  # Otherwise frames that are a little early alternate with late ones.
            return False
        self._next = max(self._next, now - self._interval / 4) + self._interval
        return True
