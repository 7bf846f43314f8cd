import numpy as np
import pytest

from strandline.analyses.splicing.reading import junction_alignments
from strandline.analyses.splicing.reading.junction_alignments import Counting, count_junctions
from strandline.analyses.splicing.reading.junctions import MINUS, PLUS, UNTOLD
from tests.oracles.splicing import junction_counts
from tests.support import written

HEADER = "@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:a\tLN:9000\n@SQ\tSN:b\tLN:9000\n"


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
def test_counts_equal_a_plain_loop_whatever_the_header_claims(tmp_path, monkeypatch, order, by_name):
    monkeypatch.setattr(junction_alignments, "BATCH_RECORDS", 64)
    records = random_records()
    kept = {"sorted": len(records), "shuffled": 0}.get(order, 1400)
    records[:kept] = sorted(records[:kept], key=lambda record: record[1:3])
    lines = (
        f"{n}\t0\t{chrom}\t{at}\t60\t{cigar}\t*\t0\t0\t*\t*\tNH:i:{hits}\n" for n, chrom, at, cigar, hits in records
    )
    rows = count_junctions(written(tmp_path, HEADER + "".join(lines)), Counting(records=not by_name))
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


def test_a_file_without_spliced_reads_has_no_junctions(tmp_path):
    assert not len(count_junctions(written(tmp_path, HEADER + "r\t0\ta\t1\t60\t9M\t*\t0\t0\t*\t*\n"), Counting()).start)
