"""Options whose defaults the other tests leave alone."""

import pytest

from ancon import Key
from ancon_ui import Button, Column, Image, RectTransform, Row


@pytest.mark.parametrize(("justify", "start"), [("start", 0), ("center", 25), ("end", 50)])
@pytest.mark.parametrize(("axis", "kind"), [(0, Row), (1, Column)])
def test_justify_places_the_room_that_is_left(desk, axis, kind, justify, start):
    group = desk.add(kind(spacing=10, justify=justify), RectTransform.top_left(size=(100, 100)))
    boxes = [desk.add(Image(), size=(20, 20), parent=group.entity) for _ in range(2)]
    assert [desk.box(box)[axis] for box in boxes] == [start, start + 30]


def test_blur_gives_the_keys_back_to_the_game(desk):
    clicks = []
    button = desk.add(Button("Go", on_click=lambda: clicks.append(1)))
    button.focus()
    assert (desk.tap(Key.SPACE), clicks) == (False, [1])
    button.blur()
    assert (desk.tap(Key.SPACE), clicks, button.focused) == (True, [1], False)
