"""A whole simulated study: formats, scaling, the threshold, the exports and further steps."""

import json
import shutil

import numpy as np
import pandas as pd
import pysam
import pytest

import strandline
from strandline import catalog
from strandline.analyses.tss.model.simulated_reads import SimulationPlan
from strandline.analyses.tss.reading.tracks import read_track
from strandline.analyses.tss.simulate import write_study
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.running.run import preview
from tests.support import codes, package, written

pytestmark = pytest.mark.xdist_group("tss-study")
PLACE = ["replicon", "position", "strand"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return dict(write_study(tmp_path_factory.mktemp("study"), SimulationPlan(length=100_000)).inputs)


@pytest.fixture(scope="module")
def result(inputs):
    return strandline.tss(**inputs)


def stretches(path):
    track = read_track(Source.of(path))
    return iter(
        zip(
            np.array(track.names)[track.replicon].tolist(),
            track.start.tolist(),
            track.end.tolist(),
            track.value.tolist(),
            strict=True,
        )
    )


def as_bedgraph(paths, folder, factor_of):
    for path in paths:
        lines = (
            f"{name}\t{start}\t{end}\t{value * factor_of(path.name):.6g}\n"
            for name, start, end, value in stretches(path)
        )
        written(folder, "".join(lines), f"{path.stem}.bedgraph")
    return folder


def test_the_true_sites_are_found(result):
    assert result.summary["f1"] > 0.85
    assert not [notice for notice in result.notices if notice.level == "warning"]


@pytest.mark.parametrize("method", ["step", "three-step", "tsspredator"])
def test_scaled_bedgraph_gives_the_same_sites(inputs, tmp_path, method):
    def factor_of(name):
        # TSSpredator's rules compare a library with its control as the files give them, so the two share a factor.
        control = 41.3 if "control" in name and method != "tsspredator" else 1
        return control * (0.0173 if "rep1" in name else 3) * (2.5 if "stationary" in name else 1)

    scaled = strandline.tss(as_bedgraph(inputs["tracks"], tmp_path, factor_of), genome=inputs["genome"], method=method)
    plain = strandline.tss(inputs["tracks"], genome=inputs["genome"], method=method)
    assert "scaled-library" in codes(scaled)
    # TSSpredator's step height is in the units of the track.
    pd.testing.assert_frame_equal(scaled.sites.drop(columns="height"), plain.sites.drop(columns="height"))


def test_bigwig_gives_the_same_sites(inputs, result, tmp_path):
    for path in inputs["tracks"]:
        package("pybigtools").open(str(tmp_path / f"{path.stem}.bw"), "w").write(
            {"chromosome": 87_500, "plasmid": 12_500}, stretches(path)
        )
    pd.testing.assert_frame_equal(strandline.tss(**inputs | {"tracks": tmp_path}).sites, result.sites)


def test_swapped_strands_are_refused_and_the_grid_cures_them(inputs, result):
    grid = preview(catalog.find("tss"), inputs, {}).tables[0]
    design = pd.DataFrame(grid.rows, columns=grid.columns)
    swapped = design.replace({"strand": {"forward": "reverse", "reverse": "forward"}})
    with pytest.raises(InputError, match=r"mostly antisense.*\[swapped-strands\]"):
        strandline.tss(**inputs, design=swapped)
    assert "swapped-strands" in codes(strandline.tss(**inputs, design=swapped, allow_antisense=True))
    pd.testing.assert_frame_equal(strandline.tss(**inputs, design=design).sites, result.sites)


def test_a_replicate_whose_treatment_failed_is_named(inputs):
    tracks = [
        Source(path.name.replace("control_rep2", "enriched_rep3"), path)
        for path in inputs["tracks"]
        if "exp" in path.name
    ]
    (notice,) = (one for one in strandline.tss(tracks).notices if one.code == "weak-replicate")
    assert "replicate 3" in notice.message


def test_the_preview_shows_the_grid_beside_its_question(inputs):
    seen = preview(
        catalog.find("tss"),
        {"tracks": [Source(f"{name}.wig", path) for name, path in zip("ab", inputs["tracks"], strict=False)]},
        {},
    )
    assert [row[seen.tables[0].columns.index("strand")] for row in seen.tables[0].rows] == ["", ""]
    assert codes(seen) == {"unclear-strand"}


@pytest.mark.parametrize("threshold", [-2, 2.6])
def test_moving_the_threshold_equals_a_new_run(inputs, result, tmp_path, threshold):
    rerun = strandline.tss(**inputs, threshold=threshold)
    assert rerun.summary["sites"] != result.summary["sites"]
    for name in result.exports:
        moved = result.export(name, tmp_path / "moved", threshold=threshold)
        assert moved.read_bytes() == rerun.export(name, tmp_path / "rerun").read_bytes(), name
    assert f"{rerun.summary['sites']} sites" in result.figure("scores", threshold=threshold).layout.title.text
    assert f"F1 {rerun.summary['f1']:.3f}" in result.figure("precision_recall", threshold=threshold).data[-1].name
    assert sum(len(trace.x) for trace in result.figure("site_map", threshold=threshold).data) == rerun.summary["sites"]


@pytest.mark.parametrize("export", ["sites.gff3", "sites.bed", "MasterTable.tsv", None])
def test_exports_read_back_to_the_same_classes(inputs, result, tmp_path, export):
    listed = result.export(export, tmp_path / "list") if export else result
    again = strandline.tss_classify(listed, inputs["annotation"], reference=result)
    columns = [*PLACE, "class", "gene", "utr_length"]
    pd.testing.assert_frame_equal(again.classes[columns], result.classes[columns])
    assert again.summary["f1"] == 1


def test_promoter_sequences_are_those_of_the_genome(inputs, result, tmp_path):
    genome = {entry.name: entry.sequence for entry in pysam.FastxFile(str(inputs["genome"][0]))}
    entries = list(pysam.FastxFile(str(result.export("promoters.fasta", tmp_path / "p.fa"))))
    for entry, (name, at, strand) in zip(entries, result.sites[PLACE].to_numpy(), strict=True):
        reverse = genome[name][at - 1 : at + 50][::-1].translate(str.maketrans("ACGT", "TGCA"))
        assert entry.sequence == (genome[name][at - 51 : at] if strand == "+" else reverse)


def test_aligning_sharpens_the_planted_box(result):
    raw, aligned = (result.figure_numbers("promoter_logo", aligned=on).set_index("offset") for on in (False, True))
    assert "".join(aligned.loc[-12:-7].idxmax(axis=1)) == "TATAAT"
    assert aligned.loc[-11, "A"] > 1.2 * raw.loc[-11, "A"]


def test_the_browser_tracks_hold_the_coverage(inputs, result):
    expected = np.zeros(12_500)
    for path in inputs["tracks"]:
        if path.match("exponential_enriched_*_reverse.wig"):
            for name, start, end, value in stretches(path):
                expected[start:end] -= value * (name == "plasmid")
    reads = (result.libraries["starts"] * (1 - result.libraries["left_out"]))[:2].sum()
    stored = package("pybigtools").open(str(result.file("condition1_enriched_reverse.bw"))).values("plasmid", fillna=0)
    np.testing.assert_allclose(stored, expected * 1e6 / reads, rtol=1e-5)


def test_a_list_that_counts_from_zero_is_noticed(inputs, result):
    shifted = result.sites[PLACE].assign(position=lambda sites: sites["position"] - 1)
    assert "lists-offset" in codes(strandline.tss_classify(shifted, inputs["annotation"], reference=result))
    assert "lists-offset" not in codes(result)


def test_a_trained_scorer_is_plain_data_that_serves_another_run(inputs, tmp_path):
    trained = strandline.tss(**inputs, method="trained")
    stored = trained.export("scorer.json", tmp_path / "scorer.json")
    reused = [strandline.tss(**inputs, method="trained", scorer=scorer) for scorer in (stored, trained)]
    pd.testing.assert_frame_equal(reused[0].sites, reused[1].sites)
    # The whole model has seen these sites; the run that trained it must report the humbler, held-out figure.
    assert reused[0].summary["f1"] > trained.summary["f1"] > 0.8
    damaged = json.loads(stored.read_text())
    damaged["trees"][0]["left"][0] = 99
    for content in (json.dumps(damaged), b"\x80\x04K\x01."):
        with pytest.raises(InputError, match="not-a-scorer"):
            strandline.tss(**inputs, method="trained", scorer=written(tmp_path, content))
    with pytest.raises(InputError, match="too-few-examples"):
        strandline.tss(**inputs | {"reference": trained.sites.head(10)}, method="trained")


def test_users_text_stays_text(inputs, tmp_path):
    name = "=<b>a;b,c</b>"
    design = pd.DataFrame({"file": [path.name for path in inputs["tracks"]]})
    design["condition"] = np.where(design["file"].str.startswith("stationary"), name, "plain")
    result = strandline.tss(inputs["tracks"], design)
    assert "%3D<b>a%3Bb%2Cc</b>" in result.export("sites.gff3", tmp_path / "gff").read_text()
    assert f"\t'{name}\t" in result.export("MasterTable.tsv", tmp_path / "master").read_text()
    assert not any("<b>" in str(result.figure(figure).to_dict()) for figure in result.figures)


def test_genes_come_from_cds_lines_where_there_are_no_gene_lines(tmp_path):
    lines = [
        ("region", 1, 5000, "+", "ID=c"),
        ("gene", 100, 400, "+", "ID=a"),
        ("CDS", 130, 400, "+", "ID=a_cds;Parent=a;product=kinase"),
        ("CDS", 1000, 1100, "+", "locus_tag=shifted"),
        ("CDS", 1102, 1400, "+", "locus_tag=shifted"),
        ("pseudogene", 2000, 2400, "+", "ID=dead"),
        ("CDS", 2000, 2400, "+", "Parent=dead"),
        ("gene", 4800, 5050, "-", "ID=round"),
    ]
    gff = "".join(f"c\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{rest}\n" for kind, start, end, strand, rest in lines)
    sites = pd.DataFrame({"position": [90, 1090, 1990, 20], "strand": list("+++-"), "height": range(4)})
    found = strandline.tss_classify(sites, written(tmp_path, gff)).classes.fillna({"gene": "", "product": ""})
    assert found[["position", "class", "gene", "product"]].to_numpy().tolist() == [
        [20, "internal", "round", ""],
        [20, "antisense", "a", "kinase"],
        [90, "primary", "a", "kinase"],
        [90, "antisense", "round", ""],
        [1090, "internal", "shifted", ""],
        [1990, "primary", "dead", ""],
    ]


def test_the_simulated_study_can_be_downloaded_and_rerun(inputs, tmp_path):
    plan = {"conditions": 1, "replicates": 1, "depth": 100_000}
    simulation = strandline.tss_simulation(inputs["genome"], inputs["reference"], **plan)
    shutil.unpack_archive(simulation.export("simulated_study.zip", tmp_path / "study.zip"), tmp_path)
    rerun = strandline.tss(tmp_path / "tracks", genome=tmp_path / "genome.fa", reference=tmp_path / "true_sites.tsv")
    assert rerun.summary["f1"] == simulation.summary["step_f1"]
    assert (
        strandline.tss_simulation(inputs["genome"], inputs["reference"], **plan, noise=20).summary["step_f1"]
        < rerun.summary["f1"] - 0.1
    )
    with pytest.raises(InputError, match="simulation-too-large"):
        strandline.tss_simulation(length=10_000_000, depth=10_000_000)
