"""Tests of alleles and residues against exact distributions, a general optimiser and R's glm."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import strandline
from strandline import InputError, catalog
from strandline.analyses.haplotypes.association.firth import firth
from strandline.analyses.haplotypes.association.saddlepoint import binary_p, resampled_p
from strandline.analyses.haplotypes.association.single_terms import tail_of_doses
from strandline.analyses.haplotypes.reading.hla_proteins import Proteins
from strandline.analyses.haplotypes.reading.hla_tables import Nomenclature
from strandline.running.run import preview
from tests.analyses.haplotypes.hla_tables import header, write_tables
from tests.support import codes, fault_data, real_data, written

pytestmark = pytest.mark.xdist_group("haplotype-results")


def fault(name):
    return fault_data("haplotypes", name)


@pytest.mark.parametrize(("carriers", "among_cases"), [(18, 4), (5, 3), (60, 9), (60, 14)])
def test_the_saddlepoint_is_near_fishers_exact_tail(carriers, among_cases):
    people, cases = 500, 15
    doses = (np.arange(people) < carriers) - carriers / people
    found = binary_p(doses, np.full(people, cases / people), among_cases - cases * carriers / people, whole=True)
    exact = stats.hypergeom.sf(among_cases - 1, people, carriers, cases)
    # The cases' number is not held fixed, which makes a far tail heavier; the normal tail is too light by powers of 10.
    assert exact * 0.8 < found
    assert np.log(found) == pytest.approx(np.log(exact), rel=0.3)


@pytest.mark.parametrize(("carrier", "other"), [(2, 0), (0, 2), (1, 2)])
def test_the_tail_is_the_same_however_two_kinds_of_people_are_coded(carrier, other):
    carries, ill, means = np.arange(500) < 18, np.isin(np.arange(500), range(14, 29)), np.full(500, 0.03)

    def tail(doses):
        return tail_of_doses(doses, doses - doses.mean(), means, doses @ (ill - means))

    assert tail(np.where(carries, carrier, other) * 1.0) == pytest.approx(tail(carries * 1.0), rel=1e-4)


def test_the_resampled_tail_is_that_of_a_sum_of_skewed_draws():
    draws = stats.expon.ppf((np.arange(20_000) + 0.5) / 20_000)
    assert resampled_p(np.ones(4), draws, 4.0) == pytest.approx(stats.gamma.sf(4 + 4 * 2, 4), rel=0.15)


@pytest.mark.parametrize("only_in_cases", [False, True])
def test_firth_is_the_penalised_maximum_with_its_profile_interval(only_in_cases):
    rng = np.random.default_rng(1)
    x = np.column_stack([np.ones(120), rng.normal(size=120), rng.binomial(2, 0.1, 120)])
    y = (rng.random(120) < special.expit(x @ [-1, 0.7, 0.8])) | (only_in_cases & (x[:, 2] > 0))

    def cost(coefficients):
        mean = special.expit(x @ coefficients)
        return -stats.bernoulli.logpmf(y, mean).sum() - np.linalg.slogdet(x.T * mean * (1 - mean) @ x)[1] / 2

    best = optimize.minimize(cost, np.zeros(3))
    ((estimate, *ends),) = firth(x[:, :2], x[None, :, 2], np.ones((1, 120)), y[None] * 1.0)
    assert estimate == pytest.approx(best.x[2], abs=1e-3)
    for end in ends:
        profile = optimize.minimize(lambda rest, end=end: cost([*rest, end]), best.x[:2]).fun
        assert 2 * (profile - best.fun) == pytest.approx(stats.chi2.ppf(0.95, 1), abs=2e-3)


def test_fifteen_random_cases_give_no_allele():
    result = strandline.haplotype_association(fault("few_cases.tsv"), trait="case")
    row = result.alleles.set_index("allele").loc["B*38:01"]
    assert (row.copies_cases, row.copies_controls, row.p) == pytest.approx((4, 14, 0.0014), abs=5e-5)
    assert (result.summary["significant"], result.summary["significant_alleles"]) == (0, 0)
    assert (
        result.summary["global_p"] == result.populations.permutation_p[0] > 100 * result.populations.large_sample_p[0]
    )
    assert result.alleles[["odds_ratio", "lower", "upper"]].notna().all(axis=None)


def test_g_groups_beside_alleles_give_what_one_notation_does(tmp_path):
    tables = write_tables(tmp_path, pd.read_csv(fault("g_groups_two.tsv"), sep="\t").filter(like="_").stack())
    mixed = strandline.haplotype_association(fault("g_groups_mixed.tsv"), hla_tables=tables, trait="case")
    plain = strandline.haplotype_association(fault("g_groups_two.tsv"), hla_tables=tables, trait="case", resolution="G")
    pd.testing.assert_frame_equal(mixed.alleles, plain.alleles)
    assert mixed.populations.large_sample_p[0] == pytest.approx(0.2873, abs=1e-4)
    assert "notation-differs" in codes(mixed) - codes(plain)
    assert "release 0.0.1" in mixed.manifest.methods


def test_antigens_beside_alleles_are_no_association(tmp_path):
    names = pd.read_csv(fault("serology_beside_dna.tsv"), sep="\t")[["B_1", "B_2"]].stack()
    tables = write_tables(
        tmp_path, [f"B*{name}" for name in [*names, "15:17", "15:18", "47:01", "56:01"] if ":" in name]
    )
    result = strandline.haplotype_association(
        fault("serology_beside_dna.tsv"), hla_tables=tables, trait="case", loci="B"
    )
    assert min(result.summary["global_p"], result.alleles.q.min()) > 0.1


def test_forward_selection_and_conditioning_agree_with_r():
    files = [real_data("haplotypes", "more", f"MiDAS_tut_{part}.txt") for part in ("HLA", "pheno")]
    options = {"trait": "disease", "effect": "dominant", "loci": "B,DQB1,DRB1", "permutations": 0}
    result = strandline.haplotype_association(*files, **options, forward_selection=1e-4)
    theirs = pd.read_csv(real_data("haplotypes", "more", "MiDAS_stepwise.tsv"), sep="\t").set_index(["step", "allele"])
    assert list(result.selection.allele) == ["DQB1*06:02", "B*57:01"]
    given = strandline.haplotype_association(*files, **options, condition="HLA-DQB1*06:02").alleles
    assert given.set_index("allele").p["B*57:01"] == pytest.approx(result.selection.p[1])
    assert given.set_index("allele").p.isna()["DQB1*06:02"]
    for step, ours in ((1, result.alleles), (2, given)):
        both = ours.join(theirs.loc[step], on="allele", how="inner", rsuffix="_r").dropna(subset="p")
        assert len(both) > 30
        assert (list(both.carriers_cases), list(both.carriers_controls)) == (
            list(both.case_carriers),
            list(both.control_carriers),
        )
        # R's estimates have no penalty, and its intervals are Wald's.
        for column in ("odds_ratio", "lower", "upper"):
            assert list(both[column]) == pytest.approx(list(both[f"{column}_r"]), rel=0.05)


@pytest.fixture
def study():
    """The risk goes with the first residue of the mature protein, which two alleles share."""
    rng = np.random.default_rng(2)
    alleles = rng.choice(["01:01", "02:01", "03:01", "11:01", "24:02"], (400, 2))
    y = rng.random(400) < special.expit(np.isin(alleles, ["02:01", "03:01"]).sum(axis=1) - 0.8)
    other = np.where(rng.random((400, 2)) < np.where(alleles == "02:01", 0.9, 0.1), "07:02", "08:01")
    return pd.DataFrame(np.hstack([alleles, other]), columns=["A_1", "A_2", "B_1", "B_2"]).assign(ill=y * 1)


ALIGNMENT = (
    header("A_prot.txt")
    + """
 Prot              -10        1
                   |          |
 A*01:01:01:01            MAV GS.HSMRYF
 A*02:01:01               --- F-K------
 A*02:01:02N              --- W-.X
 A*02:01:03               *** F-K-----*
 A*03:01                  -T- F-.-.----
 A*11:01                  --- --.---*--
 A*24:02                  --- Y-.---K--

 Prot              9
                   |
 A*01:01:01:01     TS
 A*02:01:01        -A
 A*03:01           --
 A*11:01           --
 A*24:02           --

