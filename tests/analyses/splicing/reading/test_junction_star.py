import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strandline import InputError
from strandline.analyses.splicing.reading.junction_star import read_star
from tests.support import written

ROW = st.tuples(
    st.sampled_from(["1", "01", "chr1", "chr10", "HLA:1", "é"]),
    st.integers(1, 1000),
    st.integers(1000, 2**31 - 1),
    *(st.integers(0, most) for most in (2, 6, 1, 10**6, 9, 300)),
)


@given(rows=st.lists(ROW, max_size=12), ending=st.sampled_from(["\n", "\r\n", "\n\n"]), closed=st.booleans())
def test_the_fast_and_the_general_parser_read_what_was_written(tmp_path_factory, rows, ending, closed):
    text = ending.join("\t".join(map(str, row)) for row in rows) + ending * closed
    read = []
    for b in read_star(written(tmp_path_factory.mktemp("star"), text)):
        columns = b.start, b.end, b.strand, b.motif, b.annotated, b.unique, b.multi, b.overhang
        read += zip(np.array(b.chroms)[b.chrom], *columns, strict=True)
    assert read == rows


def test_a_commented_row_is_not_data(tmp_path):
    (rows,) = read_star(written(tmp_path, "#c\t1\t9\t1\t1\t0\t5\t0\t9\nc\t1\t9\t1\t1\t0\t7\t0\t9\n"))
    assert rows.unique.tolist() == [7]


@pytest.mark.parametrize(
    "row", ["c\t1\t9\t1\t1\t0\t5\t0", "c\t1\t9\t3\t1\t0\t5\t0\t9", "c\t1\t99999999999\t1\t1\t0\t5\t0\t9"]
)
def test_a_bad_row_names_its_line(tmp_path, row):
    with pytest.raises(InputError, match="line 2"):
        list(read_star(written(tmp_path, f"c\t1\t9\t1\t1\t0\t7\t0\t9\n{row}\n")))
