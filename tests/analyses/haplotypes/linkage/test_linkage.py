"""Linkage and Hardy-Weinberg tests against slow twins, and their error rates in simulation."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import strandline
from strandline.analyses.haplotypes.examples import snp_example
from strandline.analyses.haplotypes.linkage import hardy_weinberg as hw
from strandline.analyses.haplotypes.linkage.pairs import analyse_pairs
from strandline.analyses.haplotypes.linkage.two_locus import coded, exceedances
from strandline.analyses.haplotypes.model.measures import disequilibrium
from strandline.analyses.haplotypes.reading.coding import code_typings
from strandline.analyses.haplotypes.reading.cohort import Population
from tests.analyses.haplotypes.cohorts import calls_of
from tests.support import codes, fault_data

pytestmark = pytest.mark.xdist_group("haplotype-results")

SIMULATIONS = 1_000


def independent_loci(rng, people, *frequencies):
    return np.stack([rng.choice(len(f), (people, 2), p=f) for f in frequencies], axis=2)


def test_measures_of_two_snps_are_the_textbook_ones():
    ld = disequilibrium(np.array([[[0.5, 0.1], [0.15, 0.25]]]))
    copies = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [50, 10, 15, 25], axis=0)
    r = np.corrcoef(copies.T)[0, 1]
    assert [ld.wn[0], ld.a_given_b[0], ld.b_given_a[0], ld.r2[0, 1, 1] ** 0.5] == pytest.approx([r] * 4)
    assert (ld.d[0, 1, 1], ld.overall_d_prime[0]) == pytest.approx((0.11, 0.11 / (0.6 * 0.35)))


def test_wn_is_cramers_v():
    counts = np.random.default_rng(1).integers(1, 40, (4, 6))
    assert disequilibrium(counts[None] / counts.sum()).wn[0] == pytest.approx(stats.contingency.association(counts))


def test_snp_pairs_get_the_full_estimators_answer(tmp_path):
    (source,) = snp_example(tmp_path).inputs["genotypes"]
    linkage = strandline.haplotype_linkage(source, loci="8-11", permutations=0).linkage
    for row in linkage.itertuples():
        whole = strandline.haplotypes(source, loci=[row.locus_a, row.locus_b])
        assert row.log_likelihood == pytest.approx(whole.summary["log_likelihood"], abs=1e-5)


def enumerated_p(genotypes):
    """Every ordering of the alleles is equally likely; add up the genotype tables that are no commoner than this."""

    def table(alleles):
        return tuple(sorted(tuple(sorted(pair)) for pair in zip(alleles[::2], alleles[1::2], strict=True)))

    alleles = [allele for pair in genotypes for allele in pair]
    counts = pd.Series([table(order) for order in permutations(alleles)]).value_counts()
    return counts[counts <= dict(counts)[table(alleles)]].sum() / counts.sum()


@pytest.mark.parametrize(
    ("genotypes", "tolerance"),
    [
        ([(0, 0), (0, 0), (1, 1), (1, 1)], 1e-12),
        ([(0, 0), (0, 1), (0, 0), (1, 1)], 1e-12),
        ([(0, 0), (1, 1), (1, 2), (2, 2)], 0.015),
    ],
)
def test_hardy_weinberg_p_equals_enumeration(genotypes, tolerance):
    typings = code_typings(calls_of(np.array(genotypes)[:, :, None]))
    found = hw.hardy_weinberg(typings.loci[0], typings.observed[:, 0], typings.weights, 1)
    assert found.p == pytest.approx(enumerated_p(genotypes), abs=tolerance)


def hardy_weinberg_p(rng, frequencies, *, hidden_null, excess=0.0):
    alleles = independent_loci(rng, 100, frequencies)
    # Too many of one heterozygote: a lack of heterozygotes would pass for a commoner null allele.
    alleles[rng.random(100) < excess, :, 0] = len(frequencies) - 2, len(frequencies) - 1
    if hidden_null:
        alleles = np.where(alleles == 0, alleles.max(axis=1, keepdims=True), alleles)
    typings = code_typings(calls_of(alleles, null="0" if hidden_null else None))
    return hw.hardy_weinberg(typings.loci[0], typings.observed[:, 0], typings.weights, int(rng.integers(2**31))).p


@pytest.mark.parametrize(
    ("frequencies", "hidden_null"),
    [
        ([0.7, 0.3], False),
        ([0.4, 0.3, 0.2, 0.06, 0.04], False),
        ([0.4, 0.3, 0.3], True),
        ([0.3, 0.4, 0.22, 0.08], True),
    ],
)
@pytest.mark.slow
def test_hardy_weinberg_tests_hold_their_level_and_find_a_departure(frequencies, hidden_null, monkeypatch):
    # A Monte Carlo test is valid with any number of draws; fewer only make it coarser.
    monkeypatch.setattr(hw, "SHUFFLES", 200)
    monkeypatch.setattr(hw, "SIMULATIONS", 100)
    rng = np.random.default_rng(2)
    p = np.array([hardy_weinberg_p(rng, frequencies, hidden_null=hidden_null) for _ in range(SIMULATIONS)])
    assert 0.02 < np.mean(p <= 0.05) <= 0.07
    departing = [hardy_weinberg_p(rng, frequencies, hidden_null=hidden_null, excess=0.4) for _ in range(20)]
    assert np.median(departing) < 0.05


def test_permutation_test_holds_its_level_and_finds_linkage():
    rng = np.random.default_rng(3)

    def p(alleles):
        typings = code_typings(calls_of(alleles))
        seen = [np.ascontiguousarray(column) for column in typings.observed.T]
        return (1 + exceedances(*map(coded, typings.loci), *seen, 60, 39, int(rng.integers(2**31)))) / 40

    samples = [independent_loci(rng, 60, [0.5, 0.3, 0.15, 0.05], [0.6, 0.3, 0.1]) for _ in range(SIMULATIONS)]
    assert 0.02 < np.mean([p(alleles) <= 0.05 for alleles in samples]) <= 0.07
    samples[0][:, :, 1] = np.minimum(samples[0][:, :, 0], 1)
    assert p(samples[0]) == 1 / 40


def test_chi_square_test_of_snps_holds_its_level_and_finds_linkage():
    rng = np.random.default_rng(4)
    alleles = independent_loci(rng, 200, *([1 - f, f] for f in rng.uniform(0.1, 0.5, 60)))
    alleles[:, :, 1] = alleles[:, :, 0]
    calls = calls_of(alleles)
    pairs = analyse_pairs(
        Population(None, calls.people, code_typings(calls), calls.counts, calls.counts < 0, None), None, None, 1
    )
    assert set(pairs.test) == {"chi-square"}
    assert pairs.p[0] < 1e-20
    assert 0.02 < np.mean(pairs.p[1:] <= 0.05) <= 0.07


def test_presence_and_absence_cannot_be_tested():
    result = strandline.haplotype_linkage(pd.DataFrame({"G": [1, 0, 1, 1], "H": [0, 0, 1, 1], "K": [1, 1, 0, 1]}))
    assert result.hardy_weinberg.p.isna().all()
    assert result.hardy_weinberg.test.str.startswith("not testable").all()


def test_triangle_of_many_loci_is_drawn_in_blocks_that_link_to_their_strongest_pair():
    dosages = np.random.default_rng(5).binomial(2, 0.4, (80, 220))
    dosages[:, 211] = dosages[:, 3]
    result = strandline.haplotype_linkage(pd.DataFrame(dosages).add_prefix("rs"))
    (cells,) = result.figure("linkage_triangle", measure="r2").data
    assert cells.z.shape == (110, 110)
    assert list(result.linkage.loc[cells.customdata[105, 1], ["locus_a", "locus_b"]]) == ["rs3", "rs211"]
    assert result.figure("linkage_triangle", start="rs200", span=5).data[0].z.shape == (5, 5)


def test_men_are_left_out_of_hardy_weinberg_and_count_once_in_linkage():
    files = [fault_data("haplotypes", f"x_males.{suffix}") for suffix in ("ped", "map")]
    result = strandline.haplotype_linkage(files)
    assert list(result.hardy_weinberg.people) == [100] * 3
    assert result.hardy_weinberg.p.min() > 0.3
    both = result.allele_linkage.query("locus_a == 'rs1' and locus_b == 'rs2' and allele_a == allele_b == 'G'")
    assert 300 * both.frequency.item() == pytest.approx(55, abs=0.01)
    assert list(result.linkage.people) == [200] * 3


def test_ambiguous_heterozygotes_are_no_departure():
    result = strandline.haplotype_linkage(fault_data("haplotypes", "hwe_ambiguous_heterozygotes.tsv"), permutations=0)
    assert (result.hardy_weinberg.people[0], result.hardy_weinberg.p[0] > 0.3) == (2000, True)
    assert "not-hardy-weinberg" not in codes(result)


@pytest.mark.parametrize("homozygotes", [3, 40])
def test_the_inbreeding_test_is_the_ratio_that_a_general_optimiser_finds(homozygotes):
    typings = {
        "a+a": homozygotes,
        "b+b": homozygotes,
        "c+c": 5,
        "a+b": 40,
        "a+c": 20,
        "b+c": 12,
        "a+b/c": 9,
        "a+a|b+c": 7,
    }
    written = ["".join(f"G*0{'abc'.index(sign) + 1}" if sign in "abc" else sign for sign in text) for text in typings]
    (row,) = strandline.haplotype_linkage(
        pd.DataFrame({"GL": written, "count": typings.values()})
    ).hardy_weinberg.itertuples()

    def deviance(values):
        p = special.softmax([0, *values[:2]])
        table = np.outer(p, p) * np.where(np.eye(3), np.exp(values[2:].sum()), 1)
        (aa, ab, ac), (_, bb, bc), (_, _, cc) = table / table.sum() * (2 - np.eye(3))
        return -2 * np.log([aa, bb, cc, ab, ac, bc, ab + ac, aa + bc]) @ list(typings.values())

    expected = optimize.minimize(deviance, np.zeros(2)).fun - optimize.minimize(deviance, np.zeros(3)).fun
    assert (row.chi_square, row.df) == (pytest.approx(expected, abs=1e-4), 1)
    assert (row.observed_heterozygosity < row.expected_heterozygosity) == (homozygotes == 40)
