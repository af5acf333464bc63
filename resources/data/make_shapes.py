"""Write two synthetic tables whose true shapes are known: two_moons.csv and noisy_cubic.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

SEED = 1995


def two_moons(rows: int = 300) -> pd.DataFrame:
    """Two interlocking half circles, which no straight line separates."""
    rng = np.random.default_rng(SEED)
    angle, upper = rng.uniform(0, np.pi, rows), np.arange(rows) % 2 == 0
    side = np.where(upper, 1, -1)
    x = side * (np.cos(angle) - 0.5) + rng.normal(0, 0.17, rows)
    y = side * (np.sin(angle) - 0.25) + rng.normal(0, 0.17, rows)
    return pd.DataFrame({"x": x, "y": y, "moon": np.where(upper, "upper", "lower")})


def noisy_cubic(training: int = 16, validation: int = 100) -> pd.DataFrame:
    """Few rows to fit, so that a high degree overfits, and many to show that it does."""
    rng = np.random.default_rng(SEED)
    x = np.append(np.linspace(-3, 3, training), rng.uniform(-3, 3, validation))
    y = 2 - 3 * x + 0.5 * x**3 + rng.normal(0, 0.8, len(x))
    return pd.DataFrame({"x": x, "y": y, "part": ["train"] * training + ["validate"] * validation})


if __name__ == "__main__":
    for make in (two_moons, noisy_cubic):
        make().round(3).to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False, lineterminator="\n")
