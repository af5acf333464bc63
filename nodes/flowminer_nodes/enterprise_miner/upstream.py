"""What is known, while importing, of the table that reaches a node."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from flowminer.core.columns import Columns
from flowminer.core.roles import VariableChange
from flowminer.core.variables import Role, Variable, Variables, with_role

_OUR_PREFIXES = {"PCTL": "BIN", "OPT": "BIN", "GRP": "BIN", "LG10": "LOG", "TG": "REP"}
_THEIR_PREFIX = re.compile(rf"(?<![^_])({'|'.join(_OUR_PREFIXES)})(?=_)")


@dataclass(frozen=True)
class Upstream:
    variables: Variables = field(default_factory=dict)
    is_complete: bool = False
    """Whether `variables` are all there are. With no file, they are only those that the diagram has named."""
    columns: Columns = field(default_factory=dict)
    """The source's values, if it has a file."""
    training_rows: float = 0
    """By the file's size and the partitions' shares; 0 with no file, or after a sample."""
    source: str = ""
    table_role: str = "TRAIN"
    is_partitioned: bool = False
    may_have_model: bool = False

    @property
    def target(self) -> Variable | None:
        return next(iter(with_role(self.variables, Role.TARGET)), None)

    @property
    def has_class_target(self) -> bool | None:
        """None if it is not known."""
        return self.target.is_class if self.target and not self.target.provisional else None

    def spelling(self, name: str) -> str | None:
        """Our name for a variable of the diagram; None if the table is known to lack it."""
        if name in self.variables:
            return name
        ours = _THEIR_PREFIX.sub(lambda match: _OUR_PREFIXES[match[0]], name.upper())
        for key in (name.casefold(), _sas_name(name), _sas_name(ours)):
            if len(found := self._names.get(key, [])) == 1:
                return found[0]
        return None if self.is_complete else name

    def changed(self, changes: Mapping[str, Mapping[str, Any]]) -> "Upstream":
        """After a `variables` setting. A variable stays provisional until its level is known."""
        variables = dict(self.variables)
        for name, change in changes.items():
            old = variables.get(name, Variable(name, provisional=True))
            provisional = old.provisional and "level" not in change
            variables[name] = replace(old, **VariableChange(**change).fields(), provisional=provisional)
        return replace(self, variables=variables)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for position, name in enumerate(self.variables, start=1):
            for key in {name.casefold(), _sas_name(name)}:
                names.setdefault(key, []).append(name)
            # SAS numbers the columns whose headers it cannot use.
            if self.is_complete and f"VAR{position}" not in self.variables:
                names.setdefault(f"VAR{position}", [name])
        return names


def _sas_name(name: str) -> str:
    """The name that SAS gives a file's column: `Credit score` is CREDIT_SCORE."""
    return re.sub(r"\W|^(?=\d)", "_", name.upper())[:32]
