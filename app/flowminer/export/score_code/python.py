"""Printing a model as one Python module that needs only numpy and pandas."""

import ast
import builtins
import inspect
import keyword
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from flowminer.core.expressions.kinds import lookup_kind
from flowminer.core.expressions.tree import Call, Expression, Lookup
from flowminer.core.lineage import BoundStep
from flowminer.core.model import Model
from flowminer.core.steps.dense import DenseLayers
from flowminer.core.steps.derive import Derive
from flowminer.core.steps.reference import Kernel, ReferenceSet
from flowminer.core.steps.trees import TreeEnsemble, TreeNode
from flowminer.core.variables import Kind, Value, Variable, unused_name
from flowminer.export.score_code import runtime
from flowminer.export.score_code.printer import Printer, comment

WIDTH = 110
_MAX_NESTING = 12
_READERS = {Kind.NUMBER: "read_numbers", Kind.TEXT: "read_texts", Kind.DATE: "read_dates"}
_BLANKS = {Kind.NUMBER: "np.nan", Kind.TEXT: "None", Kind.DATE: "np.datetime64('NaT', 'us')"}
_ACTIVATIONS = {"identity": "{}", "relu": "relu({})", "tanh": "np.tanh({})", "logistic": "logistic({})"}
_AS_IN_NUMPY = ("mod", "floor", "ceil", "abs", "sign", "sqrt", "sin", "cos", "tan", "tanh")
_DATE_PARTS = ("year", "quarter", "month", "day", "day_of_year", "hour", "minute")
_COMPARISONS = {
    "equal": "equal", "unequal": "not_equal", "less": "less", "at_most": "less_equal", "greater": "greater",
    "at_least": "greater_equal",
}  # fmt: skip
_RENAMED = {
    "add": "total", "multiply": "product", "and": "all_of", "or": "any_of", "not": "negation", "if": "choose",
    "min": "least", "max": "greatest", "bin": "cuts_reached", "round": "rounded", "number": "to_number",
    "date": "to_date",
}  # fmt: skip
_ON_TEXTS = {
    "upper": "str.upper, object", "lower": "str.lower, object", "trim": "trim, object", "length": "len, float",
    "contains": "str.__contains__, float", "starts_with": "str.startswith, float", "substring": "substring, object",
    "concat": "concat, object", "text": "number_text, object",
}  # fmt: skip
CALLS = {
    **{name: f"{name}({{}})" for name in ("divide", "is_missing", "coalesce", "mean", "which_max", "power")},
    **{name: f"{name}({{}})" for name in ("logistic", "days_between")},
    **{name: f"{helper}({{}})" for name, helper in _RENAMED.items()},
    **{name: f"each({helper}, {{}})" for name, helper in _ON_TEXTS.items()},
    **{name: f"compare(np.{test}, {{}})" for name, test in _COMPARISONS.items()},
    **{name: f"np.{name}({{}})" for name in _AS_IN_NUMPY},
    **{name: f"finite(np.{name}({{}}))" for name in ("exp", "log", "log10", "log2")},
    **{name: f"date_part('{name}', {{}})" for name in _DATE_PARTS},
    "weekday": "(date_part('day_of_week', {}) + 1)",
    "negate": "(0.0 - {})",
}  # fmt: skip
"""How each function is written; its arguments go in the braces."""

# The heading starts on line 3, since a comment on the first two lines can change how Python decodes the file.
_MODULE = '''\
"""Score code. Call `score(frame)` with a pandas DataFrame; only numpy and pandas are needed."""

{heading}
from typing import Any

import numpy as np
import pandas as pd


def score(frame: pd.DataFrame) -> pd.DataFrame:
    """The same rows in the same order, with the model's columns added."""
    inputs = {inputs}
    return score_in_blocks(frame, inputs, predict)


def predict(columns: Any, rows: int) -> Any:
{body}
    return {outputs}
'''


class Source(NamedTuple):
    text: str
    nesting: int = 0
    bare: str = ""
    """A product without its check for overflow, which a sum around it makes anyway."""


