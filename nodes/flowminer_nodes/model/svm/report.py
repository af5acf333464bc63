"""An SVM's working: its support vectors, its equation and its margin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Mark, Plot, Series, Surface
from flowminer.core.columns import Floats, Ints
from flowminer.core.errors import DataError, counted
from flowminer.core.features import Feature, InputProfile
from flowminer.core.node import Context
from flowminer.core.problem import Examples, Problem
from flowminer.core.variables import chosen_variables, level_text, unused_name
from flowminer_nodes.model.geometry import even_sample, original_units, strata_of
from flowminer_nodes.model.svm.machines import REST, Machines

_POINTS = 1200
_GRID = 60
_PANELS = 3


@dataclass(frozen=True, eq=False)
class Fitted:
    problem: Problem
    train: Examples
    profiles: list[InputProfile]
    features: list[Feature]
    x: Floats
    machines: Machines
    mean: float
    deviation: float
    """With `mean`, what undoes the scaling of an interval target."""
    epsilon: float

    @cached_property
    def shown(self) -> Ints:
        """The training rows that the charts draw."""
        return even_sample(strata_of(self.train.y), _POINTS, seed=1)

    @cached_property
    def decisions(self) -> Floats:
        """Of the rows shown."""
        return self.decide(self.x[self.shown])

    @property
    def sample_note(self) -> str:
        return f"A sample of {len(self.shown):,} training rows. " * (len(self.shown) < len(self.x))

    def decide(self, x: Floats) -> Floats:
        return self.machines.decide(x) * self.deviation + self.mean

    def class_name(self, position: int) -> str:
        return "the rest" if position == REST else level_text(self.problem.classes[position])

    def machine_names(self) -> list[str]:
        names = [f"{self.class_name(a)} against {self.class_name(b)}" for a, b in self.machines.sides]
        return names or [self.problem.target.name]

    def points(self, x: Floats, y: Floats, panel: int = 0) -> list[Series]:
        """The rows shown, by class, with the support vectors apart. With several machines, just the panel's rows."""
        machines, classes = self.machines, strata_of(self.train.y)[self.shown]
        supports = np.isin(
            self.shown, machines.support[np.flatnonzero(machines.coefficients[: len(machines.support), panel])]
        )
        sides = machines.sides[panel] if machines.sides else (0,)
        series = []
        # In this order the palette gives one class two cool colors and the other two warm ones.
        for supporting in (False, True):
            for side in sides:
                name = self.class_name(side) if machines.sides else "row"
                rows = (classes != sides[0] if side == REST else classes == side) & (supports == supporting)
                rows &= ~np.isnan(x + y)
                ids = self.train.data.row_ids[self.shown[rows]].tolist()
                label, title = f"{name}{', support vector' * supporting}", self.panel_name(panel)
                if ids:
                    series.append(Series(label, x[rows].tolist(), y[rows].tolist(), Mark.POINTS, title, row_ids=ids))
        return series

    def panel_name(self, panel: int) -> str:
        return self.machine_names()[panel] if len(self.machines.sides) > 1 else ""


def report(fitted: Fitted, chosen: Sequence[str], context: Context) -> None:
    results, machines = context.results, fitted.machines
    if len(machines.support):
        results.tables["support_vectors"] = _support_vectors(fitted)
        context.note(
            "support_vectors",
            f"Of {counted(len(fitted.x), 'training row')}, {len(machines.support):,} support the fit.",
        )
    if machines.kernel.shape == "linear":
        results.tables["equation"] = _equation(fitted)
        results.texts["equation"] = _equation_text(fitted, results.tables["equation"])
    axes = _axes(fitted, chosen)
    if not machines.sides:
        results.charts["margin"] = _tube(fitted, axes[0] if len(fitted.profiles) == 1 and axes else None)
        return
    if len(axes) == 2:
        results.charts["margin"] = _margin(fitted, axes)
    results.charts["decision_values"] = _decision_values(fitted)


def _support_vectors(fitted: Fitted) -> pd.DataFrame:
    """With one machine, a coefficient is the row's alpha, signed by its side; with several, its largest alpha."""
    machines, problem = fitted.machines, fitted.problem
    rows, several = fitted.train.data.take(machines.support), len(machines.sides) > 1
    coefficients = np.abs(machines.coefficients).max(axis=1) if several else machines.coefficients[:, 0]
    columns = {"row": rows.row_ids + 1, "coefficient": coefficients}
    for name in (problem.target.name, *(profile.name for profile in fitted.profiles)):
        columns[unused_name(name, columns)] = rows[name]
    return pd.DataFrame(columns).sort_values("row", ignore_index=True)


def _equation(fitted: Fitted) -> pd.DataFrame:
    """`estimate` is in the inputs' own units, and `scaled` for the standardized ones."""
    means, deviations = original_units(fitted.profiles, fitted.features)
    scaled = np.column_stack([fitted.machines.intercepts, fitted.machines.slopes])
    slopes = scaled[:, 1:] / deviations * fitted.deviation
    intercepts = scaled[:, 0] * fitted.deviation + fitted.mean - slopes @ means
    terms, names = ["Intercept", *(feature.label for feature in fitted.features)], fitted.machine_names()
    return pd.DataFrame(
        {
            "machine": np.repeat(names, len(terms)),
            "term": terms * len(names),
            "estimate": np.column_stack([intercepts, slopes]).ravel(),
            "scaled": scaled.ravel(),
        }
    )


