"""Parses types, variables, statements and functions."""

from collections.abc import Iterator

from ancon_wgpu._glsl import operators, textures
from ancon_wgpu._glsl.datatypes import BOOL, INT, UINT, VOID, Type, struct
from ancon_wgpu._glsl.expressions import Expressions, Function, Parameter
from ancon_wgpu._glsl.translation import SourceError, unsupported
from ancon_wgpu._glsl.values import Value, cast, check_size, constant, convert

Qualifiers = dict[str, int]  # Keywords, and what `layout(...)` holds. Those with no number have 0.
_QUALIFIERS = {
    *("const", "in", "out", "inout", "uniform", "buffer", "shared", "attribute", "varying", "layout"),
    *("flat", "smooth", "noperspective", "centroid", "sample", "invariant", "precise", "highp", "mediump", "lowp"),
    *("readonly", "writeonly", "coherent", "volatile", "restrict"),
}
_JUMPS = ("break", "continue", "return", "discard")
_MAX_CLEARED = 16  # Scalars. Clearing a larger variable in each iteration of a loop would be slow.
_MAX_DEPTH = 50  # Of statements within statements. WGSL allows 127 levels of braces, and a loop takes two.


class Statements(Expressions):
    _result = VOID  # Of the function that is being parsed.
    _enclosing: tuple[str, ...] = ()  # "loop" and "switch".

    def qualifiers(self) -> Qualifiers:
        found: Qualifiers = {}
        while self.peek() in _QUALIFIERS:
            word = self.take()
            if word != "layout":
                found[word] = 0
                continue
            self.expect("(")
            while True:
                word = self.take().lower()
                number = self.whole_number(f"`{word}'", 0) if self.accept("=") else 0
                found["packed" if word == "shared" else word] = number  # `shared` alone is a keyword too.
                if not self.accept(","):
                    break
            self.expect(")")
        return found

    def type(self) -> Type:
        token = self.take()
        if token == "struct":
            name = "struct" if self.peek() == "{" else self.identifier()
            type = self.struct(name, self.members()[0])
            if name != "struct":
                self.declare(name, type)
        elif isinstance(meaning := self.find(token), Type):
            type = meaning
        else:
            raise self.unknown(token)
        return self.dimensions(type)

    def members(self) -> tuple[dict[str, Type], dict[str, Qualifiers]]:
        self.expect("{")
        types: dict[str, Type] = {}
        qualifiers = {}
        while not (types and self.accept("}")):
            found = self.qualifiers()
            for name, type in self.declarators(self.type()):
                if type.opaque:
                    raise unsupported(f"the `{type.name}' in a struct", "Make it a uniform of its own.")
                if name in types or type is VOID:
                    raise SourceError(f"the member `{name}' is void, or is declared twice")
                types[name], qualifiers[name] = type, found
        return types, qualifiers

    def struct(self, name: str, members: dict[str, Type]) -> Type:
        for key, member in members.items():
            self.check_member(key, member)
        type = struct(name, self.unique(f"g_{self.stage}", name), members)
        fields = ", ".join(f"m_{key}: {member.wgsl}" for key, member in members.items())
        self.module[type.wgsl] = f"struct {type.wgsl} {{ {fields} }}"
        return type

    def declarators(self, type: Type) -> Iterator[tuple[str, Type]]:
        """Each name up to the semicolon. The caller takes any initialiser."""
        if self.accept(";"):
            return
        while True:
            name = self.identifier()
            if type.opaque and self.peek() == "[":
                raise SourceError(f"no material can fill {name!r}, a {type.name}[]. Give each sampler its own name.")
            yield name, self.dimensions(type)
            if not self.accept(","):
                return self.expect(";")

    def check_variable(self, name: str, type: Type) -> None:
        self.check_member(name, type)
        check_size(type)

    def check_member(self, name: str, type: Type) -> None:
        if type is VOID or type.opaque:
            raise SourceError(f"`{name}' cannot be of type `{type.name}' here")
        if not type.length:
            raise unsupported(f"the array `{name}' with no size", "Give it one.")

    def initialiser(self, type: Type) -> Value:
        if not self.accept("{"):
            value = self.assignment()
            return value if _completes(value.type, type) else convert(value, type)
        if type.opaque or not (type.members or type.inner):
            raise SourceError(f"`{type.name}' cannot be initialised with braces")
        members, parts = list(type.members.values()), list[Value]()
        while not parts or (self.accept(",") and self.peek() != "}"):
            parts.append(self.initialiser(members[len(parts) % len(members)] if members else type.element))
        self.expect("}")
        return self.short(operators.construct(self, type, parts))

    def define_variable(self, name: str, type: Type, qualifiers: Qualifiers) -> None:
        value = self.initialiser(type) if self.accept("=") else None
        type = value.type if value else type
        self.check_variable(name, type)
        fixed = "const" in qualifiers
        if fixed and value is None:
            raise SourceError(f"the constant `{name}' needs a value")
        if fixed and value and value.constant is not None:
            variable = constant(type, value.constant)
            if type.kind == "array" and "g_float" not in variable.code:  # Or each read would build it again.
                variable = Value(type, self.private(name, type, f" = {variable.code}").code, value.constant)
        else:
            variable = self.variable(type, name) if len(self.scopes) > 1 else self.private(name, type)
            if value:
                self.assign(variable, value)
            elif "loop" in self._enclosing and type.scalars <= _MAX_CLEARED:
                self.emit(f"{variable.code} = {type.wgsl}();")  # Shaders rely on 0, not the last iteration's value.
            variable.writable = not fixed
        self.declare(name, variable)

    def private(self, name: str, type: Type, initialiser: str = "") -> Value:
        code = self.unique("g_", name)
        self.module[code] = f"var<private> {code}: {type.wgsl}{initialiser}; // {self.line}"
        return Value(type, code, None, True)

    def function(self, result: Type) -> None:
        name = self.identifier()
        parameters = self._parameters()
        if result is not VOID:
            self.check_variable(name, result)
        overloads = self.functions.setdefault(name, [])
        same = (f for f in overloads if [p.type for p in f.parameters] == [p.type for p in parameters])
        function = next(same, None) or Function(self.unique("g_", name), result, parameters, self.line)
        if function.result is not result or [p[1] for p in function.parameters] != [p[1] for p in parameters]:
            raise SourceError(f"the function `{name}' differs from its prototype")
        if function not in overloads:
            overloads.append(function)
        if self.accept(";"):
            return
        if function.code in self.module:
            raise SourceError(f"the function `{name}' is defined twice")
        outer, self.statements, self.variables, self._result = (self.statements, self.variables), [], [], result
        self.scopes.append({})
        head = f"fn {function.code}({', '.join(map(self._declare_parameter, parameters))})"
        self.expect("{")
        while not self.accept("}"):
            self._statement()
        if result is not VOID:
            head += f" -> {result.wgsl}"
            self.emit(f"return {result.wgsl}();")  # GLSL lets a path end with no `return`.
        self.module[function.code] = "\n".join(
            [f"{head} {{ // {function.line}", *self.variables, *self.statements, "}"]
        )
        self.scopes.pop()
        self.statements, self.variables = outer

    def _parameters(self) -> list[Parameter]:
        self.expect("(")
        if self.peek(1) == ")":
            self.accept("void")
        parameters: list[Parameter] = []
        while not self.accept(")"):
            if parameters:
                self.expect(",")
            qualifiers, type = self.qualifiers(), self.type()
            name = "" if self.peek() in (",", ")") else self.identifier()
            type = self.dimensions(type)
            direction = "inout" if "inout" in qualifiers else "out" if "out" in qualifiers else "in"
            if type.shape == "Buffer":
                raise unsupported(f"a parameter of type `{type.name}'", "Use the uniform itself.")
            if not (type.opaque and direction == "in"):
                self.check_variable(name, type)
            parameters.append(Parameter(type, direction, name))
        return parameters

    def _declare_parameter(self, parameter: Parameter) -> str:
        """Declares a parameter, and gives its WGSL."""
        type, direction, name = parameter
        code = self.unique("p_t_", name)
        wgsl = f"{code}: {type.wgsl}"
        if direction != "in":
            value, wgsl = Value(type, f"(*{code})", None, True), f"{code}: ptr<function, {type.wgsl}>"
        elif type.opaque:
            value = Value(type, code)
            wgsl += f", {textures.sampler_of(code)}: {textures.sampler_type(type)}" * textures.is_filtered(type)
        else:  # GLSL's parameters are variables.
            value = self.variable(type, name)
            self.emit(value.store(Value(type, code)))
        if name:
            self.declare(name, value)
        return wgsl

    def skip_precision(self) -> None:
        self.qualifiers()
        self.type()
        self.expect(";")

    def _statement(self) -> None:
        token = self.peek()
        if token == "{":
            self._scoped()
        elif self.accept("if"):
            self._if()
        elif token in ("for", "while", "do"):
            self._loop(self.take())
        elif self.accept("switch"):
            self._switch()
        elif token in _JUMPS:
            self._jump(self.take())
        elif self.accept("precision"):
            self.skip_precision()
        else:
            self._simple()

    def _simple(self) -> None:
        if self._at_declaration():
            qualifiers = self.qualifiers()
            for name, type in self.declarators(self.type()):
                self.define_variable(name, type, qualifiers)
        elif not self.accept(";"):
            self.expression()
            self.expect(";")

    def _at_declaration(self) -> bool:
        token = self.peek()
        return token in _QUALIFIERS or token == "struct" or (self.peek(1) != "(" and isinstance(self.find(token), Type))

    def _scoped(self) -> None:
        """A statement or a block. Names are unique in the WGSL, so it needs no braces."""
        if len(self.scopes) > _MAX_DEPTH:
            raise unsupported(f"nesting statements more than {_MAX_DEPTH} deep, where a loop counts twice,")
        self.scopes.append({})
        if self.accept("{"):
            while not self.accept("}"):
                self._statement()
        else:
            self._statement()
        self.scopes.pop()

    def _condition(self) -> str:
        self.expect("(")
        condition = convert(self.expression(), BOOL)
        self.expect(")")
        return condition.code

    def _if(self) -> None:
        """A chain of `else if` is flattened, with a flag, since naga would recurse on each link."""
        self.emit(f"if {self._condition()} {{")
        self._scoped()
        if self.peek() != "else" or self.peek(1) != "if":
            if self.accept("else"):
                self.emit("} else {")
                self._scoped()
            return self.emit("}")
        undecided = self.variable(BOOL).code
        self.emit(f"{undecided} = false; }} else {{ {undecided} = true; }}")
        while self.accept("else"):
            self.emit(f"if {undecided} {{")
            last = not self.accept("if")
            self.emit("{" if last else f"if {self._condition()} {{ {undecided} = false;")
            self._scoped()
            self.emit("}}")
            if last:
                break
        return None

    def _loop(self, word: str) -> None:
        self.scopes.append({})
        outer, self._enclosing = self._enclosing, (*self._enclosing, "loop")
        step: list[str] = []
        if word != "do":
            self.expect("(")
        if word == "for":
            self._simple()
        self.emit("loop {")
        if word == "while" or (word == "for" and self.peek() != ";"):
            self.emit(f"if !{self._loop_condition().code} {{ break; }}")
        if word == "for":
            self.expect(";")
            start = len(self.statements)
            if self.peek() != ")":
                self.expression()
            step = self.cut(start)
        if word != "do":
            self.expect(")")
        self._scoped()
        self.emit("continuing {")
        self.statements += step
        if word == "do":
            self.expect("while")
            self.emit(f"break if !{self._condition()};")
            self.expect(";")
        self.emit("}}")
        self._enclosing = outer
        self.scopes.pop()

    def _loop_condition(self) -> Value:
        if self.peek() == "bool" and self.peek(2) == "=":
            self.take()
            name = self.identifier()
            self.define_variable(name, BOOL, {})
            self.tokens[self.position - 1] = name  # The condition is that variable: read its name again.
            self.position -= 1
        return convert(self.expression(), BOOL)

    def _switch(self) -> None:
        """WGSL's cases do not fall through. So this finds the first case to run, and each runs if it is not earlier."""
        self.expect("(")
        selector = self.expression()
        self.expect(")")
        if selector.type not in (INT, UINT):
            raise SourceError(f"a switch needs an integer, and not `{selector.type.name}'")
        self.expect("{")
        self.scopes.append({})
        outer, self._enclosing = self._enclosing, (*self._enclosing, "switch")
        first, start = self.variable(INT).code, len(self.statements)
        labels: list[str] = []
        while not self.accept("}"):
            if self.peek() in ("case", "default"):
                label = "default" if self.take() == "default" else self._label(selector.type)
                if label in labels:
                    raise SourceError("this case is in the switch twice")
                self.expect(":")
                self.emit(f"}} if {first} <= {len(labels)} {{")
                labels.append(label)
            elif labels:
                self._statement()
            else:
                raise SourceError("a switch must start with a case")
        body = self.cut(start)
        labels += ["default"] * ("default" not in labels)
        cases = " ".join(f"case {label}: {{ {first} = {index}; }}" for index, label in enumerate(labels))
        self.emit(f"switch {selector.code} {{ {cases} }} switch 0 {{ default: {{ {{")
        self.statements += body
        self.emit("}}}")
        self._enclosing = outer
        self.scopes.pop()

    def _label(self, type: Type) -> str:
        value = self.expression()
        if value.constant is None or value.type not in (INT, UINT):
            raise SourceError("a case must be a constant integer")
        return constant(type, cast(value, type.base).constant).code

    def _jump(self, word: str) -> None:
        if word == "return" and (self.peek() != ";" or self._result is not VOID):
            word += f" {convert(self.expression(), self._result).code}"
        elif (word == "break" and not self._enclosing) or (word == "continue" and "loop" not in self._enclosing):
            raise SourceError(f"`{word}' is outside any loop")
        elif word == "discard" and self.stage != "fragment":
            raise SourceError("`discard' works only in a fragment stage")
        self.expect(";")
        self.emit(f"{word};")


def _completes(given: Type, declared: Type) -> bool:
    """Whether they are the same arrays, but for sizes that the declaration leaves out."""
    if declared.kind != "array" or given.kind != "array":
        return given is declared
    return declared.length in (0, given.length) and _completes(given.element, declared.element)
