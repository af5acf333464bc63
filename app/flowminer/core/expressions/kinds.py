"""Working out what kind of value an expression gives, without computing it."""

from collections.abc import Mapping

from flowminer.core.errors import FormulaError, suggestion
from flowminer.core.expressions.functions import ANY, FUNCTIONS
from flowminer.core.expressions.tree import Call, Constant, Expression, Lookup, Name
from flowminer.core.variables import Kind

_REMEDIES = {
    Kind.TEXT: "Write a column's name in backticks and text in quotes; number(...) and date(...) convert text.",
    Kind.NUMBER: "Put text in quotes, or convert a number with text(...).",
    Kind.DATE: 'Take a part of a date with year(...), subtract with days_between(...), or write date("2024-01-31").',
}


def result_kind(expression: Expression, kinds: Mapping[str, Kind]) -> Kind | None:
    """The kind of the result, given each column's; None for a bare missing value. Refuses a mismatch."""
    match expression:
        case Name(name):
            if name not in kinds:
                raise FormulaError(f"There is no column '{name}'. {suggestion(name, kinds)}")
            return kinds[name]
        case Constant(None):
            return None
        case Constant(value):
            return Kind.TEXT if isinstance(value, str) else Kind.NUMBER
        case Lookup():
            result_kind(expression.argument, kinds)
            return lookup_kind(expression)
        case Call():
            return _call_kind(expression, kinds)


def lookup_kind(lookup: Lookup) -> Kind:
    gives_text = any(isinstance(value, str) for value in (*lookup.values, lookup.default, lookup.missing))
    return Kind.TEXT if gives_text else Kind.NUMBER


def _call_kind(call: Call, kinds: Mapping[str, Kind]) -> Kind | None:
    function = FUNCTIONS[call.function]
    shared: Kind | None = None
    for position, argument in enumerate(call.arguments):
        given, wanted = result_kind(argument, kinds), function.kind_taken(position)
        if wanted is ANY:
            wanted = shared = shared or given
        if given and wanted and given != wanted:
            where = f"{call.function}()" if function.usage else "an operator"
            remedy = _REMEDIES[Kind.DATE if Kind.DATE in (given, wanted) else given]
            raise FormulaError(f"{_described(argument)} is of kind {given}, where {where} needs {wanted}. {remedy}")
    return function.gives or shared


def _described(expression: Expression) -> str:
    match expression:
        case Name(name):
            return f"Column '{name}'"
        case Constant(value):
            return f"The value {value!r}"
    return "Part of the formula"
