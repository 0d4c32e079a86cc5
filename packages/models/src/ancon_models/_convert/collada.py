"""Steers a DAE file around Assimp's faults."""

import re
from collections.abc import Callable

_BARE_SKIN = re.compile(rb"<skin\s[^>]*>(?=\s*<source)")
_IDENTITY = rb"<bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
_MORPH = re.compile(
    rb'<controller\s[^>]*?\bid="([^"]*)"[^>]*>\s*<morph\s[^>]*?source="([^"]*)".*?</controller>', re.DOTALL
)


def mended(data: bytes, warn: Callable[[str], None]) -> bytes:
    data = _BARE_SKIN.sub(rb"\g<0>" + _IDENTITY, data)  # Assimp takes a missing bind shape for zeros.
    if b"BEZIER" in data:
        warn("its curved keys are joined by straight lines. Bake the animation before export.")
    for morph, mesh in _MORPH.findall(data):  # On these, 5.2 loses the whole mesh and 6.0 refuses the file.
        warn("its blend shapes are left out, as Assimp cannot read them from DAE. Export it as glTF or FBX.")
        use = rb'<instance_controller(\s[^>]*?url="#%s"[^>]*?(?:/>|>.*?</instance_controller>))' % re.escape(morph)
        data = re.sub(
            use, lambda found: found[0].replace(b"instance_controller", b"instance_geometry"), data, flags=re.DOTALL
        )
        data = data.replace(b'"#%s"' % morph, b'"%s"' % mesh)
    return _MORPH.sub(b"", data)
