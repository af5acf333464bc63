"""Reading a user's formula into an expression tree. Nothing in a formula is ever executed as code."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from flowminer.core.errors import FormulaError, counted, suggestion
from flowminer.core.expressions.functions import FUNCTIONS
from flowminer.core.expressions.tree import Call, Constant, Expression, Name, call, children
from flowminer.core.variables import Value, level_text

MAX_DEPTH = 64
MAX_LENGTH = 100_000

COMPARISONS = {
    "=": "equal",
    "==": "equal",
    "!=": "unequal",
    "<>": "unequal",
    "<": "less",
    "<=": "at_most",
    ">": "greater",
    ">=": "at_least",
}
_WORD_VALUES = {"missing": None, "true": 1.0, "false": 0.0}
_KEYWORDS = {"and", "or", "not", "in", "if", "then", "else", *_WORD_VALUES}
_SYNONYMS = {"ln": "log", "pow": "power", "ceiling": "ceil", "substr": "substring"}
_WORD = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<word>{_WORD})
      | (?P<column>`(?:[^`]|``)*`)
      | (?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*')
      | (?P<symbol>\*\*|[<>=!]=|<>|[-+*/%^(),<>=])
      | (?P<stray>\S)
    )""",
    re.VERBOSE,
)


def parse(formula: str) -> Expression:
    if len(formula) > MAX_LENGTH:
        raise FormulaError(f"The formula is over {MAX_LENGTH:,} characters long. Split it into several.")
    expression = _Parser(formula).whole()
    level = [expression]
    for _ in range(MAX_DEPTH + 2):
        level = [child for parent in level for child in children(parent)]
    if level:
        raise _too_deep()
    return expression


def written_name(name: str) -> str:
    """A column's name as a formula spells it."""
    if re.fullmatch(_WORD, name) and name.lower() not in _KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"


def written_value(value: Value) -> str:
    """A number or text as a formula spells it."""
    return '"' + value.replace('"', '""') + '"' if isinstance(value, str) else level_text(value)


def _too_deep() -> FormulaError:
    return FormulaError(f"The formula nests more than {MAX_DEPTH} levels deep. Split it into several.")


class _Token(NamedTuple):
    kind: str
    text: str
    position: int

    @property
    def unquoted(self) -> str:
        return self.text[1:-1].replace(self.text[0] * 2, self.text[0])


