"""Reading the JSON schema of a node's settings."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Schema = Mapping[str, Any]

_BOUNDS = {"minimum": "at least", "exclusiveMinimum": "over", "maximum": "at most", "exclusiveMaximum": "under"}


@dataclass(frozen=True)
class Field:
    """One setting, or a part of one, with references and unions resolved."""

    name: str
    schema: Schema
    definitions: Schema
    optional: bool = False
    """It may be left unset."""

    @classmethod
    def of(cls, name: str, schema: Schema, definitions: Schema) -> Field:
        schema = _resolved(schema, definitions)
        options = [_resolved(option, definitions) for option in schema.get("anyOf", ())]
        real = [option for option in options if option.get("type") != "null"]
        merged: Schema = {}
        if len(real) == 1:
            merged = real[0]
        elif real and all("enum" in option for option in real):
            merged = {"enum": [choice for option in real for choice in option["enum"]]}
        return cls(name, {**merged, **schema}, definitions, len(real) < len(options))

    @classmethod
    def root(cls, schema: Schema) -> Field:
        return cls.of("", schema, schema.get("$defs", {}))

    @property
    def type(self) -> str:
        """Empty where the value may be of several types."""
        return self.schema.get("type", "")

    @property
    def default(self) -> Any:
        return self.schema.get("default")

    @property
    def description(self) -> str:
        return self.schema.get("description", "")

    @property
    def unset_wording(self) -> str:
        """A description that says what happens when the value is unset promises a choice made for the user."""
        return "Automatic" if re.search(r"unset|automatic|guess", self.description, re.IGNORECASE) else "Not set"

    @property
    def editor(self) -> str:
        return self.schema.get("editor", "")

    @property
    def choices(self) -> list[Any]:
        return self.schema.get("enum", [])

    @property
    def members(self) -> list[Field]:
        """The fields of a table whose keys are fixed."""
        return [Field.of(name, inner, self.definitions) for name, inner in self.schema.get("properties", {}).items()]

    @property
    def item(self) -> Field:
        """What a list, or a table with free keys, holds."""
        inner = self.schema.get("items" if self.type == "array" else "additionalProperties")
        return Field.of("", inner if isinstance(inner, Mapping) else {}, self.definitions)

    @property
    def key_choices(self) -> list[str]:
        return Field.of("", self.schema.get("propertyNames", {}), self.definitions).choices

    def is_relevant(self, values: Mapping[str, Any]) -> bool:
        return all(values.get(name) in wanted for name, wanted in self.schema.get("shown_when", {}).items())

    def allows(self, number: float) -> bool:
        bound = self.schema.get
        return bound("minimum", number) <= number <= bound("maximum", number) and bound(
            "exclusiveMinimum", -float("inf")
        ) < number < bound("exclusiveMaximum", float("inf"))

    @property
    def wanted_number(self) -> str:
        """As in 'a whole number, at least 1 and at most 50'."""
        bounds = " and ".join(f"{word} {self.schema[key]:.12g}" for key, word in _BOUNDS.items() if key in self.schema)
        return ("a whole number" if self.type == "integer" else "a number") + (f", {bounds}" if bounds else "")


def _resolved(schema: Schema, definitions: Schema) -> Schema:
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        return {**target, "description": "", **{key: value for key, value in schema.items() if key != "$ref"}}
    return {**schema, "enum": [schema["const"]]} if "const" in schema else schema


def with_shares_balanced(fields: list[Field], values: Mapping[str, Any], name: str, value: float) -> dict[str, float]:
    """Every share, once the one named has changed. Those after it give or take the difference, so the whole stays."""
    shares = [field for field in fields if field.schema.get("share")]
    names = [field.name for field in shares]
    balanced = {share: values.get(share, 0) for share in names} | {name: value}
    spare = sum(field.default or 0 for field in shares) - sum(balanced.values())
    position = names.index(name)
    for other in names[position + 1 :] + names[:position][::-1]:
        moved = max(spare, -balanced[other])
        amount = round(balanced[other] + moved, 9)
        balanced[other], spare = int(amount) if amount == int(amount) else amount, spare - moved
    return balanced
