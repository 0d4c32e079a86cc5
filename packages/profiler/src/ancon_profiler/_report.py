"""Sums marks into a tree of scopes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ancon_profiler._recorder import FRAME, Marks

_TABLE_ROWS = 15


class ScopeTime(NamedTuple):
    """A scope at one place in the tree. Figures are means per frame."""

    name: str
    """As given to `app.scope`."""
    ms: float
    """Milliseconds, its children's included."""
    own_ms: float
    """Milliseconds, excluding its children's."""
    calls: float
    """How often it was entered."""
    children: tuple["ScopeTime", ...]
    """Costliest first."""

    def walk(self) -> Iterator["ScopeTime"]:
        """Itself, then all below it."""
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(slots=True)
class Tally:
    nanoseconds: int = 0
    calls: int = 0
    children: dict[str, "Tally"] = field(default_factory=dict)

    def add(self, marks: Marks) -> None:
        path = [self]
        for name, moment in marks:
            if name is None:
                path.pop().nanoseconds += moment
            else:
                scope = path[-1].children.get(name) or path[-1].children.setdefault(name, Tally())
                scope.nanoseconds -= moment
                scope.calls += 1
                path.append(scope)

    def scopes(self, frames: int | None = None) -> tuple[ScopeTime, ...]:
        frames = frames or self.children.get(FRAME, Tally()).calls or 1
        found = []
        for name, scope in self.children.items():
            children, ms = scope.scopes(frames), scope.nanoseconds / 1e6 / frames
            found.append(ScopeTime(name, ms, ms - sum(child.ms for child in children), scope.calls / frames, children))
        return tuple(sorted(found, key=lambda scope: -scope.ms))


def table(scopes: Sequence[ScopeTime]) -> str:
    """A table of the scopes with the most self time, summed by name."""
    own: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    for scope in (each for root in scopes for each in root.walk()):
        own[scope.name] += scope.own_ms  # type: ignore[assignment]  # A Counter is typed for whole numbers.
        calls[scope.name] += scope.calls  # type: ignore[assignment]
    total = sum(scope.ms for scope in scopes)
    rows = (
        f"{ms:9.3f} {ms / (total or 1):6.1%} {calls[name]:8.1f}  {name if name.isprintable() else ascii(name)}"
        for name, ms in own.most_common(_TABLE_ROWS)
    )
    return "\n".join((f"{total:.3f} ms a frame. The costliest scopes:", "   own ms  share    calls  scope", *rows))
