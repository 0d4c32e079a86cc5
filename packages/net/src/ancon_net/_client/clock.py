"""A client's estimate of the server's time."""

_SNAP = 0.5  # Seconds. A larger error is not jitter but a stall on one side, so the clock snaps to the new time.
_GAIN = 0.05


class ServerClock:
    """It follows the times on arriving packets, so it runs behind the server by the delay of the link."""

    def __init__(self, server_time: float, now: float) -> None:
        self._offset = server_time - now
        self._newest, self._heard, self._last = server_time, 0, -float("inf")

    def take_update(self, server_time: float, now: float) -> None:
        if server_time <= self._newest:
            return
        self._newest, self._heard = server_time, self._heard + 1
        error = server_time - now - self._offset
        self._offset += error if abs(error) > _SNAP else error * max(_GAIN, 1 / self._heard)

    def read(self, now: float) -> float:
        """The estimated server time. It goes backwards only when it snaps."""
        time = now + self._offset
        self._last = time if time < self._last - _SNAP / 2 else max(time, self._last)
        return self._last
