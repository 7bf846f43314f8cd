"""Variants against simulated truth."""

import subprocess

import numpy as np
import pandas as pd
import pysam
import pytest

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Translocation, Variant
from tests.analyses.strandseq.helpers import MB, carriers, counts_of, event_at, genome, passing, states_of, table_file
from tests.support import codes, program

pytestmark = pytest.mark.xdist_group("strandseq")

SOME, OTHERS = range(14), range(20, 34)
PLANTED = {
    "del_h1": Variant("chr1", 0, 3 * MB, "del_h1", SOME),
    "del_hom": Variant("chr1", 20 * MB, 21 * MB, "del_hom", OTHERS),
    "dup_h2": Variant("chr2", 10 * MB, 14 * MB, "dup_h2", SOME),
    "dup_hom": Variant("chr2", 25 * MB, 28 * MB, "dup_hom", OTHERS),
    "inv_h2": Variant("chr3", 10 * MB, 12 * MB, "inv_h2", SOME),
    "inv_hom": Variant("chr3", 25 * MB, 27 * MB, "inv_hom", range(40)),
    "idup_h1": Variant("chr4", 5 * MB, 8 * MB, "idup_h1", OTHERS),
    "gain": Variant("chr4", 20 * MB, 40 * MB, "gain_h1", range(30), carried_by="chr8"),
    "trisomy": Variant("chr5", 0, 40 * MB, "gain_h2", [36]),
    "monosomy": Variant("chr6", 0, 40 * MB, "del_h1", [37]),
}
TETRASOMY = [Variant("chr7", 0, 40 * MB, "gain_h1", range(5))] * 2
EXPERIMENT = Experiment(genome(9, 40), 40, [*PLANTED.values(), *TETRASOMY], exchanges_per_mb=0, reads_per_mb=(200, 400))


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    return table_file(tmp_path_factory.mktemp("counts"), counts_of(EXPERIMENT))


@pytest.fixture(scope="module")
def unphased(counts):
    return strandline.strandseq(counts)


@pytest.fixture(scope="module")
def phased(counts):
    return strandline.strandseq(counts, states=states_of(EXPERIMENT))


def planted_in(result, name):
    variant = PLANTED[name]
    event = event_at(result, variant.chrom, variant.start, variant.end)
    assert carriers(result, event) == set(map(EXPERIMENT.name, variant.carriers))
    assert event["filter"] == "PASS"
    return event


@pytest.mark.parametrize("name", list(PLANTED)[:8])
def test_each_status_is_found_and_named_by_haplotype_only_with_phase(unphased, phased, name):
    assert planted_in(phased, name).status == name
    assert planted_in(unphased, name).status == (name.replace("_h1", "_het").replace("_h2", "_het"))


def test_whole_chromosomes_gained_and_lost(unphased):
    gained, lost, twice = (
        planted_in(unphased, "trisomy"),
        planted_in(unphased, "monosomy"),
        event_at(unphased, "chr7", 0, 40 * MB),
    )
    assert (gained.kind, gained.copy_number, gained.support) == ("chromosome gain", 3, "candidate")
    assert (lost.kind, lost.copy_number) == ("chromosome loss", 1)
    assert (twice.kind, twice.copy_number, twice.carriers) == ("chromosome gain", 4, 5)


def test_nothing_else_passes_and_no_haplotype_is_guessed(unphased):
    assert len(passing(unphased)) == len(PLANTED) + 1
    assert not unphased.sv_calls.sv_call_name.str.contains("_h[12]").any()
    assert not unphased.strand_states.phased.any()
    assert "CW" not in set(unphased.strand_states["class"])


def test_wc_cells_have_a_homozygous_inversion_imputed(unphased):
    calls = unphased.sv_calls
    assert (calls.imputed == ((calls.sv_call_name == "inv_hom") & (calls["class"] == "WC"))).all()
    assert calls.imputed.any()


def test_the_fit_recovers_the_simulators_values(unphased):
    assert unphased.cells.p.median() == pytest.approx(0.7, abs=0.02)
    assert unphased.cells.alpha.median() == pytest.approx(0.02, abs=0.004)


