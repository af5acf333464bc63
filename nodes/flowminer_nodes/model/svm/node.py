from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from flowminer.core.columns import Floats, mean_and_deviation
from flowminer.core.errors import counted
from flowminer.core.expressions.tree import Expression, Name, call
from flowminer.core.features import Feature, feature_matrix
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Capability, Context
from flowminer.core.parallel import parallel_map
from flowminer.core.problem import Problem, stratified_folds
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.steps import Step
from flowminer.core.steps.dense import DenseLayers, Layer
from flowminer.core.steps.derive import Derive, scratch
from flowminer.core.steps.reference import Kernel, ReferenceSet
from flowminer_nodes.model.geometry import scaled_inputs, thinned, weights_of
from flowminer_nodes.model.svm.machines import REST, Machines, Trainer, platt
from flowminer_nodes.model.svm.report import Fitted, report

_MOST_ROWS = 100_000
_MOST_PAIRED_CLASSES = 30
_USUAL_WIDTH = 200
"""With more features than this, fewer rows are fitted exactly."""
_FOLDS = 3
_FEWEST_TO_FOLD = 20
_ROWS_FOR_ONE_FOLD = 30_000
_LARGEST_LOGIT = 50
_MOST_AVERAGE_WEIGHT = 10


class Svm(ModelNode):
    """Separate the classes by the widest margin, or fit a tube around an interval target.

    A support vector machine. Its kernel sets the boundary's shape: a plane if linear, a curve otherwise.
    Numbers are standardized, and each level of a class input is a 0/1 column. Probabilities are calibrated
    on held-out training rows. On a large table it changes to an approximation, and says so.
    """

    title = "SVM"
    icon = "mdi6.vector-line"
    keywords = ("support vector machine", "hp svm", "kernel", "margin", "svr", "rbf")

    class Settings(NodeSettings):
        kernel: Literal["linear", "polynomial", "radial", "sigmoid"] = setting("radial", "The shape of the boundary.")
        cost: float = setting(1, "C: the price of a row inside the margin. Higher fits more tightly.", gt=0, le=1e9)
        gamma: float | None = setting(
            None,
            "Higher bends the boundary more. Unset, it is 1 over the features' total variance.",
            shown_when={"kernel": ["polynomial", "radial", "sigmoid"]},
            gt=0,
            le=1e6,
        )
        degree: int = setting(3, "The polynomial's degree.", shown_when={"kernel": ["polynomial"]}, ge=1, le=10)
        offset: float | None = setting(
            None,
            "The constant inside the kernel. Unset, it is 1 for polynomial and -1 for sigmoid.",
            shown_when={"kernel": ["polynomial", "sigmoid"]},
            advanced=True,
            ge=-1000,
            le=1000,
        )
        epsilon: float = setting(0.1, "For an interval target: errors within this many deviations are free.", ge=0)
        margin_inputs: list[str] = setting(
            [], "Draw the margin over these two. Empty picks the most telling.", editor="columns", max_length=2
        )
        exact_rows: int = setting(10_000, "With more training rows, it approximates.", advanced=True, ge=0)
        landmarks: int = setting(500, "The rows that an approximation is built on.", advanced=True, ge=10, le=5000)
        seed: int = seed_setting()

    settings: Settings

    def can(self, capability: Capability) -> bool:
        return self.settings.kernel == "linear" if capability == Capability.EXPORTS_SQL else super().can(capability)

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        settings = self.settings
        profiles, features = scaled_inputs(problem, context)
        exact = self._is_exact(problem, len(features))
        train = problem.train if exact else thinned(problem.train, _MOST_ROWS, settings.seed)
        x, weights = feature_matrix(features, train.data), _bounded(weights_of(train), context)
        # A wild value must not widen the kernel until all other rows look alike.
        kernel = self._kernel(x.clip(-6, 6) if any(profile.has_wild for profile in profiles) else x, weights)
        trainer = Trainer(kernel, settings.cost, settings.epsilon, settings.landmarks, settings.seed)
        learn = trainer.exact if exact else trainer.approximate
        if not exact:
            self._note_approximation(problem, len(train), context)

        mean, deviation = (0.0, 1.0) if problem.classes else mean_and_deviation(train.y, train.weights)
        if problem.classes:
            machines, lines = self._calibrated(learn, x, train.y, weights, context)
        else:
            machines = learn(x, (train.y - mean) / (deviation or 1), weights)
            lines = [(deviation, mean)]
        if not machines.converged:
            context.warn(
                "not_converged", "The fit was stopped before it settled. Lower the cost, or try another kernel."
            )

        linear = settings.kernel == "linear"
        context.results.size = machines.slopes.size + len(lines) if linear else machines.references.size
        if context.reporting:
            fitted = Fitted(problem, train, profiles, features, x, machines, mean, deviation, settings.epsilon)
            report(fitted, settings.margin_inputs, context)
        return _steps(problem, features, machines, lines)

    def _is_exact(self, problem: Problem, width: int) -> bool:
        """An exact fit's time grows with the square of the rows, and its size with the square of the classes."""
        most = self.settings.exact_rows * min(1, _USUAL_WIDTH / width) ** 0.5
        return len(problem.train) <= most and len(problem.classes) <= _MOST_PAIRED_CLASSES

    def _kernel(self, x: Floats, weights: Floats) -> Kernel:
        settings = self.settings
        shares = weights / weights.sum()
        variance = np.einsum("r,rf,rf->", shares, x, x) - ((shares @ x) ** 2).sum()
        offset = {"polynomial": 1.0, "sigmoid": -1.0}.get(settings.kernel, 0.0)
        offset = offset if settings.offset is None else settings.offset
        return Kernel(settings.kernel, settings.gamma or 1 / max(float(variance), 1e-6), offset, settings.degree)

    def _note_approximation(self, problem: Problem, rows: int, context: Context) -> None:
        linear = self.settings.kernel == "linear"
        method = "a quicker linear fit" if linear else f"a kernel approximation on {self.settings.landmarks:,} rows"
        sample = f", fitted to a sample of {rows:,}" * (rows < len(problem.train))
        if len(problem.classes) > _MOST_PAIRED_CLASSES:
            cause, remedy = f"{len(problem.classes)} classes", ""
        else:
            cause, remedy = counted(len(problem.train), "training row"), " Raise exact_rows for the exact fit."
        context.note(
            "approximated",
            f"An exact fit to {cause} would be slow, so this is {method}{sample}, with no support vectors.{remedy}",
        )

    def _calibrated(
        self, learn: Callable[..., Machines], x: Floats, y: np.ndarray, weights: Floats, context: Context
    ) -> tuple[Machines, list[tuple[float, float]]]:
        """The machines, and for each the line from its decision values to log odds, fitted on out-of-fold values."""
        counts = np.bincount(y)
        folds = stratified_folds(y, _FOLDS, self.settings.seed)
        # A class's only row stays in every fit, so that each fit has the same machines.
        folds[counts[y] == 1] = -1
        one_is_enough = len(y) >= _ROWS_FOR_ONE_FOLD and counts.min() >= 1000
        used = range(0 if len(y) < _FEWEST_TO_FOLD else 1 if one_is_enough else _FOLDS)
        masks = [np.zeros(len(y), bool)] + [mask for fold in used if (mask := folds == fold).any()]
        machines, *others = parallel_map(
            lambda held: learn(x[~held], y[~held], weights[~held]), masks, worthwhile=len(y) > 500
        )
        context.progress(0.7)

        decisions = np.full((len(y), len(machines.sides)), np.nan)
        for held, other in zip(masks[1:], others, strict=True):
            decisions[held] = other.decide(x[held])
        if (unfolded := (folds < 0) | (not others)).any():
            decisions[unfolded] = machines.decide(x[unfolded])
        lines = []
        for column, (positive, negative) in zip(decisions.T, machines.sides, strict=True):
            rows = ~np.isnan(column) & ((y == positive) | (y == negative) | (negative == REST))
            lines.append(platt(column[rows], y[rows] == positive, weights[rows]))
        return machines, lines


