"""Actions and axes as JSON values."""

from typing import Any

from ancon import Input
from ancon_save._errors import within
from ancon_save._files.document import fields


def note(input: Input) -> dict[str, Any]:
    return {
        "actions": {name: list(controls) for name, controls in input.actions.items()},
        "axes": {name: {"positive": list(up), "negative": list(down)} for name, (up, down) in input.axes.items()},
    }


def apply(input: Input, content: dict[str, Any]) -> None:
    fields(content, "The file", {"actions": dict, "axes": dict})
    for target in (Input(), input):  # Apply to a scratch Input first, so that an error changes nothing.
        for name, controls in content.get("actions", {}).items():
            with within(f"In the action {name!r}"):
                target.bind_action(name, *(controls if isinstance(controls, list) else [controls]))
        for name, sides in content.get("axes", {}).items():
            with within(f"In the axis {name!r}"):
                target.bind_axis(name, **fields(sides, "It", {"positive": list | str, "negative": list | str}))
