import gc
import weakref

from ancon import App, Entity
from ancon_scene import Draw
from ancon_ui import Button, Canvas, Column, RectTransform, ScrollView, Text
from ancon_ui._text.paragraph import Paragraph
from ancon_ui._tree.node import Node


def test_a_label_that_keeps_changing_leaves_only_recent_text_shaped(desk, monkeypatch):
    def shaped():
        gc.collect()
        return sum(isinstance(each, Paragraph) for each in gc.get_objects())

    monkeypatch.setattr("ancon_ui._text.recent._IDLE_FRAMES", 10)
    before, label = shaped(), desk.add(Text("0"))
    for score in range(300):
        label.text = str(score)
        desk.app.step()
    assert 10 <= shaped() - before <= 70


def test_a_destroyed_canvas_lets_go_of_its_buffers_with_no_collection(desk):
    view = desk.add(ScrollView(), Column(), size=(200, 100))
    desk.click(desk.add(Button("Go"), parent=view.entity))
    buffer = weakref.ref(desk.app[Draw].overlays[0].material["Records"])
    gc.disable()
    try:
        desk.canvas.destroy()
        desk.app.step(), desk.app.step()
        assert not desk.app[Draw].overlays
        assert buffer() is None
    finally:
        gc.enable()


def test_frames_that_are_not_drawn_keep_nothing_that_was_destroyed(desk):
    def alive():
        gc.collect()
        return sum(isinstance(each, Node | Entity) for each in gc.get_objects())

    def cycle():
        board = desk.world.spawn(Canvas.world_space((100, 100)))
        view = desk.add(ScrollView(), Column(), size=(200, 100)).entity
        stray = desk.world.spawn(RectTransform())
        stray.active = False
        for parent in (board, view):
            desk.add(Text("12"), parent=parent)
        desk.app.step(render=False)
        for entity in (board, view, stray):
            entity.destroy()
        desk.app.step(render=False), desk.app.step(render=False)

    cycle()
    before = alive()
    for _ in range(20):
        cycle()
    assert alive() == before


def test_an_app_that_is_dropped_unclosed_is_freed_and_the_next_one_works():
    for _ in range(2):
        app = App(headless=True, plugins=["ui"])
        app.step()
        app = weakref.ref(app)
        gc.collect()
        assert app() is None
