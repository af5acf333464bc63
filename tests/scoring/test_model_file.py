"""The model file. format_1/ was written by the first release and must never be regenerated."""

import ast
import copy
import json
import random
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import flowminer
from flowminer.core.errors import DataError
from tests.scoring.engines import assert_same

SAMPLE = Path(__file__).with_name("format_1")
ROWS = pd.read_csv(SAMPLE / "scored.csv")
RAW = ROWS.loc[:, :"spend"]
DOCUMENT = json.loads((SAMPLE / "model.json").read_bytes())


def opened(document, folder):
    (folder / "edited.json").write_text(json.dumps(document))
    return flowminer.load_model(folder / "edited.json")


def first_step(document, kind):
    return next(bound["step"] for bound in document["steps"] if bound["step"]["kind"] == kind)


def test_a_format_1_file_scores_as_it_did_when_it_was_written():
    assert {bound["step"]["kind"] for bound in DOCUMENT["steps"]} == {
        "derive",
        "tree_ensemble",
        "dense_layers",
        "reference_set",
    }
    assert_same(flowminer.load_model(SAMPLE / "model.json").score(RAW), ROWS)


def test_it_says_what_it_needs_and_where_it_came_from(fitted):
    document = json.loads((fitted / "model.json").read_bytes())
    assert document["format"] == 1
    assert [variable["name"] for variable in document["inputs"]] == ["age", "income", "region", "member"]
    assert document["provenance"]["source"] == "table0.csv"
    assert list(document["provenance"]["nodes"]) == ["data", "split", "fill", "model"]
    assert str(fitted) not in json.dumps(document)
    assert "warning" not in document
    assert next(iter(DOCUMENT)) == "warning"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "not valid JSON"),
        (b"\x80\x04\x95pickle", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        ((SAMPLE / "model.json").read_bytes()[:900], "damaged"),
        (b"[1, 2]", "not a FlowMiner model"),
        (json.dumps(DOCUMENT | {"format": 2}).encode(), "Upgrade FlowMiner"),
        (json.dumps(DOCUMENT | {"format": "1"}).encode(), "valid format"),
    ],
    ids=range(7),
)
def test_another_kind_of_file_gets_a_sentence(content, complaint, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(DataError, match=complaint):
        flowminer.load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda d: first_step(d, "derive")["expression"].update(function="__import__"), "no function '__import__'"),
        (lambda d: first_step(d, "derive")["expression"].update(arguments=[]), "wrong number of arguments"),
        (lambda d: first_step(d, "tree_ensemble")["trees"][0]["nodes"][0].update(children=[0, 1]), "form a tree"),
        (lambda d: first_step(d, "tree_ensemble")["trees"][0]["nodes"][0]["split"].update(cutz=[]), "split.cutz"),
        (lambda d: first_step(d, "dense_layers")["layers"][0]["weights"][0].pop(), "wrong shape"),
        (lambda d: first_step(d, "dense_layers")["layers"][0].update(activation="exit()"), "activation"),
        (lambda d: first_step(d, "dense_layers")["layers"][0].update(biases=[float("nan")]), "finite"),
        (lambda d: first_step(d, "reference_set")["rule"].update(k="1); exit("), "integer"),
        (lambda d: d["steps"].reverse(), "in step 1, nothing provides"),
        (lambda d: d["inputs"].pop(0), "nothing provides 'age'"),
    ],
    ids=range(10),
)
def test_a_hand_edit_that_breaks_it_is_named(edit, complaint, tmp_path):
    document = copy.deepcopy(DOCUMENT)
    edit(document)
    with pytest.raises(DataError, match=complaint):
        opened(document, tmp_path)


def places_in(value):
    for key in value if isinstance(value, dict) else range(min(len(value), 2)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def test_any_single_edit_is_refused_or_leaves_a_model_that_scores_and_prints_as_data(tmp_path):
    rng, document = random.Random(0), copy.deepcopy(DOCUMENT)
    places = [place for part in (*document["steps"], document) for place in places_in(part)]
    values = [None, -1, 99, 0.5, "'); planted(); ('", [], {}, "text", "age"]
    refused = 0
    for holder, key in rng.sample(places, 150):
        original, holder[key] = holder[key], rng.choice(values)
        refused += 1
        with suppress(DataError):
            model = opened(document, tmp_path)
            refused -= 1
            names = {node.id for node in ast.walk(ast.parse(flowminer.python_code(model))) if hasattr(node, "id")}
            assert "planted" not in names
            assert len(model.score(RAW.head(3))) == 3
        holder[key] = original
    assert 75 < refused < 150
