"""Shaping, wrapping and glyphs, against fonts of known shapes, Pillow's FreeType and python-bidi."""

import io
from pathlib import Path

import font_roboto
import numpy as np
import pytest
from bidi import get_display
from fontTools.ttLib import TTCollection, TTFont
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFont

from ancon import ArgumentError, AssetError, AssetNotFoundError
from ancon_scene import BitmapFont
from ancon_ui import Font, RectTransform, Text
from ancon_ui._text import atlas, bidi
from ancon_ui._text.paragraph import Paragraph


def block(character, advance=500):
    return character, advance, [(0, 0, advance, 700)]


@pytest.fixture(scope="module")
def blocks(build_font):
    """Every letter is a box half an em wide."""
    return Font(build_font({f"g{ord(each)}": block(each) for each in "abcdefgh-,日本語。אב"}))


def lines(paragraph, font, width):
    found = Paragraph(paragraph, (font,)).wrapped(width)
    return ["".join(paragraph[glyph[0]] for glyph in line.glyphs()) for line in found]


def ink(desk):
    """The left, top, right and bottom of each glyph's quad, less the margin around it."""
    return desk.drawn()[:, [0, 1, 4, 5]] + (1.5, 1.5, -1.5, -1.5)


@pytest.mark.parametrize("cff", [False, True])
def test_ttf_and_otf_load_by_path_and_draw_what_they_measure(desk, tmp_path, build_font, cff):
    (tmp_path / "bloques é.font").write_bytes(build_font({"a": block("a")}, cff=cff))
    text = desk.add(Text("aaa\naa a a", font=Path("bloques é.font"), size=40), RectTransform.top_left((100, -100)))
    assert text.measure() == (100, 80)
    assert desk.box(text) == (100, 100, 100, 80)
    quads = ink(desk)
    assert (*quads[:, :2].min(axis=0), *quads[:, 2:].max(axis=0)) == pytest.approx((100, 104, 200, 172), abs=0.5)


@pytest.mark.parametrize(
    ("options", "corner"),
    [
        ({}, (0, 4)),
        ({"align": "center", "vertical_align": "middle"}, (80, 34)),
        ({"align": "right", "vertical_align": "bottom"}, (160, 64)),
        ({"text": "אב"}, (160, 4)),
        ({"text": "\nab", "line_spacing": 1.5}, (0, 64)),
    ],
)
def test_alignment(desk, blocks, options, corner):
    desk.add(Text(**{"text": "ab", "font": blocks, "size": 40} | options), RectTransform.top_left((0, 0), (200, 100)))
    assert tuple(ink(desk)[0, :2]) == pytest.approx(corner, abs=0.5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ab cd   efgh", ["ab cd", "efgh"]),
        ("abcdefgh", ["abcde", "fgh"]),
        ("ab-cdef", ["ab-", "cdef"]),
        ("a bc\xa0def", ["a", "bc\xa0de", "f"]),
        ("ab/cdef", ["ab/", "cdef"]),
        ("a bcd !", ["a", "bcd !"]),
        ("ab ( cd", ["ab", "( cd"]),
        ("ab\u2060日本語日", ["ab\u2060日本語", "日"]),
        ("日本語日本ッ", ["日本語日", "本ッ"]),
        ("가나 다라마바", ["가나 다라", "마바"]),
        ("ab—cdef", ["ab—", "cdef"]),
        ("日本語日本。語", ["日本語日", "本。語"]),
    ],
)
def test_lines_break_where_a_reader_expects(blocks, text, expected):
    assert lines(text, blocks, 2.5) == expected


@given(st.text("AVfi Ty-.\u0301אב日\u200d", max_size=40), st.floats(0, 8))
def test_wrapping_loses_no_ink_and_overflows_only_for_one_character(text, width):
    paragraph = Paragraph(text, (Font.default(),))
    wrapped = paragraph.wrapped(width)
    clusters = [sorted({glyph[0] for glyph in line.glyphs()}) for line in wrapped]
    starts = [at for line in clusters for at in line]
    assert starts == sorted(set(starts))
    assert {at for at, character in enumerate(text) if character in "AVTy" and text[at - 1] != "\u200d"} <= set(starts)
    for line, found in zip(wrapped, clusters, strict=True):
        assert line.width <= width + 1e-3 or len(found) == 1 or "\u200d" in text
    assert len(paragraph.wrapped(paragraph.whole.width)) == 1
    assert len(paragraph.extents()) == len(text)


@given(st.text("AVTo fiy1-.(/!é", max_size=40), st.floats(0, 8))
def test_cutting_shaped_text_into_lines_gives_what_shaping_each_line_gives(text, width):
    paragraph = Paragraph(text, (Font.default(),))
    if paragraph.whole.width > width and (cut := paragraph._wrap_plain(width)):
        for ours, shaped in zip(cut, paragraph._wrap(width), strict=True):
            np.testing.assert_allclose(ours.glyphs(), shaped.glyphs(), atol=1e-9)


def test_a_soft_hyphen_shows_only_where_the_line_breaks(desk, blocks):
    text = desk.add(Text("abc\xaddef", font=blocks, size=10))
    assert [tuple(text.measure(width)) for width in (30, 25, 19)] == [(30, 10), (20, 20), (15, 20)]


