import gzip

import pytest

from strandline import InputError
from strandline.formats.gff import parse_attributes, read_features
from strandline.formats.tables import columns
from tests.support import written

GTF = (
    "#!genome-build test\n"
    '4\tx\tgene\t10\t90\t.\t+\t.\told_gene_id "no"; gene_id "g 1"; gene_id "second"; level 2;\n'
    "\n"
    '04\tx\tCDS\t20\t80\t.\t?\t0\tgene_id g2 ; note "a=b";\n'
)
GFF3 = (
    "##gff-version 3\n"
    "c%3B1\tx\tgene\t10\t90\t.\t-\t.\tgeneID=no;ID=g1;Name=Abc%2C1\n"
    "###\n"
    "c\tx\texon\t10\t30\t.\t-\t.\t.\n"
    "##FASTA\n>c\nACGT\n"
)


@pytest.mark.parametrize("content", [GTF, GTF.replace("\n", "\r\n"), gzip.compress(GTF.encode())])
def test_gtf_keeps_names_as_text_and_takes_the_first_value(tmp_path, content):
    features = read_features(written(tmp_path, content), keys=["gene_id", "level"])
    assert features.to_numpy().tolist() == [
        ["4", "gene", 10, 90, "+", 2, "g 1", "2"],
        ["04", "CDS", 20, 80, ".", 4, "g2", ""],
    ]


@pytest.mark.parametrize("block_bytes", [1, 60, 1 << 20])
def test_gff3_is_decoded_and_ends_at_its_sequences(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(columns, "BLOCK_BYTES", block_bytes)
    features = read_features(written(tmp_path, GFF3), keys=["ID", "Name"])
    assert features.to_numpy().tolist() == [
        ["c;1", "gene", 10, 90, "-", 2, "g1", "Abc,1"],
        ["c", "exon", 10, 30, "-", 4, "", ""],
    ]


def test_types_are_chosen_in_any_case(tmp_path):
    assert read_features(written(tmp_path, GTF), types=["cds"]).line.tolist() == [4]
    assert read_features(written(tmp_path, GTF), types=["tRNA"], keys=["gene_id"]).empty


def test_all_values_of_every_key():
    assert parse_attributes('tag "a"; tag "b;c"; level 2;', gff3=False) == {"tag": ["a", "b;c"], "level": ["2"]}
    assert parse_attributes("Parent=t1,t%2C2;Name=x", gff3=True) == {"Parent": ["t1", "t,2"], "Name": ["x"]}


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        (GTF.replace("20\t80", "80\t20"), "bad-interval", 4),
        (GTF.replace("10\t90", "0\t90"), "bad-interval", 2),
        (GTF.replace("?", "1"), "bad-strand", 4),
        (GTF.replace("\t20\t", "\tx\t"), "bad-value", 4),
        (GTF + "4\tx\tgene\t1", "wrong-field-count", 5),
        ("# nothing\n", "empty-file", None),
    ],
)
def test_faults_name_their_line(tmp_path, content, code, line):
    with pytest.raises(InputError) as caught:
        read_features(written(tmp_path, content))
    assert (caught.value.code, caught.value.line) == (code, line)
