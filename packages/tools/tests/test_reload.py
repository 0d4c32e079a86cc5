"""Swapping code. Each test writes a small game, edits it, and asks the live objects what they now do."""

import importlib
import sys
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import ComponentError, StateError, euler
from ancon_tools._reload.reloader import Reloader

HEAD = "import functools; from dataclasses import dataclass, field; from ancon import *\n"


class Game:
    def __init__(self, folder, app, capsys):
        self.folder, self.app, self._capsys = folder, app, capsys

    def start(self, main, **others):
        for name, text in {"game": main, **others}.items():
            self.write(name, text)
        importlib.invalidate_caches()
        module = importlib.import_module("game")
        self.reloader = Reloader(self.app)
        return module

    def write(self, name, text):
        path = self.folder / f"{name}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(HEAD + textwrap.dedent(text).lstrip("\n"))
        return path

    def edit(self, *changes, name="game"):
        """Replace each old text with the new one after it, and return what the programmer is told."""
        path = self.folder / f"{name}.py"
        text = path.read_text()
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        path.write_text(text)
        return self.saved(path)

    def saved(self, *paths):
        self.reloader.reload(list(paths))
        return self.said()

    def said(self):
        return self._capsys.readouterr().err.replace(f"{self.folder}/", "")

    def spawn(self, behaviour):
        self.app.world.spawn("Thing", behaviour)
        self.app.step()
        return behaviour


@pytest.fixture
def game(tmp_path, make_app, monkeypatch, capsys):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield Game(tmp_path, make_app(plugins=[]), capsys)
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__file__", None) or getattr(module, "__path__", "")):
            del sys.modules[name]


CLEAN = "ancon: Reloaded game.py.\n"
COUNTER = """
    @dataclass
    class Counter(Behaviour):
        count: int = 0

        def update(self, dt):
            self.count += 1
"""

# Functions and methods


def test_a_method_changes_and_its_instance_keeps_its_state(game):
    counter = game.spawn(game.start(COUNTER).Counter(40))
    assert game.edit("+= 1", "+= 100") == CLEAN
    game.app.step()
    assert counter.count == 141


def test_callbacks_come_and_go(game):
    counter = game.spawn(game.start(COUNTER).Counter())
    assert game.edit("def update(self, dt)", "def on_gui(self)", "+= 1", "+= 10") == CLEAN
    game.app.step(render=False)
    game.app.step()
    assert counter.count == 11
    game.edit("def on_gui", "def helper")
    game.app.step()
    assert (counter.count, hasattr(counter, "helper"), game.said()) == (11, True, "")


def test_a_behaviour_with_no_callback_gains_its_first(game):
    idle = game.spawn(game.start("class Idle(Behaviour):\n    count = 0\n").Idle())
    game.edit("count = 0", "count = 0\n    def update(self, dt): self.count += 1")
    game.app.step()
    assert idle.count == 1


def test_every_kind_of_member_changes(game):
    module = game.start("""
        class Box:
            __hidden = 100
            @property
            def size(self): return 100
            @staticmethod
            def static(): return 100
            @classmethod
            def made(cls): return 100
            def __secret(self): return 100
            def __len__(self): return self.__secret() + self.__hidden
            class Lid:
                def open(self): return 100
    """)
    box, lid = module.Box(), module.Box.Lid()
    assert game.edit("100", "7") == CLEAN
    assert (box.size, box.static(), box.made(), len(box), lid.open()) == (7, 7, 7, 14, 7)
    setter = "@size.setter\n    def size(self, value): self.__hidden = value\n    @staticmethod"
    assert game.edit("@staticmethod", setter, "def open", "def shut") == CLEAN
    box.size = 1
    assert (box.size, len(box), lid.shut.__qualname__, hasattr(lid, "open")) == (7, 8, "Box.Lid.shut", False)


def test_super_may_come_and_go_even_in_a_method_that_was_handed_out(game):
    child = game.start("""
        class Base:
            def speak(self, word="a"): return word
        class Child(Base):
            def speak(self, word="b"): return word
    """).Child()
    handed = child.speak
    for old, new, expected in (
        ('"b"): return word', '"c"): return super().speak(word) + "!"', "c!"),
        ('"!"', '"?"', "c?"),
        ("super().speak(word)", "word * 2", "cc?"),
        ('"?"', '"."', "cc."),
    ):
        assert game.edit(old, new) == CLEAN
        assert (child.speak(), handed(), handed(word="c")) == (expected,) * 3


