"""A network's iteration plot and weights."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Grid, Guide, Heatmap, Plot, Series
from flowminer.core.features import Feature
from flowminer.core.problem import Problem
from flowminer.core.results import Results
from flowminer_nodes.model.neural_net.network import Network
from flowminer_nodes.model.neural_net.training import History, Plan

_MOST_DRAWN = 30


def report(
    plan: Plan,
    network: Network,
    history: History,
    features: Sequence[Feature],
    problem: Problem,
    target_scale: float,
    results: Results,
) -> None:
    summary = {
        "inputs": len(features),
        "hidden": " ".join(map(str, plan.hidden)) or "none",
        "weights": network.values.size,
        "weight_decay": plan.weight_decay,
        "iterations": len(history.train),
        "kept_iteration": history.best,
    }
    results.tables["summary"] = pd.DataFrame([summary])
    _report_iterations(history, problem, target_scale, results)
    hidden = [[f"H{depth}.{unit + 1}" for unit in range(units)] for depth, units in enumerate(plan.hidden, start=1)]
    units = [[feature.label for feature in features], *hidden, list(problem.outputs[: network.sizes[-1]])]
    results.tables["weights"] = pd.concat(
        (
            pd.DataFrame(np.vstack([biases, weights]).astype(float), pd.Index(["bias", *sources], name="from"), targets)
            .melt(var_name="to", value_name="weight", ignore_index=False)
            .reset_index()
            for (weights, biases), sources, targets in zip(network.layers, units, units[1:], strict=False)
        ),
        ignore_index=True,
    )
    results.charts["weights"] = _first_layer(network.layers[0][0], units[0], units[1])


def _report_iterations(history: History, problem: Problem, target_scale: float, results: Results) -> None:
    held_out = "validate" if len(problem.validate) else "held-out training rows"
    curves = {
        name: np.array(losses) for name, losses in (("train", history.train), (held_out, history.check)) if losses
    }
    curves = {name: losses if problem.classes else target_scale * np.sqrt(losses) for name, losses in curves.items()}
    iterations = np.arange(1, len(history.train) + 1)
    results.tables["iterations"] = pd.DataFrame({"iteration": iterations} | curves)
    results.charts["iterations"] = Plot(
        "Error by iteration",
        "iteration",
        "log loss" if problem.classes else "RMSE",
        [Series(name, iterations.astype(float).tolist(), losses.tolist()) for name, losses in curves.items()],
        [Guide("kept", x=history.best)],
        x_scale="whole",
        note="Measured on a sample of the rows." if len(problem.train) > 4_000 else "",
    )


def _first_layer(weights: np.ndarray, inputs: list[str], units: list[str]) -> Heatmap:
    rows, columns = (np.sort(np.argsort(-np.abs(weights).sum(axis=axis))[:_MOST_DRAWN]) for axis in (1, 0))
    largest = float(np.abs(weights).max())
    shown = weights[np.ix_(rows, columns)] / (largest or 1)
    cut = f" Only the {_MOST_DRAWN} strongest inputs and units are drawn." if shown.size < weights.size else ""
    return Heatmap(
        "Weights into the first layer",
        "unit",
        "input",
        [units[column] for column in columns],
        [inputs[row] for row in rows],
        [Grid("", shown.tolist())],
        signed=True,
        note=f"As shares of the largest, {largest:.3g}.{cut}",
    )
