"""Start sites on public data, against published lists and TSSpredator's own output."""

import gzip
from functools import cache

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline.analyses.tss.reading.tracks import read_track
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from tests.oracles.tss import matched
from tests.support import codes, real_data, written

pytestmark = pytest.mark.xdist_group("tss-reference")
PLACE = ["replicon", "position", "strand"]
SETS = ["simulated", "ecoli", "alteromonas", "synechocystis"]


def data(name, file):
    return real_data("tss", name, file)


def tracks(name):
    return sorted(path for strand in ("forward", "reverse") for path in data(name, "").glob(f"*_{strand}.*"))


@cache
def run(name, *, genome=True, **options):
    # The Synechocystis tracks are means, from which no unit can be recovered.
    unit = 1 if name == "synechocystis" else None
    return strandline.tss(tracks(name), genome=data(name, "genome.fa.gz") if genome else None, unit=unit, **options)


def default_run(name):
    annotation = next(data(name, "").glob("genes.*"), None)
    return run(name, reference=data(name, "reference.tsv.gz"), annotation=annotation)


def places(table):
    return list(table[PLACE].itertuples(index=False, name=None))


def agreement(name, result, tolerance=3):
    """Precision and F1 by the slow matcher, with the data set's own record of which sites are expressed."""
    reference = pd.read_csv(data(name, "reference.tsv.gz"), sep="\t")
    expressed, calls = set(places(reference[reference["expressed"] == 1])), places(result.sites)
    found = matched(calls, places(reference), tolerance).values()
    precision, recall = len(found) / len(calls), len(expressed.intersection(found)) / len(expressed)
    return precision, 2 * precision * recall / (precision + recall)


def test_sums_of_the_wiggle_and_grp_tracks():
    for strand, column, total in (("forward", "fwd_coverage", 396_548), ("reverse", "rev_coverage", 729_780)):
        wiggle = read_track(Source.of(data("alteromonas", f"enriched_rep1_{strand}.wig.gz")))
        grp = read_track(Source.of(data("alteromonas", "enriched_rep1.grp.gz")), column)
        assert [track.value.astype(float) @ (track.end - track.start) for track in (wiggle, grp)] == [total, total]


def test_a_grp_file_gives_the_sites_of_its_wiggle_files():
    genome = data("alteromonas", "genome.fa.gz")
    grp = strandline.tss(data("alteromonas", "enriched_rep1.grp.gz"), genome=genome)
    pd.testing.assert_frame_equal(
        grp.sites, strandline.tss(data("alteromonas", "enriched_rep1_*"), genome=genome).sites
    )
    assert grp.libraries["starts"].tolist() == [11_265]


def test_units_and_kinds():
    assert default_run("alteromonas").libraries["unit"].tolist() == [1, 3, 1]
    assert default_run("ecoli").libraries["signal"].tolist() == ["coverage"]
    assert default_run("synechocystis").libraries["signal"].tolist() == ["ends", "ends"]
    with pytest.raises(InputError, match="unknown-unit"):
        strandline.tss(tracks("synechocystis"))


@pytest.mark.parametrize(
    ("name", "candidates", "calls", "f1", "slack"),
    [
        ("simulated", None, 387, (0.848, 0.884, 0.884), 0.01),
        ("ecoli", 605, 351, (0.731, 0.824, 0.825), 0.01),
        ("synechocystis", 6349, 5033, (0.615, 0.718, 0.720), 0.01),
        ("alteromonas", 1220, 117, (0.535, 0.613, 0.613), 0.02),
    ],
)
def test_step_test(name, candidates, calls, f1, slack):
    result = default_run(name)
    assert result.summary["sites"] == pytest.approx(calls, rel=0.03)
    assert candidates is None or result.conditions["candidates"].item() == pytest.approx(candidates, rel=0.03)
    for tolerance, expected in zip((0, 3, 5), f1, strict=True):
        assert agreement(name, result, tolerance)[1] >= expected - slack
    assert (result.summary["precision"], result.summary["f1"]) == pytest.approx(agreement(name, result), abs=0.001)


