import json
from collections.abc import Mapping, Sequence
from typing import Any

import click

from flowminer.cli.overrides import apply_overrides
from flowminer.core.errors import counted
from flowminer.engine.inspection import file_reader, inspection
from flowminer.engine.workflow import Workflow

_CELL_WIDTH = 24
_LINE_WIDTH = 120


@click.command("inspect")
@click.argument("data")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for a script.")
@click.option("--rows", default=10, show_default=True, type=click.IntRange(0), help="How many rows to show.")
@click.option("--set", "overrides", multiple=True, metavar="SETTING=VALUE", help="A setting of the data source.")
@click.option("--head", is_flag=True, help="Read only the start of a large file, as the import dialog does.")
def command(data: str, as_json: bool, rows: int, overrides: tuple[str, ...], head: bool) -> None:
    """Show how a file is read: its columns, its first rows, and every guess."""
    reader = file_reader()
    workflow = Workflow().add(reader.type, reader.type, **{reader.path_settings[0]: data})
    apply_overrides(workflow, overrides, reader.type)
    found = inspection(reader.type, workflow.entry(reader.type).settings, rows, whole=not head)
    click.echo(json.dumps(found) if as_json else _described(found))
    for message in found["messages"]:
        click.echo(_printable(f"{message['level'].capitalize()}: {message['text']}"), err=True)


def _described(found: Mapping[str, Any]) -> str:
    columns = found["columns"]
    size = f"{counted(found['rows'], 'row')}, {counted(len(columns), 'column')}"
    lines = [size if found["complete"] else f"The first {size}"]
    if guesses := [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in found["guesses"].items()]:
        lines.append(f"Guessed (change with --set): {'  '.join(guesses)}")
    keys = ["name", "type", "level", "role", "missing"]
    notes = [" ".join(filter(None, [column["label"], column["note"]])) for column in columns]
    described = [[*(str(column[key]) for key in keys), note] for column, note in zip(columns, notes, strict=True)]
    lines += ["", *_aligned([[*keys, "note"], *described])]
    if found["data"]:
        rows = [[_cell(value) for value in row] for row in [[column["name"] for column in columns], *found["data"]]]
        lines += ["", *(line if len(line) <= _LINE_WIDTH else line[: _LINE_WIDTH - 1] + "…" for line in _aligned(rows))]
    return "\n".join(lines)


def _cell(value: object) -> str:
    text = "·" if value is None else str(value)
    return text if len(text) <= _CELL_WIDTH + 1 else text[:_CELL_WIDTH] + "…"


def _printable(text: str) -> str:
    """A file's text must not move the cursor or recolor the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [_printable("  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
