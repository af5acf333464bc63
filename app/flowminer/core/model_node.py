"""The base of every model node: it poses the problem, applies the fit and reports its statistics."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from flowminer.core.case import case_form, case_results, columns_for_case, typed_case
from flowminer.core.columns import Columns
from flowminer.core.dataset import Dataset
from flowminer.core.decisions import class_at, decision_step, rule_text, with_default_rule
from flowminer.core.errors import DataError, listed
from flowminer.core.expressions.tree import Name, call
from flowminer.core.node import Capability, Context, Node, StepNode, Tab
from flowminer.core.prediction import Prediction
from flowminer.core.problem import Problem
from flowminer.core.results import Results
from flowminer.core.statistics import fit_statistics, headline, outcomes_by_partition
from flowminer.core.steps import Step
from flowminer.core.steps.derive import Derive
from flowminer.core.variables import Level, Role, Variable, Variables, with_role


class ModelNode(Node):
    tab = Tab.MODEL
    capabilities = StepNode.capabilities | {Capability.SUPERVISED, Capability.PREDICTS}

    @abstractmethod
    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        """Steps that make the columns in `problem.outputs`."""

    def explain(self, steps: Sequence[Step], case: Columns, prediction: Prediction) -> str:
        """How this node's `steps` reach their prediction for a single row, where the method can say."""
        return ""

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        problem = Problem.of(self.id, data.without_test(), context)
        if not problem.inputs:
            raise DataError("There are no inputs. Give at least one variable the role input.")
        _warn_of_giveaway(data, problem, context)
        steps = [*self.fit(problem, context), *_prior_correction(problem)]
        scored = with_prediction(data, problem.prediction, steps, context)
        if context.reporting:
            context.results.forms += case_form(scored, problem.train.data)
        return scored

    def query(self, inputs: Sequence[Dataset], output: Dataset, arguments: Mapping[str, Any]) -> Results:
        """Score the case typed into the form."""
        raw = typed_case(output, arguments["answers"])
        results = case_results(output, raw)
        case = columns_for_case(inputs[0], [variable.name for variable in inputs[0].inputs()], raw)
        if explanation := self.explain(self.own_steps(output), case, output.require_prediction()):
            results.texts["explanation"] = explanation
        return results

    def own_steps(self, output: Dataset) -> list[Step]:
        return [bound.step for bound in output.lineage.steps if bound.node == self.id]

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        described = dict(inputs[0])
        for target in with_role(described, Role.TARGET)[:1]:
            classes = (target.event or "",) if target.is_class else ()
            made = prediction_variables(Prediction(self.id, target, classes, bool(classes and target.profit)))
            described |= {variable.name: replace(variable, provisional=True) for variable in made}
        return described


def with_prediction(data: Dataset, prediction: Prediction, steps: Sequence[Step], context: Context) -> Dataset:
    """Apply steps that make a model's values, add its most probable class and any decision, and report how it fits."""
    data, prediction = context.replay.rows_to_score(prediction.model, data), with_default_rule(prediction)
    if prediction.classes:
        position = call("which_max", *map(Name, prediction.value_names))
        steps = [*steps, Derive(prediction.class_name, class_at(position, prediction))]
    if prediction.decides:
        steps = [*steps, decision_step(prediction)]
        context.note("decision_rule", f"By the profit matrix, {rule_text(prediction)}")
    scored = replace(data.apply(prediction.model, steps, prediction_variables(prediction)), prediction=prediction)
    if context.reporting:
        context.replay.check_unseen(prediction.model)
        statistics = fit_statistics(prediction.model, outcomes_by_partition(scored))
        context.results.tables = {"fit_statistics": statistics} | context.results.tables
        context.results.headline = headline(statistics)
    return scored


def prediction_variables(prediction: Prediction) -> list[Variable]:
    template = Variable("", role=Role.REJECTED, note=f"Predicted by {prediction.model}.")
    variables = [replace(template, name=name) for name in prediction.value_names]
    labels = prediction.names[len(variables) :]
    return variables + [
        replace(template, name=name, kind=prediction.target.kind, level=Level.NOMINAL) for name in labels
    ]


def _prior_correction(problem: Problem) -> list[Derive]:
    if not (problem.target.priors and problem.classes):
        return []
    factors = problem.prior_factors()
    return problem.from_weights([Name(name) * factor for name, factor in zip(problem.outputs, factors, strict=True)])


def _warn_of_giveaway(data: Dataset, problem: Problem, context: Context) -> None:
    target, slots = problem.target.name, data.lineage.slots
    inputs = {slots[variable.name]: variable.name for variable in problem.inputs}
    if leaks := [name for name in data.computed_from(target) if slots[name] in inputs]:
        context.warn(
            "inputs_from_target",
            f"The model gets {listed(leaks)} as input, computed from the target '{target}', so it will look better "
            "than it is. Reject what is not known at the time of prediction.",
        )
    # For each column that the inputs alone determine, those inputs.
    given = {slot: [name] for slot, name in inputs.items()}
    for bound in data.lineage.needed_for([target])[1]:
        if all(slot in given for slot in bound.reads.values()):
            names = list(dict.fromkeys(name for slot in bound.reads.values() for name in given[slot]))
            given = dict.fromkeys(bound.writes.values(), names) | given
    if sources := given.get(slots[target]):
        context.warn(
            "target_from_inputs",
            f"The target '{target}' is computed from {listed(sources)}, which the model also gets as "
            "input, so it will look better than it is. Reject what is not known at the time of prediction.",
        )
