"""The workflow file: TOML that a person can read, write and diff."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from flowminer.core.errors import WorkflowError, listed, suggestion
from flowminer.core.files import atomic_path, bundled
from flowminer.engine.catalog import node_spec
from flowminer.engine.workflow import NodeEntry, Note, Workflow

FORMAT = 1
BUNDLED_PREFIX = "bundled:"
"""Starts a path inside the shipped resources, which move with every installation."""

Expected = TypeVar("Expected")


def bundled_workflows() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("workflows").glob("*.toml"))}


def locate(flow: str | PathLike[str]) -> Path:
    """A workflow's file, from its path or its bundled name."""
    if Path(flow).is_file():
        return Path(flow).absolute()
    if path := bundled_workflows().get(str(flow)):
        return path
    raise WorkflowError(
        f"There is no workflow file '{flow}'. Check the path, or use one of {listed(bundled_workflows(), 20)}."
    )


def read_workflow(flow: str | PathLike[str]) -> Workflow:
    path = locate(flow)
    try:
        return from_toml(path.read_text(encoding="utf-8-sig"), path.parent)
    except UnicodeDecodeError:
        raise WorkflowError(f"{path.name} is not UTF-8 text. If it is a workflow, save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise WorkflowError(f"{path.name} is not a valid TOML workflow: {error}. Correct that line.") from None
    except OSError as error:
        raise WorkflowError(f"Cannot open {path}: {error.strerror}. Check its permissions.") from None


def write_workflow(workflow: Workflow, path: Path) -> None:
    text = to_toml(workflow, path.absolute().parent)
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_replaceable(workflow: Workflow, path: Path) -> None:
    """For commands that write a workflow: refuse a path that holds anything else."""
    if path.is_file() and path.read_bytes() not in (b"", to_toml(workflow, path.absolute().parent).encode()):
        raise WorkflowError(f"{path} already exists. Choose another name, or add --force to replace it.")


def from_toml(text: str, folder: Path) -> Workflow:
    """Read a workflow whose relative paths start at `folder`."""
    document = tomllib.loads(text)
    _check_format(document.get("format"))
    _check_keys(document, ("format", "title", "description", "nodes", "layout", "notes"), "The workflow")
    nodes = _expect(document.get("nodes", {}), dict, "nodes")
    layout = _expect(document.get("layout", {}), dict, "layout")
    workflow = Workflow(
        {node_id: _read_node(node_id, table, folder) for node_id, table in nodes.items()},
        {node_id: _read_position(node_id, position) for node_id, position in layout.items() if node_id in nodes},
        [_read_note(table) for table in _expect(document.get("notes", []), list, "notes")],
        _expect(document.get("title", ""), str, "title"),
        _expect(document.get("description", ""), str, "description"),
    )
    workflow.check_structure()
    return workflow


def to_toml(workflow: Workflow, folder: Path | None) -> str:
    """Every setting is written, so that a later change of defaults cannot alter the analysis.

    Paths are made relative to `folder`; with None they stay absolute.
    """
    heading = {"format": FORMAT, "title": workflow.title, "description": workflow.description}
    sections = [_section("", {key: value for key, value in heading.items() if value})]
    for node_id, entry in workflow.nodes.items():
        saved = _with_paths(entry, lambda path: _portable(Path(path), folder))
        own = {"type": entry.type, "label": entry.label, "inputs": entry.inputs}
        table = {key: value for key, value in own.items() if value} | entry.spec.complete(saved.settings)
        sections.append(_section(f"[nodes.{_key(node_id)}]\n", table))
    if workflow.layout:
        sections.append(_section("[layout]\n", workflow.layout))
    sections += [_section("[[notes]]\n", asdict(note)) for note in workflow.notes]
    return "\n".join(sections)


def _check_format(version: object) -> None:
    if type(version) is not int or version < 1:
        raise WorkflowError(f"The workflow does not state a valid format. Start the file with: format = {FORMAT}")
    if version > FORMAT:
        raise WorkflowError(
            f"The workflow has format {version}, and this version reads up to {FORMAT}. Upgrade FlowMiner."
        )


def _check_keys(table: Mapping[str, Any], known: tuple[str, ...], owner: str) -> None:
    for key in table.keys() - known:
        raise WorkflowError(f"{owner} has an unknown key '{key}'. {suggestion(key, known)}")


def _expect(value: object, expected: type[Expected], name: str) -> Expected:
    if isinstance(value, expected):
        return value
    wanted = {dict: "a table", list: "a list in square brackets", str: "text in quotes"}[expected]  # type: ignore[index]
    raise WorkflowError(f"In the workflow, '{name}' is {'absent' if value is None else repr(value)}. Write {wanted}.")


def _read_node(node_id: str, table: object, folder: Path) -> NodeEntry:
    name = f"nodes.{node_id}"
    settings = dict(_expect(table, dict, name))
    node_type = _expect(settings.pop("type", None), str, f"{name}.type")
    inputs = [
        _expect(source, str, f"{name}.inputs") for source in _expect(settings.pop("inputs", []), list, f"{name}.inputs")
    ]
    label = _expect(settings.pop("label", ""), str, f"{name}.label")
    try:
        node_spec(node_type)
    except WorkflowError as error:
        raise WorkflowError(f"Node '{node_id}': {error}") from None
    return _with_paths(NodeEntry(node_type, tuple(inputs), settings, label), lambda path: _absolute(path, folder))


def _read_position(name: str, position: object) -> tuple[float, float]:
    match position:
        case [int() | float() as x, int() | float() as y] if abs(x) + abs(y) < 1e9:
            return x, y
    raise WorkflowError(f"The position of '{name}' is {position!r}. Write two numbers, as in [120, 40].")


def _read_note(table: object) -> Note:
    fields = _expect(table, dict, "notes")
    _check_keys(fields, ("text", "x", "y", "width"), "A note")
    x, y = _read_position("a note", [fields.get("x", 0), fields.get("y", 0)])
    width, _ = _read_position("a note's edge", [fields.get("width", Note.width), 0])
    return Note(_expect(fields.get("text"), str, "notes.text"), x, y, width)


def _with_paths(entry: NodeEntry, convert: Callable[[str], str]) -> NodeEntry:
    paths = {name: entry.settings.get(name) for name in entry.spec.path_settings}
    converted = {name: convert(path) for name, path in paths.items() if isinstance(path, str) and path}
    return replace(entry, settings={**entry.settings, **converted})


def _absolute(path: str, folder: Path) -> str:
    if path.startswith(BUNDLED_PREFIX):
        folder, path = bundled("resources"), path.removeprefix(BUNDLED_PREFIX)
    return os.path.normpath(folder.resolve() / Path(path).expanduser())


def _portable(path: Path, folder: Path | None) -> str:
    if path.is_relative_to(resources := bundled("resources").resolve()):
        return BUNDLED_PREFIX + path.relative_to(resources).as_posix()
    if folder is None or folder.resolve().anchor != path.anchor:
        return path.as_posix()
    return Path(os.path.relpath(path, folder.resolve())).as_posix()


def _section(header: str, table: Mapping[str, Any]) -> str:
    """One line for each setting, or for each entry of a setting that is a table, as in `variables.BAD = ...`."""
    lines = []
    for name, value in table.items():
        if isinstance(value, Mapping) and value:
            lines += [f"{_key(name)}.{_key(key)} = {inline_toml(inner)}\n" for key, inner in value.items()]
        else:
            lines.append(f"{_key(name)} = {inline_toml(value)}\n")
    return header + "".join(lines)


def _key(name: object) -> str:
    return str(name) if re.fullmatch(r"[A-Za-z0-9_-]+", str(name)) else inline_toml(str(name))


def inline_toml(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_key(key)} = {inline_toml(inner)}" for key, inner in value.items() if inner is not None)
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline_toml, value))}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").removesuffix("\n")
