"""What the printers of every language share: the walk over a model's steps and expressions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from flowminer.core.expressions.functions import ANY, FUNCTIONS
from flowminer.core.expressions.kinds import result_kind
from flowminer.core.expressions.tree import Call, Constant, Expression, Lookup, Name, call, indicator
from flowminer.core.lineage import BoundStep
from flowminer.core.model import Model
from flowminer.core.steps.dense import DenseLayers
from flowminer.core.steps.derive import Derive
from flowminer.core.steps.reference import ReferenceSet
from flowminer.core.steps.trees import TreeEnsemble
from flowminer.core.variables import Kind, Value, Variable

Code = TypeVar("Code")


class Printer(ABC, Generic[Code]):
    """Turns a model into `Code`, the language's own form of a column's value."""

    def __init__(self) -> None:
        self.scope: Mapping[str, Code] = {}
        self.kinds: Mapping[str, Kind] = {}
        """With `scope`: the columns that the current step reads, by the names it knows them by."""

    def outputs_of(self, model: Model) -> dict[str, Code]:
        """Print every step, and give the columns that scoring adds."""
        slots = {variable.name: self._read(variable, model.aliases(variable.name)) for variable in model.inputs}
        model = model.with_flags()
        kinds = model.slot_kinds()
        for bound in model.steps:
            self.scope = {name: slots[slot] for name, slot in bound.reads.items()}
            self.kinds = {name: kinds[slot] for name, slot in bound.reads.items()}
            made = zip(bound.step.outputs, self.step(bound), strict=True)
            slots |= {bound.writes[name]: code for name, code in made}
        return {name: slots[slot] for name, slot in model.outputs.items()}

    def _read(self, variable: Variable, aliases: Mapping[str, str]) -> Code:
        """An input, with the words and codes that meant missing in training made missing."""
        name, words, code = variable.name, variable.spelling.missing, self.input(variable, aliases)
        codes = [float(word) for word in words if re.fullmatch(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)", word)]
        absent: Sequence[Value] = words if variable.kind == Kind.TEXT else codes
        if not absent or variable.kind == Kind.DATE:
            return code
        self.scope, self.kinds = {name: code}, {name: variable.kind}
        return self.derive(Derive(name, call("if", indicator(name, *absent), None, Name(name))))

    def step(self, bound: BoundStep) -> Sequence[Code]:
        match step := bound.step:
            case Derive():
                return [self.derive(step)]
            case TreeEnsemble():
                return self.trees(step)
            case DenseLayers():
                return self.layers(step)
            case ReferenceSet():
                return self.references(step)

    def expression(self, expression: Expression, wanted: Kind = Kind.NUMBER) -> Code:
        """`wanted` is the kind that a bare missing value takes."""
        match expression:
            case Name(name):
                return self.scope[name]
            case Constant(value):
                return self.constant(value, wanted)
            case Lookup():
                given = self.kind_of(expression.argument) or Kind.NUMBER
                pairs = zip(expression.keys, expression.values, strict=True)
                table = {key: value for key, value in pairs if isinstance(key, str) == (given == Kind.TEXT)}
                return self.lookup(expression, self.expression(expression.argument), table)
            case Call(name, arguments):
                taken = [FUNCTIONS[name].kind_taken(position) for position in range(len(arguments))]
                found = (self.kind_of(argument) for argument, kind in zip(arguments, taken, strict=True) if kind is ANY)
                shared = next(filter(None, found), wanted if FUNCTIONS[name].gives is ANY else Kind.NUMBER)
                printed = [self.expression(part, kind or shared) for part, kind in zip(arguments, taken, strict=True)]
                return self.call(expression, printed, shared)

    def kind_of(self, expression: Expression) -> Kind | None:
        return result_kind(expression, self.kinds)

    @abstractmethod
    def input(self, variable: Variable, aliases: Mapping[str, str]) -> Code:
        """`aliases` gives the levels behind values that arrive as numbers or Booleans."""

    @abstractmethod
    def constant(self, value: Value | None, kind: Kind) -> Code: ...

    @abstractmethod
    def lookup(self, lookup: Lookup, argument: Code, table: Mapping[Value, Value | None]) -> Code: ...

    @abstractmethod
    def call(self, call: Call, arguments: Sequence[Code], shared: Kind) -> Code:
        """`shared` is the kind of the arguments that may be of any kind."""

    @abstractmethod
    def derive(self, step: Derive) -> Code: ...

    @abstractmethod
    def trees(self, step: TreeEnsemble) -> Sequence[Code]: ...

    @abstractmethod
    def layers(self, step: DenseLayers) -> Sequence[Code]: ...

    @abstractmethod
    def references(self, step: ReferenceSet) -> Sequence[Code]: ...


def comment(marker: str, lines: Sequence[str]) -> str:
    """Comment lines that no name inside them can break out of."""
    # Spark continues a comment whose line ends in a backslash, and replaces ${...} even here.
    cleaned = ("".join(letter if letter.isprintable() else " " for letter in line).rstrip("\\ ") for line in lines)
    return "".join(f"{marker} {line}".replace("${", "$ {").rstrip() + "\n" for line in cleaned)
