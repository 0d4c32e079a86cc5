"""Lists, labels and canvases in the world."""

from ancon_ui import Button, Canvas, Column, Image, RectTransform, ScrollView, Text
from cases import RENDER, case, grid, stage

UI = (*RENDER, "ui")


def button_list(app, count):
    """Returns the entity of the list, which scrolls."""
    canvas = app.world.spawn(Canvas.overlay())
    panel = app.world.spawn(RectTransform.center(size=(300, 170)), Column(), ScrollView("vertical"), parent=canvas)
    for number in range(count):
        app.world.spawn(RectTransform(), Button(f"Item {number}"), parent=panel)
    return panel


def labels(app, count, text):
    canvas = app.world.spawn(Canvas.overlay())
    corners = [(number % 20 * 15, -number // 20 * 15) for number in range(count)]
    return [app.world.spawn(RectTransform.top_left(at, (100, 30)), Text(text), parent=canvas) for at in corners]


@case(200, UI)
def ui_still(app, count):
    """A list of buttons stands still."""
    button_list(app, count)


@case(200, UI)
def ui_scroll(app, count):
    """A list of buttons scrolls."""
    view = button_list(app, count)[ScrollView]

    def frame():
        view.offset = app.time.frame * 3

    return frame


@case(200, UI)
def ui_hover(app, count):
    """The cursor moves over a list of buttons."""
    button_list(app, count)
    return lambda: app.input.move_cursor(160, 10 + app.time.frame * 7 % 160)


@case(200, UI)
def ui_append(app, count):
    """A list gains a line."""
    panel = button_list(app, count)
    return lambda: app.world.spawn(RectTransform(), Text("line"), parent=panel)


@case(200, UI)
def ui_toggle_other(app, count):
    """A tip comes and goes beside a list."""
    canvas = button_list(app, count).parent
    tip = app.world.spawn(RectTransform.top_left((0, 0), (50, 20)), Text("tip"), parent=canvas)

    def frame():
        tip.active = not tip.active

    return frame


@case(20, UI)
def ui_texts(app, count):
    """Every label changes."""
    texts = [label[Text] for label in labels(app, count, "0")]

    def frame():
        for number, text in enumerate(texts):
            text.text = f"HP {app.time.frame * 7 + number * 1000}"

    return frame


@case(20, UI)
def ui_words(app, count):
    """Every label gets other letters, and no text comes twice."""
    texts = [label[Text] for label in labels(app, count, "0")]
    letters = str.maketrans("0123456789", "aeioulmnrt")

    def frame():
        for number, text in enumerate(texts):
            text.text = f"HP {app.time.frame * 7 + number * 1000}".translate(letters)

    return frame


@case(20, UI)
def ui_states(app, count):
    """Every label goes on to the next of a few texts."""
    texts = [label[Text] for label in labels(app, count, "0")]
    states = "Idle", "Walking", "On guard", "Attacking", "Stunned", "Running away", "Asleep"

    def frame():
        for number, text in enumerate(texts):
            text.text = states[(app.time.frame + number) % len(states)]

    return frame


@case(20, UI)
def ui_moving(app, count):
    """Every label moves."""
    rects = [label[RectTransform] for label in labels(app, count, "name")]

    def frame():
        for number, rect in enumerate(rects):
            rect.position = (number + app.time.frame, -20)

    return frame


@case(20, UI)
def ui_worldbars(app, count):
    """Bars in the world, each a canvas."""
    stage(app, count)
    for spot in grid(count):
        canvas = app.world.spawn(Canvas.world_space((1000, 200)), position=spot)
        app.world.spawn(RectTransform.fullscreen(), Image(color="#ff0000"), parent=canvas)


@case(2000, UI)
def ui_log_text(app, count):
    """A text of so many letters gains one."""
    log = Text("you hit the orc now\n" * (count // 20))
    app.world.spawn(RectTransform.top_left((0, 0), (300, None)), log, parent=app.world.spawn(Canvas.overlay()))

    def frame():
        log.text += "x"

    return frame
