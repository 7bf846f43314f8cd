"""The compiled parts of whole-chromosome phasing, against slow twins."""

import numpy as np
import pytest

from strandline.analyses.haplotypes.examples import snp_blocks
from strandline.analyses.haplotypes.model.chromosome.blocks import find_blocks, genotype_bits
from strandline.analyses.haplotypes.model.chromosome.rare import place_rare
from tests.oracles import haplotype_blocks as twin

pytestmark = pytest.mark.xdist_group("haplotype-phase")


def run_of_equals(one, other):
    return int(np.argmax(np.append(one != other, True)))


@pytest.mark.parametrize("sites", [64, 150, 192])
def test_rare_alleles_go_where_the_matches_say(sites):
    rng = np.random.default_rng(sites)
    founders = rng.integers(2, size=(sites, 3))
    haplotypes = np.ascontiguousarray(founders[:, rng.integers(3, size=24)] ^ (rng.random((sites, 24)) < 0.02), np.int8)
    gaps = np.sort([0, 0, sites, sites, 64, *rng.integers(sites + 1, size=60)])
    carriers = [rng.choice(12, 1 + site % 3, replace=False) for site in range(len(gaps))]

    def both_ways(a, b, gap):
        one, other = haplotypes[:, a], haplotypes[:, b]
        return run_of_equals(one[:gap][::-1], other[:gap][::-1]), run_of_equals(one[gap:], other[gap:])

    def appeal(haplotype, gap, people):
        if len(people) == 1:
            return -np.max([both_ways(haplotype, b, gap) for b in range(24) if b != haplotype], axis=0).sum()
        others = [2 * person + side for person in people if person != haplotype // 2 for side in (0, 1)]
        return sum(sum(both_ways(haplotype, b, gap)) ** 2 for b in others)

    expected = [
        appeal(2 * person + 1, gap, people) > appeal(2 * person, gap, people)
        for gap, people in zip(gaps, carriers, strict=True)
        for person in people
    ]
    offsets = np.cumsum([0, *map(len, carriers)])
    assert place_rare(haplotypes, gaps, offsets, np.concatenate(carriers)).tolist() == expected


@pytest.mark.parametrize(("people", "spacing"), [(40, 2_000), (150, 2_000), (300, 25_000)])
def test_blocks_are_those_of_the_whole_likelihood(people, spacing):
    rng = np.random.default_rng(people)
    haplotypes = snp_blocks(rng, people, (2, 9, 3, 12, 4, 6)).transpose(2, 0, 1).astype(np.int8)
    haplotypes = haplotypes[abs(haplotypes.mean(axis=(1, 2)) - 0.5) <= 0.45]
    positions = np.cumsum(rng.integers(1, spacing, len(haplotypes)))
    expected = twin.blocks(haplotypes.sum(axis=2), positions)
    assert len(expected) >= 3
    # The order of each person's two alleles must not matter.
    for written in (haplotypes, np.sort(haplotypes, axis=2)):
        found = find_blocks(genotype_bits(written, np.ones(written.shape, bool)), positions)
        assert list(map(tuple, found.tolist())) == expected
