import json

from flowminer.core.reading.formats import delimited, open_file
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.table import read_table
from tests.support import flowminer_command


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, **settings):
    options = ReadOptions(**settings)
    return read_table(open_file(path, options), options)


def inspected(path, *settings, rows=100_000):
    call = flowminer_command("inspect", path, "--json", "--rows", rows, *(f"--set={setting}" for setting in settings))
    assert call.status == 0, call.err
    return json.loads(call.out)


def values(table):
    """Each column as a list, with None for missing."""
    return {name: [v if v == v else None for v in column.tolist()] for name, column in table.columns.items()}


def warnings(table):
    return {message.code: message.text for message in table.messages if message.level == "warning"}


def lines(header, row, count=30):
    return "".join(f"{line}\n" for line in [header, *map(row, range(count))])


def use_small_blocks(monkeypatch, size=512):
    """A file of a few kilobytes then takes the path of a large one."""
    monkeypatch.setattr("flowminer.core.reading.formats.text.HEAD_BYTES", size)
    for name in ("HEAD_BYTES", "_BLOCK_BYTES"):
        monkeypatch.setattr(delimited, name, size)
    monkeypatch.setattr(delimited, "_BYTES_PER_COLUMN", 1)
