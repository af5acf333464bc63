"""A frequency of n gives what n copies of the row give."""

import pandas as pd
import pytest

from tests.prepare.flows import weighted_and_repeated

CASES = [
    ("explore", {}, ["interval_variables", "class_variables", "worth", "means_by_target", "levels", "correlations"]),
    ("explore", {"correlation": "spearman", "target": "spend"}, ["worth", "correlations"]),
    ("plot", {"chart": "box", "x": "region", "y": "age"}, ["values"]),
    ("plot", {"chart": "bar", "x": "income", "y": "age"}, ["values"]),
    ("plot", {"x": "age", "bins": 5}, ["values"]),
    ("binning", {"method": "supervised", "class_inputs": True}, ["bins", "variables"]),
    ("binning", {"method": "equal_width", "target": "spend"}, ["bins"]),
    ("principal_components", {"columns": ["age", "income", "region"]}, ["eigenvalues", "loadings"]),
    ("cluster", {"clusters": 2, "columns": ["age"]}, ["segments", "profiles"]),
    ("encode", {}, ["coding"]),
    ("filter", {"outliers": "quartiles", "rare_percent": 22}, ["classes"]),
]


@pytest.mark.parametrize(("node_type", "settings", "tables"), CASES, ids=[case[0] for case in CASES])
def test_result_tables(tmp_path, node_type, settings, tables):
    weighted, repeated = weighted_and_repeated(tmp_path, node_type, **settings)
    for name in tables:
        pd.testing.assert_frame_equal(weighted.tables[name], repeated.tables[name], check_dtype=False)


def test_group_statistics(tmp_path):
    statistics = ["mean", "sum", "median", "deviation", "min", "count", "distinct", "mode", "last"]
    weighted, repeated = weighted_and_repeated(tmp_path, "aggregate", by=["region"], statistics=statistics)
    pd.testing.assert_frame_equal(weighted.data, repeated.data, check_categorical=False)
