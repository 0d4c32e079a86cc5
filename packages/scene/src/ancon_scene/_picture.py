"""An array of pixels that a notebook shows."""

import io
from typing import Any

import numpy as np

from ancon import AnyArray


class Picture(np.ndarray[Any, Any]):
    """What a capture is: an ordinary array, which Jupyter shows as an image. Arithmetic on it gives plain arrays."""

    def __array_wrap__(self, array: AnyArray, context: Any = None, return_scalar: bool = False, /) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)  # So that a pickle can be loaded without Ancon.

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def _repr_png_(self) -> bytes | None:
        if self.dtype != np.uint8 or self.shape[2:] not in ((3,), (4,)) or not self.size:
            return None  # It has been sliced into something else.
        from PIL import Image

        encoded = io.BytesIO()
        Image.fromarray(np.ascontiguousarray(self)).save(encoded, "PNG", compress_level=1)
        return encoded.getvalue()
