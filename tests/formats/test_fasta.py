import gzip

import numpy as np
import pysam
import pytest

from strandline.contract.errors import InputError
from strandline.formats import fasta
from strandline.genome.sequences import chromosome_key
from strandline.inputs.genome import Genome
from tests.support import written

TEXT = ">chr1 the first > all\nACGTac\ngtNN\n\n>empty\n>chr2\nuuGG\n"
SEQUENCES = {"chr1": b"ACGTACGTNN", "empty": b"", "chr2": b"TTGG"}


def genome(folder, content):
    return Genome(files=(written(folder, content, "genome.fa"),))


@pytest.mark.parametrize("block", [1, 2, 7, 1000])
@pytest.mark.parametrize(
    "content", [TEXT, "\ufeff\n" + TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r"), gzip.compress(TEXT.encode())]
)
def test_sequences_do_not_depend_on_line_ends_or_blocks(tmp_path, monkeypatch, content, block):
    monkeypatch.setattr(fasta, "BLOCK_CHARACTERS", block)
    assert genome(tmp_path, content).read(most_bases=14) == SEQUENCES
    assert genome(tmp_path, content).lengths() == {"chr1": 10, "empty": 0, "chr2": 4}


@pytest.mark.parametrize("block", [3, 1000])
def test_fetch_crosses_blocks_and_pads_the_ends(tmp_path, monkeypatch, block):
    monkeypatch.setattr(fasta, "BLOCK_CHARACTERS", block)
    wanted = {"1": np.array([5, 0, -1]), "chr2": np.array([2]), "9": np.array([0])}
    found = genome(tmp_path, TEXT).fetch(wanted, 3, key=chromosome_key)
    assert {name: bases.tolist() for name, bases in found.items()} == {"1": [b"CGT", b"ACG", b"NAC"], "chr2": [b"GGN"]}


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        ("", "not-fasta", None),
        ("\nID  U00096\n", "not-fasta", 2),
        (">a\nACGT\nMKLF\n", "not-dna", 3),
        (">a\nAC\n>a\nGT\n", "sequence-name", 3),
        (">\nAC\n", "sequence-name", 1),
        (">a\n" + "A" * 101, "genome-too-large", None),
    ],
)
def test_faults_name_their_line(tmp_path, content, code, line):
    with pytest.raises(InputError) as caught:
        genome(tmp_path, content).read(most_bases=100)
    assert (caught.value.code, caught.value.line) == (code, line)


def test_htslib_reads_what_is_written_through_our_index(tmp_path):
    sequences = {"a": b"ACGTT" * 32, "b": b"GATTACA" * 30, "c": b"T"}
    fasta.write_fasta(tmp_path / "out.fa", sequences)
    fasta.write_fasta_index(tmp_path / "out.fa.fai", sequences)
    with pysam.FastaFile(str(tmp_path / "out.fa")) as stored:
        assert {name: stored.fetch(name).encode() for name in stored.references} == sequences


def test_reverse_complement():
    assert fasta.reverse_complement(b"AACGNR") == b"YNCGTT"
