"""`flowminer score` and `flowminer export`."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import flowminer
from flowminer.core.reading.formats import delimited, text
from flowminer.core.reading.options import ReadOptions
from flowminer.engine import batch_scoring
from flowminer.engine.batch_scoring import score_files
from flowminer.engine.cache import Cache
from flowminer.engine.worker import Session
from flowminer.export.exporting import export_service, export_warnings
from tests.support import flowminer_command, mixed_table, run, source_flow

ADDED = ["P_buyyes", "P_buyno", "I_buy", "_MISSING_", "_UNSEEN_"]


@pytest.fixture
def model(fitted):
    return flowminer.load_model(fitted / "model.json")


@pytest.fixture
def small_batches(monkeypatch):
    for module in (delimited, text):
        monkeypatch.setattr(module, "HEAD_BYTES", 2**15)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2**15)
    monkeypatch.setattr(delimited, "_BYTES_PER_COLUMN", 1)


def score(fitted, data, out, *options):
    return flowminer_command("score", fitted / "model.json", data, "--out", out, *options)


@pytest.mark.parametrize("source", ["new.csv", "new.parquet"])
@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_a_file_is_scored_as_its_frame_is(source, out, fitted, model, tmp_path):
    new = mixed_table(500, seed=1).iloc[:, ::-1].assign(number=range(500))
    getattr(new, f"to_{source[4:]}")(tmp_path / source, index=False)
    call = score(fitted, tmp_path / source, tmp_path / out, "--summary", tmp_path / "summary")
    assert call.status == 0
    assert all(words in call.out for words in ("500 rows scored", "ROC index", "No input has drifted"))
    scored, expected = getattr(pd, f"read_{out[4:]}")(tmp_path / out), model.score(new).astype({"I_buy": "str"})
    pd.testing.assert_frame_equal(scored, expected, check_dtype=False, atol=1e-12)
    assert scored["number"].dtype == np.int64
    assert pd.read_csv(tmp_path / "summary/fit_statistics.csv")["rows"].item() == 500


def test_cells_pass_through_unaltered_and_no_row_is_dropped(fitted, tmp_path):
    lines = [
        "id,age,income,region,member,note",
        "years,years,euros,,,",
        '007,40.50,2e4,north,1,"two\nlines, ""quoted"""',
        ",,,,,",
        "12345678901234567890,NA,20000, south ,0,'=1+1",
        *["5,30,15000,east,0,x"] * 30,
        "Total,,,,,",
    ]
    (tmp_path / "new.csv").write_text("\n".join(lines) + "\n")
    call = score(fitted, tmp_path / "new.csv", tmp_path / "out.csv")
    given, scored = (pd.read_csv(tmp_path / name, dtype=str, keep_default_na=False) for name in ("new.csv", "out.csv"))
    pd.testing.assert_frame_equal(scored.drop(columns=ADDED), given)
    assert scored["_MISSING_"].tolist()[:4] == ["4", "0", "4", "1"]
    assert set(scored["_UNSEEN_"]) == {"0"}
    assert "'euros' on line 2" in call.out


def test_a_formula_in_a_cell_stays_text(fitted, tmp_path):
    mixed_table(2).assign(note=["=1+1", "-5 or so"]).to_csv(tmp_path / "new.csv", index=False)
    for out in ("out.csv", "out.parquet"):
        score(fitted, tmp_path / "new.csv", tmp_path / out)
    assert pd.read_csv(tmp_path / "out.csv")["note"].tolist() == ["'=1+1", "-5 or so"]
    assert pd.read_parquet(tmp_path / "out.parquet")["note"].tolist() == ["=1+1", "-5 or so"]


def test_columns_are_read_as_in_training_whatever_the_new_file_suggests(engines, tmp_path):
    rng = np.random.default_rng(0)
    train = pd.DataFrame({"code": rng.choice(["01", "02", "A1"], 300), "flag": rng.choice(["TRUE", "FALSE"], 300)})
    train["size"] = rng.choice([1.5, 4, 9, -999], 300)
    train["y"] = (train["code"] == "01") * 5 + (train["flag"] == "TRUE") * 2 + train["size"].clip(0)
    flow = source_flow(tmp_path, train, "y").set("data", missing_values=[-999]).add("model", "regression", "data")
    model = run(flow)["model"].model
    (tmp_path / "new.csv").write_text("code,flag,size\n01,TRUE,4\n02,FALSE,-999\n02,TRUE,9\n")
    flowminer.score_file(model, tmp_path / "new.csv", tmp_path / "out.parquet")
    scored = pd.read_parquet(tmp_path / "out.parquet")
    assert scored[["code", "size", "_MISSING_"]].to_numpy().tolist() == [["01", 4, 0], ["02", -999, 1], ["02", 9, 0]]
    np.testing.assert_allclose(scored["P_y"], [11, 0, 11], atol=0.01)

    by_pandas = pd.read_csv(tmp_path / "new.csv")  # 01 is now 1, and TRUE a Boolean.
    by_pandas.to_parquet(tmp_path / "new.parquet")
    flowminer.score_file(model, tmp_path / "new.parquet", tmp_path / "again.parquet")
    as_stored = by_pandas.assign(code=scored["code"], flag=["1", "0", "true"])
    for again in (
        model.score(by_pandas),
        engines.python(model, by_pandas),
        pd.read_parquet(tmp_path / "again.parquet"),
        *(getattr(engines, database)(model, as_stored) for database in engines.databases),
    ):
        np.testing.assert_allclose(again["P_y"].astype(float), scored["P_y"], atol=1e-12)


