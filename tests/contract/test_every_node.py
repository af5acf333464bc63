"""What every registered node promises. A new node is tested by existing."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pydantic import TypeAdapter

from flowminer.core.errors import DataError
from flowminer.core.model import Model
from flowminer.core.palette import Capability
from flowminer.engine.cache import Cache
from flowminer.engine.catalog import catalog
from flowminer.engine.outlook import outlooks
from flowminer.engine.runner import Runner
from flowminer.engine.workflow_file import from_toml, to_toml
from flowminer.export.charts import draw
from flowminer.export.style import Style
from tests.contract.cases import CASES, contract_table
from tests.support import run

MODEL_JSON = TypeAdapter(Model)
every_case = pytest.mark.parametrize("case", CASES, ids=str)
scoring_cases = pytest.mark.parametrize("case", [c for c in CASES if c.can(Capability.SCORES_ROWS)], ids=str)
first_variants = pytest.mark.parametrize("case", [case for case in CASES if case.variant == 0], ids=str)


@pytest.mark.parametrize("spec", catalog().values(), ids=lambda spec: spec.type)
def test_it_is_documented_and_its_settings_can_all_be_saved(spec):
    assert spec.help.partition("\n")[0].endswith(".")
    assert spec.keywords
    for name, field in spec.settings.items():
        assert name not in ("type", "inputs", "label")
        assert field["description"].endswith("."), name
        assert field.get("shown_when", {}).keys() <= spec.settings.keys()
        if {"type": "null"} in field.get("anyOf", []):
            assert field["default"] is None, name


@every_case
def test_it_repeats_from_its_saved_file_and_from_the_cache_and_leaves_its_input_alone(case, tmp_path):
    flow = case.flow(tmp_path, contract_table())
    first = Runner(flow, Cache(tmp_path / "cache")).run()
    assert not first.errors
    pd.testing.assert_frame_equal(first["split"].data, flow.run("split", cache=False)["split"].data)

    reopened = run(from_toml(to_toml(flow, tmp_path), tmp_path))["subject"]
    pd.testing.assert_frame_equal(reopened.data, first["subject"].data, check_exact=True)

    cached = Runner(flow, Cache(tmp_path / "cache")).run()["subject"]
    assert cached.status == "cached" or flow.create_node("subject").files_written()
    pd.testing.assert_frame_equal(cached.data, reopened.data, check_exact=True)
    assert cached.tables.keys() == reopened.tables.keys()
    for chart in cached.charts.values():
        figure = Figure()
        draw(chart, figure, Style())
        assert figure.axes


@every_case
def test_it_describes_its_output_before_running(case, tmp_path):
    outlook = outlooks(Runner(case.flow(tmp_path, contract_table()), Cache()))["subject"]
    assert not outlook.problems
    assert outlook.variables


@scoring_cases
def test_test_rows_never_influence_the_fit(case, tmp_path):
    table = contract_table()
    altered, test = table.copy(), table["part"] == "test"
    altered.loc[test, ["age", "income", "spend"]] *= -50
    altered.loc[test, ["region", "buy", "grade"]] = ["abroad", "yes", "low"]
    fits = [run(case.flow(tmp_path, rows))["subject"].model for rows in (table, altered)]
    assert fits[0].steps == fits[1].steps


@scoring_cases
def test_its_steps_survive_json_and_score_raw_rows_as_in_the_run(case, tmp_path):
    table = contract_table()
    subject = run(case.flow(tmp_path, table))["subject"]
    model = MODEL_JSON.validate_json(MODEL_JSON.dump_json(subject.model))
    scored, added = model.score(table), list(model.outputs)
    pd.testing.assert_frame_equal(scored.loc[subject.data.index, added], subject.data[added], check_categorical=False)
    assert len(model.score(table.head(0))) == 0
    for variable in model.inputs:
        with pytest.raises(DataError, match=variable.name):
            model.score(table.drop(columns=variable.name))


@pytest.mark.parametrize(
    "case", [c for c in CASES if c.can(Capability.PREDICTS) and c.can(Capability.SCORES_ROWS)], ids=str
)
def test_it_predicts_for_missing_values_and_unseen_levels(case, tmp_path):
    model = run(case.flow(tmp_path, contract_table()))["subject"].model
    odd = pd.DataFrame(
        {
            "age": [None, 1e6, 40],
            "income": [None, -1e9, 2e4],
            "region": [None, "abroad", "north"],
            "member": [None, 7, 1],
        }
    )
    values = model.score(odd)[list(model.prediction.value_names)].to_numpy()
    assert np.isfinite(values).all()
    if model.prediction.classes:
        assert (values >= 0).all()
        np.testing.assert_allclose(values.sum(axis=1), 1)


def with_awkward_columns(table):
    names = {"a b": table["age"] * 2, 'x"y': table["region"], "věk": table["income"] % 7, "<15": table["member"]}
    levels = table["region"].map({"north": "$a$", "south": "<b>", "east": "it's", "west": "_w\\"})
    return table.assign(**names, constant=1, empty=np.nan, **{"$`q`$": levels})


@first_variants
def test_awkward_names_and_constant_and_empty_columns_give_a_result(case, tmp_path):
    flow = case.flow(tmp_path, with_awkward_columns(contract_table()))
    forced = {name: {"role": "input"} for name in ("constant", "empty")}
    flow.set("data", variables=flow.nodes["data"].settings["variables"] | forced)
    assert len(run(flow)["subject"].data)


@first_variants
@pytest.mark.parametrize("rows", [0, 1, 7])
def test_too_few_rows_give_a_result_or_a_plain_message(case, rows, tmp_path):
    outcome = case.flow(tmp_path, contract_table().head(rows)).run(cache=False)
    assert not [error for error in outcome.errors if "unexpected" in error]
