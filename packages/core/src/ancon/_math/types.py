"""What the API accepts and returns, for type checkers."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from pyglm.glm import quat, vec2, vec3, vec4

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float32]]
Rows: TypeAlias = np.ndarray[Any, np.dtype[np.intp]]
AnyArray: TypeAlias = np.ndarray[Any, Any]
ArrayLike: TypeAlias = Sequence[Any] | AnyArray

Vec2Like: TypeAlias = vec2 | Sequence[float] | AnyArray
Vec3Like: TypeAlias = vec3 | Sequence[float] | AnyArray
Vec4Like: TypeAlias = vec4 | Sequence[float] | AnyArray
QuatLike: TypeAlias = quat | Sequence[float] | AnyArray