@pytest.mark.usefixtures("small_batches")
def test_a_late_row_changes_a_column_type_without_loss(model, tmp_path):
    new = mixed_table(6000, seed=1).assign(code="5", amount="5", late=None)
    new.loc[5999, ["code", "amount", "late"]] = ["05", "5.5", "word"]
    new.to_csv(tmp_path / "new.csv", index=False)
    seen = []
    results = score_files(model, [tmp_path / "new.csv"], tmp_path / "out.parquet", progress=lambda *at: seen.append(at))
    scored = pd.read_parquet(tmp_path / "out.parquet")
    assert scored.loc[5998:, ["code", "amount"]].to_numpy().tolist() == [["5", 5], ["05", 5.5]]
    assert scored["late"].iloc[-1] == "word"
    np.testing.assert_allclose(scored["P_buyyes"], model.score(new)["P_buyyes"], atol=1e-12)
    assert len(seen) > 3
    assert seen[-1] == (1, 6000)
    assert results.tables["inputs"]["missing"].tolist() == new.iloc[:, :4].isna().sum().tolist()


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("late", ["NA", "", "nan", "-999", "007", " 41 ", "inf", "1e20", "1e999", "4%", "'=1", "0.5"])
@pytest.mark.parametrize("level", ["NA", "", " north", '"a,b"'])
def test_parsing_numbers_directly_changes_no_cell_or_prediction(late, level, model, tmp_path, monkeypatch):
    rows = ["30,15000.5,east,0,x"] * 5000
    rows[4000] = f"{late},1.5,{level},1,{level}"
    (tmp_path / "new.csv").write_text("\n".join(["age,income,region,member,note", *rows]))

    def scored():
        options = ReadOptions(missing_values=["-999"])
        results = score_files(model, [tmp_path / "new.csv"], tmp_path / "out.parquet", options=options)
        return pq.read_table(tmp_path / "out.parquet"), results.messages

    direct = scored()
    monkeypatch.setattr(batch_scoring, "bare_numbers", lambda *_: [])
    assert direct == scored()


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("out", ["out.csv", "out.parquet", "folder/"])
def test_an_interrupted_run_leaves_the_earlier_file_and_nothing_else(out, model, tmp_path):
    mixed_table(6000).to_csv(tmp_path / "new.csv", index=False)
    earlier = tmp_path / (f"{out}new.csv" if out.endswith("/") else out)
    earlier.parent.mkdir(exist_ok=True)
    earlier.write_text("earlier")
    before = set(tmp_path.rglob("*"))

    def interrupt(share, rows):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        score_files(model, [tmp_path / "new.csv"], f"{tmp_path}/{out}", progress=interrupt)
    assert earlier.read_text() == "earlier"
    assert set(tmp_path.rglob("*")) == before


def test_only_a_few_batches_are_held_at_once():
    taken = []
    results = batch_scoring.stream_locally(abs, (taken.append(task) or task for task in range(-10_000, 0)))
    assert next(results) == 10_000
    assert len(taken) < 500


def test_scoring_again_keeps_the_earlier_predictions(fitted, tmp_path):
    mixed_table(5).to_csv(tmp_path / "new.csv", index=False)
    score(fitted, tmp_path / "new.csv", tmp_path / "once.csv")
    score(fitted, tmp_path / "once.csv", tmp_path / "twice.csv")
    assert list(pd.read_csv(tmp_path / "twice.csv"))[7:] == [*(f"PREVIOUS_{name}" for name in ADDED), *ADDED]


def test_a_header_alone_and_a_sheet_of_a_workbook(fitted, tmp_path):
    mixed_table(5).head(0).to_csv(tmp_path / "new.csv", index=False)
    assert score(fitted, tmp_path / "new.csv", tmp_path / "out.parquet").status == 0
    assert list(pd.read_parquet(tmp_path / "out.parquet"))[7:] == ADDED
    with pd.ExcelWriter(tmp_path / "new.xlsx") as book:
        for rows in (4, 9):
            mixed_table(rows).to_excel(book, sheet_name=f"has {rows}", index=False)
    assert "9 rows scored" in score(fitted, tmp_path / "new.xlsx", tmp_path / "out.xlsx", "--set", "sheet=has 9").out


