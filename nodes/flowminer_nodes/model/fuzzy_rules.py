from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Plot, Series, ranked_bars
from flowminer.core.columns import Columns, Floats
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.tree import Expression, Name, call, children, names_in
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.prediction import Prediction
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.steps import Step, apply_steps
from flowminer.core.steps.derive import Derive, scratch
from flowminer.core.variables import level_text
from flowminer_nodes.model.rules.classifier import from_scores, require_classes, rules_in_words, scores_in
from flowminer_nodes.model.rules.fuzzy_terms import Term, fuzzy_peaks, fuzzy_sets, terms_of
from flowminer_nodes.model.rules.sample import Sample, condition_cost
from flowminer_nodes.model.rules.voting import Booster, Budget, Vote

_SEARCH_ROWS = 20_000
_MAX_TERMS = 1500
_INPUTS_DRAWN = 9
_VOTES_EXPLAINED = 12


class FuzzyRules(ModelNode):
    """Learn weighted rules over fuzzy terms, such as "income is high and age is low".

    Each interval input is low, medium and high to a degree. A rule fires as strongly as the product of its
    terms and adds that, times its weight, to the score of its class. All rules vote, so predictions change
    smoothly where crisp rules would jump.
    """

    icon = "mdi6.chart-bell-curve"
    keywords = ("fuzzy logic", "fuzzy sets", "membership", "linguistic", "rule induction")

    class Settings(NodeSettings):
        max_rules: int | None = setting(
            None, "The most rules. Unset, it is 20 and 5 more for each class, up to 200.", ge=1, le=1000
        )
        max_conditions: int = setting(3, "The most terms in a rule.", ge=1, le=6)
        seed: int = seed_setting()

    settings: Settings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        require_classes(problem, self.title)
        sample = Sample.of(problem, _SEARCH_ROWS, self.settings.seed, context)
        peaks = {v.name: fuzzy_peaks(sample.columns[v.name]) for v in sample.inputs if not v.is_class}
        terms = [term for v in sample.inputs for term in terms_of(v, sample.columns[v.name], peaks.get(v.name, ()))]
        votes, base = self._learn(terms, sample, context)
        used = sorted({index for vote in votes for index in vote.terms})
        degrees = [Derive(_degree_name(index, terms), terms[index].degree) for index in used]
        context.results.size = len(votes) + 1
        if not votes:
            context.warn(
                "no_rules", "No rule beats chance, so every row gets the overall class shares. Try more rows or inputs."
            )
        if context.reporting:
            table = _rules_table(votes, terms, base, degrees, problem)
            inputs = {terms[index].input for index in used}
            context.results.tables["rules"] = table
            figures = ["no rule fires" if np.isnan(weight) else f"weight {weight:.2f}" for weight in table["weight"]]
            context.results.texts["rules"] = rules_in_words(table, problem, figures)
            _report_memberships({name: at for name, at in peaks.items() if at and name in inputs}, context)
            if votes:
                weights = {f"{r.number}. for {r.prediction}: {r.rule}": r.weight for r in table.head(-1).itertuples()}
                context.results.charts["weights"] = ranked_bars("Weights of the rules", "Weight", weights)
        scores = [
            call("add", start, *(_weighted(vote, terms) for vote in votes if vote.label == label))
            for label, start in enumerate(base)
        ]
        return degrees + from_scores(problem, scores)

    def explain(self, steps: Sequence[Step], case: Columns, prediction: Prediction) -> str:
        made = apply_steps(steps, case, 1)
        fired, totals = [], []
        for level, score in zip(map(level_text, prediction.classes), scores_in(steps, prediction), strict=True):
            start, *votes = children(score)
            for vote in votes:
                weight, added = _value(children(vote)[0], made), _value(vote, made)
                terms = " and ".join(f"{n.partition(' ')[2]} ({made[n][0]:.2f})" for n in names_in(vote))
                line = f"If {terms} then {level}: strength {added / weight:.2f} × weight {weight:.2f} = {added:.2f}"
                fired += [(added, line)] * (added > 0)
            totals.append(f"Score of {level}: {_value(score, made):.2f}, from a base of {_value(start, made):.2f}")
        lines = [line for _, line in sorted(fired, reverse=True)[:_VOTES_EXPLAINED]] or ["No rule fires."]
        if len(fired) > _VOTES_EXPLAINED:
            lines.append(f"Weaker votes, not listed: {len(fired) - _VOTES_EXPLAINED}")
        return "\n".join([*lines, "", *totals, "The probabilities are in proportion to exp(score)."])

    def _learn(self, terms: list[Term], sample: Sample, context: Context) -> tuple[list[Vote], Floats]:
        """The rules, class by class and heaviest first, and each class's base score."""
        rows, classes = len(sample.y), len(sample.stands_for)
        offered = np.arange(len(terms))
        if len(terms) > _MAX_TERMS:
            # Only levels can be this many. The rarest go, and so do their negations.
            spreads = np.array([evaluate(term.degree, sample.columns, rows).var() for term in terms])
            offered = np.sort(np.argsort(-spreads, kind="stable")[:_MAX_TERMS])
        memberships = np.empty((len(offered), rows), np.float32)
        for line, index in zip(memberships, offered, strict=True):
            line[:] = evaluate(terms[index].degree, sample.columns, rows)
        inputs = np.unique([terms[index].input for index in offered], return_inverse=True)[1]
        most = self.settings.max_rules or min(20 + 5 * classes, 200)
        # A vote is shrunk by the others and by the ridge, so a lucky one does less harm than a lucky crisp rule.
        budget = Budget(most, self.settings.max_conditions, condition_cost(rows, len(offered)) / 2)
        booster = Booster(memberships, inputs, sample.y, budget)
        booster.run(context.progress)
        votes = [vote._replace(terms=tuple(offered[list(vote.terms)].tolist())) for vote in booster.votes]
        # The sample may hold more of a rare class than the table does, which shifts only the base scores.
        base = booster.base + np.log(sample.stands_for)
        return sorted(votes, key=lambda vote: (vote.label, -vote.weight)), base - base.max()


