import gzip
import re

import numpy as np
import pysam
import pytest

from strandline import InputError
from strandline.contract.inputs import Source
from strandline.contract.parallel import use_threads
from strandline.formats.alignments import bgzf, files, read_alignments
from tests.support import in_small_batches, written

HEADER = "@HD\tVN:1.6\n@SQ\tSN:c\tLN:9000\n"
SAM = HEADER + "".join(f"r{n}\t0\tc\t{n // 2 + 1}\t60\t2M9N2M\t*\t0\t0\tACGT\t*\tNH:i:2\n" for n in range(5000))


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alignments")
    sam, genome = written(folder, SAM, "a.sam").path, written(folder, ">c\n" + "ACGT" * 2250, "c.fa").path
    for kind in ("bam", "cram"):
        pysam.view("-O", kind, "-T", str(genome), "-o", str(folder / kind), str(sam), catch_stdout=False)
    genome.unlink()
    return {"sam": SAM.encode(), "bam": (folder / "bam").read_bytes(), "cram": (folder / "cram").read_bytes()}


def records(folder, content, **options):
    return [
        row
        for batch in read_alignments(written(folder, content, "upload"), **options)
        for row in zip(
            batch.names().to_pylist(), batch.start, batch.end, batch.number_tag("NH", missing=0), strict=True
        )
    ]


@pytest.mark.parametrize("kind", ["sam", "bam", "cram"])
def test_each_kind_is_read_by_content_without_a_reference(tmp_path, contents, kind):
    assert records(tmp_path, contents[kind]) == [(f"r{n}", n // 2, n // 2 + 13, 2) for n in range(5000)]


@pytest.mark.parametrize(("kind", "lost"), [("sam", 20), ("bam", 28), ("bam", 900), ("cram", 38), ("cram", 200)])
def test_a_file_cut_short_is_refused(tmp_path, contents, kind, lost):
    with pytest.raises(InputError, match=r"upload: .*damaged-alignments"):
        records(tmp_path, contents[kind][:-lost])


def test_damage_in_the_middle_is_refused(tmp_path, contents):
    bam = contents["bam"]
    with pytest.raises(InputError, match="damaged"):
        records(tmp_path, bam[:-2000] + bytes(50) + bam[-1950:])


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", "not-alignments"),
        ("@read\nACGT\n+\nIIII\n", "not-alignments"),
        (SAM.removeprefix(HEADER), "not-alignments"),
        ("@HD\tVN:1.6\nr\t4\t*\t0\t0\t*\t*\t0\t0\tACGT\t*\n", "not-aligned"),
    ],
    ids=["empty", "fastq", "no header", "unaligned"],
)
def test_other_files_are_named_for_what_they_are(tmp_path, content, code):
    with pytest.raises(InputError, match=code):
        records(tmp_path, content)


def test_bases_of_a_cram_file_are_refused(tmp_path, contents):
    with pytest.raises(InputError, match="cram-needs-reference"):
        records(tmp_path, contents["cram"], bases=True)


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """Unsorted records with every flag, operation and type of tag."""
    random, lines = np.random.default_rng(1), ["@SQ\tSN:a\tLN:9000", "@SQ\tSN:b\tLN:9000"]
    tags = ["XB:B:s,1,-2,3", "XF:f:0.5", "XH:H:1AE3", "ts:A:-", "UB:Z:ACGT", "CB:Z:"]
    for number in range(600):
        kinds = [*["H", "S"][random.integers(3) :], "M", *random.choice(list("MIDN=X"), 4), "M", *"S" * (number % 2)]
        operations = [(random.integers(1, 9), kind) for kind in re.sub("NI*N+(I*N)*", "N", "".join(kinds))]
        length = sum(span for span, kind in operations if kind in "MIS=X")
        flag = random.choice([0, 16, 99, 147]) | random.choice([0, 0, 4, 256, 1024])
        fields = [f"r{number // 2}" if number % 7 else "*", flag, random.choice(["a", "b"]), random.integers(1, 900)]
        fields += [number % 61, "".join(f"{span}{kind}" for span, kind in operations), "b", number + 1, 300 - number]
        fields += ["".join(random.choice(list(letters), length)) for letters in ("ACGTN", "-.I")]
        tags[-1] = "CB:Z:" + "é" * (number % 3)
        own = [
            f"NH:i:{random.choice([1, 200, -3, 40_000, -300, 2**32 - 1, -(2**31)])}",
            ["XS:A:+", "XS:i:43"][flag % 2],
        ]
        lines.append("\t".join(map(str, [*fields, *random.permutation(tags + own)[: number % 9]])))
    folder = tmp_path_factory.mktemp("varied")
    sam = written(folder, "\n".join(lines) + "\n", "sam").path
    pysam.view("-b", "-o", str(folder / "bam"), str(sam), catch_stdout=False)
    return folder


SITES = np.arange(0, 1000, 7)


def rows_by_walk(batch):
    blocks, introns, bases = batch.blocks(), batch.introns(), batch.bases_at(SITES, batch.start)
    columns = [batch.flag, batch.sequence, batch.start, batch.end, batch.mapq, batch.mate_sequence, batch.mate_start]
    columns += [batch.template_length, *batch.clipped, batch.spliced, batch.number_tag("NH", missing=7)]
    columns += [batch.letter_tag("XS"), batch.names().to_pylist(), batch.text_tag("CB").to_pylist()]
    for parts in (blocks, introns, bases):
        columns.append([np.array(parts[1:]).T[parts.record == number].tolist() for number in range(len(batch))])
    return list(zip(*columns, strict=True))