def test_kerning_ligatures_and_joining_come_from_the_font(desk, build_font):
    glyphs = {"a": block("a"), "b": block("b"), "b_b": block(None, 700), "beh": block("ب"), "joined": block(None, 100)}
    rules = """languagesystem DFLT dflt; languagesystem arab dflt;
        feature kern { pos a b -200; } kern; feature liga { sub b b by b_b; } liga;
        feature medi { sub beh by joined; } medi;"""
    font = Font(build_font(glyphs, features=rules))
    widths = [desk.add(Text(text, font=font, size=100)).measure().x for text in ("ab", "bb", "ببب", "a ببب")]
    assert widths == pytest.approx([80, 70, 110, 185])


def test_each_character_comes_from_the_first_font_that_has_it(desk, build_font):
    narrow, wide = Font(build_font({"a": block("a", 100)})), Font(build_font({"a": block("a"), "b": block("日", 900)}))
    assert desk.add(Text("a日", font=[narrow, wide], size=100)).measure().x == pytest.approx(100)
    alone, fallen = (desk.add(Text("Ж", font=font)).measure().x for font in (None, narrow))
    assert alone == fallen


@given(st.text("ab אבع١12.,+$-!", min_size=1, max_size=16).map(str.strip))
def test_mixed_directions_are_ordered_as_unicode_orders_them(text):
    levels = bidi.levels(text, backwards=bidi.is_right_to_left(text))
    assert "".join(each for _, each in bidi.reordered(list(zip(levels, text, strict=True)))) == get_display(text)


@pytest.mark.parametrize("character", "g@Ж&")
def test_a_distance_field_has_the_shape_that_freetype_draws(character):
    font, pillow = Font.default(), ImageFont.truetype(font_roboto.Roboto, 192 * 8)
    field, left, top = font._distance_field(font._shape(character, 0, 1, False).numbers[0], 192)
    mask, (x, y) = pillow.getmask2(character, anchor="ls")
    sheet = np.zeros(np.multiply(field.shape, 8))
    sheet[y - 8 * top :, x - 8 * left :][: mask.size[1], : mask.size[0]] = np.reshape(mask, mask.size[::-1]) / 255
    covered = sheet.reshape(len(field), 8, -1, 8).mean(axis=(1, 3))
    assert np.abs(np.clip(field + 0.5, 0, 1) - covered).max() < 0.4
    assert np.clip(field + 0.5, 0, 1).sum() == pytest.approx(covered.sum(), rel=0.01)


def test_strokes_that_overlap_leave_no_seam(build_font):
    cross = Font(build_font({"plus": ("+", 1000, [(0, 375, 1000, 625), (375, 0, 625, 1000)])}))
    field, left, top = cross._distance_field(2, 96)
    assert field[-48 - top, 8 - left : 88 - left].min() > 8


def test_a_bitmap_font_measures_as_it_does_for_draw_text(desk):
    font = BitmapFont(BitmapFont.default().texture, advance=5)
    text = desk.add(Text("Hello\nyou", font=font, size=22), RectTransform.top_left())
    assert tuple(text.measure()) == pytest.approx(tuple(font.measure("Hello\nyou", 2)))
    assert tuple(desk.drawn()[:, 4:6].max(axis=0)) == pytest.approx(tuple(text.measure()))


def test_line_ends_and_stray_characters_from_any_source(desk):
    plain = desk.add(Text("a\nb\nc")).measure()
    for text in ("a\r\nb\rc", "\ufeffa\u2028b\0\x1b\nc"):
        assert desk.add(Text(text)).measure() == plain
    assert desk.add(Text("\ud800 \t 👩‍👩‍👧 <b>%s</b>")).measure().x > 0
    assert tuple(desk.add(Text("")).measure()) == pytest.approx((0, plain.y / 3))
    assert len(desk.drawn()) > 9


def test_a_collection_is_read_by_index(desk, build_font):
    collection, file = TTCollection(), io.BytesIO()
    collection.fonts = [TTFont(io.BytesIO(build_font({"a": block("a", width)}))) for width in (100, 900)]
    collection.save(file)
    assert desk.add(Text("a", font=Font(file.getvalue(), index=1), size=10)).measure().x == 9
    with pytest.raises(AssetError, match="no font number 2"):
        Font(file.getvalue(), index=2)


def test_files_that_are_not_usable_fonts_say_why(desk, build_font):
    whole = Path(font_roboto.Roboto).read_bytes()
    woff = build_font({}, flavor="woff")
    for data, words in (
        (b"", "not a TrueType"),
        (whole[:9], "damaged"),
        (whole[:50_000], "damaged"),
        (woff, "Convert"),
    ):
        with pytest.raises(AssetError, match=words):
            Font(data)
    with pytest.raises(AssetNotFoundError):
        desk.add(Text("Hello", font="missing.ttf"))
    assert not desk.canvas.children


def test_a_full_atlas_is_started_again_with_what_is_shown(desk, monkeypatch):
    monkeypatch.setattr(atlas, "_MAX_HEIGHT", 512)
    desk.add(Text("Kept"), RectTransform.top_left())
    text, kept = desk.add(Text()), desk.drawn()
    for first in range(0x400, 0x4F0, 20):
        text.text = "".join(map(chr, range(first, first + 20)))
        assert np.array_equal(desk.drawn()[:4], kept)
    text.text = "".join(map(chr, range(0x400, 0x4F0)))
    with pytest.raises(ValueError, match="Show less text"):
        desk.app.step()


def test_a_width_that_is_no_number_is_named(desk):
    with pytest.raises(ArgumentError, match="The width"):
        desk.add(Text("a")).measure("wide")
