"""The objects of an FBX file, their properties and the connections between them."""

from typing import Any

import numpy as np

from ancon import AnyArray, AssetError
from ancon_models._convert.fbx.records import Record, parse

# By the file's TimeMode. 14 is a custom rate.
_FRAME_RATES = (30, 120, 100, 60, 50, 48, 30, 30, 29.97, 29.97, 25, 24, 1000, 23.976, 0, 96, 72, 59.94, 119.88)
_OLDEST = 7000
_TICKS, _NEWER_TICKS = 46_186_158_000, 141_120_000  # A second, in the file's unit of time.


def _properties(record: Record) -> dict[str, list[Any]]:
    return {line.values[0]: line.values[4:] for line in record.child("Properties70").children if line.values[4:]}


class Item:
    """One object. `kind` is such as "Deformer", and `role` such as "Skin"."""

    def __init__(self, record: Record, defaults: dict[str, list[Any]]) -> None:
        _, label, role = (*record.values, "", "", "")[:3]
        self.record, self.kind, self.role = record, record.kind, role
        self.label, self.name = str(label), str(label).partition("::")[2]
        self.inputs: list[tuple[Item, str]] = []
        """What is connected to it, and to which of its properties, if to one."""
        self.own = _properties(record)
        self.properties = defaults | self.own

    def number(self, name: str, default: float) -> float:
        value = self.properties.get(name, [default])[0]  # An artist's own property may share the name, and be text.
        return float(value) if isinstance(value, int | float) else default

    def vector(self, name: str, default: float = 0) -> AnyArray:
        return np.array(self.properties.get(name, [default] * 3)[:3], np.float64)

    def linked(self, kind: str, role: str | None = None) -> list["Item"]:
        return [item for item, to in self.inputs if item.kind == kind and role in (None, item.role) and not to]


def _check(top: Record, header: Record) -> None:
    version = (*header.child("FBXVersion").values, _OLDEST)[0]
    if version < _OLDEST:
        raise AssetError(f"it is in an old format, FBX {version}. Export it again, as FBX 2011 or later.")
    if not {"Objects", "Connections"} <= {record.kind for record in top.children}:
        raise AssetError("it is cut short, or is not an FBX 7 file. Export it again.")


class Document:
    def __init__(self, data: bytes) -> None:
        top = parse(data)
        header = top.child("FBXHeaderExtension")
        _check(top, header)
        origin = _properties(header.child("SceneInfo")).get("Original|ApplicationName", [""])[0]
        self.application = f"{origin} {header.text('Creator')}".lower()
        """Names the tool that wrote it."""
        self.ticks = _TICKS if header.child("OtherFlags").text("TCDefinition") in ("", "127") else _NEWER_TICKS
        defaults = {
            kind.values[0]: _properties(kind.child("PropertyTemplate"))
            for kind in top.child("Definitions").children
            if kind.kind == "ObjectType" and kind.values
        }
        self.root, self.settings = Item(Record("Model"), {}), Item(top.child("GlobalSettings"), {})
        objects = [record for record in top.child("Objects").children if record.values]
        items = {0: self.root} | {record.values[0]: Item(record, defaults.get(record.kind, {})) for record in objects}
        for connection in top.child("Connections").children:
            _, source, destination, to = (*connection.values, "")[:4]
            if source in items and destination in items:
                items[destination].inputs.append((items[source], to))
        self.items = list(items.values())
        self.takes = [item for item in items.values() if item.kind == "AnimationStack"]

    @property
    def frame_rate(self) -> float:
        mode = int(self.settings.number("TimeMode", 0))
        rate = (_FRAME_RATES[mode] if 0 <= mode < len(_FRAME_RATES) else 0) or self.settings.number(
            "CustomFrameRate", 0
        )
        return rate if rate > 0 else 30

    @property
    def to_engine(self) -> AnyArray:
        """(4, 4): from the file's units and axes to metres, with Y up."""
        matrix = np.diag([0.0, 0, 0, 1])
        for row, name in enumerate(("CoordAxis", "UpAxis", "FrontAxis")):
            matrix[row, int(self.settings.number(name, row)) % 3] = np.sign(self.settings.number(f"{name}Sign", 1))
        if not np.linalg.det(matrix):
            matrix = np.eye(4)
        matrix[:3] *= (abs(self.settings.number("UnitScaleFactor", 1)) or 1) / 100
        return matrix
