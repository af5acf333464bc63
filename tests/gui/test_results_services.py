"""What the worker hands the results window."""

import pickle

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QObject

from flowminer.core.charts import Grid, Heatmap, Mark, Plot, Series
from flowminer.core.errors import DataError
from flowminer.engine.cache import Cache
from flowminer.engine.services import tables
from flowminer.engine.services.plain import plain, plain_rows
from flowminer.engine.services.views import Order, Origin, TableSource
from flowminer.engine.worker import Session
from flowminer.export import chart_service
from flowminer.export.chart_views import narrowed
from flowminer.export.style import PALETTE, Style
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.results.readout import spot_at
from flowminer.gui.wording import cell_text, tip
from flowminer.gui.worker_link import STOPPED
from tests.support import source_flow


@pytest.fixture
def session():
    return Session(Cache(), lambda event: None)


def rows_of(session, folder, frame):
    runner = session.runner(source_flow(folder, frame))
    runner.run()
    return TableSource(Origin(runner.workflow, "data", runner.keys["data"]))


@pytest.mark.parametrize(("descending", "expected"), [(False, ["a", "B", "c", None]), (True, ["c", "B", "a", None])])
def test_text_sorts_by_letter_with_missing_last(session, tmp_path, descending, expected):
    source = rows_of(session, tmp_path, pd.DataFrame({"word": ["c", None, "a", "B"], "n": [1, 2, 3, 4]}))
    page = tables.page(session, source, Order(0, descending), range(10), range(1))
    assert [word for (word,) in page.cells] == expected


def test_copied_text_is_exact_and_stays_text(session, tmp_path):
    source = rows_of(session, tmp_path, pd.DataFrame({"=x": ["=1+1", 'a\t"b"'], "n": [1 / 3, 2]}))
    text = tables.copied(session, source, None, [range(2)], [0, 1])
    assert text.splitlines() == ["'=x\tn", "'=1+1\t0.3333333333333333", '"a\t""b"""\t2']
    with pytest.raises(DataError, match="Save the table instead"):
        tables.copied(session, source, None, [range(10**6)], [0, 1])


def test_rows_of_a_changed_file_are_refused(session, tmp_path):
    source = rows_of(session, tmp_path, pd.DataFrame({"a": [1, 2], "b": [3, 4]}))
    (tmp_path / "table0.csv").write_text("a,b\n5,6\n")
    with pytest.raises(DataError, match="out of date"):
        tables.page(session, source, None, range(10), range(10))


def test_nothing_of_numpy_or_pandas_is_sent():
    chart = Plot("t", "x", "y", [Series(np.str_("a"), np.arange(2.0), [np.float64(1), np.float32(2)], Mark.BARS)])
    frame = pd.DataFrame(
        {"a": pd.array([1, None]), "b": pd.to_datetime(["2024-01-31", None]), "c": [np.True_, np.int8(3)]}
    )
    assert plain_rows(frame) == [[1, "2024-01-31", "yes"], [None, None, 3]]
    sent = pickle.dumps([plain(chart), plain_rows(frame)])
    assert b"numpy" not in sent
    assert b"pandas" not in sent


def color_at(picture, x, y):
    start = 4 * (int(y * picture.pixel_ratio) * picture.width + int(x * picture.pixel_ratio))
    return "#" + picture.rgba[start : start + 3].hex().upper()


@pytest.mark.parametrize(("horizontal", "ratio"), [(False, 1.0), (True, 2.0)])
def test_bars_are_found_where_they_are_painted_and_keep_their_colors(session, horizontal, ratio):
    labels = ["<15", "$a$", "věk"]
    places = [("first", "train"), ("второй", "train"), ("второй", "test")]
    series = [Series(name, labels, [1.0, 2.0, 3.0], Mark.BARS, panel) for name, panel in places]
    chart = narrowed(Plot("t", "level", "rows", series, horizontal=horizontal), "test", ())
    picture = chart_service.picture(session, chart, Style(), (600, 300), ratio, ())
    bar = next(marks for marks in picture.marks if marks.bars).bars[1]
    x, y = bar.left + bar.width / 2, bar.top + bar.height / 2
    assert color_at(picture, x, y) == PALETTE[1]
    assert spot_at(chart, picture, x, y).lines == ["второй · test", "level: $a$", "rows: 2"]


def test_each_part_of_a_stack_is_read_out(session):
    chart = Plot("t", "x", "rows", [Series(name, ["a"], [5.0], Mark.STACKED_BARS) for name in ("under", "over")])
    picture = chart_service.picture(session, chart, Style(), (600, 300), 1.0, ())
    bars = [marks.bars[0] for marks in picture.marks]
    assert [spot_at(chart, picture, bar.left + 5, bar.top + 5).lines[0] for bar in bars] == ["under", "over"]


@pytest.mark.parametrize("mark", Mark)
def test_any_series_can_be_hidden(session, mark):
    values = {"low": [0.0], "high": [3.0], "quartiles": [(1.0, 2.0)], "outliers": [[9.0]]}
    chart = narrowed(Plot("t", "x", "y", [Series(name, [1.0], [1.5], mark, **values) for name in "ab"]), None, {"a"})
    picture = chart_service.picture(session, chart, Style(), (400, 200), 1.0, {"a"})
    assert list(picture.legend) == ["a", "b"]
    assert not any(marks.x or marks.bars for marks in picture.marks if marks.series == 0)


def test_cells_are_found_where_they_are_painted(session):
    values = np.zeros((20, 20))
    values[3, 17] = 9
    names = [f"v{number}" for number in range(20)]
    chart = Heatmap("t", "x", "y", names, names, [Grid("a", (values * 0).tolist()), Grid("b", values.tolist())])
    picture = chart_service.picture(session, chart, Style(), (900, 300), 1.0, ())
    grid = picture.grids[1]
    x, y = grid.left + grid.width * 17.5 / 20, grid.top + grid.height * 3.5 / 20
    assert color_at(picture, x, y) == PALETTE[0]
    assert spot_at(chart, picture, x, y).lines == ["b", "y: v3", "x: v17", "9"]


def test_an_enormous_picture_is_refused(session, tmp_path):
    with pytest.raises(DataError, match="Lower the size"):
        chart_service.save_one(session, Plot("t", "x", "y", []), tmp_path / "a.png", Style(), (100, 100), 1200)


@pytest.mark.parametrize(
    ("cell", "text"),
    [(2024.0, "2024"), (0.123456, "0.12346"), (12345.678, "12345.68"), (2e-9, "2e-09"), (-np.inf, "-inf")],
)
def test_numbers_are_shortened_for_reading(cell, text):
    assert cell_text(cell) == text


def test_a_tooltip_shows_markup_as_typed():
    assert "&lt;b&gt;" in tip("<b>")


class HeldLink:
    def __init__(self):
        self.held = []

    def request(self, service, on_result, on_error, **arguments):
        self.held.append((arguments["value"], on_result, on_error))


def test_only_the_newest_question_is_answered_and_stop_loses_none(qapp):
    link, owner, answers = HeldLink(), QObject(), []
    request = LatestRequest(link, owner, "service", answers.append, answers.append)
    for value in range(3):
        request.ask(value=value)
    link.held[0][1]("old")
    link.held[1][2](STOPPED)
    link.held[2][1]("new")
    assert ([value for value, *_ in link.held], answers) == ([0, 2, 2], ["new"])
