"""Ten folds of the three standard models, beside the same in scikit-learn on all cores.

Run as a module with a table's path, this is the scikit-learn side.
"""

import sys
from collections.abc import Iterator

from benchmarks.harness import FLOWMINER, Bench, Result

FOLDS = 10


def measure(bench: Bench) -> Iterator[Result]:
    import pandas as pd

    from flowminer.engine.workflow import Workflow

    table, path, out = bench.table(100_000), bench.folder / "folds.toml", bench.folder / "folds"
    flow = Workflow().add("data", "data_source", path=table, variables={"y": {"role": "target", "event": "bad"}})
    flow.add("tree", "tree", "data", max_depth=6).add("impute", "impute", "data")
    flow.add("regression", "regression", "impute").add("neural_net", "neural_net", "impute", hidden=[32])
    flow.add("folds", "cross_validation", "tree", "regression", "neural_net", folds=FOLDS).save(path)
    ours, peer = bench.processes(
        (*FLOWMINER, "run", path, "--out", out, "--no-cache", "--charts", "none"),
        (sys.executable, "-m", __name__, table),
    )
    areas = pd.read_csv(out / "folds" / "folds.csv").groupby("model", sort=False)["roc_index"].mean()
    note = (
        f"ROC index of tree, regression, net: {' '.join(f'{area:.4f}' for area in areas)}; peer {peer.output.strip()}"
    )
    work = f"{FOLDS}-fold cross-validation of three models, {bench.rows(100_000):,} rows"
    yield Result(work, ours.seconds, peer.seconds, target="at least 4 times as fast", note=note)


def _with_scikit_learn(path: str) -> None:
    """Each fold is prepared once for all three models, and the folds run side by side."""
    import numpy as np
    import pandas as pd
    from joblib import Parallel, delayed
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedKFold
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    table = pd.read_csv(path)
    y = (table.pop("y") == "bad").to_numpy()

    def fold(fitted: np.ndarray, held: np.ndarray) -> list[float]:
        prepare = make_column_transformer(
            (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include=np.number)),
            remainder=OneHotEncoder(drop="first", sparse_output=False, handle_unknown="ignore"),
        )
        train, test = prepare.fit_transform(table.iloc[fitted]), prepare.transform(table.iloc[held])
        models = (
            DecisionTreeClassifier(max_depth=6, min_samples_leaf=5, random_state=1),
            LogisticRegression(),
            MLPClassifier((32,), early_stopping=True, random_state=1),
        )
        return [roc_auc_score(y[held], model.fit(train, y[fitted]).predict_proba(test)[:, 1]) for model in models]

    splits = StratifiedKFold(FOLDS, shuffle=True, random_state=1).split(table, y)
    areas = Parallel(n_jobs=-1)(delayed(fold)(*split) for split in splits)
    print(*(f"{area:.4f}" for area in np.mean(areas, axis=0)))


if __name__ == "__main__":
    _with_scikit_learn(sys.argv[1])
