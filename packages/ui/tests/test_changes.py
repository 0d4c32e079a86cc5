"""Only what changed is redone, and the result is what starting afresh would give."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, Behaviour
from ancon_scene import Draw, Texture
from ancon_ui import Button, Canvas, Column, Drawable, Grid, Image, RectTransform, Row, ScrollView, Text, Theme


class Counted(Text):
    calls = Counter()  # noqa: RUF012

    def measure(self, width=None):
        self.calls[self.entity, "measure"] += 1
        return super().measure(width)

    def paint(self, painter):
        self.calls[self.entity, "paint"] += 1
        super().paint(painter)


@pytest.fixture
def labels(desk):
    grid = desk.add(Grid(10, spacing=0), RectTransform.fullscreen()).entity
    labels = [desk.add(Counted(f"No. {number}", size=12), parent=grid) for number in range(300)]
    desk.app.step()
    Counted.calls.clear()
    return labels


def test_an_unchanged_ui_is_one_draw_and_uploads_nothing(desk, labels):
    (before,) = desk.app[Draw].overlays
    version = before.material["Records"].version
    labels[0].text, labels[0].entity[RectTransform].opacity = "No. 0", 1  # As they were.
    desk.app.step()
    assert desk.app[Draw].overlays == [before]
    assert before.material["Records"].version == version
    assert not Counted.calls


def test_one_label_is_redone_alone(desk, labels):
    before, labels[150].text = desk.drawn(), "No. 999"
    moved = (desk.drawn() != before).any(axis=1)
    assert {entity for entity, _ in Counted.calls} == {labels[150].entity}
    assert moved.sum() == 3


def test_moving_and_fading_paint_nothing(desk):
    label = desk.add(Counted("Hit"), RectTransform.top_left((0, 0), (100, 30)))
    before, box = desk.drawn(), label.entity[RectTransform]
    Counted.calls.clear()
    box.position, box.opacity = (7, -9), 0.25
    after = desk.drawn()
    np.testing.assert_allclose(after[:, :8] - before[:, :8], [(7, 9) * 4] * 3, atol=1e-4)
    assert list(after[:, 11]) == [0.25] * 3
    assert not Counted.calls


def test_a_long_text_is_not_uploaded_when_a_label_beside_it_changes(desk):
    log, label = desk.add(Text("a")), desk.add(Text("0"))
    desk.app.step()
    log.text = "you hit the orc\n" * 1000
    desk.app.step()
    buffers = [overlay.material["Records"] for overlay in desk.app[Draw].overlays]
    versions, label.text = [buffer.version for buffer in buffers], "12"
    assert len(desk.drawn()) == 12 * 1000 + 2
    assert [buffer.version for buffer in buffers] == [versions[0], versions[1] + 1]


def test_scrolling_paints_only_what_comes_into_sight(desk):
    view = desk.add(ScrollView(), Column(spacing=0), size=(200, 100))
    rows = [desk.add(Counted("Row"), parent=view.entity, size=(None, 30)) for _ in range(200)]
    desk.app.step()
    Counted.calls.clear()
    view.offset = 30.4
    desk.app.step()
    assert Counted.calls == {(rows[4].entity, "paint"): 1}
    assert desk.box(rows[199])[1] == 250 + 199 * 30 - 30
    rows[199].entity[RectTransform].scale = 2
    assert desk.box(rows[199])[3] == 60


def test_pictures_share_a_draw_until_there_are_more_than_eight(desk):
    pictures = [Texture([[number]]) for number in range(9)]
    for picture in pictures[:8] * 3:
        desk.add(Image(picture), Text("A"))
    desk.app.step()
    assert len(desk.app[Draw].overlays) == 1
    desk.add(Image(pictures[8]))
    desk.app.step()
    assert desk.app[Draw].overlays[1].material["ancon_premultiplied0"] is pictures[8]


def test_a_drawable_may_be_a_behaviour_and_its_error_names_it(desk):
    class Bar(Drawable, Behaviour):
        length = 10

        def update(self, dt):
            self.length += 10
            self.refresh()

        def paint(self, painter):
            painter.rect("#fff", (0, 0, self.length, 5))

    bar = desk.add(Bar(), RectTransform.top_left())
    assert [desk.drawn()[0, 4] for _ in range(2)] == [21, 31]  # With a pixel for the edge to fade in.
    bar.length = float("nan")
    with pytest.raises(ValueError, match=r"Bar\.paint on the entity"):
        desk.app.step()
    bar.length = 0
    assert desk.drawn()[0, 4] == 11


KINDS = (
    lambda: [Text("some words that wrap")],
    lambda: [Image(color="#f00")],
    lambda: [Button("Go")],
    lambda: [Column(padding=3), Image()],
    lambda: [Row()],
    lambda: [Grid(2)],
    lambda: [ScrollView(), Column()],
    lambda: [ScrollView("horizontal")],
)
SIZES = (None, (120, None), (None, 40), (90, 700), (700, 33.3))


def edit(desk, entities, action, who, number):
    alive = [entity for entity in entities if entity.alive]
    entity, other = alive[who % len(alive)], alive[number % len(alive)]
    if action <= 2:
        box = RectTransform(size=SIZES[who % len(SIZES)])
        entities.append(desk.world.spawn(box, *KINDS[number % len(KINDS)](), parent=entity))
    elif entity is desk.canvas:
        entity[Canvas].theme = Theme(text_size=10 + number)
    elif action == 3:
        entity.active = not entity.active
    elif action == 4 and entity[RectTransform] not in other.get_all_in_parent(RectTransform, include_inactive=True):
        entity.set_parent(other)
    elif action == 5:
        entity[RectTransform].size = SIZES[number % len(SIZES)]
    elif action == 6:
        name, value = (("grow", 1), ("rotation", 30), ("opacity", 0), ("opacity", 0.5), ("clip", True))[number % 5]
        setattr(entity[RectTransform], name, value)
    elif action == 7:
        part = entity.get(ScrollView) or entity.get(Column) or entity.get(Row) or entity.get(Drawable)
        if part:
            part.enabled = not part.enabled
    elif action == 8 and number % 3 == 0:
        entity.destroy()
    elif text := entity.get_in_children(Text):
        text.text = "word " * number
    elif image := entity.get(Image):
        image.fill, image.fill_from = number / 30, ("left", "top", "left", "radial")[who % 4]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 10), st.integers(0, 30), st.integers(0, 30), st.booleans()), min_size=25))
def test_any_series_of_edits_draws_what_a_fresh_build_draws(make_desk, edits):
    results = []
    for stepwise in (True, False):
        with App(headless=True, size=(800, 600), plugins=["ui"]) as app:
            desk = make_desk(app)
            entities = [desk.canvas]
            for *change, steps in edits:
                edit(desk, entities, *change)
                if stepwise and steps:
                    app.step()
            for view in app.world.components(ScrollView):
                view.offset = 400
            results.append(desk.drawn())
    np.testing.assert_allclose(*results, atol=1e-3)
