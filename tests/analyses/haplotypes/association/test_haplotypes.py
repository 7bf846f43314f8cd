"""Score tests and regression against a numerical likelihood, and their error rates in simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import strandline
from strandline import InputError
from strandline.analyses.haplotypes.association.possible_pairs import PossiblePairs
from strandline.analyses.haplotypes.association.regression import regress
from strandline.analyses.haplotypes.association.score import NullModel, joint_score_test
from strandline.analyses.haplotypes.association.single_terms import TermScores
from strandline.analyses.haplotypes.examples import trait_example
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.reading.coding import code_typings
from strandline.analyses.haplotypes.simulate import draw_people
from strandline.stats.design import DesignMatrix
from tests.analyses.haplotypes.cohorts import calls_of
from tests.support import codes

pytestmark = pytest.mark.xdist_group("haplotype-results")

HAPLOTYPES = np.array([[0, 0, 0], [1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 1, 0], [1, 0, 1]])
FREQUENCIES = np.array([0.32, 0.22, 0.16, 0.12, 0.1, 0.08])
PEOPLE = 250


def cohort(rng):
    """A fit, each person's possible pairs, their true copies of the second haplotype, and that haplotype's number."""
    chromosomes = draw_people(rng, HAPLOTYPES, FREQUENCIES, PEOPLE)
    fit = estimate(code_typings(calls_of(chromosomes)), search=False)
    copies = (chromosomes == HAPLOTYPES[1]).all(axis=2).sum(axis=1)
    return fit, PossiblePairs.of(fit, np.arange(PEOPLE)), copies, fit.haplotypes.tolist().index([1, 1, 0])


def trait(rng, copies, effect, binary):
    covariates = np.column_stack([np.ones(PEOPLE), rng.normal(size=PEOPLE)])
    linear = 0.5 * covariates[:, 1] + effect * copies - 0.3
    return (rng.random(PEOPLE) < special.expit(linear)) * 1.0 if binary else rng.normal(linear), covariates


def as_design(covariates):
    return DesignMatrix(covariates, ["intercept", "x"], np.eye(2), 2)


def common(fit):
    return np.where(np.arange(len(fit.frequencies)) < 6, np.arange(len(fit.frequencies)), -1)


def p_values(fit, possible, second, y, covariates, binary, seed):
    null = NullModel.of(y, covariates, binary=binary)
    joint = joint_score_test(possible, common(fit), null, effect="additive", permutations=39, seed=seed)
    each = TermScores(possible, common(fit), "additive", null, None).tests(1.0)[1]
    terms = np.where(np.arange(len(fit.frequencies)) == second, 0, -1)
    wald = regress(possible, fit.frequencies, terms, y, as_design(covariates), binary=binary, effect="additive").p[-1]
    permuted = joint.permutation_p, joint.each_permutation_p[second], joint.largest_score_p
    return stats.chi2.sf(joint.statistic, joint.df), each[second], *permuted, wald


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.slow
def test_every_test_holds_its_level_and_finds_a_planted_effect(binary):
    rng = np.random.default_rng(6)
    null = []
    for _ in range(20):
        fit, possible, copies, second = cohort(rng)
        for _ in range(50):
            null.append(p_values(fit, possible, second, *trait(rng, copies, 0, binary), binary, len(null)))
    rejected = np.mean(np.array(null) <= 0.05, axis=0)
    assert ((rejected > 0.02) & (rejected <= 0.07)).all(), rejected
    assert max(p_values(fit, possible, second, *trait(rng, copies, 1.3, binary), binary, 0)) <= 0.025


@pytest.mark.parametrize("binary", [False, True])
def test_regression_is_the_maximum_of_the_likelihood_with_its_curvature(binary):
    rng = np.random.default_rng(7)
    fit, possible, copies, second = cohort(rng)
    y, covariates = trait(rng, copies, 0.9, binary)
    kept = (possible.pairs < 6).all(axis=1)
    possible = PossiblePairs(possible.person[kept], possible.pairs[kept], possible.posteriors[kept])
    terms = np.where(np.arange(6) == second, 0, -1)
    found = regress(possible, fit.frequencies[:6], terms, y, as_design(covariates), binary=binary, effect="additive")

    def minus_log_likelihood(values):
        f = special.softmax([0, *values[3:8]])
        linear = covariates[possible.person] @ values[:2] + values[2] * (possible.pairs == second).sum(axis=1)
        each = y[possible.person]
        density = (
            stats.bernoulli.pmf(each, special.expit(linear))
            if binary
            else stats.norm.pdf(each, linear, np.exp(values[8]))
        )
        ways = 2 - (possible.pairs[:, 0] == possible.pairs[:, 1])
        return -np.log(np.bincount(possible.person, ways * f[possible.pairs].prod(axis=1) * density)).sum()

    best = optimize.minimize(minus_log_likelihood, np.zeros(8 if binary else 9)).x
    curvature = optimize.approx_fprime(best, lambda at: optimize.approx_fprime(at, minus_log_likelihood, 1e-4), 1e-4)
    # The linear model divides by N - 3 where the likelihood divides by N, which is 0.6% on a standard error.
    assert found.estimates == pytest.approx(best[:3], abs=2e-3)
    assert found.standard_errors == pytest.approx(np.sqrt(np.diag(np.linalg.inv(curvature)))[:3], rel=0.01)


def test_with_known_phase_the_score_is_the_trend_test():
    rng = np.random.default_rng(8)
    table = pd.DataFrame({"rs1": rng.binomial(2, 0.3, 200), "ill": rng.integers(0, 2, 200)})
    result = strandline.haplotype_association(table, trait="ill", permutations=0)
    assert result.summary["global_score"] == pytest.approx(200 * table.corr().iloc[0, 1] ** 2)


@pytest.mark.parametrize(
    ("effect", "dose"), [("additive", [0, 1, 2]), ("dominant", [0, 1, 1]), ("recessive", [0, 0, 1])]
)
def test_with_known_phase_the_regression_is_least_squares(effect, dose):
    rng = np.random.default_rng(9)
    table = pd.DataFrame({"rs1": rng.binomial(2, 0.35, 200), "height": rng.normal(170, 8, 200)})
    result = strandline.haplotype_association(table, trait="height", effect=effect, permutations=0)
    row, line = result.coefficients.iloc[1], stats.linregress(np.array(dose)[table.rs1], table.height)
    assert (row.estimate, row.standard_error, row.p) == pytest.approx((line.slope, line.stderr, line.pvalue))


def test_the_strongest_window_lies_in_the_block_with_the_effect(tmp_path):
    example = trait_example(tmp_path)
    windows = strandline.haplotype_association(**example.inputs, **example.parameters, permutations=0, window=2).windows
    strongest = windows.loc[windows.p.idxmin()]
    assert {strongest.first_locus, strongest.last_locus} & {"snp3", "snp4", "snp5", "snp6", "snp7"}
    assert strongest.q < 0.001


@pytest.fixture
def table():
    rng = np.random.default_rng(10)
    genotypes = np.repeat(["A/A", "A/C", "C/C", "A/G"], [30, 25, 15, 10])
    ill = np.where(genotypes == "A/G", 1, rng.integers(0, 2, 80))
    return pd.DataFrame(
        {"id": [f"p{n}" for n in range(80)], "S": genotypes, "ill": ill, "weight": rng.normal(70, 9, 80)}
    )


def test_a_haplotype_seen_only_in_cases_has_no_finite_effect(table):
    result = strandline.haplotype_association(table, trait="ill")
    rows = result.coefficients.set_index("term")
    assert rows.status["G"] == "undefined: separation"
    assert rows.loc["G", ["estimate", "odds_ratio", "standard_error", "p"]].isna().all()
    assert rows.status["C"] == "estimated"
    assert "perfect-separation" in codes(result)


def test_a_monomorphic_locus_is_undefined(table):
    result = strandline.haplotype_association(table.assign(S="A/A"), trait="weight")
    assert result.summary["global_p"] is None
    assert result.scores.p.isna().all()
    assert "nothing-to-test" in codes(result)
    for name in result.figures:
        result.figure(name)


@pytest.mark.parametrize("words", [("Control", "CASE"), ("no", "yes"), ("1", "2"), ("FALSE", "TRUE")])
def test_every_spelling_of_a_binary_trait_gives_one_answer(table, words):
    spelled = strandline.haplotype_association(table.assign(ill=np.array(words)[table.ill]), trait="ILL")
    pd.testing.assert_frame_equal(spelled.scores, strandline.haplotype_association(table, trait="ill").scores)


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        ({"ill": 1}, {"trait": "ill"}, "constant-trait"),
        ({}, {"trait": "height"}, "missing-column"),
        ({"ill": lambda t: np.array(["red", "blue"])[t.ill]}, {"trait": "ill"}, "choose-case"),
        ({"ill": np.arange(80) % 3}, {"trait": "ill"}, "choose-family"),
        ({"twin": lambda t: t.ill * 5 + 3}, {"trait": "ill", "covariates": ["twin"]}, "perfect-separation"),
        ({"twin": lambda t: t.weight * 2}, {"trait": "weight", "covariates": ["twin"]}, "perfect-separation"),
        ({"twin": lambda t: t.weight * 2}, {"trait": "ill", "covariates": ["weight", "twin"]}, "bad-covariate"),
        ({"weight": [*range(79), "heavy"]}, {"trait": "weight"}, "not-a-number"),
    ],
)
def test_bad_traits_get_a_message(table, change, options, code):
    with pytest.raises(InputError, match=code):
        strandline.haplotype_association(table.assign(**change), **options)


def test_a_population_that_cannot_be_tested_does_not_stop_the_others(table):
    extra = pd.DataFrame({"id": ["x", "y"], "S": ["A/A", ""], "ill": 1, "population": ["lone", "untyped"]})
    both = pd.concat([table.assign(population="main"), extra])
    result = strandline.haplotype_association(both, trait="ill")
    assert result.scores.p.tolist() == strandline.haplotype_association(table, trait="ill").scores.p.tolist()
    assert "untested-populations" in codes(result)
    frequencies = strandline.haplotypes(both)
    assert set(frequencies.frequencies.population) == {"main", "lone"}
    assert "untyped-population" in codes(frequencies)


def test_a_missing_allele_code_drops_nobody_for_a_covariate(table):
    result = strandline.haplotype_association(table, trait="weight", covariates=["ill"], missing=["0"])
    assert result.summary["people"] == 80


def test_an_unknown_status_is_not_a_control(table):
    status = ["Unknown", *np.array(["control", "case"])[table.ill[1:]]]
    assert strandline.haplotype_association(table.assign(ill=status), trait="ill", case="case").summary["people"] == 79


def test_a_second_table_is_joined_by_identifier(table):
    genotypes, traits = table[["id", "S"]], table[["weight", "id"]].iloc[::-1]
    joined = strandline.haplotype_association(genotypes, traits, trait="weight")
    pd.testing.assert_frame_equal(joined.scores, strandline.haplotype_association(table, trait="weight").scores)
    assert "ids-not-in-sheet" in codes(strandline.haplotype_association(genotypes, traits[5:], trait="weight"))
    with pytest.raises(InputError, match="sheet-matches-nothing"):
        strandline.haplotype_association(genotypes, traits.assign(id=traits.id.str.upper()), trait="weight")


def three_centres(**changes):
    """The middle centre alone has more of an allele, and a higher trait."""
    rng, centre = np.random.default_rng(3), np.repeat([101, 102, 103], 100)
    alleles = np.where(rng.random((2, 300)) < np.where(centre == 102, 0.8, 0.2), "11", "12")
    columns = {"centre": centre, "level": rng.normal(centre == 102), "M_1": alleles[0], "M_2": alleles[1]}
    return pd.DataFrame({"id": [f"p{at}" for at in range(300)], **columns, **changes})


def p_of(people, **options):
    result = strandline.haplotype_association(people, trait="level", loci="M", **options)
    return result.alleles.p.min(), codes(result)


def test_numbered_centres_are_adjusted_for_as_categories():
    p, notices = p_of(three_centres(), covariates="centre")
    assert p == pytest.approx(p_of(three_centres(centre=np.repeat(list("abc"), 100)), covariates="centre")[0])
    assert "numbered-categories" in notices
    assert p_of(three_centres().rename(columns={"centre": "site (km)"}), covariates="site (km)")[0] < 1e-4 < p


def test_a_repeated_row_counts_once():
    people = three_centres()
    p, notices = p_of(pd.concat([people, people[:120]], ignore_index=True))
    assert p == pytest.approx(p_of(people)[0], rel=1e-9, abs=0)
    assert "repeated-people" in notices


def test_two_spellings_of_an_allele_stop_a_study():
    with pytest.raises(InputError, match=r"011 and 11 may be the same allele.*\[similar-alleles\]"):
        p_of(three_centres(M_1=["011", "11", "12"] * 100))