def test_an_extra_copy_is_traced_to_the_chromosome_that_carries_it(phased):
    found = strandline.strandseq_links(phased).translocations
    assert found[["chrom_a", "chrom_b", "cells", "agreements"]].to_numpy().tolist() == [["chr4", "chr8", 30, 30]]
    assert found.unit_b[0].endswith(".H2")


def test_vcf_has_each_cells_genotype_and_bcftools_reads_it(phased, tmp_path):
    path = phased.export("events.vcf", tmp_path / "events.vcf")
    converted = subprocess.run(
        [program("bcftools"), "view", "-Ob", "-o", tmp_path / "e.bcf", path], capture_output=True
    )
    assert (converted.returncode, converted.stderr) == (0, b"")
    records = {record.info["STATUS"]: record for record in pysam.VariantFile(str(path)) if record.chrom < "chr5"}
    assert (records["del_h1"].pos, records["del_h1"].stop, records["del_h1"].info["CIPOS"]) == (1, 3 * MB, (0, 99_999))
    assert (records["idup_h1"].pos, records["idup_h1"].alts) == (5 * MB, ("<DUP:INV>",))
    carrier, other = records["dup_h2"].samples["cell01"], records["dup_h2"].samples["cell40"]
    assert (carrier["GT"], carrier.phased, carrier["CN"], carrier["PCAR"]) == ((0, 1), True, 3, 1)
    assert (other["GT"], other["CN"]) == ((0, 0), 2)


def test_an_unphased_vcf_has_no_bars(unphased, tmp_path):
    assert "|" not in unphased.export("events.vcf", tmp_path / "events.vcf").read_text()


def test_exported_tables_can_be_read_back(phased, tmp_path):
    counts, states = (
        phased.export(name, tmp_path / name)
        for name in ("mosaicatcher_counts.txt.gz", "mosaicatcher_strand_states.txt")
    )
    pd.testing.assert_frame_equal(strandline.strandseq(counts, states=states).sv_calls, phased.sv_calls)


def test_an_earlier_result_stands_in_for_counts_and_states(phased):
    pd.testing.assert_frame_equal(strandline.strandseq(phased, states=phased).sv_calls, phased.sv_calls)


def test_given_intervals_are_tested(unphased):
    intervals = pd.DataFrame(
        [
            ("2", 10 * MB, 14 * MB, "dup"),
            ("chr9", MB, 3 * MB, "control"),
            ("chrUn", 0, 5, "lost"),
            ("1", 20_410_000, 20_420_000, ""),
        ],
        columns=["chrom", "start", "end", "name"],
    )
    result = strandline.strandseq(unphased, intervals=intervals)
    tests = result.interval_tests
    assert list(tests["filter"]) == ["PASS", "NotSignificant", "Untested", "PASS"]
    assert list(tests.name) == ["dup", "control", "lost", "1:20410000-20420000"]
    assert (tests.status[0], tests.carriers[0], tests.status[3]) == ("dup_het", 14, "del_hom")
    assert tests.q[0] < 1e-20
    assert np.isnan(tests.p[2])
    assert set(result.interval_calls.query("name == 'dup'").cell) == set(map(EXPERIMENT.name, SOME))
    assert "intervals-elsewhere" in codes(result)


def test_both_haplotypes_lost_in_different_cells_are_told_apart_or_left_open():
    variants = [Variant("chr1", 10 * MB, 14 * MB, "del_h1", SOME), Variant("chr1", 10 * MB, 14 * MB, "del_h2", OTHERS)]
    experiment = Experiment(genome(2, 40), 40, variants, exchanges_per_mb=0)
    calls = strandline.strandseq(counts_of(experiment), states=states_of(experiment)).sv_calls
    truth = calls.cell.map(experiment.truth().set_index("cell").status)
    assert len(calls) == 28
    assert list(calls.sv_call_name) == list(truth.where(calls["class"].isin(["WC", "CW"]), "del_het"))


def test_abutting_events_make_a_complex_region():
    variants = [Variant("chr1", 10 * MB, 13 * MB, "del_h1", SOME), Variant("chr1", 13 * MB, 17 * MB, "idup_h1", SOME)]
    regions = strandline.strandseq(
        counts_of(Experiment(genome(2, 40), 30, variants, exchanges_per_mb=0))
    ).complex_regions
    assert regions[["start", "end", "statuses"]].to_numpy().tolist() == [[10 * MB, 17 * MB, "del_het, idup_het"]]