def test_decorators_do_not_run_again_for_a_new_body_or_new_defaults(game):
    module = game.start("""
        HANDLERS = []
        def register(function):
            HANDLERS.append(function)
            return function
        def doubled(function):
            def wrapper(*args): return function(*args) * 2
            return wrapper
        @register
        @doubled
        def value(x=1): return x + 1
        @functools.cache
        def slow(): return 5
    """)
    assert module.slow() == 5
    for old, new, expected in (("x + 1", "x + 2", 6), ("x=1", "x=2, y=3", 8), ("* 2", "* 3", 12), ("x + 2", "y", 9)):
        assert game.edit(old, new) == CLEAN
        assert [handler() for handler in module.HANDLERS] == [expected]
    game.edit("return 5", "return 6")
    assert module.slow() == 6


def test_a_decorator_is_added_and_taken_away(game):
    module = game.start("def negated(f): return lambda: -f()\ndef value(): return 1\n")
    handed = module.value
    for old, new, expected in (("def value", "@negated\ndef value", -1), ("n 1", "n 2", -2), ("@negated\n", "", 2)):
        assert game.edit(old, new) == CLEAN
        assert (module.value(), handed()) == (expected, expected)


def test_closures_and_lambdas_that_were_already_made_change(game):
    module = game.start("""
        def make(n):
            def inner(): return n + 1
            return inner, lambda: "a", lambda: "b"
    """)
    made = module.make(10)
    assert game.edit("n + 1", "n + 2", 'lambda: "a", lambda: "b"', 'lambda: "b", lambda: "c"') == CLEAN
    assert [function() for function in made] == [12, "c", "b"]
    assert "game.py:3: inner has other parameters or outer variables" in game.edit("n + 2", "2")
    assert made[0]() == 12


# Classes


def test_new_fields_reach_live_instances_and_subclasses_in_other_modules(game):
    module = game.start(
        "from base import Counter\n@dataclass\nclass Fast(Counter):\n    boost: list = field(default_factory=list)\n",
        base=COUNTER,
    )
    one, two = game.spawn(module.Counter()), game.spawn(module.Fast(5, [1]))
    fields = "count: int = 0\n    step: int = 3\n    seen: list = field(default_factory=list)"
    said = game.edit("count: int = 0", fields, "+= 1", "+= self.step; self.seen.append(1)", name="base")
    game.app.step()
    assert (one, two, said) == (module.Counter(5, 3, [1]), module.Fast(9, 3, [1], [1]), "ancon: Reloaded base.py.\n")
    assert repr(module.Fast(step=2)) == "Fast(count=0, step=2, seen=[], boost=[])"


@pytest.mark.parametrize("options", ["", "(frozen=True)", "(slots=True)", "(kw_only=True, order=True)"])
def test_a_new_default_reaches_the_instances_that_hold_the_old_one(game, options):
    module = game.start(f"SPEED = 1.5\n@dataclass{options}\nclass Car:\n    speed: float = SPEED\n    fuel: int = 9\n")
    plain, tuned = module.Car(), module.Car(speed=4.0, fuel=1)
    assert game.edit("1.5", "2.5") == game.edit("= 9", "= 8") == CLEAN
    assert (plain, tuned.speed, tuned.fuel) == (module.Car(speed=2.5, fuel=8), 4.0, 1)
    assert module.Car() == plain


def test_a_class_becomes_a_dataclass_and_takes_over_what_that_generates(game):
    module = game.start("import typing\nclass Car:\n    fuel: int = 1\n")
    car = module.Car()
    assert game.edit("class Car:", "@dataclass\nclass Car:\n    wheels: typing.ClassVar[int] = 4") == CLEAN
    assert (repr(car), car.wheels) == ("Car(fuel=1)", 4)
    own = "    def __repr__(self): return 'mine'\n    def __post_init__(self): self.fuel *= 2\n    fuel:"
    game.edit("    fuel:", own)
    assert (repr(car), module.Car(3).fuel) == ("mine", 6)
    assert game.edit(own, "    fuel:") == CLEAN
    assert repr(module.Car(3)) == "Car(fuel=3)"
    assert game.edit("fuel: int = 1", "@property\n    def fuel(self): return 9") == CLEAN
    assert (repr(car), car.fuel) == ("Car()", 9)