def _steps(
    problem: Problem, features: list[Feature], machines: Machines, lines: list[tuple[float, float]]
) -> list[Step]:
    expressions = tuple(feature.expression for feature in features)
    names = tuple(scratch(f"machine {index}") for index in range(len(lines)))
    sums: Step
    if machines.kernel.shape == "linear":
        sums = DenseLayers(expressions, (Layer(machines.slopes.tolist(), [0.0] * len(names), "identity"),), names)
    else:
        rows, values = machines.references.tolist(), machines.coefficients.tolist()
        sums = ReferenceSet(expressions, rows, values, machines.kernel, names)
    scores = [
        Name(name) * slope + (shift + slope * intercept)
        for name, (slope, shift), intercept in zip(names, lines, machines.intercepts, strict=True)
    ]
    if not problem.classes:
        return [sums, Derive(problem.outputs[0], scores[0])]
    if len(problem.classes) == 2:
        return [sums, *problem.from_logit(scores[0])]
    # A class's probability is 1 over 1 plus the odds against it in each of its contests.
    against: list[list[Expression]] = [[] for _ in problem.classes]
    for score, (positive, negative) in zip(scores, machines.sides, strict=True):
        against[positive].append(call("exp", call("min", -score, _LARGEST_LOGIT)))
        if negative != REST:
            against[negative].append(call("exp", call("min", score, _LARGEST_LOGIT)))
    return [sums, *problem.from_weights([call("divide", 1, call("add", 1, *odds)) for odds in against])]


def _bounded(weights: Floats, context: Context) -> Floats:
    """A row's weight multiplies its cost, and at a huge cost the solver never settles."""
    if (average := weights.mean()) <= _MOST_AVERAGE_WEIGHT:
        return weights
    context.note("scaled_frequencies", f"The frequencies are scaled down to average {_MOST_AVERAGE_WEIGHT}.")
    return weights * (_MOST_AVERAGE_WEIGHT / average)
