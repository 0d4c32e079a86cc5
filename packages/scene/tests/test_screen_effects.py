"""Blending the screen effects, and reading .cube files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import ZERO, ArgumentError, AssetError
from ancon_scene import (
    AmbientOcclusion,
    AutoExposure,
    CameraEffects,
    ColorGrading,
    ColorLut,
    DepthOfField,
    PostStack,
    PostVolume,
    Quality,
    ScreenSpaceReflections,
    TemporalAa,
    Vignette,
)

# Red changes fastest. It halves red, and swaps green with blue.
ROWS = "".join(f"{r / 2} {b} {g}\n" for b in (0, 1) for g in (0, 1) for r in (0, 1))
CUBE = f"LUT_3D_SIZE 2\n{ROWS}"


def load(app, tmp_path, text, encoding="utf-8"):
    (tmp_path / "look.cube").write_bytes(text.encode(encoding))
    return app.assets.load("look.cube", ColorLut)


def test_an_effect_fades_in_from_nothing_and_then_into_another():
    under = PostVolume(DepthOfField(4, blur=0.04), ColorGrading(saturation=0), Vignette(1), weight=0.5)
    faded = CameraEffects.at(ZERO, [under])
    assert (faded.depth_of_field.focus_distance, faded.depth_of_field.blur) == (4, 0.02)
    assert (faded.grading.saturation, faded.vignette.intensity) == (0.5, 0.5)
    both = CameraEffects.at(ZERO, [PostVolume(DepthOfField(8, blur=0.02), priority=1, weight=0.25), under])
    assert (both.depth_of_field.focus_distance, both.depth_of_field.blur) == (5, 0.02)
    assert under.effects[0].blur == 0.04
    assert PostStack.at(ZERO, [under]).custom == []


@settings(max_examples=40, derandomize=True)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=4))
def test_a_blend_stays_within_what_was_blended(pairs):
    blended = CameraEffects.at(ZERO, [PostVolume(Vignette(value), weight=weight) for value, weight in pairs])
    assert blended.vignette is None or 0 < blended.vignette.intensity <= max(pairs)[0] + 1e-12


def test_a_quality_turns_on_what_is_true_to_life_and_only_allows_the_rest():
    high, low = Quality.preset("high"), Quality.preset("low")
    plain = CameraEffects.at(ZERO, [], high)
    assert all((plain.ambient_occlusion, plain.reflections, plain.temporal_aa))
    assert not any((plain.auto_exposure, plain.depth_of_field, plain.grading, plain.vignette))
    asked = [PostVolume(AmbientOcclusion(radius=3), ScreenSpaceReflections(intensity=0), TemporalAa(), DepthOfField())]
    assert CameraEffects.at(ZERO, asked, high).ambient_occlusion.radius == 3
    assert CameraEffects.at(ZERO, asked, high).reflections is None
    assert CameraEffects.at(ZERO, asked, low) == CameraEffects(detail=low)
    assert CameraEffects.at(ZERO, [PostVolume(AutoExposure())], low).auto_exposure
    assert CameraEffects.at(ZERO, []) == CameraEffects()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CUBE, "utf-8"),
        (CUBE.replace("\n", "\r\n"), "utf-8-sig"),
        (CUBE.replace(" ", "\t").replace("\n", "\r").rstrip(), "utf-16"),
        (f'# Caf\xe9\nTITLE "D\xe9j\xe0 vu #2"\n\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1.0 1.0 1.0\n{CUBE}\n# End\n', "cp1252"),
        (CUBE.lower().replace("0.5", " +5.0E-01").replace("\n", "  # Note\n\n"), "utf-8"),
    ],
)
def test_a_cube_file_as_programs_save_it(app, tmp_path, text, encoding):
    table = load(app, tmp_path, text, encoding)
    assert table.cube[1, 0, 0].tolist() == [0.5, 0, 0]
    assert table.cube[0, 1, 0].tolist() == [0, 0, 1]
    assert table.curves is None


@pytest.mark.parametrize(
    ("text", "middle"),
    [
        (f"DOMAIN_MAX 2 4 1\n{CUBE}", (0.25, 0.125, 0.5)),
        (f"LUT_3D_INPUT_RANGE -1 1\n{CUBE}", (0.75, 0.75, 0.75)),
        ("LUT_1D_SIZE 3\n0 0 0\n0.1 0.2 0.3\n1 1 1\n", (0.1, 0.2, 0.3)),
        ("LUT_1D_SIZE 3\nLUT_1D_INPUT_RANGE 0 2\n0 0 0\n0.1 0.2 0.3\n1 1 1\n", (0.05, 0.1, 0.15)),
        (f"LUT_1D_SIZE 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2\n0 0 0\n1 2 4\n{ROWS}", (0.25, 0.5, 1)),
    ],
)
def test_ranges_and_1d_tables_become_curves(app, tmp_path, text, middle):
    curves = load(app, tmp_path, text).curves
    assert [np.interp(0.5, np.linspace(0, 1, len(curves)), each) for each in curves.T] == pytest.approx(
        middle, abs=1e-4
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no LUT_3D_SIZE"),
        ("LUT_3D_SIZE 2\n", "0 rows.*calls for 8"),
        (CUBE + "1 1 1\n", "9 rows.*calls for 8"),
        ("LUT_3D_SIZE 256\n", "256.*from 2 to 129"),
        ("LUT_3D_SIZE 2.5\n", "2.5.*from 2 to 129"),
        ("LUT3D_SIZE 2\n", "line 1.*LUT_3D_SIZE"),
        (f"LUT_3D_SIZE 3\n{CUBE}", "line 2.*twice"),
        (CUBE.replace(".", ","), "line 2.*Decimals take a point"),
        (CUBE.replace("0.5 1 1", "nan 1 1"), "line 9"),
        (CUBE.replace("0.5 0 0", "0.5 0"), "line 3.*3 numbers"),
        (f"DOMAIN_MIN 1 1 1\n{CUBE}", "must rise"),
        (f"LUT_IN_VIDEO_RANGE\n{CUBE}", "video levels"),
    ],
)
def test_a_faulty_cube_file_is_refused_with_the_cause(app, tmp_path, text, message):
    with pytest.raises(AssetError, match=f"look.cube.*{message}"):
        load(app, tmp_path, text)


def test_bad_arguments_name_the_fix():
    with pytest.raises(ArgumentError, match="equal sides"):
        ColorLut(np.zeros((2, 3, 2, 3)))
    with pytest.raises(ArgumentError, match=r"ColorGrading\.lut.*ColorLut"):
        ColorGrading("look.cube")
    with pytest.raises(ArgumentError, match="AmbientOcclusion"):
        PostVolume(Vignette)
