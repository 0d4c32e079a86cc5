import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import euler, vec3
from ancon_models._convert.polygons import primitives

ELL = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
KEYHOLE = [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)]
DART = [(0, 0), (2, 1), (0, 2), (1, 1)]


def areas(outline, turn):
    """Of each triangle, signed by whether it faces as the outline does."""
    axes = np.array(turn * vec3(1, 0, 0)), np.array(turn * vec3(0, 1, 0))
    positions = np.array(outline, float) @ axes
    [(faces, _)] = primitives(positions, np.arange(len(outline)), np.array([len(outline)]))
    a, b, c = positions[faces.T]
    return np.cross(b - a, c - a) @ np.cross(*axes) / 2


@pytest.mark.parametrize(("outline", "area"), [(ELL, 3), (KEYHOLE, 8), (DART, 1)])
def test_a_concave_face_is_filled_from_whichever_corner_it_starts(outline, area):
    for start in range(len(outline)):
        found = areas(outline[start:] + outline[:start], euler(pitch=30 * start, yaw=70 * start))
        assert (found.sum(), np.abs(found).sum()) == pytest.approx((area, area), rel=1e-4)


@settings(max_examples=60)
@given(st.lists(st.floats(0.1, 10), min_size=4, max_size=30), st.integers(0, 359), st.integers(0, 359))
def test_a_star_in_any_plane_keeps_its_area_and_its_facing(radii, pitch, yaw):
    step = 2 * np.pi / len(radii)
    outline = [(radius * np.cos(n * step), radius * np.sin(n * step)) for n, radius in enumerate(radii)]
    area = np.sum(radii * np.roll(radii, 1)) * np.sin(step) / 2
    found = areas(outline, euler(pitch=pitch, yaw=yaw))
    assert (found.sum(), np.abs(found).sum()) == pytest.approx((area, area), rel=1e-4)
