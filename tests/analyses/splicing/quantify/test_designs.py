"""Which samples have a Psi, and how a study's sheet shapes the comparison."""

import numpy as np
import pytest
from scipy import special

import strandline
from strandline.inputs.stored_psi import about_samples
from tests.analyses.splicing.helpers import gtf_lines, psi_frame, star_lines
from tests.analyses.splicing.studies import EXONS, sequenced, write_cassettes, write_genes, write_retention
from tests.support import codes, written


def run(tmp_path, samples, gtf=None, **options):
    files = [written(tmp_path, star_lines(counts), f"s{n:02}.SJ.out.tab") for n, counts in enumerate(samples)]
    return strandline.splicing(files, written(tmp_path, gtf or gtf_lines([EXONS, EXONS[::2]]), "genes.gtf"), **options)


@pytest.mark.parametrize("total", [9, 10, 12])
def test_only_the_total_decides_whether_there_is_a_psi(tmp_path, total):
    samples = [{(201, 400): n, (551, 800): n, (201, 800): total - n} for n in range(total + 1)]
    found = psi_frame(run(tmp_path, samples, index_min_reads=1)).iloc[0]
    np.testing.assert_allclose(found, np.arange(total + 1) / total if total >= 10 else np.nan, rtol=1e-6)


TERMINAL = [[(101, 200), (401, 450)], [(101, 200), (801, 900)], [(1, 50), *EXONS]]


@pytest.mark.parametrize(
    ("onward", "tag", "found"), [(19, "", 1), (20, "", 0), (0, "mRNA_end_NF", 0), (0, "mRNA_start_NF", 1)]
)
@pytest.mark.parametrize("strand", "+-")
def test_a_last_exon_is_whole_and_its_reads_end_there(tmp_path, onward, tag, found, strand):
    def placed(span):
        return span if strand == "+" else (1000 - span[1], 1000 - span[0])

    gtf = gtf_lines([list(map(placed, exons)) for exons in TERMINAL], strand=strand).replace(
        '"t0";', f'"t0"; tag "{tag}";'
    )
    reads = {placed((201, 400)): 40, placed((201, 800)): 40, placed((551, 800)): onward}
    junctions = written(tmp_path, star_lines(reads, strand=strand), "a.SJ.out.tab")
    assert (strandline.splicing(junctions, written(tmp_path, gtf, "genes.gtf")).events.type == "ALE").sum() == found


def lanes_study(tmp_path, effect, **columns):
    rng, lane = np.random.default_rng(1), np.arange(12) % 2
    psi = special.expit(rng.normal(0, 1, (80, 1)) + rng.normal(0, effect, (80, 1)) * lane)
    return write_cassettes(tmp_path, rng, *sequenced(rng, psi), lane=np.array(["x", "y"])[lane], **columns)


def test_a_column_that_explains_splicing_is_a_question(tmp_path):
    inputs = lanes_study(tmp_path, 1, group=np.repeat(["a", "b"], 6))
    with pytest.raises(strandline.InputError, match="choose-covariates") as asked:
        strandline.splicing(**inputs)
    assert (asked.value.field, asked.value.choices) == ("adjust_for", ["lane", "none"])
    assert "adjusted_delta_psi" in strandline.splicing(**inputs, adjust_for="lane").changes
    assert "adjusted" not in codes(strandline.splicing(**inputs, adjust_for="none"))


def test_each_group_against_the_rest_with_the_sheet_handed_on(tmp_path):
    result = strandline.splicing(**lanes_study(tmp_path, 0, tissue=np.repeat(list("abc"), 4)), compare="rest")
    assert set(result.changes.comparison) == {f"{name} vs all others" for name in "abc"}
    assert about_samples(result).loc["s5"].to_dict() == {"group": "b", "lane": "y", "tissue": "b"}


def test_a_batch_that_is_the_group_is_refused(tmp_path):
    with pytest.raises(strandline.InputError, match="confounded"):
        strandline.splicing(**lanes_study(tmp_path, 0, group=list("aabb") * 3, batch=list("ppqq") * 3))


def test_paired_patients_beside_controls_of_their_own(tmp_path):
    rng, patient = np.random.default_rng(1), np.r_[0:4, 0:8]
    logit = rng.normal(0, 1, (80, 8))[:, patient]
    logit[:10, 4:8] += 1.2
    group = np.repeat(["normal", "tumour", "healthy"], 4)
    inputs = write_cassettes(tmp_path, rng, *sequenced(rng, special.expit(logit), 500), group=group, patient=patient)
    result = strandline.splicing(**inputs)
    assert "allowing for patient (except in healthy vs normal and healthy vs tumour)" in result.manifest.methods
    changes = result.changes
    paired = strandline.splicing(**inputs, keep=["group!=healthy"]).changes.set_index("event")
    within = changes.query("comparison == 'tumour vs normal'").set_index("event")
    np.testing.assert_allclose(within.p, paired.p[within.index], rtol=1e-6)
    assert set(within.query("q < 0.05").gene) >= {f"G{number}" for number in range(10)}
    between = changes.query("comparison == 'healthy vs normal'")
    assert between.p.notna().all()
    assert not (between.q < 0.05).any()


