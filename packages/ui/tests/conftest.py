"""An app with a canvas and a player at it, and fonts built for the purpose."""

import io

import numpy as np
import pytest
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen

from ancon import App, MouseButton
from ancon_scene import Draw
from ancon_ui import Canvas, RectTransform


class Desk:
    def __init__(self, app):
        self.app, self.world, self.input = app, app.world, app.input
        self.canvas = app.world.spawn("Canvas", Canvas.overlay())

    def add(self, *components, parent=None, **rect):
        """Returns the first component."""
        box = [] if any(isinstance(each, RectTransform) for each in components) else [RectTransform(**rect)]
        self.world.spawn(*components, *box, parent=parent or self.canvas)
        return components[0] if components else box[0]

    def box(self, component):
        return component.entity[RectTransform].rect.to_tuple()

    def point(self, target, across=0.5, down=0.5):
        if not isinstance(target, tuple):
            x, y, width, height = target.entity[RectTransform].screen_rect
            target = x + width * across, y + height * down
        self.input.move_cursor(*target)

    def hold(self, control=MouseButton.LEFT):
        self.input.press(control)
        self.app.step()

    def let_go(self, control=MouseButton.LEFT):
        self.input.release(control)
        self.app.step()

    def tap(self, *chord):
        """Returns whether the game saw the last control go down."""
        for control in chord:
            self.hold(control)
        seen = self.input.pressed(chord[-1]) or self.input.down(chord[-1])
        for control in reversed(chord):
            self.let_go(control)
        return seen

    def click(self, target, *where):
        self.point(target, *where)
        return self.tap(MouseButton.LEFT)

    def type(self, text):
        self.input.type_text(text)
        self.app.step()

    def drawn(self):
        """Runs a frame. For each quad in drawing order: its corners, colour and clipping."""
        self.app.step()
        rows = [np.zeros((0, 16))]
        for overlay in self.app[Draw].overlays:
            records = np.array(overlay.material["Records"].data).reshape(-1, 20)
            assert overlay.span == (0, 2 * len(records))
            at = np.flatnonzero(records[:, 19])
            quads, headers = records[at], records[at - (records[at, 19] // 4).astype(int)]
            local = quads[:, [[0, 1], [0, 3], [2, 3], [2, 1]]] + (quads[:, 16:18] + headers[:, 16:18])[:, None]
            local = np.minimum(np.maximum(local, headers[:, None, 12:14]), headers[:, None, 14:16])
            places = local @ headers[:, :4].reshape(-1, 2, 2) + headers[:, None, 8:10]
            colors = quads[:, 12:16]
            colors[:, 3] *= headers[:, 10]
            rows.append(np.hstack((places.reshape(-1, 8), colors, headers[:, 4:8]))[(local[:, 2] > local[:, 0]).all(1)])
        return np.vstack(rows)


@pytest.fixture(scope="session")
def make_desk():
    return Desk


@pytest.fixture
def desk(tmp_path):
    with App(headless=True, size=(800, 600), plugins=["ui"], assets=tmp_path) as app:
        yield Desk(app)


@pytest.fixture(scope="session")
def build_font():
    """Fonts of 1,000 units to the em, 800 above the line and 200 below. A glyph is (character, advance, boxes)."""

    def build(glyphs, *, cff=False, features="", flavor=None):
        glyphs = {".notdef": (None, 500, [(50, 0, 450, 700)]), "space": (" ", 250, []), **glyphs}
        builder, outlines = FontBuilder(1000, isTTF=not cff), {}
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap({ord(glyph[0]): name for name, glyph in glyphs.items() if glyph[0]})
        for name, (_, advance, boxes) in glyphs.items():
            pen = T2CharStringPen(advance, None) if cff else TTGlyphPen(None)
            for left, bottom, right, top in boxes:
                pen.moveTo((left, bottom))
                for corner in ((left, top), (right, top), (right, bottom)):
                    pen.lineTo(corner)
                pen.closePath()
            outlines[name] = pen.getCharString() if cff else pen.glyph()
        builder.setupCFF("Test", {}, outlines, {}) if cff else builder.setupGlyf(outlines)
        builder.setupHorizontalMetrics(
            {name: (advance, min((box[0] for box in boxes), default=0)) for name, (_, advance, boxes) in glyphs.items()}
        )
        builder.setupHorizontalHeader(ascent=800, descent=-200)
        if features:
            addOpenTypeFeaturesFromString(builder.font, features)
        builder.font.flavor = flavor
        builder.save(file := io.BytesIO())
        return file.getvalue()

    return build
