"""The property panel and its dialogs, on a real document and worker."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from flowminer.engine.catalog import catalog
from flowminer.engine.workflow import Workflow
from flowminer.gui.properties import PropertyPanel
from flowminer.gui.properties.editor import Subject
from flowminer.gui.properties.factory import make_editor
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.picked import CheckList
from tests.gui.panel_support import (
    answer_file_dialogs,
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
from tests.support import mixed_table, source_flow, two_sheets


@pytest.fixture(scope="module")
def document(qapp):
    yield from lasting_document()


@pytest.fixture
def panel(qtbot, document, tmp_path):
    flow = source_flow(tmp_path, mixed_table().rename(columns={"income": "net income"}), "buy")
    flow.add("split", "partition", "data").add("derive", "transform", "split").add("roles", "metadata", "derive")
    load(document, flow)
    return shown(qtbot, PropertyPanel(document), 320, 900)


def editor_of(panel, node_id, name):
    panel.show_node(node_id)
    wait_for(panel.sheet.isVisible)
    return panel.sheet.form.rows[name].editor


def settings_of(document, node_id):
    return document.workflow.nodes[node_id].settings


def open_variables(panel, node_id):
    click(editor_of(panel, node_id, "variables").opener)
    dialog = dialog_of(panel)
    wait_for(lambda: dialog.model.overview.variables)
    return dialog


def select(dialog, name, modifier=Qt.KeyboardModifier.NoModifier):
    click_cell(dialog.table, dialog.model.names.index(name), 0, modifier)
    wait_for(dialog.form.isVisible)


def test_every_node_has_a_panel_that_fits_and_changes_nothing(panel, document):
    flow = Workflow()
    for node_type in catalog():
        flow.add(node_type, node_type)
    load(document, flow)
    for node_type in catalog():
        panel.show_node(node_type)
        wait_for(panel.sheet.isVisible)
        if panel.sheet.form.fold.isVisible():
            click(panel.sheet.form.fold)
        assert panel.sheet.minimumSizeHint().width() <= 300, node_type
    assert document.undo_stack.count() == 0


def test_shares_stay_whole_and_each_edit_is_undone(panel, document):
    type_into(editor_of(panel, "split", "train").line, "40")
    type_into(editor_of(panel, "split", "validate").line, "30")
    assert settings_of(document, "split") == {"train": 40, "validate": 30, "test": 30}
    document.undo_stack.undo()
    assert editor_of(panel, "split", "validate").line.text() == "60"


def test_a_value_typed_and_left_goes_to_its_own_node(panel, document):
    type_into(editor_of(panel, "split", "train").line, "80", confirm=False)
    type_into(panel.sheet.name, "Hold out", confirm=False)
    panel.show_node("derive")
    assert (settings_of(document, "split")["train"], document.workflow.nodes["split"].label) == (80, "Hold out")
    assert settings_of(document, "derive") == {}


def test_a_value_typed_never_reaches_the_next_workflow(panel, document):
    type_into(editor_of(panel, "split", "train").line, "80", confirm=False)
    load(document, document.workflow)
    assert settings_of(document, "split") == {}


def test_pickers_know_derived_columns_before_any_run(panel, document):
    with document.edit("Add") as draft:
        draft.set("derive", formulas={"old": "age > 60"}).add("again", "transform", "derive", method="log")
    wait_for(lambda: document.settled)
    click(editor_of(panel, "again", "columns").combo)
    popup = panel.findChild(CheckList)
    QTest.keyClicks(popup.search, "OLD")
    press(popup, "All")
    press(popup, "Done")
    assert settings_of(document, "again")["columns"] == ["old"]


def test_a_table_of_earlier_settings_offers_their_names(panel, document):
    field = Field("search", {"type": "object", "editor": "node_settings"}, {})
    editor = make_editor(field, Subject(document, "roles"))
    editor.set_value({"split.train": [50, 70]})
    key = editor.entries[0].key
    assert [key.itemText(place) for place in range(2)] == ["derive.method", "split.train"]
    assert key.currentText() == "split.train"


def test_the_workers_objection_is_shown_beside_the_setting(panel, document):
    document.patch("Break", {"derive": {"formulas": {"x": "1 +"}}})
    editor_of(panel, "derive", "formulas")
    wait_for(lambda: "In the formula for 'x'" in panel.sheet.form.rows["formulas"].problem.text)


def test_a_moved_file_is_relinked_with_its_roles(panel, document, tmp_path, monkeypatch):
    before = settings_of(document, "data")
    moved = (tmp_path / "table0.csv").rename(tmp_path / "moved.csv")
    panel.show_node("data")
    answer_file_dialogs(monkeypatch, moved)
    press(panel, "Locate…")
    wait_for(lambda: document.settled)
    assert settings_of(document, "data") == before | {"path": str(moved)}
    assert document.outlooks["data"].variables["buy"].role == "target"
    assert not panel.sheet.relink.isVisible()


def test_a_new_target_on_a_branch_rejects_the_old_one(panel, document):
    pick(editor_of(panel, "roles", "variables").target, "spend")
    assert settings_of(document, "roles")["variables"] == {"buy": {"role": "rejected"}, "spend": {"role": "target"}}


def test_filtered_variables_change_together_as_one_edit(panel, document):
    dialog = open_variables(panel, "roles")
    QTest.keyClicks(dialog.search, "interval input")
    assert dialog.model.names == ["age", "net income"]
    press(dialog, "Select all")
    pick(dialog.form.rows["role"].editor.combo, "Rejected")
    assert column_of(dialog.model, "Role") == ["rejected"] * 2
    press(dialog, "OK")
    assert settings_of(document, "roles")["variables"] == {name: {"role": "rejected"} for name in ("age", "net income")}
    assert document.undo_stack.count() == 1


def test_distributions_are_shown_before_any_run(panel):
    dialog, table = open_variables(panel, "data"), mixed_table()
    assert dialog.model.distribution("region").heights == table["region"].value_counts().tolist()
    assert sum(dialog.model.distribution("age").heights) == table["age"].count()
    for _ in range(2):
        click_heading(dialog.table, 5)
    assert dialog.model.names[:2] == ["age", "region"]


def test_event_and_order_are_picked_from_the_levels(panel, document):
    dialog = open_variables(panel, "data")
    select(dialog, "buy")
    pick(dialog.form.rows["event"].editor.combo, "no")
    select(dialog, "grade")
    pick(dialog.form.rows["level"].editor.combo, "Ordinal")
    order = dialog.form.rows["order"].editor
    wait_for(order.isVisible)
    click_cell(order.list, 0)
    press(order, "Move down")
    press(order, "Move down")
    press(dialog, "OK")
    wait_for(lambda: document.settled)
    variables = document.outlooks["data"].variables
    assert (variables["buy"].event, tuple(variables["grade"].order)) == ("no", ("low", "mid", "high"))


def test_priors_and_profits_are_typed_into_a_grid(panel, document):
    dialog = open_variables(panel, "data")
    select(dialog, "buy")
    priors, profit = (dialog.form.rows[name].editor.cells for name in ("priors", "profit"))
    type_into(priors["yes",].line, "10")
    wait_for(lambda: "add up to 10" in dialog.problem.text)
    type_into(priors["no",].line, "90")
    type_into(profit["no", "yes"].line, "-2")
    type_into(profit["yes", "yes"].line, "15", confirm=False)
    press(dialog, "OK")
    assert settings_of(document, "data")["variables"]["buy"] == {
        "role": "target",
        "priors": {"yes": 10, "no": 90},
        "profit": {"no": {"yes": -2}, "yes": {"yes": 15}},
    }


def test_an_impossible_level_is_explained_and_cancel_keeps_everything(panel, document):
    dialog = open_variables(panel, "roles")
    select(dialog, "region")
    pick(dialog.form.rows["level"].editor.combo, "Interval")
    wait_for(lambda: "'region' holds text" in dialog.problem.text)
    press(dialog, "Cancel")
    assert document.undo_stack.count() == 0


def test_a_change_to_a_column_that_is_gone_can_be_removed(panel, document):
    document.patch("Stray", {"roles": {"variables": {"gone": {"role": "id"}}}})
    dialog = open_variables(panel, "roles")
    select(dialog, "gone")
    press(dialog, "Reset")
    press(dialog, "OK")
    assert settings_of(document, "roles")["variables"] == {}


def test_the_formula_editor_completes_points_and_previews(panel, document):
    document.patch("Earlier", {"derive": {"formulas": {"twice": "2 * member"}}})
    click(editor_of(panel, "derive", "formulas").add)
    dialog = dialog_of(panel)
    wait_for(lambda: dialog.text.spellings)
    QTest.keyClicks(dialog.text, "twice + net")
    QTest.keyClick(dialog.text.completer.popup(), Qt.Key.Key_Tab)
    assert dialog.formula == "twice + `net income`"
    table = mixed_table()
    expected = [f"{value:.0f}" for value in (2 * table["member"] + table["income"])[:50]]
    wait_for(lambda: dialog.preview.rows.headings[:2] == ["twice", "net income"])
    assert column_of(dialog.preview.model(), "result") == expected

    QTest.keyClicks(dialog.text, " + agge ")
    wait_for(lambda: "Did you mean 'age'" in dialog.problem.text)
    assert [mark.cursor.selectedText() for mark in dialog.text.extraSelections()] == ["agge"]
    for _ in " + agge ":
        QTest.keyClick(dialog.text, Qt.Key.Key_Backspace)
    type_into(dialog.name, "twice")
    press(dialog, "OK")
    assert "Another formula is named" in dialog.problem.text
    type_into(dialog.name, "sum")
    press(dialog, "OK")
    assert settings_of(document, "derive")["formulas"] == {"twice": "2 * member", "sum": "twice + `net income`"}


def test_formulas_are_reordered_and_the_order_is_undone(panel, document):
    document.patch("Earlier", {"derive": {"formulas": {"b": "a + 1", "a": "age"}}})
    editor = editor_of(panel, "derive", "formulas")
    editor.list.setCurrentRow(1)
    click(editor.earlier)
    assert list(settings_of(document, "derive")["formulas"]) == ["a", "b"]
    document.undo_stack.undo()
    assert list(settings_of(document, "derive")["formulas"]) == ["b", "a"]
    assert editor.list.item(0).text() == "b = a + 1"


def test_a_level_is_picked_and_recoded_to_missing(panel, document):
    with document.edit("Add") as flow:
        flow.add("tidy", "replace", "split")
    recode = editor_of(panel, "tidy", "recode")
    wait_for(recode.subject.names)
    press(recode, "Add")
    pick(recode.entries[0].key, "region")
    levels = recode.entries[0].editor
    press(levels, "Add")
    wait_for(levels.entries[0].key.count)
    pick(levels.entries[0].key, "north")
    assert settings_of(document, "tidy")["recode"] == {"region": {"north": ""}}


def test_explain_offers_the_raw_columns_alone(panel, document):
    with document.edit("Add") as flow:
        flow.set("derive", formulas={"twice": "2 * age"}).add("tree", "tree", "roles").add("why", "explain", "tree")
    wait_for(lambda: document.settled)
    assert editor_of(panel, "why", "x").choices() == list(document.outlooks["data"].variables)


def test_another_sheet_keeps_only_the_roles_of_its_own_columns(panel, document, tmp_path):
    variables = {"buy": {"role": "target"}, "age": {"role": "rejected"}}
    load(document, Workflow().add("data", "data_source", path=two_sheets(tmp_path), variables=variables))
    panel.show_node("data")
    press(panel, "Preview and import options…")
    dialog = dialog_of(panel)
    wait_for(lambda: dialog.preview.rows.cells)
    type_into(dialog.form.rows["sheet"].editor.line, "spending")
    wait_for(lambda: len(dialog.preview.rows.headings) == 2)
    pick(dialog.target, "spend")
    press(dialog, "Import")
    assert settings_of(document, "data")["variables"] == {"age": {"role": "rejected"}, "spend": {"role": "target"}}


def test_the_import_dialog_shows_guesses_and_follows_overrides(panel, document, tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text(
        "zboží;cena;kusy\n" + "".join(f"{'ab'[n % 2]};{n},5;{n % 3}\n" for n in range(30)), encoding="utf-8"
    )
    load(document, Workflow().add("data", "data_source", path=path))
    panel.show_node("data")
    press(panel, "Preview and import options…")
    dialog = dialog_of(panel)
    rows = dialog.preview.rows
    wait_for(lambda: rows.cells)
    assert rows.cells[1] == ["b", 1.5, 1]
    assert dialog.form.rows["delimiter"].editor.line.placeholderText() == "Auto: ; (semicolon)"
    type_into(dialog.form.rows["delimiter"].editor.line, "|")
    wait_for(lambda: len(rows.headings) == 1)
    type_into(dialog.form.rows["delimiter"].editor.line, ";")
    wait_for(lambda: len(rows.headings) == 3)
    pick(dialog.target, "zboží")
    click_heading(dialog.preview, 2)
    menu = dialog.findChild(QMenu)
    click(menu, next(menu.actionGeometry(one) for one in menu.actions() if one.text() == "Read as text").center())
    wait_for(lambda: rows.cells[1] == ["b", 1.5, "1"])
    assert document.undo_stack.count() == 0
    press(dialog, "Import")
    assert settings_of(document, "data") == {
        "path": str(path),
        "delimiter": ";",
        "types": {"kusy": "text"},
        "variables": {"zboží": {"role": "target"}},
    }
    assert document.undo_stack.count() == 1
