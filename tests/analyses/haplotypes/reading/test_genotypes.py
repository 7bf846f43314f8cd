"""Every format and spelling of one small cohort must give the same allowed genotypes."""

import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bed_reader import to_bed
from hypothesis import given
from hypothesis import strategies as st

from strandline import InputError
from strandline.analyses.haplotypes.inputs import Genotypes, NmdpCodes
from strandline.contract.inputs import Source
from strandline.contract.notices import collect_notices
from strandline.inputs.sheet import Sheet
from tests.support import cohort_of, read_typings, written

VCF_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tp1\tp2\tp3\n"
SNPS = [["A/G", "C/C"], ["G/G", "C/T"], ["?", "T/T"]]


def vcf(*records):
    return VCF_HEADER + "".join("\t".join(record.split()) + "\n" for record in records)


def allowed(typings):
    """Each row's allowed genotypes at each locus, as text."""

    def text(locus, observation):
        pairs = ("/".join(sorted(locus.alleles[allele] for allele in pair)) for pair in locus.allowed(observation))
        return "?" if observation == locus.untyped else " ".join(sorted(pairs))

    return [[text(*cell) for cell in zip(typings.loci, row, strict=True)] for row in typings.observed]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        files = content if isinstance(content, dict) else {"table.txt": content}
        return read_typings([written(tmp_path, text, name) for name, text in files.items()], **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "id,S_1,S_2,T_1,T_2\np1,A,G,C,C\np2,G,G,T,C\np3,,,T,T\n",
        "id S.a1 S.a2 T.a1 T.a2\np1 A G C C\np2 G G T C\np3 0 0 T T\n",
        "id;S;S.1;T;T.1\np1;a;g;C;C\np2;G;G;T;C\np3;NA;NA;t;T\n",
        "id,S,S,T,T\np1,A,G,C,C\np2,G,G,T,C\np3,N,N,T,T\n",
        "id,S,,T,\np1,A,G,C,C\np2,G,G,T,C\np3,-,-,T,T\n",
        "id,S1,S2,T1,T2\np1,A,G,C,C\np2,G,G,T,C\np3,?,?,T,T\n",
        "id,S allele 1,S allele 2,T (a),T (b)\np1,A,G,C,C\np2,G,G,T,C\np3,?,?,T,T\n",
        "S_1,T_1,sex,id,T_2,S_2\nA,C,1,p1,C,G\nG,T,0,p2,C,G\n?,T,1,p3,T,?\n",
        "id,smokes,S_1,S_2,T_1,T_2,PC1,PC2\np1,1,A,G,C,C,0.11,0.25\np2,0,G,G,T,C,-0.32,0.17\np3,1,,,T,T,0.05,0.41\n",
        "My study\n\nid\tS\tT\np1\tA/G\tC/C\n\np2\tG/G\tT/C\np3\tN/A\tT/T\n",
        "id,S_1,S_1.1,S_2,S_2.1\np1,A,G,C,C\np2,G,G,T,C\np3,,,T,T\n",
        "id,M1,,M2,\np1,A,G,C,C\np2,G,G,T,C\np3,,,T,T\n",
        "S,,T,\nA,G,C,C\nG,G,T,C\n?,?,T,T\n",
        "id,S,,T,\n,Allele 1,Allele 2,Allele 1,Allele 2\np1,A,G,C,C\np2,G,G,T,C\np3,,,T,T\n",
        "id,S,,T,\n,1,2,1,2\np1,A,G,C,C\np2,G,G,T,C\np3,,,T,T\n",
        "#,S_1,S_2,T_1,T_2\n1,A,G,C,C\n2,G,G,T,C\n3,ND,ND,T,T\n",
        "id,S_1,S_2,T_1,T_2\np1,A,G,C,C\np2,G,G,T,C\np3,00,00,T,T\n",
        "id,race,S,T,age_1,age_2,E_1,E_2\np1,AA,AG,CC,7,9,-0.1,2\np2,CA,GG,TC,8,9,0.2,1\np3,AA,NC,TT,5,6,0.3,1\n",
        "id,SNP1,SNP2\np1,AG,C\np2,G,TC\np3,,T\n",
        "id,SNP1,SNP2\np1,AG,CC\np2,GG,TC\np3,--,TT\n",
        "id,S,T\np1,AG,C\np2,G,TC\np3,,T\n",
        "id,S,T\n--,---,---\np1,AG,C\np2,G,TC\np3,,T\n",
        "sample,gene,allele\np1,S,A\np1,T,C\np2,T,T\np1,S,G\np1,T,C\np2,S,G\np2,S,G\np2,T,C\np3,T,T\np3,T,T\n",
        "id,Locus,Allele 1,Allele 2,reads\np1,S,A,G,7\np1,T,C,C,9\np2,S,G,G,3\np2,T,T,C,4\np3,T,T,T,8\n",
        "id,snp,genotype\np1,S,A/G\np1,T,CC\np2,S,GG\np2,T,T/C\np3,T,TT\n",
        vcf("1 10 S A G . PASS . GT:DP 0|1:9 1/1:9 .", "1 20 T C T . . . DP:GT 3:0/0 4:1/0 5:1/1"),
        {"x.vcf.gz": gzip.compress(vcf("1 20 T C T . . . GT 0/0 1/0 1/1", "1 10 S A G . . . GT 0/1 1/1 ./.").encode())},
        {
            "x.ped": "f p1 0 0 1 1 A G C C\nf p2 0 0 2 2 G G T C\nf kid p1 p2 1 1 A G C T\ng p3 0 0 1 1 0 0 T T\n",
            "x.map": "1 S 0 10\n1 T 0 20\n",
        },
        {"x.ped": "f 1 0 0 1 1 AG CC\ng 1 0 0 2 2 GG TC\nh 1 0 0 1 1 00 TT\n", "x.info": "S 10\nT 20\n"},
        {
            "x.pop": "labcode\tmethod\nlab\tSSOP\nid\tS_1\tS_2\tT_1\tT_2\n"
            "p1\tA\tG\tC\tC\np2\tG\tG\tT\tC\np3\t****\t****\tT\tT\n"
        },
        "[Profile]\nGenotypicData=1\nGameticPhase=0\nLocusSeparator=NONE\nMissingData='x'\n[Data]\nSampleName='a'\n"
        "SampleData={\np1 1 AC\nGC\np2 1 GT # a comment\nGC\np3 1 xT\nxT }\n",
    ],
)
def test_every_form_of_two_snps_reads_alike(read, content):
    assert allowed(read(content)) == SNPS