def test_mapping_bias_never_passes_without_a_track_and_is_gone_with_one(tmp_path):
    experiment = Experiment(genome(3, 40), 60, bias=0.35)
    counts = counts_of(experiment)
    # Real bias is stronger in some cells than in others.
    region = (counts.chrom == "chr2") & counts.start.between(10 * MB, 12 * MB) & (counts.cell > "cell08")
    uneven = counts.assign(c=counts.c * (1 + region), w=counts.w * (1 + region))
    without = strandline.strandseq(table_file(tmp_path, uneven))
    assert event_at(without, "chr2", 10 * MB, 12 * MB, slack=500_000)["filter"] == "DepthOnly"
    assert passing(without).query("cell_fraction > 0.7").empty
    assert "no-track" in codes(without)
    assert passing(strandline.strandseq(table_file(tmp_path, counts), experiment.track())).empty


def test_a_track_lets_a_deletion_in_every_cell_be_seen():
    experiment = Experiment(genome(2, 30), 20, [Variant("chr1", 10 * MB, 12 * MB, "del_hom", range(20))])
    counts = counts_of(experiment)
    masked = strandline.strandseq(counts).masked
    assert masked[["start", "end", "reason"]].to_numpy().tolist() == [[10 * MB, 12 * MB, "low_depth"]]
    assert event_at(strandline.strandseq(counts, experiment.track()), "chr1", 10 * MB, 12 * MB).status == "del_hom"


def test_a_clonal_monosomy_and_trisomy_pass_on_their_strands():
    variants = [Variant("chr1", 0, 20 * MB, "del_h1", range(40)), Variant("chr2", 0, 20 * MB, "gain_h1", range(40))]
    result = strandline.strandseq(counts_of(Experiment(genome(9, 20), 40, variants, exchanges_per_mb=0)))
    assert passing(result)[["kind", "carriers"]].to_numpy().tolist() == [
        ["chromosome loss", 40],
        ["chromosome gain", 40],
    ]
    assert result.copy_number.groupby("chrom").copy_number.median().tolist()[:3] == [1, 3, 2]


def test_variants_on_a_males_x_are_hemizygous():
    variants = [Variant("chrX", 10 * MB, 13 * MB, "dup_h1", SOME), Variant("chrX", 20 * MB, 22 * MB, "del_h1", OTHERS)]
    experiment = Experiment(genome(3, 30) | {"chrX": 30 * MB}, 36, variants, haploid=["chrX"], exchanges_per_mb=0)
    result = strandline.strandseq(counts_of(experiment))
    assert passing(result)[["status", "copy_number", "carriers"]].to_numpy().tolist() == [
        ["dup_hemi", 2, 14],
        ["del_hemi", 0, 14],
    ]


def test_a_triploid_sample_gets_calls_against_each_regions_own_copies(tmp_path):
    variants = [Variant(f"chr{number}", 0, 30 * MB, "gain_h1", range(40)) for number in range(3, 10)]
    variants += [Variant(chrom, 10 * MB, 13 * MB, "del_h1", SOME) for chrom in ("chr1", "chr5")]
    result = strandline.strandseq(
        counts_of(Experiment(genome(9, 30), 40, variants, exchanges_per_mb=0)), sex_chromosomes="XX"
    )
    assert "sex-chromosomes-unused" in codes(result)
    assert (result.summary["ploidy"], "not-diploid" in codes(result), len(result.sce)) == (3, True, 0)
    assert set(result.strand_states.query("chrom == 'chr5'")["class"]) == {"WWW", "WWC", "WCC", "CCC"}
    assert passing(result)[["chrom", "status", "carriers", "normal_copies", "copy_number"]].to_numpy().tolist() == [
        ["chr1", "del_het", 14, 2, 1],
        ["chr5", "del_het", 14, 3, 2],
    ]
    assert "cosegregation" in result.tables
    last = list(pysam.VariantFile(str(result.export("events.vcf", tmp_path / "e.vcf"))))[-1]
    assert [last.samples[cell]["GT"] for cell in ("cell01", "cell40")] == [(0, 0, 1), (0, 0, 0)]
    again = strandline.strandseq(result, states=table_file(tmp_path, result.strand_states))
    pd.testing.assert_frame_equal(again.sv_calls, result.sv_calls)


