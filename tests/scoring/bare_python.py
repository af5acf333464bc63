"""Runs exported modules where only numpy and pandas can be imported. One JSON request and answer on each line."""

import json
import sys
import traceback
import types
import warnings
from importlib.util import find_spec

sys.path.append(sys.argv[1])
import pandas as pd

assert not any(map(find_spec, ["flowminer", "pyarrow", "scipy", "sklearn", "pydantic"]))
warnings.simplefilter("error")

for line in sys.stdin:
    request = json.loads(line)
    try:
        module = types.ModuleType("score_code")
        with open(request["path"], "rb") as file:  # noqa: PTH123
            exec(compile(file.read(), request["path"], "exec"), vars(module))  # noqa: S102
        frame = pd.DataFrame({name: pd.Series(values, dtype=dtype) for name, dtype, values in request["columns"]})
        answer = {"columns": module.score(frame).to_dict("list")}
    except Exception:
        answer = {"error": traceback.format_exc()}
    print(json.dumps(answer, default=lambda date: None if pd.isna(date) else str(date)), flush=True)
