"""Real BAM collections, side files, and what is wrong with them."""

import shutil

import pandas as pd
import pysam
import pytest

import strandline
from strandline import InputError, catalog
from strandline.analyses.strandseq.simulate.cells import Experiment
from strandline.analyses.strandseq.simulate.reads import Haplotypes, write_bam
from strandline.running.run import preview
from tests.analyses.strandseq.helpers import MB, counts_of, states_of, table_file
from tests.support import codes

pytestmark = pytest.mark.xdist_group("strandseq")

LENGTHS = {
    "chr1": 5 * MB,
    "chr2": 4_050_000,
    "chrM": 16_569,
    "chr1_KI270706v1_random": 175_055,
    "chrUn_GL000220v1": 161_802,
}
EXPERIMENT = Experiment(LENGTHS, cells=4, exchanges_per_mb=0, reads_per_mb=(150, 200))
HAPLOTYPES = Haplotypes.of(EXPERIMENT, spacing=10_000)


@pytest.fixture(scope="module")
def bams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bams")
    return [
        write_bam(folder / f"lib{at}.sort.mdup.bam", EXPERIMENT, cell, HAPLOTYPES) for at, cell in enumerate(EXPERIMENT)
    ]


def rewritten(path, folder, *, groups=None, keep=lambda read: True, length=None):
    with pysam.AlignmentFile(str(path)) as reads:
        header = reads.header.to_dict() | ({"RG": groups} if groups else {})
        header["SQ"][0]["LN"] = length or header["SQ"][0]["LN"]
        with pysam.AlignmentFile(str(folder / path.name), "wb", header=header) as out:
            for read in filter(keep, reads):
                out.write(read)
    return folder / path.name


def refused(code, *inputs, **arguments):
    with pytest.raises(InputError) as caught:
        strandline.strandseq(*inputs, **arguments)
    assert caught.value.code == code
    return caught.value


def test_only_primary_chromosomes_are_kept_unless_asked(bams):
    result = strandline.strandseq(bams)
    assert list(result.counts.chrom.unique()) == ["chr1", "chr2"]
    assert list(result.cells.cell) == ["cell1", "cell2", "cell3", "cell4"]
    assert codes(result) == {"other-sequences", "no-track", "limits-of-counts"}
    assert set(strandline.strandseq(bams, chromosomes="2,MT").counts.chrom) == {"chr2", "chrM"}
    refused("unknown-chromosome", bams, chromosomes=["chr7"])


def test_counts_equal_the_simulated_ones(bams):
    truth = counts_of(EXPERIMENT).query("chrom in ('chr1', 'chr2')")
    assert (strandline.strandseq(bams).counts[["c", "w"]].to_numpy() == truth[["c", "w"]].to_numpy()).all()


def test_cells_are_named_by_file_when_read_groups_collide(bams, tmp_path):
    result = strandline.strandseq([rewritten(bam, tmp_path, groups=[{"ID": "1", "SM": "S"}]) for bam in bams])
    assert list(result.cells.cell) == ["lib0", "lib1", "lib2", "lib3"]
    assert "cells-named-by-file" in codes(result)


def test_a_sample_name_for_each_file_is_a_question(bams, tmp_path):
    files = [rewritten(bam, tmp_path, groups=[{"ID": f"c{at}", "SM": f"s{at}"}]) for at, bam in enumerate(bams)]
    error = refused("one-sample-per-cell", files)
    assert (error.field, error.choices) == ("samples", ["one", "separate"])
    with pytest.raises(InputError, match="one-sample-per-cell"):
        preview(catalog.find("strandseq"), {"cells": files}, {})
    assert strandline.strandseq(files, samples="one").cells["sample"].nunique() == 1
    assert strandline.strandseq(files, samples="separate").cells["sample"].nunique() == 4


def test_unmarked_duplicates_are_a_warning(bams, tmp_path):
    files = [rewritten(bam, tmp_path, keep=lambda read: not read.is_duplicate) for bam in bams]
    assert "duplicates-not-marked" in codes(strandline.strandseq(files))


def test_a_truncated_bam_is_named(bams, tmp_path):
    (tmp_path / "cut.bam").write_bytes(bams[0].read_bytes()[:-3000])
    assert refused("damaged-alignments", [*bams[1:], tmp_path / "cut.bam"]).source == "cut.bam"


def test_files_that_do_not_belong_together(bams, tmp_path):
    refused("different-assemblies", [*bams[:3], rewritten(bams[3], tmp_path, length=6 * MB)])
    refused(
        "several-cells-in-file", rewritten(bams[0], tmp_path, groups=[{"ID": "a", "SM": "a"}, {"ID": "b", "SM": "b"}])
    )
    assert refused("mixed-inputs", [*bams, table_file(tmp_path, counts_of(EXPERIMENT))]).source == "counts.tsv"
    refused("no-usable-bins", bams, min_mapq=61)
    shutil.copy(bams[0], tmp_path / "a.bam.bai")
    refused("not-alignments", tmp_path / "a.bam.bai")


