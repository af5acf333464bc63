"""The model file: versioned JSON that holds data and no code. Every later release must open what this one writes."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from flowminer.core.errors import DataError
from flowminer.core.files import atomic_path
from flowminer.core.model import Model
from flowminer.core.model_check import check_model

FORMAT = 1
KIND = "flowminer model"

_SECTIONS = ("provenance", "inputs", "outputs", "prediction", "actuals", "baselines", "steps")
_REMEDY = "Export it again from its workflow."


@cache
def _adapter() -> TypeAdapter[list[Model]]:
    # Wrapped in a list, since a dataclass cannot be given a configuration from outside.
    return TypeAdapter(list[Model], config=ConfigDict(extra="forbid", allow_inf_nan=False))


def model_json(model: Model) -> str:
    """One line for each input, baseline and step, so that the file can be read and compared."""
    (fields,) = _adapter().dump_python([model], warnings=False)
    heading = {"warning": model.disclosure} if model.disclosure else {}
    document = heading | {"kind": KIND, "format": FORMAT} | {name: fields[name] for name in _SECTIONS}
    return "{\n" + ",\n".join(f'  "{name}": {_section(value)}' for name, value in document.items()) + "\n}\n"


def write_model(model: Model, path: Path) -> None:
    text = model_json(model)
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise DataError(f"There is no model file {path}. Check the path, or write one with flowminer export.")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{path.name} is not a model file, or is damaged: it is not valid JSON ({error}). "
            "Write one with flowminer export FLOW NODE --as model."
        ) from None
    _check_heading(document, path.name)
    fields = {name: value for name, value in document.items() if name not in ("warning", "kind", "format")}
    try:
        (model,) = _adapter().validate_python([fields])
        check_model(model)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"][1:])) or "its top"
        raise DataError(f"The model file {path.name} is damaged at {place}: {problem['msg']}. {_REMEDY}") from None
    except DataError as error:
        raise DataError(f"The model file {path.name} is damaged: {error}. {_REMEDY}") from None
    return model


def _check_heading(document: Any, name: str) -> None:
    if not isinstance(document, dict) or document.get("kind") != KIND:
        raise DataError(f"{name} is not a FlowMiner model. Write one with flowminer export FLOW NODE --as model.")
    version = document.get("format")
    if type(version) is not int or version < 1:
        raise DataError(f"The model file {name} does not state a valid format. {_REMEDY}")
    if version > FORMAT:
        raise DataError(f"{name} has format {version}, and this version reads up to {FORMAT}. Upgrade FlowMiner.")


def _section(value: Any) -> str:
    if not (isinstance(value, list | tuple) and value):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    lines = (json.dumps(item, ensure_ascii=False, allow_nan=False, separators=(",", ":")) for item in value)
    return "[\n    " + ",\n    ".join(lines) + "\n  ]"
