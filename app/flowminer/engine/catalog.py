"""The node types on offer, found through the `flowminer.nodes` entry points.

Each entry point names a module or a package. What its nodes declare is kept on disk until its code
changes, so listing them imports none of them.
"""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import inspect
import json
import logging
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flowminer.core.errors import WorkflowError, suggestion
from flowminer.core.files import atomic_path, cache_folder, file_identity
from flowminer.core.palette import Tab

if TYPE_CHECKING:
    from flowminer.core.node import Node

ENTRY_POINTS = "flowminer.nodes"


class SettingsError(WorkflowError):
    """A node's settings are invalid. `problems` has a sentence for each setting, under "" if for none alone."""

    def __init__(self, node_id: str, problems: Mapping[str, str]) -> None:
        super().__init__(f"Node '{node_id}': {' '.join(problems.values())}")
        self.problems = problems


@dataclass(frozen=True)
class NodeSpec:
    type: str
    title: str
    tab: str
    icon: str
    help: str
    keywords: list[str]
    min_inputs: int
    max_inputs: int | None
    capabilities: list[str]
    schema: dict[str, Any]
    """The JSON schema of its settings, with the hints given to `setting`."""
    location: str
    version: str
    """Changes with the node's code, or the workbench's."""

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        return self.schema.get("properties", {})

    @property
    def path_settings(self) -> list[str]:
        return [name for name, field in self.settings.items() if field.get("editor") in ("open_file", "save_file")]

    def complete(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every setting that has a value, with defaults for those not given."""
        shares = [name for name, field in self.settings.items() if field.get("share")]
        zeros = dict.fromkeys(shares, 0) if any(name in given for name in shares) else {}
        values = {name: field.get("default") for name, field in self.settings.items()} | zeros | dict(given)
        return {name: value for name, value in values.items() if value is not None}

    def create(self, node_id: str, given: Mapping[str, Any]) -> Node:
        from pydantic import ValidationError

        node_class = pkgutil.resolve_name(self.location)
        try:
            return node_class(node_id, node_class.Settings.model_validate(self.complete(given)))
        except ValidationError as error:
            problems = {str(next(iter(problem["loc"]), "")): _sentence(problem) for problem in error.errors()[::-1]}
            raise SettingsError(node_id, problems) from None


def _sentence(problem: Mapping[str, Any]) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"The setting '{name}' has no value. Give it one."
    if problem["type"] == "extra_forbidden":
        return f"There is no setting '{name}'. Remove it or correct its name."
    if problem["type"] == "value_error":
        return (f"Setting '{name}': " if name else "") + str(problem["ctx"]["error"])
    return f"The setting '{name}' cannot be {problem['input']!r}: {problem['msg'].replace('Input', 'it', 1)}."


@cache
def catalog() -> Mapping[str, NodeSpec]:
    """Every node type, in the order of the palette's tabs."""
    specs = [spec for entry in entry_points(group=ENTRY_POINTS) for spec in _provided_by(entry.module)]
    tabs = [tab.value for tab in Tab]
    return {spec.type: spec for spec in sorted(specs, key=lambda spec: (tabs.index(spec.tab), spec.title))}


def node_spec(node_type: str) -> NodeSpec:
    if node_type not in catalog():
        raise WorkflowError(f"There is no node type '{node_type}'. {suggestion(node_type, catalog())}")
    return catalog()[node_type]


def is_stored() -> bool:
    """Whether `catalog` can answer without importing any node."""
    return all(_stored_specs(*_storage(entry.module)) for entry in entry_points(group=ENTRY_POINTS))


def _storage(module: str) -> tuple[Path, str]:
    """The file that holds what a module's nodes declare, and the version of their code."""
    found = importlib.util.find_spec(module)
    if found is None or found.origin is None:
        return cache_folder() / "nodes" / "absent.json", ""
    origin, workbench = Path(found.origin), Path(__file__).parents[1]
    own_files = origin.parent.rglob("*.py") if found.submodule_search_locations else [origin]
    code = sorted([*own_files, *(workbench / "core").rglob("*.py"), *(workbench / "engine").rglob("*.py")])
    version = _digest("\n".join(map(file_identity, code)))
    return cache_folder() / "nodes" / f"{module}-{_digest(str(origin))}.json", version


def _stored_specs(stored: Path, version: str) -> list[NodeSpec]:
    with suppress(OSError, ValueError, TypeError):
        specs = [NodeSpec(**fields) for fields in json.loads(stored.read_bytes())]
        if specs and specs[0].version == version:
            return specs
    return []


def _provided_by(module: str) -> list[NodeSpec]:
    stored, version = _storage(module)
    if specs := _stored_specs(stored, version):
        return specs
    failures: list[str] = []
    specs = [_spec_of(node_class, version) for node_class in _node_classes(module, failures)]
    if not failures:
        with suppress(OSError), atomic_path(stored) as scratch:
            scratch.write_text(json.dumps([asdict(spec) for spec in specs]))
    return specs


def _node_classes(name: str, failures: list[str]) -> Iterator[type[Node]]:
    from flowminer.core.node import Node

    try:
        module = importlib.import_module(name)
    except Exception as error:  # One broken add-on must not take the other nodes with it.
        logging.warning("The nodes in %s are not offered: %r", name, error)
        failures.append(name)
        return
    for member in list(vars(module).values()):
        is_own_class = inspect.isclass(member) and member.__module__ == name
        if is_own_class and issubclass(member, Node) and not inspect.isabstract(member):
            yield member
    for child in pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}."):
        yield from _node_classes(child.name, failures)


def _spec_of(node: type[Node], version: str) -> NodeSpec:
    return NodeSpec(
        type=node.type,
        title=node.title,
        tab=node.tab.value,
        icon=node.icon,
        help=inspect.cleandoc(node.__doc__ or ""),
        keywords=list(node.keywords),
        min_inputs=node.min_inputs,
        max_inputs=node.max_inputs,
        capabilities=sorted(capability.value for capability in node.capabilities),
        schema=node.Settings.model_json_schema(),
        location=f"{node.__module__}:{node.__name__}",
        version=version,
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
