"""Counts and alleles against a loop over pysam's."""

import gzip
from collections import Counter

import numpy as np
import pandas as pd
import pysam
import pytest

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.analyses.strandseq.reading import reads
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.alignments import read_header
from strandline.genome.positions import pack, position_of, sequence_of
from tests.oracles.strandseq import count_with_pysam
from tests.support import in_small_batches

pytestmark = pytest.mark.xdist_group("strandseq")

BINS = Bins.tiling({"chr1": 2000, "chr2": 1500}, 100)
POSITIONS = np.arange(0, 1500, 7)
SNVS = Snvs(
    pd.DataFrame(),
    np.concatenate([pack(np.array(chromosome), POSITIONS) for chromosome in (0, 1)]),
    np.tile(np.frombuffer(b"CT", np.uint8), (2 * len(POSITIONS), 1)),
)


@pytest.fixture(scope="module")
def sam(tmp_path_factory):
    """Unsorted reads with every flag and every kind of alignment operation."""
    random, lines = (
        np.random.default_rng(1),
        ["@SQ\tSN:other\tLN:2000", "@SQ\tSN:chr2\tLN:1500", "@SQ\tSN:chr1\tLN:2000"],
    )
    for number in range(3000):
        operations = [(random.integers(1, 9), kind) for kind in ["H", "S", "M", *random.choice(list("MIDN=X"), 4), "M"]]
        length = sum(span for span, kind in operations if kind in "MIS=X")
        flag = random.choice([0, 16, 99, 147, 83, 163]) | random.choice([0] * 12 + [4, 256, 512, 1024, 2048])
        fields = ["r" * (1 + number % 9), flag, random.choice(["chr1", "chr2", "other"]), random.integers(1, 1400)]
        fields += [random.choice([9, 10, 60]), "".join(f"{span}{kind}" for span, kind in operations), "*", 0, 0]
        fields += ["".join(random.choice(list(letters), length)) for letters in ("ACGTN", "-.I")]
        lines.append("\t".join(map(str, [*fields, "NM:i:1"])))
    path = tmp_path_factory.mktemp("reads") / "reads.sam"
    path.write_text("\n".join(lines) + "\n")
    return path


def converted(sam, path, mode, **options):
    with (
        pysam.AlignmentFile(str(sam)) as source,
        pysam.AlignmentFile(str(path), mode, template=source, **options) as out,
    ):
        for read in source:
            out.write(read)
    return path


def counted(path, snvs=None):
    return reads.count_reads(read_header(Source("cell.bam", path)), reads.Counting(BINS, 100, 10, snvs))


@pytest.mark.parametrize("mode", ["w", "wb"])
def test_counts_and_alleles_equal_pysams(sam, tmp_path, monkeypatch, mode):
    in_small_batches(monkeypatch, 20_000)
    ours = counted(converted(sam, tmp_path / "file", mode), SNVS)
    expected, bases = count_with_pysam(sam, 100, {(name, at) for name in BINS.chromosomes for at in POSITIONS})
    places = list(zip(BINS.names(BINS.chromosome), BINS.start // 100, strict=True))
    assert ours.reads.tolist() == [[expected[name, at, watson] for name, at in places] for watson in (False, True)]
    chromosome, position = (part(SNVS.places[ours.alleles >> 2]) for part in (sequence_of, position_of))
    seen = zip(
        BINS.names(chromosome), position, ours.alleles & 2 > 0, np.array(["C", "T"])[ours.alleles & 1], strict=True
    )
    assert Counter(seen) == {key: count for key, count in bases.items() if key[-1] in "CT"}
    assert (ours.records, len(ours.alleles) > 500) == (3000, True)


def test_a_cram_is_counted_without_its_genome(sam, tmp_path):
    genome = tmp_path / "genome.fa"
    genome.write_text(
        "".join(
            f">{name}\n{'ACGT' * (length // 4)}\n" for name, length in [("other", 2000), ("chr2", 1500), ("chr1", 2000)]
        )
    )
    cram = converted(sam, tmp_path / "file", "wc", reference_filename=str(genome))
    genome.unlink()
    assert counted(cram).reads.tolist() == counted(sam).reads.tolist()
    with pytest.raises(InputError, match="cram-needs-reference"):
        counted(cram, SNVS)


@pytest.mark.parametrize("damage", [lambda data: data[:-17], lambda data: data[:5000] + b"\xff" * 400 + data[5400:]])
def test_damaged_records_in_sound_blocks_are_refused(sam, tmp_path, damage):
    data = gzip.decompress(converted(sam, tmp_path / "file", "wb").read_bytes())
    with pysam.BGZFile(str(tmp_path / "bad"), "wb") as out:
        out.write(damage(data))
    with pytest.raises(InputError, match=r"cell\.bam: .* cut short or damaged"):
        counted(tmp_path / "bad", SNVS)
