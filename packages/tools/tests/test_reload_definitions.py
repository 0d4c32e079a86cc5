"""Swapping functions and classes. Each test edits a small game, and asks the live objects what they now do."""

import sys
import textwrap

import pytest

from ancon import ComponentError, StateError, annotations_of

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


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Until then, Python itself refuses such annotations.")
def test_annotations_may_name_what_is_not_defined(game):
    module = game.start(COUNTER.replace("dt)", "dt: Absent)").replace("= 0", "= 0\n        rival: Absent = None"))
    counter = game.spawn(module.Counter())
    assert "was not reloaded" in game.edit("count: int = 0", "count: int = 0\n    late: Absent")
    assert list(annotations_of(module.Counter)) == ["count", "rival"]
    assert game.edit("late: Absent", "late: Absent = 7", "dt: Absent)", "dt: Absent, step: Absent = 1)") == CLEAN
    game.app.step()
    assert (counter.count, counter.late) == (2, 7)


def test_callbacks_come_and_go(game):
    counter = game.spawn(game.start(COUNTER).Counter())
    assert game.edit("def update(self, dt)", "def on_gui(self)", "+= 1", "+= 10") == CLEAN
    game.app.step(render=False)
    game.app.step()
    assert counter.count == 11
    game.edit("def on_gui", "def helper")
    game.app.step()
    assert (counter.count, hasattr(counter, "helper"), game.said()) == (11, True, "")


def test_an_engine_hook_and_its_override_both_change(game):
    module = game.start("""
        class Base(Component):
            @engine_hook
            def on_enable(self):
                self.seen = ["hook"]

        class Mine(Base):
            def on_enable(self):
                self.seen.append("mine")
    """)
    mine = game.spawn(module.Mine())
    assert game.edit('"hook"', '"new hook"', '"mine"', '"new mine"') == CLEAN
    mine.enabled, mine.enabled = False, True
    assert mine.seen == ["new hook", "new mine"]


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


def test_a_new_field_outlasts_a_rollback_to_before_it(game):
    counter = game.spawn(game.start(COUNTER).Counter())
    mark = game.app.world.mark()
    game.edit("count: int = 0", "count: int = 0\n    seen: list = field(default_factory=list)")
    game.app.world.rewind(mark)
    assert counter.seen == []
