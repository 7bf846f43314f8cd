"""The declaration of `haplotype-imputation`."""

from typing import Annotated

from strandline.analyses.haplotypes import inputs
from strandline.analyses.haplotypes.inputs import (
    AREA,
    CohortFiles,
    GenotypeOptions,
    Genotypes,
    ImputationOptions,
    KnownFrequencies,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import Seed, option
from strandline.results.result import Result


@analysis(
    title="HLA imputation and matching",
    area=AREA,
    version=1,
    cite=[
        Citation(
            "Madbouly A, Gragert L, Freeman J, et al. (2014). Validation of statistical imputation of allele-level "
            "multilocus phased genotypes from ambiguous HLA assignments. Tissue Antigens 84:285-292.",
            "10.1111/tan.12390",
        ),
        Citation(
            "Ney H, Essen U, Kneser R (1994). On structuring probabilistic dependences in stochastic language "
            "modelling. Comput Speech Lang 8:1-38.",
            "10.1006/csla.1994.1001",
        ),
    ],
    example="example:write_example",
    figures="figures:FIGURES",
    preview="preview:preview",
)
def haplotype_imputation(
    genotypes: Annotated[Genotypes, option("The typings to complete, such as patients': ambiguous or of fewer loci.")],
    frequencies: KnownFrequencies,
    donors: Annotated[Genotypes | None, option("Donors' typings, among which to find each person's matches.")] = None,
    nmdp_codes: inputs.Codes = None,
    hla_tables: inputs.Nomenclature = None,
    *,
    options: ImputationOptions,
    reading: GenotypeOptions,
    seed: Seed = 1,
) -> Result:
    """Which genotypes most likely lie behind a partial typing, and which donors match?

    From known haplotype frequencies, gives each person's likely genotypes, haplotypes and alleles, also at loci that
    were not typed; the chance that each donor matches; and how many patients a registry of a given size would serve.
    It is for research, not for clinical decisions.
    """
    from strandline.analyses.haplotypes.imputation.pipeline import run

    return run(CohortFiles(genotypes, None, nmdp_codes, hla_tables), frequencies, donors, options, reading, seed)
