"""Each carrier has its own copies."""

from collections import Counter

import numpy as np
import pysam
import pytest

import strandline
from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, by_hand, carriers, counts_of, genome, passing, second_hits

pytestmark = pytest.mark.xdist_group("strandseq")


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
    result = strandline.strandseq(counts, ploidy=4)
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
    calls = strandline.strandseq(counts, ploidy=4).sv_calls.query("chrom == 'chr1' and filter == 'PASS'")
    assert calls[["dose", "copies"]].to_numpy().tolist() == [[4 - kept, kept]] * 4


def test_each_carrier_of_an_amplification_has_its_own_copies():
    copies = {0: 8, 1: 12, 2: 20, 3: 30}
    result = strandline.strandseq(by_hand([(cell, 20 * MB, 24 * MB, n - 1, 1) for cell, n in copies.items()]))
    assert result.sv_calls.event.nunique() == 1
    assert list(result.sv_calls.copies) == pytest.approx(list(copies.values()), abs=1)


def test_an_arm_that_is_gained_by_one_copy_or_two_has_no_number():
    result = strandline.strandseq(by_hand([(2, 0, 60 * MB, 3.53, 0)]))
    arms = result.arm_copies.query("call != 'normal'")
    assert arms[["cell", "chrom", "call"]].to_numpy().tolist() == [["cell2", "chr1", "gain"]]
    assert arms.copies.isna().all()
    figure = result.figure("arm_copies")
    key = [trace.name for trace in figure.data if trace.showlegend]
    drawn = figure.data[0].z == key.index("Gained, number unclear")
    assert list(np.array(figure.data[0].hovertext)[drawn]) == ["cell2, chr1: gained, number unclear"]


@pytest.mark.parametrize("copies", [5, 12])
def test_a_chromosome_with_many_copies_has_their_number_in_every_table(copies):
    result = strandline.strandseq(by_hand([(0, 0, 60 * MB, copies - 1, 1)]))
    assert list(result.events.copy_number) == list(result.sv_calls.copies) == [copies]
    assert list(result.arm_copies.query("call != 'normal'").copies) == [copies]


def test_a_given_interval_with_two_more_copies_of_three_is_significant_and_has_them(tmp_path):
    (tmp_path / "given.bed").write_text("chr1\t20000000\t30000000\n")
    twice = [Variant("chr1", 20 * MB, 30 * MB, "dup_h1", range(8))] * 2
    counts = counts_of(Experiment(genome(8, 60), 24, twice, ploidy=3, reads_per_mb=(300, 500)))
    result = strandline.strandseq(counts, intervals=tmp_path / "given.bed")
    assert list(result.interval_tests["filter"]) == ["PASS"]
    assert list(result.interval_calls.copies) == [5] * 8


@pytest.mark.parametrize("seed", range(3))
def test_the_depth_of_cells_that_were_split_off_is_no_bias(seed):
    hits = (("dup_hom", range(8)), ("dup_h1", range(8, 20)))
    variants = [Variant("chr1", 20 * MB, 30 * MB, *hit) for hit in hits]
    result = strandline.strandseq(counts_of(Experiment(genome(8, 60), 24, variants, drift=REAL_DRIFT, seed=seed)))
    assert passing(result).query("chrom == 'chr1'").carriers.sum() >= 19


def test_an_inversion_with_an_exchange_inside_has_no_dose():
    """Cell 2 has both homologues inverted and an exchange at 26 Mb, or one inverted and an exchange at 20 Mb."""
    shared = [(cell, 20 * MB, 30 * MB, 2, 0) for cell in (0, 1, 4, 5, 8, 9, 12, 13, 16, 17, 20, 21)]
    calls = strandline.strandseq(
        by_hand([*shared, (2, 20 * MB, 26 * MB, 0, 2), (2, 26 * MB, 60 * MB, 1, 1)], 24)
    ).sv_calls
    assert list(calls.cell[calls.dose.isna()]) == ["cell2"]
    assert set(calls.dose.dropna()) == {1}


@pytest.mark.parametrize(("cells", "status"), [(1, "dup_het"), (4, "dup_hom")])
def test_a_depth_just_nearer_to_four_copies_is_one_more_copy_in_one_cell_and_two_in_a_clone(cells, status):
    counts = by_hand([(cell, 20 * MB, 25 * MB, 3.55, 0) for cell in (2, 6, 10, 14)[:cells]], cells=24)
    assert list(passing(strandline.strandseq(counts)).status) == [status]
