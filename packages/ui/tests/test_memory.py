import gc

from ancon_ui import Text
from ancon_ui._text.paragraph import Paragraph


def test_a_label_that_keeps_changing_leaves_only_recent_text_shaped(desk, monkeypatch):
    def shaped():
        gc.collect()
        return sum(isinstance(each, Paragraph) for each in gc.get_objects())

    monkeypatch.setattr("ancon_ui._text.recent._PATIENCE", 10)
    before, label = shaped(), desk.add(Text("0"))
    for score in range(300):
        label.text = str(score)
        desk.app.step()
    assert 10 <= shaped() - before <= 70
