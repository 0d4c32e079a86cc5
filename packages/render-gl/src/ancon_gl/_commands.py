"""Turns draws into lists of GL calls, leaving out those that would change nothing."""

from collections.abc import Callable, Sequence
from typing import Any

from ancon_gl._api import Gl, Name
from ancon_gl._enums import GL
from ancon_gl._objects import GlBuffer
from ancon_render.device import BLENDS, Calls, CommandList, PipelineState, Setup

PLAIN = PipelineState()
_COMMAND_BYTES = 20
_FACTORS = {"zero": GL.ZERO, "one": GL.ONE, "src-alpha": GL.SRC_ALPHA, "one-minus-src-alpha": GL.ONE_MINUS_SRC_ALPHA}
_STENCIL_TESTS = {"write": GL.ALWAYS, "equal": GL.EQUAL, "not_equal": GL.NOTEQUAL}


class Transitions(dict[tuple[PipelineState | None, PipelineState], Calls]):
    """The calls that lead from one state to another. From None, they set everything."""

    def __init__(self, gl: Gl) -> None:
        self._gl = gl

    def __missing__(self, states: tuple[PipelineState | None, PipelineState]) -> Calls:
        old, new = states
        calls = self[states] = [
            call
            for name, value in new._asdict().items()
            if old is None or value != getattr(old, name)
            for call in self._setting(name, value)
        ]
        return calls

    def _setting(self, name: str, value: Any) -> Calls:
        gl = self._gl

        def switch(feature: int, settings: Callable[[], Calls] = list) -> Calls:
            return [(gl.Enable, (feature,)), *settings()] if value else [(gl.Disable, (feature,))]

        match name:
            case "blend":
                return switch(GL.BLEND, lambda: [(gl.BlendFuncSeparate, tuple(_FACTORS[f] for f in BLENDS[value]))])
            case "depth_bias":
                return switch(GL.POLYGON_OFFSET_FILL, lambda: [(gl.PolygonOffset, tuple(map(float, value)))])
            case "stencil":
                return switch(GL.STENCIL_TEST, lambda: [
                    (gl.StencilFunc, (_STENCIL_TESTS[value.action], value.value, 255)),
                    (gl.StencilOp, (GL.KEEP, GL.KEEP, GL.REPLACE if value.action == "write" else GL.KEEP)),
                ])  # fmt: skip
            case "depth_write":
                return [(gl.DepthMask, (int(value),))]
            case "color_write":
                return [(gl.ColorMask, (int(value),) * 4)]
            case "clockwise":
                return [(gl.FrontFace, (GL.CW if value else GL.CCW,))]
        return switch({"depth_test": GL.DEPTH_TEST, "cull": GL.CULL_FACE, "depth_clamp": GL.DEPTH_CLAMP}[name])


class GlCommandList(CommandList):
    """Its calls start from the state `first`, and end in `last`."""

    def __init__(
        self,
        gl: Gl,
        transitions: Transitions,
        no_vertices: Name,
        draws: Sequence[tuple[Setup, int, int]],
        commands: GlBuffer | None,
    ) -> None:
        self._referenced = list(draws), commands
        self.first = state = draws[0][0].state if draws else PLAIN
        calls: Calls = [(gl.BindBuffer, (GL.DRAW_INDIRECT_BUFFER, commands.name))] if commands else []
        add, draw, index_type = calls.append, gl.MultiDrawElementsIndirect, GL.UNSIGNED_INT
        program = group = vertices = scissor = None
        new_group: Any
        new_vertices: Any
        for (new_group, new_state, new_vertices, new_scissor), first, count in draws:
            if new_group is not group:
                group = new_group
                if group.program is not program:
                    program = group.program
                    add(program.use)
                calls += group.calls
            if new_state != state:
                calls += transitions[state, new_state]
                state = new_state
            if new_scissor != scissor:
                scissor = new_scissor
                add((gl.Enable if scissor else gl.Disable, (GL.SCISSOR_TEST,)))
                calls += [(gl.Scissor, scissor)] if scissor else []
            if new_vertices is None:
                calls += [(gl.BindVertexArray, (no_vertices.number,)), (gl.DrawArrays, (GL.TRIANGLES, 0, 3))]
            else:
                if new_vertices is not vertices:
                    add(new_vertices.bind)
                add((draw, (new_vertices.mode, index_type, first * _COMMAND_BYTES, count, 0)))
            vertices = new_vertices
        if scissor:
            add((gl.Disable, (GL.SCISSOR_TEST,)))
        self.calls, self.last = calls, state