def test_plink_bed(tmp_path):
    names = {"allele_1": ["G", "T"], "allele_2": ["A", "C"], "chromosome": ["1", "1"], "bp_position": [10, 20]}
    to_bed(tmp_path / "x.bed", np.array([[1, 0], [2, 1], [np.nan, 2]]), properties=names)
    files = [Source(path.name, path.rename(tmp_path / str(at))) for at, path in enumerate(list(tmp_path.iterdir()))]
    assert allowed(read_typings(files)) == SNPS


def test_workbook_and_data_frame(tmp_path):
    frame = pd.DataFrame({"id": ["p1", "p2"], "D_1": [120, 124], "D_2": [124, None], "E_1": [9.3, 7], "E_2": [7, 7]})
    frame.to_excel(tmp_path / "x.xlsx", index=False, startrow=2, startcol=1)
    expected = [["120/124", "7/9.3"], ["120/124 124/124", "7/7"]]
    assert allowed(read_typings([Source.of(tmp_path / "x.xlsx")])) == expected
    assert allowed(cohort_of(Genotypes(loaded=frame)).typings()) == expected


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (
            "id,G1,G2,G3\na,1,0,1\nb,0,NA,1\nc,1,1,1",
            {},
            [["0/1 1/1", "0/0", "1/1"], ["0/0", "?", "1/1"], ["0/1 1/1", "0/1 1/1", "1/1"]],
        ),
        ("id,KIR2DL1,KIR2DL2,sex\na,1,0,2\nb,0,1,1", {}, [["0/1 1/1", "0/0"], ["0/0", "0/1 1/1"]]),
        ("FID IID SEX rs1 rs2\nf a 2 2 0\nf b 1 1.0 NA", {}, [["1/1", "0/0"], ["0/1", "?"]]),
        ("id,rs1800871,rs1800872\na,0,1\nb,2,1", {}, [["0/0", "0/1"], ["1/1", "0/1"]]),
        ("id,SNP_1,SNP_2\na,0,1\nb,2,1", {}, [["0/0", "0/1"], ["1/1", "0/1"]]),
        ("id,rs5,rs7,asthma\na,0,1,1\nb,2,1,0", {}, [["0/0", "0/1"], ["1/1", "0/1"]]),
        ("id,HLA-A,HLA-B\na,01:01/02:01,07:02/08:01", {}, [["01:01/02:01", "07:02/08:01"]]),
        ("id;HLA-A;HLA-B\na;01:01, 02:01;07:02 08:01", {}, [["01:01/02:01", "07:02/08:01"]]),
        ("id,HLA-A,HLA-A.1,HLA-B,HLA-B.1\na,01:01,02:01,07:02,08:01", {}, [["01:01/02:01", "07:02/08:01"]]),
        ("id,HLA-A,,HLA-B,\na,01:01,02:01,07:02,08:01", {}, [["01:01/02:01", "07:02/08:01"]]),
        ("id,A_1,A_2\na,02:01/03,03:01\nb,02:01,02:03", {}, [["02:01/03:01 02:03/03:01"], ["02:01/02:03"]]),
        ("id,A_1,A_2\na,01:01,02:01\nb,0,X", {"missing": ["X"]}, [["01:01/02:01"], ["?"]]),
        ("id,X_1,X_2\na,0,1\nb,0,0", {}, [["0/1"], ["0/0"]]),
        ("id,X_1,X_2\na,2,1\nb,0,0", {}, [["1/2"], ["?"]]),
        ("id,X_1,X_2\na,2,1\nb,0,0", {"missing": ["NA"]}, [["1/2"], ["0/0"]]),
        ("id,X_1,X_2\na,M,N\nb,N,N", {}, [["M/N"], ["N/N"]]),
        ("id,X_1,X_2\na,A,a\nb,a,a", {}, [["A/a"], ["a/a"]]),
        ("id,X\na,A/-\nb,-/-", {}, [["-/A"], ["-/-"]]),
        ("id,X_1,X_2\na,p,\nb,q,-\nc,p,q", {"lone_allele": "homozygous"}, [["p/p"], ["q/q"], ["p/q"]]),
        ("id,X_1,X_2\na,p,p\nb,p,NULL", {"null_loci": ["x"]}, [["NULL/p p/p"], ["NULL/p"]]),
        ("id,X_1,X_2\na,p,p\nb,p,00:00", {"copy_number_known": True}, [["p/p"], ["NULL/p"]]),
        ("id,X_1,X_2\na,p,q\nb,NULL,NULL", {"missing": ["NULL"]}, [["p/q"], ["?"]]),
        ("id,A_1,A_2\na,02:01,02:01:01\nb,02:01:01,24:09:01N", {}, [["02:01/02:01"], ["02:01/24:09N"]]),
        ("id,A_1,A_2\na,02:01:01,02:01:02", {}, [["02:01:01/02:01:02"]]),
        ("id,A_1,A_2\na,02:01:01,02:05", {"resolution": 1}, [["02/02"]]),
        ("id,A_1,A_2\na,HLA-A*02:01,2:01\nb,a*02:01,24:09n", {}, [["02:01/02:01"], ["02:01/24:09N"]]),
        ("id,D_1,D_2\na,DRB3*01:01,DRB4*01:01", {}, [["DRB3*01:01/DRB4*01:01"]]),
        ("id,A_1,A_2\na,02:01,02:05\nb,02,01:01", {}, [["02:01/02:05"], ["01:01/02:01 01:01/02:05"]]),
        ("id,A_1,A_2\na,02:01/02:09,01:01", {}, [["01:01/02:01/02:09"]]),
        ("id,A\na,01:01/02:01\nb,01:01/01:01", {}, [["01:01/02:01"], ["01:01/01:01"]]),
        ("id,A\na,A*01:01/A*02:01\nb,A*01:01", {}, [["01:01/02:01"], ["01:01/01:01"]]),
        ("id,A\na,01:01/02:01+03:01\nb,02:01", {}, [["01:01/03:01 02:01/03:01"], ["02:01/02:01"]]),
        (
            "id,gl\na,DRB1*03:01+DRB1*04:01^DRB3*01:01+DRB4*01:03\nb,DRB1*01:01",
            {"loci": ["DRB4"]},
            [["01:03/NULL"], ["NULL/NULL"]],
        ),
        (vcf("1 5 . A C,G . . . GT 1/2 0/. 0/0"), {}, [["C/G"], ["A/A A/C A/G"], ["A/A"]]),
        (vcf("1 5 . A C . . . GT 1/0 0/1 0/0", "1 5 . A G . . . GT 0/1 ./. 1/1"), {}, [["C/G"], ["C/C C/G"], ["G/G"]]),
        (
            vcf("1 5 . A AT . . . GT 0/1 0/0 0/0", "1 5 . AT A . . . GT 0/1 0/1 0/0"),
            {},
            [["A/ATT"], ["A/AT"], ["AT/AT"]],
        ),
        (
            vcf("1 5 . A C . . . GT 1/1 0/1 0/0", "1 5 . A AT . . . GT 0/1 0/0 0/0"),
            {},
            [["C/C", "A/AT"], ["A/C", "A/A"], ["A/A", "A/A"]],
        ),
        ("id,X_1,X_2\na,p,.\nb,q,NA\nc,p,?", {"lone_allele": "homozygous"}, [["p/p"], ["q/q"], ["p/p"]]),
        ("id,KIR2DL1,KIR2DL2\n-,-,-\na,+,-\nb,-,-", {}, [["0/1 1/1", "0/0"], ["0/0", "0/0"]]),
        ("KIR2DL1,KIR2DL2\n1,0\n-,-\n0,0", {}, [["0/1 1/1", "0/0"], ["?", "?"], ["0/0", "0/0"]]),
        ("id,CYP2D6\na,*36+*10/*1\nb,*68+*4/*1\nc,Indeterminate", {}, [["*1/*36+*10"], ["*1/*68+*4"], ["?"]]),
        ("\tGenotype\tHaplotype1\tHaplotype2\na\t*1/*4\t*1;\t*4;*10;", {}, [["*1/*4"]]),
        (
            "id;A_1;A_2\na;01:01;01:01\nb;0,0840277777777778;#VALUE!",
            {"damaged_cells": "untyped"},
            [["01:01/01:01"], ["?"]],
        ),
        ("id;A_1;A_2\na;01:01;01:01\nb;0,125;0,125", {"missing": ["0", "125"]}, [["01:01/01:01"], ["?"]]),
    ],
)
def test_what_a_typing_allows(read, content, options, expected):
    assert allowed(read(content, **options)) == expected


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        ("id,A_1,A_2\na,01:01,02:01\nb,24:02:00,01:01", "spreadsheet-damage", 3),
        ("id,A_1,A_2\na,01:01,0.202777778", "spreadsheet-damage", 2),
        ("id,A_1,A_2\na,01:01,02:01\nb,02:AB,01:01", "nmdp-code", 3),
        ("id,A_1,A_2\na,p,q\nb,NULL,NULL", "undeclared-null", 3),
        ("id,A_1,A_2\na,p,\nb,q,\nc,p,q", "ambiguous-lone-allele", None),
        ("id,A_1,A_2\na,0,1\nb,0,2\nc,1,2", "ambiguous-zero", 2),
        ("id,A,B,C,D,E\na,0,1,1,0,2\nb,1,0,1,1,1", "ambiguous-coding", 1),
        ("id,S\na,A/G\nb,A/A\nc,2-Jan", "bad-genotype", 4),
        ("id,gl\na,A*01:01+A*02:01+A*03:01", "bad-gl-string", 2),
        ("id,gl\na,A*01:01+A*02:01\nb,A*01:01?B*02:01", "bad-gl-string", 3),
        ("id,first,second\na,A*01:01,A*02:01\nb,A*03:01,A*01:01", "unpaired-column", 1),
        ("id,count,S\na,7,A/A\nb,2.000,A/G", "bad-count", 3),
        ("id,A_1,A_2,B_1,B2\na,01:01,02:01,07:02,08:01", "unpaired-column", 1),
        ("id,S_1,S_2,T_1,U_2\na,A,G,C,T", "unpaired-column", 1),
        ("id,A_1,A_2\na,01:01,02:01\nb,01:01,X", "bad-genotype", 3),
        ("id,A_1,A_2,B_1,B_2\na,7,9,0,0\nb,8,9,0,0\nc,7,7,0,0\nd,7,8,0,1", "ambiguous-zero", 2),
        (",A,,B,\nid,Allele 1,Allele 2,Allele 1,Allele 2\na,01:01,02:01,07:02,08:01", "repeated-locus", 2),
        ("p1,01:01,01:01,07:02,08:01\np2,02:01,03:01,44:02,44:03", "no-loci", 1),
        ("p1,A,G,C,C\np2,A,G,C,C\np3,G,G,T,C", "no-loci", 1),
        ("id,marker,x1,x2\na,A,01:01,02:01\na,B,07:02,08:01", "loci-in-rows", 1),
        ("id,locus,allele\na,A,01:01\na,A,02:01\na,A,03:01", "bad-genotype", 4),
        ("id,locus,allele\na,A,01:01\n,A,02:01", "bad-genotype", 3),
        ("id,A_1,A_2,CD4_1,CD4_2\na,01:01,02:01,510,620", "choose-loci", 1),
        ("id,D6S265_1,D6S265_2,ldl_1,ldl_2\na,120,124,130,128", "choose-loci", 1),
        ("id,Ots1_1,Ots1_2,stress_1,stress_2\na,120,124,13,12", "choose-loci", 1),
        ("id,A_1,A_2\na,01:01,.\nb,02:01,.\nc,01:01,02:01", "ambiguous-lone-allele", None),
        ("id,A_1,A_2\na,01:01,NA\nb,02:01,0\nc,01:01,02:01", "ambiguous-lone-allele", None),
        ({"a.tsv": "id,S\na,A/G", "b.tsv": "id,S\nb,A/G"}, "wrong-genotype-files", None),
        ({"a.hped": "f p 0 0 1 1 B*07:02" + " 0" * 15}, "bad-genotype", 1),
        ({"a.hped": "f p 0 0 1 1 A*01:01 A*02:01"}, "ragged-row", 1),
        ({"a.ped": "f p p q 1 1 A G\nf q 0 0 2 1 A G"}, "bad-pedigree", None),
        (vcf("1 5 . A C . . . DS 0.1 1 1.9"), "no-genotypes", 3),
        ("name,ann,bob\nrs1,AG,GG\nrs2,CC,CT", "loci-in-rows", 1),
        ("id,count,S\na,1.5,A/G", "bad-count", 2),
        ("id,height\na,170\nb,181", "no-loci", 1),
        ("id,A_1,A_2\n", "no-people", 1),
        ("id,A_1,A_2\na,?,?", "no-people", None),
        ("", "empty-file", None),
        (vcf("7 5 . A C . . . GT 0/1 1 0/0"), "not-diploid", 3),
        (vcf("1 5 . A C . . . GT 0/1 0/2 0/0"), "bad-vcf", 3),
        (vcf("1 5 . A C . . . GT 0/1 0/1"), "bad-vcf", 3),
        (vcf("1 5 . A C . . . GT 0/1 0/1 0/1", "2 5 . A C . . . GT 0/1 0/1 0/1"), "choose-region", None),
        ({"x.ped": "f p 0 0 1 1 A G C\n", "x.map": "1 S 0 10\n1 T 0 20\n"}, "ragged-row", 1),
        ({"x.map": "1 S 0 10\n"}, "wrong-genotype-files", None),
        ({"x.bed": b"\x6c\x1b\x01", "x.bim": "1 S 0 10 A G\n", "x.fam": "f p 0 0 1 1\n"}, "bad-bed", None),
        ("[Profile]\nGenotypicData=1\nSampleData={\np 1 A C\nG\n}", "bad-arlequin", 4),
    ],
)
def test_bad_or_ambiguous_input_is_refused_at_its_line(read, content, code, line):
    with pytest.raises(InputError) as caught:
        read(content)
    assert (caught.value.code, caught.value.line) == (code, line)
    assert caught.value.hint