def row_by_pysam(read):
    tags, cigar = {tag: read.get_tag(tag) for tag in ("NH", "XS", "CB") if read.has_tag(tag)}, read.cigarstring
    spelled = "".join("MIDNSHP=X"[kind] * length for kind, length in read.cigartuples)
    on_reference = re.sub("[ISH]", "", spelled)
    blocks = [[read.reference_start + at for at in block.span()] for block in re.finditer("[^N]+", on_reference)]
    introns, position = [], read.reference_start
    for operation in re.finditer(r"(\d+)([MDN=X])", cigar):
        if operation[2] == "N":
            runs = (
                re.search(r"(\d+[M=])*$", cigar[: operation.start()]),
                re.match(r"(\d+[M=])*", cigar[operation.end() :]),
            )
            anchors = [sum(map(int, re.findall(r"\d+", run[0]))) for run in runs]
            introns.append([position, position + int(operation[1]), *anchors])
        position += int(operation[1])
    bases = [
        [place // 7, ord(read.query_sequence[at]), read.query_qualities[at]]
        for at, place in read.get_aligned_pairs(matches_only=True)
        if place % 7 == 0
    ]
    return (
        *(read.flag, read.reference_id, read.reference_start, read.reference_end, read.mapping_quality),
        *(read.next_reference_id, read.next_reference_start, read.template_length),
        *(len(spelled) - len(spelled.lstrip("SH")), len(spelled) - len(spelled.rstrip("SH")), "N" in cigar),
        *(tags.get("NH", 7), ord("+") * (tags.get("XS") == "+"), read.query_name.strip("*") or None),
        *(tags.get("CB") or None, blocks, introns, bases),
    )


@pytest.mark.parametrize(("kind", "batch_bytes"), [("sam", 1 << 20), ("bam", 201)])
def test_columns_equal_pysams(varied, monkeypatch, kind, batch_bytes):
    in_small_batches(monkeypatch, batch_bytes)
    monkeypatch.setattr(files, "_CONVERTED_RECORDS", 200)
    batches = read_alignments(Source("upload", varied / kind), bases=True)
    ours = [row for batch in batches for row in rows_by_walk(batch[batch.placed])]
    with pysam.AlignmentFile(str(varied / "sam")) as reads:
        assert ours == [row_by_pysam(read) for read in reads if read.is_mapped]


@pytest.mark.parametrize(("block_bytes", "threads"), [(37, 1), (5000, 2)])
def test_blocks_of_any_size_give_the_bytes_that_gzip_does(varied, tmp_path, monkeypatch, block_bytes, threads):
    plain = gzip.decompress((varied / "bam").read_bytes())
    with pysam.BGZFile(str(tmp_path / "bam"), "wb") as out:
        for at in range(0, len(plain), block_bytes):
            out.write(plain[at : at + block_bytes])
            out.flush()
    for name, size in (("PIECE_BYTES", 100), ("ROOM", 64), ("_READ_BYTES", 6000)):
        monkeypatch.setattr(bgzf, name, size)
    with use_threads(threads):
        assert b"".join(piece[64:].tobytes() for piece in bgzf.pieces(Source.of(tmp_path / "bam"))) == plain
        names = [name for batch in read_alignments(Source.of(tmp_path / "bam")) for name in batch.names().to_pylist()]
    with pysam.AlignmentFile(str(varied / "sam")) as reads:
        assert names == [read.query_name.strip("*") or None for read in reads]


def test_hashes_are_equal_where_the_texts_are(varied):
    (batch,) = read_alignments(Source("upload", varied / "bam"))
    for texts, hashes in [(batch.names(), batch.name_hashes()), (batch.text_tag("CB"), batch.tag_hashes("CB"))]:
        pairs = set(zip(texts.to_pylist(), hashes, strict=True))
        assert len(pairs) == len(set(hashes)) == len(texts.unique())
        assert (None, 0) in pairs


def test_a_cram_gives_its_pairs_without_the_genome(tmp_path):
    pair = "r\t99\tc\t5\t60\t4M\t=\t21\t20\tACGT\t*\nr\t147\tc\t21\t60\t4M\t=\t5\t-20\tACGT\t*\n"
    sam, genome = written(tmp_path, HEADER + pair, "a.sam").path, written(tmp_path, ">c\n" + "ACGT" * 2250, "c.fa").path
    pysam.view("-C", "-T", str(genome), "-o", str(tmp_path / "cram"), str(sam), catch_stdout=False)
    genome.unlink()
    (batch,) = read_alignments(Source("upload", tmp_path / "cram"), template_lengths=True)
    assert np.array([batch.end, batch.mate_start, batch.template_length]).tolist() == [[8, 24], [20, 4], [20, -20]]


def test_a_long_read_keeps_its_operations_in_a_tag(tmp_path):
    read = f"r\t0\tc\t1\t60\t{'1M1I' * 33_000}5N1M\t*\t0\t0\t{'A' * 66_001}\t*\n"
    (batch,) = read_alignments(written(tmp_path, HEADER + read, "long.sam"))
    assert np.array(batch.introns()).T.tolist() == [[0, 33_000, 33_005, 0, 1]]


def test_damaged_records_in_sound_blocks_are_refused_or_read_within_bounds(varied, tmp_path):
    sound, random, refused = gzip.decompress((varied / "bam").read_bytes()), np.random.default_rng(2), 0
    for trial in range(40):
        data = np.frombuffer(sound[: None if trial else -17], np.uint8).copy()
        data[random.integers(1000, len(data), 3)] = random.integers(256, size=3)
        with pysam.BGZFile(str(tmp_path / "bad"), "wb") as out:
            out.write(data.tobytes())
        try:
            (batch,) = read_alignments(Source("upload", tmp_path / "bad"))
            assert len(batch.names()) == len(batch.text_tag("CB")) == len(batch.end) == 600
            assert trial
        except InputError as error:
            refused += error.code == "damaged-alignments"
    assert refused > 10
