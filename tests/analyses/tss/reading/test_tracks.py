import gzip
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strandline.analyses.tss.reading.grp import grp_columns
from strandline.analyses.tss.reading.tracks import read_track
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.bigwig_writer import Stretches, bigwig_bytes
from strandline.formats.tables import columns
from tests.support import package, written

VALUES = [0, 0, 2.5, 2.5, 2.5, 0, 1200, 7, 0, 0.125]
VARIABLE = "variableStep chrom=c\n3\t2.5\n4\t2.5\n5\t2.5\n7\t1200\n8\t7\n10\t0.125\n"
BEDGRAPH = "c\t2\t5\t2.5\nc\t6\t7\t1200\nc\t7\t8\t7\nc\t9\t10\t0.125\n"


def dense(track, number=0):
    values = np.zeros(track.lengths[number])
    for replicon, start, end, value in zip(track.replicon, track.start, track.end, track.value, strict=True):
        if replicon == number:
            values[start:end] = value
    return values.tolist()


@pytest.mark.parametrize("block", [5, 1 << 20])
@pytest.mark.parametrize(
    "content",
    [
        VARIABLE,
        BEDGRAPH,
        "".join(f"c\t{at}\t{value}\n" for at, value in enumerate(VALUES, 1)),
        "chrom pos depth\n" + "".join(f"c {at} {value}\n" for at, value in enumerate(VALUES)),
        VARIABLE.replace("\t", "\t-"),
        VARIABLE.replace("\n", "\r"),
        VARIABLE.rstrip(),
        gzip.compress(BEDGRAPH.encode()),
        "\ufeff" + VARIABLE.replace("\t", "  ").replace("\n", " \r\n\r\n  "),
        "browser hide all\ntrack name=x\n" + VARIABLE.replace("7\t1200", "# a note\ntrack name=y\n7e0\t1.2E+03"),
        "chrom\tstart\tend\tvalue\n" + BEDGRAPH,
        "".join(reversed(BEDGRAPH.splitlines(keepends=True))),
        "fixedStep chrom=c start=1\n" + "".join(f"{value}\n" for value in VALUES),
        'variableStep  span=3 chrom="c"\n3 2.5\n#bedGraph section c:6-8\nc 6 7 1200\n'
        "fixedStep chrom=c start=8 step=2\n7\n.125\n",
    ],
)
def test_every_dialect_gives_the_same_track(tmp_path, monkeypatch, content, block):
    monkeypatch.setattr(columns, "BLOCK_BYTES", block)
    track = read_track(written(tmp_path, content))
    assert (track.names, dense(track)) == (["c"], VALUES)


def test_replicons_named_by_numbers_or_by_each_others_start_stay_apart(tmp_path):
    track = read_track(written(tmp_path, "1\t0\t2\t5\n11\t0\t1\t6\n1\t2\t3\t5\nvariableStep chrom=2\n"))
    assert {name: dense(track, at) for at, name in enumerate(track.names)} == {"1": [5, 5, 5], "11": [6], "2": []}


