"""A label whose string changes is mended in place, and must be just what painting it would give."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App
from ancon_scene import Draw
from ancon_ui import Column, Drawable, Font, Image, RectTransform, Text


def records(desk):
    desk.app.step()
    return b"".join(overlay.material["Records"].data.tobytes() for overlay in desk.app[Draw].overlays)


def check_against_painting(desk, label, texts):
    for text in texts:
        label.text = text
        mended = records(desk), desk.box(label)
        label.refresh()
        assert mended == (records(desk), desk.box(label)), text


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    form=st.sampled_from(["{}", "HP {}", "{} / {} office", "Счёт: {}.{}  ", "a\n{}", "שלום {}", " {} (To) {}%"]),
    numbers=st.lists(st.integers(80, 130), min_size=4, max_size=8),
    width=st.sampled_from([None, 20, 60, 300]),
    align=st.sampled_from(["left", "center", "right"]),
    outline=st.sampled_from([0, 0.06]),
    grouped=st.booleans(),
)
def test_changed_digits_give_what_painting_gives(make_desk, form, numbers, width, align, outline, grouped):
    with App(headless=True, size=(800, 600), plugins=["ui"]) as app:
        desk, label = make_desk(app), Text("0123456789", align=align, outline=outline)
        desk.add(Image(), label, size=(width, None), parent=desk.add(Column()).entity if grouped else None)
        app.step()
        check_against_painting(desk, label, [form.format(number, number + 7) for number in numbers])


class Underline(Drawable):
    def paint(self, painter):
        painter.rect("#ff0000", (0, 28, 60, 2))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    texts=st.lists(st.sampled_from(["", " ", "Idle", "On guard now", "HP 12", "HP 34", "a\nb", "שלום"]), max_size=8),
    parts=st.permutations([Image, Underline, Text]),
    vertical_align=st.sampled_from(["top", "middle"]),
    outline=st.sampled_from([0, 0.06]),
)
def test_changed_letters_give_what_painting_gives(make_desk, texts, parts, vertical_align, outline):
    with App(headless=True, size=(800, 600), plugins=["ui"]) as app:
        desk, label = make_desk(app), Text("0", align="center", vertical_align=vertical_align, outline=outline)
        desk.add(*(label if part is Text else part() for part in parts), size=(90, 60))
        app.step()
        check_against_painting(desk, label, texts)


@pytest.mark.parametrize("order", [1, -1])
def test_a_string_and_a_colour_that_change_in_one_frame_both_show(desk, order):
    label = desk.add(Text("Idle"), size=(200, 40))
    desk.app.step()
    for name, value in [("text", "Stunned"), ("color", "#ff0000")][::order]:
        setattr(label, name, value)
    shown = records(desk)
    label.refresh()
    assert records(desk) == shown


def test_a_label_of_fixed_size_is_not_painted_again_for_other_letters(desk, monkeypatch):
    label = desk.add(Text("Idle"), size=(200, 40))
    before, painted = records(desk), []
    monkeypatch.setattr(Text, "paint", lambda self, painter: painted.append(self))
    label.text = "Stunned"
    assert records(desk) != before
    label.text = "Idle"
    assert (records(desk), painted) == (before, [])


@pytest.mark.parametrize(
    ("covered", "features"),
    [
        ("0123456789", "feature kern { pos d1 d2 -100; } kern;"),
        ("0123456789", "feature liga { sub d1 d2 by d9; } liga;"),
        ("0123456789", "feature calt { sub d1' d2 by d9; } calt;"),
        ("012", ""),
    ],
)
def test_digits_that_are_kerned_joined_blank_or_missing(desk, build_font, covered, features):
    glyphs = {f"d{each}": (each, 500, [(0, 0, 400, 70 * int(each))] * (each != "0")) for each in covered}
    label = desk.add(Text("99", font=Font(build_font(glyphs, features=features))))
    desk.app.step()
    check_against_painting(desk, label, ["11", "12", "13", "12", "10", "01", "33", "34", "21", "22"])


def test_a_counter_is_not_painted_again(desk, monkeypatch):
    label = desk.add(Text("0123456789"))
    desk.app.step()
    label.text = "Score 101"
    desk.app.step()
    label.text = "Score 100"
    before, painted = records(desk), []
    monkeypatch.setattr(Text, "paint", lambda self, painter: painted.append(self))
    label.text = "Score 987"
    assert records(desk) != before
    label.text = "Score 100"
    assert (records(desk), painted) == (before, [])


def test_what_is_assigned_while_its_entity_is_painted_shows_in_the_next_frame(desk):
    class Meddler(Drawable):
        armed = False

        def paint(self, painter):
            if self.armed:
                label.text, bar.fill = "2", 0.5

    label, bar, meddler = Text("123"), Image(), Meddler()
    desk.add(bar, label, meddler, RectTransform.top_left((0, 0), (100, 30)))
    desk.app.step()
    for text in "31":
        label.text = text
        desk.app.step()
    meddler.armed = True
    meddler.refresh()
    desk.app.step()
    shown = records(desk)
    assert np.ptp(desk.drawn()[0, 0:8:2]) == 50
    label.refresh()
    assert records(desk) == shown
