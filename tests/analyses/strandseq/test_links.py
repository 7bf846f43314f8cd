"""Translocations by co-segregation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import strandline
from strandline import InputError
from strandline.analyses.strandseq.model.cosegregation import link_table
from strandline.analyses.strandseq.model.units import Unit
from strandline.analyses.strandseq.simulate.cells import Experiment, Translocation
from tests.analyses.strandseq.helpers import MB, genome, states_of
from tests.support import codes

MOVED = [Translocation("chr1", 50 * MB, onto="chr2"), Translocation("chr3", 52 * MB, onto="chr4", inverted=True)]
STATES = states_of(Experiment(genome(6, 60), 120, translocations=MOVED, bin_size=MB))


def test_phased_states_give_the_haplotypes_and_the_orientation():
    result = strandline.strandseq_links(STATES)
    assert result.translocations[["unit_a", "unit_b", "agreements", "orientation"]].to_numpy().tolist() == [
        ["chr1q.H1", "chr2q.H2", 120, "same"],
        ["chr3q.H1", "chr4q.H2", 0, "inverted"],
    ]
    assert list(result.recurrent_switches.position) == [50 * MB, 52 * MB]
    group = result.units.set_index("unit").group
    assert group["chr1q.H1"] == group["chr2p.H2"] != group["chr3q.H1"]
    assert pd.isna(group["chr1q.H2"])


def test_a_pairs_numbers_are_the_measured_ones_and_not_the_spread_dots():
    numbers = strandline.strandseq_links(STATES).figure_numbers("pair", unit_a="chr1q.H1").set_index("cell")
    assert [name.partition(":")[0] for name in numbers] == ["chr1q.H1", "chr2q.H2"]
    assert set(numbers.iloc[:, 0]) == {0, 1}
    assert numbers.iloc[:, 0].equals(numbers.iloc[:, 1])


def test_unphased_states_give_half_the_correlation():
    found = strandline.strandseq_links(STATES.replace({"class": {"CW": "WC"}})).translocations.sort_values("unit_a")
    assert list(found.unit_a) == ["chr1q", "chr3q"]
    assert list(found.r) == pytest.approx([0.5, -0.5], abs=0.15)
    pd.testing.assert_frame_equal(
        strandline.strandseq_links(STATES, ignore_phase=True).translocations.sort_values("unit_a"), found
    )


def test_majority_states_miss_a_short_end_but_a_region_finds_it():
    assert strandline.strandseq_links(STATES, units=["majority"]).translocations.empty
    regions = pd.DataFrame([["1", 52 * MB, 58 * MB, "tip"]])
    assert list(strandline.strandseq_links(STATES, regions=regions, units=["majority"]).translocations.unit_a) == [
        "tip.H1"
    ]


def test_statistics_equal_scipys_with_missing_cells():
    random = np.random.default_rng(5)
    strands = [1, 1, 1, 1, 2, 2]
    values = np.array([random.binomial(count, 0.5, 40) / count for count in strands])
    values[1, :30] = values[0, :30]
    values[random.random(values.shape) < 0.15] = np.nan
    units = [
        Unit(str(at), str(at), "end", count, row) for at, (count, row) in enumerate(zip(strands, values, strict=True))
    ]
    links, _ = link_table(units, "s", max_q=0.01, seed=1)
    assert len(links) == 15
    for link in links.itertuples():
        a, b = pd.DataFrame(values[[int(link.unit_a), int(link.unit_b)]].T).dropna().to_numpy().T
        assert (link.cells, link.r) == pytest.approx((len(a), stats.pearsonr(a, b).statistic))
        if int(link.unit_b) < 4:
            assert link.p == pytest.approx(stats.binomtest(int((a == b).sum()), len(a)).pvalue)
            assert link.fisher_p == pytest.approx(stats.fisher_exact(pd.crosstab(a, b)).pvalue)
        else:
            assert link.p == pytest.approx(stats.pearsonr(a, b).pvalue)
    assert list(links.q) == pytest.approx(stats.false_discovery_control(links.p))


@pytest.mark.parametrize("cells", [3, 6, 60])
@pytest.mark.parametrize("ignore_phase", [False, True])
def test_no_link_is_found_in_normal_cells(cells, ignore_phase):
    states = states_of(Experiment(genome(20, 60), cells, bin_size=MB))
    result = strandline.strandseq_links(states, ignore_phase=ignore_phase)
    assert result.translocations.empty
    assert ("few-cells" in codes(result)) == (cells < 20)
    for name in result.figures:
        result.figure(name)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"units": ["blocks"]}, "blocks-need-counts"),
        ({"extra_copies": pd.DataFrame({"cell": ["nobody"], "x": ["W"]})}, "extra-copies-mismatch"),
        ({"regions": pd.DataFrame([["chr1", 0, 5, "chr2"]])}, "repeated-unit"),
        ({"regions": pd.DataFrame([["chr1", at, at + 1] for at in range(1000)])}, "too-many-units"),
    ],
)
def test_what_cannot_be_compared(arguments, code):
    with pytest.raises(InputError, match=code):
        strandline.strandseq_links(STATES, **arguments)
