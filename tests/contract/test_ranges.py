import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from strandline.contract.ranges import ranges


@given(st.lists(st.tuples(st.integers(-5, 2**31 - 1), st.integers(0, 4))))
def test_ranges_equal_pythons_laid_end_to_end(pairs):
    starts, sizes = np.array(pairs, np.int32).reshape(-1, 2).T
    assert ranges(starts, sizes).tolist() == [at for start, size in pairs for at in range(start, start + size)]
