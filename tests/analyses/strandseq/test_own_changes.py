"""A cell's true gains and losses do not make it a poor library."""

import numpy as np
import pytest

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, by_hand, counts_of, genome, passing, table_of

pytestmark = pytest.mark.xdist_group("strandseq")


def test_a_cell_with_many_gains_is_not_taken_for_an_uneven_one():
    gained = [f"chr{number}" for number in range(1, 9)]
    variants = [Variant(chrom, 0, 40 * MB, "gain_h1", [0]) for chrom in gained]
    result = strandline.strandseq(counts_of(Experiment(genome(24, 40), 12, variants, bin_size=400_000)))
    assert result.cells.imbalance[0] < 0.045
    assert result.arm_copies.query("call != 'normal'")[["cell", "chrom", "copies"]].to_numpy().tolist() == [
        ["cell01", chrom, 3] for chrom in gained
    ]


def test_a_triploid_cell_with_many_gains_is_not_wavy():
    random, bins = np.random.default_rng(0), Experiment(genome(20, 40), 1, bin_size=400_000).bins
    watson = random.binomial(3, 0.5, (24, 20))
    copies = np.array([watson, 3 - watson])
    copies[random.integers(2, size=8), 0, np.arange(8)] += 1
    waves = random.lognormal(0, 0.05, (24, len(bins) // 10)).repeat(10, axis=1)
    w, c = random.poisson(waves * (40 * copies[:, :, bins.chromosome] + 0.8))
    result = strandline.strandseq(table_of(bins, w, c))
    assert not result.cells.wavy.any()
    assert result.cells.tau[0] < 1.3 * result.cells.tau.median()
    changed = result.arm_copies.query("call in ['gain', 'loss']")[["cell", "chrom", "copies"]]
    assert changed.to_numpy().tolist() == [["cell0", f"chr{number}", 4] for number in range(1, 9)]


def test_the_carriers_of_an_amplicon_are_not_wavy_and_make_a_subclone():
    result = strandline.strandseq(by_hand([(cell, 20 * MB, 22 * MB, 19, 1) for cell in (0, 1, 4, 5, 8)], cells=24))
    assert not result.cells.wavy.any()
    assert list(result.subclones.cells) == [19, 5]


def test_a_clone_with_many_deletions_is_not_wavy():
    variants = [Variant(f"chr{number}", 21 * MB, 25 * MB, "del_hom", range(6)) for number in range(1, 7)]
    result = strandline.strandseq(counts_of(Experiment(genome(10, 60), 24, variants, drift=REAL_DRIFT)))
    assert not result.cells.wavy.any()
    assert (len(passing(result)), list(result.subclones.cells)) == (6, [18, 6])


def test_short_variants_add_nothing_to_the_drift_of_long_windows():
    variants = [Variant(f"chr{number}", 8 * MB, 14 * MB, "del_h1", range(4)) for number in range(1, 6)]
    cells = strandline.strandseq(counts_of(Experiment(genome(8, 25), 24, variants))).cells
    assert cells.tau_broad[:4].max() < 0.05


def test_gains_of_whole_regions_are_no_damage():
    random, bins = np.random.default_rng(0), Experiment(genome(8, 60), 1, bin_size=200_000).bins
    region = 2 * bins.chromosome + (bins.start >= 30 * MB)
    # Each chromosome has four copies of its first half, and three of its second.
    templates = random.integers(2, size=(4, 40, 8))[:, :, bins.chromosome]
    present = np.array([[1], [1], [1], [0]]) | (region % 2 == 0)
    copies = np.array([(strand * present[:, None]).sum(axis=0) for strand in (templates, 1 - templates)])
    copies[0, 0] += np.isin(region, (1, 3, 5, 7, 9))
    w, c = random.poisson(40 * copies + 0.8)
    result = strandline.strandseq(table_of(bins, w, c))
    assert not result.cells.damaged.any()
    assert list(passing(result).copy_number) == [4] * 5


@pytest.mark.parametrize("seed", range(3))
def test_waves_that_many_cells_share_are_not_taken_for_their_own_changes(seed):
    steep = dict.fromkeys(range(7), 0.08)
    experiment = Experiment(genome(8, 80), 24, bin_size=200_000, drift=REAL_DRIFT, gc_slopes=steep, seed=seed)
    result = strandline.strandseq(counts_of(experiment))
    assert list(result.cells.wavy) == [True] * 7 + [False] * 17
    assert passing(result).empty


@pytest.mark.parametrize("drift", [0.1, 0.2, 0.3])
def test_drift_as_large_as_a_change_of_copies_is_measured(drift):
    result = strandline.strandseq(counts_of(Experiment(genome(8, 80), 24, bin_size=200_000, drift=(drift, 0.05))))
    assert result.cells.tau.median() == pytest.approx(np.hypot(drift, 0.05), rel=0.2)


def test_waves_of_a_whole_batch_are_filtered_and_a_duplication_that_the_strands_show_is_not():
    duplication = Variant("chr1", 20 * MB, 30 * MB, "dup_h1", range(16, 24))
    steep = dict.fromkeys(range(16), 0.06)
    experiment = Experiment(
        genome(8, 80), 24, [duplication], bin_size=200_000, drift=REAL_DRIFT, gc_slopes=steep, seed=1
    )
    events = passing(strandline.strandseq(counts_of(experiment)))
    assert events[["chrom", "status"]].to_numpy().tolist() == [["chr1", "dup_het"]]


def test_given_intervals_do_not_pass_on_waves(tmp_path):
    tiles = [f"chr{number}\t{at * MB}\t{(at + 4) * MB}\n" for number in range(1, 9) for at in range(0, 76, 4)]
    (tmp_path / "tiles.bed").write_text("".join(tiles))
    steep = dict.fromkeys(range(12), 0.06)
    experiment = Experiment(genome(8, 80), 24, bin_size=200_000, drift=REAL_DRIFT, gc_slopes=steep, seed=1)
    tests = strandline.strandseq(counts_of(experiment), intervals=tmp_path / "tiles.bed").interval_tests
    assert set(tests["filter"]) == {"NotSignificant", "DepthOnly"}


@pytest.mark.parametrize("seed", range(3))
def test_a_clone_with_forty_gains_and_losses_is_one_clone_of_good_libraries(seed):
    random = np.random.default_rng(seed)
    places = [(chrom, start * MB) for start in (5, 33) for chrom in list(GRCH38)[:20]]
    variants = [
        Variant(
            chrom,
            start,
            start + int(random.uniform(2, 22) * MB),
            random.choice(["del_h1", "dup_h1", "dup_hom"]),
            range(8),
        )
        for chrom, start in places
    ]
    experiment = Experiment(GRCH38, 24, variants, bin_size=400_000, drift=REAL_DRIFT, seed=seed)
    result = strandline.strandseq(counts_of(experiment))
    assert not result.cells.wavy.any()
    assert list(result.subclones.cells) == [16, 8]
    assert len(passing(result)) >= 38
