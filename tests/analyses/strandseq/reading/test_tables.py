"""Count tables, tracks, strand states and SNV lists as people have them."""

import gzip

import numpy as np
import pysam
import pytest

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.reading.bed_reads import read_bed_reads
from strandline.analyses.strandseq.reading.bin_checks import chosen_chromosomes
from strandline.analyses.strandseq.reading.composite_counts import read_composite_counts
from strandline.analyses.strandseq.reading.count_table import read_count_table, read_count_tables
from strandline.analyses.strandseq.reading.gc import gc_of_bins
from strandline.analyses.strandseq.reading.pedigree import read_pedigree
from strandline.analyses.strandseq.reading.regions import with_whole_sequences
from strandline.analyses.strandseq.reading.snvs import read_snvs
from strandline.analyses.strandseq.reading.states import read_extra_copies, read_states
from strandline.analyses.strandseq.reading.track import read_track
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.notices import collect_notices
from strandline.formats.tables import columns
from tests.support import real_data, written

LONG = """\
chrom	start	end	sample	cell	c	w	class
chr10	0	100000	S	NA	1	2	WC
chr2	0	100000	S	NA	3	4	None
chr2	100000	200000	S	NA	5	6	WC
chr10	0	100000	S	007	7	8	WC
chr2	100000	200000	S	007	11	12	WC
chr2	0	100000	S	007	9	10	WC
"""
WIDE = """\
chrom,start,end,NA:w,NA:c,007:c,007:w
chr10,0,100000,2,1,7,8
chr2,0,100000,4,3,9,10
chr2,100000,200000,6,5,11,12
"""


def quoted(text):
    return "\n".join("\t".join(f'"{field}"' for field in line.split("\t")) for line in text.splitlines())


@pytest.mark.parametrize(
    "content",
    [
        LONG,
        WIDE,
        WIDE + "Total,100000,400000,12,9,27,30\n",
        gzip.compress(LONG.encode()),
        "\ufeff" + LONG.replace("\n", "\r\n\r\n"),
        LONG.replace("\n", "\r"),
        LONG.replace("\t", ";"),
        LONG.replace("\t", " "),
        LONG.replace("\t", " , "),
        "Counts of run 7\n\n" + LONG,
        LONG + LONG.splitlines()[0],
        quoted(LONG),
        LONG.replace("100000", "1e+05"),
        LONG.replace("chrom\tstart\tend\tsample\tcell\tc\tw", "Chr\tStart\tEnd\tSample\tCell\tCrick\tWatson"),
        LONG.replace("\t0\t100000", "\t1\t100000").replace("\t100000\t2", "\t100001\t2"),
        LONG.replace("chr2\t0\t100000\tS\t007", "2\t0\t100000\tS\t007"),
    ],
)
def test_count_tables_as_they_are_saved(tmp_path, content):
    counts = read_count_table(written(tmp_path, content, "S.tsv"))
    assert (counts.samples, counts.cells, counts.normalised) == (["S", "S"], ["NA", "007"], False)
    assert counts.bins.frame().to_numpy().tolist() == [
        ["chr2", 0, 100_000],
        ["chr2", 100_000, 200_000],
        ["chr10", 0, 100_000],
    ]
    assert counts.crick.tolist() == [[3, 5, 1], [9, 11, 7]]
    assert counts.watson.tolist() == [[4, 6, 2], [10, 12, 8]]


@pytest.mark.parametrize("block_bytes", [40, 1 << 20])
@pytest.mark.parametrize("save", [str, quoted])
@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        (LONG.replace("\t11\t", "\t-11\t"), "negative-count", 6),
        (LONG.replace("\t11\t", "\t\t"), "bad-count", 6),
        (LONG.replace("\t11\t", "\tnan\t"), "bad-count", 6),
        (LONG.replace("\t11\t", "\tmany\t"), "not-a-number", 6),
        (LONG + "chr2\t0\t100000\tS\tNA\t3\t4\tWC\n", "repeated-bin", 8),
        (LONG.replace("200000\tS\t007", "150000\tS\t007"), "unequal-bins", 6),
        (LONG.replace("chr10\t0\t100000\tS\t007\t7\t8\tWC\n", ""), "unequal-bins", None),
        (LONG.replace("\t100000\t200000", "\t50000\t150000"), "unequal-bins", None),
        (LONG.replace("\t100000\t200000\tS\tNA", "\t200000\t100000\tS\tNA"), "bad-position", 4),
        (LONG.replace("S\t007\t7", "S\t\t7"), "missing-value", 5),
        (LONG.replace("\tw\t", "\tx\t"), "missing-column", 1),
        (LONG.replace("00000", "00.000"), "bad-position", None),
        (LONG.splitlines()[0], "empty-file", None),
        (WIDE.replace(",", "\t").replace("007:w", "008:w"), "unpaired-column", 1),
    ],
)
def test_bad_count_tables_name_the_line(tmp_path, monkeypatch, block_bytes, save, content, code, line):
    monkeypatch.setattr(columns, "BLOCK_BYTES", block_bytes)
    with pytest.raises(InputError) as caught:
        read_count_table(written(tmp_path, save(content)))
    assert (caught.value.code, caught.value.line, caught.value.source) == (code, line, "table.tsv")