class _Parser:
    """Recursive descent, with one method for each level of precedence, loosest first."""

    def __init__(self, formula: str) -> None:
        matches = ((match, str(match.lastgroup)) for match in _TOKEN.finditer(formula.rstrip()))
        self._tokens = [_Token(kind, match[kind], match.start(kind)) for match, kind in matches]
        self._tokens.append(_Token("end", "", len(formula)))
        self._index = 0
        self._depth = 0

    def whole(self) -> Expression:
        expression = self._either()
        if self._next.kind != "end":
            self._fail("an operator")
        return expression

    def _either(self) -> Expression:
        alternatives = [self._both()]
        while self._accept("or"):
            alternatives.append(self._both())
        return _joined("or", alternatives)

    def _both(self) -> Expression:
        conditions = [self._comparison()]
        while self._accept("and"):
            conditions.append(self._comparison())
        return _joined("and", conditions)

    def _comparison(self) -> Expression:
        if self._accept("not"):
            return call("not", self._nested(self._comparison))
        left = self._sum()
        if word := self._accept("in", "not"):
            if word == "not":
                self._expect("in")
            among = _joined("or", [call("equal", left, choice) for choice in self._arguments()])
            return among if word == "in" else call("not", among)
        # 1 < x < 5 means what it does on paper.
        links: list[Expression] = []
        while symbol := self._accept(*COMPARISONS):
            right = self._sum()
            links.append(call(COMPARISONS[symbol], left, right))
            left = right
        return _joined("and", links) if links else left

    def _sum(self) -> Expression:
        terms = [self._product()]
        while symbol := self._accept("+", "-"):
            terms.append(self._product() if symbol == "+" else -self._product())
        return _joined("add", terms)

    def _product(self) -> Expression:
        factors = [self._power()]
        while symbol := self._accept("*", "/", "%"):
            if symbol == "*":
                factors.append(self._power())
            else:
                factors = [call("divide" if symbol == "/" else "mod", _joined("multiply", factors), self._power())]
        return _joined("multiply", factors)

    def _power(self) -> Expression:
        if symbol := self._accept("-", "+"):
            operand = self._nested(self._power)
            return -operand if symbol == "-" else operand
        base = self._value()
        return call("power", base, self._nested(self._power)) if self._accept("^", "**") else base

    def _value(self) -> Expression:
        token = self._next
        if self._accept("("):
            inner = self._nested(self._either)
            self._expect(")")
            return inner
        if self._accept("if"):
            return self._conditional(token)
        if token.kind == "word":
            return self._word()
        if token.kind not in ("number", "text", "column"):
            self._fail("a value")
        self._index += 1
        if token.kind != "number":
            return Name(token.unquoted) if token.kind == "column" else Constant(token.unquoted)
        if math.isinf(float(token.text)):
            raise FormulaError(f"The number {token.text} is too large. Keep it under 1e308.", token.position)
        return Constant(float(token.text))

    def _word(self) -> Expression:
        token = self._next
        word = token.text.lower()
        if word in _KEYWORDS - _WORD_VALUES.keys():
            self._fail("a value")
        self._index += 1
        if self._next.text == "(":
            name = "is_missing" if word == "missing" else _SYNONYMS.get(word, word)
            return _checked_call(name, self._arguments(), token)
        return Constant(_WORD_VALUES[word]) if word in _WORD_VALUES else Name(token.text)

    def _conditional(self, token: _Token) -> Expression:
        """Either `if(condition, a, b)` or `if condition then a else b`."""
        if self._next.text == "(" and self._bracket_holds_list():
            return _checked_call("if", self._arguments(), token)
        condition = self._nested(self._either)
        self._expect("then")
        then = self._nested(self._either)
        self._expect("else")
        return call("if", condition, then, self._nested(self._either))

    def _bracket_holds_list(self) -> bool:
        depth = 0
        for token in self._tokens[self._index :]:
            depth += (token.text == "(") - (token.text == ")")
            if depth == 0 or (depth == 1 and token.text == ","):
                break
        return depth > 0

    def _arguments(self) -> list[Expression]:
        self._expect("(")
        arguments = [self._nested(self._either)]
        while self._accept(","):
            arguments.append(self._nested(self._either))
        self._expect(")")
        return arguments

    def _nested(self, read: Callable[[], Expression]) -> Expression:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _too_deep()
        expression = read()
        self._depth -= 1
        return expression

    @property
    def _next(self) -> _Token:
        return self._tokens[self._index]

    def _accept(self, *choices: str) -> str | None:
        text = self._next.text.lower()
        if text not in choices:
            return None
        self._index += 1
        return text

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            self._fail(f"'{text}'")

    def _fail(self, expected: str) -> NoReturn:
        token = self._next
        if token.kind == "end":
            raise FormulaError(f"The formula ends where {expected} is expected. Complete it.", token.position)
        if token.text in ("`", '"', "'"):
            raise FormulaError(
                f"The {token.text} at character {token.position + 1} is never closed. Close it.", token.position
            )
        raise FormulaError(
            f"Expected {expected} at character {token.position + 1}, not '{token.text}'. "
            "Write a name with spaces or signs in backticks, as in `unit price`.",
            token.position,
        )


def _joined(function: str, parts: list[Expression]) -> Expression:
    return parts[0] if len(parts) == 1 else Call(function, tuple(parts))


def _checked_call(name: str, arguments: list[Expression], token: _Token) -> Expression:
    offered = [known for known, function in FUNCTIONS.items() if function.usage]
    if name not in offered:
        raise FormulaError(f"There is no function '{token.text}'. {suggestion(name, offered)}", token.position)
    function = FUNCTIONS[name]
    extra = len(arguments) - len(function.takes)
    if extra < -function.optional or (extra > 0 and not function.repeats):
        raise FormulaError(
            f"{name} was given {counted(len(arguments), 'value')}. Write {function.usage}.", token.position
        )
    return Call(name, tuple(arguments))