@pytest.mark.parametrize("name", SETS)
def test_the_estimate_of_false_calls_is_no_more_than_the_reference_lacks(name):
    """Only the simulated reference is complete."""
    summary = default_run(name).summary
    assert 0 < summary["false_share"] < 1 - summary["precision"] + 0.03
    assert name != "simulated" or summary["false_share"] > 1 - summary["precision"] - 0.03


def test_what_the_genome_and_the_controls_add():
    assert agreement("ecoli", run("ecoli", genome=False))[1] == pytest.approx(0.45, abs=0.01)
    for name, helps in (("simulated", True), ("alteromonas", False), ("synechocystis", False)):
        enriched = [path for path in tracks(name) if "enriched" in path.name]
        alone = strandline.tss(enriched, genome=data(name, "genome.fa.gz"), unit=1 if name == "synechocystis" else None)
        assert "no-control" in codes(alone)
        assert (default_run(name).summary["f1"] > agreement(name, alone)[1]) == helps


def test_plain_rna_seq_gives_mostly_false_calls():
    plain = [
        Source(path.name.replace("control", "enriched"), path) for path in tracks("simulated") if "control" in path.name
    ]
    result = strandline.tss(plain, genome=data("simulated", "genome.fa.gz"))
    assert agreement("simulated", result) == pytest.approx((0.44, 0.50), abs=0.02)


@pytest.mark.parametrize(("name", "precision"), [("simulated", 0.987), ("ecoli", 0.891)])
def test_specific_preset(name, precision):
    assert agreement(name, run(name, preset="specific"))[0] >= precision - 0.01


@pytest.mark.parametrize(
    ("name", "gain", "box"),
    [("ecoli", 2.19, (0.67, 0.75, 0.73)), ("synechocystis", 2.75, (0.76, 0.92, 0.93)), ("alteromonas", 0.28, None)],
)
def test_promoter(name, gain, box):
    result = default_run(name)
    assert result.conditions["promoter_gain"].item() == pytest.approx(gain, abs=0.2)
    assert ("no-promoter" in codes(result)) == (box is None)
    if box:
        learned = result.promoters.set_index("offset")
        assert (learned.loc[-12, "T"], learned.loc[-11, "A"], learned.loc[-7, "T"]) == pytest.approx(box, abs=0.05)


THREE_STEP = {
    "z": [(0.32, 0.32, 0.32), (0.60, 0.60, 0.76), (0.21, 0.21, 0.13), (0.48,)],
    "modified-z": [(0.49, 0.49, 0.58), (0.41, 0.42, 0.76), (0.37, 0.39, 0.47), (0.67,)],
    "moving-z": [(0.52, 0.52, 0.68), (0.56, 0.56, 0.56), (0.32, 0.34, 0.33), (0.71,)],
    "isolation-forest": [(0.06, 0.06, 0.41), (0.40, 0.40, 0.76), (0.19, 0.20, 0.24), (0.14,)],
}


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("detector", THREE_STEP)
def test_three_step_pipeline(name, detector):
    expected = THREE_STEP[detector][SETS.index(name)]
    for placement, f1 in zip(["first", "steepest", "rises"][-len(expected) :], expected, strict=True):
        result = run(name, genome=False, method="three-step", detector=detector, placement=placement)
        assert agreement(name, result)[1] == pytest.approx(f1, abs=0.05 if detector == "isolation-forest" else 0.02)


@pytest.mark.parametrize(
    ("name", "from_predator", "from_reference"),
    [("simulated", 0.85, 0.94), ("ecoli", 0.77, 0.84), ("alteromonas", 0.39, 0.78), ("synechocystis", 0.65, 0.74)],
)
def test_trained_scorer(name, from_predator, from_reference):
    predator = run(name, method="tsspredator") if name == "ecoli" else data(name, "tsspredator_default.tsv.gz")
    for labels, f1 in ((predator, from_predator), (data(name, "reference.tsv.gz"), from_reference)):
        assert agreement(name, run(name, method="trained", reference=labels))[1] >= f1 - 0.05


