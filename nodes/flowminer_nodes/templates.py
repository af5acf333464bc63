"""The workflow that `flowminer new`, or a data file dropped on the window, starts from."""

import re
from typing import Any

from flowminer.core.columns import count_levels
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.roles import count_distinct
from flowminer.core.variables import Kind, Level, Role, level_text

_MOST_CLASSES = 100
_ROWS_FOR_A_TEST_PART = 1000
_CLASS_NAME = re.compile(
    r"class|categor|type|kind|label|group|segment|cluster|species|cultivar|digit|code|target", re.I
)
_POSITIVE = {"1", "yes", "y", "true", "t", "positive"}
_MODELS = ("tree", "regression", "neural_net", "boosting")


def target_level(data: Dataset, name: str) -> Level:
    """How a column would be predicted. One that cannot be is refused."""
    variable, distinct = data.variable(name), count_distinct(data[name], _MOST_CLASSES + 1)
    if variable.kind == Kind.DATE:
        raise DataError(f"'{name}' holds dates, which cannot be predicted. Choose another target.")
    if distinct < 2:
        held = "the same value in every row" if distinct else "no values"
        raise DataError(f"'{name}' has {held}, so there is nothing to predict. Choose another target.")
    if distinct == 2:
        return Level.BINARY
    if variable.kind == Kind.TEXT:
        _check_few_classes(data, name)
        return variable.level
    # Numbers are amounts, unless both the name and the values say that they stand for classes.
    if variable.level == Level.INTERVAL and distinct <= 30 and _CLASS_NAME.search(name):
        values = sorted(count_levels(data[name]))
        if values in (list(range(distinct)), list(range(1, distinct + 1))):
            return Level.NOMINAL
    return variable.level


def starter_nodes(data: Dataset, target: str, level: Level | None, event: str | None) -> dict[str, dict[str, Any]]:
    """Each node's table, as in a workflow file. The first holds more settings for the source, whose id is `data`."""
    suggested = target_level(data, target)
    level = level or suggested
    role: dict[str, str] = {"role": Role.TARGET.value, "level": level.value}
    if level != Level.INTERVAL:
        _check_few_classes(data, target)
    if event := event or (_event(data, target) if level == Level.BINARY else None):
        role["event"] = event
    nodes: dict[str, dict[str, Any]] = {"data": {"variables": {target: role}}}
    others = [variable for variable in data.variables.values() if variable.name != target]
    if not any(variable.role == Role.INPUT for variable in others):
        dates = [variable.name for variable in others if variable.kind == Kind.DATE or variable.role == Role.TIME]
        if not dates or level != Level.INTERVAL:
            raise DataError(
                f"The table has no column to predict '{target}' from. Check how it is read, with flowminer inspect."
            )
        nodes["data"]["variables"][dates[0]] = {"role": Role.TIME.value}
        return nodes | {"forecast": {"type": "forecast", "inputs": ["data"]}}
    shares = (60, 20, 20) if len(data) >= _ROWS_FOR_A_TEST_PART else (70, 30, 0)
    return nodes | {
        "explore": {"type": "explore", "inputs": ["data"]},
        "partition": {
            "type": "partition",
            "inputs": ["data"],
            **dict(zip(("train", "validate", "test"), shares, strict=True)),
        },
        **{model: {"type": model, "inputs": ["partition"]} for model in _MODELS},
        "compare": {"type": "assessment", "label": "Compare models", "inputs": list(_MODELS)},
    }


def _check_few_classes(data: Dataset, name: str) -> None:
    if count_distinct(data[name], _MOST_CLASSES + 1) > _MOST_CLASSES:
        raise DataError(
            f"'{name}' has over {_MOST_CLASSES} different values, too many to be classes. "
            "Choose another target, or group its values first."
        )


def _event(data: Dataset, name: str) -> str:
    """The class that says yes, or else the rarer one."""
    counts = {level_text(level): count for level, count in count_levels(data[name]).items()}
    positive = [level for level in counts if level.casefold() in _POSITIVE]
    return positive[0] if len(positive) == 1 and "2" not in counts else min(reversed(counts), key=counts.__getitem__)
