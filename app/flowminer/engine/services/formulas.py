"""Checking a formula as it is typed, and trying it on a few rows."""

import re
from collections.abc import Mapping
from contextlib import suppress

import pandas as pd

from flowminer.core.columns import Column
from flowminer.core.errors import FormulaError
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.functions import FUNCTIONS
from flowminer.core.expressions.kinds import result_kind
from flowminer.core.expressions.parser import parse, written_name
from flowminer.core.expressions.tree import Expression, names_in
from flowminer.core.variables import Kind
from flowminer.engine.services.plain import plain_rows
from flowminer.engine.services.results import path_runner
from flowminer.engine.services.samples import Sample, sample_of
from flowminer.engine.services.views import FormulaCheck, FormulaWord
from flowminer.engine.worker import Session
from flowminer.engine.workflow import Workflow

_PREVIEW_ROWS = 50


def words(session: Session, columns: list[str]) -> tuple[list[FormulaWord], list[FormulaWord]]:
    """The columns and the functions, as a formula spells them."""
    return (
        [FormulaWord(written_name(name), name, "") for name in columns],
        [FormulaWord(f"{name}(", f.usage, f.description) for name, f in sorted(FUNCTIONS.items()) if f.usage],
    )


def check(
    session: Session,
    workflow: Workflow,
    node_id: str,
    formula: str,
    kinds: Mapping[str, Kind] | None,
    earlier: Mapping[str, str],
) -> FormulaCheck:
    """`kinds` are those of the node's input, where known, and `earlier` the named formulas before this one."""
    inputs = workflow.nodes[node_id].inputs
    sample = sample_of(session, path_runner(session, workflow, inputs[0]), inputs[0]) if inputs else Sample({}, 0, "")
    rows, known = min(sample.rows, _PREVIEW_ROWS), dict(kinds or {})
    derived: dict[str, Column | None] = {}

    def used(expression: Expression) -> dict[str, Column] | None:
        found = {name: derived[name] if name in derived else sample.columns.get(name) for name in names_in(expression)}
        present = {name: column[:rows] for name, column in found.items() if column is not None}
        return present if rows and len(present) == len(found) else None

    for name, text in earlier.items():
        with suppress(FormulaError):
            expression = parse(text)
            known[name] = result_kind(expression, known) or Kind.NUMBER
            columns = used(expression)
            derived[name] = None if columns is None else evaluate(expression, columns, rows)
    try:
        expression = parse(formula)
        if kinds is None:
            return FormulaCheck(caption="Link this node to data to check the names and see values.")
        kind = result_kind(expression, known) or Kind.NUMBER
        if (columns := used(expression)) is None:
            return FormulaCheck(caption=f"The result is of kind {kind}. Run the nodes before this one to see values.")
        frame = pd.DataFrame(dict(enumerate([*columns.values(), evaluate(expression, columns, rows)])))
    except FormulaError as error:
        return _pointed_at(error, formula)
    caption = f"The result is of kind {kind}. Tried on {rows} of {sample.basis}.".replace(" of all ", " of the ", 1)
    return FormulaCheck(columns=[*columns, "result"], cells=plain_rows(frame), caption=caption)


def _pointed_at(error: FormulaError, formula: str) -> FormulaCheck:
    if error.position is not None:
        word = re.match(r"\w+", formula[error.position :])
        return FormulaCheck(str(error), error.position, word.end() if word else 1)
    # Errors of kind have no position, but they name the column.
    named = re.search(r"[Cc]olumn '(.*?)'(?:\. | is of kind)", str(error))
    if named and (place := re.search(rf"(?<!\w){re.escape(named[1])}(?!\w)", formula)):
        return FormulaCheck(str(error), place.start(), len(place[0]))
    return FormulaCheck(str(error))
