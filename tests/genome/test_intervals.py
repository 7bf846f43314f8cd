import numpy as np
import pytest

from strandline.genome.intervals import overlaps, touches, within
from strandline.genome.positions import LAST_POSITION, pack, position_of, sequence_of, strand_of


def test_keys_sort_and_come_apart():
    rng = np.random.default_rng(1)
    sequence, strand, position = rng.integers([-1, 0, 0], [5, 4, LAST_POSITION], (500, 3)).T
    keys = pack(sequence.astype(np.int8), position.astype(np.uint32), strand.astype(np.int8))
    assert np.array_equal(np.argsort(keys), np.lexsort((position, strand, sequence)))
    assert np.array_equal([sequence_of(keys), strand_of(keys), position_of(keys)], [sequence, strand, position])


def test_a_position_out_of_range_stays_on_its_sequence():
    keys = pack(3, np.array([-5, 1 << 40]), 1)
    assert [part(keys).tolist() for part in (sequence_of, strand_of, position_of)] == [
        [3, 3],
        [1, 1],
        [0, LAST_POSITION],
    ]


@pytest.mark.parametrize("others", [0, 1, 40])
def test_intervals_agree_with_trying_every_pair(others):
    rng = np.random.default_rng(others)
    (a, b), (c, d) = (np.cumsum(rng.integers(0, [[60], [8]], (2, n)), axis=0) for n in (30, others))
    meet = (a[:, None] <= d) & (c <= b[:, None])
    assert np.array_equal(overlaps(a, b, c, d), np.nonzero(meet))
    assert np.array_equal(touches(a, b, c, d), meet.any(axis=1))
    holds = (a[:, None] <= c) & (c <= b[:, None])
    seen = []
    assert sorted(zip(*within(a, b, c, check=seen.append), strict=True)) == list(zip(*np.nonzero(holds), strict=True))
    assert np.array_equal(seen[0], holds.sum(axis=1))
