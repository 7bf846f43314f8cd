"""How the typings and the frequencies were understood."""

import pandas as pd

from strandline.analyses.haplotypes.imputation.study import read_study
from strandline.analyses.haplotypes.inputs import (
    CohortFiles,
    GenotypeOptions,
    Genotypes,
    HlaTables,
    ImputationOptions,
    KnownFrequencies,
    NmdpCodes,
)
from strandline.analyses.haplotypes.preview import PREVIEW_ROWS, cohort_preview
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable


def preview(
    genotypes: Genotypes,
    frequencies: KnownFrequencies,
    donors: Genotypes | None,
    nmdp_codes: NmdpCodes | None,
    hla_tables: HlaTables | None,
    options: ImputationOptions,
    reading: GenotypeOptions,
) -> Preview:
    files = CohortFiles(genotypes, None, nmdp_codes, hla_tables)
    study = read_study(files, frequencies, donors, options, reading, PREVIEW_ROWS)
    seen, table = cohort_preview(study.patients.cohort, reading), study.table
    seen.summary.append(Headline("imputed_loci", "Loci to impute", "~".join(table.loci)))
    rows = pd.Series(table.frequencies).groupby(table.population_of)
    frame = pd.DataFrame(
        {
            "Population": [name or "not named" for name in table.populations],
            "Haplotypes": rows.size(),
            "Sum of frequencies": rows.sum().round(3),
            "People in the sample": (table.chromosomes / 2).round().astype(int),
        }
    )
    seen.tables.append(PreviewTable.of("table", "The frequencies", frame))
    return seen