def _equation_text(fitted: Fitted, equation: pd.DataFrame) -> str:
    paragraphs = []
    for name, lines in equation.groupby("machine", sort=False):
        (_, intercept), *terms = zip(lines["term"], lines["estimate"], strict=True)
        text = f"{intercept:.6g}" + "".join(f"\n  {'-' if b < 0 else '+'} {abs(b):.6g} × [{t}]" for t, b in terms)
        if fitted.machines.sides:
            width = 2 / (np.linalg.norm(lines["scaled"].to_numpy()[1:]) or np.nan)
            text = f"{name}: the first where f > 0. The margin is {width:.4g} wide in scaled units.\nf = {text}"
        paragraphs.append(text if fitted.machines.sides else f"{name} = {text}")
    return "\n\n".join(paragraphs)


def _axes(fitted: Fitted, chosen: Sequence[str]) -> list[int]:
    """Up to two interval features: those chosen, then those that go most with the first decision value."""
    numeric = {f.variable: index for index, f in enumerate(fitted.features) if f.label == f.variable}
    for variable in chosen_variables(fitted.train.data.variables, chosen):
        if variable.name not in numeric:
            raise DataError(
                f"The margin cannot be drawn over '{variable.name}', which is not an interval input that varies. "
                "Change margin_inputs."
            )
    ties = np.abs((fitted.decisions[:, 0] - fitted.decisions[:, 0].mean()) @ fitted.x[fitted.shown])
    telling = sorted(sorted(numeric.values(), key=lambda index: -ties[index])[:2])
    return list(dict.fromkeys([*(numeric[name] for name in chosen), *telling]))[:2]


def _values(fitted: Fitted, axis: int) -> Floats:
    return np.asarray(fitted.train.data[fitted.features[axis].variable])[fitted.shown]


def _slice(fitted: Fitted, axes: list[int], ticks: int) -> tuple[list[Floats], Floats]:
    """A grid over some features in their own units, and the decisions on it with the others at their means."""
    means, deviations = original_units(fitted.profiles, fitted.features)
    spans = [fitted.x[fitted.shown, axis] for axis in axes]
    lines = [np.linspace(span.min() - 0.1, span.max() + 0.1, ticks) for span in spans]
    grid = np.tile(fitted.x.mean(axis=0), (ticks ** len(axes), 1))
    grid[:, axes] = np.column_stack([mesh.ravel() for mesh in np.meshgrid(*lines)])
    return [line * deviations[axis] + means[axis] for line, axis in zip(lines, axes, strict=True)], fitted.decide(grid)


def _margin(fitted: Fitted, axes: list[int]) -> Plot:
    (across, up), decisions = _slice(fitted, axes, _GRID)
    series, surfaces = [], []
    for panel in range(min(len(fitted.machines.sides), _PANELS)):
        series += fitted.points(_values(fitted, axes[0]), _values(fitted, axes[1]), panel)
        values = decisions[:, panel].reshape(_GRID, _GRID).tolist()
        surfaces.append(Surface(across.tolist(), up.tolist(), values, fitted.panel_name(panel), contours=[-1, 0, 1]))
    note = "Solid: the boundary. Dashed: the margin. " + fitted.sample_note
    note += "Other inputs are at their means. " * (len(fitted.profiles) > 2) + _panels_note(fitted)
    x_label, y_label = (fitted.features[axis].label for axis in axes)
    title = f"The margin, with a {fitted.machines.kernel.shape} kernel"
    return Plot(title, x_label, y_label, series, note=note.strip(), surfaces=surfaces)


def _decision_values(fitted: Fitted) -> Plot:
    """The margin as the machine sees it, whatever the number of inputs."""
    classes, series = fitted.train.y[fitted.shown], []
    for panel, sides in enumerate(fitted.machines.sides[:_PANELS]):
        values = fitted.decisions[:, panel]
        low, high = np.quantile(values, [0.01, 0.99])
        edges = np.linspace(min(low, -1.5), max(high, 1.5), 31)
        for side in sides:
            own = values[classes != sides[0] if side == REST else classes == side]
            percents = 100 * np.histogram(own.clip(edges[0], edges[-1]), edges)[0] / max(len(own), 1)
            middles = ((edges[1:] + edges[:-1]) / 2).tolist()
            series.append(
                Series(fitted.class_name(side), middles, percents.tolist(), Mark.BARS, fitted.panel_name(panel))
            )
    guides = [Guide(x=-1), Guide("boundary", x=0), Guide(x=1)]
    note = f"The margin runs from -1 to 1. {fitted.sample_note}{_panels_note(fitted)}"
    return Plot(
        "Distance from the boundary", "Decision value", "Percent of the class", series, guides, note=note.strip()
    )


def _tube(fitted: Fitted, axis: int | None) -> Plot:
    """Over the only input, or else over the prediction."""
    if axis is None:
        label, x = "Predicted", fitted.decisions[:, 0]
        along = curve = np.linspace(x.min(), x.max(), _GRID)
    else:
        label, x = fitted.features[axis].label, _values(fitted, axis)
        (along,), decisions = _slice(fitted, [axis], 4 * _GRID)
        curve = decisions[:, 0]
    half = fitted.epsilon * fitted.deviation
    fit = Series("fit", along.tolist(), curve.tolist())
    tube = Series("fit", fit.x, fit.y, Mark.BAND, low=(curve - half).tolist(), high=(curve + half).tolist())
    note = f"Errors inside the tube, of up to {half:.4g}, cost nothing. {fitted.sample_note}"
    series = [*fitted.points(x, fitted.train.y[fitted.shown]), fit, tube]
    return Plot("The fit and its tube", label, fitted.problem.target.name, series, note=note.strip())


def _panels_note(fitted: Fitted) -> str:
    count = len(fitted.machines.sides)
    return f"The first {_PANELS} of {count} machines." * (count > _PANELS)
