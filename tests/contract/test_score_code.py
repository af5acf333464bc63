"""Every exportable node gives the same numbers in the app, its model file, Python and SQL."""

import pytest

from flowminer.core.errors import DataError
from flowminer.core.palette import Capability
from flowminer.core.steps.reference import ReferenceSet
from flowminer.export.score_code.sql import sql_code
from tests.contract.cases import CASES, contract_table
from tests.contract.test_every_node import with_awkward_columns
from tests.scoring.engines import engines, hard_rows  # noqa: F401
from tests.support import run


def exportable(case):
    return case.can(Capability.SCORES_ROWS) or case.can(Capability.NEEDS_MODELS)


@pytest.mark.parametrize("case", list(filter(exportable, CASES)), ids=str)
def test_its_exports_agree_on_missing_values_unseen_levels_and_cuts(case, engines, tmp_path):  # noqa: F811
    table = contract_table()
    table = with_awkward_columns(table) if case.variant == 0 else table
    flow = case.flow(tmp_path, table)
    model = run(flow)["subject"].model
    if not model.outputs:
        assert not case.can(Capability.PREDICTS)
        return
    has_sql = not any(isinstance(bound.step, ReferenceSet) for bound in model.steps)
    engines.check(model, hard_rows(model, table), sql=has_sql)
    if not has_sql:
        assert not flow.create_node("subject").can(Capability.EXPORTS_SQL)
        with pytest.raises(DataError, match="Python"):
            sql_code(model)
