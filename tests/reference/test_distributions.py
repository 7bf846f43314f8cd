"""Published counts, and the outputs of anchor, bonvoyage and MARVEL on the data of Chen et al. 2016."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import strandline
from strandline.analyses.distributions.model.labels import FAMILIES, SHAPES
from tests.support import real_data

pytestmark = pytest.mark.xdist_group("distributions-reference")

STAGES = ["ES2i", "ES", "Motor neuron"]
KEY = ["event", "group"]


def stored(name, **options):
    return pd.read_csv(real_data("modality", name), sep="\t", float_precision="round_trip", **options)


def counts(labels):
    return [int((labels == shape).sum()) for shape in SHAPES]


@pytest.fixture(scope="module")
def chen():
    files = {"psi": "chen_psi.tsv.gz", "groups": "chen_cells.tsv", "reads": "chen_reads.tsv.gz"}
    return {name: real_data("modality", file) for name, file in files.items()}


@pytest.fixture(scope="module")
def voyages(chen):
    return strandline.voyages(**chen)


@pytest.fixture(scope="module")
def preset(chen):
    return strandline.modality(chen["psi"], chen["groups"], preset="anchor-1.1.1").modalities


@pytest.fixture(scope="module")
def simulation():
    return strandline.modality_simulation()


@pytest.mark.parametrize(
    ("dataset", "method", "expected"),
    [
        ("Perfect Modalities", "anchor-1.1.1", [1099, 1728, 1099, 882, 3196]),
        ("Maybe Bimodals", "anchor-1.1.1", [5366, 118167, 5433, 0, 69133]),
        ("Perfect Modalities", "binning", [695, 643, 680, 691, 5295]),
        ("Maybe Bimodals", "binning", [6953, 45124, 7013, 0, 139009]),
        ("Perfect Modalities", "bayes", [1224, 1574, 1231, 1092, 2883]),
        ("Maybe Bimodals", "bayes", [7154, 116709, 7128, 1, 67107]),
    ],
)
def test_simulation_counts(simulation, dataset, method, expected):
    assert simulation.counts.set_index(["dataset", "method"]).loc[(dataset, method), list(SHAPES)].tolist() == expected


@pytest.mark.parametrize(
    ("method", "noise", "ones"),
    [
        ("bayes", [50, 65, 50, 40], (10, 90)),
        ("anchor-1.1.1", [40, 65, 40, 30], (9, 91)),
        ("binning", [30, 20, 25, 30], (18, 82)),
    ],
)
def test_noise_and_ratios_that_each_method_bears(simulation, method, noise, ones):
    assert simulation.table("tolerance", where={"method": method})["most_noise"].tolist() == noise
    called = simulation.table("ratios", where={"method": method, "noise": 0, "called_bimodal": 1.0})["ones"]
    assert (called.min(), called.max()) == ones


def test_dip_test_recovers_what_the_diptest_package_does(simulation):
    rows = simulation.table("recovery", where={"dataset": "Perfect Modalities", "method": "dip", "truth": "bimodal"})
    assert rows.set_index("noise")["recovery"][[0, 75]].tolist() == [1, 0.94]


def test_maybe_everything(simulation):
    assert len(simulation.distances) == 57_300
    np.testing.assert_allclose(simulation.distances[["x", "y"]].mean(), [0.216367, 0.217374], atol=1e-6)
    assert simulation.summary["correlation"] == pytest.approx(0.786, abs=0.002)


def test_preset_repeats_anchor(preset):
    theirs = stored("ref_anchor.tsv.gz").set_index(KEY)
    ours = preset.set_index(KEY).loc[theirs.index]
    assert len(theirs) == 3047
    assert (ours["modality"] == theirs["modality"].replace("uncategorized", "multimodal")).all()
    for family in FAMILIES:
        given = theirs[f"lnK_{family}"].dropna()
        np.testing.assert_allclose(ours[f"log2k_{family}"][given.index] * np.log(2), given, rtol=0, atol=1e-6)


def test_chen_label_counts(voyages, preset):
    plain = voyages.waypoints
    assert [counts(plain["bayes"][plain["group"] == stage]) for stage in STAGES] == [
        [899, 1745, 7472, 3, 44],
        [886, 1897, 7378, 2, 36],
        [719, 2248, 6901, 0, 49],
    ]
    assert [counts(preset["bayes"][preset["group"] == stage]) for stage in STAGES] == [
        [840, 1975, 7291, 3, 54],
        [829, 2151, 7174, 2, 43],
        [639, 2602, 6598, 0, 78],
    ]
    assert plain["middle_fits_better"].sum() == 7


def test_waypoints_and_voyages_repeat_bonvoyage(voyages):
    theirs = stored("ref_waypoints.tsv.gz").set_index(KEY)
    ours = voyages.waypoints.set_index(KEY)
    assert len(ours) == len(theirs) == 30_279
    np.testing.assert_allclose(ours.loc[theirs.index, ["x", "y"]], theirs, rtol=0, atol=1e-9)
    theirs = stored("ref_voyages.tsv.gz").set_index(["event", "group1", "group2"])
    ours = voyages.voyages.set_index(["event", "from_group", "to_group"])
    assert len(ours) == len(theirs) == 19_395
    ours, numbers = ours.loc[theirs.index], ["dx", "dy", "magnitude"]
    np.testing.assert_allclose(ours[numbers], theirs[numbers], rtol=0, atol=1e-9)
    arrows = {r"$\nearrow$": "bimodal", r"$\searrow$": "excluded", r"$\nwarrow$": "included", r"$\swarrow$": "middle"}
    assert ours["direction"].tolist() == theirs["direction"].map(arrows).fillna("none").tolist()


def test_chen_significant_voyages(voyages):
    plain = voyages.voyages.assign(
        large=lambda rows: rows["magnitude"] > 0.2 + 1e-12, significant=lambda rows: rows["plain_q"] < 0.05
    )
    plain = plain.assign(tested=True, both=plain["large"] & plain["significant"]).groupby("comparison", sort=False)
    counts = plain[["tested", "large", "significant", "both"]].sum().to_numpy().tolist()
    assert counts == [[9902, 476, 54, 51], [9493, 1069, 410, 365]]
    (row,) = voyages.table("voyages", where={"event": "Mta1_1", "to_group": "Motor neuron"}).itertuples()
    assert (row.dx, row.dy, row.plain_p) == pytest.approx((-0.708333, 0.591667, 1.86340e-17), rel=1e-5, abs=0)
    assert row.called
    assert voyages.comparisons["called"][1] >= 150


@pytest.fixture(scope="module")
def stem_cells():
    """Psi and reads of the ES cells, and a split into odd and even columns."""
    psi, reads = stored("chen_psi.tsv.gz", index_col=0), stored("chen_reads.tsv.gz", index_col=0)
    cells = psi.columns[stored("chen_cells.tsv", index_col=0)["cell_type"][psi.columns] == "ES"]
    return psi[cells], pd.DataFrame({"cell": cells, "group": np.resize(["odd", "even"], len(cells))}), reads[cells]


def test_two_halves_of_one_group_have_no_voyage(stem_cells):
    (row,) = strandline.voyages(*stem_cells[:2]).comparisons.itertuples()
    assert (row.tested, row.large, row.significant) == (9126, 343, 0)


def test_a_half_with_a_tenth_of_its_reads_has_voyages_only_until_depth_is_checked(stem_cells):
    psi, groups, reads = stem_cells
    included = (2 * psi / (1 + psi) * reads).fillna(0).round().astype(int)
    kept, rng = np.resize([1, 0.1], len(groups)), np.random.default_rng(1)
    included, skipped = rng.binomial(included, kept), rng.binomial(reads - included, kept)
    thin_reads = pd.DataFrame(included + skipped, psi.index, psi.columns)
    summary = strandline.voyages(included / (thin_reads + skipped), groups, thin_reads).summary
    assert summary["depth_explains"] >= 40
    assert summary["called"] == 0


def test_chen_coverage_model(voyages):
    assert voyages.groups["reads_per_molecule"].tolist() == [1, 2, 4]
    found = pd.crosstab(voyages.waypoints["group"], voyages.waypoints["coverage"]).loc[STAGES]
    np.testing.assert_allclose(found[["bimodal", "undetermined"]], [[74, 1377], [95, 1583], [288, 1899]], rtol=0.02)


def test_bimodal_calls_vanish_among_cells_with_ten_reads(stem_cells):
    labels = strandline.modality(stem_cells[0], reads=stem_cells[2], min_reads=10).modalities["bayes"]
    assert ((labels == "bimodal").sum(), (labels != "insufficient").sum()) == (3, 4966)


def test_coverage_model_on_a_third_partys_simulation():
    psi, reads = (real_data("modality", f"symsim_{name}.tsv.gz") for name in ("psi", "reads"))
    result = strandline.modality(psi, reads=reads, also=["marvel"])
    called = result.modalities.set_index("event")[["bayes", "marvel", "coverage", "modality"]].isin(
        ["bimodal", "Bimodal"]
    )
    false, true = called.groupby(stored("symsim_truth.tsv", index_col=0)["truth"] == "bimodal").sum().to_numpy()
    assert result.groups["reads_per_molecule"].tolist() == [4]
    assert (false[:2].tolist(), true[:2].tolist()) == ([417, 184], [496, 411])
    assert false[2] <= 130
    assert true[2] >= 485
    assert false[3] <= 0.005 * 1481
    assert true[3] >= 0.85 * 498


def test_marvel_rule_agrees_with_marvel(chen):
    theirs = stored("ref_marvel.tsv.gz").set_index(KEY)["modality.bimodal.adj"]
    result = strandline.modality(chen["psi"], chen["groups"], method="marvel", keep=["cell_type=Motor neuron"])
    assert (result.modalities.set_index(KEY)["marvel"][theirs.index] == theirs).mean() >= 0.985


@pytest.mark.parametrize("along", ["pseudotime", "PC1,PC2"])
def test_chen_trends_are_mostly_those_of_the_authors(along):
    folder = real_data("splicing", "more", "chen_cells")
    theirs = pd.read_csv(folder / "chen.autocorrelation_sqrt.tab", sep="\t", index_col=0)
    psi, reads = (stored(f"chen_{name}.tsv.gz", index_col=0) for name in ("psi", "reads"))
    theirs = theirs[theirs.index.isin(psi.index)].assign(
        found=lambda rows: stats.false_discovery_control(rows["pval"]) < 0.05
    )
    result = strandline.splicing_trends(
        psi.loc[theirs.index], folder / "chen.pca.tab.gz", reads.loc[theirs.index], along=along
    )
    ours = result.trends.join(theirs, on="event")
    assert (len(ours), ours["found"].sum()) == (1127, 417)
    assert ours["found"][ours["q"] < 0.05].sum() > 417 / 2
    assert ours["found"][ours["q"] < 0.05].mean() >= 0.7
    if "autocorrelation" in ours:
        assert ours["autocorrelation"].corr(ours["C_score"], method="spearman") >= 0.77
