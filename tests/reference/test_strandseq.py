"""Strand-seq on public cells, beside MosaiCatcher, TranslocatoR and PloidyAssignR."""

import numpy as np
import pandas as pd
import pytest

import strandline
from tests.analyses.strandseq.helpers import MB, event_at, passing
from tests.oracles.strandseq_scoring import TRUE_CLASSES, near, score_calls, switch_positions
from tests.support import codes, real_data

pytestmark = pytest.mark.xdist_group("strandseq-reference")


def table(*parts, **options):
    return pd.read_csv(real_data("strandseq", *parts), sep="\t", **options)


def track():
    return real_data("strandseq", "tracks", "HGSVC.100000.txt.gz")


@pytest.fixture(scope="module")
def bm510():
    return strandline.strandseq(real_data("strandseq", "bm510_chr17", "bam"), track())


def test_counts_equal_mosaicatchers(bm510):
    columns = ["chrom", "start", "end", "sample", "cell", "c", "w"]
    theirs = table("bm510_chr17", "counts_100kb.txt.gz").sort_values(["cell", "start"])
    assert bm510.counts[columns].to_numpy().tolist() == theirs[columns].to_numpy().tolist()
    assert (len(bm510.counts), bm510.counts.c.sum(), bm510.counts.w.sum()) == (9163, 72_373, 75_100)


def test_fit(bm510):
    fit = bm510.cells[["m", "p", "alpha"]].median()
    assert (fit.m, fit.p) == pytest.approx((16.0, 0.71), rel=0.1)
    assert fit.alpha == pytest.approx(0.018, abs=0.005)


def test_states_are_the_published_ones(bm510):
    published = table("bm510_states", "strand_states.txt.gz").query("chrom == 'chr17' and cell in @bm510.cells.cell")
    published = published.sort_values(["cell", "start"])
    assert list(bm510.strand_states["class"]) == list(published["class"].replace("CW", "WC"))
    # The published exchange of the first cell is at the end of an inversion, 16.8 to 18.5 Mb, that the others show too.
    starts = list(published.start)
    assert (starts[1], event_at(bm510, "chr17", 16.8e6, 18.5e6).carriers) == (18_500_000, 8)
    assert list(bm510.strand_states.start) == pytest.approx([0, 15_600_000, *starts[2:]], abs=200_000)
    assert list(bm510.recurrent_switches.cells) == [7]
    assert list(bm510.sce.cell) == ["BM510x04_PE20302"]


def test_events(bm510):
    inversion, deletion = event_at(bm510, "chr17", 45.7e6, 46e6), event_at(bm510, "chr17", 63.2e6, 63.4e6)
    assert (inversion.status, inversion.carriers, inversion["filter"]) == ("inv_het", 11, "PASS")
    assert (deletion.status, deletion.carriers) == ("del_het", 11)
    assert bm510.summary["subclones"] == 1
    assert set(bm510.copy_number.query("end < 21e6").copy_number) == {2}
    pieces = bm510.events.query("end < 21e6")
    assert set(pieces.status) == {"inv_het"}
    assert (pieces.start.min(), pieces.end.max()) == pytest.approx((7.7e6, 19.6e6), abs=200_000)


def test_mosaicatchers_normalised_table_is_recognised():
    result = strandline.strandseq(real_data("strandseq", "bm510_chr17", "counts_100kb.normalised.txt.gz"), track())
    assert "already-normalised" in codes(result)
    assert event_at(result, "chr17", 45.7e6, 46e6).status == "inv_het"
    theirs = table("bm510_chr17", "counts_100kb.normalised.txt.gz", keep_default_na=False)
    assert set(theirs.start[theirs["class"] == "None"]) <= set(result.table("bins").query("masked").start)