def python_code(model: Model) -> str:
    """The source of a module whose `score(frame)` gives what `model.score(frame)` does."""
    printer = _PythonPrinter()
    outputs = printer.outputs_of(model)
    module = _MODULE.format(
        heading=comment("#", model.heading()),
        inputs=_block("{", printer.readers, "}", indent=4),
        body="\n".join(line and f"    {line}" for line in printer.lines) + "\n",
        outputs=_block("{", (f"{name!r}: {code.text}" for name, code in outputs.items()), "}", indent=4),
    )
    sections = [module, *_helpers_for(module)]
    if printer.tables:
        sections.append("# The fitted values.\n\n" + "\n".join(printer.tables))
    return "\n\n".join(sections)


class _PythonPrinter(Printer[Source]):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.readers: list[str] = []
        self.tables: list[str] = []
        self._node: str | None = None
        reserved = [*keyword.kwlist, *vars(builtins), *vars(runtime), "score", "predict", "columns", "rows"]
        self._taken = dict.fromkeys(reserved)

    def input(self, variable: Variable, aliases: Mapping[str, str]) -> Source:
        reader = f"respelled({_literal(aliases)})" if aliases else _READERS[variable.kind]
        self.readers.append(f"{variable.name!r}: {reader}")
        return self._assign([variable.name], f"columns[{variable.name!r}]")[0]

    def step(self, bound: BoundStep) -> Sequence[Source]:
        if bound.node != self._node:
            self._node = bound.node
            self.lines += ["", comment("#", [f"Step: {bound.node}"]).rstrip()]
        return super().step(bound)

    def constant(self, value: Value | None, kind: Kind) -> Source:
        return Source(_BLANKS[kind] if value is None else _literal(value))

    def lookup(self, lookup: Lookup, argument: Source, table: Mapping[Value, Value | None]) -> Source:
        pairs = [f"{_literal(key)}: {_literal(value)}" for key, value in table.items()]
        written = f"{{{', '.join(pairs)}}}"
        if len(written) > WIDTH // 2:
            written = self._table("levels", _block("{", pairs, "}"))
        as_text = ", dtype=object" if lookup_kind(lookup) == Kind.TEXT else ""
        rest = f"default={_literal(lookup.default)}, missing={_literal(lookup.missing)}{as_text}"
        return self._nested(f"lookup({argument.text}, {written}, {rest})", [argument])

    def call(self, call: Call, arguments: Sequence[Source], shared: Kind) -> Source:
        name = call.function
        parts = [part.bare or part.text if name == "add" else part.text for part in arguments]
        if name in ("add", "multiply") and len(parts) <= 3:
            written = (" + " if name == "add" else " * ").join(parts)
            made = self._nested(f"finite({written})", arguments)
            return made._replace(bare=written) if name == "multiply" and made.nesting else made
        return self._nested(CALLS[name].format(_arguments(parts)), arguments)

    def derive(self, step: Derive) -> Source:
        return self._assign(step.outputs, self.expression(step.expression).text)[0]

    def trees(self, step: TreeEnsemble) -> Sequence[Source]:
        trees = (
            _block(f"({tree.first_output}, [", (_literal(_node_data(node)) for node in tree.nodes), "])")
            for tree in step.trees
        )
        table = self._table("trees", _block("[", trees, "]"))
        columns = _block("{", (f"{name!r}: {self.scope[name].text}" for name in step.reads), "}")
        return self._unpack(step.outputs, f"tree_totals({table}, {len(step.outputs)}, rows, {columns})")

    def layers(self, step: DenseLayers) -> Sequence[Source]:
        signal = self._features(step.features)
        for layer in step.layers:
            units = self._matrix("layer", [[b, *w] for b, w in zip(layer.biases, layer.weights, strict=True)])
            signal = self._assign(["signal"], _ACTIVATIONS[layer.activation].format(f"layer({units}, {signal.text})"))[
                0
            ]
        return self._unpack(step.outputs, signal.text)

    def references(self, step: ReferenceSet) -> Sequence[Source]:
        features, rule = self._features(step.features), step.rule
        rows, values = self._matrix("reference rows", step.rows), self._matrix("reference values", step.values)
        if isinstance(rule, Kernel):
            weigh = f"kernel({rule.shape!r}, gamma={rule.gamma}, offset={rule.offset}, degree={rule.degree})"
        else:
            weights = self._table("reference weights", _numbers(rule.weights)) if rule.weights else None
            weigh = f"nearest({rule.k}, weights={weights}, by_distance={rule.by_distance})"
        return self._unpack(step.outputs, f"compare_with({rows}, {values}, {weigh}, {features.text})")

    def _features(self, features: Sequence[Expression]) -> Source:
        written = ["rows", *(self.expression(feature).text for feature in features)]
        return self._assign(["features"], f"feature_matrix({_arguments(written)})")[0]

    def _nested(self, text: str, parts: Sequence[Source]) -> Source:
        nesting = 1 + max(part.nesting for part in parts)
        return Source(text, nesting) if nesting < _MAX_NESTING else self._assign(["part"], text)[0]

    def _unpack(self, names: Sequence[str], matrix: str) -> list[Source]:
        return self._assign(names, matrix if len(names) > 1 else f"{matrix}[0]")

    def _assign(self, names: Sequence[str], text: str) -> list[Source]:
        targets = [self._identifier(name) for name in names]
        self.lines += f"{', '.join(targets)} = {text}".split("\n")
        return [Source(target) for target in targets]

    def _matrix(self, name: str, lines: Iterable[Sequence[float]]) -> str:
        return self._table(name, _block("[", map(_numbers, lines), "]"))

    def _table(self, name: str, text: str) -> str:
        identifier = self._identifier(f"{self._node or 'input'} {name}".upper())
        self.tables.append(f"{identifier} = {text}\n")
        return identifier

    def _identifier(self, name: str) -> str:
        plain = "_".join(re.findall("[A-Za-z0-9]+", name))[:40]
        identifier = unused_name(plain if plain[:1].isalpha() else f"column_{plain}".rstrip("_"), self._taken)
        self._taken[identifier] = None
        return identifier


