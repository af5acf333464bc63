"""How good a split is. Every criterion is a sum over branches, less the same figure for their parent."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from flowminer.core.columns import Floats

Criterion = Literal["chi_square", "entropy", "gain_ratio", "gini", "variance", "f_test"]
CLASS_CRITERIA = ("chi_square", "entropy", "gain_ratio", "gini")
TESTS = ("chi_square", "f_test")
_TINY = 1e-300


def _x_log_x(x: Any) -> Any:
    return x * np.log2(np.maximum(x, _TINY))


@dataclass(frozen=True, eq=False)
class Judge:
    """A criterion at one node. Sums have a line for each class, or for the rows and the targets' sum."""

    criterion: Criterion
    totals: Floats

    @property
    def sums(self) -> Floats:
        return self.totals if self.criterion in CLASS_CRITERIA else self.totals[:2]

    @property
    def rows(self) -> float:
        return float(self.size(self.totals))

    @property
    def squared_error(self) -> float:
        return float(self.totals[2] - self.totals[1] ** 2 / self.totals[0])

    def size(self, sums: Floats) -> Any:
        return np.add.reduce(sums) if self.criterion in CLASS_CRITERIA else sums[0]

    def purity(self, sums: Floats, size: Any = None) -> Any:
        size = np.maximum(self.size(sums) if size is None else size, _TINY)
        match self.criterion:
            case "entropy" | "gain_ratio":
                return np.add.reduce(_x_log_x(sums)) - size * np.log2(size)
            case "gini":
                return np.add.reduce(sums * sums) / size
            case "chi_square":
                return (self.rows / np.where(self.totals > 0, self.totals, np.inf)) @ (sums * sums) / size
        return sums[1] * sums[1] / size

    def gain(self, branches: Floats) -> float:
        """Summed over rows: bits of information, fall in Gini or in squared error, or the chi-square."""
        return float(self.purity(branches).sum() - self.purity(self.sums))

    def chance_gain(self) -> float:
        """What one more branch gains, on average, when the input has nothing to do with the target."""
        freedom = int(np.count_nonzero(self.totals)) - 1
        match self.criterion:
            case "entropy" | "gain_ratio":
                return freedom / (2 * math.log(2))
            case "gini":
                return float(1 - self.purity(self.sums) / self.rows)
            case "chi_square":
                return freedom
        return self.squared_error / self.rows

    def split_information(self, size_terms: Any) -> Any:
        """The entropy of the branches' sizes, summed over rows, from the sum of their `size_term`s."""
        return _x_log_x(self.rows) - size_terms

    size_term = staticmethod(_x_log_x)

    def log_p_value(self, gain: Floats, branches: Any) -> Floats:
        """The base-10 logarithm of the chi-square or F test's p-value, even where that underflows."""
        from scipy.special import chdtrc, fdtrc, gammaln

        gain, freedom = np.maximum(gain, _TINY), np.maximum(branches - 1.0, 1)
        if self.criterion == "chi_square":
            freedom = freedom * max(np.count_nonzero(self.totals) - 1, 1)
            chi_square, p_value = gain, chdtrc(freedom, gain)
        else:
            left = np.maximum(self.squared_error - gain, self.squared_error * 1e-15 + _TINY)
            spare = np.maximum(self.rows - branches, 1)
            chi_square, p_value = spare * np.log1p(gain / left), fdtrc(freedom, spare, gain / freedom / (left / spare))
        half = np.maximum(chi_square / 2, _TINY)
        far_tail = ((freedom / 2 - 1) * np.log(half) - half - gammaln(freedom / 2)) / math.log(10)
        return np.where(p_value > _TINY, np.log10(np.maximum(p_value, _TINY)), np.minimum(far_tail, -300))