def master_table(path):
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", ["simulated", "alteromonas", "synechocystis"])
def test_compatible_caller_gives_the_sites_of_tsspredator(name, tmp_path):
    ours = master_table(run(name, method="tsspredator", preset="default").export("MasterTable.tsv", tmp_path / "t"))
    theirs = master_table(data(name, "tsspredator_default.tsv.gz"))
    assert list(ours) == list(theirs)
    key = ["SuperPos", "SuperStrand", "Condition"]
    ours["Condition"] = ours["Condition"].replace("all", theirs["Condition"][0])
    ours, theirs = (table.query("enriched == '1'").drop_duplicates(key) for table in (ours, theirs))
    both = ours.merge(theirs, on=key)
    assert len(both) >= 0.99 * max(len(ours), len(theirs))
    for column in ("contigPos", "Sequence -50 nt upstream + TSS (51nt)"):
        assert (both[f"{column}_x"] == both[f"{column}_y"]).mean() >= 0.99
    heights = both[["stepHeight_x", "stepHeight_y"]].astype(float).to_numpy().T
    assert np.isclose(*heights, atol=0.011).mean() >= 0.98


@pytest.mark.parametrize(("name", "documented"), list(zip(SETS, [0.82, 0.76, 0.39, 0.70], strict=True)))
def test_the_default_beats_every_preset_of_tsspredator(name, documented):
    presets = ["very-specific", "specific", "balanced", "sensitive", "very-sensitive"]
    best = max(agreement(name, run(name, genome=False, method="tsspredator", preset=preset))[1] for preset in presets)
    assert default_run(name).summary["f1"] > best == pytest.approx(documented, abs=0.006)


def test_classes_of_the_alteromonas_sites():
    result = strandline.tss_classify(
        data("alteromonas", "tsspredator_default.tsv.gz"), data("alteromonas", "genes.gff.gz")
    )
    counts = {"primary": 67, "secondary": 13, "internal": 179, "antisense": 80, "orphan": 23}
    assert result.classes["class"].value_counts().to_dict() == counts


def test_classes_and_utrs_of_the_bacteroides_sites(tmp_path):
    source = data("bacteroides", "MasterTable.tsv.gz")
    # TSSpredator passes over pseudogenes.
    lines = gzip.decompress(data("bacteroides", "genes.gff.gz").read_bytes()).splitlines(keepends=True)
    result = strandline.tss_classify(
        source, written(tmp_path, b"".join(one for one in lines if b"pseudo=true" not in one))
    )
    counts = result.classes["class"].replace("secondary", "primary").value_counts().to_dict()
    assert (result.summary["sites"], counts) == (
        3822,
        {"primary": 2187, "internal": 818, "antisense": 1080, "orphan": 316},
    )
    columns = ["Pos", "Strand", "Locus_tag", "UTRlength", "GeneLength", "Internal", "Antisense", "Primary"]
    tables = (master_table(path) for path in (result.export("MasterTable.tsv", tmp_path / "t"), source))
    ours, theirs = (set(table[columns].itertuples(index=False, name=None)) for table in tables)
    assert {row[:-1] for row in ours} == {row[:-1] for row in theirs}
    assert len(ours - theirs) <= 6


@pytest.mark.parametrize("name", ["ecoli", "alteromonas", "synechocystis"])
def test_swapped_strands_show_in_every_real_set(name):
    swapped = [
        Source(path.name.replace("forward", "#").replace("reverse", "forward").replace("#", "reverse"), path)
        for path in tracks(name)
    ]
    with pytest.raises(InputError, match="swapped-strands"):
        strandline.tss(swapped, annotation=next(data(name, "").glob("genes.*")), unit=1)
