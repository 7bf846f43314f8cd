"""The declaration of `haplotype-populations`."""

from typing import Annotated

from strandline.analyses.haplotypes import inputs
from strandline.analyses.haplotypes.inputs import AREA, CohortFiles, CohortOptions, Genotypes
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import Seed, option
from strandline.results.result import Result


@analysis(
    title="Compare populations",
    area=AREA,
    version=1,
    cite=[
        Citation(
            "Weir BS, Cockerham CC (1984). Estimating F-statistics for the analysis of population structure. Evolution "
            "38:1358-1370.",
            "10.1111/j.1558-5646.1984.tb05657.x",
        ),
        Citation(
            "Watterson GA (1978). The homozygosity test of neutrality. Genetics 88:405-417.",
            "10.1093/genetics/88.2.405",
        ),
        Citation(
            "Saitou N, Nei M (1987). The neighbor-joining method: a new method for reconstructing phylogenetic trees. "
            "Mol Biol Evol 4:406-425.",
            "10.1093/oxfordjournals.molbev.a040454",
        ),
    ],
    example="example:write_example",
    figures="figures:FIGURES",
    exports="tree:EXPORTS",
    preview="pipeline:preview",
)
def haplotype_populations(
    genotypes: Genotypes,
    samples: inputs.Samples = None,
    nmdp_codes: inputs.Codes = None,
    hla_tables: inputs.Nomenclature = None,
    *,
    reading: CohortOptions,
    permutations: Annotated[
        int, option("Shuffles of people between populations for each p-value; 0 for none.", ge=0, le=1_000_000)
    ] = 1_000,
    seed: Seed = 1,
) -> Result:
    """How do populations differ in their alleles, and does any locus look selected?

    Gives every allele's frequency in every population; Fst between each two, with a map and a tree; and the
    Ewens-Watterson test of neutrality.
    """
    from strandline.analyses.haplotypes.populations.pipeline import run

    return run(CohortFiles(genotypes, samples, nmdp_codes, hla_tables), reading, permutations, seed)
