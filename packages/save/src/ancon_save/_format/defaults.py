"""The default values of built-in classes, in their JSON form.

Most saved values are defaults. A built-in class skips its checks when it is given the default objects themselves.
"""

from typing import Any

from ancon import freeze, signature_of
from ancon_save._format.numbers import VECTORS, singles


def defaults_of(cls: Any) -> dict[str, tuple[Any, Any]]:
    """For each parameter whose default is a float, a tuple of them or a frozen vector: its JSON value, and itself."""
    found: dict[str, tuple[Any, Any]] = {}
    for name, parameter in signature_of(cls.__init__).parameters.items():
        value = parameter.default
        if type(value) is float:
            found[name] = value, value
        elif type(value) is tuple and all(type(item) is float for item in value):
            found[name] = {"$tuple": list(value)}, value
        for kind, tag in VECTORS.items():
            if type(value) is type(freeze(kind())):
                found[name] = {tag: singles(value)}, value
    return found