def test_several_tables_join_if_their_bins_agree(tmp_path):
    first = written(tmp_path, LONG, "a.tsv")
    assert read_count_tables([first, written(tmp_path, WIDE, "b.csv")]).samples == ["S", "S", "b", "b"]
    with pytest.raises(InputError, match="repeated-cell"):
        read_count_tables([first, first])
    with pytest.raises(InputError, match="unequal-bins"):
        read_count_tables([first, written(tmp_path, WIDE.replace("chr10", "chr11"), "b.csv")])


def test_too_many_bins_are_refused_before_they_are_made():
    with pytest.raises(InputError, match="too-many-bins"):
        Bins.tiling({"huge": 10**12}, 5000)


@pytest.mark.parametrize(
    ("lengths", "kept"),
    [
        ({"X": 9, "10": 9, "2": 9, "MT": 9, "GL000192.1": 9e6, "hs37d5": 35e6, "NC_007605": 2e5}, ["2", "10", "X"]),
        ({"chr6": 9, "chr6_GL000250v2_alt": 5e6, "HLA-A*01:01": 3e3, "chrEBV": 2e5}, ["chr6"]),
        ({"NC_000001.11": 2e8, "NT_187361.1": 2e6, "NC_012920.1": 2e4}, ["NC_000001.11"]),
        ({"ctg2": 5e5, "ctg1": 4e5}, ["ctg1", "ctg2"]),
    ],
)
def test_primary_chromosomes(lengths, kept):
    assert chosen_chromosomes(lengths, None) == kept


TRACK = """\
chrom	start	end	scalar	class
1	10000	20000	0.5	good
1	0	10000	1	None
1	20000	30000	0.001	good
1	30000	35000	2	good
"""


def test_a_track_gives_exposures_and_masks_with_or_without_chr(tmp_path):
    exposure, masked = read_track(written(tmp_path, TRACK)).on(Bins.tiling({"chr1": 35_000, "chrY": 10_000}, 10_000))
    np.testing.assert_array_equal(exposure, [1, 2, 1, 0.5, np.nan])
    assert masked.tolist() == [True, False, True, False, False]


@pytest.mark.parametrize(
    "bins",
    [
        Bins.tiling({"1": 35_000}, 5000),
        *(Bins.tiling(lengths, 10_000) for lengths in ({"2": 35_000}, {"1": 46_000}, {"1": 70_000}, {"1": 25_000})),
    ],
)
def test_a_track_for_other_bins_or_another_assembly_is_refused(tmp_path, bins):
    with pytest.raises(InputError, match="track-mismatch"):
        read_track(written(tmp_path, TRACK)).on(bins)


@pytest.mark.parametrize(
    "content", [TRACK.replace("0.5", "-1"), TRACK.replace("0.5", ""), TRACK + "1\t0\t10000\t1\tgood\n"]
)
def test_bad_tracks(tmp_path, content):
    with pytest.raises(InputError, match="bad-track"):
        read_track(written(tmp_path, content))


STATES = """\
sample cell chrom start end class
A c1 1 50 90 wc
A c1 1 0 50 WW
B c1 1 0 90 WC
B c2 chr1 0 90 CW
B c3 1 0 90 NA
"""


def test_a_cw_makes_its_sample_phased(tmp_path):
    states = read_states(written(tmp_path, STATES))
    assert states[["class", "phased"]].to_numpy().tolist() == [["WW", False], ["WC", False], ["WC", True], ["CW", True]]
    assert set(states.chrom) == {"1"}


