"""What a cell's reads do not show is not stated."""

from collections import Counter

import numpy as np
import pandas as pd
import pysam
import pytest

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, carriers, counts_of, event_at, genome, passing, second_hits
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


def test_an_arm_that_is_gained_by_one_copy_or_two_has_no_number():
    result = strandline.strandseq(by_hand([(2, 0, 60 * MB, 3.48, 0)]))
    arms = result.arm_copies.query("call != 'normal'")
    assert arms[["cell", "chrom", "call"]].to_numpy().tolist() == [["cell2", "chr1", "gain"]]
    assert arms.copies.isna().all()
    figure = result.figure("arm_copies")
    key = [trace.name for trace in figure.data if trace.showlegend]
    drawn = figure.data[0].z == key.index("Gained, number unclear")
    assert list(np.array(figure.data[0].hovertext)[drawn]) == ["cell2, chr1: gained, number unclear"]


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
    counts = pd.concat(bins.frame().assign(cell=f"cell{at}", w=w[at], c=c[at]) for at in range(24))
    result = strandline.strandseq(counts)
    assert not result.cells.wavy.any()
    assert result.cells.tau[0] < 1.3 * result.cells.tau.median()
    changed = result.arm_copies.query("call in ['gain', 'loss']")[["cell", "chrom", "copies"]]
    assert changed.to_numpy().tolist() == [["cell0", f"chr{number}", 4] for number in range(1, 9)]


def test_the_carriers_of_an_amplicon_are_not_wavy_and_make_a_subclone():
    result = strandline.strandseq(by_hand([(cell, 20 * MB, 22 * MB, 19, 1) for cell in (0, 1, 4, 5, 8)], cells=24))
    assert not result.cells.wavy.any()
    assert list(result.subclones.cells) == [19, 5]


def test_an_arm_whose_change_is_filtered_is_not_called_normal():
    variants = [Variant("chr2", 0, 40 * MB, "del_h1", [2, 3])]
    counts = counts_of(Experiment(genome(10, 40), 20, variants))
    wave = np.where(counts.cell.isin(["cell03", "cell04"]), 1 + 0.3 * np.sin(counts.start / 1e6), 1)
    result = strandline.strandseq(counts.assign(c=(counts.c * wave).round(), w=(counts.w * wave).round()))
    assert event_at(result, "chr2", 0, 40 * MB)["filter"] == "DepthOnly"
    arms = result.arm_copies.query("chrom == 'chr2' and call != 'normal'")
    assert arms[["cell", "call"]].to_numpy().tolist() == [["cell03", "undecided"], ["cell04", "undecided"]]


def by_hand(changes, cells=12, drift=0.0, ploidy=2):
    """Half of the cells have both strands on chr1. `changes` there are (cell, start, end, Watson and Crick copies)."""
    random, bins = np.random.default_rng(0), Experiment(genome(8, 60), 1, bin_size=200_000).bins
    watson = random.binomial(ploidy, 0.5, (cells, 8))
    watson[:, 0] = np.resize([ploidy - 1, 1, ploidy, 0], cells)
    copies = np.array([watson, ploidy - watson], dtype=float)[:, :, bins.chromosome]
    for cell, start, end, *strands in changes:
        copies[:, cell, (bins.chromosome == 0) & (bins.start >= start) & (bins.start < end)] = np.c_[strands]
    frame = bins.frame()
    depth = random.lognormal(0, drift, (cells, 8)) ** (np.arange(8) > 0)
    reads = random.poisson(depth[:, bins.chromosome] * (40 * copies + 0.8))
    return pd.concat(
        frame.assign(cell=f"cell{cell}", w=reads[0, cell], c=reads[1, cell]) for cell in range(cells)
    ).reset_index(drop=True)


