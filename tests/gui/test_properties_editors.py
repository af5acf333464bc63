"""Every shape of setting has an editor that gives back what the schema wants."""

from typing import Any, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from flowminer.core.settings import NodeSettings, setting
from flowminer.gui.document import Document
from flowminer.gui.properties.editor import Subject, commit_all
from flowminer.gui.properties.factory import make_editor
from flowminer.gui.properties.fields import Field, with_shares_balanced
from flowminer.gui.properties.form import SettingsForm
from flowminer.gui.properties.picked import CheckList
from tests.gui.panel_support import click, click_cell, pick, press, shown, type_into, wait_for


class Limits(NodeSettings):
    low: float | None = setting(None, "The lowest.")
    high: float | None = setting(None, "The highest.")


class Shapes(NodeSettings):
    method: Literal["none"] | Literal["log", "square_root"] = setting("none", "A choice.")
    shift: float = setting(1, "Only for the log.", shown_when={"method": ["log"]}, gt=0)
    depth: int | None = setting(None, "Unset, it is chosen.", ge=1, le=50)
    flag: bool = setting(False, "A switch.")
    maybe: bool | None = setting(None, "A switch that may be left unset.")
    hidden: list[int] = setting([3], "Numbers.")
    words: list[str] = setting([], "Texts.")
    statistics: list[Literal["mean", "sum", "max"]] = setting([], "Some of several.")
    weights: dict[str, float] = setting({}, "A table of numbers.")
    grid: dict[str, list[Any]] = setting({}, "A table of lists.")
    limits: dict[str, Limits] = setting({}, "A table of tables.")
    recode: dict[str, dict[str, str]] = setting({}, "A table of tables with free keys.")
    size: int | Literal["auto"] | list[int] = setting("auto", "Several types.")
    seed: int = setting(7, "Seldom changed.", advanced=True)


FIELDS = Field.root(Shapes.model_json_schema()).members


@pytest.fixture
def form(qtbot):
    """`form.given` holds the edits, which are checked against the model as they come."""
    form = SettingsForm(FIELDS, Subject(Document(), "node"), make_editor)
    form.given = {}

    def apply(values):
        form.given = {name: value for name, value in (form.given | values).items() if value is not None}
        Shapes.model_validate(form.given)
        form.show_values({field.name: field.default for field in FIELDS} | form.given)

    form.edited.connect(apply)
    apply({})
    return shown(qtbot, form, 320, 1200)


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("depth", "12", 12),
        ("hidden", "8, 4 2", [8, 4, 2]),
        ("hidden", "", []),
        ("words", 'N/A, "a, b", 007', ["N/A", "a, b", "007"]),
        ("size", "5", 5),
        ("size", "[1, 2]", [1, 2]),
    ],
)
def test_typed_values_arrive_in_their_type(form, name, typed, value):
    type_into(form.rows[name].editor.line, typed)
    assert form.given == {name: value}


@pytest.mark.parametrize(
    ("name", "typed", "explanation"),
    [
        ("depth", "51", "a whole number, at least 1 and at most 50"),
        ("depth", "2.5", "a whole number"),
        ("depth", "nan", "will not do"),
        ("hidden", "8, many", "'many' is not a number"),
        ("size", "[1,", "TOML"),
    ],
)
def test_a_bad_value_is_explained_in_place_and_not_taken(form, name, typed, explanation):
    row = form.rows[name]
    type_into(row.editor.line, typed)
    assert explanation in row.problem.text
    assert row.problem.isVisible()
    assert form.given == {}
    QTest.keyClick(row.editor.line, Qt.Key.Key_Escape)
    assert not row.problem.isVisible()


def test_irrelevant_and_advanced_settings_wait_until_wanted(form):
    assert {"shift", "seed"}.isdisjoint(form.rows)
    pick(form.rows["method"].editor.combo, "Log")
    press(form, "Advanced")
    assert form.rows["shift"].isVisible()
    type_into(form.rows["seed"].editor.line, "8")
    assert form.fold.text() == "Advanced (1 changed)"
    pick(form.rows["method"].editor.combo, "Square root")
    assert not form.rows["shift"].isVisible()
    assert form.given == {"method": "square_root", "seed": 8}


def test_tab_goes_down_the_form(form):
    combo = form.rows["method"].editor.combo
    pick(combo, "Log")
    wait_for(form.rows["shift"].isVisible)
    combo.setFocus()
    for name in ("shift", "depth", "flag"):
        QTest.keyClick(form.focusWidget(), Qt.Key.Key_Tab)
        assert form.rows[name].isAncestorOf(form.focusWidget())


