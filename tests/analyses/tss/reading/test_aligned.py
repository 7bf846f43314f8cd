"""Aligned reads as libraries."""

import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pysam
import pytest

import strandline
from strandline.analyses.tss.model.simulated_reads import SimulationPlan
from strandline.analyses.tss.reading.aligned import Counting, read_aligned
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from tests.analyses.tss.studies import Simulated, write_bam
from tests.support import codes, package, written

LENGTHS = {"a": 3000, "b": 500}


def line(flag, position, cigar="50M", *tags, name="r", replicon="a"):
    return "\t".join(map(str, [name, flag, replicon, position, 30, cigar, "*", 0, 0, "*", "*", *tags]))


def counted(path, read=1, umi=None):
    (reads,) = read_aligned(Source.of(path), None, {}, Counting((read,), False, umi, False))
    return {
        (track.names[replicon], int(end), strand): pytest.approx(value)
        for strand, track in zip("+-", reads.tracks, strict=True)
        for replicon, end, value in zip(track.replicon, track.end, track.value, strict=True)
    }


def counted_slowly(path, read):
    ends = Counter()
    for record in pysam.AlignmentFile(str(path)):
        if record.is_unmapped or record.is_supplementary or record.is_qcfail:
            continue
        cigar = record.cigartuples[::-1] if record.is_reverse else record.cigartuples
        clipped = sum(length for operation, length in cigar[:2] if operation in (4, 5))
        weight = 1 / record.get_tag("NH") if record.has_tag("NH") else not record.is_secondary
        if weight and clipped <= 3 and (record.is_paired and record.is_read2) == (read == 2):
            place = (record.reference_end, "-") if record.is_reverse else (record.reference_start + 1, "+")
            ends[record.reference_name, *place] += weight
    return dict(ends)


@pytest.mark.parametrize("suffix", ["bam", "sam", "cram"])
def test_five_prime_ends_equal_a_plain_loop_s(tmp_path, suffix):
    rng = np.random.default_rng(1)
    flags = [0, 16, 4, 256, 272, 512, 1024, 2048, 65, 81, 129, 145]
    cigars = ["30M", "3S20M5S", "4S20M3S", "2H2S20M", "9M5D9M1I4M", "9M40N9M4H"]
    lines = [
        line(rng.choice(flags), rng.integers(1, 60), rng.choice(cigars), *tags, replicon=rng.choice(["a", "b"]))
        for tags in ([f"NH:i:{rng.integers(1, 5)}"] * (rng.random() < 0.5) for _ in range(2000))
    ]
    path = sam = write_bam(tmp_path / "reads.sam", lines, LENGTHS)
    if suffix != "sam":
        path = tmp_path / f"reads.{suffix}"
        form = "cram,no_ref=1" if suffix == "cram" else "bam"
        pysam.view("-O", form, "-o", str(path), str(sam), catch_stdout=False)
    for read in (1, 2):
        assert counted(path, read) == counted_slowly(sam, read)


@pytest.mark.parametrize("umi", ["RX", "name"])
def test_equal_umis_at_one_position_count_once(tmp_path, umi):
    reads = [(100, "AAAA"), (100, "AAAA"), (100, "ACGT"), (101, "AAAA")]
    lines = [line(0, at, "50M", f"RX:Z:{code}", name=f"r{n}_{code}") for n, (at, code) in enumerate(reads)]
    assert counted(write_bam(tmp_path / "a.bam", lines, LENGTHS), umi=umi) == {("a", 100, "+"): 2, ("a", 101, "+"): 1}
    with pytest.raises(InputError, match="no-umi"):
        counted(write_bam(tmp_path / "b.bam", [*lines, line(0, 5)], LENGTHS), umi=umi)


def test_second_mates_are_no_starts(tmp_path):
    path = write_bam(tmp_path / "wt_TEX.bam", [line(99, 600), line(147, 651)] * 80, LENGTHS)
    for options, site in (({}, [600, "+"]), ({"read": 2}, [700, "-"])):
        assert strandline.tss(path, **options).sites[["position", "strand"]].to_numpy().tolist() == [site]


def test_the_genes_choose_the_read_and_refuse_a_single_antisense_one(tmp_path):
    starts = range(100, 2900, 200)
    genes = written(
        tmp_path, "".join(f"a\tx\tgene\t{at + 20}\t{at + 99}\t.\t+\t.\tID=g{at}\n" for at in starts), "g.gff"
    )
    pairs = [one for at in starts for one in [line(83, at + 40), line(163, at)] * 30]
    result = strandline.tss(write_bam(tmp_path / "dUTP_TEX.bam", pairs, LENGTHS), annotation=genes)
    assert result.sites["position"].tolist() == list(starts)
    assert ("second-read" in codes(result), result.libraries["read"].item()) == (True, 2)
    single = write_bam(tmp_path / "single_TEX.bam", [line(16, at + 40) for at in starts] * 30, LENGTHS)
    with pytest.raises(InputError, match=r"does not hold the RNA's 5′ end.*\[swapped-strands\]"):
        strandline.tss(single, annotation=genes)


def test_a_host_s_reads_are_left_out_and_another_genome_is_refused(tmp_path):
    lines = [line(0, 100)] * 30 + [line(0, 100, "9S41M")] * 10 + [line(0, 10**8, replicon="chr1")] * 7
    path = write_bam(tmp_path / "wt_TEX.bam", lines, {"chr1": 2 * 10**8, "a": 3000})
    result = strandline.tss(path, genome=written(tmp_path, ">a\n" + "ACG" * 1000, "genome.fa"))
    assert result.libraries[["starts", "clipped"]].to_numpy().tolist() == [[30, 0.25]]
    said = {notice.code: (notice.count, notice.level) for notice in result.notices}
    assert (said["other-replicons"], said["clipped-reads"]) == ((7, "info"), (1, "warning"))
    with pytest.raises(InputError, match="genome-too-large"):
        strandline.tss(path)
    with pytest.raises(InputError, match=r"3,000 bases.*3,003.*\[genome-differs\]"):
        strandline.tss(path, genome=written(tmp_path, ">a\n" + "ACG" * 1001, "genome.fa"))


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ([], "No read is aligned"),
        ([line(0, 5, "6S40M")], "Trim adapters"),
        ([line(0, at) for at in range(1, 1500)], "samtools merge"),
    ],
)
def test_files_that_are_no_library_are_refused(tmp_path, lines, said):
    with pytest.raises(InputError, match=said):
        strandline.tss(write_bam(tmp_path / "wt_TEX.bam", lines, LENGTHS))


def test_a_study_gives_the_same_sites_from_bam_as_from_its_tracks(tmp_path):
    study = Simulated(tmp_path, SimulationPlan(length=60_000, replicates=1))
    bams, inputs = study.bams("bams"), {"genome": study.genbank()}
    for signal, method in (("ends", "step"), ("coverage", "tsspredator")):
        from_reads = strandline.tss(bams, **inputs, method=method)
        tracks = strandline.tss(study.tracks(signal, ends=signal == "ends"), **inputs, method=method)
        assert len(tracks.sites) > 40
        pd.testing.assert_frame_equal(from_reads.sites, tracks.sites)
    with zipfile.ZipFile(strandline.tss(bams).export("read_starts.zip", tmp_path / "starts.zip")) as archive:
        stored = package("pybigtools").open(
            archive.extract("read_starts/exponential_enriched_rep1_reverse.bw", tmp_path)
        )
    _, position, reverse = study.axis.locate(study.libraries[0].start)
    assert (
        stored.values("chromosome", fillna=0).tolist() == np.bincount(position[reverse] - 1, minlength=60_000).tolist()
    )
