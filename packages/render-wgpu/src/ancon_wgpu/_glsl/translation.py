"""What the translator hands to the device."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ancon_scene import ShaderError, SourceLine

Stage = Literal["vertex", "fragment", "compute"]


@dataclass(frozen=True, slots=True)
class Uniform:
    """Where a loose uniform lies in their block. Matrices are by column, and a bool is a 4-byte int."""

    type: str  # Of one element, such as "vec3" or "mat2x3".
    count: int  # 1 unless it is an array.
    offset: int
    array_stride: int  # 0 unless it is an array.
    matrix_stride: int  # 0 unless it is a matrix.


@dataclass(frozen=True, slots=True)
class Resource:
    """What a program binds. A block goes by its block name, and a `samplerBuffer` is of the kind "storage"."""

    name: str
    kind: Literal["uniform", "storage", "texture"]
    type: str  # "block", or a GLSL type such as "sampler2D".
    group: int = 0
    binding: int = 0
    stages: frozenset[Stage] = frozenset()
    size: int = 0  # The fewest bytes that a buffer may have.
    written: bool = False
    # If a shader asks for a buffer's length, bind this many bytes more than it holds, which the shader takes off again.
    # WebGPU binds nothing shorter than `size`, and an array may be empty.
    slack: int = 0
    dimension: str = ""  # WebGPU's view dimension.
    sample_type: str = ""  # "float", "sint", "uint" or "depth".
    multisampled: bool = False
    shadow: bool = False
    sampler_binding: int | None = None

    @property
    def fetched_only(self) -> bool:
        """Whether a texture is never filtered, and so has no sampler."""
        return self.sampler_binding is None


@dataclass(frozen=True, slots=True, eq=False)
class Translation:
    title: str
    lines: Mapping[Stage, Sequence[SourceLine]]  # The GLSL, for errors.
    sources: Mapping[Stage, str]  # WGSL. Each entry point is `main`.
    inputs: Mapping[int, str]  # The GLSL type at each vertex location that is read. A matrix is its columns.
    outputs: Mapping[int, str]  # By fragment location.
    uniforms: Mapping[str, Uniform]
    defaults: bytes  # The loose uniforms' block, at binding 0 of group 1. If it is empty, there is none.
    resources: Mapping[str, Resource]
    workgroup_size: tuple[int, int, int] | None
    reads_instance_id: bool  # GL counts from 0 in each draw, so such a program needs a first instance of 0.


class SourceError(ShaderError):
    """A mistake in the GLSL. One with no stage is in how the stages fit together."""

    stage: Stage | None = None
    line = 0

    def at(self, stage: Stage, line: int) -> "SourceError":
        if self.stage is None:
            self.stage, self.line = stage, line
        return self

    def explained(self, title: str, stages: Mapping[Stage, Sequence[SourceLine]]) -> ShaderError:
        """The error as the GL back end would word it."""
        if self.stage is None:
            return ShaderError(f"The stages of the shader {title!r} do not link:\nerror: {self}")
        lines = stages[self.stage]
        text, file, number = lines[min(max(self.line, 1), len(lines)) - 1]
        place = f"{file}, line {number}: error: {self}\n    {text.strip()}"
        return ShaderError(f"The shader {title!r} does not compile:\n{place.rstrip()}")


def unsupported(what: str, fix: str = "") -> SourceError:
    return SourceError(f"{what} works on OpenGL only, and not on wgpu. {fix}".strip())
