"""Tables whose row indices the engine assigns, so they only ever grow."""

from typing import Any

import numpy as np

from ancon import AnyArray, ColumnStore, column
from ancon_xpbd import _layout as layout


def blank(record: np.dtype[Any], **fields: object) -> AnyArray:
    """One record that is zero but for `fields`."""
    values = np.zeros(1, record)
    for name, value in fields.items():
        values[name] = value
    return values


def _body_column(real: str) -> Any:
    record, unturned = layout.body_record(real), (1, 0, 0, 0)
    return column(record, fill=blank(record, rotation=unturned, previous_rotation=unturned))


class Bodies(ColumnStore[None]):
    """The last row is `GROUND`."""

    records: AnyArray = _body_column("float64")


class SinglePrecisionBodies(Bodies):
    records: AnyArray = _body_column("float32")


class Joints(ColumnStore[None]):
    records: AnyArray = column(layout.JOINT, fill=blank(layout.JOINT, a=layout.GROUND, b=layout.GROUND))
