"""Text with its options worked out, so that a label whose string changes need not be painted from the start."""

from typing import NamedTuple

from ancon_ui._paint.lettering import Pen
from ancon_ui._paint.quads import Runs
from ancon_ui._text.font import Face
from ancon_ui._text.paragraph import Line
from ancon_ui._text.typesetter import Typesetter, height
from ancon_ui._values import Box


class TextBlock(NamedTuple):
    """Everything that decides how a text is painted, except its string."""

    typesetter: Typesetter
    faces: tuple[Face, ...]
    pens: list[Pen]  # Each in turn draws all the lines.
    size: float
    spacing: float
    room: float  # The width to wrap at, in ems.
    edges: Box
    across: float | None  # The share of the spare width that is left of a line; None to follow its direction.
    down: float  # The share of the spare height that is above the text.
    snap: float  # Pixels in a unit, if lines start on whole pixels; otherwise 0.

    def add_to(self, runs: Runs, text: str) -> list[Line]:
        typesetter, faces, pens, size, spacing, room, (left, top, right, bottom), across, down, snap = self
        lines = typesetter.lines(text, faces, room, once=True)
        first, step = top + faces[0]._ascent * size, faces[0]._height * spacing * size
        if down:
            first += (bottom - top - height(lines, faces, spacing) * size) * down
        for pen in pens:
            number = 0
            for line in lines:
                x = left + (right - left - line.width * size) * (line.backwards if across is None else across)
                y, number = first + number * step, number + 1
                if snap:
                    x, y = x and round(x * snap) / snap, round(y * snap) / snap
                for records, picture in pen.letter(line):
                    runs.add_run(records, x, y, picture)
        return lines
