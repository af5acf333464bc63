"""One diagram node on its way to becoming ours. Whatever a translation does not take from it is reported."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import ValidationError

from flowminer.core.errors import counted, listed
from flowminer.core.imported import Fidelity, Finding
from flowminer.core.node import Node
from flowminer.core.variables import Role
from flowminer_nodes.enterprise_miner.defaults import BOOKKEEPING, defaults_of
from flowminer_nodes.enterprise_miner.diagram import DiagramNode, number
from flowminer_nodes.enterprise_miner.upstream import Upstream
from flowminer_nodes.modify.metadata import Metadata

_FOR_DISPLAY = re.compile("REPORT|COMMENT|LABEL|(IN)?FORMAT(TYPE)?|LENGTH|TYPE|INDEX(TYPE)?|CREATOR|FAMILY")
_RUN_RECORDS = re.compile("IMPORTSET|(METACODE|VARIABLEPROPERTIES)_(VALIDATE|TEST|SCORE)")


class NoCounterpartError(Exception):
    """The node must become a placeholder, for the reason given."""


class Near(NamedTuple):
    """A value that only comes close, and how it differs."""

    value: Any
    difference: str


@dataclass
class Part:
    """One of the nodes that a diagram node becomes."""

    node: type[Node]
    settings: dict[str, Any] = field(default_factory=dict)
    purpose: str = ""


class Draft:
    def __init__(self, original: DiagramNode, node: type[Node], defaults: str, upstream: Upstream) -> None:
        self.original, self.upstream = original, upstream
        self.main = Part(node)
        self.before: list[Part] = []
        self.after: list[Part] = []
        self.findings: list[Finding] = []
        self.followers: list[DiagramNode] = []
        """The nodes that it feeds, directly or not."""
        self.texts, self.tables = dict(original.texts), dict(original.tables)
        self._edits = {name: dict(attributes) for name, attributes in original.edits.by_name.items()}
        self._defaults = defaults_of(f"{BOOKKEEPING} {defaults}")
        self._taken: set[str] = set()
        self._absent: dict[str, None] = {}

    @property
    def settings(self) -> dict[str, Any]:
        return self.main.settings

    @property
    def parts(self) -> list[Part]:
        return [*self.before, self.main, *self.after]

    def exact(self, text: str) -> None:
        self.findings.append(Finding(Fidelity.EXACT, text))

    def approximate(self, text: str) -> None:
        self.findings.append(Finding(Fidelity.APPROXIMATE, text))

    def unsupported(self, text: str) -> None:
        self.findings.append(Finding(Fidelity.UNSUPPORTED, text))

    def text(self, name: str) -> str:
        """A property's value, or else Enterprise Miner's default."""
        value = self.original.properties.get(name.upper(), "")
        return value if _comparable(value) != "" else next(iter(self._defaults.get(name.upper(), [])), "")

    def word(self, name: str) -> str:
        return self.text(name).upper()

    def number(self, name: str) -> float | None:
        value = number(self.text(name))
        return int(value) if value is not None and value.is_integer() else value

    def percent(self, name: str) -> float:
        """A property that is a fraction, in percent."""
        return round(100 * (self.number(name) or 0), 10)

    def is_on(self, name: str) -> bool:
        return _comparable(self.text(name)) == "Y"

    def is_changed(self, name: str) -> bool:
        return _comparable(self.text(name)) not in map(_comparable, self._defaults.get(name.upper()) or [""])

    def settle(self, *names: str, outcome: str = "has no effect here, as it had none there") -> None:
        """Account for properties that need no setting."""
        for name in filter(self._take, names):
            self.exact(f"{self._shown(name)} {outcome}.")

    def carry(self, name: str, setting: str, value: Any) -> None:
        """Give the setting a property's translated value. With None, the property is left to be reported."""
        value, difference = value if isinstance(value, Near) else (value, "")
        if value is None:
            return
        is_changed, outcome = self._take(name), f"{self._shown(name)} becomes {setting} = {_written(value)}"
        if problem := problems(self.main.node, {setting: value}).get(setting):
            self.unsupported(f"{self._shown(name)} is out of range for {setting}: {problem}.")
            return
        self.settings[setting] = value
        if difference:
            self.approximate(f"{outcome}: {difference}.")
        elif is_changed:
            self.exact(f"{outcome}.")

    def copy(self, **names: str) -> None:
        """Carry numbers over as they are: setting="Property"."""
        for setting, name in names.items():
            self.carry(name, setting, self.number(name))

    def choose(self, name: str, setting: str, choices: Mapping[str, Any]) -> None:
        self.carry(name, setting, choices.get(self.word(name)))

    def differs(self, name: str, difference: str, fidelity: Fidelity = Fidelity.APPROXIMATE) -> None:
        """Say what happens in place of a property, whether or not it was changed."""
        self._take(name)
        self.findings.append(Finding(fidelity, f"{self._shown(name)}: {difference}."))

    def take_edits(self, pattern: str) -> dict[str, str]:
        """Each variable's value of the attributes that match, under our name for it. NEWROLE outranks ROLE."""
        taken = {}
        for name, attributes in self._edits.items():
            matching = sorted((key for key in attributes if re.fullmatch(pattern, key)), key=len)
            if values := [attributes.pop(key) for key in matching]:
                if ours := self.upstream.spelling(name):
                    taken[ours] = values[-1]
                else:
                    self._absent[name] = None
        return taken

    def flagged(self, pattern: str) -> tuple[list[str], list[str]]:
        """The variables whose attribute says yes, and those where it says no."""
        flags = {name: _comparable(value) for name, value in self.take_edits(pattern).items()}
        return [name for name in flags if flags[name] == "Y"], [name for name in flags if flags[name] == "N"]

    def with_roles(self, roles: Mapping[str, Role], *, restore: bool) -> None:
        """Put a Metadata node before the main one and, if they are for it alone, one after to undo the roles."""
        known = self.upstream.variables
        former = {name: known[name].role if name in known else Role.INPUT for name in roles}
        if changed := [name for name in roles if roles[name] != former[name]]:
            self.before.append(roles_part({name: roles[name] for name in changed}, "variables"))
            if not restore:
                self.upstream = self.upstream.changed(self.before[-1].settings["variables"])
            elif self.followers or self.after:
                self.after.insert(0, roles_part({name: former[name] for name in changed}, "restore roles"))

    def leave_out(self, names: Iterable[str], *, restore: bool = True) -> None:
        """Honor the Use column, and keep `names` from the main node as well."""
        used, unused = self.flagged("USE")
        known = self.upstream.variables
        revived = [name for name in used if name in known and known[name].role == Role.REJECTED]
        for word, chosen in (("No", unused), ("Yes", revived)):
            if chosen:
                self.exact(f"Use = {word} for {listed(chosen)}.")
        roles = dict.fromkeys(revived, Role.INPUT) | dict.fromkeys([*unused, *names], Role.REJECTED)
        self.with_roles(roles, restore=restore)

    def report_the_rest(self) -> None:
        self._report_properties()
        self._report_edits()
        self._report_attachments()

    def _report_properties(self) -> None:
        left = [name for name in self.original.properties if name not in self._taken]
        for name in left:
            if self._defaults.get(name) and self.is_changed(name):
                self.unsupported(f"{self._shown(name)} is not carried over.")
        if unknown := [self._shown(name) for name in left if name not in self._defaults and self.is_changed(name)]:
            self.unsupported(f"Not carried over, and perhaps never changed: {', '.join(unknown)}.")

    def _report_edits(self) -> None:
        groups: dict[str, list[str]] = {}
        for name, attributes in self._edits.items():
            for attribute, value in attributes.items():
                if not _FOR_DISPLAY.fullmatch(attribute) and _comparable(value) != "N":
                    groups.setdefault(f"{attribute} = {value}", []).append(name)
        for change, names in groups.items():
            self.unsupported(f"{change} for {listed(names)} is not carried over.")
        if self._absent:
            self.unsupported(f"The table has no {listed(self._absent, 30)}, so those changes are left out.")

    def _report_attachments(self) -> None:
        attached = {name: f"'{' '.join(text.split())[:200]}'" for name, text in self.texts.items()}
        attached |= {name: counted(len(rows), "row") for name, rows in self.tables.items()}
        for name, content in attached.items():
            if not _RUN_RECORDS.fullmatch(name):
                self.unsupported(f"The attachment {name} is not carried over: {content}.")

    def _take(self, name: str) -> bool:
        """Mark a property as accounted for; true if that is news and it was changed."""
        is_news = name.upper() not in self._taken
        self._taken.add(name.upper())
        return is_news and self.is_changed(name)

    def _shown(self, name: str) -> str:
        return f"{self.original.spellings.get(name.upper(), name)} = {' '.join(self.text(name).split()) or 'unset'}"


def roles_part(roles: Mapping[str, Role], purpose: str) -> Part:
    return Part(Metadata, {"variables": {name: {"role": role.value} for name, role in roles.items()}}, purpose)


def problems(node: type[Node], settings: Mapping[str, Any]) -> dict[str, str]:
    """Why the node would refuse the settings, by setting; under "" for a fault of several together."""
    try:
        node.Settings.model_validate(settings)
    except ValidationError as error:
        faults = [fault for fault in error.errors() if fault["type"] != "missing"]
        return {
            str(next(iter(fault["loc"]), "")): fault["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
            for fault in faults
        }
    return {}


def _comparable(text: str) -> str | float:
    word = text.upper()
    value = number(word)
    return {".": "", "NAN": "", "YES": "Y", "NO": "N"}.get(word, word) if value is None else value


def _written(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value:g}" if isinstance(value, float) else str(value)