def test_a_chromosome_with_many_wc_and_no_cw_is_not_phased(tmp_path):
    states = read_states(written(tmp_path, STATES + "".join(f"B d{at} 2 0 90 WC\n" for at in range(10))))
    assert not states.phased[states.chrom == "2"].any()


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [(STATES.replace("wc", "WX"), "bad-state", 2), (STATES.replace("0 50", "0 60"), "overlapping-states", 2)],
)
def test_bad_states(tmp_path, content, code, line):
    with pytest.raises(InputError) as caught:
        read_states(written(tmp_path, content))
    assert (caught.value.code, caught.value.line) == (code, line)


def test_extra_copies(tmp_path):
    copies = read_extra_copies(written(tmp_path, "cell,10q,22q,note\na,w,,sure\nb,C,W,\n"))
    assert copies[["cell", "unit", "strand"]].to_numpy().tolist() == [
        ["a", "10q", "W"],
        ["b", "10q", "C"],
        ["b", "22q", "W"],
    ]


VCF = """\
##fileformat=VCFv4.2
#CHROM	POS	ID	REF	ALT	QUAL	FILTER	INFO	FORMAT	mother	child
1	30	.	A	C,T	.	.	.	GT:DP	0/0:3	2|1:9
1	10	rs1	g	t	.	PASS	.	GT	0/1	0/1
1	20	.	A	AT	.	PASS	.	GT	0/1	0/1
1	40	.	A	C	.	LowQual	.	GT	0/1	0/1
1	50	.	A	C	.	PASS	.	GT	0/1	./1
2	10	.	A	C	.	PASS	.	GT	0/1	0/1
"""


def snvs_of(tmp_path, length=100, **arguments):
    return read_snvs(
        written(tmp_path, VCF), Bins.tiling({"chr1": length}, 10), **{"sample": None, "cell_samples": []} | arguments
    )


def test_only_passing_heterozygous_snvs_are_read(tmp_path):
    snvs = snvs_of(tmp_path, cell_samples=["child"])
    assert (snvs.places.tolist(), snvs.bases.tolist()) == ([9, 29], [list(b"GT"), list(b"CT")])
    assert snvs_of(tmp_path, sample="mother").places.tolist() == [9, 49]


def test_variants_that_do_not_fit(tmp_path):
    with pytest.raises(InputError) as caught:
        snvs_of(tmp_path)
    assert (caught.value.field, caught.value.choices) == ("variant_sample", ["mother", "child"])
    with pytest.raises(InputError, match="variants-mismatch"):
        snvs_of(tmp_path, length=25, sample="child")


def test_a_bcf_gives_what_its_vcf_gives(tmp_path):
    header = '##contig=<ID=1>\n##contig=<ID=2>\n##FILTER=<ID=LowQual,Description="">\n'
    header += "".join(
        f'##FORMAT=<ID={key},Number=1,Type={kind},Description="">\n'
        for key, kind in [("GT", "String"), ("DP", "Integer")]
    )
    with pysam.VariantFile(str(written(tmp_path, VCF.replace("#CHROM", header + "#CHROM")).path)) as text:
        bcf = written(tmp_path, b"", "v.bcf")
        with pysam.VariantFile(str(bcf.path), "wb", header=text.header) as out:
            for record in text:
                out.write(record)
    assert read_snvs(bcf, Bins.tiling({"chr1": 100}, 10), sample="child", cell_samples=[]).places.tolist() == [9, 29]


def test_several_of_the_cells_samples_make_a_list_of_sites(tmp_path):
    snvs = snvs_of(tmp_path, cell_samples=["mother", "child"])
    assert (snvs.places.tolist(), snvs.genotyped) == ([9, 29, 49], False)


def test_mosaicatchers_t2t_track_is_used_where_it_has_the_same_chromosomes():
    ends = np.loadtxt(real_data("strandseq", "more", "gc", "T2T.GC_matrix.txt.gz"), str, usecols=(0, 2), skiprows=1)
    bins = Bins.tiling({name: int(end) for name, end in ends}, 100_000)
    with collect_notices() as notices:
        exposure, _ = read_track(Source.of(real_data("strandseq", "more", "tracks", "T2T.100000.txt.gz"))).on(bins)
    assert set(bins.names(bins.chromosome[np.isnan(exposure)])) == {"chr13", "chr14", "chr15", "chr21", "chrY"}
    assert [notice.code for notice in notices] == ["track-other-release", "track-other-ends"]
    with pytest.raises(InputError, match="track-mismatch"):
        read_track(Source.of(real_data("strandseq", "tracks", "HGSVC.100000.txt.gz"))).on(bins)


