"""What holds for every package's public names, so that a new one cannot slip."""

import importlib
import inspect
import pkgutil
from pathlib import Path

import pytest

from ancon import AnconError, Component

NAMES = sorted(path.parent.name for path in Path(__file__).parents[1].glob("packages/*/src/*/__init__.py"))
PUBLIC_MODULES = {
    "ancon_render": {"conformance", "device", "window"},
    "ancon_physics": {"articulation", "conformance", "solver"},
    "ancon_robots": {"vector"},
    "ancon_ui": {"gui"},
}


def exported(base):
    packages = map(importlib.import_module, NAMES)
    values = (getattr(package, name) for package in packages for name in package.__all__)
    return [value for value in values if inspect.isclass(value) and issubclass(value, base)]


@pytest.mark.parametrize("name", NAMES)
def test_a_private_module_says_so(name):
    modules = {each.name for each in pkgutil.iter_modules(importlib.import_module(name).__path__)}
    assert {module for module in modules if module[0] != "_"} == PUBLIC_MODULES.get(name, set())


def test_every_error_is_an_ancon_error_and_a_built_in_one():
    errors = [error for error in exported(Exception) if error is not AnconError]
    assert len(errors) > 10
    for error in errors:
        built_in = {base for base in error.__mro__ if base.__module__ == "builtins"} - set(Exception.__mro__)
        assert issubclass(error, AnconError), error
        assert built_in, error


def test_a_misspelt_attribute_of_any_built_in_component_raises():
    components = exported(Component)
    assert len(components) > 30
    assert [kind.__name__ for kind in components if kind.__dictoffset__] == []
