import sys
from dataclasses import dataclass

import pytest

from ancon import App, ArgumentError, Plugin, PluginError, hookimpl, hookspec


@pytest.fixture
def plugin(log):
    def make(name, *, setup=None, shutdown=None, **members):
        def hook(label, action):
            @hookimpl
            def method(self, app):
                log.append(label + name)
                if action:
                    action(app)

            return method

        hooks = {"ancon_setup": hook("+", setup), "ancon_shutdown": hook("-", shutdown)}
        return type("Made", (Plugin,), {"name": name, "api": 1, **hooks, **members})()

    return make


def test_order_follows_requires_and_after_with_ties_by_name_and_shutdown_in_reverse(plugin, log):
    App(plugins=[plugin("d"), plugin("c"), plugin("a", requires=("c",)), plugin("b", after=("d", "absent"))]).close()
    assert "".join(log) == "+c+a+d+b-b-d-a-c"


def test_after_knows_a_plugin_by_a_former_name_and_by_no_other(plugin):
    def order(*plugins):
        return " ".join(App(plugins=[plugin("a", after=("z-old",)), *plugins]).plugins)

    assert order(plugin("z")) == "a z"
    assert order(plugin("z", former_names=("z-old",))) == "z a"
    assert order(plugin("zz", former_names=("z-old",)), plugin("z-old")) == "z-old a zz"
    assert order(plugin("z", former_names=("z-old",), after=("z-old",))) == "z a"


def test_what_is_required_is_added_and_nothing_else_is_imported(install):
    install("wind", "requires = ('air',)\nafter = ('rain',)"), install("air"), install("rain")
    first, second = App(plugins=["wind"]), App(plugins=["wind"])
    assert (list(first.plugins), "made_rain" in sys.modules) == (["air", "wind"], False)
    assert first.plugins["wind"] is not second.plugins["wind"]


def test_what_a_plugin_provides_stands_for_its_name(install, plugin, script):
    install("broken", source="1 / 0"), install("gl", "provides = ('renderer',)")
    install("metal", "provides = ('renderer',)"), install("hud", "requires = ('renderer',)")
    assert list(App(plugins=["renderer"]).plugins) == ["gl"]
    assert list(App(plugins=["renderer", "hud", "metal"]).plugins) == ["metal", "hud"]
    assert list(App(plugins=[plugin("a", after=("renderer",)), "metal"]).plugins) == ["metal", "a"]
    assert App(plugins=["metal"]).world.spawn(script(plugin="renderer")).alive
    with pytest.raises(PluginError, match="needs the plugin 'sound'"):
        App(plugins=["sound"])


def test_with_no_list_all_that_are_installed_load(install, game):
    install("wind"), install("air")
    (game / "pyproject.toml").write_text("[project]\nname = 'game'\n")
    assert list(App().plugins) == ["air", "wind"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_nearest_pyproject_above_the_game_decides(install, game, encoding):
    install("wind"), install("air")
    (game.parent / "pyproject.toml").write_bytes("# Café\r\n[tool.ancon]\r\nplugins = ['wind']\r\n".encode(encoding))
    assert (list(App().plugins), list(App(plugins=[]).plugins)) == (["wind"], [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[tool.ancon", "cannot be read"),
        ("[tool.ancon]\nplugins = 'wind'", "must be a list of names"),
        ("[tool.ancon]\nplugin = ['wind']", "Did you mean 'plugins'"),
        ("[tool]\nancon = ['wind']", "must be a table"),
    ],
)
def test_a_mistake_in_pyproject_is_named(game, text, words):
    (game / "pyproject.toml").write_text(text)
    with pytest.raises(PluginError, match=words) as caught:
        App()
    assert str(game / "pyproject.toml") in str(caught.value)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("requires = ('aire',)", "'wind' needs the plugin 'aire', which is not installed.*Did you mean 'air'"),
        ("requires = ('air',)", "'air' waits for 'wind' waits for 'air'"),
        ("requires = 'air'", r"Write \('air',\)"),
        ("api = 2", "'wind' was written for plugin API 2, and ancon-core has API 1. Upgrade ancon-core"),
        ("api = None", "Give it api = 1"),
        ("name = 'gale'", "made_wind 2.5 publishes the plugin 'gale' as 'wind'"),
        ("import absent_module", "from made_wind 2.5 cannot be loaded.*absent_module"),
        ("def ancon_setup(self, app): pass", "Mark it with @hookimpl"),
        ("@hookimpl\ndef ancon_set_up(self, app): pass", "Did you mean 'ancon_setup'"),
        ("@hookimpl\ndef ancon_setup(self, engine): pass", "'wind' has a hook with the wrong arguments"),
    ],
)
def test_a_faulty_plugin_is_explained(install, body, words):
    install("wind", body), install("air", "after = ('wind',)")
    with pytest.raises(PluginError, match=words):
        App(plugins=["wind"])


def test_two_plugins_of_one_name_are_refused(install, plugin):
    install("wind"), install("wind", package="rival")
    with pytest.raises(PluginError, match=r"rival 2\.5"):
        App(plugins=["wind"])
    with pytest.raises(PluginError, match="named 'a'"):
        App(plugins=[plugin("a"), plugin("a")])


def test_a_failed_setup_destroys_the_world_and_shuts_down_those_before_it(plugin, probe, log, fail):
    first = plugin("a", setup=lambda app: app.world.spawn(probe("p", plain=True)))
    with pytest.raises(ZeroDivisionError, match="ancon_setup of the plugin 'b'"):
        App(plugins=[first, plugin("b", setup=fail), plugin("c")])
    assert log == ["+a", "p.on_attach", "p.on_enable", "+b", "p.on_disable", "p.on_detach", "-a"]


def test_a_failed_shutdown_stops_no_other_and_is_not_repeated(plugin, log, fail):
    app = App(plugins=[plugin("a"), plugin("b", shutdown=fail)])
    with pytest.raises(ZeroDivisionError):
        app.close()
    app.close()
    assert log == ["+a", "+b", "-b", "-a"]


def test_a_plugin_offers_hooks_that_answer_in_plugin_order(plugin):
    class Specs:
        @hookspec
        def wind_gusts(self, height): ...

    def answers(name):
        return plugin(name, wind_gusts=hookimpl(optionalhook=True)(lambda self, height: (name, height)))

    app = App(plugins=[answers("b"), answers("a"), plugin("wind", hookspecs=(Specs,))])
    assert app.hooks.wind_gusts(height=3) == [("a", 3), ("b", 3)]
    assert list(App(plugins=[answers("a")]).plugins) == ["a"]


def test_settings_are_the_users_or_else_the_defaults():
    @dataclass
    class Wind:
        speed: int = 1

    assert (App(plugins=[], settings=[Wind(5)]).settings(Wind), App(plugins=[]).settings(Wind)) == (Wind(5), Wind(1))
    for settings, words in ((Wind(), "must be a list"), ([Wind], "is a class"), ([Wind(), Wind()], "two of Wind")):
        with pytest.raises(ArgumentError, match=words):
            App(plugins=[], settings=settings)
    with pytest.raises(ArgumentError, match=r"plugins=\['wind'\]"):
        App(plugins="wind")
