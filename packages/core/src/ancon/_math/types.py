"""What the API accepts and returns, for type checkers."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from pyglm.glm import quat, vec2, vec3, vec4

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float32]]
"""A NumPy array of float32."""
Rows: TypeAlias = np.ndarray[Any, np.dtype[np.intp]]
"""A NumPy array of row numbers."""
AnyArray: TypeAlias = np.ndarray[Any, Any]
"""A NumPy array of any type."""
ArrayLike: TypeAlias = Sequence[Any] | AnyArray
"""An array, or nested lists that NumPy can make one of."""

Vec2Like: TypeAlias = vec2 | Sequence[float] | AnyArray
"""Any two numbers."""
Vec3Like: TypeAlias = vec3 | Sequence[float] | AnyArray
"""Any three numbers."""
Vec4Like: TypeAlias = vec4 | Sequence[float] | AnyArray
"""Any four numbers."""
QuatLike: TypeAlias = quat | Sequence[float] | AnyArray
"""A rotation: a `quat`, or four numbers in the order w, x, y, z."""
