"""What the variables table shows: each variable's defaults and a sketch of its values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from flowminer.core.columns import Column, count_levels, is_missing, kind_of
from flowminer.core.errors import DataError, counted
from flowminer.core.variables import Kind, level_text
from flowminer.engine.editing import node_title
from flowminer.engine.outlook import outlooks
from flowminer.engine.services.plain import plain
from flowminer.engine.services.results import path_runner
from flowminer.engine.services.samples import sample_of
from flowminer.engine.services.views import Distribution, VariablesOverview
from flowminer.engine.worker import Session
from flowminer.engine.workflow import Workflow

_BARS = 16
_MOST_LEVELS = 100


def overview(session: Session, workflow: Workflow, node_id: str, setting: str) -> VariablesOverview:
    changed = workflow.nodes[node_id].settings.get(setting, {})
    unchanged = workflow.copy().set(node_id, **{setting: None})
    found = outlooks(path_runner(session, unchanged, node_id))
    variables = found[node_id].variables
    if variables is None:
        problems = [
            f"{node_title(workflow, name)}: {text}" for name, one in found.items() for text in one.problems.values()
        ]
        raise DataError(problems[0] if problems else "The variables are not known yet. Run the nodes before this one.")
    runner = path_runner(session, workflow, node_id)
    # A run has seen every row, so its defaults are truer than those described beforehand.
    if summary := runner.current_summary(node_id):
        variables = {name: v if name in changed else summary.variables.get(name, v) for name, v in variables.items()}
    sample = sample_of(session, runner if summary else path_runner(session, unchanged, node_id), node_id)
    distributions = {name: _distribution(sample.columns[name]) for name in variables if name in sample.columns}
    return VariablesOverview(plain(variables), distributions, sample.basis)


def levels_of(session: Session, workflow: Workflow, node_id: str, name: str) -> list[str]:
    """Of a column that reaches the node; none if there are too many to pick from."""
    columns = sample_of(session, path_runner(session, workflow, node_id), node_id).columns
    return _distribution(columns[name]).levels if name in columns else []


def problem_with(session: Session, workflow: Workflow, node_id: str) -> str:
    """Why the node could not run as it is set, or nothing."""
    return " ".join(outlooks(path_runner(session, workflow, node_id))[node_id].problems.values())


def _distribution(column: Column) -> Distribution:
    missing, kind = is_missing(column), kind_of(column)
    known = column[~missing]
    blank = Distribution([], float(missing.mean()) if len(column) else 0.0, "No values", [])
    if len(known) == 0:
        return blank
    if kind == Kind.DATE:
        summary = f"{pd.Timestamp(known.min()).date()} to {pd.Timestamp(known.max()).date()}"
        return replace(blank, heights=_histogram(known.astype(np.int64)), summary=summary)
    few = kind == Kind.TEXT or len(pd.unique(known)) <= _MOST_LEVELS
    counts = count_levels(known) if few else {}
    levels = list(map(level_text, counts)) if len(counts) <= _MOST_LEVELS else []
    if kind == Kind.TEXT:
        commonest = sorted(counts, key=lambda level: -counts[level])[:_BARS]
        summary = f"{counted(len(counts), 'level')}: {', '.join(map(level_text, commonest[:5]))}"
        return Distribution([counts[level] for level in commonest], blank.missing, summary, levels)
    heights = list(counts.values()) if 0 < len(counts) <= _BARS else _histogram(known)
    ends = (f"{end:,.0f}" if 1000 <= abs(end) < 1e15 else f"{end:.4g}" for end in (known.min(), known.max()))
    return Distribution(heights, blank.missing, " to ".join(ends), levels)


def _histogram(numbers: np.ndarray) -> list[float]:
    halved = numbers / 2  # The range of the largest floats would overflow.
    shares = (halved - halved.min()) / (np.ptp(halved) or 1)
    return np.histogram(shares, _BARS, (0, 1))[0].tolist()
