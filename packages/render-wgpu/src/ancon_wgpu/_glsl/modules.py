"""Hands a translation to wgpu."""

import re
from typing import Any

import wgpu

from ancon_wgpu._glsl.translation import SourceError, Stage, Translation


def compile_modules(device: Any, translation: Translation) -> dict[Stage, Any]:
    """A `GPUShaderModule` for each stage. The translator finds nearly every mistake, and naga the rest."""
    modules = {}
    for stage, source in translation.sources.items():
        try:
            modules[stage] = device.create_shader_module(label=stage, code=source)
        except wgpu.GPUError as error:
            raise _explain(str(error), stage, source).explained(translation.title, translation.lines) from error
    return modules


def _explain(log: str, stage: Stage, source: str) -> SourceError:
    """naga quotes lines of the WGSL, and each of those ends with its line in the GLSL."""
    lines = source.splitlines()
    quoted = [int(number) for number in re.findall(r"^\s*(\d+) │.*\n.*\^", log, re.MULTILINE)]
    quoted = quoted or [int(number) for number in re.findall(r"┌─ \S+:(\d+):", log)] or [len(lines)]
    places = re.findall(r"// (\d+)$", "\n".join(lines[: quoted[-1]]), re.MULTILINE)
    reasons = re.findall(r"(?:error: |^\s*= )(.+)", log, re.MULTILINE) or [" ".join(log.split())]
    return SourceError(f"wgpu refuses this: {'; '.join(reasons)}").at(stage, int(places[-1]) if places else 1)
