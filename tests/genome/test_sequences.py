import pickle

import pytest

from strandline.genome.sequences import ACCESSIONS, Sequences


@pytest.mark.parametrize(
    ("known", "names", "expected"),
    [
        (["NC_003070.9", "chr2"], ["2", "NC_003070", "other"], [1, 0, -1]),
        (["U00096.2"], ["gi|48994873|gb|U00096.2|"], [0]),
        (["contig.1"], ["contig.2", "contig.3"], [-1, -1]),
        (["contig.1", "contig.2"], ["contig"], [-1]),
        (["contig.1"], ["contig.2", "contig.1", "contig.1"], [-1, 0, 0]),
    ],
)
def test_a_loose_match_is_the_only_one_on_both_sides(known, names, expected):
    assert Sequences(known, steps=ACCESSIONS).match(names).tolist() == expected


def test_chromosomes_do_not_lose_their_versions():
    assert Sequences(["GL000008.2", "chrM"]).match(["GL000008", "MT"]).tolist() == [-1, 1]


def test_one_file_may_declare_two_sequences_that_look_alike():
    sequences = Sequences(["chr1"])
    assert sequences.match(["1", "chr1", "2"], add=True).tolist() == [1, 0, 2]
    assert sequences.names == ["chr1", "1", "2"]


def test_rows_may_spell_one_sequence_in_several_ways():
    sequences = pickle.loads(pickle.dumps(Sequences()))
    assert sequences.number([" chr1", "X", "1", "chrx"], add=True).tolist() == [0, 1, 0, 1]
    assert sequences.names == ["chr1", "X"]
    assert sequences.number(["2", "Chr1"]).tolist() == [-1, 0]


def test_only_loose_matches_are_reported():
    sequences = Sequences(["NC_1.1", "NC_2.1", "NC_3.1"], steps=ACCESSIONS, renames={"chr": "NC_1.1"})
    names = ["chr", "NC_2", "NC_3.1", "other"]
    numbers = sequences.match(names)
    assert numbers.tolist() == [0, 1, 2, -1]
    assert sequences.respelled(names, numbers) == {"NC_2": "NC_2.1"}
