import pytest

from tests.scoring.engines import engines  # noqa: F401
from tests.support import mixed_table, run, source_flow


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """A folder with a workflow, `flow.toml`, and the model file of its regression, `model.json`."""
    folder = tmp_path_factory.mktemp("fitted")
    flow = source_flow(folder, mixed_table(1000), "buy").add("split", "partition", "data")
    flow.add("fill", "impute", "split", indicators=True).add("model", "regression", "fill")
    flow.save(folder / "flow.toml")
    run(flow)["model"].model.save(folder / "model.json")
    return folder