def test_a_cell_with_a_loss_is_no_carrier_of_the_gain_that_others_have_there():
    place = 20 * MB, 28 * MB
    gains = [(cell, *place, 3, 1) for cell in (1, 4, 5, 8, 9)]
    result = strandline.strandseq(by_hand([(0, *place, 1, 0), *gains], drift=0.15))
    found = {
        event.copy_number: carriers(result, event) for event in result.events.query("chrom == 'chr1'").itertuples()
    }
    assert found == {1: {"cell0"}, 4: {f"cell{cell}" for cell, *_ in gains}}


@pytest.mark.parametrize("stem", ["del", "dup"])
def test_a_second_hit_in_a_clone_is_an_event_of_its_own(stem):
    hits = ((f"{stem}_h1", range(9)), (f"{stem}_hom", range(9, 13)))
    variants = [Variant("chr1", 20 * MB, 30 * MB, *hit) for hit in hits]
    result = strandline.strandseq(counts_of(Experiment(genome(8, 60), 24, variants)))
    assert result.sv_calls.groupby("sv_call_name").cell.agg(sorted).to_dict() == {
        f"{stem}_het": [f"cell{at:02}" for at in range(1, 10)],
        f"{stem}_hom": [f"cell{at}" for at in range(10, 14)],
    }


def test_a_carrier_is_given_its_own_copies_or_none(tmp_path):
    found = Counter()
    for seed in range(4):
        result = strandline.strandseq(counts_of(second_hits("dup", 1, 12, seed)))
        calls = result.sv_calls.query("chrom == 'chr1' and start < 20.5e6 < end")
        with pysam.VariantFile(str(result.export("events.vcf", tmp_path / f"{seed}.vcf"))) as vcf:
            written = {record.id: record.samples for record in vcf}
            for call in calls.itertuples():
                fields = written[call.event][call.cell]
                assert fields["CN"] == (None if np.isnan(call.copies) else call.copies)
                assert fields["GT"] == {None: (None, 1), 3: (0, 1), 4: (1, 1)}[fields["CN"]]
                found[4 if call.cell <= "cell03" else 3, fields["CN"]] += 1
    assert min(found[3, None], found[4, None], found[4, 4]) > 0
    assert found[3, 3] > 2 * found[3, None]
    assert found[3, 4] + found[4, 3] <= 0.1 * (found.total() - found[3, None] - found[4, None])


def test_each_carrier_has_its_own_number_of_four_homologues_inverted(tmp_path):
    inverted = {2: 1, 6: 1, 10: 1, 14: 1, 18: 2, 22: 3}
    counts = by_hand([(cell, 20 * MB, 23 * MB, 4 - n, n) for cell, n in inverted.items()], cells=24, ploidy=4)
    result = strandline.strandseq(counts)
    calls = result.sv_calls.set_index("cell")
    assert calls.dose.to_dict() == {f"cell{cell}": n for cell, n in inverted.items()}
    assert set(calls.copies) == {4}
    assert calls.llr_to_2nd.min() > 0
    with pysam.VariantFile(str(result.export("events.vcf", tmp_path / "events.vcf"))) as vcf:
        written = {record.id: record.samples for record in vcf}
        assert [sum(written[event][cell]["GT"]) for cell, event in calls.event.items()] == list(calls.dose)


@pytest.mark.parametrize("kept", [1, 2, 3])
def test_a_loss_from_four_copies_has_its_number(kept):
    counts = by_hand([(cell, 20 * MB, 30 * MB, kept, 0) for cell in range(0, 24, 6)], cells=24, ploidy=4)
    calls = strandline.strandseq(counts).sv_calls.query("chrom == 'chr1' and filter == 'PASS'")
    assert calls[["dose", "copies"]].to_numpy().tolist() == [[4 - kept, kept]] * 4


def test_each_carrier_of_an_amplification_has_its_own_copies():
    copies = {0: 8, 1: 12, 2: 20, 3: 30}
    result = strandline.strandseq(by_hand([(cell, 20 * MB, 24 * MB, n - 1, 1) for cell, n in copies.items()]))
    assert result.sv_calls.event.nunique() == 1
    assert list(result.sv_calls.copies) == pytest.approx(list(copies.values()), abs=1)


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
