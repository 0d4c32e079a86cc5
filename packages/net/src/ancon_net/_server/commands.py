"""A client's input for one predicted entity, waiting for the server's fixed steps."""

from collections import deque

from ancon_net._limits import MAX_COMMANDS
from ancon_net._server.entries import Entry
from ancon_net._transport.rates import TokenBucket
from ancon_net._wire.messages import Command, Commands

_CLOCK_SLACK = 1.02  # Commands allowed per step: slightly over one, since a client's clock may run a little fast.
_MAX_CATCH_UP = 60  # The most steps that a client may catch up on after a gap.
_SMOOTH_LENGTH = 4  # Commands arrive a few at a time. With more than this waiting, several run in one step.


class CommandQueue:
    """Each command runs exactly once, so loss and jitter cause no correction. Sending extra commands does not speed a
    player up.
    """

    def __init__(self, entry: Entry, step: int) -> None:
        self.done = 0  # The number of the last one that ran.
        self._newest = 0
        self._waiting: deque[tuple[int, Command]] = deque()
        self._credit = entry.credit = entry.credit or TokenBucket(_CLOCK_SLACK, _MAX_CATCH_UP, step)

    def put(self, message: Commands) -> None:
        for number, command in enumerate(message.commands, message.first):
            if self._newest < number < 2**62 and len(self._waiting) < MAX_COMMANDS:
                self._waiting.append((number, command))
                self._newest = number

    def take(self, step: int) -> list[Command]:
        """Those to run in this fixed step."""
        credit = int(self._credit.fill(step))
        count = min(1 + min(len(self._waiting) // (_SMOOTH_LENGTH + 1), 3), len(self._waiting), credit)
        self._credit.level -= count
        due = [self._waiting.popleft() for _ in range(count)]
        self.done = due[-1][0] if due else self.done
        return [command for _, command in due]
