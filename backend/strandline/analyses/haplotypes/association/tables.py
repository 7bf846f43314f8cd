"""The tables of a `haplotype-association` result."""

from collections.abc import Mapping

import pandas as pd

from strandline.analyses.haplotypes.association.study import Study
from strandline.analyses.haplotypes.presenting import HAPLOTYPE_COLUMN, POPULATION_COLUMN, of_population, with_names
from strandline.results.tables import Table

Columns = dict[str, str | tuple[str, str]]

_SHARED: Columns = {
    **POPULATION_COLUMN,
    "locus": "The locus.",
    "position": "In the mature protein, from 1; the leader's positions are negative.",
    "p": ("p", "Empty where the test is undefined."),
    "q": ("q", "The false discovery rate at this row within its table and population, allowing for the other tables."),
    "statistic": "Chi-square, if there is no association and nothing is rare.",
    "df": ("df", "Its degrees of freedom."),
    "test": "Where p comes from: chi-square, or where few carry some term, permutations or Simes's combination.",
    "permutation_p": ("Permutation p", "From shuffling traits between people. Empty among relatives."),
}
_EACH: Columns = {
    **_SHARED,
    **HAPLOTYPE_COLUMN,
    "allele": "The allele, which is compared with all the others at its locus.",
    "residue": "The amino acid, which is compared with all the others at its position.",
    "step": "The row allows for the alleles of all earlier steps.",
    "frequency": "Among the people tested; with trios, among the parents.",
    "copies": "Chromosomes that carry it. An uncertain typing or phase counts by its probability.",
    "copies_cases": ("Copies in cases", "An uncertain typing or phase counts by its probability."),
    "copies_controls": ("Copies in controls", "An uncertain typing or phase counts by its probability."),
    "carriers": "People with at least one copy.",
    "carriers_cases": ("Carriers among cases", "Cases with at least one copy."),
    "carriers_controls": ("Carriers among controls", "Controls with at least one copy."),
    "frequency_cases": ("Frequency in cases", "Its share of the cases' typed chromosomes."),
    "frequency_controls": ("Frequency in controls", "Its share of the controls' typed chromosomes."),
    "transmitted": "Times that a parent with one copy passed it to an affected child.",
    "untransmitted": "Times that such a parent passed on their other one.",
    "odds_ratio": "Firth's, for one dose against all else. It is finite even if only cases have a copy.",
    "estimate": "The change in the trait for one dose, against all else.",
    "lower": ("Lower 95%", "Lower end of the 95% interval of the odds ratio or estimate, on its own scale."),
    "upper": ("Upper 95%", "Upper end of that interval."),
    "score": "In standard deviations; positive if carriers have more of the trait.",
}
_JOINT: Columns = {
    **_SHARED,
    "people": "People with the trait, every covariate and something typed.",
    "cases": "How many of them are cases.",
    "trios": "Affected children with both parents typed.",
    "large_sample_p": (
        "Large-sample p",
        "From the chi-square distribution, as haplo.score gives it; p is the one to report.",
    ),
    "largest_score_p": (
        "Largest score's p",
        "Permutation p of the largest |score|, which allows for testing them all.",
    ),
    "first_locus": "The window's first locus.",
    "last_locus": "The window's last locus.",
    "residues": "The amino acids that people have there, that of the commonest allele first.",
}
_TERMS: Columns = {
    **POPULATION_COLUMN,
    "term": "A haplotype, the pooled rare haplotypes, a covariate or the intercept.",
    "term_name": "What the figures call it.",
    "kind": "haplotype, baseline (the haplotype that the others are compared with), covariate or intercept.",
    "frequency": "The haplotype's estimated frequency among the people tested.",
    "estimate": "The change in the trait, or in its log odds, for one unit of the term.",
    "odds_ratio": "The estimate as an odds ratio.",
    "standard_error": "Of the estimate, allowing for uncertain phase and frequencies, and for relatives.",
    "lower": ("Lower 95%", "Lower end of the estimate's 95% interval: for a binary trait, in log odds."),
    "upper": ("Upper 95%", "Upper end of the estimate's 95% interval."),
    "p": ("p", "Wald's, not corrected for testing several terms. The score tests say whether there is a finding."),
    "status": "estimated, baseline, or undefined where the data cannot give the term a finite effect of its own.",
}
_TABLES = {
    "alleles": ("Alleles", "Each allele against all the others at its locus.", _EACH),
    "selection": ("Forward selection", "The strongest allele at each step, with the earlier ones held fixed.", _EACH),
    "residues": ("Amino-acid positions", "The residues at each position, tested together.", _JOINT),
    "residue_effects": ("Amino acids", "Each residue against the others at its position.", _EACH),
    "scores": ("Haplotypes", "Each common haplotype against all the others.", _EACH),
    "coefficients": ("Regression", "Each term's effect, with the others held fixed.", _TERMS),
    "populations": ("Global tests", "All common haplotypes tested together.", _JOINT),
    "windows": ("Sliding windows", "The global test of each run of loci.", _JOINT),
}


def result_tables(studies: Mapping[str | None, Study]) -> list[Table]:
    stacked = {
        name: pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
        for name in _TABLES
        if (frames := [of_population(part[name], population) for population, part in studies.items() if name in part])
    }
    terms = stacked["coefficients"]
    is_haplotype = terms.kind.isin(["haplotype", "baseline"]) & terms.term.str.contains("~", regex=False)
    stacked["scores"], named = with_names(
        [stacked["scores"], terms[is_haplotype].rename(columns={"term": "haplotype"})]
    )
    if "haplotype_name" in named:
        terms.insert(
            list(terms).index("term") + 1, "term_name", named.haplotype_name.reindex(terms.index).fillna(terms.term)
        )
    return [Table(name, *_TABLES[name][:2], frame, _TABLES[name][2]) for name, frame in stacked.items()]
