"""Another program's diagram in FlowMiner's terms: what a `flowminer.importers` entry point gives back."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Fidelity(StrEnum):
    EXACT = "exact"
    APPROXIMATE = "approximate"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Finding:
    fidelity: Fidelity
    text: str


@dataclass(frozen=True)
class ImportedNode:
    type: str
    inputs: tuple[str, ...]
    settings: dict[str, Any]
    label: str
    position: tuple[float, float]
    """In the canvas's scale. Nodes that share one are spread out later."""


@dataclass(frozen=True)
class Account:
    """What became of one of the diagram's nodes."""

    node: str
    fidelity: Fidelity
    text: str
    findings: list[Finding]


@dataclass
class Conversion:
    nodes: dict[str, ImportedNode] = field(default_factory=dict)
    """Each after its inputs."""
    accounts: list[Account] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unbound: list[str] = field(default_factory=list)
    """The sources that still need a file."""
    title: str = ""
