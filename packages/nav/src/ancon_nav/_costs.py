"""Checks of what areas and links cost."""

import math
from collections.abc import Iterator, Mapping

from ancon import ArgumentError, check


class FrozenCosts(Mapping[str, float]):
    """Read-only, since a change in place would go unnoticed. A `MappingProxyType` could not be copied."""

    __slots__ = ("_costs",)

    def __init__(self, costs: dict[str, float]) -> None:
        self._costs = costs

    def __getitem__(self, name: str) -> float:
        return self._costs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._costs)

    def __len__(self) -> int:
        return len(self._costs)

    def __repr__(self) -> str:
        return repr(self._costs)


def check_cost(value: object, what: str) -> float:
    if isinstance(value, float) and value == math.inf:
        return math.inf
    return check.number(value, f"{what}, unless it is math.inf,", least=0.01, most=1000)


def check_costs(costs: object, what: str) -> Mapping[str, float]:
    if not isinstance(costs, Mapping | None):
        raise ArgumentError(f"{what} must be a dict of areas' names and costs, such as {{'mud': 4}}, not {costs!r}.")
    named = {check.text(name, f"Each name in {what}"): cost for name, cost in (costs or {}).items()}
    return FrozenCosts({name: check_cost(cost, f"The cost of {name!r}") for name, cost in named.items()})
