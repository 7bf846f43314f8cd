"""The short cuts that large samples take, each against the obvious way."""

from collections import defaultdict

import numpy as np
import pytest

from strandline.analyses.haplotypes.model import candidates, em
from strandline.analyses.haplotypes.model.beam import grow
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.numbering import number_rows
from strandline.analyses.haplotypes.reading.coding import code_typings
from strandline.analyses.haplotypes.simulate import draw_people
from strandline.contract.parallel import use_threads
from tests.analyses.haplotypes.cohorts import calls_of

pytestmark = pytest.mark.xdist_group("haplotype-fits")


@pytest.fixture(scope="module")
def typings():
    rng = np.random.default_rng(1)
    return code_typings(calls_of(draw_people(rng, rng.integers(6, size=(40, 4)), rng.random(40) ** 3, 2000)))


@pytest.mark.parametrize("width", [1, 3, 70])
def test_rows_are_numbered_in_order_of_appearance(width):
    rng = np.random.default_rng(width)
    matrix = rng.integers(-1, 2, size=(300, width)).astype(np.int16)[rng.integers(300, size=1000)]
    seen = {}
    expected = [seen.setdefault(row.tobytes(), len(seen)) for row in matrix]
    numbers, firsts = number_rows(matrix)
    assert numbers.tolist() == expected
    assert firsts.tolist() == [expected.index(number) for number in range(len(seen))]


def test_merging_adds_the_shares_of_equal_pairs():
    rng, parts, expected = np.random.default_rng(1), [], [defaultdict(float) for _ in range(20)]
    for _ in range(3):
        alleles = rng.integers(3, size=(400, 2, 2)).astype(np.int16)
        parts.append(candidates.Proposals.spelled(rng.integers(20, size=400), alleles, rng.random(400)))
        for row, pair, share in zip(parts[-1].rows, alleles.tolist(), parts[-1].shares, strict=True):
            expected[row][str(sorted(pair))] += share
    found, shares = candidates.merged(parts, np.ones(20))
    pairs = [str(sorted(pair)) for pair in found.haplotypes[found.pairs].tolist()]
    assert list(zip(found.rows, pairs, shares, strict=True)) == [
        (row, *pair) for row, own in enumerate(expected) for pair in own.items()
    ]


def test_growing_keeps_haplotypes_apart_among_many_alleles():
    alleles = np.random.default_rng(1).integers(500, size=(60, 2, 4))
    typings = code_typings(calls_of(alleles))
    grown, _ = grow(typings)
    named = np.column_stack(
        [np.array(locus.alleles, int)[grown.haplotypes[:, at]] for at, locus in enumerate(typings.loci)]
    )
    assert len(np.unique(named, axis=0)) == len(named)
    assert (np.sort(named[grown.pairs], axis=1) == np.sort(alleles, axis=1)[grown.rows]).all()


def test_settled_rows_as_counts_have_the_same_likelihood(typings, monkeypatch):
    monkeypatch.setattr(em, "_MANY_ROWS", 0)
    grown, shares = grow(typings)
    pruned, _ = grown.only(grown.likeliest_under(em.climb(grown, grown.frequencies(shares)).frequencies, 2, 1e-3))
    counted, constant = em.settled_as_counts(pruned)
    assert len(counted.weights) < len(pruned.weights) / 2
    anywhere = np.random.default_rng(1).dirichlet(np.ones(len(pruned.haplotypes)))
    (expected, slopes), (found, found_slopes) = em.likelihood(pruned, anywhere), em.likelihood(counted, anywhere)
    assert found + constant == pytest.approx(expected, rel=1e-12)
    assert found_slopes == pytest.approx(slopes, rel=1e-10)


def test_the_short_cuts_reach_the_same_maximum_on_any_threads(typings, monkeypatch):
    plain = estimate(typings)
    for module, name, value in ((em, "_MANY_ROWS", 0), (em, "_MANY_PAIRS", 0), (candidates, "_PAIRS_AT_ONCE", 2000)):
        monkeypatch.setattr(module, name, value)
    one = estimate(typings)
    with use_threads(2):
        two = estimate(typings)
    assert one.frequencies.tolist() == two.frequencies.tolist()
    assert one.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-5)
    assert one.frequencies[:25] == pytest.approx(plain.frequencies[:25], abs=1e-6)
