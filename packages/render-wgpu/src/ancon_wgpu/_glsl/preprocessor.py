"""Turns a stage's text into tokens, with its conditionals decided and its macros expanded."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ancon_wgpu._glsl.translation import SourceError, Stage

_LEVELS = ("||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_MAX_EXPANSION = 200_000  # Tokens. Twenty macros that each double the last would take minutes.
_TOKEN = re.compile(
    r"[A-Za-z_]\w*|0[xX]\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\w*|<<=?|>>=?|\+\+|--|&&|\|\||\^\^|##|[-+*/%&|^<>=!]=|\S",
    re.ASCII,
)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_CONTINUED = re.compile(r"^(?:.*\\\n)+.*", re.MULTILINE)
_TAKES_ARGUMENTS = re.compile(r"\s*#\s*define\s+\w+\(")
_INTEGER = re.compile(r"(?:0[xX]([\da-fA-F]{1,16})|(0[0-7]{0,22})|([1-9]\d{0,19}))[uU]?", re.ASCII)
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "||": lambda a, b: bool(a or b),
    "&&": lambda a, b: bool(a and b),
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<<": lambda a, b: a << b % 64,
    ">>": lambda a, b: a >> b % 64,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: b and abs(a) // abs(b) * (1 if a * b > 0 else -1),
    "%": lambda a, b: b and abs(a) % abs(b) * (1 if a > 0 else -1),
}

_Token = tuple[str, int, frozenset[str]]  # Its text, its line, and the macros that it came out of.
_NO_MACROS: frozenset[str] = frozenset()


class _Macro(NamedTuple):
    parameters: tuple[str, ...] | None
    body: tuple[str, ...]


def preprocess(text: str, stage: Stage) -> tuple[list[str], list[int]]:
    """The tokens, and the line of each."""
    preprocessor = _Preprocessor()
    try:
        tokens = preprocessor.run(text)
    except SourceError as error:
        raise error.at(stage, preprocessor.line) from None
    except RecursionError:
        raise SourceError("this is nested too deeply").at(stage, preprocessor.line) from None
    return [token[0] for token in tokens], [token[1] for token in tokens]


def integer(token: str) -> int | None:
    match = _INTEGER.fullmatch(token)
    return None if match is None else int(match[match.lastindex or 0], 16 if match[1] else 8 if match[2] else 10)


@lru_cache(maxsize=8192)  # Variants of a shader share nearly all of their lines.
def tokenise(line: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(line))


class _Preprocessor:
    def __init__(self) -> None:
        self.line = 0
        known = {"__VERSION__": "450", "GL_core_profile": "1", "__FILE__": "0", "__LINE__": "0"}
        self._macros = {name: _Macro(None, (value,)) for name, value in known.items()}
        self._conditions: list[tuple[bool, bool]] = []  # Whether this branch is live, and whether no later one can be.
        self._expanded = 0

    def run(self, text: str) -> list[_Token]:
        text = text.replace("\r\n", "\n")
        if "\\\n" in text:
            text = _CONTINUED.sub(lambda match: match[0].replace("\\\n", "") + "\n" * match[0].count("\n"), text)
        text = _COMMENT.sub(lambda match: " " + "\n" * match[0].count("\n"), text)
        done: list[_Token] = []
        waiting: list[_Token] = []
        live = True
        for number, line in enumerate(text.split("\n"), 1):
            tokens = tokenise(line)
            if not tokens or tokens[0] != "#":
                if live:
                    waiting += [(token, number, _NO_MACROS) for token in tokens]
                continue
            word, rest = "".join(tokens[1:2]), tokens[2:]
            if live and word in ("define", "undef"):
                done += self._expand(waiting)
                waiting = []
            self.line = number
            if word in ("if", "ifdef", "ifndef", "elif", "else", "endif"):
                live = self._branch(word, rest, live)
            elif live:
                self._directive(word, rest, line)
        if self._conditions:
            raise SourceError("an #if has no #endif")
        return done + self._expand(waiting)

    def _branch(self, word: str, rest: tuple[str, ...], live: bool) -> bool:
        if word.startswith("if"):
            settled = not live
        elif self._conditions:
            settled = self._conditions.pop()[1]
        else:
            raise SourceError(f"#{word} has no #if")
        if word != "endif":
            test = {"ifdef": ("defined", *rest), "ifndef": ("!", "defined", *rest), "else": ("1",)}.get(word, rest)
            taken = not settled and bool(self._evaluate(test))
            self._conditions.append((taken, settled or taken))
        return not self._conditions or self._conditions[-1][0]

    def _directive(self, word: str, rest: tuple[str, ...], line: str) -> None:
        if word == "define" and _TAKES_ARGUMENTS.match(line) and ")" in rest:
            end = rest.index(")")
            self._macros[rest[0]] = _Macro(rest[2:end:2], rest[end + 1 :])
        elif word == "define" and rest and rest[0].isidentifier():
            self._macros[rest[0]] = _Macro(None, rest[1:])
        elif word == "undef" and rest:
            self._macros.pop(rest[0], None)
        elif word not in ("version", "pragma", "line", "extension", ""):
            raise SourceError(line.strip() if word == "error" else f"`{line.strip()}' is not a directive")

    def _expand(self, tokens: list[_Token]) -> list[_Token]:
        result, stack = [], tokens[::-1]
        while stack:
            name, line, within = token = stack.pop()
            macro = self._macros.get(name)
            if (
                macro is None
                or name in within
                or (macro.parameters is not None and not (stack and stack[-1][0] == "("))
            ):
                result.append(token)
                continue
            self.line = line
            arguments = {} if macro.parameters is None else self._arguments(name, macro.parameters, stack)
            body = (str(line),) if name == "__LINE__" else macro.body
            stack += reversed(self._substitute(body, arguments, within | {name}))
        return result

    def _arguments(self, name: str, parameters: tuple[str, ...], stack: list[_Token]) -> dict[str, list[_Token]]:
        arguments: list[list[_Token]] = [[]]
        stack.pop()
        depth = 1
        while stack and (depth := depth + (stack[-1][0] == "(") - (stack[-1][0] == ")")):
            token = stack.pop()
            if token[0] == "," and depth == 1:
                arguments.append([])
            else:
                arguments[-1].append(token)
        if depth or (len(arguments) != len(parameters) and arguments != [[]] * (not parameters)):
            raise SourceError(f"the macro {name} takes {len(parameters)} arguments")
        stack.pop()
        return dict(zip(parameters, arguments, strict=False))

    def _substitute(
        self, body: tuple[str, ...], arguments: dict[str, list[_Token]], within: frozenset[str]
    ) -> list[_Token]:
        result: list[_Token] = []
        line, joinable = self.line, False
        for before, text, after in zip(("", *body), body, (*body[1:], ""), strict=False):
            if text == "##":
                continue
            tokens = arguments.get(text, [(text, line, within)])
            if text in arguments and "##" not in (before, after):
                tokens = self._expand(tokens)
            if before == "##" and joinable and tokens:
                tokens = [(result.pop()[0] + tokens[0][0], line, within), *tokens[1:]]
            joinable = bool(tokens) or (joinable and before == "##")
            result += [(token[0], line, token[2] | within) for token in tokens]
            self._expanded += len(tokens) + 1
            if self._expanded > _MAX_EXPANSION:
                raise SourceError(f"the macros expand to more than {_MAX_EXPANSION} tokens")
        return result

    def _evaluate(self, tokens: tuple[str, ...]) -> int:
        text = re.sub(
            r"\bdefined (?:\( (\w+) \)|(\w+))",
            lambda match: str(int((match[1] or match[2]) in self._macros)),
            " ".join(tokens),
        )
        expanded = self._expand([(token, self.line, _NO_MACROS) for token in tokenise(text)])
        stack = ["", *(token[0] for token in reversed(expanded))]
        value = _condition(stack, 1)
        if stack != [""]:
            raise SourceError(f"syntax error in a condition, at `{stack[-1]}'")
        return value


def _condition(stack: list[str], lowest: int) -> int:
    token = stack.pop()
    if token == "(":
        value = _condition(stack, 1)
        if stack.pop() != ")":
            raise SourceError("a condition lacks a `)'")
    elif token in _UNARY:
        value = _UNARY[token](_condition(stack, len(_LEVELS) + 1))
    elif (number := integer(token)) is not None or token.isidentifier():
        value = number or 0
    else:
        raise SourceError(f"syntax error in a condition, at `{token}'")
    while stack[-1] in _BINARY and PRECEDENCE[stack[-1]] >= lowest:
        symbol = stack.pop()
        value = _BINARY[symbol](value, _condition(stack, PRECEDENCE[symbol] + 1))
    return value