def _degree_name(index: int, terms: list[Term]) -> str:
    """It carries the term's wording, which `explain` reads back."""
    return scratch(f"{index} {terms[index].text}")


def _weighted(vote: Vote, terms: list[Term]) -> Expression:
    return call("multiply", vote.weight, *(Name(_degree_name(index, terms)) for index in vote.terms))


def _value(expression: Expression, columns: Columns) -> float:
    return float(evaluate(expression, columns, 1)[0])


def _rules_table(
    votes: list[Vote], terms: list[Term], base: Floats, degrees: list[Derive], problem: Problem
) -> pd.DataFrame:
    train = problem.train
    columns = {name: train.data[name] for name in names_in(*(step.expression for step in degrees))}
    made = apply_steps(degrees, columns, len(train))
    weights = np.ones(len(train)) if train.weights is None else train.weights

    def line(text: str, label: int, weight: float, firing: Floats) -> tuple[object, ...]:
        support, right = weights @ firing, weights @ (firing * (train.y == label))
        accuracy = right / support if support else np.nan
        return text, level_text(problem.classes[label]), weight, weights @ (firing > 0), support, accuracy

    lines, silent = [], np.ones(len(train))
    for vote in votes:
        firing = evaluate(_weighted(vote._replace(weight=1.0), terms), made, len(train))
        silent[firing > 0] = 0
        lines.append(line(" and ".join(terms[index].text for index in vote.terms), vote.label, vote.weight, firing))
    lines.append(line("otherwise", int(base.argmax()), np.nan, silent))
    table = pd.DataFrame(lines, columns=["rule", "prediction", "weight", "rows", "support", "accuracy"])
    table.insert(0, "number", table.index + 1)
    return table


def _report_memberships(peaks: dict[str, tuple[float, ...]], context: Context) -> None:
    if not peaks:
        return
    lines = [(name, at[0], at[1] if len(at) == 3 else np.nan, at[-1]) for name, at in peaks.items()]
    context.results.tables["memberships"] = pd.DataFrame(lines, columns=["input", "low", "medium", "high"])
    series = []
    for name, at in list(peaks.items())[:_INPUTS_DRAWN]:
        margin = (at[-1] - at[0]) / 6
        x = np.array([at[0] - margin, *at, at[-1] + margin])
        for word, degree in fuzzy_sets(name, at).items():
            series.append(Series(word, x.tolist(), evaluate(degree, {name: x}, len(x)).tolist(), panel=name))
    note = f"The first {_INPUTS_DRAWN} of {len(peaks)} inputs in the rules." if len(peaks) > _INPUTS_DRAWN else ""
    context.results.charts["memberships"] = Plot("Membership functions", "Value", "Degree", series, note=note)
