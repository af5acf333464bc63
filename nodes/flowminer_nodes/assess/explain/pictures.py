"""Decision regions and fitted curves, with the rows on top."""

from collections.abc import Sequence

import numpy as np

from flowminer.core.charts import Mark, Plot, Series, Surface
from flowminer.core.columns import Floats
from flowminer.core.prediction import Prediction
from flowminer.core.variables import level_text
from flowminer_nodes.assess.explain.probe import Probe

_MOST_POINTS = 1500
_GRID = 120


def regions(probes: Sequence[Probe], prediction: Prediction, x: str, y: str, note: str) -> Plot:
    series, surfaces = [], []
    names = [f"{prediction.target.name} = {level_text(level)}" for level in prediction.classes]
    for probe in probes:
        across, up = _span(probe.raw[x], _GRID), _span(probe.raw[y], _GRID)
        predicted = probe.over_grid({x: np.tile(across, _GRID), y: up.repeat(_GRID)})
        values = predicted.argmax(axis=0).astype(float) if names else predicted[0]
        surfaces.append(Surface(across.tolist(), up.tolist(), values.reshape(_GRID, _GRID).tolist(), probe.name, names))
        for index, name in enumerate(names or ["rows"]):
            rows = np.flatnonzero(probe.outcomes.actual[:_MOST_POINTS] == index) if names else slice(_MOST_POINTS)
            series.append(_points(name, probe, probe.raw[x], probe.raw[y], rows, probe.name))
    title = "Decision regions" if names else f"Predicted {prediction.target.name}"
    return Plot(title, x, y, series, note=note, surfaces=surfaces)


def curves(probes: Sequence[Probe], prediction: Prediction, x: str, note: str) -> Plot:
    first, across = probes[0], _span(probes[0].raw[x], 4 * _GRID)
    actual = (first.outcomes.actual == 0) * 1.0 if prediction.classes else first.outcomes.actual
    lines = [Series(p.name, across.tolist(), p.over_grid({x: across})[0].tolist(), model=p.name) for p in probes]
    points = _points("rows", first, first.raw[x], actual, slice(_MOST_POINTS), "")
    return Plot("Fitted curve", x, prediction.value_names[0], [*lines, points], note=note)


def _points(name: str, probe: Probe, x: Floats, y: Floats, rows: np.ndarray | slice, panel: str) -> Series:
    return Series(
        name, x[rows].tolist(), y[rows].tolist(), Mark.POINTS, panel, row_ids=probe.raw.row_ids[rows].tolist()
    )


def _span(values: Floats, points: int) -> Floats:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.03 * (high - low) or 1
    return np.linspace(low - margin, high + margin, points)
