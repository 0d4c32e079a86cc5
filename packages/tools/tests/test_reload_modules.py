"""Swapping the top level of a file, and files that fail."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import euler
from ancon_tools._reload.reloader import Reloader

CLEAN = "ancon: Reloaded game.py.\n"
COUNTER = """
    @dataclass
    class Counter(Behaviour):
        count: int = 0

        def update(self, dt):
            self.count += 1
"""

# The top level


def test_constants_change_and_state_stays(game):
    module = game.start("""
        SPEED, score = 1, 0
        DOUBLE = SPEED * 2
        lives = SPEED + 2
        AIM = vec3(0, SPEED, 0)
        seen = []
        def go(speed=SPEED): return speed
        class Car:
            top = DOUBLE
        TOP = Car.top + 1
    """)
    module.score, module.lives = 50, 1
    module.seen.append(1)
    said = game.edit("= 1, 0", "= 5, 0")
    assert (module.DOUBLE, module.AIM.y, module.go(), module.Car.top, module.TOP) == (10, 5, 5, 10, 11)
    assert (module.score, module.lives, module.seen) == (50, 1, [1])
    assert said == CLEAN + "  game.py:4: This statement ran with the old SPEED. Restart to run it again.\n"


def test_a_constant_follows_its_copies_through_other_modules(game):
    module = game.start(
        "import pack.tuning\nfrom pack.car import *\nfrom pack.tuning import SPEED as V\n"
        "SUM = pack.tuning.SPEED + TOP\n",
        **{"pack/tuning": "SPEED = 1\n", "pack/car": "from .tuning import SPEED\nTOP = SPEED * 10\n"},
    )
    assert game.edit("SPEED = 1", "SPEED = 2", name="pack/tuning") == "ancon: Reloaded tuning.py.\n"
    assert (module.V, module.SPEED, module.TOP, module.SUM) == (2, 2, 20, 22)


def test_values_that_are_built_change_but_parts_of_the_game_are_not_built_again(game):
    module = game.start("""
        import numpy as np
        @dataclass
        class Tuning:
            grip: int
        TUNING, TURN, STEPS = Tuning(10), euler(yaw=10), np.arange(10)
        WORDS = [word.upper() for word in "a10 b".split()]
        app = App("10", plugins=[], headless=True)
        hero = app.world.spawn("Hero10")
    """)
    with module.app as app:
        said = game.edit("10", "20")
        assert (module.TUNING.grip, len(module.STEPS), module.WORDS) == (20, 20, ["A20", "B"])
        assert euler(yaw=20) == module.TURN
        assert (module.app, app.world.find_all(), said.count("Restart")) == (app, [module.hero], 2)


def test_statements_with_side_effects_never_run_again(game):
    module = game.start("""
        calls = []
        def act(n):
            calls.append(n)
            return n
        act(1)
        kept = act(2)
        for n in (3,): calls.append(n)
    """)
    said = game.edit("act(1)", "first = act(1)", "act(2)", "act(20)", "(3,)", "(30,)")
    assert (module.calls, module.kept) == ([1, 2, 3], 2)
    assert all(f"game.py:{line}: This statement may have side effects" in said for line in (6, 7, 8))


def test_new_imports_and_new_names_arrive(game):
    module = game.start("def value(): return 0\n")
    game.write("extra", "def table(): return [4]\n")
    new = """
        import math, random
        from extra import table
        try:
            import no_such_module
        except ImportError:
            no_such_module = None
        if __name__ == "__main__":
            never = 1 / 0
        DICE, TABLE = random.Random(1), table()
        def value(): return math.sqrt(TABLE[0]) + table()[0] + DICE.randint(0, 0)
    """
    assert game.saved(game.write("game", new)) == CLEAN
    assert (module.value(), module.no_such_module) == (6, None)
    game.edit("[4]", "[5]", name="extra")
    assert module.value() == 7


def test_changes_to_what_has_already_run_are_reported(game):
    module = game.start("""
        COINS = 3
        class Player(Behaviour):
            def awake(self): self.hp = 1
        def scatter(): return COINS
        def build(): scatter()
        build()
        print(end="")
    """)
    game.spawn(module.Player())
    assert "game.py:4: Live instances are past Player.awake(). Restart" in game.edit("hp = 1", "hp = 2")
    assert "game.py:5: scatter() was called with the old COINS" in game.edit("= 3", "= 4")
    assert "game.py:5: scatter() was called when the game started" in game.edit("return COINS", "return 1")
    assert "game.py:8: A removed statement has run" in game.edit('print(end="")', "")


def test_a_coroutine_finishes_in_its_old_code_and_that_is_reported(game):
    module = game.start("def count():\n    while True: yield 1\n")
    assert game.edit("yield 1", "yield 2") == CLEAN
    next(begun := module.count())
    assert "game.py:2: A call of count() is under way" in game.edit("yield 2", "yield 3")
    assert (next(begun), next(module.count())) == (2, 3)


# Errors


@pytest.mark.parametrize(
    ("bad", "line", "words"),
    [
        ("def broken(:", 9, "SyntaxError"),
        ("return 1", 9, "SyntaxError"),
        ("X = 1 / 0", 9, "ZeroDivisionError"),
        ("import no_such_module", 9, "ModuleNotFoundError"),
        ("class New(Missing): pass", 9, "NameError"),
        ("    @missing\n    def method(self): pass", 9, "NameError"),
        ("    late: int", None, "non-default argument"),
        ("    def late_update(self): pass", None, "late_update has the wrong parameters"),
    ],
)
def test_a_file_that_fails_swaps_nothing_until_it_is_fixed(game, bad, line, words):
    module = game.start("STEP = 1\n" + textwrap.dedent(COUNTER).lstrip())
    counter, members = game.spawn(module.Counter()), dict(vars(module.Counter))
    said = game.edit("STEP = 1", "STEP = 5", "= 0\n", "= 0; new: int = 1\n", "+= 1\n", f"+= STEP * 2\n{bad}\n")
    assert "game.py was not reloaded" in said
    assert words in said
    assert line is None or f'File "game.py", line {line}' in said
    assert "ancon_tools" not in said
    game.app.step()
    assert (module.STEP, vars(counter), vars(module.Counter)) == (1, {"count": 2}, members)
    assert game.edit(bad, "") == CLEAN
    game.app.step()
    assert (counter.count, counter.new) == (12, 1)


def test_an_error_in_every_frame_is_shown_once_at_its_line_while_the_rest_goes_on(game):
    module = game.start(COUNTER + "    class Other(Counter):\n        def update(self, dt): self.count -= 1\n")
    counters = [game.spawn(module.Counter()) for _ in range(3)]
    other = game.spawn(module.Other())
    game.edit("self.count += 1", "{}[self.app.time.frame]")
    game.edit("@dataclass", "# Two lines\n# more.\n@dataclass")
    game.edit("# more.", "(\n")  # What is on disk is not what runs.
    for _ in range(3):
        game.app.step()
    said = game.said()
    assert said.count("KeyError") == 1
    assert 'last):\n  File "game.py", line 9, in update\n    {}[self.app.time.frame]' in said
    assert "Raised in Counter.update on the entity 'Thing'" in said
    game.edit("(\n", "", "{}[self.app.time.frame]", "self.count = 99")
    game.app.step()
    assert ([counter.count for counter in counters], other.count, game.said()) == ([99] * 3, -5, "")


def test_files_that_need_each_other_may_be_saved_in_any_order(game):
    module = game.start("import tuning\n", tuning="")
    assert "ImportError" in game.edit("import tuning", "from tuning import SPEED")
    assert game.saved(game.write("tuning", "SPEED = 3\n")) == "ancon: Reloaded tuning.py.\n" + CLEAN
    assert module.SPEED == 3


def test_two_apps_share_one_swap(game, make_app):
    module = game.start(COUNTER)
    second = Reloader(other := make_app(plugins=[]))
    counter = other.world.spawn(module.Counter())[module.Counter]
    other.step()
    game.edit("def update", "def late_update", "+= 1", "+= 10")
    second.reload([game.folder / "game.py"])
    other.step()
    assert (counter.count, game.said()) == (11, "")


@st.composite
def programs(draw):
    number = st.integers(1, 3)
    body = st.sampled_from(["K", "L", "2", "x", "super().base()", "helper()", "self.size", "(lambda: x + K)()"])
    decorator = st.sampled_from(["", "", "    @doubled\n"])
    methods = "".join(
        f"{draw(decorator)}    def {name}(self, x={draw(st.sampled_from(['1', 'K']))}): return {draw(body)}\n"
        for name in draw(st.permutations("abc"))[: draw(number)]
    )
    return (
        "#\n" * draw(number)
        + f"K = {draw(number)}\nL = K * {draw(number)}\ndef helper(): return L + {draw(number)}\n"
        + f"def doubled(f): return lambda *args: f(*args) * {draw(number)}\n"
        + f"class Base:\n    def base(self): return {draw(number)}\n"
        + f"@dataclass\nclass Thing(Base):\n    size: int = {draw(st.sampled_from(['7', 'L']))}\n{methods}"
    )


def test_after_any_edits_a_live_object_acts_as_one_of_a_fresh_start(game):
    thing = game.start("class Base: pass\n@dataclass\nclass Thing(Base): pass\n").Thing()

    @given(programs())
    @settings(max_examples=40)
    def edit(text):
        assert game.saved(game.write("game", text)) in (CLEAN, "")
        fresh = {"__name__": "builtins"}
        exec(game.HEAD + text, fresh)
        answers = [[getattr(each, name, lambda: None)() for name in "abc"] for each in (thing, fresh["Thing"]())]
        assert answers[0] == answers[1]

    edit()
