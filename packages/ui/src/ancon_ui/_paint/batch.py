"""A canvas's elements, joined into as few draws as their pictures allow."""

import struct
from collections.abc import Iterable

from ancon_ui._paint.quads import Picture, Runs

MAX_PICTURES = 8
_SLOTS = [struct.pack("f", slot) for slot in range(MAX_PICTURES)]
NOTHING = Runs()


class Painted:
    """What a batch knows of an element."""

    __slots__ = ("batch", "part", "placement", "runs")

    def __init__(self) -> None:
        self.runs = NOTHING
        self.placement = b""  # Packed as `PLACEMENT`.
        self.batch: QuadBatch | None = None  # None if it is in none, or in several.
        self.part = 0


class QuadBatch:
    """The part of a canvas that is drawn in one call."""

    __slots__ = ("has_extras", "parts", "pictures")

    def __init__(self) -> None:
        self.parts: list[bytes] = []  # The records of each element, in drawing order.
        self.pictures: dict[Picture, int] = {}  # With their slots.
        self.has_extras = False

    def records(self, element: Painted) -> bytes:
        runs, placement = element.runs, element.placement
        if not runs.pictures:
            return (placement + _SLOTS[0]).join([b"", *runs.data])
        slots = {run: self.pictures[picture] for run, picture in runs.pictures.items()}
        return b"".join([placement + _SLOTS[slots.get(run, 0)] + data for run, data in enumerate(runs.data)])


def batched(elements: Iterable[Painted], max_bytes: float) -> list[QuadBatch]:
    """Group elements into batches. A batch exceeds `max_bytes` only if it holds a single element."""
    batches, size = [batch := QuadBatch()], 0
    for element in elements:
        runs, element.batch = element.runs, None
        if not runs.data:
            continue
        pictures = dict.fromkeys(runs.pictures.values()) if runs.pictures else ()
        if len(pictures) > MAX_PICTURES:
            batches += (*_split(element), batch := QuadBatch())
            size = 0
            continue
        length = sum(map(len, runs.data))
        if size + length > max_bytes or (pictures and len(batch.pictures.keys() | pictures) > MAX_PICTURES):
            batches.append(batch := QuadBatch())
            size = 0
        for picture in pictures:
            batch.pictures.setdefault(picture, len(batch.pictures))
        element.batch, element.part = batch, len(batch.parts)
        batch.parts.append(batch.records(element))
        batch.has_extras |= runs.has_extras
        size += length
    return [batch for batch in batches if batch.parts]


def _split(element: Painted) -> list[QuadBatch]:
    """Split an element with more textures than a batch allows, treating each of its runs as an element."""
    pieces = []
    for run, data in enumerate(element.runs.data):
        pieces.append(piece := Painted())
        piece.placement, piece.runs = element.placement, Runs()
        piece.runs.data, piece.runs.has_extras = [data], element.runs.has_extras
        if run in element.runs.pictures:
            piece.runs.pictures[0] = element.runs.pictures[run]
    return batched(pieces, float("inf"))
