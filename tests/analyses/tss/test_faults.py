"""Inputs that once gave a wrong result or a needless refusal, each with its right one."""

import gzip

import pandas as pd
import pytest

import strandline
from strandline import catalog
from strandline.contract.errors import InputError
from strandline.running.run import preview
from tests.examples import example_of
from tests.support import codes, fault_data, written

BOTH_SITES = [(470, "+"), (2440, "-")]


def case(*parts):
    return fault_data("tss", *parts)


def rows(table, *columns):
    return [tuple(row) for row in table[list(columns)].astype(object).where(table.notna(), None).to_numpy()]


def places(result):
    return rows(result.sites, "position", "strand")


def classified(name, sites="sites.tsv", **options):
    return strandline.tss_classify(case(name, sites), case(name, "genes.gff3"), **options)


def test_a_step_that_is_as_high_in_the_control_is_no_site():
    result = strandline.tss(case("not_enriched"))
    assert [site for site in places(result) if site[1] == "+"] == [(470, "+")]
    assert {1200, 1900} <= set(result.unenriched_sites["position"])


def test_library_bias_is_no_promoter_and_no_enrichment():
    inputs = {"tracks": case("library_bias", "tracks"), "genome": case("library_bias", "genome.fa")}
    with pytest.raises(InputError, match=r"spread of their ratio is 2\.\d.*\[not-enriched\]"):
        strandline.tss(**inputs)
    forced = strandline.tss(**inputs, allow_unenriched=True)
    assert {"not-enriched", "no-promoter"} <= codes(forced)
    assert forced.summary["sites"] < 10
    alone = inputs | {"tracks": sorted(inputs["tracks"].glob("wt_TEX*"))}
    with pytest.raises(InputError, match=r"show no promoter.*\[not-enriched\]"):
        strandline.tss(**alone)
    assert strandline.tss(**alone, allow_unenriched=True).conditions["promoter_gain"].item() < 0


@pytest.mark.parametrize(
    ("sheet", "code"), [("two_controls.tsv", "not-enriched"), ("swapped.tsv", "swapped-libraries")]
)
@pytest.mark.parametrize("given", [("genome", "annotation"), ("annotation",), ()])
def test_wrong_roles_stop_the_run_and_show_in_the_preview(sheet, code, given):
    example = example_of("tss").inputs
    inputs = {name: example[name] for name in ("tracks", *given)} | {"design": case("roles", sheet)}
    with pytest.raises(InputError, match=rf"\[{code}\]"):
        strandline.tss(**inputs)
    assert code in codes(preview(catalog.find("tss"), inputs, {}))


def test_swapped_strands_show_without_an_annotation():
    with pytest.raises(InputError, match=r"Exchange forward and reverse.*\[swapped-strands\]"):
        strandline.tss(case("swapped_strands", "tracks"), genome=case("swapped_strands", "genome.fa"))


def test_rrna_moves_no_other_gene_s_calls(tmp_path):
    def outside(table):
        return table[table["position"] < 219_000].reset_index(drop=True)

    for path in case("rrna", "tracks").iterdir():
        lines = gzip.decompress(path.read_bytes()).decode().splitlines(keepends=True)
        kept = [line for line in lines if not line[0].isdigit() or int(line.split()[0]) < 219_100]
        written(tmp_path, "".join(kept), path.stem)
    inputs = {"genome": case("rrna", "genome.fa"), "annotation": case("rrna", "genes.gff3")}
    with_rrna, without = strandline.tss(case("rrna", "tracks"), **inputs), strandline.tss(tmp_path, **inputs)
    pd.testing.assert_frame_equal(outside(with_rrna.sites), outside(without.sites), atol=0.02, rtol=0.01)
    assert len(outside(with_rrna.processing_sites)) == pytest.approx(637, abs=10)
    assert with_rrna.libraries["left_out"].tolist() == pytest.approx([0.03, 0.03, 0.85, 0.85], abs=0.02)
    for annotation in (inputs["annotation"], None):
        judged = inputs | {"annotation": annotation, "reference": case("rrna", "true_sites.tsv")}
        assert strandline.tss(case("rrna", "tracks"), **judged).summary["f1"] >= 0.88


