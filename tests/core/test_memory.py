import pytest

from flowminer.core import memory
from flowminer.core.errors import DataError
from flowminer.core.features import check_matrix_size


def test_a_matrix_that_would_not_fit_is_refused_before_it_is_made(monkeypatch):
    monkeypatch.setattr(memory, "_memory_bytes", lambda: 2 * 2**30)
    check_matrix_size(1_000_000, 200)
    with pytest.raises(DataError, match=r"1\.5 GB.*here 1\.0 GB\. Take a sample"):
        check_matrix_size(1_000_000, 400)