def _node_data(node: TreeNode) -> object:
    if (split := node.split) is None:
        return node.value
    rule: dict[str, Any] = {"up_to" if split.inclusive else "below": split.cuts}
    rule = {"groups": split.groups, "unseen": split.unseen} if split.groups else rule
    return {"on": split.variable, **rule, "missing": split.missing, "to": node.children}


def _literal(value: object) -> str:
    """The only way that a name, level or number from a model gets into the code."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_literal(inner)}' for key, inner in value.items())}}}"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    return repr(str(value)) if isinstance(value, str) else str(value)


def _numbers(numbers: Sequence[float]) -> str:
    return "\n ".join(textwrap.wrap(_literal(numbers), WIDTH, break_long_words=False, break_on_hyphens=False))


def _arguments(parts: Sequence[str]) -> str:
    joined = ", ".join(parts)
    return joined if len(parts) == 1 or len(joined) <= WIDTH - 20 else _block("", parts, "")


def _block(opening: str, items: Iterable[str], closing: str, indent: int = 0) -> str:
    """One item on each line."""
    lines = "".join("\n    " + item.replace("\n", "\n    ") + "," for item in items)
    return f"{opening}{lines}\n{closing}".replace("\n", "\n" + " " * indent)


def _helpers_for(module: str) -> list[str]:
    """The source of each runtime function that the module uses, directly or through another."""
    sources = {name: inspect.getsource(member) for name, member in vars(runtime).items() if inspect.isfunction(member)}
    used, waiting = set[str](), [module]
    while waiting:
        names = {node.id for node in ast.walk(ast.parse(waiting.pop())) if isinstance(node, ast.Name)}
        waiting += [sources[name] for name in (names & sources.keys()) - used]
        used |= names
    return [source for name, source in sources.items() if name in used]