def test_mistakes_in_scoring_get_a_sentence_and_write_nothing(fitted, tmp_path):
    table = mixed_table(5)
    table.to_csv(new := tmp_path / "new.csv", index=False)
    table.drop(columns="income").to_csv(short := tmp_path / "short.csv", index=False)
    table.drop(columns="spend").to_csv(other := tmp_path / "other.csv", index=False)
    table.to_parquet(first := tmp_path / "first.parquet")
    table.assign(spend="unknown").to_parquet(second := tmp_path / "second.parquet")
    before, out = {path: path.read_bytes() for path in tmp_path.iterdir()}, tmp_path / "out.parquet"
    for call, status, words in [
        (score(fitted, short, out), 1, "short.csv: The rows to score lack 'income'"),
        (score(fitted, tmp_path / "absent.csv", out), 1, "no file"),
        (score(fitted, new, new), 2, "not be overwritten"),
        (score(fitted, new, tmp_path / "out.doc"), 1, ".parquet"),
        (score(fitted, new, out, other), 1, "only one has 'spend'"),
        (score(fitted, first, out, second), 1, "'spend' holds"),
        (score(fitted, new, out, "--set", "shet=1"), 2, "Did you mean 'sheet'"),
        (score(fitted, new, out, "--cluster", " "), 2, "address is empty"),
        (flowminer_command("score", fitted / "flow.toml", new, "--out", out), 1, "not a model file"),
    ]:
        assert (call.status, words in call.err) == (status, True), call.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_export_gives_an_assessments_champion(fitted, tmp_path):
    flow = flowminer.load(fitted / "flow.toml").add("weak", "regression", "split", ridge=1e6)
    flow.add("compare", "assessment", "weak", "model").save(tmp_path / "flow.toml")
    export = ("export", tmp_path / "flow.toml", "compare", "--out", tmp_path / "export")
    assert flowminer_command(*export, "--as", "model").status == 0
    champion = flowminer.load_model(tmp_path / "export")
    assert champion == flowminer.load_model(fitted / "model.json")
    assert flowminer_command(*export, "--as", "sql", "--dialect", "sqlite", "--table", "new rows").status == 0
    with closing(sqlite3.connect(":memory:")) as connection:
        mixed_table(20).to_sql("new rows", connection, index=False)
        scored = pd.read_sql((tmp_path / "export").read_text(), connection)
    np.testing.assert_allclose(scored["P_buyyes"], champion.score(mixed_table(20))["P_buyyes"])


def test_mistakes_in_exporting_get_a_sentence(fitted, tmp_path):
    flow, out = fitted / "flow.toml", tmp_path / "out"
    for arguments, status, words in [
        (("modle", "--as", "model", "--out", out), 2, "Did you mean 'model'"),
        (("split", "--as", "model", "--out", out), 1, "nothing to export"),
        (("model", "--as", "sql", "--dialect", "cobol", "--out", out), 2, "Choose from"),
        (("model", "--as", "python", "--table", "t", "--out", out), 2, "for SQL only"),
        (("model", "--as", "model", "--out", flow), 2, "not be overwritten"),
        (("model", "--as", "model", "--out", fitted / "table0.csv"), 2, "not be overwritten"),
    ]:
        call = flowminer_command("export", flow, *arguments)
        assert (call.status, words in call.err) == (status, True), call.err
    assert not out.exists()


def test_an_export_that_holds_training_rows_says_so_first(fitted, tmp_path):
    flow, session = flowminer.load(fitted / "flow.toml"), Session(Cache(), lambda event: None)
    flow.add("near", "nearest_neighbors", "split", neighbors=3).save(tmp_path / "flow.toml")
    assert export_warnings(session, flow, "model") == []
    (warning,) = export_warnings(session, flow, "near")
    assert "training rows, which anyone" in warning
    export_service(session, flow, "near", "model", tmp_path / "near.json", None, None)
    assert warning in (tmp_path / "near.json").read_text().splitlines()[1]
    export = ("export", tmp_path / "flow.toml", "near", "--out", tmp_path / "near.txt", "--as")
    refusal = flowminer_command(*export, "sql")
    assert (refusal.status, "Export it as Python" in refusal.err, (tmp_path / "near.txt").exists()) == (1, True, False)
    assert warning in flowminer_command(*export, "python").err


def test_export_says_where_a_path_starts_and_refuses_a_forecast(fitted, tmp_path):
    flow, session = flowminer.load(fitted / "flow.toml"), Session(Cache(), lambda event: None)
    flow.add("more", "data_source", **flow.nodes["data"].settings).add("both", "append", "data", "more")
    (warning,) = export_warnings(session, flow.add("later", "regression", "both"), "later")
    assert "starts from the columns that 'both' gives" in warning
    series = pd.DataFrame({"month": pd.date_range("2020-01-01", periods=14, freq="MS"), "sales": np.arange(14.0) % 5})
    flow = source_flow(tmp_path, series, "sales", month={"role": "time"}).add("next", "forecast", "data", horizon=2)
    with pytest.raises(flowminer.DataError, match="does not score row by row"):
        export_warnings(session, flow, "next")


def test_run_writes_a_report(fitted, tmp_path):
    assert flowminer_command("run", fitted / "flow.toml", "--out", tmp_path, "--charts", "none", "--report").status == 0
    assert "<html" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
