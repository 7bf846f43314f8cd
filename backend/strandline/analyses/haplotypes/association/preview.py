"""How the genotypes were understood, and the questions that the trait and the design would raise in a run."""

from typing import Any

from strandline.analyses.haplotypes.association.plan import Plan
from strandline.analyses.haplotypes.presenting import allele_name
from strandline.analyses.haplotypes.preview import PREVIEW_ROWS, cohort_preview, files_of
from strandline.analyses.haplotypes.reading.cohort import read_cohort
from strandline.contract.errors import InputError
from strandline.results.preview import Preview

_MOST_CHOICES = 2_000


def preview(**arguments: Any) -> Preview:
    reading, traits = arguments["reading"], arguments["traits"]
    cohort = read_cohort(files_of(arguments), reading, traits=traits.columns, max_rows=PREVIEW_ROWS, with_children=True)
    seen = cohort_preview(cohort, reading)
    choices = dict.fromkeys(("trait", "covariates", "family_column"), cohort.column_names)
    alleles = (
        allele_name(locus.marker.name, name)
        for locus in cohort.calls.loci
        for name in sorted({name for call in locus.calls for pair in call for copy in pair for name in copy})
    )
    choices["condition"] = [*(locus.marker.name for locus in cohort.calls.loci), *alleles][:_MOST_CHOICES]
    if traits.trait:
        table, column, _ = cohort.column(traits.trait, "trait")
        values = sorted(set(table.text(column)) - {""})
        choices["case"] = values if len(values) <= 12 else []
        try:
            Plan.of(cohort, reading, traits, arguments["tests"])
        except InputError as question:
            # The rest of a long table may have the cases, or the allele.
            if not (cohort.calls.cut_short and question.code != "not-a-number"):
                raise
    seen.choices.update({name: offered for name, offered in choices.items() if offered})
    return seen
