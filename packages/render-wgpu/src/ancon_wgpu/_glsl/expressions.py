"""Parses expressions, checks their types and writes their WGSL, all in one pass."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from ancon_wgpu._glsl import functions, operators, textures
from ancon_wgpu._glsl.datatypes import BOOL, FLOAT, INT, REFUSED, TYPES, UINT, VOID, Type, array, converts
from ancon_wgpu._glsl.memory import Stored
from ancon_wgpu._glsl.preprocessor import PRECEDENCE
from ancon_wgpu._glsl.translation import SourceError, Stage, unsupported
from ancon_wgpu._glsl.values import Value, Writer, constant, convert, no_match, number

LIBRARY_PREFIX = "ancon_glsl_"
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}
_POSTFIXES = {".", "[", "++", "--"}
_ONLY_ON_GL = re.compile(
    r"textureQueryLod|textureGatherOffsets|interpolateAt(Centroid|Sample|Offset)|(un)?packDouble2x32|noise[1-4]"
    r"|gl_((Clip|Cull)Distance|PrimitiveID|Layer|ViewportIndex|Sample(Position|Mask|MaskIn)|NumSamples"
    r"|HelperInvocation|DepthRange|M(ax|in)[A-Z]\w+|(BaseVertex|BaseInstance|DrawID)ARB)"
)


class Parameter(NamedTuple):
    type: Type
    direction: str  # "in", "out" or "inout".
    name: str


@dataclass(slots=True)
class Function:
    code: str
    result: Type
    parameters: list[Parameter]
    line: int


class Expressions(Writer):
    def __init__(self, stage: Stage, tokens: list[str], lines: list[int]) -> None:
        super().__init__(stage)
        self.tokens, self._lines, self.position = [*tokens, "", "", ""], lines or [1], 0
        self.scopes: list[dict[str, Value | Type]] = [{}]
        self.functions: dict[str, list[Function]] = {}

    @property
    def line(self) -> int:
        """The line of the last token that was taken."""
        return self._lines[min(self.position or 1, len(self._lines)) - 1]

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.position + ahead]

    def take(self) -> str:
        token = self.tokens[self.position]
        if not token:
            raise SourceError("syntax error, unexpected end of file")
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.tokens[self.position] == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if (found := self.take()) != token:
            raise SourceError(f"syntax error, unexpected `{found}', expecting `{token}'")

    def identifier(self) -> str:
        token = self.take()
        if not (token.isidentifier() and token.isascii()) or token in TYPES:
            raise SourceError(f"syntax error, unexpected `{token}', expecting a name")
        return token

    def find(self, name: str) -> Value | Type | None:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return TYPES.get(name)

    def declare(self, name: str, meaning: Value | Type) -> None:
        if name in self.scopes[-1]:
            raise SourceError(f"`{name}' is declared twice")
        self.scopes[-1][name] = meaning

    def unknown(self, name: str) -> SourceError:
        if REFUSED.fullmatch(name) or _ONLY_ON_GL.fullmatch(name):
            return unsupported(f"`{name}'")
        if not name.isidentifier():
            return SourceError(f"syntax error, unexpected `{name}'")
        return SourceError(f"no function with name `{name}'" if self.peek() == "(" else f"`{name}' undeclared")

    def dimensions(self, type: Type) -> Type:
        """`type` with any brackets that follow."""
        if not self.accept("["):
            return type
        length = 0 if self.peek() == "]" else self.whole_number("an array's size", 1)
        self.expect("]")
        element = self.dimensions(type)
        return array(element, length if element.length else 0)

    def whole_number(self, what: str, least: int) -> int:
        value = self.assignment()
        if value.constant is None or value.type not in (INT, UINT) or value.constant < least:
            raise SourceError(f"{what} must be a constant integer of at least {least}")
        return int(value.constant)

    def expression(self) -> Value:
        value = self.assignment()
        while self.accept(","):
            value = self.assignment()
        return value

    def assignment(self) -> Value:
        target = self._binary(1)
        symbol = self.tokens[self.position]
        if symbol == "?":
            return self._conditional(target)
        if symbol not in _ASSIGNMENTS:
            return target
        self.position += 1
        source = self.assignment()
        if symbol != "=":
            source = operators.binary(self, symbol[:-1], target, source)
        return self._assigned(target, source)

    def _assigned(self, target: Value, source: Value) -> Value:
        if self.peek() == ";" and type(target) is Value:
            self.assign(target, source)
            return Value(target.type, target.code)
        source = self.let(convert(source, target.type))
        self.assign(target, source)
        return source

    def _conditional(self, condition: Value) -> Value:
        self.expect("?")
        condition, start = convert(condition, BOOL), len(self.statements)
        yes, before_yes = self.expression(), self.cut(start)
        self.expect(":")
        no, before_no = self.assignment(), self.cut(start)
        type = no.type if converts(yes.type, no.type) else yes.type
        if type.opaque:
            raise SourceError("`?:' cannot choose between samplers")
        yes, no = convert(yes, type), convert(no, type)
        if condition.constant is not None:
            chosen, before = (yes, before_yes) if condition.constant else (no, before_no)
            self.statements += before
            return Value(type, chosen.code, chosen.constant)
        if type.simple and not (before_yes or before_no):
            return self.short(Value(type, f"select({no.code}, {yes.code}, {condition.code})"))
        result = yes if type is VOID else self.variable(type)
        for opening, before, value in ((f"if {condition.code} {{", before_yes, yes), ("} else {", before_no, no)):
            self.emit(opening)
            self.statements += before
            self.emit("" if type is VOID else result.store(value))
        self.emit("}")
        return Value(type, result.code)

    def _binary(self, lowest: int) -> Value:
        left = self._unary()
        while (level := PRECEDENCE.get(self.tokens[self.position], 0)) >= lowest:
            symbol = self.take()
            if symbol in ("&&", "||"):
                left = self.short(self._logical(symbol, convert(left, BOOL), level))
            else:
                left = self.short(operators.binary(self, symbol, left, self._binary(level + 1)))
        return left

    def _logical(self, symbol: str, left: Value, level: int) -> Value:
        start = len(self.statements)
        right, before = convert(self._binary(level + 1), BOOL), self.cut(start)
        if left.constant is not None:
            if left.constant == (symbol == "||"):
                return left
            self.statements += before
            return Value(BOOL, right.code, right.constant)
        if not before:  # The right side has no side effects, so it need not short-circuit.
            return Value(BOOL, f"({left.code} {symbol[0]} {right.code})")
        result = self.variable(BOOL)
        self.emit(f"{result.store(left)} if {'!' * (symbol == '||')}{result.code} {{")
        self.statements += before
        self.emit(f"{result.store(right)} }}")
        return Value(BOOL, result.code)

    def _unary(self) -> Value:
        token = self.take()
        if token[0] in "-+!~" and token in ("-", "+", "!", "~", "++", "--"):
            value = self._unary()
            if len(token) == 1:
                return self.short(operators.unary(token, value))
            return self._assigned(value, operators.binary(self, token[0], value, number("1")))
        value = self._primary(token)
        while (token := self.tokens[self.position]) in _POSTFIXES:
            self.position += 1
            if token == ".":
                value = self._member(value, self.identifier())
            elif token == "[":
                value = self._index(value)
            else:
                target, value = value, self.let(value)
                self.assign(target, operators.binary(self, token[0], value, number("1")))
            if not value.writable and not isinstance(value, Stored):
                value = self.short(value)
        return value

    def _primary(self, token: str) -> Value:
        if token[0].isdigit() or (token[0] == "." and token != "."):
            return number(token)
        if token == "(":
            value = self.expression()
            self.expect(")")
            return value
        meaning = self.find(token)
        if isinstance(meaning, Value):
            return meaning
        if meaning is not None:
            type = self.dimensions(meaning)
            return self.short(operators.construct(self, type, self._arguments(())))
        if token in ("true", "false"):
            return constant(BOOL, token == "true")
        if self.peek() != "(":
            raise self.unknown(token)
        return self._call(token)

    def _member(self, value: Value, name: str) -> Value:
        if name in value.type.members:
            return value.member(name)
        if name != "length" or value.type.inner is None or value.type.opaque:
            return operators.swizzle(value, name)
        self.expect("(")
        self.expect(")")
        if isinstance(value, Stored) and not value.type.length:
            return self.length_of(value.reference, value.memory.layout.stride(value.type), value.memory.size)
        return constant(INT, value.type.length)

    def _index(self, value: Value) -> Value:
        index, type = self.expression(), value.type
        self.expect("]")
        if type.inner is None or type.opaque or index.type not in (INT, UINT):
            raise SourceError(f"`{type.name}' cannot be indexed by `{index.type.name}'")
        if index.constant is None:
            # An element that is assigned to is found before the right side runs.
            return value.at(self.let(index) if value.writable else self.short(index))
        if index.constant < 0 or (type.length and index.constant >= type.length):
            raise SourceError(f"the index {index.constant} is outside `{type.name}'")
        return value.at(int(index.constant))

    def _arguments(self, overloads: list[Function] | tuple[()]) -> list[Value]:
        """Parse a call's arguments. Each keeps the value that it had before the next was evaluated."""
        self.expect("(")
        arguments: list[Value] = []
        if self.peek(1) == ")":
            self.accept("void")
        while not self.accept(")"):
            if arguments:
                self.expect(",")
            start, changes = len(self.statements), self.changes
            value = self.assignment()
            if arguments and self.changes != changes:
                later = self.cut(start)
                outputs = {i for f in overloads for i, each in enumerate(f.parameters) if each.direction != "in"}
                for index, earlier in enumerate(arguments):
                    if not (index in outputs or earlier.type.opaque or isinstance(earlier, Stored)):
                        arguments[index] = self.let(earlier)
                self.statements += later
            arguments.append(value)
        return arguments

    def _call(self, name: str) -> Value:
        own, library = self.functions.get(name, []), self.functions.get(LIBRARY_PREFIX + name, [])
        built_in = functions.call if name in functions.NAMES else textures.NAMES.fullmatch(name) and textures.call
        if not (own or library or built_in):
            raise self.unknown(name)
        arguments = self._arguments(own + library)
        costs = [(cost, f) for f in own + library if (cost := _cost(f, arguments)) is not None]
        cost, best = min(costs, key=lambda pair: pair[0], default=(1, None))
        if cost and built_in and (result := built_in(self, name, arguments)):
            return self.short(result)
        if best is None:
            raise no_match(name, arguments)
        return self._invoke(best, arguments)

    def _invoke(self, function: Function, arguments: list[Value]) -> Value:
        """Outputs go through variables of their own, which are copied back as GLSL says."""
        codes, outputs = [], []
        for (type, direction, _), argument in zip(function.parameters, arguments, strict=True):
            if direction == "in":
                codes.append(convert(argument, type).code)
                codes += [textures.sampler_of(argument.code)] * textures.is_filtered(type)
            else:
                output = self.variable(type)
                if argument.type is type:
                    self.emit(output.store(argument))
                codes.append(f"&{output.code}")
                outputs.append((argument, output))
        result = Value(function.result, f"{function.code}({', '.join(codes)})")
        self.changes += 1
        if function.result is VOID:
            self.emit(f"{result.code};")
            result = Value(VOID, "")
        else:
            result = self.let(result)
        for argument, output in outputs:
            self.assign(argument, output)
        return result


def _cost(function: Function, arguments: list[Value]) -> int | None:
    """The cost of converting the arguments, or None if one cannot be converted. An int prefers uint to float."""
    if len(function.parameters) != len(arguments):
        return None
    cost = 0
    for (type, direction, _), argument in zip(function.parameters, arguments, strict=True):
        if type is not argument.type:
            source, target = (argument.type, type) if direction == "in" else (type, argument.type)
            if direction == "inout" or not converts(source, target):
                return None
            cost += 2 + (target.base == FLOAT.base)
    return cost
