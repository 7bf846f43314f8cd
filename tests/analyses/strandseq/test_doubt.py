"""What a cell's reads do not show is not stated."""

import numpy as np
import pysam
import pytest

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, by_hand, counts_of, event_at, genome, passing
from tests.analyses.strandseq.real_cells import write_uneven

pytestmark = pytest.mark.xdist_group("strandseq")


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """Eight cells whose homologues have gamma-distributed depths, with b = 1 / √(2 × 16)."""
    depths = np.random.default_rng(1).gamma(16, size=(8, 2, 30))
    experiment = Experiment(genome(30, 40), 24, bin_size=400_000, exchanges_per_mb=0)
    path = tmp_path_factory.mktemp("uneven") / "cells.tsv"
    return strandline.strandseq(write_uneven(path, experiment, depths / depths.max(), np.random.default_rng(0)))


def test_uneven_homologues_are_measured_and_make_no_call(uneven):
    cells = uneven.cells.set_index("cell").loc[[f"cell{at}" for at in range(24)]]
    assert np.sqrt((cells.imbalance[:8] ** 2).mean()) == pytest.approx(32**-0.5, rel=0.25)
    assert cells.imbalance[8:].max() < 0.045
    assert list(cells.wavy) == [True] * 8 + [False] * 16
    assert passing(uneven).empty


@pytest.mark.parametrize("seed", [3, 18])
def test_a_library_that_is_too_uneven_to_be_measured_is_not_taken_for_even(tmp_path, seed):
    random = np.random.default_rng(seed)
    depths, experiment = (
        random.gamma(4, size=(6, 2, 23)),
        Experiment(GRCH38, 16, bin_size=500_000, drift=REAL_DRIFT, seed=seed),
    )
    kept = depths / depths.max(axis=(1, 2), keepdims=True)
    result = strandline.strandseq(write_uneven(tmp_path / "cells.tsv", experiment, kept, random))
    unmeasured = result.cells.cell[result.cells["pass"] & result.cells.imbalance.isna()]
    assert len(unmeasured)
    assert not result.sv_calls.query("filter == 'PASS'").cell.isin(unmeasured).any()


def test_arms_that_uneven_cells_cannot_show_are_undecided_in_the_table_and_the_figure(uneven):
    arms = uneven.arm_copies
    undecided = arms[arms.call == "undecided"]
    assert set(undecided.cell) == {f"cell{at}" for at in range(8)}
    assert undecided.index.equals(arms.index[arms.copies.isna()])
    assert set(arms.call) == {"normal", "undecided"}
    for colouring in ("copies", "change"):
        figure = uneven.figure("arm_copies", colouring=colouring)
        key = [trace.name for trace in figure.data if trace.showlegend]
        drawn, hover = figure.data[0].z == key.index("Undecided"), np.array(figure.data[0].hovertext)
        assert drawn.sum() == len(undecided)
        assert (np.char.endswith(hover, ": undecided") == drawn).all()


def test_an_arm_whose_change_is_filtered_is_not_called_normal():
    variants = [Variant("chr2", 0, 40 * MB, "del_h1", [2, 3])]
    counts = counts_of(Experiment(genome(10, 40), 20, variants))
    wave = np.where(counts.cell.isin(["cell03", "cell04"]), 1 + 0.3 * np.sin(counts.start / 1e6), 1)
    result = strandline.strandseq(counts.assign(c=(counts.c * wave).round(), w=(counts.w * wave).round()))
    assert event_at(result, "chr2", 0, 40 * MB)["filter"] == "DepthOnly"
    arms = result.arm_copies.query("chrom == 'chr2' and call != 'normal'")
    assert arms[["cell", "call"]].to_numpy().tolist() == [["cell03", "undecided"], ["cell04", "undecided"]]


def test_an_inversion_where_few_reads_map_keeps_its_carriers():
    experiment = Experiment(genome(6, 60), 12, [Variant("chr1", 20 * MB, 23 * MB, "inv_hom", range(12))])
    counts = counts_of(experiment)
    kept = np.where((counts.chrom == "chr1") & counts.start.between(20 * MB, 23 * MB - 1), 0.55, 1)
    w, c = np.random.default_rng(0).binomial([counts.w, counts.c], kept)
    result = strandline.strandseq(counts.assign(w=w, c=c))
    inversion = event_at(result, "chr1", 20 * MB, 23 * MB)
    assert (inversion.status, inversion.carriers) == ("inv_hom", 12)


def test_the_vcf_gives_no_genotype_where_another_variant_hides_one(tmp_path):
    inverted = Variant("chr1", 20 * MB, 22 * MB, "inv_h1", range(12))
    variants = [inverted, Variant("chr1", 0, 60 * MB, "gain_h2", [0])]
    result = strandline.strandseq(counts_of(Experiment(genome(6, 60), 12, variants)))
    with pysam.VariantFile(str(result.export("events.vcf", tmp_path / "events.vcf"))) as vcf:
        inversion = next(record for record in vcf if record.info["SVTYPE"] == "INV")
        genotypes = [(call["GT"], call["CN"], call["PCAR"]) for call in inversion.samples.values()]
    assert genotypes == [((None, None), None, None), *[((0, 1), 2, 1)] * 11]


def test_the_vcf_gives_no_normal_copies_to_the_carriers_of_either_of_two_events_at_one_place(tmp_path):
    variants = [Variant("chr1", 10 * MB, 20 * MB, *each) for each in (("del_h1", range(5)), ("dup_h1", range(5, 8)))]
    result = strandline.strandseq(counts_of(Experiment(genome(6, 60), 12, variants)))
    with pysam.VariantFile(str(result.export("events.vcf", tmp_path / "events.vcf"))) as vcf:
        copies = {record.info["SVTYPE"]: [call["CN"] for call in record.samples.values()] for record in vcf}
    assert copies == {"DEL": [1] * 5 + [None] * 3 + [2] * 4, "DUP": [None] * 5 + [3] * 3 + [2] * 4}


