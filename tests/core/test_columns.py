import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowminer.core.columns import count_levels, mean_and_deviation, quantiles


@given(st.integers(0, 10_000))
def test_a_weight_counts_as_that_many_rows(seed):
    rng = np.random.default_rng(seed)
    numbers, weights = rng.integers(0, 9, 12).astype(float), rng.integers(1, 4, 12)
    repeated = numbers.repeat(weights)
    assert mean_and_deviation(numbers, weights * 1.0) == pytest.approx((repeated.mean(), repeated.std(ddof=1)))
    shares = [0, 0.25, 0.5, 1]
    np.testing.assert_allclose(quantiles(numbers, shares, weights * 1.0), quantiles(repeated, shares))
    assert count_levels(numbers, weights * 1.0) == count_levels(repeated)


def test_a_constant_has_no_deviation_at_all():
    assert mean_and_deviation(np.full(1001, 0.1)) == (0.1, 0)
