"""Random programs compute what OpenGL computes, and randomly damaged ones give an error and nothing worse."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from ancon_scene import ShaderError

BASES = {"float": "", "int": "i", "uint": "u", "bool": "b"}


def name(base, length):
    return base if length == 1 else f"{BASES[base]}vec{length}"


class Generator:
    """Its floats are quarters and its results are wrapped, so they are exact, and no rounding can tip a branch.

    An expression has at most one side effect, on a variable that it does not otherwise read: GLSL fixes no other order.
    """

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.effects = []

    def leaf(self, base, length):
        pick = self.random.choice
        if self.random.random() < 0.6:
            whole = pick([f"{base}s", f"s.{base}s[{pick(['0', '1', 'x & 1'])}]"])
            return f"{whole}.{''.join(pick('xyzw') for _ in range(length))}"
        spellings = {"float": ["0.5", "-2.", "3e0", "0.0", "1.25f"], "int": ["0", "-3", "7", "0x10"]}
        spellings |= {"uint": ["0u", "5u", "0xFu"], "bool": ["true", "false"]}
        if length == 1:
            return f"({pick(spellings[base])})"
        return f"{name(base, length)}({', '.join(pick(spellings[base]) for _ in range(pick([1, length])))})"

    def expression(self, base, length, depth):
        if not depth:
            return self.leaf(base, length)
        template = self.random.choice(self.templates(base, length))
        if "effect" in template:
            if not self.effects:
                return self.leaf(base, length)
            template = template.replace("effect", self.effects.pop())
        other = self.random.randint(2, 4)
        number = self.random.choice(["float", "int", "uint"])
        lesser = "int" if base == "float" and self.random.random() < 0.3 else base
        meanings = {
            "T": (base, length),
            "L": (lesser, length),
            "S": (base, self.random.choice([1, length])),
            "1": (base, 1),
            "R": (base, length - 1),
            "4": (base, 4),
            "C": ("bool", 1),
            "B": ("bool", length),
            "N": (number, length),
            "V": (number, other),
            "I": ("int", length),
            "F": ("float", other),
        }
        filled = re.sub(r"\$(\w)", lambda match: self.expression(*meanings[match[1]], depth - 1), template)
        return f"({filled.replace('@', name(base, length))})"

    def templates(self, base, length):
        swizzle = "".join(self.random.choice("rgba") for _ in range(length))
        found = ["$C ? $T : $L", "mix($T, $T, $B)", f"$4.{swizzle}", "@($4)", "@($B)", "@($I)", "@[]($T, $T)[x & 1]"]
        found += ["@($1, $R)", "@($1)"] if length > 1 else ["$4[x & 3]"]
        if base == "bool" and length == 1:
            return [
                *found,
                "$C && $C",
                "$C || $C",
                "$C ^^ $C",
                "!$C",
                "$N < $N",
                "$V == $V",
                "$N != $N",
                *["effect"] * 4,
            ]
        if base == "bool":
            return [*found, "lessThan($N, $N)", "equal($B, $B)", "not($B)", "greaterThanEqual($N, $N)"]
        found += ["$T + $L", "$S - $T", "min($T, $S)", "max($T, $T)", "clamp($T, @(1), @(9))", "-$T"]
        if base == "float":
            found += ["floor($T) * mod($S, 4.0)", "abs($T)", "sign($L * 1.0)", "step($S, $T)", "ceil($T / 2)"]
            found += ["@(dot(sign($F), $F))", "fract($T)", "trunc($T)", "mix(floor($T), floor($T), 0.25)"]
            square = f"mat{length}({', '.join(['sign($T)'] * length)})"
            return found + [f"{square} * $T", f"$T * (1 - {square})", f"({square} + 1.0)[x & 1]"] * (length > 1)
        found += ["($T & @(15)) * ($S & 7)", "$T | $S", "$S ^ $T", "~$T", "($T & 255) << ($S & 3)", "$T >> ($I & 7)"]
        return [*found, "$T / (($S & 3) + 1)", "($T & 255) % (($S & 7) + 1)", "@(bitCount($T))", "@(findMSB($T))"]

    def statement(self, depth):
        pick = self.random.choice
        self.effects = [pick(["bump(n)", "n++ > 1", "(n += 2) < 4", "--n == 0"])]
        if depth and self.random.random() < 0.5:
            condition, a, b = self.expression("bool", 1, 2), self.statement(depth - 1), self.statement(depth - 1)
            jump = pick(["break", "continue"])
            return pick(
                [
                    f"if ({condition}) {{ {a} }} else {{ {b} }}",
                    f"if ({condition}) {{ {a} }} else if (x > 3) {{ {b} }}",
                    f"for (int i = 0; i < 3; i++) {{ {a} if ({condition}) {jump}; {b} }}",
                    f"switch (x & 3) {{ case 0: {a} case 2: if ({condition}) break; default: {b} }}",
                ]
            )
        base, length = pick(list(BASES)), self.random.randint(1, 4)
        target = f"{pick([f'{base}s', f's.{base}s[x & 1]'])}.{''.join(self.random.sample('xyzw', length))}"
        value = self.expression(base, length, 3)
        value = {"float": f"mod({value}, 16.0) - 8.0", "bool": value}.get(base, f"{value} & 63")
        return f"{target} {'=' if base == 'bool' else pick(['=', '+='])} {value};"

    def function(self, number):
        body = "\n".join(self.statement(2) for _ in range(3))
        return f"""vec4 row{number}(int x) {{
            int n = 0;
            vec4 floats = vec4(x, -x, 3, 1) * 0.25; ivec4 ints = ivec4(x, 3 - x, 2, -9);
            uvec4 uints = uvec4(x, 9, x * x, 0); bvec4 bools = bvec4(x & 1, x & 2, x & 4, true);
            State s = {{{{floats, -floats}}, {{ints, ints.wzyx}}, {{uints, uints + 1u}}, {{bools, not(bools)}}}};
            {body}
            for (int i = 0; i < 2; i++) floats += s.floats[i] + s.ints[i] * 3 + s.uints[i] * 5u + vec4(s.bools[i]) * 7;
            return floats + ints * 11 + uints * 13u + vec4(bools) * 17 + n * 19;
        }}"""


def program(seed, rows):
    generator = Generator(seed)
    calls = "".join(f"if (int(gl_FragCoord.y) == {n}) result = row{n}(int(gl_FragCoord.x));\n" for n in range(rows))
    return f"""out vec4 result;
    struct State {{ vec4 floats[2]; ivec4 ints[2]; uvec4 uints[2]; bvec4 bools[2]; }};
    bool bump(inout int n) {{ n += 3; return n > 4; }}
    {" ".join(map(generator.function, range(rows)))}
    void main() {{ {calls} }}"""


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_generated_programs(both, seed):
    expected, got = both((8, 1), fragment=program(seed, 1))
    assert got.tolist() == expected.tolist()
    assert len(np.unique(expected)) > 8


def damaged(seed):
    """An idiom, with one of its tokens dropped, repeated, or swapped for another."""
    choose = random.Random(seed)
    part = choose.choice(Path(__file__).with_name("idioms.glsl").read_text().split("// ----"))
    paragraph = re.sub(r"//.*", "", choose.choice([each for each in part.split("\n\n") if "vec4 test_" in each]))
    calls = " + ".join(f"{each}()" for each in re.findall(r"vec4 (test_\w+)", paragraph))
    tokens = re.findall(r"[\w.]+|[-+*/<>=!&|^#]+|\S|\n| ", f"{paragraph}\nvoid main() {{ result = {calls}; }}")
    words = [index for index, token in enumerate(tokens) if token.strip()]
    index = choose.choice(words)
    alike = [tokens[i] for i in words if tokens[i][0].isalnum() == tokens[index][0].isalnum()]
    tokens[index] = choose.choice(
        ["", f"{tokens[index]} " * 2, tokens[choose.choice(words)], *choose.choices(alike, k=7)]
    )
    return f"in vec2 uv; out vec4 result;\n{''.join(tokens)}"


def test_a_damaged_shader_builds_or_is_refused_by_the_translator(gpu):
    vertex, refusals = "out vec2 uv; void main() {}", []
    for seed in range(200):
        try:
            gpu.build(vertex=vertex, fragment=damaged(seed))
        except ShaderError as error:
            refusals.append(str(error))
    assert 100 < len(refusals) < 200
    assert not [each for each in refusals if "wgpu refuses" in each]
