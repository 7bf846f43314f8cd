import numpy as np
import pytest

from strandline.analyses.splicing.inputs import Counting
from strandline.analyses.splicing.model.coverage import Probes
from strandline.analyses.splicing.model.sites import MINUS, PLUS, UNTOLD
from strandline.analyses.splicing.reading import junction_alignments
from strandline.analyses.splicing.reading.junction_alignments import Probing, Tags, count_alignments
from strandline.genome.positions import pack, position_of, sequence_of
from tests.oracles.splicing import covered_blocks, junction_counts
from tests.support import in_small_batches, written

HEADER = "@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:a\tLN:9000\n@SQ\tSN:b\tLN:9000\n"


def count_junctions(source, counting):
    (rows,) = count_alignments(source, counting).junctions
    return rows


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    in_small_batches(monkeypatch, 4096)
    monkeypatch.setattr(junction_alignments, "SETTLE_AFTER", 1)


def sam(tmp_path, records, tags=lambda name: ""):
    lines = (
        f"{n}\t0\t{c}\t{at}\t60\t{cigar}\t*\t0\t0\t*\t*\tNH:i:{hits}{tags(n)}\n" for n, c, at, cigar, hits in records
    )
    return written(tmp_path, HEADER + "".join(lines))


def random_records():
    rng = np.random.default_rng(5)
    records = []
    for number in rng.integers(150, size=1500).tolist():
        middle = "".join(f"{10 * rng.integers(1, 3)}{op}10M" for op in rng.choice(list("NNNIDX=P"), rng.integers(4)))
        cigar = f"{rng.choice(['', '3S', '2H'])}10M{middle}"
        records.append((f"r{number}", "ab"[number % 2], 10 * int(rng.integers(1, 12)), cigar, 1 + (number % 5 == 0)))
    return records


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize("order", ["sorted", "shuffled", "sorted but for the end"])
def test_counts_equal_a_plain_loop_whatever_the_header_claims(tmp_path, order, by_name):
    records = random_records()
    kept = {"sorted": len(records), "shuffled": 0}.get(order, 1400)
    records[:kept] = sorted(records[:kept], key=lambda record: record[1:3])
    rows = count_junctions(sam(tmp_path, records), Counting(count="names" if by_name else "records"))
    keys = zip(np.array(rows.chroms)[rows.chrom], rows.start, rows.end, strict=True)
    counts = zip(rows.unique, rows.multi, strict=True)
    assert dict(zip(keys, counts, strict=True)) == junction_counts(records, by_name=by_name)


def test_strand_is_the_majority_of_xs_tags(tmp_path):
    tags = {1: ["A:+", "A:-", "A:-"], 101: ["A:+"], 201: ["A:+", "A:-"], 301: ["i:40"]}
    lines = (f"r\t16\ta\t{at}\t60\t9M9N9M\t*\t0\t0\t*\t*\tXS:{tag}\n" for at in tags for tag in tags[at])
    assert count_junctions(written(tmp_path, HEADER + "".join(lines)), Counting()).strand.tolist() == [
        MINUS,
        PLUS,
        UNTOLD,
        UNTOLD,
    ]


def test_minimap2_s_strand_is_relative_to_the_read(tmp_path):
    reads = {1: (0, "+"), 101: (16, "+"), 201: (16, "-")}
    lines = (f"r\t{flag}\ta\t{at}\t60\t9M9N9M\t*\t0\t0\t*\t*\tts:A:{ts}\n" for at, (flag, ts) in reads.items())
    assert count_junctions(written(tmp_path, HEADER + "".join(lines)), Counting()).strand.tolist() == [
        PLUS,
        MINUS,
        PLUS,
    ]


def test_molecules_equal_a_plain_loop(tmp_path):
    records = sorted(random_records(), key=lambda record: record[1:3])
    cells, umis = ["AA", "CC", "GG", "-"], ["T", "TT", "TTT", "TTTT", "TTTTT", "TTTTTT", "-"]
    tags_of = {name: (cells[int(name[1:]) // 2 % 4], umis[int(name[1:]) % 7]) for name, *_ in records}
    source = sam(tmp_path, records, lambda name: "\tCB:Z:{}\tUB:Z:{}".format(*tags_of[name]))
    (rows,) = count_alignments(source, Counting(), tags=Tags("CB", "UB")).junctions
    assert sorted(rows.samples) == cells[:3]
    for number, cell in enumerate(rows.samples):
        own = [
            (tags_of[n][1], *rest)
            for n, *rest in records
            if tags_of[n][0] == cell and tags_of[n][1] != "-" and rest[3] == 1
        ]
        keys = zip(np.array(rows.chroms)[rows.chrom], rows.start, rows.end, strict=True)
        found = {key: (n, 0) for key, n, sample in zip(keys, rows.unique, rows.sample, strict=True) if sample == number}
        assert found == junction_counts(own, by_name=True)


@pytest.mark.parametrize("order", ["sorted", "shuffled"])
def test_depth_and_unspliced_reads_equal_a_plain_loop(tmp_path, order):
    records = sorted(random_records(), key=lambda record: record[1:3] if order == "sorted" else 0)
    edges = np.r_[pack(0, np.arange(14, 200, 3)), pack(1, np.array([26, 64, 150]))]
    probes = Probes.of(edges, edges[::2])
    found = count_alignments(
        sam(tmp_path, records), Counting(), probing=Probing(["chrb", "a"], probes, True, 1, {"": 0})
    )
    blocks = [
        (name, "ba".index(chrom), *block)
        for name, chrom, at, cigar, _ in records
        for block in covered_blocks(at, cigar)
    ]
    depth = np.zeros(len(probes.sites), int)
    depth[found.depth[0]] = found.depth[1]
    places = zip(sequence_of(probes.sites).tolist(), position_of(probes.sites).tolist(), strict=True)
    assert depth.tolist() == [sum(c == chrom and a <= at <= b for _, c, a, b in blocks) for chrom, at in places]
    expected = {
        ("ba"[chrom], at): len({name for name, c, a, b in blocks if c == chrom and a <= at - 6 and b >= at + 5})
        for chrom, at in zip(sequence_of(edges[::2]).tolist(), position_of(edges[::2]).tolist(), strict=True)
    }
    rows = found.unspliced
    keys = zip(np.array(rows.chroms)[rows.chrom], rows.start, strict=True)
    assert dict(zip(keys, rows.unique + rows.multi, strict=True)) == {key: n for key, n in expected.items() if n}


def test_a_file_without_spliced_reads_has_no_junctions(tmp_path):
    assert not len(count_junctions(written(tmp_path, HEADER + "r\t0\ta\t1\t60\t9M\t*\t0\t0\t*\t*\n"), Counting()).start)
