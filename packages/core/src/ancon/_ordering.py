"""The sort that orders both plugins and systems."""

from collections.abc import Mapping, Sequence

from ancon._errors import AnconError


def in_order(waits_for: Mapping[str, Sequence[str]], what: str, error: type[AnconError]) -> list[str]:
    """A stable topological sort: the keys keep their order, except that a dependency moves to just before its user."""
    done: dict[str, None] = {}

    def visit(name: str, path: list[str]) -> None:
        if name in path:
            cycle = " waits for ".join(map(repr, [*path[path.index(name) :], name]))
            raise error(f"These {what} cannot be ordered: {cycle}. Drop one of those constraints.")
        if name not in done:
            for earlier in waits_for:
                if earlier in waits_for[name]:
                    visit(earlier, [*path, name])
            done[name] = None

    for name in waits_for:
        visit(name, [])
    return list(done)
