"""Reading a diagram's XML into plain records. Names are held in capitals, since versions differ in letter case."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from flowminer.core.errors import WorkflowError
from flowminer_nodes.enterprise_miner.role_code import VariableEdits, edits_in

MAX_BYTES = 50_000_000
MAX_NODES = 2000
_EXPORT_AGAIN = "In Enterprise Miner, right-click the diagram and choose Save As to export it."
_ROLE_CODE = re.compile(r"DELTACODE|VARIABLESETDELTA|(METACODE|VARIABLEPROPERTIES)(_TRAIN|_DATA|_TRANSACTION)?")
_ESCAPES = {"&quot;": '"', "&apos;": "'", "&lt;": "<", "&gt;": ">", "&amp;": "&"}

Rows = list[dict[str, str]]


@dataclass(frozen=True)
class TargetProfile:
    data: Rows
    """A row for each class: its priors, and what each decision earns."""
    meta: Rows
    """What the columns of `data` are, and which of them are in use."""


@dataclass
class DiagramNode:
    id: str
    component: str
    label: str
    position: tuple[float, float]
    properties: dict[str, str] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    """Each property's name as the file wrote it."""
    edits: VariableEdits = field(default_factory=VariableEdits)
    profiles: dict[str, TargetProfile] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    tables: dict[str, Rows] = field(default_factory=dict)
    note: str = ""


@dataclass(frozen=True)
class Diagram:
    nodes: dict[str, DiagramNode]
    links: list[tuple[str, str]]
    note: str
    is_vertical: bool


def number(text: str) -> float | None:
    """None for what is unset, which is written as a dot, as NaN or not at all."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def read_diagram(path: Path) -> Diagram:
    root = _parse(path)
    elements = _all(root, "NODE")
    if not elements:
        raise WorkflowError(f"{path.name} holds no nodes, so there is nothing to import. {_EXPORT_AGAIN}")
    if len(elements) > MAX_NODES:
        raise WorkflowError(f"{path.name} has over {MAX_NODES:,} nodes, the limit. Split the diagram.")
    nodes = {node.id: node for node in map(_node, elements)}
    if len(nodes) < len(elements) or "" in nodes:
        raise damaged(path, "its nodes do not each have an ID of their own")
    links = dict.fromkeys((ends.get("FROM", ""), ends.get("TO", "")) for ends in _rows(root, "CONNECTION"))
    for end in (end for link in links for end in link if end not in nodes):
        raise damaged(path, f"a link ends at '{end}', which is not one of its nodes")
    note = "\n\n".join(filter(None, map(_text, _all(root, "NOTES"))))
    return Diagram(nodes, list(links), note, _attributes(root).get("ORIENTATION", "").upper() == "VERTICAL")


def damaged(path: Path, fault: str) -> WorkflowError:
    return WorkflowError(f"{path.name} is damaged or is not a diagram: {fault}. {_EXPORT_AGAIN}")


class _Builder(TreeBuilder):
    """Refuses a file at its first lines, before any entity can be expanded."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._name, self._has_root = path.name, False

    def doctype(self, name: str, public_id: str | None, system_id: str | None) -> None:
        raise WorkflowError(
            f"{self._name} declares a document type or entities, which no diagram does, so it is not read. "
            + _EXPORT_AGAIN
        )

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        if not self._has_root and tag.upper() not in ("_ROOT_", "WORKSPACE"):
            raise WorkflowError(
                f"{self._name} is not an Enterprise Miner diagram: it starts with <{tag[:60]}>. {_EXPORT_AGAIN}"
            )
        self._has_root = True
        return super().start(tag, attributes)


def _parse(path: Path) -> Element:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise WorkflowError(f"Cannot open {path}: {error.strerror}. Check the path and its permissions.") from None
    if len(content) > MAX_BYTES:
        raise WorkflowError(f"{path.name} is over {MAX_BYTES // 10**6} MB, the limit for a diagram. {_EXPORT_AGAIN}")
    parser = XMLParser(target=_Builder(path))
    try:
        # The parser reads on to the end of a piece after a refusal, so the pieces are small.
        for start in range(0, len(content), 2**16):
            parser.feed(content[start : start + 2**16])
        return parser.close()
    except (ParseError, ValueError, LookupError) as error:
        raise damaged(path, f"its XML cannot be read ({error})") from None


def _node(element: Element) -> DiagramNode:
    own = _attributes(element)
    written = {name: value for child in element if child.tag.upper() == "PROPERTIES" for name, value in child.items()}
    properties = {name.upper(): value.strip() for name, value in written.items()}
    component = own.get("COMPONENT") or properties.get("COMPONENT") or "Unnamed"
    x, y = (max(-1e5, min(number(own.get(axis, "")) or 0, 1e5)) for axis in "XY")
    node = DiagramNode(own.get("ID", ""), component, " ".join(own.get("DESCRIPTION", "").split()), (x, y), properties)
    node.spellings = {name.upper(): name for name in written}
    for delta in _rows(element, "DELTA"):
        node.edits.put(delta.get("VARIABLE", ""), delta.get("ATTRIBUTENAME", ""), delta.get("ATTRIBUTEVALUE", ""))
    for target in _members(element, "EMTARGETATTRIBUTES"):
        data, meta = ([row for part in _all(target, tag) for row in _rows(part)] for tag in ("DECDATA", "DECMETA"))
        named = [row.get("VARIABLE") for row in meta if row.get("_TYPE_", "").upper() == "TARGET"]
        if data or meta:
            node.profiles[next(filter(None, named), target.tag)] = TargetProfile(data, meta)
    for file in _members(element, "EMFILEPROPERTIES"):
        _attach(file, node)
    return node


def _attach(file: Element, node: DiagramNode) -> None:
    name, text = file.tag.upper(), _text(file)
    if rows := _rows(file):
        node.tables[name] = rows
    elif name == "EMNOTES":
        node.note = text
    elif _ROLE_CODE.fullmatch(name):
        if unread := edits_in(text, node.edits):
            node.texts[name] = "\n".join(unread)
    elif text:
        node.texts[name] = text


def _all(element: Element, tag: str) -> list[Element]:
    return [inner for inner in element.iter() if inner.tag.upper() == tag]


def _members(element: Element, tag: str) -> list[Element]:
    return [member for group in _all(element, tag) for member in group]


def _attributes(element: Element) -> dict[str, str]:
    return {name.upper(): value.strip() for name, value in element.items()}


def _rows(element: Element, tag: str = "OBS") -> Rows:
    return list(map(_attributes, _all(element, tag)))


def _text(element: Element) -> str:
    """Attached text is escaped a second time."""
    return re.sub("|".join(_ESCAPES), lambda match: _ESCAPES[match[0]], "".join(element.itertext())).strip()
