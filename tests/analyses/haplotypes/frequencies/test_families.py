"""Men's one X chromosome, and parents phased by their children."""

from itertools import product

import numpy as np
import pandas as pd
import pysam
import pytest

import strandline
from strandline import InputError
from strandline.analyses.haplotypes.simulate import draw_people
from tests.controls.haplotypes.typings import children_of, write_typings
from tests.support import codes, fault_data, written

pytestmark = pytest.mark.xdist_group("haplotype-results")


def write_ped(folder, people, positions=(50_000_000, 50_001_000), chromosome=23):
    """`people` are a sex and the alleles, such as ``1 A A C C``."""
    ped = "".join(f"f{at} p{at} 0 0 {text[0]} 0 {text[2:]}\n" for at, text in enumerate(people))
    legend = "".join(f"{chromosome} rs{at} 0 {position}\n" for at, position in enumerate(positions))
    return [written(folder, ped, "x.ped").path, written(folder, legend, "x.map").path]


@pytest.mark.parametrize("names", [["x_males.ped", "x_males.map"], ["x_haploid.vcf"]])
def test_men_count_once(names, tmp_path):
    result = strandline.haplotypes([fault_data("haplotypes", name) for name in names])
    assert (result.summary["people"], result.summary["chromosomes"]) == (200, 300)
    assert list(result.frequencies.copies) == pytest.approx([155, 63, 55, 27], abs=0.01)
    assert result.phases.query("status == 'called'").haplotype_2.isna().sum() == 100
    record = next(pysam.VariantFile(result.export("phased.vcf", tmp_path / "x.vcf")))
    assert sum(len(sample["GT"]) for sample in record.samples.values()) == 300
    assert result.figure("person_pairs", person="p0").data[0].x == (1,)


def test_a_mans_likelihood_is_the_sum_over_his_possible_haplotypes(tmp_path):
    men = ["1 A A C C"] * 3 + ["1 A A T T", "1 G G T T", "1 A A 0 0", "1 A A C T"]
    result = strandline.haplotypes(write_ped(tmp_path, men))
    f = dict(result.frequencies[["haplotype", "frequency"]].to_numpy())
    assert f == pytest.approx({"A~C": 9 / 14, "A~T": 3 / 14, "G~T": 2 / 14}, abs=1e-5)
    assert result.summary["log_likelihood"] == pytest.approx(np.log([9, 9, 9, 3, 2, 12, 12]).sum() - 7 * np.log(14))
    assert "heterozygous-haploid" in codes(result)
    own = result.phases.query("person == 'p5'")
    assert (list(own.haplotype_1), own.posterior.sum()) == (["A~C", "A~T"], pytest.approx(1))


TWO_COPIES = ["A A C C", "A G C T", "G A T C", "G G T T"] * 10


def test_men_have_two_copies_of_a_pseudoautosomal_region(tmp_path):
    files = write_ped(tmp_path, [f"1 {text}" for text in TWO_COPIES], (100_000, 200_000))
    assert strandline.haplotypes(files).frequencies.copies.sum() == pytest.approx(80)


G6PD = (154_535_277, 154_536_002)


@pytest.mark.parametrize(
    ("men", "positions", "chromosomes"),
    [
        (["A A C C"] * 19 + ["G G T T"], G6PD, 20),
        (["A A C C"] * 19 + ["G G T T"], (2_750_000, 2_751_000), 20),
        (["A A C C"] * 17 + ["A G C T"] * 3, (155_000_000, 155_001_000), 40),
        (["A A C C"] * 19 + ["A G C T"], (155_800_000, 155_801_000), 40),
    ],
)
def test_two_copies_need_proof_where_the_assemblies_differ(tmp_path, men, positions, chromosomes):
    result = strandline.haplotypes(write_ped(tmp_path, [f"1 {text}" for text in men], positions))
    assert result.frequencies.copies.sum() == pytest.approx(chromosomes)
    assert ("maybe-pseudoautosomal" in codes(result)) == (chromosomes == 20)


@pytest.mark.parametrize(
    ("people", "positions", "code"),
    [
        (["1 A A C C"] * 19 + ["1 A G C T"], G6PD, "sex-needed"),
        ([f"1 {text}" for text in TWO_COPIES], (50_000_000, 50_001_000), "sex-needed"),
        (["0 A A C C", "0 G G T T"] * 20, (50_000_000, 50_001_000), "sex-needed"),
        (["0 A A C C", "0 G G T T"] * 20, (100_000, 200_000), "sex-needed"),
        (["0 A G C T"] * 39 + ["0 A A C C"], (50_000_000, 50_001_000), "sex-needed"),
        ([f"1 {text[:4]}{text[4]} {text[4]}" for text in TWO_COPIES], (100_000, 3_000_000), "choose-region"),
    ],
)
def test_an_unclear_number_of_copies_is_a_question(tmp_path, people, positions, code):
    with pytest.raises(InputError, match=code):
        strandline.haplotypes(write_ped(tmp_path, people, positions))