def test_undo_is_the_lines_while_typing_and_the_workflows_after(form):
    undone, line = [], form.rows["depth"].editor.line
    form.addAction("Undo", "Ctrl+Z", lambda: undone.append(line.text()))
    form.activateWindow()
    wait_for(form.isActiveWindow)
    for confirm in (False, True):
        type_into(line, "5", confirm)
        QTest.keyClick(line, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert undone == ["5"]


def test_a_table_inside_a_table_takes_empty_text(form):
    inner = add_entry(form, "recode", "job").editor
    press(inner, "Add")
    type_into(inner.entries[0].key.lineEdit(), "?")
    type_into(inner.entries[0].editor.line, '""')
    assert form.given == {"recode": {"job": {"?": ""}}}


def test_a_problem_unfolds_its_setting(form):
    form.show_problems({"seed": "Too small."})
    assert form.rows["seed"].problem.isVisible()


def test_emptying_or_resetting_restores_the_default(form):
    press(form, "Advanced")
    for undo in (lambda row: type_into(row.editor.line, ""), lambda row: click(row.reset)):
        type_into(form.rows["seed"].editor.line, "8")
        undo(form.rows["seed"])
        assert (form.given, form.rows["seed"].editor.line.text()) == ({}, "7")


def test_switches_and_several_choices(form):
    click(form.rows["flag"].editor.box, QPoint(6, 8))
    pick(form.rows["maybe"].editor.combo, "No")
    click(form.rows["statistics"].editor.combo)
    popup = form.findChild(CheckList)
    click_cell(popup.list, 2)
    click_cell(popup.list, 0)
    press(popup, "Done")
    assert form.given == {"flag": True, "maybe": False, "statistics": ["max", "mean"]}


def test_the_wheel_never_changes_a_choice(form):
    none, turn = Qt.KeyboardModifier.NoModifier, QPoint(0, -120)
    wheel = QWheelEvent(
        QPointF(), QPointF(), QPoint(), turn, Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(form.rows["method"].editor.combo, wheel)
    assert form.given == {}


def add_entry(form, name, key):
    editor = form.rows[name].editor
    press(editor, "Add")
    type_into(editor.entries[-1].key.lineEdit(), key)
    return editor.entries[-1]


def test_tables_of_numbers_lists_and_tables(form):
    type_into(add_entry(form, "weights", "a b").editor.line, "0.5")
    type_into(add_entry(form, "grid", "hidden").editor.line, "[8], [8, 4]")
    type_into(add_entry(form, "grid", "preset").editor.line, "cart, c45, 3")
    type_into(add_entry(form, "limits", "age").editor.members["high"].line, "110")
    assert form.given == {
        "weights": {"a b": 0.5},
        "grid": {"hidden": [[8], [8, 4]], "preset": ["cart", "c45", 3]},
        "limits": {"age": {"high": 110}},
    }
    press(form.rows["grid"].editor.entries[0], "Remove")
    assert list(form.given["grid"]) == ["preset"]


def test_a_key_given_twice_is_refused(form):
    for value in "12":
        type_into(add_entry(form, "weights", "a").editor.line, value)
    assert form.given == {"weights": {"a": 1}}
    assert "twice" in form.rows["weights"].problem.text


def test_entries_out_of_sight_survive_an_edit(form):
    weights = {f"level {number}": number for number in range(1000)}
    form.edited.emit({"weights": weights})
    type_into(form.rows["weights"].editor.entries[0].editor.line, "-1")
    assert form.given == {"weights": weights | {"level 0": -1}}


def test_looking_changes_nothing(form):
    given = {"words": ["", " x", 'a"b'], "size": [4], "limits": {"age": {"low": 0.1234567890123456}}, "depth": 3}
    form.edited.emit(given)
    edits = []
    form.edited.connect(edits.append)
    commit_all(form)
    assert edits == []


@given(st.lists(st.text(st.characters(exclude_categories=["C", "Zl", "Zp"])), min_size=1))
def test_a_list_of_texts_reads_back_as_it_was_written(qapp, words):
    editor = make_editor(next(field for field in FIELDS if field.name == "words"), Subject(Document(), "node"))
    assert editor.read(editor.write(words)) == words


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 100))))
def test_shares_always_make_a_whole(edits):
    values = {"a": 70, "b": 30, "c": 0}
    fields = [Field(name, {"share": True, "default": value}, {}) for name, value in values.items()]
    for name, value in edits:
        values = with_shares_balanced(fields, values, name, value)
        assert (values[name], sum(values.values())) == (value, 100)
        assert min(values.values()) >= 0
