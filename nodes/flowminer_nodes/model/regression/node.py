from collections.abc import Sequence
from typing import Literal

from flowminer.core.errors import DataError, listed
from flowminer.core.expressions.tree import Constant
from flowminer.core.features import check_matrix_size, profile_inputs
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps import Step
from flowminer.core.steps.derive import Derive
from flowminer_nodes.model.regression.effects import Effect, build_effects
from flowminer_nodes.model.regression.equation import Equation, Layout
from flowminer_nodes.model.regression.estimates import Solver
from flowminer_nodes.model.regression.linear import Linear
from flowminer_nodes.model.regression.logistic import Logistic
from flowminer_nodes.model.regression.report import report
from flowminer_nodes.model.regression.selection import Candidate, Method, Move, select

MAX_PARAMETERS = 6000
_ENTERS, _REMOVES = ["forward", "stepwise"], ["backward", "stepwise"]


class Regression(ModelNode):
    """Fit a linear, logistic or multinomial regression, as the target requires.

    A class input enters and leaves whole, and its odds ratios compare each level with the last.
    Missing inputs are filled and flagged, so no row is dropped.
    """

    icon = "mdi6.chart-line"
    keywords = (
        "linear",
        "logistic",
        "logit",
        "multinomial",
        "least squares",
        "stepwise",
        "polynomial",
        "ridge",
        "hp regression",
    )

    class Settings(NodeSettings):
        selection: Method = setting("none", "How inputs are chosen: all of them, or one at a time by significance.")
        entry: float = setting(
            0.05, "An effect enters below this p-value.", shown_when={"selection": _ENTERS}, gt=0, le=1
        )
        stay: float = setting(
            0.05, "An effect leaves above this p-value.", shown_when={"selection": _REMOVES}, gt=0, le=1
        )
        choose: Literal["last", "aic", "sbc"] = setting(
            "last", "Which step's model to keep.", advanced=True, shown_when={"selection": ["backward", *_ENTERS]}
        )
        degree: int = setting(1, "Add each interval input's powers up to this one.", ge=1, le=20)
        interactions: bool = setting(False, "Add the product of each pair of interval inputs.", advanced=True)
        coding: Literal["deviation", "reference"] = setting(
            "deviation",
            "A level's coefficient compares it with the levels' average, or with the last level.",
            advanced=True,
        )
        ridge: float = setting(
            0, "The penalty on the squared coefficients of standardized inputs.", advanced=True, ge=0
        )

    settings: Settings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        settings = self.settings
        profiles = profile_inputs(problem.train.data, problem.inputs, context, resistant=True)
        effects = build_effects(profiles, settings.degree, settings.interactions, settings.coding == "deviation")
        _check_size(effects, problem)
        layout = Layout(effects, problem.train.data)
        position = {effect.name: index for index, effect in enumerate(effects)}
        candidates = [
            Candidate(terms, frozenset(position[name] for name in effect.needs))
            for effect, terms in zip(effects, layout.terms, strict=True)
        ]
        solver = self._solver(layout, problem, context)
        moves = select(solver, candidates, settings.selection, settings.entry, settings.stay, context.progress)
        kept = self._kept(moves)
        equation = Equation(layout, kept.chosen, kept.estimates)
        _mention_trouble(equation, context)
        context.results.size = kept.estimates.coefficients.size
        if context.reporting:
            report(equation, moves, problem, context.results)
        lines = equation.expressions()
        if not problem.classes:
            return [Derive(problem.outputs[0], lines[0])]
        return problem.from_logit(lines[0]) if len(lines) == 1 else problem.from_log_weights([*lines, Constant(0.0)])

    def _solver(self, layout: Layout, problem: Problem, context: Context) -> Solver:
        design, ridge = layout.design, self.settings.ridge
        if len(design.columns) > design.total_weight and not ridge and self.settings.selection not in _ENTERS:
            ridge = len(design.columns) / design.total_weight
            context.warn(
                "more_terms_than_rows",
                f"There are {len(design.columns):,} terms and only {design.total_weight:,.0f} training rows, so a "
                f"ridge of {ridge:.3g} was applied. Use forward selection, or fewer inputs.",
            )
        if ridge:
            context.note("ridge", "With a ridge, the standard errors and p-values are only approximate.")
        if not problem.classes:
            return Linear(design, problem.train.y, ridge)
        progress = context.progress if self.settings.selection == "none" else lambda share: None
        return Logistic(design, problem.train.y, len(problem.classes), ridge, progress)

    def _kept(self, moves: Sequence[Move]) -> Move:
        choose = self.settings.choose
        return moves[-1] if choose == "last" else min(moves, key=lambda move: getattr(move.estimates, choose))


def _check_size(effects: Sequence[Effect], problem: Problem) -> None:
    terms = 1 + sum(len(effect.labels) for effect in effects)
    parameters = terms * max(len(problem.classes) - 1, 1)
    if parameters > MAX_PARAMETERS:
        raise DataError(
            f"The model would have {parameters:,} coefficients, past the limit of {MAX_PARAMETERS:,}. "
            "Put a Variable Selection node before it, merge rare levels, or use fewer powers and products."
        )
    check_matrix_size(len(problem.train), terms)


def _mention_trouble(equation: Equation, context: Context) -> None:
    if aliased := equation.aliased():
        context.warn(
            "collinear",
            f"Collinear inputs: {listed(aliased)} can be computed from earlier terms and got the coefficient 0. "
            "The predictions are unaffected; reject the redundant inputs to silence this.",
        )
    runaway = set(equation.estimates.runaway)
    if culprits := [effect.name for effect, terms in equation.effects() if runaway.intersection(terms)]:
        context.warn(
            "separation",
            f"Some values of {listed(culprits)} separate the classes perfectly, so a weak ridge keeps the coefficients "
            "finite and the p-values are only approximate. Merge rare levels, impute rare missing values, and check "
            "that no input gives the target away.",
        )
    if not equation.chosen:
        context.warn("no_effects", "No input is in the model, so it predicts the same for every row.")