def test_only_a_gene_with_a_cds_has_a_utr():
    result = classified("leaderless")
    assert rows(result.classes, "position", "class", "biotype", "distance", "utr_length", "leaderless") == [
        (195, "primary", "tRNA", 5, None, False),
        (600, "primary", "ncRNA", 0, None, False),
        (1000, "primary", "protein_coding", 80, 80, False),
        (2000, "primary", "protein_coding", 0, 0, True),
    ]
    assert result.summary["median_utr"] == 40
    assert result.figure("utr_lengths").data[0].name == "Primary (1 of 2 leaderless)"
    assert "no-heights" not in codes(result)


@pytest.mark.parametrize("genome", [True, False])
def test_a_utr_and_the_reads_reach_across_the_origin(genome):
    given = {"genome": case("genome.fa") if genome else None}
    assert rows(classified("origin", **given).classes, "class", "gene", "utr_length") == [("primary", "dnaA", 60)]
    result = strandline.tss(case("origin", "tracks"), annotation=case("origin", "genes.gff3"), **given)
    assert rows(result.classes, "position", "strand", "gene", "utr_length") == [
        (2440, "-", "other", 40),
        (2941, "+", "dnaA", 60),
    ]


def test_sites_are_classified_against_pseudogenes():
    assert rows(classified("pseudogene").classes, "class", "gene", "pseudogene") == [
        (kind, "broken", True) for kind in ("primary", "internal", "antisense")
    ]
    bakta = strandline.tss_classify(fault_data("formats", "sites.tsv"), fault_data("formats", "bakta.gff3"))
    assert rows(bakta.classes, "class", "pseudogene") == [("primary", marked) for marked in (False, True, True, True)]


def test_features_end_where_a_sequence_begins():
    result = strandline.tss_classify(fault_data("formats", "sites.tsv"), fault_data("formats", "implied-fasta.gff3"))
    assert rows(result.classes, "class", "gene")[0] == ("primary", "g1")


def test_without_heights_the_list_s_own_primaries_stand_or_else_the_nearest():
    def primaries(result):
        return result.classes.query("`class` == 'primary'")["position"].tolist()

    result = classified("annogesic_types", "sites.gff")
    assert (primaries(result), codes(result)) == ([470, 2520], {"listed-primaries"})
    for height, said in ((None, "has no heights"), (10, "heights are all equal")):
        listed = result.sites[["position", "strand"]].assign(height=height)
        bare = strandline.tss_classify(listed, case("annogesic_types", "genes.gff3"))
        assert primaries(bare) == [470, 2430]
        assert [notice.code for notice in bare.notices if said in notice.message] == ["no-heights"]


@pytest.mark.parametrize("name", ["bam", "three_columns", "gr", "geo_names", "equal_neighbours", "tap_only"])
def test_ordinary_files_are_read(name):
    result = strandline.tss(case(name))
    assert places(result) == BOTH_SITES
    assert result.conditions["condition"].str.upper().tolist() == ["WT"]


def test_accessions_of_three_replicons():
    inputs = (case("accessions", name) for name in ("tracks", "genome.fa", "genes.gff3"))
    result = strandline.tss(**dict(zip(("tracks", "genome", "annotation"), inputs, strict=True)))
    assert result.classes.query("`class` == 'primary'")["replicon"].nunique() == 3


@pytest.mark.parametrize("file", ["genbank/genome.gbk", "prokka/genome_with_fasta.gff"])
@pytest.mark.parametrize("slots", [("annotation",), ("genome",), ("annotation", "genome")])
def test_one_file_gives_the_genome_and_the_genes(file, slots):
    result = strandline.tss(case("bam"), **dict.fromkeys(slots, case(file)))
    assert rows(result.classes, "position", "class", "utr_length")[0] == (470, "primary", 30)
    assert "promoters.fasta" in result.exports
    assert strandline.tss_classify(case("genbank", "sites.tsv"), case(file)).summary["median_utr"] == 30
