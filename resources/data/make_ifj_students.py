"""Write ifj_students.csv, a synthetic gradebook. The real course's grades were never published.

Each student has one ability, which drives all three marks, and some habits of the three kinds that
the lecture blames for its models' errors.
"""

from pathlib import Path

import numpy as np
import pandas as pd

STUDENTS = 383
SEED = 2007
MIDTERM, PROJECT, FINAL = 20, 25, 55


def marks(skill: np.ndarray, most: int) -> np.ndarray:
    """Points that rise with skill and level off toward full marks."""
    return np.round(np.minimum(1.04 / (1 + np.exp(-skill)), 1) * most)


def gradebook() -> pd.DataFrame:
    rng = np.random.default_rng(SEED)
    ability = rng.normal(0, 0.85, STUDENTS)
    weak_in_practice = (ability > 0) & (rng.random(STUDENTS) < 0.2)
    midterm = marks(0.8 + ability + rng.normal(0, 0.5, STUDENTS), MIDTERM)
    project = marks(1.2 + ability + rng.normal(0, 0.6, STUDENTS) - 1.6 * weak_in_practice, PROJECT)

    so_far = midterm + project
    eases_off = (so_far >= 36) & (rng.random(STUDENTS) < 0.25)
    crams = (so_far < 27) & (rng.random(STUDENTS) < 0.35)
    final = marks(0.8 + ability + rng.normal(0, 0.45, STUDENTS) - 1.4 * eases_off + 1.3 * crams, FINAL)

    table = pd.DataFrame({"midterm": midterm, "project": project, "final": final}, dtype=int)
    table.insert(0, "student", [f"s{number:03}" for number in range(1, STUDENTS + 1)])
    return table


if __name__ == "__main__":
    gradebook().to_csv(Path(__file__).with_name("ifj_students.csv"), index=False, lineterminator="\n")