def test_the_other_track_is_refused_and_the_whitelist_opens_the_whole_inversion():
    counts = real_data("strandseq", "bm510_chr17", "counts_100kb.txt.gz")
    with pytest.raises(strandline.InputError, match="track-mismatch"):
        strandline.strandseq(counts, real_data("strandseq", "tracks", "HGSVC.200000.txt.gz"))
    result = strandline.strandseq(
        counts, track(), whitelist=real_data("strandseq", "tracks", "inversion-whitelist.tsv")
    )
    assert result.events.query("status == 'inv_het' and 45e6 < start < 46e6").num_bins.max() > 3


def test_real_reads_are_phased_as_published_from_a_clean_list_and_from_a_noisy_one():
    folder, phased = real_data("strandseq", "more", "bm510_chr17_bases"), {}
    published = table("bm510_states", "strand_states.txt.gz").query("chrom == 'chr17'")
    for kind in ("strict", "loose"):
        result = strandline.strandseq(sorted(folder.glob("*.bam")), track(), variants=folder / f"het_sites_{kind}.vcf")
        pairs = result.strand_states.query("phased").merge(published, on="cell")
        pairs = pairs[((pairs.start_x + pairs.end_x) // 2).between(pairs.start_y, pairs.end_y)]
        # Which haplotype is the first is arbitrary.
        assert (len(pairs) >= 10, (pairs.class_x == pairs.class_y).nunique()) == (True, 1)
        phased[kind] = set(result.table("snvs").query("phased").position)
    assert len(phased["strict"]) >= 63
    assert phased["strict"] <= phased["loose"]


def test_breakpointrs_cells():
    none, two = (
        strandline.strandseq(real_data("strandseq", "more", "breakpointr", f"{name}.chr8.bam"))
        for name in ("nobreaks", "withbreaks")
    )
    assert (list(none.strand_states["class"]), len(none.sce)) == (["WC"], 0)
    inversion = two.events.query("status == 'inv_hom'").nlargest(1, "llr").iloc[0]
    ends = two.inversion_ends[two.inversion_ends.event == inversion.event]
    # The 8p23.1 inversion lies between two blocks of repeats, at 7.0 to 8.2 Mb and 12.0 to 12.6 Mb.
    assert list(ends.position) == pytest.approx([7.6 * MB, 12.3 * MB], abs=0.6 * MB)


def test_the_17q21_inversion_is_found_and_genotyped_without_being_given():
    genotypes = strandline.strandseq_inversions(real_data("strandseq", "bm510_chr17", "bam")).genotypes
    (found,) = genotypes.query("start < 45.7e6 and end > 46.2e6").itertuples()
    assert (found.genotype, found.confident) == ("0/1", True)
    assert (found.start, found.end) == pytest.approx((45.6e6, 46.4e6), abs=200_000)


def test_genotypes_beside_invertypers():
    files = sorted(real_data("strandseq", "more", "invertyper").glob("*.public.txt.gz"))
    trios = pd.DataFrame(
        {"child": ["HG00514", "NA19240"], "father": ["HG00512", "NA19239"], "mother": ["HG00513", "NA19238"]}
    )
    result = strandline.strandseq_inversions(files, pedigree=trios)
    theirs = pd.concat(
        pd.read_csv(file, sep="\t", dtype={"genotype": str}).assign(sample=file.name[:7]) for file in files
    )
    theirs = theirs.rename(columns={"chr": "chrom"}).query("probability >= 0.95 and genotype not in ('0|0', '0')")
    both = theirs.merge(result.genotypes, on=["sample", "chrom", "start", "end"])
    autosomal, same = ~both.chrom.isin(["chrX", "chrY"]), both.genotype_x == both.genotype_y
    assert autosomal.sum() == 554
    # The rest fit no genotype: a repeat skews one of their composites.
    assert (same | (both.genotype_y == "./.")).all()
    assert same[autosomal].mean() >= 0.95
    assert result.inheritance.errors.sum() <= 0.001 * result.inheritance.compared.sum()


def links(**parameters):
    files = (
        real_data("strandseq", "bm510_states", name) for name in ("strand_states.txt.gz", "chr10_extra_copy_strand.txt")
    )
    return strandline.strandseq_links(*files, **parameters)


def test_translocations_in_phased_states():
    result = links()
    pairs = result.links.set_index(["unit_a", "unit_b"])
    published = pairs.loc["chr10tr", "chrX.H2"]
    assert (published.agreements, published.cells) == (139, 145)
    assert (published.fisher_p, published.p) == pytest.approx((1.0603e-33, 5.444e-34), rel=1e-3, abs=0)
    assert pairs.loc["chr10tr", "chrXq.H2"].agreements == 144
    assert list(pairs.loc["chr15q.H2", "chr17q.H2"][["agreements", "orientation"]]) == [7, "inverted"]
    for chrom, megabase, cells in [("chr17", 7.7, 80), ("chr15", 88.3, 75), ("chr10", 60.8, 41), ("chr22", 37.9, 40)]:
        sites = result.recurrent_switches
        found = sites.cells[(sites.chrom == chrom) & ((sites.position - megabase * MB).abs() < 300_000)]
        assert list(found) == pytest.approx([cells], abs=3)


def test_every_fisher_p_equals_translocators():
    theirs = pd.read_csv(real_data("strandseq", "bm510_states", "translocator_pvalues.txt.gz"), sep=" ")
    both = pd.concat(
        [
            links(units=["majority"]).links.merge(theirs, left_on=["unit_a", "unit_b"], right_on=on)
            for on in (["segA", "segB"], ["segB", "segA"])
        ]
    )
    assert len(both) == 1058
    assert list(both.agreements) == list(both.x)
    assert list(both.fisher_p) == pytest.approx(list(both.p_y), rel=1e-6, abs=0)


def test_translocations_with_phase_ignored():
    r = links(ignore_phase=True).links.set_index(["unit_a", "unit_b"]).r
    assert (r["chr10tr", "chrXq"], r["chr15q", "chr17q"]) == pytest.approx((0.721, -0.506), abs=0.002)


@pytest.fixture(scope="module")
def k562():
    return strandline.strandseq(real_data("strandseq", "k562", "counts_100kb.wide.tsv.gz"), track())


def test_k562_copy_number_agrees_with_ploidyassignr(k562):
    both = k562.copy_number.merge(table("k562", "ploidyassignr_consensus.tsv.gz"), on=["chrom", "start"])
    assert len(both) > 2750
    assert (both.copy_number == both.cons_ploidy).mean() >= 0.94
    assert both.copy_number.mean() == pytest.approx(3.05, abs=0.05)
    assert "not-diploid" in codes(k562)
    assert "chrY" not in set(k562.copy_number.chrom)


def test_most_k562_cells_have_the_published_copies_and_none_is_dropped(k562):
    states = k562.strand_states.assign(copies=lambda rows: rows["class"].str.len())
    windows = table("k562", "ploidyassignr_consensus.tsv.gz").merge(k562.copy_number[["chrom", "start"]])
    pairs = windows.assign(middle=windows.start + 500_000).merge(states, on="chrom", suffixes=("_window", ""))
    pairs = pairs[pairs.middle.between(pairs.start, pairs.end)]
    commonest = pairs.groupby(["chrom", "middle"])[["copies", "cons_ploidy"]].median()
    assert len(commonest) > 2750
    assert (commonest.copies == commonest.cons_ploidy).mean() >= 0.965
    assert k562.summary["cells_passed"] == 81


@pytest.mark.parametrize(("chrom", "centromere", "copies"), [("chr17", 24.9e6, (2, 3)), ("chr20", 28.2e6, (2, 3))])
def test_k562_arms_with_different_copies_change_at_their_centromere(k562, chrom, centromere, copies):
    states = k562.strand_states.query("chrom == @chrom").assign(copies=lambda rows: rows["class"].str.len())
    gap = k562.masked.query("chrom == @chrom and abs(start - @centromere) < 4e6 and reason == 'centromere'")
    sides = (gap.start.min() - 150_000, gap.end.max() + 50_000)
    assert tuple(states.copies[(states.start <= side) & (side < states.end)].median() for side in sides) == copies


def test_k562_libraries_with_uneven_homologues_are_not_given_more_copies_throughout(k562):
    changed = k562.arm_copies.query("call in ['gain', 'loss']").cell.value_counts()
    # This one is aneuploid by its strands too: a half where it has two copies, and three quarters where it has four.
    assert changed.index[changed > 5].tolist() == ["01|374"]


def test_k562_s_fourth_copy_of_5p_runs_past_the_centromere_and_is_no_gain(k562):
    assert k562.events.query("chrom == 'chr5' and 46e6 < start < 51e6 and copy_number > normal_copies").empty


def test_k562_s_regions_end_where_their_strands_do_even_without_a_track():
    # Depth rises towards the centromere of 20 and sags beyond that of 5.
    events = passing(strandline.strandseq(real_data("strandseq", "k562", "counts_100kb.wide.tsv.gz")))
    assert events.query("chrom == 'chr20' and 23e6 < start < 26e6").empty
    assert events.query("chrom == 'chr5' and 46e6 < start < 51e6 and copy_number > normal_copies").empty


def test_k562_s_patches_of_background_are_no_shared_inversions(k562):
    # These have reads of the other strand in dozens of short stretches, and in many of the same ones.
    patchy = k562.sv_calls.cell.isin(["03|306", "03|314", "03|332"]).groupby(k562.sv_calls.event).all()
    theirs = k562.events[k562.events.event.map(patchy).eq(True)].query("carriers > 1 and status == 'inv_het'")
    assert set(theirs["filter"]) == {"DamagedLibrary"}


def test_the_repeats_that_the_whitelist_keeps_give_no_passing_gain_or_loss_in_k562(k562):
    result = strandline.strandseq(k562, track(), whitelist=real_data("strandseq", "tracks", "inversion-whitelist.tsv"))
    kept = result.events.query("copy_number != normal_copies").merge(k562.masked, on="chrom", suffixes=("", "_mask"))
    assert set(kept.query("start_mask <= start and end <= end_mask")["filter"]) == {"DepthOnly"}


def test_no_k562_cell_has_gained_and_lost_the_same_long_stretch(k562):
    calls = k562.sv_calls.query("filter == 'PASS' and num_bins >= 100 and copies >= 0")
    calls = calls.merge(k562.events[["event", "normal_copies"]])
    gains, losses = calls.query("copies > normal_copies"), calls.query("copies < normal_copies")
    pairs = gains.merge(losses, on=["cell", "chrom"])
    shared = np.minimum(pairs.end_x, pairs.end_y) - np.maximum(pairs.start_x, pairs.start_y)
    assert len(pairs) > 3
    assert shared.max() < 1e6


def test_the_k562_library_with_unclear_strands_and_most_switches_is_not_in_the_rates(k562):
    cells = k562.cells.sort_values("sces")
    assert cells.sces.iloc[-1] > 5 * cells.sces.median()
    assert (cells.in_rates.iloc[-1], cells.in_rates.sum()) == (False, 79)
    assert k562.sce_rates.sces.tolist() == [cells.sces[cells.in_rates].sum()]
    assert "unclear-strands" in codes(k562)


def test_k562_cosegregation_with_the_centromeres_left_in(k562, tmp_path):
    centromeres = k562.masked.query("reason == 'centromere'")[["chrom", "start", "end"]]
    centromeres.to_csv(tmp_path / "kept.bed", sep="\t", header=False, index=False)
    whole = strandline.strandseq(k562, track(), whitelist=tmp_path / "kept.bed")
    result = strandline.strandseq_links(whole)
    expected = {("chr9", "chr17"): 0.83, ("chr1", "chr19"): 0.80, ("chr13", "chr22"): -0.75, ("chr9", "chr13"): -0.70}
    for found in (result.links, whole.cosegregation):
        strongest = found.groupby(["chrom_a", "chrom_b"]).first().loc[list(expected)]
        assert list(strongest.r) == pytest.approx(list(expected.values()), abs=0.03)
        assert list(strongest.acrocentric) == [False, False, True, False]
    assert result.summary["threshold"] == pytest.approx(0.47, abs=0.03)


def test_repeats_that_two_k562_chromosomes_share_are_no_translocation(k562):
    """Chromosomes 1 and 19 have the same alpha satellite, and are linked by nothing else."""
    found = strandline.strandseq_links(k562).translocations
    pairs = set(zip(found.chrom_a, found.chrom_b, strict=True))
    assert {("chr9", "chr17"), ("chr9", "chr13")} <= pairs
    assert not {("chr1", "chr19"), ("chr13", "chr22")} & pairs


@pytest.fixture(scope="module")
def simulated():
    return strandline.strandseq(real_data("strandseq", "simulated", "counts_100kb.wide.tsv.gz"))


@pytest.fixture(scope="module")
def truth():
    cells = table("simulated", "truth_sv_cells.tsv.gz")
    events = table("simulated", "events.tsv", names=["chrom", "start", "end", "SV_type", "fraction"])
    return cells.merge(events).assign(status=lambda rows: rows.SV_type.map(TRUE_CLASSES))


def scores(calls, truth):
    """Recall, precision, and the events that are found in some carrier."""
    scored, precision = score_calls(calls, truth)
    return scored.found.mean(), precision, scored.groupby(["chrom", "start"]).found.any().sum()


def test_recall_and_precision_on_mosaicatchers_simulation(simulated, truth):
    recall, precision, events = scores(simulated.sv_calls, truth)
    assert (recall >= 0.865, precision >= 0.910, events / 157 >= 136 / 157 - 0.02) == (True, True, True)
    recall, precision, _ = scores(simulated.sv_calls.query("filter == 'PASS'"), truth)
    assert (recall >= 0.793, precision >= 0.979) == (True, True)


def test_recall_by_size_and_cell_fraction(simulated, truth):
    scored, _ = score_calls(simulated.sv_calls, truth)
    recall = scored.assign(size=scored.end - scored.start).pivot_table("found", "size", "fraction").to_numpy()
    expected = [[0.45, 0.54, 0.65, 0.83], [0.85, 0.87, 0.87, 0.89], [0.74, 0.95, 0.91, 0.90], [0.88, 0.94, 0.94, 0.90]]
    assert (recall - expected).min() >= -0.1


def test_more_is_found_than_by_mosaicatcher_with_the_true_states(simulated, truth):
    theirs = table("simulated", "mosaiclassifier_calls_chr1-5.tsv.gz")
    truth = truth[truth.chrom.isin(theirs.chrom)]
    ours, peer = scores(simulated.sv_calls[simulated.sv_calls.chrom.isin(theirs.chrom)], truth), scores(theirs, truth)
    assert peer[:2] == pytest.approx((0.693, 0.891), abs=0.002)
    assert all(mine > other for mine, other in zip(ours, peer, strict=True))


@pytest.mark.parametrize(
    ("chromosomes", "least"), [([*range(1, 23), "X", "Y"], (0.917, 0.963)), (range(13, 23), (0.858, 0.942))]
)
def test_exchanges(simulated, chromosomes, least):
    names = [f"chr{name}" for name in chromosomes]
    true = switch_positions(table("simulated", "truth_strand_states.tsv.gz").query("chrom in @names"))
    ours = simulated.sce[simulated.sce.chrom.isin(names)]
    assert near(true, ours).mean() >= least[0]
    assert near(ours, true).mean() >= least[1]
