"""One population's tests and regression, as rows of the result's tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.association.alleles import allele_tests, forward_selection
from strandline.analyses.haplotypes.association.comparison import MOST_SCORED, NO_TERM, Carried, Comparison, Joint
from strandline.analyses.haplotypes.association.people import People
from strandline.analyses.haplotypes.association.residues import residue_tests
from strandline.analyses.haplotypes.inputs import AssociationOptions
from strandline.analyses.haplotypes.presenting import haplotype_names
from strandline.analyses.haplotypes.reading.hla_proteins import Proteins
from strandline.contract.errors import InputError
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks

MOST_TERMS = 100
RARE = "rare haplotypes"

Study = dict[str, pd.DataFrame]
"""By the name of the table."""


def study(comparison: Comparison, tests: AssociationOptions, order: Sequence[int], proteins: Proteins | None) -> Study:
    """`order` gives the loci along the chromosome."""
    loci, where = comparison.typings.loci, comparison.where
    if (carried := comparison.at(range(len(loci)), search=True)) is None:
        raise InputError(f"Too few people can be tested{where}.", code="no-people", hint="Check the typings.")
    names, terms = haplotype_names(loci, carried.fit.haplotypes), carried.scored(tests.min_copies)
    joint = carried.together(terms, permutations=tests.permutations)
    if not joint.df:
        notify(
            "nothing-to-test",
            f"The whole haplotypes cannot be tested{where}: everybody has the same ones, they are held fixed, or none "
            f"has {tests.min_copies:g} copies. Choose other or fewer loci.",
            level="warning",
        )
    if terms.max() + 1 == MOST_SCORED:
        notify("many-haplotypes", f"Only the {MOST_SCORED} commonest haplotypes were scored{where}.")
    scores = carried.each(terms, effects=True).assign(permutation_p=joint.each_permutation_p)
    scores.insert(0, "haplotype", names[terms >= 0])
    overall = comparison.sizes | {name: value for name, value in vars(joint).items() if name != "each_permutation_p"}
    tables = {
        "alleles": allele_tests(comparison, order),
        "scores": scores,
        "coefficients": _coefficients(comparison, carried, list(names), tests.min_frequency),
        "populations": pd.DataFrame([overall]),
    }
    if 0 < tests.window < len(loci):
        tables["windows"] = _windows(comparison, order, tests)
    if tests.forward_selection and isinstance(comparison, People):
        tables["selection"] = forward_selection(comparison, tables["alleles"], order, tests.forward_selection)
    if proteins and (found := residue_tests(comparison, proteins, order)):
        tables["residues"], tables["residue_effects"] = found
    return tables


def _coefficients(comparison: Comparison, carried: Carried, names: list[str], min_frequency: float) -> pd.DataFrame:
    fit = carried.fit
    covariates = len(comparison.design.names) if isinstance(comparison, People) else 0
    room = (comparison.sizes["people"] - covariates) // 3
    common = int(np.clip((fit.frequencies >= min_frequency).sum(), 1, max(1, min(MOST_TERMS, room))))
    rare_share = fit.frequencies[common:].sum()
    pooled = int(2 * fit.people * rare_share >= 0.5)
    terms = np.minimum(np.arange(len(names)), common) - 1
    terms[common:] = terms[common:] if pooled else NO_TERM
    frame = carried.coefficients(terms, [*names[1:common], *[RARE] * pooled])
    frame.insert(2, "frequency", np.array([*[np.nan] * covariates, *fit.frequencies[1:common], *[rare_share] * pooled]))
    baseline = {"term": [names[0]], "kind": "baseline", "frequency": fit.frequencies[0], "status": "baseline"}
    frame = pd.concat([frame, pd.DataFrame(baseline)], ignore_index=True)
    if "cases" in comparison.sizes:
        frame.insert(4, "odds_ratio", np.exp(frame.estimate.where(frame.kind != "intercept").clip(upper=700)))
    return frame


def _windows(comparison: Comparison, order: Sequence[int], tests: AssociationOptions) -> pd.DataFrame:
    loci = comparison.typings.loci

    def test(start: int) -> tuple[str, str, float, int, float, str]:
        run = order[start : start + tests.window]
        carried = comparison.at(run)
        joint = carried.together(carried.scored(tests.min_copies)) if carried else Joint()
        return loci[run[0]].name, loci[run[-1]].name, joint.statistic, joint.df, joint.p, joint.test

    rows = map_chunks(test, range(len(loci) - tests.window + 1), stage="Testing windows")
    return pd.DataFrame(rows, columns=["first_locus", "last_locus", "statistic", "df", "p", "test"])
