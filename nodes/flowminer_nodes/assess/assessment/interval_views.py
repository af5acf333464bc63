"""Charts for an interval target."""

from collections.abc import Sequence

import numpy as np

from flowminer.core.charts import Guide, Mark, Plot, Series
from flowminer.core.results import Results
from flowminer_nodes.assess.assessment.entrant import Entrant, showcase

_MOST_POINTS = 3000


def add_interval_views(entrants: Sequence[Entrant], results: Results) -> None:
    partition, target = showcase(entrants), entrants[0].prediction.target.name
    against_actual, residuals, note = [], [], ""
    for entrant in entrants:
        outcomes, name = entrant.outcomes[partition], entrant.name
        rows = np.sort(np.random.default_rng(0).permutation(len(outcomes.actual))[:_MOST_POINTS])
        if len(rows) < len(outcomes.actual):
            note = f"A random {len(rows):,} of {len(outcomes.actual):,} rows."
        actual, predicted, ids = outcomes.actual[rows], outcomes.predicted[0, rows], outcomes.row_ids[rows].tolist()
        against_actual.append(Series(name, actual.tolist(), predicted.tolist(), Mark.POINTS, name, name, row_ids=ids))
        residuals.append(
            Series(name, predicted.tolist(), (actual - predicted).tolist(), Mark.POINTS, name, name, row_ids=ids)
        )
    results.charts["predicted_against_actual"] = Plot(
        f"Predicted against actual ({partition})",
        f"actual {target}",
        f"predicted {target}",
        against_actual,
        [Guide()],
        note=note,
    )
    results.charts["residuals"] = Plot(
        f"Residuals ({partition})", f"predicted {target}", "actual − predicted", residuals, [Guide(y=0)], note=note
    )