@pytest.mark.parametrize(
    ("name", "numbers", "weights"),
    [("N", "1234", [1] * 4), ("N°", "7391", [1] * 4), ("n", "1379", [1, 3, 7, 9]), ("Freq", "1234", [1, 2, 3, 4])],
)
def test_row_numbers_are_not_counts(read, name, numbers, weights):
    assert read(f"{name},S\n" + "".join(f"{number},A/G\n" for number in numbers)).weights.tolist() == weights


def test_laboratory_numbers_name_people_and_are_no_locus(tmp_path):
    rows = "".join(f"{number},{100 + number}/19,A/G\n" for number in range(25))
    calls = cohort_of(Genotypes((written(tmp_path, "No,Lab ID,S\n" + rows),))).calls
    assert ([locus.marker.name for locus in calls.loci], calls.people[0]) == (["S"], "100/19")


def test_a_locus_named_by_its_position_is_not_a_range(read):
    content = vcf(*(f"1 {at} . A C . . . GT 0/1 0/1 0/1" for at in (2, 3, 4)))
    assert [locus.name for locus in read(content, loci=["1:3"]).loci] == ["1:3"]


@pytest.mark.parametrize("header", ["HLA-A_1,HLA-A_2", "HLA-A1,HLA-A2", "HLA-A.a1,HLA-A.a2", "HLA-A 1,HLA-A 2"])
def test_hla_a_keeps_its_name(read, header):
    assert [locus.name for locus in read(f"id,{header}\na,01:01,02:01").loci] == ["HLA-A"]


