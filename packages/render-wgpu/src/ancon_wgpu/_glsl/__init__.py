"""Translates desktop GLSL 4.50 to WGSL.

wgpu can read GLSL, but that front end computes some things wrongly, refuses others and can abort the process. Its WGSL
front end is the one that browsers trust with any page's shaders.

`preprocessor` makes tokens. `expressions`, `statements` and `declarations` are one parser, which checks types and
writes WGSL as it goes. `linker` joins the stages.
"""

from ancon_wgpu._glsl.linker import translate
from ancon_wgpu._glsl.modules import compile_modules
from ancon_wgpu._glsl.translation import Resource, Stage, Translation, Uniform

__all__ = ["Resource", "Stage", "Translation", "Uniform", "compile_modules", "translate"]
