"""The results window, on a real document and worker."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from flowminer.engine.workflow_file import read_workflow
from flowminer.gui.results import ResultsView, export_all_charts
from tests.gui.panel_support import (
    answer_file_dialogs,
    buttons,
    click,
    click_cell,
    click_heading,
    column_of,
    dialog_of,
    lasting_document,
    load,
    pick,
    press,
    shown,
    type_into,
    wait_for,
)
from tests.support import mixed_table, run, source_flow

TABLE = mixed_table(600)
CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture(scope="module")
def document(qapp):
    yield from lasting_document()


@pytest.fixture(scope="module")
def flow(tmp_path_factory):
    flow = source_flow(tmp_path_factory.mktemp("results"), TABLE, "buy").add("split", "partition", "data")
    flow.add("tree", "tree", "split", preset="cart", max_depth=2).add("line", "regression", "split")
    flow.add("compare", "assessment", "tree", "line").add("cut", "cutoff", "line")
    flow.add("roles", "metadata", "split", variables={"buy": {"role": "rejected"}, "spend": {"role": "target"}})
    return flow.add("amount", "regression", "roles").add("errors", "assessment", "amount")


@pytest.fixture
def results(qtbot, document, flow):
    """Opens a node's results at an item, in a dock's worth of room."""
    load(document, flow, run=True)

    def opened(node_id, name=None, kind=""):
        view = shown(qtbot, ResultsView(document, node_id), 1040, 340)
        wait_for(lambda: view.page)
        if name is not None:
            view.show_item(name, kind)
        wait_for(lambda: is_ready(view.page))
        return view

    return opened


def is_ready(page):
    return page.isVisible() and (page.model.is_open if hasattr(page, "model") else getattr(page, "is_drawn", True))


def middle(box):
    return QPoint(round(box.left + box.width / 2), round(box.top + box.height / 2))


def side_rows(view):
    wait_for(lambda: view.side.rows and view.side.rows.model.is_open)
    return view.side.rows


def test_the_window_loads_no_heavy_library():
    check = "import sys, flowminer.gui.results, flowminer.gui.properties; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "pandas", "pydantic", "matplotlib", "flowminer_nodes"}.isdisjoint(loaded)


def test_a_table_scrolls_sorts_and_copies(results):
    page = results("data", "", "data").page
    model, last = page.model, len(TABLE) - 1
    click_cell(page.table, 0, 1)
    QTest.keyClick(page.table, Qt.Key.Key_End, CONTROL)
    wait_for(lambda: model.index(last, 1).data() == f"{TABLE['income'].iloc[-1]:.0f}")

    page.table.scrollTo(model.index(0, 0))
    for _ in range(2):
        click_heading(page.table, 0)
    oldest = TABLE.sort_values("age", ascending=False, kind="stable")
    wait_for(lambda: model.position(0) == oldest.index[0])
    click_cell(page.table, 0, 0)
    click_cell(page.table, 1, 1, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClick(page.table, Qt.Key.Key_C, CONTROL)
    lines = ["age\tincome", *(f"{row.age:g}\t{row.income:.0f}" for row in oldest[:2].itertuples())]
    wait_for(lambda: QGuiApplication.clipboard().text() == "\n".join(lines))


def test_rows_are_never_saved_over_the_data(results, flow, monkeypatch):
    page, path = results("data", "", "data").page, flow.nodes["data"].settings["path"]
    answer_file_dialogs(monkeypatch, path)
    click(page.save_button)
    wait_for(lambda: "will not be overwritten" in page.problem.text)
    assert list(pd.read_csv(path)) == list(TABLE)


def test_stale_results_are_marked_then_refreshed(results, document):
    view = results("line", "fit_statistics")
    before = column_of(view.page.model, "rows")
    document.patch("Halve", {"split": {"train": 50, "validate": 50}})
    wait_for(lambda: view.state.text.startswith("Out of date"))
    press(view, "Run")
    wait_for(lambda: not view.state.text and is_ready(view.page) and column_of(view.page.model, "rows") != before)
    assert list(map(int, column_of(view.page.model, "rows"))) == pytest.approx([300, 300], abs=1)
    with document.edit("Delete") as draft:
        del (
            draft.nodes["errors"],
            draft.nodes["amount"],
            draft.nodes["cut"],
            draft.nodes["compare"],
            draft.nodes["line"],
        )
    assert "no longer in the workflow" in view.state.text


def test_a_chart_reads_out_hides_a_series_and_switches_partition(results):
    view = results("compare", "lift", "chart")
    page = view.page
    pick(page.switch, "validate")
    wait_for(lambda: page.is_drawn)
    marks = page.canvas.picture.marks[0]
    series = page.canvas.chart.series[marks.series]
    QTest.mouseMove(page.canvas, QPoint(round(marks.x[2]), round(marks.y[2])))
    assert page.canvas.spot.lines[0].endswith("validate")
    assert page.canvas.spot.lines[1].endswith(": 15")
    assert float(page.canvas.spot.lines[2].split(": ")[1]) == pytest.approx(series.y[2], abs=0.05)

    click(page.canvas, middle(page.canvas.picture.legend["tree"]))
    wait_for(lambda: page.is_drawn)
    assert [page.canvas.chart.series[one.series].name for one in page.canvas.picture.marks if one.x] == ["line"]
    view.show_item("roc")
    assert view.page.switch.currentText() == "validate"


def test_a_confusion_cell_gives_its_rows_to_save(results, tmp_path, monkeypatch):
    view = results("compare", "confusion", "chart")
    heatmap, grid = view.page.canvas.chart, view.page.canvas.picture.grids[1]
    click(view.page.canvas, QPoint(round(grid.left + grid.width - 4), round(grid.top + 4)))
    rows = side_rows(view)
    answer_file_dialogs(monkeypatch, tmp_path / "missed")
    click(rows.save_button)
    wait_for(lambda: rows.status.text().endswith("saved"))
    saved = pd.read_csv(tmp_path / "missed.csv")
    assert len(saved) == heatmap.grids[1].values[0][1]
    assert saved[["buy", "I_buy", "_PARTITION_"]].drop_duplicates().values.tolist() == [["yes", "no", "validate"]]


def test_a_point_gives_its_row(results):
    view = results("errors", "residuals", "chart")
    canvas = view.page.canvas
    marks = canvas.picture.marks[0]
    highest = int(np.argmin(marks.y))
    row_id = canvas.chart.series[marks.series].row_ids[highest]
    click(canvas, QPoint(round(marks.x[highest]), round(marks.y[highest])))
    assert [float(text) for text in column_of(side_rows(view).model, "spend")] == [TABLE["spend"][row_id]]


def test_a_chart_is_exported_at_the_chosen_size(results, tmp_path, monkeypatch):
    view = results("compare", "roc")
    click(view.page.export_button)
    dialog = dialog_of(view)
    wait_for(dialog.confirm.isEnabled)
    for box, text in ((dialog.across, "127"), (dialog.down, "127"), (dialog.resolution, "50")):
        type_into(box, text, confirm=False)
    answer_file_dialogs(monkeypatch, tmp_path / "roc.png")
    click(dialog.confirm)
    wait_for((tmp_path / "roc.png").exists)
    assert QImage(str(tmp_path / "roc.png")).size().toTuple() == (2500, 2500)


def test_all_current_charts_are_exported(results, document, tmp_path):
    view = results("line")
    document.patch("Stale", {"tree": {"max_depth": 9}, "amount": {"degree": 2}})
    with document.edit("Fewer") as draft:
        del draft.nodes["cut"]
    wait_for(lambda: document.settled)
    dialog = export_all_charts(document, view)
    assert "'tree', 'compare'" in dialog.outcome.text
    type_into(dialog.folder, str(tmp_path), confirm=False)
    click(dialog.formats["svg"], QPoint(6, 8))
    press(dialog, "Export")
    press(dialog, "Done")
    expected = {f"{name}.{suffix}" for name in view.overview.charts for suffix in ("png", "svg")}
    assert {path.name for path in (tmp_path / "line").iterdir()} == expected
    assert not (tmp_path / "tree").exists()


def click_box(view, position):
    tree = view.page.view
    tree.fit()
    click(tree.viewport(), tree.mapFromScene(tree.boxes[position].pos()))
    wait_for(lambda: view.side.answer.isEnabled() and view.side.answer.answer)


def branches(view):
    return [item.box.branch for item in view.page.view.boxes[1:]]


def test_the_tree_zooms_about_the_pointer_and_pans(results):
    tree = results("tree").page.view
    at, zoom, none = tree.mapFromScene(tree.boxes[1].pos()), tree.zoom, Qt.KeyboardModifier.NoModifier
    turn = (QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(tree.viewport(), QWheelEvent(QPointF(at), QPointF(at), *turn))
    assert tree.zoom > 1.3 * zoom
    assert (tree.mapFromScene(tree.boxes[1].pos()) - at).manhattanLength() <= 3
    QTest.mousePress(tree.viewport(), Qt.MouseButton.LeftButton, none, at)
    QTest.mouseMove(tree.viewport(), at + QPoint(60, -20))
    QTest.mouseRelease(tree.viewport(), Qt.MouseButton.LeftButton, none, at + QPoint(60, -20))
    assert (tree.mapFromScene(tree.boxes[1].pos()) - at - QPoint(60, -20)).manhattanLength() <= 3
    assert tree.current is None
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Right):
        QTest.keyClick(tree, key)
    assert tree.current is [item for item in tree.boxes if item.above is tree.boxes[0]][1]


def test_a_tree_is_split_cut_pruned_undone_and_replayed(results, document, tmp_path):
    view = results("tree")
    grown = branches(view)
    click_box(view, 0)
    candidates = view.side.answer.tables["candidates"]
    wait_for(lambda: candidates.model.is_open)
    click_cell(candidates.table, column_of(candidates.model, "variable").index("member"))
    press(view.side, "Split on member")
    wait_for(lambda: "member" in branches(view)[0])
    assert len(branches(view)) == 2

    click_box(view, 1)
    (form,) = view.side.answer.forms
    pick(form.fields["variable"], "income")
    type_into(form.fields["cuts"], "many")
    wait_for(lambda: "Type a number" in form.answer.problem.text)
    type_into(form.fields["cuts"], "20000")
    wait_for(lambda: len(branches(view)) == 4)
    assert view.page.view.current is view.page.view.boxes[1]

    document.workflow.save(tmp_path / "edited.toml")
    replayed = run(read_workflow(tmp_path / "edited.toml"))["tree"].results.charts["tree"]
    assert [box.branch for box in replayed.boxes[1:]] == branches(view)

    press(view.side, "Prune here")
    wait_for(lambda: len(branches(view)) == 2)
    document.undo_stack.setIndex(0)
    wait_for(lambda: branches(view) == grown)


def test_a_rows_action_follows_it_through_a_sort(results, document):
    with document.edit("Tune") as draft:
        draft.add("tune", "tuning", "line", search={"ridge": [1, 1000]})
    document.run()
    wait_for(lambda: document.settled)
    view = results("tune", "trials", "table")
    model = view.page.model
    place = next(place for place, name in enumerate(model.shape.columns) if "ridge" in name)
    for _ in range(2):
        click_heading(view.page.table, place)
    wait_for(lambda: model.index(0, place).data() == "1000")
    click_cell(view.page.table, 0)
    press(view, "Use this trial's settings")
    assert document.workflow.nodes["line"].settings == {"ridge": 1000}


def test_a_stale_tree_takes_no_edit(results, document):
    view = results("tree")
    click_box(view, 0)
    document.patch("Deeper", {"tree": {"max_depth": 3}})
    click(buttons(view.side)["Prune here"])
    assert document.undo_stack.count() == 1


def test_a_box_gives_its_rows(results):
    view = results("tree")
    click_box(view, 1)
    click(view.side.tabs, view.side.tabs.tabRect(1).center())
    counts = view.page.view.current.box.lines[2].removeprefix("rows:").split("|")
    assert side_rows(view).model.rowCount() == sum(map(int, counts))


def test_a_form_scores_a_typed_case(results, flow):
    view = results("amount", "Score one case")
    case = TABLE.dropna().iloc[0]
    for name, field in view.page.fields.items():
        if hasattr(field, "findText"):
            pick(field, str(case[name]))
        else:
            type_into(field, str(case[name]), confirm=False)
    click(view.page.submit_button)
    wait_for(lambda: any(page.model.is_open for page in view.page.answer.tables.values()))
    (table,) = view.page.answer.tables.values()
    expected = run(flow)["amount"].data["P_spend"][case.name]
    assert float(column_of(table.model, "P_spend")[0]) == pytest.approx(expected, abs=0.01)


def test_a_slider_answers_while_dragged_and_sets_once_let_go(results, document):
    (slider,) = results("cut").sliders
    handle, left, none = slider.handle, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    wait_for(lambda: slider.answer.answer)
    first = slider.answer.answer
    start = QPoint(8 + (handle.width() - 16) * handle.value() // handle.maximum(), handle.height() // 2)
    QTest.mousePress(handle, left, none, start)
    QTest.mouseMove(handle, start + QPoint(40, 0))
    wait_for(lambda: slider.answer.answer.headline != first.headline)
    assert document.undo_stack.count() == 0
    QTest.mouseRelease(handle, left, none, start + QPoint(40, 0))
    wait_for(lambda: document.settled)
    assert document.undo_stack.count() == 1
    assert handle.value() / handle.maximum() in document.workflow.nodes["cut"].settings.values()
    assert document.outlooks["cut"].summary