@pytest.mark.parametrize(
    "text",
    [
        "cell1\ncell3\n",
        "Cell\r\nlib0.sort.mdup.bam\r\n\r\nbam/lib2.bam\r\n",
        "cell\tprediction\tprobability\nlib0.sort.mdup.bam\t1\t0.9\nlib1.sort.mdup.bam\t0\t0.1\nlib2.sort.mdup.bam\t1\t0.8\n",
    ],
    ids=["names", "files", "labels"],
)
def test_a_list_chooses_the_cells(bams, tmp_path, text):
    (tmp_path / "good.txt").write_text(text)
    result = strandline.strandseq(bams, include=tmp_path / "good.txt")
    assert list(result.cells.cell) == ["cell1", "cell3"]
    assert "unknown-cells" not in codes(result)


def test_a_list_with_unknown_cells(bams):
    assert "unknown-cells" in codes(strandline.strandseq(bams, include=pd.DataFrame({"cell": ["cel1", "cell2"]})))
    refused("no-cell-included", bams, include=pd.DataFrame({"cell": ["other"]}))


def test_exclude_and_whitelist(bams):
    track = EXPERIMENT.track()
    track.loc[10:14, "class"] = "None"
    result = strandline.strandseq(
        bams,
        track,
        exclude=pd.DataFrame([["2", 250_000, 300_001]]),
        whitelist=pd.DataFrame([["1", 1_150_000, 1_300_000]]),
    )
    assert result.masked[["chrom", "start", "end", "reason"]].to_numpy().tolist() == [
        ["chr1", 1_000_000, 1_100_000, "track"],
        ["chr1", 1_300_000, 1_500_000, "track"],
        ["chr2", 200_000, 400_000, "excluded"],
        ["chr2", 4_000_000, 4_050_000, "short_bin"],
    ]


def test_the_track_sets_the_bin_size_of_reads_and_must_match_a_table(bams):
    track, counts = Experiment(LENGTHS, 1, bin_size=200_000).track(), counts_of(EXPERIMENT)
    from_reads = strandline.strandseq(bams, track)
    assert from_reads.details["bin_size"] == 200_000
    assert "set the bin size to 200000" in refused("track-mismatch", counts, track).hint
    pd.testing.assert_frame_equal(strandline.strandseq(counts, track, bin_size=200_000).counts, from_reads.counts)
    refused("bin-size-mismatch", counts, bin_size=150_000)
    refused("track-mismatch", bams, Experiment(LENGTHS | {"chr2": 4_170_000}, 1).track())


def test_a_table_of_thin_cells_asks_for_larger_bins():
    counts = counts_of(Experiment(LENGTHS, 3, reads_per_mb=(10, 15)))
    assert refused("low-coverage", counts).field == "bin_size"
    assert strandline.strandseq(counts, bin_size=MB).summary["cells_passed"] == 3


def test_variants_need_reads(tmp_path):
    refused("phasing-needs-reads", counts_of(EXPERIMENT), variants=HAPLOTYPES.write_vcf(tmp_path / "v.vcf", EXPERIMENT))


def test_states_that_do_not_fit_the_cells(bams):
    states = states_of(EXPERIMENT)
    refused("states-mismatch", bams, states=states.assign(cell="x" + states.cell))
    assert "states-incomplete" in codes(strandline.strandseq(bams, states=states[states.cell != "cell2"]))
    swapped = states.assign(sample="other", **{"class": states["class"].str.translate(str.maketrans("WC", "CW"))})
    assert "states-disagree" in codes(strandline.strandseq(bams, states=swapped))


def test_users_text_stays_text(tmp_path):
    counts = counts_of(EXPERIMENT).replace({"cell": {"cell1": "<a href='x'>=1</a>"}})
    result = strandline.strandseq(counts)
    for name in result.figures:
        drawn = result.figure(name).to_plotly_json()
        for trace in drawn["data"]:
            trace.pop("customdata", None)
        drawn["layout"].pop("meta", None)
        assert "<a href" not in str(drawn)


def test_preview_of_a_table(tmp_path):
    seen = preview(catalog.find("strandseq"), {"cells": table_file(tmp_path, counts_of(EXPERIMENT))}, {})
    assert seen.summary[-1].value == 100_000
    assert seen.tables[0].columns[-2:] == ["Crick reads", "Watson reads"]
