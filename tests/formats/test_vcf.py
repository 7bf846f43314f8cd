import gzip
import os

import numpy as np
import pysam
import pysam.bcftools
import pytest

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.text import read_lines
from strandline.formats.vcf import ABSENT, GT_FORMAT, MISSING, Region, VcfReader, vcf_header
from tests.support import written

HEADER = vcf_header(["chr1", "chr2"], [GT_FORMAT], ["Zoë", "B", "C"])
PLACES = [(chromosome, position) for chromosome in ("chr1", "chr2") for position in range(10, 30_000, 10)]


def record(chromosome, position, calls="0/1\t1|1\t./."):
    # REF reaches past the next record's start, where an index finds it although its POS lies before.
    return f"{chromosome}\t{position}\t.\t{'A' * 12}\tC,G\t.\tPASS\t.\tGT\t{calls}\n"


TEXT = HEADER + "".join(record(*place) for place in PLACES)


def packed(folder, kind, index=None):
    plain = written(folder, TEXT, "plain.vcf")
    path = folder / "packed"
    pysam.bcftools.view(f"-O{kind}", "-o", str(path), str(plain.path), catch_stdout=False)
    if index:
        pysam.bcftools.index(index, str(path))
    return Source("calls.vcf.gz", path)


def places(records):
    return [(record.chromosome, record.position) for record in records]


@pytest.mark.parametrize(
    ("kind", "index"), [("v", None), ("z", None), ("z", "-t"), ("z", "-c"), ("u", None), ("b", "-c")]
)
def test_every_packing_gives_the_same_records_and_regions(tmp_path, kind, index):
    reader = VcfReader(packed(tmp_path, kind, index))
    assert reader.samples == ["Zoë", "B", "C"]
    assert places(reader) == places(reader) == PLACES
    assert reader.extents() == {"chr1": (10, 29_990), "chr2": (10, 29_990)}
    for text, expected in [
        ("2:1,000-1,020", [1000, 1010, 1020]),
        ("chr2:50", [50]),
        ("chr2:29980-", [29_980, 29_990]),
        ("chr2", range(10, 30_000, 10)),
        ("chr2:90-20", []),
        ("chr2:9999999999-", []),
        ("chr3", []),
    ]:
        for assume_sorted in (False, True):
            found = list(reader.records(Region.parse(text), assume_sorted=assume_sorted))
            assert places(found) == [("chr2", position) for position in expected]
    (found,) = reader.records(Region("1", 10, 10))
    assert (found.line is None) == (bool(index) or kind == "u")
    assert reader.values(found) == ["0/1", "1|1", "./."]


def test_a_region_of_an_unsorted_file_is_whole_and_only_a_preview_stops_early(tmp_path):
    reader = VcfReader(written(tmp_path, HEADER + record("chr1", 10) + record("chr1", 99) + record("chr1", 20)))
    assert places(reader.records(Region("1", 1, 50))) == [("chr1", 10), ("chr1", 20)]
    assert places(reader.records(Region("1", 1, 50), assume_sorted=True)) == [("chr1", 10)]


def test_an_index_older_than_its_file_is_not_used_and_a_damaged_one_is_named(tmp_path):
    source = packed(tmp_path, "z", "-t")
    (tmp_path / "packed.tbi").write_bytes(b"no index")
    with pytest.raises(InputError, match=r"delete packed\.tbi"):
        list(VcfReader(source).records(Region("1", 10, 10)))
    os.utime(tmp_path / "packed.tbi", (0, 0))
    assert places(VcfReader(source).records(Region("1", 10, 10))) == [("chr1", 10)]


@pytest.mark.parametrize("kind", ["z", "b"])
def test_a_file_cut_between_two_blocks_is_refused(tmp_path, kind):
    source = packed(tmp_path, kind)
    whole = source.path.read_bytes()
    first_block = int.from_bytes(whole[16:18], "little") + 1
    for cut in (whole[:first_block], whole[:-28]):
        assert gzip.decompress(cut)
        source.path.write_bytes(cut)
        with pytest.raises(InputError, match="damaged-file"):
            list(VcfReader(source))


@pytest.mark.parametrize("name", ["calls.vcf", "calls.vcf.gz", "calls.vcf.xz"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_compression_is_told_by_content_not_by_name(tmp_path, name, pack):
    assert "".join(read_lines(written(tmp_path, pack(HEADER.encode()), name))) == HEADER


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("2|0\t./1\t./.", [[2, 0], [MISSING, 1], [MISSING, MISSING]]),
        ("1\t.\t0/2", [[1, ABSENT], [MISSING, MISSING], [0, 2]]),
        ("0/3\t0/0\t0/0", "not a genotype"),
        ("0/0/1\t0\t0/0", "more than the two"),
    ],
)
def test_genotypes_as_numbers(tmp_path, calls, expected):
    reader = VcfReader(written(tmp_path, HEADER + record("chr1", 1, calls)))
    (only,) = reader
    assert (only.has("GT"), only.has("DS")) == (True, False)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            reader.genotypes(only)
    else:
        np.testing.assert_array_equal(reader.genotypes(only), expected)