def test_a_name_alone_excludes_its_sequence(tmp_path):
    rows = with_whole_sequences(
        Source.of(real_data("strandseq", "more", "exclude", "GRCh38_full_analysis_set_plus_decoy_hla.exclude"))
    )
    assert ((rows.end < 2**31).sum(), (rows.end > 2**31).sum()) == (75, 3342)
    assert list(with_whole_sequences(written(tmp_path, "chrY\r\n\r\nchrM\t\t\r\n")).chrom) == ["chrY", "chrM"]
    with pytest.raises(InputError) as caught:
        with_whole_sequences(written(tmp_path, "chrY\nchr1\t0\t5\nchr1\t9\t7\n"))
    assert (caught.value.code, caught.value.line) == ("backward-interval", 3)


def test_gc_from_a_sequence_and_from_a_table_of_other_windows(tmp_path):
    bins = Bins.tiling({"chr1": 25_000, "chr2": 10_000}, 10_000)
    fasta = written(tmp_path, ">1\n" + "gCAT" * 2500 + "\nGCCN" * 2500 + "N" * 5000 + "\n>2\n" + "ATTG" * 2500, "g.fa")
    np.testing.assert_allclose(gc_of_bins(fasta, bins), [0.5, 1, np.nan, 0.25])
    table = "chrom start end %GC\nchr1 0 15000 40\nchr1 15000 25000 60\nchr2 0 10000 NA\n"
    np.testing.assert_allclose(gc_of_bins(written(tmp_path, table), bins), [0.4, 0.5, 0.6, np.nan])
    for text, code in [
        (table.replace("60", "160"), "bad-gc"),
        (table.replace("15000 25", "9000 25"), "bad-gc"),
        (table.replace("chr1", "I").replace("chr2", "II"), "genome-mismatch"),
    ]:
        with pytest.raises(InputError, match=code):
            gc_of_bins(written(tmp_path, text), bins)


def test_bed_reads_are_filtered_as_a_bam_files_are(tmp_path):
    text = "c 5 9 a/1 60 +\nc 50 90 a/2 60 -\nc 7 9 b 9 -\nc 8 9 c 10 -\nc 5 9 d 60 +\n"
    reads, repeated = read_bed_reads(written(tmp_path, text), 10)
    assert (reads[["start", "watson"]].to_numpy().tolist(), repeated) == ([[5, False], [8, True]], 1)
    assert len(read_bed_reads(written(tmp_path, "c 5 9 a 0 +\nc 6 9 b 0 -\n"), 10)[0]) == 2
    with pytest.raises(InputError, match=r"line 2.*reads-need-strands"):
        read_bed_reads(written(tmp_path, "c 5 9 a 0 +\nc 6 9 b 0 .\n"), 10)


@pytest.mark.parametrize(
    ("row", "code"),
    [("c 5 9 1 2 -3 4", "bad-count"), ("c 5 9 1.250 2 3 4", "bad-count"), ("c 1 4 9 9 9 9", "repeated-interval")],
)
def test_bad_composite_counts(tmp_path, row, code):
    with pytest.raises(InputError) as caught:
        read_composite_counts(
            written(
                tmp_path, (f"chr start end CC_counts_W CC_counts_C WC_counts_W WC_counts_C\nc 1 4 1 2 3 4\n{row}\n")
            )
        )
    assert (caught.value.code, caught.value.line) == (code, 3)


@pytest.mark.parametrize("text", ["Mother,Child,Father\nm,c,f\n,d,f\n", "F1 f 0 0 1 1\nF1 c f m 2 1\nF1 d f x 2 1\n"])
def test_a_pedigree_as_a_table_or_as_ped(tmp_path, text):
    assert read_pedigree(written(tmp_path, text), list("cdfm")).to_numpy().tolist() == [["c", "f", "m"], ["d", "f", ""]]
    with pytest.raises(InputError, match="pedigree-mismatch"):
        read_pedigree(written(tmp_path, text), ["c", "other"])


@pytest.mark.parametrize(
    "text",
    [
        "F father 0 0 1 1\nF child father mother 2 1\nF son father mother 1 1\n",
        "F child father mother 2 1\nF son father mother 1 1\n",
        "child,father,mother,sex\nchild,father,mother,2\nson,father,mother,1\n",
    ],
)
def test_people_may_be_called_what_the_headings_are(tmp_path, text):
    families = read_pedigree(written(tmp_path, text), ["child", "son", "father", "mother"])
    assert families.to_numpy().tolist() == [["child", "father", "mother"], ["son", "father", "mother"]]
