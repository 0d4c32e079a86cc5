"""A frame's `Draw.mesh` calls, in the slots that follow the renderers'."""

from collections.abc import Callable

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_scene._drawing.records import MeshDraw, OwnedDraw
from ancon_scene._tables.looks import Key
from ancon_scene._tables.slots import Slots

_any = np.logical_or.reduce


class MeshCalls:
    """Only what differs from the last calls counts as changed, so that shadows are kept."""

    def __init__(self, slots: Slots, number: Callable[[Key], int]) -> None:
        self.drawn: tuple[MeshDraw, ...] = ()
        self.span = (0, 0)  # The slots that those were written to.
        self.unfitted: tuple[Rows, Floats] | None = None  # Those slots that changed, with their matrices.
        self._slots, self._number = slots, number
        self._kinds: object = None  # All that was written but tints and matrices.

    def write(self, drawn: tuple[MeshDraw, ...], start: int) -> tuple[bool, bool, bool]:
        """Write all but matrices, which wait in `unfitted`.

        Returns whether the span has changed; whether batch keys may have; and whether any slot was written.
        """
        if start == self.span[0] and _are_unchanged(drawn, self.drawn):
            return False, False, False
        self.drawn, counts, slots = drawn, [len(draw.matrices) for draw in drawn], self._slots
        end = start + sum(counts)
        (old_start, old_end), self.span = self.span, (start, end)
        span, shifted = slice(start, end), self.span != (old_start, old_end)
        if not drawn:
            return shifted, shifted, False
        if end > slots.capacity:
            slots.reserve(end)
        number = self._number
        kinds = [
            (number((d.mesh, d.material, False, False)), d.layer, d.cast_shadows, d.receive_shadows, _row(d))
            for d in drawn
        ]
        tints, matrices = _tints(drawn, counts), _joined([draw.matrices for draw in drawn]).transpose(0, 2, 1)
        differs = _any(tints != slots.extras[span, :4], 1)
        if rearranged := shifted or (kinds, counts) != self._kinds:
            self._kinds = kinds, counts
            differs |= self._write_kinds(np.array(kinds).repeat(counts, 0), span)
            if start != old_start or end > old_end:  # Those slots held no calls, or others'.
                differs[0 if start != old_start else old_end - old_start :] = True
        if written := bool(np.count_nonzero(differs)):
            slots.extras[span, :4] = tints
        differs |= _any(matrices != slots.matrices[span], (1, 2))
        if len(changed := differs.nonzero()[0]):
            self.unfitted = changed + start, matrices.take(changed, 0)
        return shifted, rearranged, written

    def _write_kinds(self, kinds: Rows, span: slice) -> AnyArray:
        """Returns which of the slots they change."""
        slots, (looks, layers, casts, receives, rows) = self._slots, kinds.T
        extras = np.zeros((len(kinds), 4), np.float32)
        extras[:, 0], extras[:, 3], layers = receives, layers, 1 << layers
        differs: AnyArray = (looks != slots.look_numbers[span]) | (layers != slots.layers[span])
        differs |= (casts != slots.casts[span]) | (rows != slots.rows[span]) | _any(extras != slots.extras[span, 4:], 1)
        slots.look_numbers[span], slots.layers[span], slots.casts[span], slots.rows[span] = looks, layers, casts, rows
        slots.extras[span, 4:] = extras
        return differs


def _are_unchanged(drawn: tuple[MeshDraw, ...], before: tuple[MeshDraw, ...]) -> bool:
    """Whether a source gave the same draws again, with read-only arrays, so that its instances need not be compared."""
    return len(drawn) == len(before) and all(
        now is then and not (now.matrices.flags.writeable or now.tints.flags.writeable)
        for now, then in zip(drawn, before, strict=True)
    )


def _row(draw: MeshDraw) -> int:
    return draw.row if isinstance(draw, OwnedDraw) else 0


def _tints(drawn: tuple[MeshDraw, ...], counts: list[int]) -> Floats:
    tints = [draw.tints for draw in drawn]
    if all(tint.ndim == 1 for tint in tints):
        return np.array(tints).repeat(counts, 0)
    pairs = zip(tints, counts, strict=True)
    return _joined([tint if tint.ndim == 2 else np.broadcast_to(tint, (count, 4)) for tint, count in pairs])


def _joined(arrays: list[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
