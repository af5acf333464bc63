"""Printing a model as one SQL query."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from flowminer.core.columns import is_missing, kind_of
from flowminer.core.errors import DataError, WorkflowError
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.functions import FUNCTIONS
from flowminer.core.expressions.kinds import lookup_kind
from flowminer.core.expressions.tree import Call, Expression, Lookup, names_in
from flowminer.core.model import Model
from flowminer.core.steps.dense import DenseLayers
from flowminer.core.steps.derive import Derive
from flowminer.core.steps.reference import ReferenceSet
from flowminer.core.steps.trees import Split, Tree, TreeEnsemble
from flowminer.core.variables import Kind, Value, Variable
from flowminer.export.score_code import DEFAULT_DIALECT, DEFAULT_TABLE
from flowminer.export.score_code.printer import Printer, comment
from flowminer.export.score_code.sql_dialects import Dialect, dialect_named
from flowminer.export.score_code.sql_query import ALTERNATIVE, Query, Term, spaced

_ORDERED = ("less", "at_most", "greater", "at_least", "min", "max")
_TAKE_TESTS = ("and", "or", "not")
_ALWAYS_DEFINED = ("negate", "abs", "tanh", "logistic", "as_number", "as_test", "in_code_order")
_OPERATORS = {"add": "+", "multiply": "*", "and": "AND", "or": "OR", "concat": "||"}
_MOST_LEAF_COLUMNS = 600


def sql_code(model: Model, dialect: str = DEFAULT_DIALECT, table: str = DEFAULT_TABLE) -> str:
    """A query that gives every row of `table` with the columns that `model.score` adds."""
    printer = _SqlPrinter(dialect_named(dialect))
    source = ".".join(map(printer.dialect.identifier, _table_parts(table)))
    outputs = {name: printer.value(term) for name, term in printer.outputs_of(model).items()}
    return comment("--", [*model.heading(), f"Dialect: {printer.dialect.name}"]) + printer.query.text(source, outputs)


def _table_parts(table: str) -> list[str]:
    """`schema.table`; double quotes keep a dot inside a name."""
    parts = next(csv.reader([table], delimiter=".")) if table.isprintable() else []
    if not parts or not all(parts):
        raise WorkflowError(f"{table!r} is not a table's name. Write it as table or schema.table.")
    return parts


class _SqlPrinter(Printer[Term]):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__()
        self.dialect, self.query = dialect, Query(dialect)

    def input(self, variable: Variable, aliases: Mapping[str, str]) -> Term:
        column = self.query.input(variable.name, self.dialect.formula(f"read_{variable.kind}"))
        # A query cannot tell a column's type, so only the spellings of true and false are safe to mend.
        truths = [(alias, level) for alias, level in aliases.items() if level.isalpha()]
        cases = [(self._among(column, [alias]), self.constant(level)) for alias, level in truths]
        return self.query.named(self._case(cases, column, [column]), variable.name)

    def value(self, term: Term) -> Term:
        return self._formula("as_number", term) if term.is_test else term

    def expression(self, expression: Expression, wanted: Kind = Kind.NUMBER) -> Term:
        if not isinstance(expression, Call | Lookup) or names_in(expression):
            return super().expression(expression, wanted)
        # Computed here, since PostgreSQL computes constants even in a branch that no row takes.
        column = evaluate(expression, {}, 1)
        if is_missing(column)[0]:
            return self.constant(None, self.kind_of(expression) or wanted)
        if kind_of(column) == Kind.DATE:
            return self._formula("date", self.constant(str(np.datetime_as_string(column[0])).replace("T", " ")))
        return self.constant(column[0])

    def constant(self, value: Value | None, kind: Kind = Kind.NUMBER) -> Term:
        if value is None:
            return Term(self.dialect.formula(f"missing_{kind}"))
        return Term(self.dialect.text(value) if isinstance(value, str) else self.dialect.number(value), known=True)

    def lookup(self, lookup: Lookup, argument: Term, table: Mapping[Value, Value | None]) -> Term:
        subject = self.query.reusable(self.value(argument))
        return self._translated(subject, table.items(), lookup.default, lookup.missing, lookup_kind(lookup))

    def _translated(
        self,
        subject: Term,
        pairs: Iterable[tuple[Value, Value | None]],
        default: Value | None,
        missing: Value | None,
        kind: Kind,
    ) -> Term:
        by_value: dict[Value | None, list[Value]] = {}
        for key, value in pairs:
            if value != default:
                by_value.setdefault(value, []).append(key)
        cases = [(self._among(subject, keys), self.constant(value, kind)) for value, keys in by_value.items()]
        if missing != default and not subject.known:
            cases.append((f"{subject.text} IS NULL", self.constant(missing, kind)))
        return self._case(cases, self.constant(default, kind), [subject])

    def call(self, call: Call, arguments: Sequence[Term], shared: Kind) -> Term:
        name = call.function
        tests = len(arguments) if name in _TAKE_TESTS else int(name == "if")
        terms = [self._test(term) if index < tests else self.value(term) for index, term in enumerate(arguments)]
        if name in _ORDERED and shared == Kind.TEXT:
            terms = [self._formula("in_code_order", term) for term in terms]
        if name in _OPERATORS:
            return self.query.joined(_OPERATORS[name], terms)
        composed: dict[str, Callable[..., Term]] = {
            "coalesce": self._coalesce, "mean": self._mean, "which_max": self._which_max, "bin": self._bin,
            "min": lambda *terms: self._extreme(0, terms), "max": lambda *terms: self._extreme(1, terms),
            "mod": self._mod, "round": self._round, "text": self._text, "divide": self._divide,
        }  # fmt: skip
        if name in composed:
            return composed[name](*terms)
        made = self._formula(name, *terms)
        return replace(made, is_test=FUNCTIONS[name].is_test, known=made.known or name == "is_missing")

    def derive(self, step: Derive) -> Term:
        return self.query.named(self.value(self.expression(step.expression)), step.name)

    def trees(self, step: TreeEnsemble) -> Sequence[Term]:
        sums: list[list[Term]] = [[] for _ in step.outputs]
        for tree in step.trees:
            for index, term in enumerate(self._tree_values(tree, by_leaf=len(step.trees) <= _MOST_LEAF_COLUMNS)):
                sums[tree.first_output + index].append(term)
        totals = (self.query.joined("+", terms or [self.constant(0.0)]) for terms in sums)
        return [self.query.named(total, name) for total, name in zip(totals, step.outputs, strict=True)]

    def layers(self, step: DenseLayers) -> Sequence[Term]:
        signal = [self.query.named(self.value(self.expression(feature)), "feature") for feature in step.features]
        for layer in step.layers:
            units = []
            for weights, bias in zip(layer.weights, layer.biases, strict=True):
                products = [self.query.joined("*", [self.constant(w), x]) for w, x in zip(weights, signal, strict=True)]
                unit = self.query.joined("+", [*products, self.constant(bias)])
                if layer.activation == "relu":
                    unit = self._extreme(1, [unit, self.constant(0.0)])
                elif layer.activation != "identity":
                    unit = self._formula(layer.activation, unit)
                units.append(self.query.named(unit, "unit"))
            signal = units
        return signal

    def references(self, step: ReferenceSet) -> Sequence[Term]:
        raise DataError(
            f"This model compares each row with {len(step.rows):,} stored rows, so it cannot be written in SQL. "
            + ALTERNATIVE
        )

    def _formula(self, name: str, *terms: Term) -> Term:
        formula = self.dialect.formula(name)
        parts = [self.query.reusable(t) if formula.count(f"{{{i}}}") > 1 else t for i, t in enumerate(terms)]
        # A formula has parentheses and CASEs of its own, which count toward the limit on nesting.
        own = Term("", nesting=min(formula.count("(") // 2, 3) + max(part.nesting for part in parts))
        known = name in _ALWAYS_DEFINED and all(part.known for part in parts)
        return self.query.term(formula.format(*(part.text for part in parts)), [*parts, own], known=known)

    def _test(self, term: Term) -> Term:
        return term if term.is_test else replace(self._formula("as_test", term), is_test=True)

    def _case(self, cases: Sequence[tuple[str, Term]], otherwise: Term, tested: Iterable[Term]) -> Term:
        if not cases:
            return otherwise
        results = [*(result for _, result in cases), otherwise]
        text = spaced([*(f"WHEN {test} THEN {result.text}" for test, result in cases), f"ELSE {otherwise.text}"])
        return self.query.term(f"CASE {text} END", [*results, *tested], known=all(term.known for term in results))

    def _among(self, subject: Term, levels: Sequence[Value], negated: bool = False) -> str:
        written = ", ".join(self.constant(level).text for level in levels)
        if len(levels) == 1:
            return f"{subject.text} {'<>' if negated else '='} {written}"
        return f"{subject.text} {'NOT IN' if negated else 'IN'} ({written})"

    def _function(self, name: str, terms: Sequence[Term]) -> Term:
        return self.query.chain(lambda texts: f"{name}({', '.join(texts)})", terms)

    def _coalesce(self, *terms: Term) -> Term:
        return replace(self._function("COALESCE", terms), known=any(term.known for term in terms))

    def _divide(self, dividend: Term, divisor: Term) -> Term:
        if divisor.known and not divisor.reads and divisor != self.constant(0.0) and divisor != self.constant(-0.0):
            return self.query.joined("/", [dividend, divisor])
        return self._formula("divide", dividend, divisor)

    def _mean(self, *terms: Term) -> Term:
        return self._divide(self.query.joined("+", terms), self.constant(len(terms)))

    def _extreme(self, which: int, terms: Sequence[Term]) -> Term:
        """Most databases pass over a NULL here, where a missing value should give a missing result."""
        terms = [term if term.known else self.query.reusable(term) for term in terms]
        extreme = self._function(self.dialect.extremes[which], terms)
        absent = [self._formula("is_missing", term) for term in terms if not term.known]
        if not absent:
            return extreme
        test = self.query.joined("OR", absent)
        return self._case([(test.text, Term("NULL"))], extreme, [test])

    def _which_max(self, *terms: Term) -> Term:
        named = [self.query.named(term) for term in terms]
        best = self.query.named(self._extreme(1, named), "highest")
        cases = [(f"{term.text} = {best.text}", self.constant(place)) for place, term in enumerate(named, start=1)]
        return self._case(cases, self.constant(None), [best, *named])

    def _bin(self, number: Term, *cuts: Term) -> Term:
        number = self.query.named(number)
        reached = [self._formula("as_number", self._formula("at_least", number, cut)) for cut in cuts]
        return self.query.joined("+", reached) if cuts else self.query.joined("*", [number, self.constant(0.0)])

    def _mod(self, dividend: Term, divisor: Term) -> Term:
        return self._formula("with_sign_of", self._formula("remainder", dividend, divisor), divisor)

    def _round(self, number: Term, digits: Term | None = None) -> Term:
        return self._formula("round_at", number, self._formula("scale_for", digits) if digits else self.constant(1.0))

    def _text(self, number: Term) -> Term:
        number = self.query.named(number)
        return self._formula("text", number, self._formula("fraction_text", number))

    def _tree_values(self, tree: Tree, by_leaf: bool) -> list[Term]:
        """The tree's contribution to each of its outputs."""
        leaves = {position: node.value for position, node in enumerate(tree.nodes) if node.value and not node.split}
        sizes, outputs = _subtree_sizes(tree), range(max(map(len, leaves.values())))
        columns = [{position: values[index] for position, values in leaves.items()} for index in outputs]
        if len(columns) == 1 or not by_leaf or len(leaves) == 1:
            return [self._subtree(tree, 0, sizes, values) for values in columns]
        leaf = self.query.named(self._subtree(tree, 0, sizes, {position: position for position in leaves}), "leaf")
        return [self._translated(leaf, values.items(), 0.0, 0.0, Kind.NUMBER) for values in columns]

    def _subtree(self, tree: Tree, position: int, sizes: Mapping[int, int], values: Mapping[int, float]) -> Term:
        """The largest branch carries on in the same CASE, so that even a deep tree nests only a few levels."""
        cases, tested = [], []
        while split := (node := tree.nodes[position]).split:
            subject, position = self.scope[split.variable], max(node.children, key=sizes.__getitem__)
            tested.append(subject)
            for branch, child in enumerate(node.children):
                if child != position and (test := self._branch_test(subject, split, branch)):
                    cases.append((test, self._subtree(tree, child, sizes, values)))
        return self._case(cases, self.constant(values[position]), tested)

    def _branch_test(self, subject: Term, split: Split, branch: int) -> str:
        """True for the rows that take the branch; empty if none can."""
        tests, present = [], f"{subject.text} IS NOT NULL"
        if split.groups and branch == split.unseen:
            others = [level for index, group in enumerate(split.groups) if index != branch for level in group]
            tests.append(self._among(subject, others, negated=True) if others else present)
        elif branch < len(split.groups) and split.groups[branch]:
            tests.append(self._among(subject, split.groups[branch]))
        elif not split.groups and branch <= len(split.cuts):
            signs = (">", "<=") if split.inclusive else (">=", "<")
            ends = zip(signs, (None, *split.cuts, None)[branch : branch + 2], strict=True)
            bounds = [f"{subject.text} {sign} {self.constant(cut).text}" for sign, cut in ends if cut is not None]
            tests.append(" AND ".join(bounds) or present)
        if branch == split.missing and not subject.known:
            tests.append(f"{subject.text} IS NULL")
        return " OR ".join(tests)


def _subtree_sizes(tree: Tree) -> dict[int, int]:
    order = [0]
    for position in order:
        order.extend(tree.nodes[position].children if tree.nodes[position].split else ())
    sizes: dict[int, int] = {}
    for position in reversed(order):
        sizes[position] = 1 + sum(sizes.get(child, 0) for child in tree.nodes[position].children)
    return sizes
