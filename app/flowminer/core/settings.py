"""Settings are declared once. The panel, validation, the file, `--set` and the reference derive from them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Editor = Literal[
    "column", "columns", "raw_column", "raw_columns", "variables",
    "formula", "formulas", "node_settings", "open_file", "save_file", "text",
]  # fmt: skip


class NodeSettings(BaseModel):
    """TOML has no null, so a setting that allows None must default to it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def setting(
    default: Any,
    description: str,
    *,
    advanced: bool = False,
    editor: Editor | None = None,
    shown_when: Mapping[str, Sequence[Any]] | None = None,
    share: bool = False,
    **limits: Any,
) -> Any:
    """Declare a setting; a default of `...` makes it required.

    `editor` names a special editor in the panel. `shown_when` hides the setting unless each other
    setting named has one of the listed values. Settings marked `share` divide a whole: once one
    is given, those left out are 0. `limits` go to pydantic's `Field`.
    """
    hints: dict[str, Any] = {"advanced": advanced, "editor": editor, "shown_when": shown_when, "share": share}
    return Field(default, description=description, json_schema_extra={k: v for k, v in hints.items() if v}, **limits)


def seed_setting() -> Any:
    return setting(12345, "The same seed gives the same result.", advanced=True, ge=1, le=2**31 - 2)