@given(
    st.lists(st.floats(1e-20, 1e20), min_size=1, max_size=20), st.sampled_from(["{!r}", "{:.3e}", "{:.25f}", "{:g}"])
)
def test_numbers_are_read_as_python_reads_them(tmp_path_factory, numbers, form):
    texts = [form.format(number) for number in numbers]
    source = written(tmp_path_factory.getbasetemp(), "fixedStep chrom=c start=1\n" + "\n".join(texts))
    np.testing.assert_allclose(dense(read_track(source)), list(map(float, texts)), rtol=1e-7)


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("variableStep chrom=c\n1 1\n0 5\n", "position-zero", 3),
        ("fixedStep chrom=c start=0 step=1\n5\n", "position-zero", 1),
        ("c\t-1\t5\t1\n", "bad-position", 1),
        ("c\t5\t5\t1\n", "bad-position", 1),
        ("variableStep chrom=c\n1.5 1\n", "bad-position", 2),
        ("variableStep chrom=c\r\n1 1\r\n2 1\r\n\r\n3 -4\r\n4 2\r\n", "mixed-signs", 5),
        ("variableStep chrom=c\n1 1,5\n", "bad-value", 2),
        ("variableStep chrom=c\n1 nan\n", "bad-value", 2),
        ("variableStep chrom=c\n1 1e\n", "bad-value", 2),
        ("variableStep chrom=c\n1 1e99\n", "bad-value", 2),
        ("variableStep chrom=c\n1 1\n2\n", "wrong-field-count", 3),
        ("variableStep chrom=c\n1 1\n2 1\nvariableStep chrom=c\n2 3\n", "repeated-position", 5),
        ("variableStep span=1\n1 1\n", "bad-declaration", 1),
        ("fixedStep chrom=c start=1 step=0\n", "bad-declaration", 1),
        ("5\n5\n", "not-a-track", 1),
        ("c 10 50\nc 90 120\n", "not-a-track", 1),
        ("c 0 5 1\nc 5 9\n", "wrong-field-count", 2),
        ("BAM\1\0\0\0", "not-a-track", 1),
        ("variableStep chrom=c\n1 1\n50000001 1\n", "genome-too-large", 3),
        ("a\t0\t30000000\t1\nb\t0\t30000000\t1\n", "genome-too-large", None),
    ],
)
def test_faults_name_their_line(tmp_path, text, code, line):
    with pytest.raises(InputError) as caught:
        read_track(written(tmp_path, text, "bad.wig"))
    assert (caught.value.source, caught.value.code, caught.value.line) == ("bad.wig", code, line)


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_grp_columns(tmp_path, separator):
    rows = "".join(f"{position} 1 {-value}\n" for position, value in enumerate(VALUES, 1))
    source = written(tmp_path, ("# BASE fwd rev\n# colour 0:0:0 1:1:1\n" + rows).replace(" ", separator))
    assert grp_columns(source) == ["fwd", "rev"]
    assert dense(read_track(source, "rev")) == VALUES
    assert grp_columns(written(tmp_path, VARIABLE)) == []
    with pytest.raises(InputError, match=r"line 3.*start at 1"):
        read_track(written(tmp_path, "# BASE a b\n1 0 0\n0 1 1\n"), "a")


def test_bigwig_of_another_writer_and_a_cut_one(tmp_path):
    rows = [("c", start, start + 1, -float(value)) for start, value in enumerate(VALUES) if value]
    package("pybigtools").open(str(tmp_path / "t.bw"), "w").write({"c": 10}, iter(rows))
    content = (tmp_path / "t.bw").read_bytes()
    assert dense(read_track(written(tmp_path, content, "no-suffix"))) == VALUES
    with pytest.raises(InputError, match="damaged-file"):
        read_track(written(tmp_path, content[: len(content) // 2]))


@pytest.mark.parametrize("place", ["count of names", "size of a block", "index that leads to itself"])
def test_a_bigwig_s_impossible_size_is_refused_before_memory_is_asked_for(tmp_path, place):
    start = np.arange(5) * 3
    content = bytearray(bigwig_bytes([Stretches("c", 50, start, start + 2, np.ones(5, np.float32))]))
    names_at, index_at = struct.unpack_from("<8xQ8xQ", content)
    if place == "index that leads to itself":
        struct.pack_into("<?xH16xQ", content, index_at + 48, False, 1, index_at + 48)
    else:
        struct.pack_into("<Q", content, names_at + 16 if place == "count of names" else index_at + 76, 1 << 46)
    with pytest.raises(InputError, match="damaged-file"):
        read_track(written(tmp_path, bytes(content)))


def test_pybigtools_reads_what_we_write(tmp_path):
    start = np.arange(10_000) * 7
    value = np.random.default_rng(1).integers(1, 99, len(start)).astype(np.float32)
    nothing = start[:0], start[:0], value[:0]
    sequences = [Stretches("z", 70_000, start, start + 4, value), Stretches("empty", 5, *nothing)]
    (tmp_path / "t.bw").write_bytes(bigwig_bytes([*sequences, Stretches("a", 9, start[:1], start[:1] + 2, -value[:1])]))
    stored = package("pybigtools").open(str(tmp_path / "t.bw"))
    assert stored.chroms() == {"a": 9, "empty": 5, "z": 70_000}
    assert list(stored.records("z")) == list(zip(start, start + 4, value, strict=True))
    assert list(stored.records("a")) == [(0, 2, -value[0])]
    for width in stored.zooms():
        assert sum(summary["sum"] for _, _, summary in stored.zoom_records(width, "z")) == 4 * value.sum()
    with pytest.raises(InputError, match="mixed-signs"):
        read_track(Source.of(tmp_path / "t.bw"))