def test_a_time_in_a_workbook_is_caught(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "A_1", "A_2"], ["a", "01:01", datetime.time(2, 1)]):
        book.active.append(row)
    book.save(tmp_path / "x.xlsx")
    with pytest.raises(InputError, match="spreadsheet-damage"):
        read_typings([Source.of(tmp_path / "x.xlsx")])


def test_a_whole_chromosome_is_refused_before_its_end_is_read(read):
    content = vcf(*(f"1 {position} . A C . . . GT 0/1 0/1 0/1" for position in range(1, 2_100)), "damaged")
    with pytest.raises(InputError, match="such as 1:1-2000") as caught:
        read(content)
    assert caught.value.field == "region"
    assert len(read(content, loci=["1-3"]).loci) == 3


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"region": "chr1:15-1,030"}, ["b", "c"]),
        ({"region": "2"}, ["d"]),
        ({"region": "15-30"}, ["b", "c"]),
        ({"region": "1:20-"}, ["b", "c"]),
        ({"region": "1", "loci": ["2-3"]}, ["b", "c"]),
        ({"loci": ["C", "1"]}, ["c", "a"]),
    ],
)
def test_loci_are_chosen_by_region_name_or_place(read, options, names):
    content = vcf(*(f"{site} A C . . . GT 0/1 0/1 0/1" for site in ("1 10 a", "1 20 b", "1 30 c", "2 10 d")))
    assert [locus.name for locus in read(content, **options).loci] == names


