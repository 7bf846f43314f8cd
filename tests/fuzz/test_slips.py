"""A slip of the hand, or a spreadsheet's habit, gives the right value or a refusal at its line."""

import pytest

from strandline import InputError
from strandline.analyses.haplotypes.inputs import Genotypes
from tests.fuzz.files import GENBANK, SAMPLES
from tests.support import cohort_of, written

LONG = "id,population,locus,allele\nann,{},A,01:01\nann,{},{},02:01\nbob,South,A,03:01\n{},South,A,24:02\n"
FREQUENCIES = "population;haplotype;count\nNorth;A*01:01~B*08:01;{}\n{};A*02:01~B*44:02;750\n"


@pytest.fixture
def read(tmp_path):
    return lambda kind, text, name="table.txt": SAMPLES[kind].read(written(tmp_path, text, name))


@pytest.mark.parametrize(
    "slip", [("North", "", "A"), ("", "North", "A"), ("North", "North", "HLA-A"), ("North", "North", "a")]
)
def test_a_long_table_may_give_a_population_once_and_spell_a_locus_twice(read, slip):
    typings = [((("01:01",), ("02:01",)),), ((("03:01",), ("24:02",)),)]
    assert read("long_typings", LONG.format(*slip, "bob")) == [
        ["ann", "bob"], [1, 1], {"A": typings}, ["North", "South"]
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "text", "code", "line"),
    [
        ("long_typings", LONG.format("North", "Nort", "A", "bob"), "repeated-id", 3),
        ("long_typings", LONG.format("North", "North", "A", "Bob"), "inconsistent-label", 5),
        ("haplotype_frequencies", FREQUENCIES.format(250, "north"), "inconsistent-label", 3),
        ("haplotype_frequencies", FREQUENCIES.format(250, ""), "bad-frequencies", 3),
        ("haplotype_frequencies", FREQUENCIES.format("1.250", "North"), "ambiguous-number", 2),
        ("haplotype_frequencies", "A,B,freq\n01:01,08:01,0.5\n02:01,NA,0.25\n", "bad-frequencies", 3),
        ("site_counts", ";;replicon;position;strand;a;b\n;;c;5;+;2.000;7\n;;c;9;+;3;8\n", "ambiguous-number", 2),
        ("pedigree", "kid,dad,mum,1\nbaby,dad,mum,2\n", "bad-pedigree", None),
        ("long_typings", "id,marker,allele 1,allele 2,allele 3\na,TH01,6,7,\nb,TH01,6,7,9\n", "bad-genotype", 3),
        ("genbank", GENBANK.replace(b"9..17", b"9-17"), "damaged-file", None),
        ("genbank", GENBANK[: GENBANK.index(b"ORIGIN")], "damaged-file", None),
        ("excluded", "chrY\nchr1:100-200\n", "not-bed", 2),
    ],
)
def test_what_cannot_be_read_one_way_is_refused(read, kind, text, code, line):
    with pytest.raises(InputError) as caught:
        read(kind, text)
    assert (caught.value.code, caught.value.line) == (code, line)


def test_frequencies_show_what_the_point_in_a_count_means(read):
    text = "haplotype;count;frequency\nA*01:01~B*08:01;1.250;0,625\nA*02:01~B*44:02;750;0,375\n"
    assert read("haplotype_frequencies", text)[-1] == [2000]


@pytest.mark.parametrize("end", [b"\n", b" \n", b"\n\n", b"\r"])
def test_genbank_lines_may_end_untidily(read, end):
    genes = [[2, 7, "+", "abcA"], [9, 17, "-", ""]]
    assert read("genbank", GENBANK.replace(b"\n", end)) == (genes, b"ACGT" * 5)


def test_hyphens_may_join_a_haplotype(read):
    loci, haplotypes, *_ = read("haplotype_frequencies", "haplotype,freq\nHLA-A*01:01g-HLA-B*08:01-DRB1*03:01,0.1\n")
    assert (loci, haplotypes) == (["A", "B", "DRB1"], [["01:01g", "08:01", "03:01"]])


def test_a_lone_tandem_keeps_both_its_parts(read):
    loci = read("snp_genotypes", "id,CYP2D6\na,*36+*10/*1\nb,*10/*4\n")[2]
    assert loci["CYP2D6"] == [((("*36+*10",), ("*1",)),), ((("*10",), ("*4",)),)]


def test_numbers_with_an_exponent_are_no_gl_strings(read):
    assert list(read("snp_genotypes", "id,rs1,tube\na,A/G,1.2E+11\nb,G/G,1.3E+11\n")[2]) == ["rs1"]


def test_a_junction_matrix_may_start_with_its_genes(read):
    assert read("junction_matrix", "gene,junction,s1\nPKM,chr1:201-400:+,12\n") == [("s1", "chr1", 201, 400, 1, 12)]


def test_a_track_line_may_end_as_on_an_old_mac(read):
    (rows,), _ = read("bed6", "track name=j\rchr1\t200\t400\t.\t30\t+\r", "a.bed")
    assert (list(rows.start), list(rows.unique)) == ([201], [30])


@pytest.mark.parametrize(
    ("loci", "allele", "order"),
    [
        ("A B C", "1", [0, 1, 2]),
        ("A B C", "T", [0, 1, 2]),
        ("A B C", "02:01", [0, 2, 1]),
        ("A B C", "0201", [0, 2, 1]),
        ("A B Cw", "7", [0, 2, 1]),
        ("HLA-A HLA-B HLA-C", "7", [0, 2, 1]),
    ],
)
def test_letters_are_genes_only_where_something_is_written_as_hla(tmp_path, read, loci, allele, order):
    names = loci.split()
    header = ",".join(f"{name}_{side}" for name in names for side in (1, 2))
    typings = written(tmp_path, f"id,{header}\np{f',{allele}' * 6}\n")
    assert cohort_of(Genotypes((typings,))).chromosome_order() == order
    frequencies = f"{','.join(names)},frequency\n{f'{allele},' * 3}1\n"
    assert read("haplotype_frequencies", frequencies)[0] == [names[at].removeprefix("HLA-") for at in order]
