"""Even bins with round edges, for histograms."""

from dataclasses import dataclass

import numpy as np

from flowminer.core.columns import Floats, Ints

_GLIMPSE = 20_000
_TAIL = 0.005
_LONG_TAIL = 2.5
"""A range this many times that of the middle 99% would squeeze most rows into a few bars."""


@dataclass(frozen=True, eq=False)
class Histogram:
    centers: list[float]
    codes: Ints
    """Each row's bin; `len(centers)` for a missing value or one beyond the bins."""
    beyond: int

    @classmethod
    def of(cls, numbers: Floats, bins: int | None = None, trim: bool = True) -> "Histogram":
        """Exactly `bins` bins over the whole range or, unset, a round width that suits the rows."""
        low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
        if low > high:
            return cls([], np.zeros(len(numbers), np.intp), 0)
        if bins and low < high:
            start, width, count = low, (high - low) / bins, bins
        else:
            start, width, count = _round_bins(numbers, low, high, trim)
        # The nudge keeps a value on an edge, such as 0.3 with a width of 0.1, from slipping into the bin below.
        places = (numbers - start) / width + 1e-9
        if bins:
            np.minimum(places, count - 1, out=places)
        outside = (places < 0) | (places >= count)
        places[outside | np.isnan(places)] = count
        return cls((start + width * (np.arange(count) + 0.5)).tolist(), places.astype(np.intp), int(outside.sum()))

    def crossed(self, colors: Ints, count: int, weights: Floats | None) -> Floats:
        """Rows by color (down) and by bin (across)."""
        width = len(self.centers) + 1
        cells = np.bincount(colors * width + self.codes, weights, count * width).astype(np.float64)
        return cells.reshape(count, width)[:, :-1]


def _round_bins(numbers: Floats, low: float, high: float, trim: bool) -> tuple[float, float, int]:
    """The first edge, the width and the count."""
    glimpse = numbers[:: len(numbers) // _GLIMPSE + 1]
    glimpse = np.append(glimpse[~np.isnan(glimpse)], [low, high])
    inner_low, inner_high = np.quantile(glimpse, [_TAIL, 1 - _TAIL])
    if trim and 0 < _LONG_TAIL * (inner_high - inner_low) < high - low:
        reach = (inner_high - inner_low) / 4
        low, high = (low if inner_low - low < reach else inner_low), (high if high - inner_high < reach else inner_high)
    rough = (high - low) / np.clip(2 * len(numbers) ** (1 / 3), 6, 40) or 1.0
    unit = 10.0 ** np.floor(np.log10(rough))
    width = unit * min((1, 2, 5, 10), key=lambda step: abs(np.log(step * unit / rough)))
    is_whole = bool((glimpse % 1 == 0).all())
    if is_whole and width <= 1:
        start, width = np.floor(low) - 0.5, 1.0
    else:
        start = np.floor(low / width) * width
    return float(start), float(width), int((high - start) / width + 1e-9) + 1
