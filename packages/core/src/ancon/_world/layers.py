"""Named layers, sets of them, and which pairs collide."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeAlias

from ancon._errors import ArgumentError
from ancon._math import check
from ancon._saveable import Saveable

DEFAULT_LAYER = "Default"
MAX_LAYERS = 32  # One bit each in a uint32 mask.
_ALL_BITS = (1 << MAX_LAYERS) - 1
_MAX_REMEMBERED = 256


class LayerMask(Saveable):
    """A set of layers: `LayerMask("Water", "Enemy")`, `~LayerMask("UI")` or `LayerMask.ALL`.

    Masks combine with `|`, `&` and `~`. Wherever one is taken, a name or a list of names will do.
    """

    __slots__ = ("_inverted", "_names")
    ALL: ClassVar["LayerMask"]
    """Every layer, those not yet named too."""

    def __init__(self, *names: str) -> None:
        self._names = frozenset(check.text(name, "A layer's name") for name in names)
        self._inverted = False

    @staticmethod
    def of(layers: object, what: str = "The layers") -> "LayerMask":
        """A mask from a mask, one name or several names."""
        if isinstance(layers, LayerMask):
            return layers
        if isinstance(layers, str):
            return LayerMask(layers)
        if isinstance(layers, Iterable):
            return LayerMask(*layers)
        raise ArgumentError(f"{what} must be a LayerMask, a layer's name or a list of names, not {layers!r}.")

    def save_state(self) -> dict[str, Any]:
        """Its names, under "only" or "except"."""
        return {"except" if self._inverted else "only": sorted(self._names)}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Restore the names."""
        side = check.choice(" and ".join(state), "The key of a saved LayerMask", ("only", "except"))
        self._names, self._inverted = LayerMask.of(state[side])._names, side == "except"

    def __contains__(self, name: str) -> bool:
        return (name in self._names) != self._inverted

    def __invert__(self) -> "LayerMask":
        mask = LayerMask(*self._names)
        mask._inverted = not self._inverted
        return mask

    def __and__(self, layers: "LayersLike") -> "LayerMask":
        other = LayerMask.of(layers)
        if self._inverted and other._inverted:
            return ~LayerMask(*self._names, *other._names)
        return LayerMask(*(name for name in self._names | other._names if name in self and name in other))

    def __or__(self, layers: "LayersLike") -> "LayerMask":
        return ~(~self & ~LayerMask.of(layers))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LayerMask) and (self._names, self._inverted) == (other._names, other._inverted)

    def __hash__(self) -> int:
        return hash((self._names, self._inverted))

    def __repr__(self) -> str:
        return f"{'~' * self._inverted}LayerMask({', '.join(map(repr, sorted(self._names)))})"


LayerMask.ALL = ~LayerMask()
LayersLike: TypeAlias = LayerMask | str | Iterable[str]
"""A set of layers: a mask, a name or several names."""


class Layers:
    """A world's layers. `"Default"` is built in; up to 31 other names get an index on first use."""

    def __init__(self) -> None:
        self._indices = {DEFAULT_LAYER: 0}
        self._collides = [_ALL_BITS] * MAX_LAYERS
        self._version = 0
        self._bits: dict[object, int] = {}  # What `bits` has given since the last new name.
        self.revision = 0
        """Advances whenever the collision matrix changes, or a name is added."""

    @property
    def names(self) -> tuple[str, ...]:
        """Every layer so far, by index."""
        return tuple(self._indices)

    @property
    def version(self) -> int:
        """Advances whenever the collision matrix changes."""
        return self._version

    def index(self, name: str) -> int:
        """The layer's bit number, from 0 to 31. A new name takes the next one."""
        index = self._indices.get(check.text(name, "A layer's name"))
        if index is None:
            self._check_room([name])
            index = self._indices[name] = len(self._indices)
            self._bits.clear()
            self.revision += 1
        return index

    def bits(self, layers: LayersLike) -> int:
        """A mask as 32 bits. Names that nothing has used yet have no bit, and take none."""
        mask = None if type(layers) is str else LayerMask.of(layers)
        key = layers if mask is None else (mask._names, mask._inverted)
        if (bits := self._bits.get(key)) is None:
            mask = LayerMask.of(mask or layers)
            bits = sum(1 << self._indices[name] for name in mask._names if name in self._indices)
            if len(self._bits) == _MAX_REMEMBERED:
                self._bits.clear()
            bits = self._bits[key] = bits ^ _ALL_BITS if mask._inverted else bits
        return bits

    def set_collision(self, first: str, second: str, collide: bool) -> None:
        """Say whether two layers collide, both ways. At first every pair does."""
        collide = check.flag(collide, "collide")
        self._check_room([check.text(first, "A layer's name"), check.text(second, "A layer's name")])
        a, b = self.index(first), self.index(second)
        for row, column in ((a, b), (b, a)):
            self._collides[row] = self._collides[row] & ~(1 << column) | collide << column
        self._version += 1
        self.revision += 1

    def get_collision(self, first: str, second: str) -> bool:
        """Whether two layers collide."""
        return second not in self._indices or bool(self.collision_bits(first) >> self._indices[second] & 1)

    def collision_bits(self, name: str) -> int:
        """The layers that `name` collides with, as 32 bits."""
        return self._collides[self._indices[name]] if name in self._indices else _ALL_BITS

    def _check_room(self, names: list[str]) -> None:
        if len(self._indices.keys() | names) > MAX_LAYERS:
            new = next(name for name in reversed(names) if name not in self._indices)
            raise ArgumentError(
                f"There is no room for the layer {new!r}: a world has at most {MAX_LAYERS}. "
                "Reuse a layer, or tell entities apart by tag."
            )
