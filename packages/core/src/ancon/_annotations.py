"""Reading signatures and annotations. From Python 3.14, those may name what is not defined, with no quotes."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

if sys.version_info >= (3, 14):
    from annotationlib import Format

    _FOR_SIGNATURES, _FOR_ANNOTATIONS = {"annotation_format": Format.FORWARDREF}, {"format": Format.FORWARDREF}
else:
    _FOR_SIGNATURES: dict[str, Any] = {}
    _FOR_ANNOTATIONS: dict[str, Any] = {}


def signature_of(function: Callable[..., object], *, follow_wrapped: bool = True) -> inspect.Signature:
    """For plugins: like `inspect.signature`, but an annotation that refers to an undefined name does not raise."""
    return inspect.signature(function, follow_wrapped=follow_wrapped, **_FOR_SIGNATURES)


def annotations_of(owner: Any) -> dict[str, Any]:
    """For plugins: a class's or function's own annotations. An undefined name becomes a `ForwardRef`."""
    return inspect.get_annotations(owner, **_FOR_ANNOTATIONS)