@pytest.mark.parametrize("options", [{"loci": ["z"]}, {"loci": ["1-3"]}, {"region": "9"}, {"null_loci": ["z"]}])
def test_a_choice_that_matches_nothing_is_refused(read, options):
    with pytest.raises(InputError) as caught:
        read(vcf("1 10 a A C . . . GT 0/1 0/1 0/1"), **options)
    assert caught.value.field in options


def test_vcf_phase_is_kept_only_when_asked_and_only_within_a_phase_set(read):
    content = vcf(*(f"1 {at} . A C . . . GT:PS {gt}:1 {gt}:{at} 0/1" for at, gt in ((1, "0|1"), (2, "1|0"))))
    assert not read(content).known_phase
    ((row, (block,)),) = read(content, use_phase=True).known_phase.items()
    assert (row, block.options.tolist()) == (0, [[[0, 1], [1, 0]]])


def test_nmdp_codes_are_expanded_from_a_table(read, tmp_path):
    table = NmdpCodes((written(tmp_path, "CODE\tSUBTYPE\n\tAB\t01/02\n*\tXY\t02:01/03:01\n", "codes.txt"),))
    typings = read("id,A_1,A_2\na,02:AB,02:02\nb,02:XY,02:02", nmdp_codes=table)
    assert allowed(typings) == [["02:01/02:02 02:02/02:02"], ["02:01/02:02 02:02/03:01"]]


