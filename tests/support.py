"""What many tests share: small tables, short ways to run a flow, and the reference data."""

import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from flowminer.cli import main
from flowminer.engine.workflow import Workflow

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


def shared(relative):
    """A file of the reference data, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return SHARED / relative


def mixed_table(rows=300, seed=0):
    """Synthetic inputs of every sort, with targets `buy` (binary), `grade` (three classes) and `spend` (interval)."""
    rng = np.random.default_rng(seed)
    age, income = rng.normal(40, 10, rows).round(1), rng.lognormal(10, 0.5, rows).round()
    region = rng.choice(["north", "south", "east", "west"], rows)
    member = rng.integers(0, 2, rows)
    signal = (age - 40) / 7 + np.log(income) - 10 + 1.2 * (region == "north") - 0.8 * member
    return pd.DataFrame(
        {
            "age": np.where(rng.random(rows) < 0.1, np.nan, age),
            "income": income,
            "region": np.where(rng.random(rows) < 0.05, None, region),
            "member": member,
            "buy": np.where(signal + rng.logistic(size=rows) > 0, "yes", "no"),
            "grade": np.array(["low", "mid", "high"])[np.digitize(signal + rng.normal(0, 0.7, rows), [-0.8, 0.8])],
            "spend": (100 + 20 * signal + rng.normal(0, 10, rows)).round(2),
        }
    )


def two_sheets(folder):
    path, table = Path(folder) / "book.xlsx", mixed_table(120)
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        table[["age", "region", "buy"]].to_excel(book, sheet_name="buying", index=False)
        table[["age", "spend"]].to_excel(book, sheet_name="spending", index=False)
    return path


def source_flow(folder, frame, target=None, **variables):
    """A workflow whose node `data` reads the frame. Of `mixed_table`'s targets, the others are rejected."""
    path = Path(folder) / f"table{len(list(Path(folder).glob('table*.csv')))}.csv"
    frame.to_csv(path, index=False)
    roles = {name: {"role": "rejected"} for name in ("buy", "grade", "spend") if name in frame}
    roles |= {target: {"role": "target"}} if target else {}
    return Workflow().add("data", "data_source", path=path, variables=roles | variables)


def run(workflow):
    """Run without the cache, and fail the test if any node fails."""
    outcome = workflow.run(cache=False)
    assert not outcome.errors, outcome.errors
    return outcome


def message_codes(node):
    return {message.code for message in node.messages}


class Call(NamedTuple):
    status: int
    out: str
    err: str


def flowminer_command(*arguments):
    """Call the command line in this process."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return Call(stop.value.code, out.getvalue(), err.getvalue())