def test_classes_inside_blocks_and_functions_change_too(game):
    module = game.start("""
        with App(plugins=[], headless=True) as app:
            class Inside:
                def value(self): return 100
        def make():
            class Local:
                def value(self): return 100
            return Local()
        things = Inside(), make()
    """)
    assert game.edit("100", "7") == CLEAN
    assert [thing.value() for thing in module.things] == [7, 7]


def test_a_function_becomes_a_generator(game):
    module = game.start("def steps(): return [1]\n")
    assert (game.edit("return [1]", "yield 2"), list(module.steps())) == (CLEAN, [2])


def test_a_field_with_no_default_is_reported(game):
    game.spawn(game.start(COUNTER).Counter())
    assert "lack the field 'name'" in game.edit("count: int", "name: str\n    count: int")


def test_a_class_keeps_its_identity_its_state_and_its_one_registration(game):
    module = game.start("""
        KINDS = []
        class Base:
            def __init_subclass__(cls): KINDS.append(cls)
        class Loud:
            def speak(self): return "HA"
        def listed(cls):
            KINDS.append(cls)
            return cls
        @listed
        class Enemy(Base):
            alive = []
            damage = 1
    """)
    enemy = module.Enemy()
    module.Enemy.alive.append(enemy)
    assert game.edit("damage = 1", "damage = 2\nclass Boss(Enemy): pass", "Enemy(Base)", "Enemy(Base, Loud)") == CLEAN
    assert (enemy.alive, enemy.damage, enemy.speak()) == ([enemy], 2, "HA")
    assert [type(enemy), type(enemy), module.Boss] == module.KINDS


def test_the_engines_decorators_come_and_go(game):
    module = game.start(COUNTER + "            self.app.time.wall\n    class Fuel(Component): pass\n")
    game.spawn(module.Counter())
    errors = []
    game.app.on_error = errors.append
    assert game.edit("@dataclass", "@require(Behaviour)\n@deterministic\n@dataclass") == CLEAN
    game.app.step()
    assert game.edit("@require(Behaviour)\n@deterministic", "@require(Fuel)") == CLEAN
    game.app.step()
    assert [type(error) for error in errors] == [StateError]
    with pytest.raises(ComponentError, match="requires Fuel"):
        game.spawn(module.Counter())


def test_a_class_that_is_cut_and_pasted_back_is_the_same_class(game):
    module = game.start("score = 0\n" + textwrap.dedent(COUNTER))
    counter, module.score = game.spawn(module.Counter()), 7
    assert "Counter is gone, but its instances go on" in game.saved(game.write("game", ""))
    pasted = "score = 0\n\n" + textwrap.dedent(COUNTER).replace("+= 1", "+= 10")
    assert game.saved(game.write("game", pasted)) == CLEAN
    game.app.step()
    assert (counter, module.score) == (module.Counter(11), 7)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("import enum\nclass Mode(enum.Enum):\n    A = 1\n", "A = 1", "A = 1\n    B = 2"),
        ("import typing\nclass Pair(typing.NamedTuple):\n    a: int\n", "a: int", "a: int\n    b: int = 0"),
        ("@dataclass(slots=True)\nclass Tight:\n    a: int = 0\n", "a: int = 0", "a: int = 0\n    b: int = 0"),
        ("class Part(Component):\n    pass\n", "(Component)", "(Behaviour)"),
    ],
)
def test_what_python_cannot_change_asks_for_a_restart_and_swaps_nothing(game, text, old, new):
    module = game.start("def value(): return 1\n" + text)
    said = game.edit(old, new, "return 1", "return 2")
    assert "cannot change while the game runs. Restart" in said
    assert module.value() == 1
    assert (game.edit(new, old), module.value()) == (CLEAN, 2)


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
        exec(HEAD + text, fresh)
        answers = [[getattr(each, name, lambda: None)() for name in "abc"] for each in (thing, fresh["Thing"]())]
        assert answers[0] == answers[1]

    edit()
