"""Checking that a model holds together, so that one read from a file can be trusted to run and to be printed."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from flowminer.core.baseline import Baseline
from flowminer.core.errors import DataError, listed
from flowminer.core.expressions.functions import FUNCTIONS
from flowminer.core.expressions.kinds import result_kind
from flowminer.core.expressions.tree import Call, Expression, Lookup, children
from flowminer.core.lineage import BoundStep
from flowminer.core.model import Model
from flowminer.core.steps.dense import DenseLayers
from flowminer.core.steps.derive import Derive
from flowminer.core.steps.reference import Kernel, ReferenceSet
from flowminer.core.steps.trees import Split, Tree, TreeEnsemble
from flowminer.core.variables import Kind, Value, Variable

_MAX_DEGREE = 100
Kinds = Mapping[str, Kind]


def check_model(model: Model) -> None:
    """Raise a DataError whose text is a clause that names the first fault."""
    kinds = {variable.name: variable.kind for variable in model.inputs}
    _require(len(kinds) == len(model.inputs), "an input is listed twice")
    for number, bound in enumerate(model.steps, start=1):
        try:
            kinds |= _check_step(bound, kinds)
        except DataError as error:
            raise DataError(f"in step {number}, {str(error).rstrip('.')}") from None
    _require(bool(model.outputs), "it has no outputs")
    _require_known(model.outputs.values(), kinds)
    if prediction := model.prediction:
        _require_known(prediction.names, model.outputs)
        _require(all(kinds[model.outputs[name]] == Kind.NUMBER for name in prediction.value_names), "it predicts text")
        _check_levels(prediction.classes, prediction.target.kind)
    if model.baselines is not None:
        _check_baselines(model.baselines, model.inputs)
    if model.actuals:
        check_model(model.actuals)
        _require(prediction is not None and prediction.target.name in model.actuals.outputs, "it names two targets")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise DataError(fault)


def _require_known(names: Iterable[str], known: Mapping[str, object]) -> None:
    unknown = [name for name in names if name not in known]
    _require(not unknown, f"nothing provides {listed(unknown)}")


def _check_step(bound: BoundStep, slots: Kinds) -> dict[str, Kind]:
    """The kind of each slot that the step fills."""
    step, kind = bound.step, None
    _require_known(bound.reads.values(), slots)
    _require_known(step.reads, bound.reads)
    _require(0 < len(step.outputs) == len(bound.writes), "the outputs are not those that it writes")
    _require_known(step.outputs, bound.writes)
    _require(len(set(bound.writes.values()) - slots.keys()) == len(step.outputs), "a column is written twice")
    kinds = {name: slots[slot] for name, slot in bound.reads.items()}
    match step:
        case Derive():
            kind = _checked_kind(step.expression, kinds)
        case TreeEnsemble():
            for tree in step.trees:
                _check_tree(tree, len(step.outputs), kinds)
        case DenseLayers():
            width = _check_features(step.features, kinds)
            for layer in step.layers:
                _require(bool(layer.biases), "a layer has no units")
                _check_matrix(layer.weights, len(layer.biases), width, "a layer's weights")
                width = len(layer.biases)
            _require(width == len(step.outputs), "the last layer does not match the outputs")
        case ReferenceSet():
            _check_references(step, _check_features(step.features, kinds))
    return dict.fromkeys(bound.writes.values(), kind or Kind.NUMBER)


def _checked_kind(expression: Expression, kinds: Kinds) -> Kind | None:
    parts = [expression]
    for part in parts:
        parts.extend(children(part))
        if isinstance(part, Call):
            _require(part.function in FUNCTIONS, f"there is no function '{part.function}'")
            function, given = FUNCTIONS[part.function], len(part.arguments)
            most = len(function.takes)
            fits = given >= most - function.optional and (function.repeats or given <= most)
            _require(fits, f"{part.function}() has the wrong number of arguments")
    for part in parts:
        if isinstance(part, Lookup):
            _require(len(part.keys) == len(part.values), "a lookup's keys and values differ in number")
            _check_levels(part.keys, result_kind(part.argument, kinds))
            results = {type(value) for value in (*part.values, part.default, part.missing) if value is not None}
            _require(len(results) <= 1, "a lookup gives both text and numbers")
    return result_kind(expression, kinds)


def _check_levels(levels: Sequence[Value], kind: Kind | None) -> None:
    _require(len(set(levels)) == len(levels), "a level is listed twice")
    suit = all(kind == (Kind.TEXT if isinstance(level, str) else Kind.NUMBER) for level in levels)
    _require(suit, f"the levels {listed(levels, 3)} are not all of their column's kind")


def _check_features(features: Sequence[Expression], kinds: Kinds) -> int:
    _require(all(_checked_kind(feature, kinds) == Kind.NUMBER for feature in features), "a feature is not a number")
    return len(features)


def _check_matrix(lines: Sequence[Sequence[float]], height: int, width: int, what: str) -> None:
    _require(len(lines) == height and all(len(line) == width for line in lines), f"{what} have the wrong shape")


def _check_tree(tree: Tree, outputs: int, kinds: Kinds) -> None:
    order, reached = [0], set[int]()
    width = max((len(node.value) for node in tree.nodes), default=0)
    _require(width > 0 and 0 <= tree.first_output <= outputs - width, "a tree's values do not match the outputs")
    _require(all(len(node.value) in (0, width) for node in tree.nodes), "a tree's leaves differ in length")
    for position in order:
        _require(0 <= position < len(tree.nodes) and position not in reached, "a tree's branches do not form a tree")
        reached.add(position)
        node = tree.nodes[position]
        if node.split:
            _check_split(node.split, len(node.children), kinds[node.split.variable])
            order.extend(node.children)
        else:
            _require(bool(node.value) and not node.children, "a leaf has branches, or no value")


def _check_split(split: Split, branches: int, kind: Kind) -> None:
    needed = max(len(split.groups) or len(split.cuts) + 1, split.missing + 1, split.unseen + 1)
    _require(min(split.missing, split.unseen) >= 0 and branches >= needed, "a split lacks one of its branches")
    _require(bool(split.groups) or kind == Kind.NUMBER, f"a split cuts '{split.variable}', which is not a number")
    _require(all(low < high for low, high in pairwise(split.cuts)), "a split's cuts do not rise")
    _check_levels([level for group in split.groups for level in group], kind)


def _check_references(step: ReferenceSet, width: int) -> None:
    rows, rule = len(step.rows), step.rule
    _require(rows > 0, "there are no reference rows")
    _check_matrix(step.rows, rows, width, "the reference rows")
    _check_matrix(step.values, rows, len(step.outputs), "the reference values")
    if isinstance(rule, Kernel):
        _require(1 <= rule.degree <= _MAX_DEGREE, "the kernel's degree is out of range")
    else:
        _require(1 <= rule.k <= rows and len(rule.weights) in (0, rows), "the neighbors do not match the rows")


def _check_baselines(baselines: Sequence[Baseline], inputs: Sequence[Variable]) -> None:
    _require([b.name for b in baselines] == [v.name for v in inputs], "the baselines are not those of the inputs")
    for baseline, variable in zip(baselines, inputs, strict=True):
        _check_levels(baseline.levels, variable.kind)
        fits = len(baseline.counts) == baseline.bins and min(baseline.counts) >= 0
        _require(
            fits and (variable.kind == Kind.NUMBER or not baseline.cuts), f"'{variable.name}' has a wrong baseline"
        )
