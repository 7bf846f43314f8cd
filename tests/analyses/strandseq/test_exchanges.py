"""Exchanges: their places, their rates, and whether they gather."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import strandline
from strandline import InputError, catalog
from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.breakpoints import between_reads
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.hotspots import overlap_test
from strandline.analyses.strandseq.model.rates import fit_rates
from strandline.analyses.strandseq.simulate.cells import GRCH38, Experiment, Variant
from strandline.running.run import preview
from tests.analyses.strandseq.helpers import MB, WithHotspots, counts_of, genome, passing
from tests.analyses.strandseq.real_cells import write_simulated
from tests.oracles.strandseq_scoring import near
from tests.support import codes

pytestmark = pytest.mark.xdist_group("strandseq")


def test_the_interval_is_that_of_a_posterior_over_every_base():
    random = np.random.default_rng(1)
    places = np.sort(random.choice(5000, 200, replace=False))
    watson = random.random(200) < np.where(places < 2000, 0.5, 0.95)
    by_base = [np.prod(np.abs(np.where(places < at, 0.5, 0.95) - ~watson)) for at in range(5000)]
    low, high = np.searchsorted(np.cumsum(by_base) / sum(by_base), [0.025, 0.975])
    start, _, end = between_reads(places, np.log(0.5 / np.where(watson, 0.95, 0.05)), 0, 5000)
    assert (start, end) == (places[places < low].max(), places[places >= high].min())


def test_the_regression_equals_statsmodels_at_the_dispersion_that_makes_chi_square_its_df():
    random = np.random.default_rng(2)
    x, exposure = np.column_stack([np.ones(40), np.arange(40) % 2, random.normal(size=40)]), random.uniform(4, 6, 40)
    counts = random.poisson(exposure * np.exp(x @ [0.5, 1, 0.2]) * random.gamma(5, 0.2, 40)).astype(float)
    fits = [
        sm.GLM(counts, x, sm.families.NegativeBinomial(alpha=alpha), exposure=exposure).fit()
        for alpha in np.arange(0.05, 0.5, 0.005)
    ]
    theirs, ours = min(fits, key=lambda fit: abs(fit.pearson_chi2 - 37)), fit_rates(counts, exposure, x)
    assert ours.estimate == pytest.approx(theirs.params, abs=0.002)
    assert (ours.error / theirs.bse).min() > 0.99
    assert (ours.error / theirs.bse).max() < 1.25


TREATED = Experiment(genome(6, 100), 24, bin_size=MB, exchanges_per_mb=[0.005, 0.02] * 12)
SHEET = pd.DataFrame({"cell": map(TREATED.name, range(24)), "condition": ["control", "treated"] * 12})


@pytest.fixture(scope="module")
def counts():
    return counts_of(TREATED)


def test_groups_of_cells_are_compared_with_the_baseline(counts):
    result = strandline.strandseq(counts, groups=SHEET, baseline="treated")
    treated, control = result.sce_rates.itertuples()
    assert control.ratio_low < 0.25 < control.ratio_high < 0.5
    assert (treated.group, np.isnan(treated.ratio), control.baseline) == ("treated", True, "treated")
    assert control.rate == pytest.approx(control.sces / (12 * 1.2))
    assert result.summary["sce_ratio"] == control.ratio
    assert "no-replicates" in codes(result)


def test_a_sheet_of_samples_makes_them_the_replicates(counts):
    samples = counts.assign(sample="s" + (counts.cell.str[4:].astype(int) % 4).astype(str))
    sheet = pd.DataFrame({"sample": ["s1", "s3", "s0", "s2"], "treatment": ["none", "none", "drug", "drug"]})
    result = strandline.strandseq(samples, groups=sheet)
    by_cells = strandline.strandseq(counts, groups=SHEET).sce_rates
    assert list(result.sce_rates.replicates) == [2, 2]
    assert result.sce_rates.ratio[1] == pytest.approx(by_cells.ratio[1], rel=0.1)
    assert result.sce_rates.p[1] > 100 * by_cells.p[1]
    assert "no-replicates" not in codes(result)


def test_a_sample_with_both_conditions_is_its_own_control(counts):
    samples = counts.assign(sample="s" + ((counts.cell.str[4:].astype(int) - 1) // 6).astype(str))
    rates = strandline.strandseq(samples, groups=SHEET).sce_rates
    assert (list(rates.replicates), rates.ratio_low[1] < 4 < rates.ratio_high[1], rates.p[1] < 0.05) == (
        [4, 4],
        True,
        True,
    )


@pytest.mark.parametrize("paired", [True, False])
def test_a_donor_s_cells_are_one_replicate_on_however_many_plates(counts, paired):
    number = np.arange(24)
    sheet = SHEET.assign(donor=number // 8 if paired else number // 8 * 2 + number % 2, plate=number // 2 % 2)
    result = strandline.strandseq(counts, groups=sheet)
    cells = result.cells.assign(donor=sheet.donor, treated=number % 2.0)
    units = cells.groupby(["donor", "treated"])[["sces", "searched_mb"]].sum().astype(float).reset_index()
    x = np.column_stack([pd.get_dummies(units.donor * paired), units.treated]).astype(float)
    fit = fit_rates(units.sces.to_numpy(), units.searched_mb.to_numpy(), x)
    assert (list(result.sce_rates.replicates), fit.df) == ([3, 3], 2 if paired else 4)
    assert result.sce_rates.p[1] == pytest.approx(fit.p()[-1], rel=1e-4)
    assert "no-replicates" not in codes(result)


def test_plates_of_one_culture_are_no_replicates(counts):
    assert "no-replicates" in codes(strandline.strandseq(counts, groups=SHEET.assign(plate=np.arange(24) % 4)))


@pytest.mark.parametrize("column", ["Replicate", "culture"])
def test_cultures_are_the_replicates_though_each_condition_numbers_its_own(counts, column):
    number = np.arange(24)
    sheet = SHEET.assign(**{column: number // 8 + 1}, plate=number // 4 * 2 + number % 2)
    result = strandline.strandseq(counts, groups=sheet)
    by_donors = strandline.strandseq(counts, groups=SHEET.assign(donor=number // 8 * 2 + number % 2))
    pd.testing.assert_frame_equal(result.sce_rates, by_donors.sce_rates)
    assert "no-replicates" not in codes(result)


def test_several_groups_are_fitted_together_and_a_baseline_without_cells_gives_way(counts):
    thin = counts[counts.cell == TREATED.name(0)].assign(cell="thin", w=0, c=1)
    conditions = ["failed", *["a", "b", "c"] * 8]
    sheet = pd.DataFrame({"cell": ["thin", *SHEET.cell], "condition": conditions})
    result = strandline.strandseq(pd.concat([counts, thin]), groups=sheet)
    cells = result.cells.query("`pass`")
    x = np.column_stack([np.ones(24), cells.group == "b", cells.group == "c"])
    fit = fit_rates(cells.sces.to_numpy(float), cells.searched_mb.to_numpy(float), x)
    assert list(result.sce_rates.p[1:]) == pytest.approx(fit.p()[1:], rel=1e-4)
    assert "compared with that of a by" in result.manifest.methods


def test_a_group_without_any_exchange_has_a_rate_of_zero_with_an_upper_limit():
    experiment = Experiment(genome(3, 100), 12, bin_size=MB, exchanges_per_mb=[0, 0.01] * 6)
    rates = strandline.strandseq(counts_of(experiment), groups=SHEET[:12]).sce_rates
    assert (rates.rate[0], rates.rate_high[0]) == pytest.approx((0, 3.689 / 3.6), abs=1e-3)
    assert 1 < rates.ratio_low[1] < rates.ratio[1] < np.inf


def test_a_sheet_that_does_not_fit_is_asked_about_before_the_run(tmp_path):
    cells, sheet = (
        write_simulated(tmp_path / "cells.tsv", TREATED),
        SHEET.assign(cell=[f"cell{at}" for at in range(24)]),
    )
    with pytest.raises(InputError) as caught:
        preview(catalog.find("strandseq"), {"cells": cells, "groups": sheet}, {"baseline": "DMSO"})
    assert (caught.value.code, caught.value.choices) == ("unknown-group", ["control", "treated"])
    partly = strandline.strandseq(cells, groups=sheet[:20])
    assert ("cells-without-group" in codes(partly), partly.sce_rates.cells.sum(), partly.cells.group.count()) == (
        True,
        20,
        20,
    )
    assert strandline.strandseq(cells, groups=sheet, keep=["cell!=cell0"]).sce_rates.cells.sum() == 23


def test_a_hotspot_is_counted_and_its_feature_is_enriched():
    counts, random = counts_of(Experiment(genome(4, 60), 60, exchanges_per_mb=0.003)), np.random.default_rng(1)
    on_chr2, planted = counts.chrom == "chr2", 0
    for _, reads in counts[on_chr2].groupby("cell"):
        if planted < 14 and 0.4 < reads.w[-300:].sum() / (reads.w + reads.c)[-300:].sum() < 0.6:
            after = reads.index[reads.start >= 40 * MB + planted % 10 * 100_000]
            stray = random.binomial(total := (reads.w + reads.c)[after], 0.02)
            counts.loc[after, "w"], counts.loc[after, "c"], planted = total - stray, stray, planted + 1
    features = pd.DataFrame([["chr2", 40 * MB, 41 * MB, "fragile"], ["chr3", 10 * MB, 20 * MB, "other"]])
    result = strandline.strandseq(counts, features=features)
    assert result.recurrent_switches.empty
    assert result.sce_hotspots[["chrom", "start"]].to_numpy().tolist() == [["chr2", 40 * MB]]
    assert result.sce_hotspots.cells[0] >= 13
    fragile, other = result.sce_features[1:].itertuples()
    assert (fragile.fold_change > 20, fragile.p < 0.003, other.p > 0.05) == (True, True, True)
    assert other.expected == pytest.approx(len(result.sce.query("chrom == 'chr3'")) / 6, rel=0.2)


def test_cells_with_an_exchange_at_each_of_two_hotspots_share_no_inversion_and_true_carriers_do():
    inverted = [Variant("chr4", 20 * MB, 26 * MB, "inv_h1", range(30))]
    experiment = WithHotspots(genome(12, 60), 80, inverted, bin_size=200_000, chance=0.2)
    result = strandline.strandseq(counts_of(experiment))
    assert set(passing(result).chrom) == {"chr4"}
    assert passing(result).carriers.max() >= 22
    truth = pd.concat(map(experiment.exchanges, experiment)).query("chrom == 'chr1'")
    assert (result.strand_states.chrom == "chr1").sum() - 80 == pytest.approx(len(truth), abs=1)


def test_exchanges_at_a_row_of_hotspots_are_all_in_the_strand_states():
    experiment = WithHotspots(genome(12, 60), 120, bin_size=200_000, chance=0.25, places_mb=(20, 24, 28))
    result = strandline.strandseq(counts_of(experiment))
    assert passing(result).empty
    switches = len(result.strand_states) - 12 * 120
    assert switches == pytest.approx(sum(len(experiment.exchanges(cell)) for cell in experiment), rel=0.03)


def test_the_end_of_a_larger_clones_rearrangement_is_no_hotspot():
    variants = [
        Variant("chr1", 20 * MB, end * MB, "inv_h1", cells) for end, cells in ((45, range(35, 60)), (24, range(5)))
    ]
    result = strandline.strandseq(counts_of(Experiment(genome(10, 60), 60, variants, bin_size=200_000)))
    assert passing(result)[["start", "end", "carriers"]].to_numpy().tolist() == [[20 * MB, 24 * MB, 5]]


@pytest.mark.parametrize("places_mb", [(20,), (26,), (20, 26), (20, 23, 26)])
def test_exchanges_just_beside_an_inversion_make_no_second_one(places_mb):
    inverted = [Variant(chrom, 20 * MB, 26 * MB, "inv_h1", range(60)) for chrom in genome(4, 60)]
    experiment = WithHotspots(genome(12, 60), 60, inverted, bin_size=200_000, chance=0.2, places_mb=places_mb)
    events = passing(strandline.strandseq(counts_of(experiment)))
    inversions = events[events.status.str.startswith("inv")]
    assert inversions[["start", "end"]].to_numpy().tolist() == 4 * [[20 * MB, 26 * MB]]
    assert events.carriers.drop(inversions.index).sum() <= 1


@pytest.mark.parametrize(("start", "end"), [(26, 30), (23, 26), (17, 20)])
def test_a_few_cells_may_have_an_inversion_that_ends_where_that_of_the_others_does(start, end):
    spans = (20, 26, range(8, 60)), (start, end, range(8))
    variants = [Variant("chr1", low * MB, high * MB, "inv_h1", cells) for low, high, cells in spans]
    result = strandline.strandseq(counts_of(Experiment(genome(8, 60), 60, variants, bin_size=200_000)))
    assert sorted((passing(result)[["start", "end"]] // MB).to_numpy().tolist()) == sorted([[20, 26], [start, end]])


@pytest.mark.parametrize("megabases", [14, 15, 16, 16.5, 17, 17.5, 18, 22])
def test_a_long_germline_inversion_is_an_event_or_two_recurrent_switches(megabases):
    inverted = [Variant(chrom, 20 * MB, int((20 + megabases) * MB), "inv_h1", range(60)) for chrom in genome(4, 80)]
    result = strandline.strandseq(counts_of(Experiment(genome(10, 80), 60, inverted, bin_size=500_000)))
    assert result.masked.empty
    inversions = passing(result).query("status.str.startswith('inv')")
    assert 2 * len(inversions) + len(result.recurrent_switches) == 8
    assert (inversions.carriers >= 55).all()


def test_an_inversion_in_all_cells_stays_between_two_hotspots():
    inverted = [Variant(chrom, 20 * MB, 26 * MB, "inv_h1", range(40)) for chrom in genome(4, 60)]
    events = passing(strandline.strandseq(counts_of(WithHotspots(genome(12, 60), 40, inverted, bin_size=200_000))))
    assert sorted(events.chrom[events.carriers >= 20]) == list(genome(4, 60))


def test_a_switch_across_a_centromere_is_listed_apart():
    experiment = Experiment({"chr9": GRCH38["chr9"]}, 30, bin_size=500_000, exchanges_per_mb=0.01)
    result = strandline.strandseq(counts_of(experiment), exclude=pd.DataFrame([["chr9", 42 * MB, 66 * MB]]))
    assert len(result.centromere_switches) > 2
    assert (result.centromere_switches.start < 42 * MB).all()
    assert not result.sce.position.between(42 * MB, 66 * MB).any()
    assert set(result.cells.searched_mb) == {2 * (138 - 24)}


def test_switches_that_crowd_at_the_tips_are_no_exchanges():
    # As if a repeat gathered reads from elsewhere. In one cell a true exchange lies 5 Mb further in.
    counts = counts_of(Experiment(genome(6, 60), 20, exchanges_per_mb=0, seed=3))
    sums = counts.groupby(["chrom", "cell"])[["w", "c"]].sum().query("c < 0.1 * w").reset_index()
    tips = sums.drop_duplicates("cell").drop_duplicates("chrom")
    on = [(counts.chrom == tip.chrom) & (counts.cell == tip.cell) for tip in tips.itertuples()]
    mixed = np.any(on, axis=0) & (counts.start < 300_000) | on[0] & (counts.start >= 5 * MB)
    counts.loc[mixed, ["w", "c"]] = np.repeat((counts.w[mixed].to_numpy() // 2)[:, None], 2, axis=1)
    result = strandline.strandseq(counts)
    assert result.sce[["cell", "position"]].to_numpy().tolist() == [[tips.cell.iloc[0], 5 * MB]]
    assert set(result.end_switches.cell) == set(tips.cell)
    assert result.cells.searched_mb[0] == pytest.approx(2 * 6 * 59, abs=2)
    assert result.sv_calls.empty
    assert "end-switches" in {notice.code for notice in result.notices}


@pytest.mark.parametrize("seed", range(4))
def test_chromosomes_of_under_a_megabase_keep_their_exchanges(seed):
    lengths = {f"chr{number}": 900_000 for number in range(1, 7)}
    experiment = Experiment(lengths, 20, bin_size=10_000, reads_per_mb=(8000, 9000), exchanges_per_mb=0.1, seed=seed)
    result = strandline.strandseq(counts_of(experiment))
    assert len(result.sce) == pytest.approx(len(pd.concat(map(experiment.exchanges, experiment))), abs=2)
    assert result.cells.searched_mb.min() == pytest.approx(2 * 6 * 0.9, abs=0.1)


def test_a_small_inversion_near_a_tip_is_no_pair_of_exchanges():
    counts = counts_of(Experiment(genome(6, 60), 20, exchanges_per_mb=0, reads_per_mb=(400, 500), seed=3))
    on = counts.query("chrom == 'chr1'").groupby("cell")[["w", "c"]].sum()
    inverted = (counts.cell == (on.w / (on.w + on.c)).idxmax()) & (counts.chrom == "chr1")
    inverted &= counts.start.between(400_000, 1_400_000)
    counts.loc[inverted, ["w", "c"]] = np.repeat(counts.w[inverted].to_numpy()[:, None] // 2, 2, axis=1)
    result = strandline.strandseq(counts)
    assert (len(result.sce), result.events["filter"].tolist()) == (0, ["SingleCellInv"])


def test_an_interval_that_reaches_a_tip_does_not_make_the_tips_a_finding():
    bins, reads = Bins.tiling(genome(4, 60), 100_000), np.zeros((2, 2400), np.float32)
    per_bin = np.ones(2400), bins.chromosome, np.full(2400, 2)
    coverage = Coverage(bins, np.arange(2400), 100_000, reads, reads, np.zeros(2), *per_bin, known=None)
    exchanges = pd.DataFrame({"cell": [0, 1], "bin": [6, 300], "start": [400_000, 30 * MB], "end": [800_000, 31 * MB]})
    tips = np.arange(4), np.zeros(4, int), np.full(4, 500_000)
    seen, shifted = overlap_test(exchanges, tips, coverage, 0)
    assert (seen, shifted.max()) == (0, 0)


@pytest.mark.parametrize(("bin_size", "rate"), [(200_000, 0.15), (MB, 0.08), (2 * MB, 0.08), (10 * MB, 0.015)])
def test_hundreds_of_exchanges_or_large_bins_make_no_inversion_and_no_rearrangement(tmp_path, bin_size, rate):
    experiment = Experiment(GRCH38, 16, bin_size=bin_size, exchanges_per_mb=rate)
    result = strandline.strandseq(write_simulated(tmp_path / "cells.tsv", experiment))
    assert not passing(result).status.str.startswith("inv").any()
    assert result.recurrent_switches.empty
    for states in (result, result.strand_states):
        assert strandline.strandseq_links(states).recurrent_switches.empty
    assert len(result.sce) == pytest.approx(sum(len(experiment.exchanges(cell)) for cell in experiment), rel=0.1)


def test_bins_that_are_too_large_for_the_exchanges_are_refused():
    with pytest.raises(InputError) as refusal:
        strandline.strandseq(counts_of(Experiment(GRCH38, 12, bin_size=5 * MB, exchanges_per_mb=0.08)))
    assert refusal.value.code == "bins-too-large"


def test_a_germline_inversion_survives_many_exchanges():
    inversion = Variant("chr1", 30 * MB, 33 * MB, "inv_h1", range(20))
    experiment = Experiment(genome(4, 80), 20, [inversion], bin_size=200_000, exchanges_per_mb=0.033)
    result, truth = strandline.strandseq(counts_of(experiment)), pd.concat(map(experiment.exchanges, experiment))
    assert passing(result)[["start", "end", "status"]].to_numpy().tolist() == [[30 * MB, 33 * MB, "inv_het"]]
    assert (result.summary["subclones"], near(truth, result.sce).mean() > 0.95) == (1, True)
    assert len(result.sce) == pytest.approx(len(truth), rel=0.05)


def triploid(state):
    """Counts of three copies without exchanges, and the rows of a cell whose chr1 has this state."""
    counts = counts_of(Experiment(genome(6, 60), 24, ploidy=3, exchanges_per_mb=0, reads_per_mb=(400, 500)))
    on = counts.query("chrom == 'chr1'").groupby("cell")[["w", "c"]].sum()
    cell = (on.w / (on.w + on.c) - state.count("W") / 3).abs().idxmin()
    return counts, (counts.cell == cell) & (counts.chrom == "chr1")


def swap_strands(counts, rows):
    counts.loc[rows, ["w", "c"]] = counts.loc[rows, ["c", "w"]].to_numpy()


def test_an_exchange_of_three_homologues_is_found_where_depth_sags():
    counts, rows = triploid("WWC")
    swap_strands(counts, rows & (counts.start < 4 * MB))
    sagging = rows & (counts.start < 8 * MB)
    counts.loc[sagging, ["w", "c"]] = np.random.default_rng(0).binomial(counts.loc[sagging, ["w", "c"]], 0.65)
    assert strandline.strandseq(counts).sce.position.tolist() == pytest.approx([4 * MB], abs=300_000)


def test_one_cell_s_stretch_of_wcc_in_wwc_does_not_pass_as_an_inversion():
    counts, rows = triploid("WWC")
    swap_strands(counts, rows & counts.start.between(20 * MB, 23 * MB))
    assert strandline.strandseq(counts).events["filter"].tolist() == ["SingleCellInv"]


def test_an_exchange_beside_a_recurrent_switch_is_no_inversion():
    counts = counts_of(Experiment(genome(6, 60), 30, exchanges_per_mb=0))
    on = counts.query("chrom == 'chr1'").groupby("cell")[["w", "c"]].sum()
    cell = (on.w / (on.w + on.c)).idxmax()
    # The first 2 Mb show both strands in two thirds of the cells. One WW cell has an exchange at 7 Mb.
    misplaced = counts.cell.isin([cell, *on.index[:20]]) & (counts.start < 2 * MB)
    mixed = (counts.chrom == "chr1") & (misplaced | (counts.cell == cell) & (counts.start >= 7 * MB))
    counts.loc[mixed, ["w", "c"]] = np.repeat((counts.w + counts.c)[mixed].to_numpy()[:, None] // 2, 2, axis=1)
    assert strandline.strandseq(counts).sce[["cell", "position"]].to_numpy().tolist() == [[cell, 7 * MB]]
