"""A canvas's meshes: one sheet of everything, and a small one of what changed lately, drawn in its gaps."""

from collections.abc import Collection, Sequence

from ancon_scene import Texture
from ancon_ui._paint.sheet import Painted, Sheet, Span

_MOST_LOOSE = 12  # Each costs up to two draws a frame.
_FEWEST_QUADS = 200  # Below this, rebuilding the whole is cheaper than those draws.
_SETTLING_FRAMES = 120


class Album:
    def __init__(self, glyphs: Texture, *, in_world: bool) -> None:
        self.spans: list[Span] = []
        """In drawing order."""
        self._whole, self._patch = Sheet(glyphs, in_world=in_world), Sheet(glyphs, in_world=in_world)
        self._in_world = in_world  # A mesh in the world cannot be drawn in parts.
        self._loose: set[int] = set()
        self._still = 0

    def rebuild(self, elements: Sequence[Painted], scale: float) -> None:
        self._whole.fill(elements, scale)
        self._loose.clear()
        self.spans = list(self._whole.spans())

    def update(self, elements: Sequence[Painted], scale: float, changed: Collection[int]) -> None:
        """Called each frame, with the indices of the elements that look different."""
        if not changed:
            self._still += 1
            if self._loose and self._still >= _SETTLING_FRAMES:
                self.rebuild(elements, scale)
            return
        self._still = 0
        self._loose.update(changed)
        if self._in_world or len(self._loose) > _MOST_LOOSE or self._whole.quads < _FEWEST_QUADS:
            self.rebuild(elements, scale)
            return
        loose = sorted(self._loose)
        self._patch.fill([elements[index] for index in loose], scale)
        self.spans, done = [], 0
        for number, index in enumerate(loose):
            self.spans += (*self._whole.spans(done, index), *self._patch.spans(number, number + 1))
            done = index + 1
        self.spans += self._whole.spans(done)
