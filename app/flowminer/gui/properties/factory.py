"""Choosing the editor for a setting from its hint or its shape."""

from dataclasses import replace

from flowminer.gui.properties.editor import Editor, Subject
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.formula_editors import FormulaEditor, FormulasEditor
from flowminer.gui.properties.level_grid import LevelGridEditor, fits_grid
from flowminer.gui.properties.nested import EntriesEditor, RecordEditor
from flowminer.gui.properties.picked import (
    ChoiceEditor,
    LevelEditor,
    NameEditor,
    OrderEditor,
    SeveralEditor,
    SwitchEditor,
)
from flowminer.gui.properties.typed import LineEditor, ListEditor, LongTextEditor, NumberEditor, PathEditor, TomlEditor
from flowminer.gui.properties.variables_editor import VariablesEditor

_BY_HINT: dict[str, type[Editor]] = {
    "column": NameEditor,
    "columns": SeveralEditor,
    "formula": FormulaEditor,
    "formulas": FormulasEditor,
    "open_file": PathEditor,
    "save_file": PathEditor,
    "text": LongTextEditor,
}
_BY_TYPE: dict[str, type[Editor]] = {"string": LineEditor, "number": NumberEditor, "integer": NumberEditor}
# A variable's own settings, once its levels are known.
_WITH_LEVELS: dict[str, type[Editor]] = {"event": LevelEditor, "order": OrderEditor}


def make_editor(field: Field, subject: Subject) -> Editor:
    if field.editor == "variables":
        return VariablesEditor(field, subject, make_editor)
    if field.editor.startswith("raw_"):
        return _BY_HINT[field.editor.removeprefix("raw_")](field, replace(subject, is_raw=True))
    if special := _BY_HINT.get(field.editor) or (subject.levels and _WITH_LEVELS.get(field.name)):
        return special(field, subject)
    if fits_grid(field, subject):
        return LevelGridEditor(field, subject)
    if field.members:
        return RecordEditor(field, subject, make_editor)
    if field.type == "object" or (field.type == "array" and field.item.type in ("object", "array")):
        return EntriesEditor(field, subject, make_editor)
    return _simple_editor(field)(field, subject)


def _simple_editor(field: Field) -> type[Editor]:
    if field.type == "boolean":
        return SwitchEditor if field.name and not field.optional else ChoiceEditor
    if field.type == "array":
        return SeveralEditor if field.item.choices else ListEditor
    return ChoiceEditor if field.choices else _BY_TYPE.get(field.type, TomlEditor)