def test_a_haploid_sample_still_gives_its_copy_number(tmp_path):
    lengths = genome(9, 20)
    result = strandline.strandseq(
        counts_of(Experiment(lengths, 20, haploid=list(lengths))), intervals=pd.DataFrame([["chr1", 0, MB]])
    )
    assert (result.summary["ploidy"], len(result.events), set(result.copy_number.copy_number)) == (1, 0, {1})
    result.save(tmp_path / "out", readable=True)
    assert strandline.strandseq_links(result).translocations.empty


def test_a_translocations_switches_are_not_exchanges():
    moved = [Translocation("chr1", 30 * MB, onto="chr2")]
    result = strandline.strandseq(counts_of(Experiment(genome(3, 40), 40, translocations=moved)))
    assert result.recurrent_switches[["chrom", "position"]].to_numpy().tolist() == [["chr1", 30 * MB]]
    assert result.sce.query("chrom == 'chr1' and 29.5e6 < position < 30.5e6").empty


def test_a_region_that_is_wc_in_every_cell_is_masked():
    counts = counts_of(Experiment(genome(3, 30), 30, exchanges_per_mb=0))
    repeat, random = (counts.chrom == "chr2") & (counts.start < 3 * MB), np.random.default_rng(1)
    total = (counts.c + counts.w)[repeat]
    counts.loc[repeat, "c"] = random.binomial(total, 0.5)
    counts.loc[repeat, "w"] = total - counts.c[repeat]
    result = strandline.strandseq(counts)
    assert list(result.masked.reason) == ["always_wc"]
    assert result.masked.end[0] == pytest.approx(3 * MB, abs=200_000)


def test_a_wavy_cell_is_flagged():
    counts = counts_of(Experiment(genome(4, 60), 20))
    wave = np.where(counts.cell == "cell03", 1 + 0.3 * np.sin(counts.start / 1e6), 1)
    result = strandline.strandseq(counts.assign(c=(counts.c * wave).round(), w=(counts.w * wave).round()))
    assert list(result.cells.cell[result.cells.wavy]) == ["cell03"]


def test_copies_of_a_cell_get_its_calls_and_add_no_evidence():
    counts = counts_of(Experiment(genome(2, 30), 12, [Variant("chr1", 10 * MB, 13 * MB, "del_h1", range(5))]))
    once = strandline.strandseq(counts)
    often = strandline.strandseq(pd.concat([counts.assign(cell=counts.cell + suffix) for suffix in ("", "b", "c")]))
    assert list(often.events.llr) == list(once.events.llr)
    assert list(often.events.carriers) == list(3 * once.events.carriers)
    assert often.cells.set_index("cell").copy_of["cell01c"] == "cell01"
    assert "copied-cells" in codes(often)


def test_samples_are_analysed_apart(tmp_path):
    first = counts_of(Experiment(genome(2, 30), 10, [Variant("chr1", 10 * MB, 13 * MB, "del_h1", range(5))]), "A")
    second = counts_of(Experiment(genome(2, 30), 10, seed=2), "B")
    failed = counts_of(Experiment(genome(2, 30), 2, failed={0: "thin", 1: "thin"}), "C")
    together, alone = strandline.strandseq(pd.concat([second, failed, first])), strandline.strandseq(first)
    pd.testing.assert_frame_equal(together.sv_calls.query("sample == 'A'"), alone.sv_calls)
    assert "sample-failed" in codes(together)
    assert "B:cell01" in together.export("events.vcf", tmp_path / "e.vcf").read_text()
    drawn = together.figure_numbers("karyogram", sample="B", cell="cell02")
    assert list(drawn.watson) == list(second.query("cell == 'cell02'").w)
    for name, declared in together.figures.items():
        if any(control.name == "sample" for control in declared.controls):
            together.figure(name, sample="C")