def test_a_sheet_gives_populations_and_nobody_is_dropped(tmp_path):
    genotypes = Genotypes((written(tmp_path, "id,S\n01,A/G\n1,A/A\n2,G/G\n3,A/G\n"),))
    samples = Sheet((written(tmp_path, "Population;Sample\nnorth;1\nsouth;01\nnorth;2\n", "samples.csv"),))
    with collect_notices() as notices:
        populations = cohort_of(genotypes, samples).populations()
    assert {p.name: list(p.people) for p in populations} == {
        "south": ["01"],
        "north": ["1", "2"],
        "no population": ["3"],
    }
    assert "no-population" in [notice.code for notice in notices]
    assert list(cohort_of(genotypes, samples, keep=["population=north"]).calls.people) == ["1", "2"]


PIECES = ["id", "A_1", "A_2", "gl", "count", "A*01:01", "02:01", "NULL", "0", "1", "2", "A", "G", *',,,\n\n\t+/^|~?"# ']


@given(
    st.sampled_from(["id,A_1,A_2\n", "id,gl\n", "", VCF_HEADER, "[Profile]\nGenotypicData=1\nSampleData={"]),
    st.lists(st.sampled_from(PIECES), max_size=25),
)
def test_any_text_is_read_or_refused(tmp_path_factory, start, pieces):
    source = written(tmp_path_factory.getbasetemp(), start + "".join(pieces), "fuzzed.txt")
    try:
        typings = read_typings([source])
    except InputError:
        return
    assert all((np.diff(locus.offsets) > 0).all() for locus in typings.loci)


def test_records_that_failed_a_filter_are_left_out_unless_named(tmp_path):
    filters = {"a": "PASS", "b": "LowQual", "c": "PASS;GENOTYPED", "d": "."}
    records = (
        f"1 {at} {name} A G . {verdict} . GT 0/1 1/1 0/0" for at, (name, verdict) in enumerate(filters.items(), 1)
    )
    path = Genotypes((written(tmp_path, vcf(*records), "in.vcf"),))
    for loci, kept in ((None, "acd"), (["1-3"], "ac"), (["a", "b"], "ab")):
        assert "".join(locus.marker.name for locus in cohort_of(path, loci=loci).calls.loci) == kept
    with pytest.raises(InputError, match=r"line 4.*LowQual.*filtered-records"):
        cohort_of(path, loci=["2"])
