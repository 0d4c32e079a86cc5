from ancon import App
from ancon_scene import Draw
from ancon_ui import Canvas, RectTransform, Text


def test_the_same_ui_gives_the_same_geometry_in_every_app():
    def geometry():
        with App(headless=True, plugins=["ui"]) as app:
            canvas = app.world.spawn(Canvas.overlay())
            for row, letter in enumerate("abcdeghknopqsuvxyz"):
                app.world.spawn(RectTransform.top_left((0, -30 * row), (99, 30)), Text(letter), parent=canvas)
            app.step()
            return [overlay.material["Records"].data.tobytes() for overlay in app[Draw].overlays], canvas

    runs = [geometry() for _ in range(4)]
    assert runs[0][0]
    assert all(records == runs[0][0] for records, _ in runs)
