import numpy as np
import pandas as pd
import pytest

from strandline.results import sorting
from strandline.results.paging import page
from strandline.results.result import Result
from strandline.results.tables import Table

ROWS = 3_000
_random = np.random.default_rng(3)
FRAME = pd.DataFrame(
    {
        "distinct": _random.random(ROWS),
        "tied": _random.choice(["a", "b", "c"], ROWS),
        "gappy": np.where(_random.random(ROWS) < 0.4, np.nan, _random.integers(200, size=ROWS)),
        "rising": np.arange(ROWS) // 7,
    }
)


@pytest.fixture(scope="module")
def result():
    table = Table("rows", "Rows", "", FRAME, dict.fromkeys(FRAME, ""), group_rows=400)
    return Result.create(summary=[], tables=[table], methods="")


@pytest.mark.parametrize("column", [*FRAME, None])
@pytest.mark.parametrize(("descending", "least"), [(False, 0), (True, 0.3)])
def test_pages_at_any_depth_equal_pandas(result, monkeypatch, column, descending, least):
    monkeypatch.setattr(sorting, "NEAR_AN_END", 60)
    monkeypatch.setattr(sorting, "SAMPLE", 300)
    expected = FRAME[FRAME.distinct >= least]
    if column:
        expected = expected.sort_values(column, ascending=not descending, kind="stable")
    view = {"sort": column, "descending": descending, "filters": {"distinct": f">={least}"}, "limit": 50}
    total, measured = len(expected), int(expected.gappy.count())
    for offset in (0, 61, 1_000, measured - 20, total - 120, total - 70, total - 10, total):
        found = page(result, "rows", offset=offset, **view)
        assert found.row_numbers == list(expected.index[offset : offset + 50]), offset