Please see the terms of use.
"""
)


def test_positions_count_from_the_mature_protein_and_skip_insertions(tmp_path):
    proteins = Proteins(Nomenclature([written(tmp_path, ALIGNMENT, "A_prot.txt")]))
    positions, letters = proteins.residues("HLA-A", ["02:01", "03:01", "11:01/24:02", "02:01:02N", "99:01"])
    assert list(positions) == [-3, -2, -1, *range(1, 11)]
    assert ["".join(row) for row in letters] == [
        "MAVFSHSMRYFTA",
        "MTVFSH.MRYFTS",
        "MAV*SHSMKYFTS",
        "*" * 13,
        "*" * 13,
    ]
    assert proteins.residues("B", ["07:02"]) is None


def test_a_position_is_tested_by_the_likelihood_ratio_of_its_residues(study, tmp_path):
    result = strandline.haplotype_association(study, hla_tables=written(tmp_path, ALIGNMENT, "A_prot.txt"), trait="ill")
    positions, alleles = result.residues.set_index("position"), study[["A_1", "A_2"]]
    x = np.column_stack([np.ones(400), alleles.isin(["02:01", "03:01"]).sum(axis=1), (alleles == "24:02").sum(axis=1)])
    deviances = [
        optimize.minimize(
            lambda b, n=n: -2 * stats.bernoulli.logpmf(study.ill, special.expit(x[:, :n] @ b)).sum(), np.zeros(n)
        ).fun
        for n in (1, 3)
    ]
    assert list(positions.index) == [-2, 1, 4, 6, 10]
    (skipped,) = (notice for notice in result.notices if notice.code == "no-alignment")
    assert (skipped.level, "not tested at B." in skipped.message) == ("warning", True)
    assert (positions.p.idxmin(), positions.df[1]) == (1, 2)
    assert positions.statistic[1] == pytest.approx(deviances[0] - deviances[1], abs=1e-4)
    effects = result.residue_effects.set_index(["position", "residue"])
    assert effects.lower[1, "F"] < np.e < effects.upper[1, "F"]
    # Nobody who carries A*11:01 is tested where it was not sequenced.
    assert (
        effects.loc[6, ["copies_cases", "copies_controls"]].to_numpy().sum()
        == 2 * (alleles != "11:01").all(axis=1).sum()
    )
    assert result.figure("residue_positions").data[0].x.tolist() == [-2, 1, 4, 6, 10]


def test_holding_a_locus_fixed_removes_what_only_travels_with_it(study):
    free, held = (
        strandline.haplotype_association(study, trait="ill", condition=given).alleles for given in (None, "A")
    )
    assert free.query("locus == 'B'").p.max() < 0.01 < held.query("locus == 'B'").p.min()
    assert held.query("locus == 'A'").p.isna().all()


def test_a_measurements_effect_is_least_squares(study):
    height = np.random.default_rng(3).normal(170, 8, 400)
    spelled = [f"{value:,.2f}".replace(",", "\u00a0").replace(".", ",") for value in 10 * height]
    row = strandline.haplotype_association(study.assign(height=spelled), trait="height").alleles.iloc[0]
    line = stats.linregress((study[["A_1", "A_2"]] == row.allele).sum(axis=1), (10 * height).round(2))
    assert (row.estimate, row.upper) == pytest.approx((line.slope, line.slope + line.stderr * stats.t.ppf(0.975, 398)))


def test_windows_run_along_the_chromosome(study):
    wider = study.assign(C_1=study.B_1, C_2=study.B_2)
    windows = strandline.haplotype_association(wider, trait="ill", window=2, permutations=0).windows
    assert list(windows.first_locus + windows.last_locus) == ["AC", "CB"]


def test_copying_everybody_into_families_adds_no_evidence(study):
    alone = strandline.haplotype_association(study, trait="ill")
    copied = strandline.haplotype_association(pd.concat([study.assign(family=study.index + 1)] * 3), trait="ill")
    assert list(copied.alleles.score) == pytest.approx(list(alone.alleles.score), rel=0.05)
    assert list(copied.alleles.upper) == pytest.approx(list(alone.alleles.upper), rel=0.05)
    assert copied.coefficients.standard_error[1] == pytest.approx(alone.coefficients.standard_error[1], rel=0.05)


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        ({}, {"condition": "A*99:01"}, "unknown-condition"),
        ({}, {"condition": "DRB1"}, "unknown-condition"),
        ({"family": np.arange(400) % 3 + 1}, {}, "choose-column"),
        ({}, {"compare": "transmissions"}, "no-trios"),
        ({"ill": np.array(["low", "high", "normal"])[np.arange(400) % 3]}, {}, "choose-case"),
    ],
)
def test_the_form_asks_what_the_run_would(study, tmp_path, change, options, code):
    study.assign(**change).to_csv(tmp_path / "a.csv", index_label="id")
    with pytest.raises(InputError, match=code):
        strandline.haplotype_association(tmp_path / "a.csv", trait="ill", **options)
    with pytest.raises(InputError, match=code):
        preview(catalog.find("haplotype-association"), {"genotypes": [tmp_path / "a.csv"]}, {"trait": "ill", **options})


def test_figures_and_methods_say_which_value_is_the_case(study):
    result = strandline.haplotype_association(
        study.assign(ill=np.where(study.ill, "low", "high")), trait="ill", case="low"
    )
    assert all("ill = low" in result.figure(name).layout.title.text for name in result.figures)
    assert "cases: low" in result.manifest.methods


@pytest.mark.parametrize("founders_only", [True, False])
def test_trios_get_the_transmission_test(founders_only):
    files = [fault(f"trios_affected_children.{suffix}") for suffix in ("ped", "map")]
    result = strandline.haplotype_association(files, trait="trait", founders_only=founders_only)
    ped = pd.read_csv(files[0], sep=" ", header=None)
    fathers, mothers, children = (ped[[8, 9]] == "G").sum(axis=1).to_numpy().reshape(-1, 3).T
    informative = (fathers == 1).sum() + (mothers == 1).sum()
    passed = children.sum() - (fathers == 2).sum() - (mothers == 2).sum()
    row = result.alleles.set_index(["locus", "allele"]).loc["rs2", "G"]
    assert (row.transmitted, row.untransmitted) == pytest.approx((passed, informative - passed))
    assert row.p == pytest.approx(stats.binomtest(passed, informative).pvalue)
    risk = result.scores.set_index("haplotype").loc["G~G~A"]
    assert (result.summary["trios"], risk.q < 0.001, risk.lower < 2.5 < risk.upper) == (150, True, True)
    assert all(result.figure(name).data for name in result.figures)