@pytest.mark.parametrize("seed", range(4))
def test_a_deletion_that_keeps_a_quarter_of_its_reads_on_both_strands_is_found(seed):
    counts = counts_of(Experiment(genome(8, 60), 16, drift=REAL_DRIFT, seed=seed))
    cells = {"cell01", "cell02", "cell03", "cell04"}
    lost = counts.cell.isin(cells) & (counts.chrom == "chr1") & counts.start.between(10 * MB, 15 * MB - 1)
    w, c = np.where(lost, np.random.default_rng(seed).binomial([counts.w + counts.c] * 2, 0.14), [counts.w, counts.c])
    result = strandline.strandseq(counts.assign(w=w, c=c))
    # Half a copy is no status, so some of the cells may stay unclear.
    assert set() < set(result.sv_calls.query("chrom == 'chr1' and sv_call_name.str.startswith('del')").cell) <= cells


def test_an_arm_that_is_mostly_inverted_has_its_normal_copies():
    lengths = {name: GRCH38[name] for name in ("chr16", "chr17", "chr18", "chr20")}
    inverted = Variant("chr18", 2 * MB, 14 * MB, "inv_hom", range(12))
    result = strandline.strandseq(counts_of(Experiment(lengths, 12, [inverted], bin_size=200_000)))
    assert event_at(result, "chr18", 2 * MB, 14 * MB).carriers == 12
    assert set(result.arm_copies.call) == {"normal"}


def test_overlapping_losses_of_one_cell_are_not_added_up():
    shared = [(cell, 5 * MB, 23 * MB, 1, 0) for cell in (1, 2, 4)]
    later = [(cell, 16 * MB, 33 * MB, 1, 0) for cell in (5, 6, 8)]
    result = strandline.strandseq(by_hand([(0, 5 * MB, 33 * MB, 1, 0), *shared, *later]))
    own = result.sv_calls.query("cell == 'cell0'")
    assert (own.end - own.start).sum() > 30 * MB
    assert result.arm_copies.query("cell == 'cell0' and chrom == 'chr1'").copies.item() == 2


@pytest.mark.parametrize(("seed", "cell", "chrom"), [(0, 29, "chr16"), (2, 5, "chr13")])
def test_an_exchange_near_an_end_on_a_wave_of_depth_is_no_gain_in_a_triploid_cell(seed, cell, chrom):
    slopes = {at: 0.05 * (at / 60 - 0.5) for at in range(60)}
    experiment = Experiment(genome(20, 70), 60, gc_slopes=slopes, drift=REAL_DRIFT, ploidy=3, seed=seed)
    assert chrom in set(experiment.exchanges(experiment.cell(cell)).chrom)
    assert passing(strandline.strandseq(counts_of(experiment))).empty


def filters_on_chr1(changes):
    return strandline.strandseq(by_hand(changes, cells=24)).events.query("chrom == 'chr1'")["filter"].tolist()


def in_every_cell(end, of_state):
    """`of_state` has the Watson and Crick copies in the WC, WC, WW and CC cells of `by_hand`."""
    return [(cell, 20 * MB, end, *of_state[cell % 4]) for cell in range(24)]


@pytest.mark.parametrize(("inverted", "expected"), [(1 / 3, "PASS"), (0.29, "DepthOnly")])
def test_without_a_track_an_inverted_duplication_must_differ_from_an_inversion_on_a_biased_bin(inverted, expected):
    """One homologue inverted on half of a bin turns a quarter of the reads; an inverted duplication, a third."""
    turned = 3 * np.array([1 - inverted, inverted])
    changes = in_every_cell(20 * MB + 200_000, [turned, turned[::-1], turned, turned[::-1]])
    assert filters_on_chr1(changes) == [expected]


def test_without_a_track_one_cell_s_strands_do_not_vouch_for_a_gain_in_all():
    changes = in_every_cell(25 * MB, [(2, 2), (2, 2), (4, 0), (0, 4)])
    assert "PASS" not in filters_on_chr1([*changes, (0, 20 * MB, 25 * MB, 3.7, 0.3)])


@pytest.mark.parametrize("depth", [0.5, 2])
def test_without_a_track_a_germline_inversion_at_another_depth_is_no_change_of_copies(depth):
    changes = in_every_cell(22 * MB, depth * np.array([(2, 0), (0, 2), (1, 1), (1, 1)]))
    assert set(passing(strandline.strandseq(by_hand(changes, cells=24))).kind) <= {"inversion"}


def test_without_a_track_a_tandem_amplicon_in_every_cell_passes():
    assert filters_on_chr1(in_every_cell(23 * MB, [(21, 1), (1, 21), (22, 0), (0, 22)])) == ["PASS"]


def test_a_loss_at_an_end_is_no_exchange_in_a_wc_cell_and_no_inversion_on_a_given_interval(tmp_path):
    (tmp_path / "given.bed").write_text("chr1\t0\t600000\n")
    counts = by_hand([(0, 59.4 * MB, 60 * MB, 1.3, 0), (2, 0, 0.6 * MB, 1.3, 0)], drift=0.05)
    result = strandline.strandseq(counts, intervals=tmp_path / "given.bed")
    assert result.sv_calls.query("cell == 'cell0'").sv_call_name.tolist() == ["del_het"]
    assert result.interval_tests.status.tolist() == ["del_het"]
