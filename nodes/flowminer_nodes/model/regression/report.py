"""A regression's tables, chart and written equation."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import ranked_bars
from flowminer.core.problem import Problem
from flowminer.core.results import Results
from flowminer.core.variables import level_text
from flowminer_nodes.model.regression.equation import Equation
from flowminer_nodes.model.regression.estimates import Estimates
from flowminer_nodes.model.regression.selection import Move


def report(equation: Equation, moves: Sequence[Move], problem: Problem, results: Results) -> None:
    classes = [level_text(level) for level in problem.classes]
    tables = [_coefficients(equation, line) for line in range(len(equation.coefficients))]
    labels = tables[0]["term"]
    if len(classes) > 2:
        tables = [table.assign(**{"class": name}) for table, name in zip(tables, classes, strict=False)]
        labels = pd.concat(table["class"] + ": " + table["term"] for table in tables)
    coefficients = pd.concat(tables, ignore_index=True)
    results.tables |= {
        "coefficients": coefficients,
        "effects": _effect_tests(equation),
        "summary": _summary(equation.estimates),
    }
    if len(moves) > 1:
        results.tables["selection"] = _history(moves, equation)
    results.texts["equation"] = "\n\n".join(
        f"{left} = {equation.written(line)}" for line, left in enumerate(_left_sides(problem))
    )
    shown = np.isfinite(coefficients["statistic"]) & (np.arange(len(coefficients)) % len(tables[0]) > 0)
    strengths = dict(zip(labels.to_numpy()[shown], coefficients["statistic"][shown], strict=True))
    if strengths:
        results.charts["effects"] = ranked_bars(
            "Strength and direction of each term", "estimate / standard error", strengths, problem.prediction.model
        )


def _left_sides(problem: Problem) -> list[str]:
    *others, last = problem.outputs
    return [f"log({name} / {last})" for name in others] or [last]


def _coefficients(equation: Equation, line: int) -> pd.DataFrame:
    from scipy.special import ndtr, ndtri, stdtr, stdtrit

    values, covariance, freedom = (
        equation.coefficients[line],
        equation.covariance(line),
        equation.estimates.residual_freedom,
    )
    fitted = np.isin(np.arange(len(values)), equation.estimates.terms)
    errors = np.where(fitted, np.sqrt(np.abs(np.diag(covariance))), np.nan)
    reach = ndtri(0.975) if freedom is None else stdtrit(freedom, 0.975)
    with np.errstate(all="ignore"):
        statistic = values / errors
        tail = ndtr(-np.abs(statistic)) if freedom is None else stdtr(freedom, -np.abs(statistic))
        table = {"term": equation.layout.labels, "estimate": values, "standard_error": errors, "statistic": statistic}
        table |= {"p_value": 2 * tail, "lower": values - reach * errors, "upper": values + reach * errors}
        if freedom is None:
            log_odds, spread = np.full((2, len(values)), np.nan)
            for effect, terms in equation.effects():
                contrasts = effect.contrasts()
                log_odds[terms] = np.where(fitted[terms], contrasts @ values[terms], np.nan)
                spread[terms] = reach * np.sqrt(np.diag(contrasts @ covariance[np.ix_(terms, terms)] @ contrasts.T))
            sides = {"odds_ratio": 0, "odds_ratio_lower": -1, "odds_ratio_upper": 1}
            table |= {name: np.exp(log_odds + side * spread) for name, side in sides.items()}
    return pd.DataFrame(table).iloc[[0, *(term for _, terms in equation.effects() for term in terms)]]


def _statistic_name(estimates: Estimates) -> str:
    return "chi_square" if estimates.residual_freedom is None else "f_value"


def _effect_tests(equation: Equation) -> pd.DataFrame:
    lines = [(effect.name, *equation.estimates.wald_test(terms)) for effect, terms in equation.effects()]
    return pd.DataFrame(lines, columns=["effect", _statistic_name(equation.estimates), "degrees_of_freedom", "p_value"])


def _summary(estimates: Estimates) -> pd.DataFrame:
    figures = {"rows": estimates.rows, "parameters": estimates.coefficients.size}
    if (freedom := estimates.residual_freedom) is None:
        figures["minus_2_log_likelihood"] = estimates.misfit
    else:
        figures["sum_of_squared_errors"] = estimates.misfit
        figures["residual_standard_deviation"] = (estimates.misfit / freedom) ** 0.5 if freedom > 0 else np.nan
    return pd.DataFrame([figures | {"aic": estimates.aic, "sbc": estimates.sbc}])


def _history(moves: Sequence[Move], equation: Equation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "step": step,
            "action": move.action,
            "effect": "" if move.effect is None else equation.layout.effects[move.effect].name,
            _statistic_name(move.estimates): move.test.statistic if move.test else np.nan,
            "p_value": move.test.p_value if move.test else np.nan,
            "aic": move.estimates.aic,
            "sbc": move.estimates.sbc,
            "chosen": move.estimates is equation.estimates,
        }
        for step, move in enumerate(moves)
    )