def test_nobodys_sex_is_needed_if_all_are_heterozygous_or_the_loci_at_the_tip(tmp_path):
    for people, positions in ((["0 A G C C", "0 A A C T"], (50_000_000, 50_001_000)), (["0 A A C C"] * 2, (1e5, 2e5))):
        files = write_ped(tmp_path, people * 10, tuple(map(int, positions)))
        assert strandline.haplotypes(files).frequencies.copies.sum() == pytest.approx(40)


def test_sex_may_come_from_the_sheet(tmp_path):
    files = write_ped(tmp_path, ["0 A A C C", "0 G G T T", "0 A G C T", "0 A A C C"])
    result = strandline.haplotypes(files, pd.DataFrame({"id": ["p0", "p1", "p2", "p3"], "Sex": ["M", "male", "F", ""]}))
    assert (result.summary["people"], result.summary["chromosomes"]) == (3, 4)
    assert "unknown-sex" in codes(result)


@pytest.fixture(scope="module")
def trios(tmp_path_factory):
    """Three SNPs with no linkage, so that only the children can tell the phase."""
    rng, haplotypes = np.random.default_rng(1), np.array(list(product("AG", repeat=3)), dtype=object)
    fathers, mothers = (draw_people(rng, haplotypes, np.ones(8), 60) for _ in range(2))
    people = np.concatenate([fathers, mothers, children_of(rng, fathers, mothers)])
    parents = {
        side: [""] * 120 + [f"p{at + start}" for at in range(60)] for side, start in (("father", 0), ("mother", 60))
    }
    return people, write_typings(
        tmp_path_factory.mktemp("trios"), np.sort(people, axis=1), ["rs1", "rs2", "rs3"], **parents
    )


@pytest.mark.parametrize("founders_only", [True, False])
def test_children_settle_their_parents_phase_and_are_not_counted_again(trios, founders_only):
    people, source = trios
    result = strandline.haplotypes(source, founders_only=founders_only)
    assert result.frequencies.copies.sum() == pytest.approx(240)
    called = result.phases.query("status == 'called'").set_index("person")
    assert len(called) == (120 if founders_only else 180)
    pairs = [sorted(pair) for pair in called[["haplotype_1", "haplotype_2"]].to_numpy()]
    right = np.array([pair == sorted(map("~".join, own)) for pair, own in zip(pairs, people, strict=False)])
    settled = ~(people[:, 0] != people[:, 1]).reshape(3, 60, 3).all(axis=0).any(axis=1)
    settled = np.tile(settled, 3)[: len(called)]
    assert right[settled].all()
    assert called.posterior[settled].min() == pytest.approx(1)
    assert right.mean() == pytest.approx(called.posterior.mean(), abs=0.06)


def test_without_founders_only_the_four_parental_haplotypes_are_counted():
    """By himself the father would be given the two haplotypes that the others have."""
    others = [(f"p{at}", "", "", *genotypes) for at, genotypes in enumerate([("A/A", "C/C"), ("G/G", "T/T")] * 3)]
    rows = [*others, ("dad", "", "", "A/G", "C/T"), ("kid", "dad", "p0", "A/A", "C/T")]
    table = pd.DataFrame(rows, columns=["id", "father", "mother", "rs1", "rs2"])
    for only, expected in ((True, {"A~C": 7, "G~T": 7}), (False, {"A~C": 6, "G~T": 6, "A~T": 1, "G~C": 1})):
        found = strandline.haplotypes(table, founders_only=only).frequencies
        assert dict(found[["haplotype", "copies"]].to_numpy()) == pytest.approx(expected)


def test_a_mendelian_error_is_reported_and_costs_only_its_locus():
    rows = [
        ("dad", "", "", "A/G", "C/T", "A/A"),
        ("mum", "", "", "A/A", "C/C", "A/A"),
        ("kid", "dad", "mum", "A/A", "C/T", "G/G"),
    ]
    result = strandline.haplotypes(pd.DataFrame(rows, columns=["id", "father", "mother", "rs1", "rs2", "rs3"]))
    assert "kid at rs3" in {notice.code: notice.message for notice in result.notices}["mendelian-errors"]
    (dad,) = result.phases.query("person == 'dad'").itertuples()
    assert {dad.haplotype_1, dad.haplotype_2} == {"A~T~A", "G~C~A"}
