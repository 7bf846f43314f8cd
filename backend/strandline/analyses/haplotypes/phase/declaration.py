"""The declaration of `haplotype-phase`."""

from typing import Annotated

from strandline.analyses.haplotypes.inputs import AREA, ChromosomeGenotypes, GeneticMaps
from strandline.contract.declaration import Citation, RowLink, analysis
from strandline.contract.parameters import Seed, option
from strandline.results.result import Result


@analysis(
    title="Phase whole chromosomes",
    area=AREA,
    version=1,
    cite=[
        Citation(
            "Li N, Stephens M (2003). Modeling linkage disequilibrium and identifying recombination hotspots using "
            "single-nucleotide polymorphism data. Genetics 165:2213-2233.",
            "10.1093/genetics/165.4.2213",
        ),
        Citation(
            "Durbin R (2014). Efficient haplotype matching and storage using the positional Burrows-Wheeler transform "
            "(PBWT). Bioinformatics 30:1266-1272.",
            "10.1093/bioinformatics/btu014",
        ),
        Citation(
            "Hofmeister RJ, Ribeiro DM, Rubinacci S, Delaneau O (2023). Accurate rare variant phasing of whole-genome "
            "and whole-exome sequencing data in the UK Biobank. Nat Genet 55:1243-1249.",
            "10.1038/s41588-023-01415-w",
        ),
        Citation(
            "Gabriel SB, Schaffner SF, Nguyen H, et al. (2002). The structure of haplotype blocks in the human genome. "
            "Science 296:2225-2229.",
            "10.1126/science.1069424",
        ),
    ],
    example="example:write_example",
    figures="figures:FIGURES",
    exports="exports:EXPORTS",
    preview="preview:preview",
    links=[RowLink("Haplotype frequencies of this block", "blocks", "haplotypes", {"region": "{block}"})],
)
def haplotype_phase(
    genotypes: ChromosomeGenotypes,
    map: Annotated[GeneticMaps | None, option(GeneticMaps.description, title="Genetic map")] = None,
    *,
    seed: Seed = 1,
) -> Result:
    """Which alleles lie together on each person's chromosomes, and where are the haplotype blocks?

    Phases SNPs and indels along any number of chromosomes, and writes them as an indexed VCF. Then finds the blocks
    with little past recombination, and each block's haplotypes with their frequencies.
    """
    from strandline.analyses.haplotypes.phase.pipeline import run

    return run(genotypes.files, map.files if map else (), seed)
