"""Which cells a list includes."""

import pandas as pd
import pytest

from strandline.analyses.strandseq.reading.cell_list import included
from strandline.contract.errors import InputError
from tests.support import written

SAMPLES, CELLS = ["A", "A", "B", "B"], ["c1", "c2", "c1", "c2"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("c2\n", [1, 3]),
        ("Well,Keep\nc1,no\nc2,Yes\n", [1, 3]),
        ("File\tSelected\nc1.bam\tTrue\nc2.bam\tFalse\n", [0, 2]),
        ("sample,cell\nA,c1\nB,c2\n", [0, 3]),
        ("sample,cell\nA,c1\n", [0]),
        ("sample,cell\nplate 7,c1\n", [0, 2]),
        ("# sample: its name\nsample\tcell\tpass1\nA\tc1\t0\nA\tc2\t1\nB\tc1\t1\nB\tc2\t0\n", [1, 2]),
    ],
)
def test_a_list_follows_its_samples_and_verdicts(tmp_path, text, kept):
    assert included(written(tmp_path, text), SAMPLES, CELLS, [[]] * 4) == kept


def test_a_verdict_that_is_neither_yes_nor_no_is_refused():
    with pytest.raises(InputError, match="bad-verdict"):
        included(pd.DataFrame({"cell": ["c1", "c2"], "keep": [1, 0.5]}), SAMPLES, CELLS, [[]] * 4)
