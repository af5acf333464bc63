"""What Boosting and Forest share: coding inputs for LightGBM, and reading its trees back as our own."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.charts import ranked_bars
from flowminer.core.columns import MISSING, UNSEEN, Column, Floats, count_levels, encode, in_level_order
from flowminer.core.dataset import Dataset
from flowminer.core.errors import listed
from flowminer.core.features import check_matrix_size
from flowminer.core.node import Context
from flowminer.core.parallel import THREAD_NAME
from flowminer.core.problem import Examples, Problem
from flowminer.core.steps.trees import Split, Tree, TreeNode
from flowminer.core.variables import Kind, Level, Value, Variable

MAX_LEVELS = 1000
_CELLS_WORTH_THREADS = 200_000
_WIDE_FROM = 300
# The parts of LightGBM's `decision_type`.
_BY_LEVELS, _MISSING_GOES_LEFT, _SAW_MISSING = 1, 2, 8


@dataclass(frozen=True)
class Coding:
    """How one input is given to LightGBM: as it is, or as positions in `levels`."""

    name: str
    levels: tuple[Value, ...] = ()
    ordered: bool = False

    @property
    def categorical(self) -> bool:
        return bool(self.levels) and not self.ordered

    def numbers(self, column: Column) -> Floats:
        if not self.levels:
            return np.asarray(column)
        table = np.arange(len(self.levels) + 2.0)
        table[UNSEEN], table[MISSING] = np.nan, len(self.levels) if self.categorical else np.nan
        return table.take(encode(column, self.levels))

    def split_at(self, threshold: float, missing: int) -> Split:
        if not self.levels:
            return Split(self.name, (min(threshold, 1e300),), inclusive=True, missing=missing)
        lower = int(min(threshold + 1, len(self.levels)))
        groups = tuple(group for group in (self.levels[:lower], self.levels[lower:]) if group)
        return Split(self.name, groups=groups, missing=missing, unseen=missing)


@dataclass(frozen=True, eq=False)
class Table:
    """A problem's training rows as LightGBM takes them."""

    codings: list[Coding]
    matrix: Floats
    weights: Floats | None

    @classmethod
    def of(cls, problem: Problem, context: Context) -> "Table":
        train = problem.train
        codings = [_coding(variable, train.data) for variable in problem.inputs]
        if crowded := [coding.name for coding in codings if len(coding.levels) == MAX_LEVELS]:
            context.note(
                "pooled_levels", f"Levels beyond the {MAX_LEVELS:,} commonest are pooled in {listed(crowded)}."
            )
        # LightGBM's penalties count rows, so frequencies given as fractions of a whole would swamp them.
        weights = None if train.weights is None else train.weights / min(train.weights.mean(), 1)
        return cls(codings, _matrix(codings, train.data), weights)

    def options(self, min_leaf: int, seed: int) -> dict[str, Any]:
        """The LightGBM parameters that both models start from."""
        in_a_replay = threading.current_thread().name.startswith(THREAD_NAME)
        frequency = 1 if self.weights is None else self.weights.mean()
        leaf = max(1, min(round(min_leaf / frequency), len(self.matrix) // 4))
        return {
            "verbosity": -1,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1 if in_a_replay or self.matrix.size < _CELLS_WORTH_THREADS else 0,
            "feature_pre_filter": False,
            "min_data_in_leaf": leaf,
            "min_data_per_group": 2 * leaf,
            "min_data_in_bin": min(leaf, 3),
            "cat_smooth": leaf,
            # Every node scans every bin of every input, which on a wide table is most of the work.
            "max_bin": 255 if self.matrix.shape[1] <= _WIDE_FROM else 31,
        }

    def training(self, label: Floats, options: dict[str, Any]) -> Any:
        import lightgbm

        categorical = [index for index, coding in enumerate(self.codings) if coding.categorical]
        return lightgbm.Dataset(
            self.matrix, label, weight=self.weights, categorical_feature=categorical, params=options
        ).construct()

    def validation(self, training: Any, examples: Examples, label: Floats) -> Any:
        matrix = _matrix(self.codings, examples.data)
        return training.create_valid(matrix, label, examples.weights, params=training.params).construct()


@dataclass(frozen=True)
class GrownTree:
    tree: Tree
    gains: list[tuple[str, float]]
    """Each split's variable, and how much it lowered the loss."""


def read_trees(booster: Any, codings: Sequence[Coding], rounds: int, scale: float = 1.0) -> Iterator[GrownTree]:
    """The trees of a booster's first rounds, with their leaves multiplied by `scale`."""
    # The text format holds every digit, and is read many times faster than the nested JSON of `dump_model`.
    blocks = booster.model_to_string(rounds).partition("\nend of trees")[0].split("\nTree=")[1:]
    outputs = booster.num_model_per_iteration()
    for index, block in enumerate(blocks):
        fields = {name: text.split() for name, _, text in (line.partition("=") for line in block.splitlines())}
        nodes = list(_inner_nodes(fields, codings))
        splits = zip(fields["split_feature"], fields["split_gain"], strict=True)
        gains = [(codings[int(feature)].name, float(gain)) for feature, gain in splits]
        nodes += [TreeNode((float(value) * scale,)) for value in fields["leaf_value"]]
        yield GrownTree(Tree(tuple(nodes), index % outputs), gains)


def report_trees(model: str, grown: Sequence[GrownTree], table: Table, context: Context) -> None:
    """The model's size, and each input's importance."""
    context.results.size = sum(len(one.gains) + 1 for one in grown)
    if not context.reporting:
        return
    splits = pd.DataFrame([gain for one in grown for gain in one.gains], columns=["variable", "gain"])
    totals = splits.astype({"gain": float}).groupby("variable")["gain"].agg(importance="sum", splits="size")
    totals = totals.reindex(pd.Index([coding.name for coding in table.codings], name="variable"), fill_value=0)
    totals["importance"] /= totals["importance"].max() or 1
    totals = totals.sort_values("importance", ascending=False, kind="stable")
    context.results.tables["importance"] = totals.reset_index()
    context.results.charts["importance"] = ranked_bars(
        "Importance of the inputs", "Gain, relative to the best input", totals["importance"].to_dict(), model
    )
    if splits.empty:
        context.warn(
            "no_splits", "No split was found, so every row gets one prediction. Use more rows or other inputs."
        )


def _inner_nodes(fields: dict[str, list[str]], codings: Sequence[Coding]) -> Iterator[TreeNode]:
    """LightGBM numbers splits from 0 and leaves from -1 down; in our tree the leaves follow the splits."""
    features, kinds = (np.array(fields[name], int) for name in ("split_feature", "decision_type"))
    sides = np.array([fields["left_child"], fields["right_child"]], int)
    sides = np.where(sides >= 0, sides, len(features) + ~sides)
    left_rows, right_rows = np.array(fields["internal_count"] + fields["leaf_count"], int)[sides]
    # With no missing value in training, LightGBM would read one as zero. It goes with the majority instead.
    missing = np.where(kinds & _SAW_MISSING, kinds & _MISSING_GOES_LEFT == 0, left_rows < right_rows).astype(int)
    lines = np.column_stack([features, kinds & _BY_LEVELS, missing, *sides]).tolist()
    for (feature, by_levels, branch, left, right), threshold in zip(lines, fields["threshold"], strict=True):
        if by_levels:
            start, stop = map(int, fields["cat_boundaries"][int(threshold) : int(threshold) + 2])
            words = np.array(fields["cat_threshold"][start:stop], "<u4")
            codes = np.unpackbits(words.view(np.uint8), bitorder="little").nonzero()[0].tolist()
            yield _by_levels(codings[feature], codes, left, right)
        else:
            yield TreeNode((), codings[feature].split_at(float(threshold), branch), (left, right))


def _by_levels(coding: Coding, codes: list[int], left: int, right: int) -> TreeNode:
    """The listed codes go left, and all others right."""
    chosen = tuple(coding.levels[code] for code in codes if code < len(coding.levels))
    if not chosen:
        return TreeNode((), Split(coding.name, groups=(coding.levels[:1],), missing=1, unseen=0), (right, left))
    missing = 0 if len(chosen) < len(codes) else 1
    return TreeNode((), Split(coding.name, groups=(chosen,), missing=missing, unseen=1), (left, right))


def _coding(variable: Variable, train: Dataset) -> Coding:
    if variable.kind == Kind.NUMBER and variable.level != Level.NOMINAL:
        return Coding(variable.name)
    counts = count_levels(train[variable.name], train.weights)
    commonest = sorted(sorted(counts, key=lambda level: -counts[level])[:MAX_LEVELS])
    # A column with no levels at all still needs one, to be coded as text.
    levels = tuple(in_level_order(commonest, variable)) or ("",) * (variable.kind == Kind.TEXT)
    return Coding(variable.name, levels, variable.level == Level.ORDINAL)


def _matrix(codings: Sequence[Coding], data: Dataset) -> Floats:
    check_matrix_size(len(data), len(codings))
    matrix = np.empty((len(data), len(codings)), order="F")
    for line, coding in zip(matrix.T, codings, strict=True):
        line[:] = coding.numbers(data[coding.name])
    return matrix