def test_a_sheet_of_measurements_has_no_groups(tmp_path):
    sheet = written(tmp_path, "cell,time,x\ns00,0.25,1.5\ns01,0.75,-2.5\n", "cells.csv")
    result = run(tmp_path, [{(201, 400): 30, (551, 800): 30, (201, 800): 10}] * 2, groups=sheet)
    assert (result.details["groups"], about_samples(result).time.tolist()) == (None, ["0.25", "0.75"])


def test_retention_its_depth_and_its_cautions(tmp_path):
    inputs = write_retention(tmp_path, np.random.default_rng(1), np.tile([0.1, 0.6], (3, 1)), 2000, group=["a", "b"])
    with inputs["annotation"].open("a") as gtf:
        gtf.write('c\tx\texon\t1290\t1310\t.\t-\t.\tgene_id "inside"; transcript_id "i";\n')
    with inputs["junctions"][0].open("a") as sam:
        sam.write("*\t0\tc\t2181\t255\t40M\t*\t0\t0\t*\t*\n" * 20_000)
    result = strandline.splicing(**inputs)
    assert result.events.caution.tolist() == ["", "overlaps another gene's exon", "uneven junctions"]
    np.testing.assert_allclose(psi_frame(result), [[0.1, 0.6], [0.1, 0.6], [np.nan] * 2], atol=0.03)
    assert result.samples.median_retention.tolist() == pytest.approx([0.1, 0.6], abs=0.03)

    event = result.events.event[0]
    arcs = result.figure_numbers("event_view", event=event).query("track == 'b'").reads
    (labels,) = (
        trace.text for trace in result.figure("event_view", event=event).data if trace.hovertext and trace.text
    )
    assert f"0–{arcs.iloc[0] + arcs.iloc[1:].max():,.0f}" in labels
    again = strandline.splicing(inputs["junctions"][1], inputs["annotation"], events=result)
    assert psi_frame(again).loc[event, "s1"] == psi_frame(result).loc[event, "s1"]


def test_unspliced_rna_in_one_group_gives_no_finding_from_a_few_introns(tmp_path):
    second = np.arange(24) >= 12
    retention = np.tile(np.where(second, 0.5, 0.02), (4, 1))
    inputs = write_retention(tmp_path, np.random.default_rng(1), retention, group=second, pseudotime=np.arange(24) / 25)
    result = strandline.splicing(**inputs, adjust_for="none")
    assert result.changes.delta_psi.tolist() == pytest.approx([0.48] * 4, abs=0.08)
    assert result.changes.p.isna().all()
    voyages, trends = strandline.voyages(result), strandline.splicing_trends(result)
    assert (voyages.summary["tested"], len(voyages.waypoints), trends.summary["tested"]) == (0, 8, 0)
    assert all("retention-not-tested" in codes(one) for one in (result, voyages, trends))
    assert "too-few-cells" not in codes(trends)


def test_an_unpaired_comparison_does_not_claim_to_allow_for_the_donor(tmp_path):
    inputs = lanes_study(tmp_path, 0, group=np.repeat(["a", "b"], 6), donor=list("pqrstupvwxyz"))
    result = strandline.splicing(**inputs)
    for one in (result, strandline.voyages(result, min_cells=5)):
        assert codes(one) & {"adjusted", "unpaired"} == {"unpaired"}
        assert "allowing for" not in one.manifest.methods


def test_an_opposite_genes_exon_does_not_pass_for_a_retained_intron(tmp_path):
    inputs = write_retention(tmp_path, np.random.default_rng(1), np.full((3, 2), 0.4), group=["a", "b"])
    with inputs["annotation"].open("a") as genes:
        genes.write('c\tx\texon\t1150\t1450\t.\t-\t.\tgene_id "opposite"; transcript_id "o";\n')
    assert list(strandline.splicing(**inputs).events.gene) == ["G0", "G2"]


def test_a_genome_of_another_build_stops_the_run_but_an_annotation_of_one_gene_does_not(tmp_path):
    rng = np.random.default_rng(1)
    inputs = write_cassettes(tmp_path, rng, *np.full((2, 120, 2), 30), group=["a", "b"])
    with pytest.raises(strandline.InputError, match=r"0 of the events' 360 junctions.*wrong-genome"):
        strandline.splicing(**inputs, genome=written(tmp_path, ">c\n" + "A" * 121_000, "genome.fa"))
    write_genes(tmp_path, 1)
    assert list(strandline.splicing(**inputs).events.gene) == ["G0"]
