"""Tiny inputs with known answers, through the Python API."""

import pytest

import strandline
from strandline import InputError
from tests.support import CASES, codes, strandline_command

FOLDER = CASES / "haplotypes"


def frequencies(result):
    table = result.frequencies
    return dict(table.set_index("haplotype").frequency[lambda f: f > 5e-5])


@pytest.mark.parametrize(
    ("name", "options", "people", "log_likelihood", "expected"),
    [
        (
            "null_vs_missing.tsv",
            {"null_loci": ["DRB3"]},
            20,
            -30.1913,
            {"01:01~NULL": 0.475, "03:01~01:01": 0.4, "11:01~02:02": 0.125},
        ),
        ("null_vs_missing.tsv", {}, 20, -30.1913, {"01:01~NULL": 0.475, "03:01~01:01": 0.4, "11:01~02:02": 0.125}),
        ("abo_recessive.arp", {}, 521, -511.5715, {"O": 0.736264, "A": 0.213591, "B": 0.050145}),
        (
            "half_missing.tsv",
            {},
            7,
            -8.3496,
            {"02:01~44:02": 0.469585, "01:01~08:01": 0.395465, "01:01~44:02": 0.134951},
        ),
        ("allele_names.csv", {}, 4, -6.4082, {"01:01~0401": 0.5, "24:09N~401": 0.375, "01:01:01:02N~1E2": 0.125}),
        (
            "gl_strings.tsv",
            {},
            5,
            -9.7110,
            {"01:01~08:01": 0.382891, "02:01~44:02": 0.382891, "01:01~44:02": 0.117109, "02:01~08:01": 0.117109},
        ),
        ("ld_bounds.tsv", {"loci": "X,Y"}, 10, -19.2068, {"c~q": 0.5, "a~p": 0.3, "b~p": 0.2}),
    ],
)
def test_frequencies_and_likelihood(name, options, people, log_likelihood, expected):
    result = strandline.haplotypes(FOLDER / name, **options)
    assert result.summary["people"] == people
    assert result.summary["log_likelihood"] == pytest.approx(log_likelihood, abs=1e-4)
    assert frequencies(result) == pytest.approx(expected, abs=1e-4)


def test_standard_errors_of_the_abo_example():
    result = strandline.haplotypes(FOLDER / "abo_recessive.arp")
    assert list(result.frequencies.standard_error) == pytest.approx([0.01446, 0.01352, 0.00684], abs=1e-5)


def test_incomplete_people_get_pairs_and_the_untyped_are_listed():
    result = strandline.haplotypes(FOLDER / "half_missing.tsv")
    first = result.phases.drop_duplicates("person").set_index("person")
    # If the frequencies of six people were the truth, these would be 0.7456 and 0.6350.
    assert 0.5 < first.posterior["p4"] < 0.7456
    assert 0.5 < first.posterior["p5"] < 0.6350
    assert first.haplotype_1["p5"] == first.haplotype_2["p5"] == "02:01~44:02"
    assert first.status["p7"] == "no data"
    assert result.summary["people_without_data"] == 1


def test_complete_cases_are_an_option():
    result = strandline.haplotypes(FOLDER / "half_missing.tsv", complete_cases=True)
    assert frequencies(result) == pytest.approx(
        {"02:01~44:02": 0.375, "01:01~08:01": 0.5, "01:01~44:02": 0.125}, abs=1e-4
    )


def test_names_that_may_be_one_allele_get_a_warning():
    assert "similar-alleles" in codes(strandline.haplotypes(FOLDER / "allele_names.csv"))


def test_double_heterozygotes_leave_the_saddle_point_and_warn():
    result = strandline.haplotypes(FOLDER / "all_double_het.tsv")
    assert result.summary["log_likelihood"] == pytest.approx(-6.9315, abs=1e-4)
    assert set(frequencies(result)) in ({"A~C", "G~T"}, {"A~T", "G~C"})
    assert "equally-likely" in codes(result)
    assert list(result.phases.posterior) == pytest.approx([0.5, 0.5], abs=0.01)


def test_ragged_rows_are_all_named_and_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match="5 fields, but line 3 has 4 and line 5 has 4"):
        strandline.haplotypes(FOLDER / "ragged.tsv")
    finished = strandline_command("haplotypes", "--genotypes", FOLDER / "ragged.tsv", "--out", tmp_path / "out")
    assert finished.returncode == 2
    assert "ragged.tsv, line 3" in finished.stderr
    assert "Traceback" not in finished.stderr
    assert not list(tmp_path.iterdir())


def test_linkage_reaches_its_bounds_and_is_undefined_at_a_constant_locus():
    linkage = strandline.haplotype_linkage(FOLDER / "ld_bounds.tsv").linkage.set_index(["locus_a", "locus_b"])
    measures = ["d_prime", "wn", "ald_b_given_a", "ald_a_given_b"]
    assert list(linkage.loc[("X", "Y"), measures]) == pytest.approx([1, 1, 1, 0.782881], abs=1e-6)
    with_z = linkage.loc[[("X", "Z"), ("Y", "Z")]]
    assert with_z[[*measures, "p"]].isna().all(axis=None)
    assert set(with_z.test) == {"undefined"}


def test_hardy_weinberg_of_the_abo_example():
    (row,) = strandline.haplotype_linkage(FOLDER / "abo_recessive.arp").hardy_weinberg.itertuples()
    assert (row.chi_square, row.df, row.p) == pytest.approx((0.4059, 1, 0.524), abs=1e-3)