@pytest.fixture(scope="module")
def no_variants(tmp_path_factory):
    experiment = Experiment(GRCH38, 100, reads_per_mb=(100, 400), p=0.6, background=0.05)
    wide = experiment.bins.frame().join(
        pd.DataFrame(
            {
                f"{cell.name}:{strand}": cell.reads[:, at].sum(axis=0)
                for cell in experiment
                for at, strand in enumerate("cw")
            }
        )
    )
    # At 25 reads per bin, two bins make the 50 reads of an interval.
    intervals = experiment.bins.frame().iloc[::16].assign(end=lambda bins: bins.start + 200_000)
    return strandline.strandseq(table_file(tmp_path_factory.mktemp("null"), wide), intervals=intervals)


def test_a_hundred_normal_cells_give_at_most_one_passing_event(no_variants):
    assert len(passing(no_variants)) <= 1


def test_the_interval_test_is_conservative(no_variants):
    assert (no_variants.interval_tests.p.dropna() <= 0.05).mean() <= 0.05
    assert no_variants.interval_tests.p.count() > 1800


def test_arms_are_gained_and_lost_in_single_cells_and_a_part_of_one_keeps_its_own_ends():
    lengths = {name: GRCH38[name] for name in ("chr3", "chr5", "chr8", "chr12")}
    variants = [
        Variant("chr8", 45 * MB, lengths["chr8"], "gain_h1", [0]),
        Variant("chr3", 0, 92_200_000, "del_h2", [1]),
        Variant("chr5", 100 * MB, lengths["chr5"], "del_h1", [2]),
    ]
    result = strandline.strandseq(counts_of(Experiment(lengths, 12, variants, bin_size=200_000, drift=(0.05, 0.02))))
    assert list(passing(result).kind) == ["arm loss", "deletion", "arm gain"]
    event_at(result, "chr5", 100 * MB, lengths["chr5"], slack=MB)
    assert result.arm_copies.query("copies != 2")[["cell", "chrom", "arm", "copies"]].to_numpy().tolist() == [
        ["cell01", "chr8", "q", 3],
        ["cell02", "chr3", "p", 1],
        ["cell03", "chr5", "q", 1],
    ]
    assert result.figure("arm_copies", colouring="change").data[0].z.sum() == 2 * 12 * 8 - 1


def test_each_cells_gc_slope_is_recovered_and_the_steep_one_is_flagged():
    experiment = Experiment(genome(4, 60), 10, gc_slopes={0: 0.06, 1: -0.01})
    result = strandline.strandseq(counts_of(experiment), genome=experiment.bins.frame().assign(gc=experiment.gc))
    assert list(result.cells.gc_slope) == pytest.approx([0.06, -0.01, *[0] * 8], abs=0.004)
    assert (list(result.cells.cell[result.cells.gc_outlier]), len(passing(result))) == (["cell01"], 0)


def test_the_two_parts_of_the_drift_are_recovered():
    cells = strandline.strandseq(counts_of(Experiment(GRCH38, 16, bin_size=MB, drift=REAL_DRIFT))).cells
    assert (cells.tau.median(), cells.tau_broad.median()) == pytest.approx((0.11, REAL_DRIFT[1]), rel=0.2)


def test_simulated_doublets_and_damage_are_recognised():
    experiment = Experiment(genome(16, 60), 12, bin_size=200_000, failed={0: "doublet", 1: "damaged"})
    cells = strandline.strandseq(counts_of(experiment)).cells
    assert (list(cells.cell[~cells["pass"]]), list(cells.cell[cells.damaged.eq(True)])) == (["cell01"], ["cell02"])


def test_a_known_inversion_marks_no_subclone():
    counts = counts_of(
        Experiment(genome(2, 30), 24, [Variant("chr1", 10 * MB, 13 * MB, "inv_h1", range(10))], exchanges_per_mb=0)
    )
    assert strandline.strandseq(counts).subclones[["cells", "support"]].to_numpy().tolist()[1] == [10, 1]
    assert len(strandline.strandseq(counts, whitelist=pd.DataFrame([["chr1", 10 * MB, 13 * MB]])).subclones) == 1


def test_the_karyogram_frames_the_chosen_event(unphased):
    event = planted_in(unphased, "dup_h2")
    (frame,) = [
        trace for trace in unphased.figure("karyogram", event=event.event).data if "chosen" in (trace.name or "")
    ]
    assert (np.nanmin(frame.y), np.nanmax(frame.y)) == (10, 14)
