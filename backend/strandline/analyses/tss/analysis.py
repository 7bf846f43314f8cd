"""Declarations of the start-site analyses."""

from typing import Annotated

from strandline.analyses.tss.inputs import (
    CallerOptions,
    ChangeOptions,
    ClassOptions,
    Genes,
    LibrarySheet,
    Rename,
    SiteCounts,
    SiteList,
    StrainGenomes,
    StrainSites,
    Tolerance,
    TrackDesign,
    TrackOptions,
    Tracks,
    TrainedScorer,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import Seed, option
from strandline.inputs.genome import Genome
from strandline.results.result import Result

AREA = "Transcription start sites"
SHARMA = Citation(
    "Sharma et al. (2010). The primary transcriptome of the major human pathogen Helicobacter pylori. "
    "Nature 464:250–255.",
    "10.1038/nature08756",
)
DUGAR = Citation(
    "Dugar et al. (2013). High-resolution transcriptome maps reveal strain-specific regulatory features of multiple "
    "Campylobacter jejuni isolates. PLoS Genetics 9:e1003495.",
    "10.1371/journal.pgen.1003495",
)
LOVE = Citation(
    "Love, Huber and Anders (2014). Moderated estimation of fold change and dispersion for RNA-seq data with DESeq2. "
    "Genome Biology 15:550.",
    "10.1186/s13059-014-0550-8",
)
MUZELLEC = Citation(
    "Muzellec et al. (2023). PyDESeq2: a python package for bulk RNA-seq differential expression analysis. "
    "Bioinformatics 39:btad547.",
    "10.1093/bioinformatics/btad547",
)
LI = Citation(
    "Li (2018). Minimap2: pairwise alignment for nucleotide sequences. Bioinformatics 34:3094–3100.",
    "10.1093/bioinformatics/bty191",
)


@analysis(
    title="Start sites from reads",
    area=AREA,
    version=2,
    cite=[SHARMA, DUGAR],
    example="simulate:write_study",
    figures="calling.figures:FIGURES",
    exports="calling.exports:EXPORTS",
    preview="calling.preview:preview",
    then=["tss-changes"],
    leads=True,
)
def tss(
    tracks: Tracks,
    design: TrackDesign | None = None,
    genome: Annotated[
        Genome | None,
        option(
            "The genome that the reads were mapped to. With it, the run learns the promoter. "
            "One GenBank file gives both the genome and the genes."
        ),
    ] = None,
    annotation: Annotated[Genes | None, option("The genes, for classes and 5′ UTR lengths.")] = None,
    reference: Annotated[
        SiteList | None, option("Known sites, to measure precision and recall and to train the trained caller.")
    ] = None,
    scorer: TrainedScorer | None = None,
    *,
    caller: CallerOptions,
    reading: TrackOptions,
    rules: ClassOptions,
    seed: Seed = 1,
) -> Result:
    """Where does transcription start in this bacterium or archaeon?

    Calls start sites from the aligned reads or the tracks of dRNA-seq, Cappable-seq or a similar method, in any
    number of conditions and replicates, with or without controls. The run checks that the enrichment worked and
    estimates its share of false calls. Sites are classified against the genes and shown in a genome browser.
    """
    from strandline.analyses.tss.calling import pipeline

    return pipeline.run(
        tracks, design, genome, annotation, reference, scorer, caller=caller, reading=reading, rules=rules, seed=seed
    )


@analysis(
    title="Start sites that change",
    area=AREA,
    version=1,
    cite=[LOVE, MUZELLEC],
    example="simulate:write_counts",
    figures="changes.figures:FIGURES",
    exports="changes.figures:EXPORTS",
    preview="changes.preview:preview",
)
def tss_changes(
    counts: SiteCounts,
    libraries: LibrarySheet | None = None,
    genome: Annotated[Genome | None, option("The genome, for promoter logos. A tss run brings its own.")] = None,
    annotation: Annotated[Genes | None, option("The genes, for switches of site. A tss run brings its own.")] = None,
    *,
    options: ChangeOptions,
    rename: Rename = None,
) -> Result:
    """Which start sites rise or fall between conditions, and which genes switch site?

    Compares the read starts of replicate libraries with DESeq2's model, and draws the promoters of the sites that
    rise and of those that fall. This is how a sigma factor's targets are found.
    """
    from strandline.analyses.tss.changes import pipeline

    return pipeline.run(counts, libraries, genome, annotation, options=options, rename=rename)


@analysis(
    title="Start sites across strains",
    area=AREA,
    version=1,
    cite=[DUGAR, LI],
    example="simulate:write_strains",
    figures="strains.figures:FIGURES",
    preview="strains.preview:preview",
)
def tss_strains(
    sites: StrainSites,
    genomes: StrainGenomes,
    *,
    reference: Annotated[
        str | None, option("The strain that the others are compared with. By default, every pair is compared.")
    ] = None,
    tolerance: Annotated[
        int, option("Largest distance at which two strains' sites are one, in nt.", ge=0, le=20, advanced=True)
    ] = 1,
) -> Result:
    """Which start sites do related strains share, and which mutations silenced the others?

    Aligns the strains' genomes, finds each site detected, silent or absent in the other strains, and shows where
    their promoters differ.
    """
    from strandline.analyses.tss.strains import pipeline

    return pipeline.run(sites, genomes, reference=reference, tolerance=tolerance)


@analysis(
    title="Classify start sites",
    area=AREA,
    version=2,
    cite=[SHARMA, DUGAR],
    example="simulate:write_lists",
    figures="classifying.views:FIGURES",
    exports="classifying.views:EXPORTS",
    preview="classifying.preview:preview",
)
def tss_classify(
    sites: SiteList,
    annotation: Annotated[Genes, option("The genes to classify the sites against.")],
    genome: Annotated[Genome | None, option("The genome, for promoter sequences and the logo.")] = None,
    reference: Annotated[SiteList | None, option("A second list of sites to compare with.")] = None,
    *,
    rules: ClassOptions,
    rename: Rename = None,
) -> Result:
    """Which gene does each start site belong to, and how long is its 5′ UTR?

    Classifies any list of sites as primary, secondary, internal, antisense or orphan, and compares it with a
    second list.
    """
    from strandline.analyses.tss.classifying import pipeline

    return pipeline.run(sites, annotation, genome, reference, rules=rules, rename=rename)


@analysis(
    title="Compare start-site callers",
    area=AREA,
    version=2,
    cite=[DUGAR],
    example="simulate:small_simulation",
    figures="simulation.figures:FIGURES",
    exports="simulation.figures:EXPORTS",
    preview="simulation.preview:preview",
)
def tss_simulation(
    genome: Annotated[
        Genome | None, option("A genome to simulate on. By default, a random one with planted promoters.")
    ] = None,
    sites: Annotated[SiteList | None, option("The true sites. By default they are drawn at random.")] = None,
    *,
    depth: Annotated[int, option("Reads per Mb of genome in each library.", ge=1000, le=10_000_000)] = 300_000,
    noise: Annotated[
        float, option("Scales the reads that start within transcripts and at cleavage sites.", ge=0, le=100)
    ] = 1.0,
    enrichment: Annotated[
        float, option("How many times the treatment favours start sites over other 5′ ends.", ge=1, le=1000)
    ] = 8.0,
    conditions: Annotated[int, option("Growth conditions; a site is silent in 15% of them.", ge=1, le=6)] = 2,
    replicates: Annotated[int, option("Enriched libraries in each condition.", ge=1, le=4)] = 2,
    controls: Annotated[bool, option("Give each enriched library an untreated control.")] = True,
    length: Annotated[int, option("Length of the random genome, in nt.", ge=50_000, le=10_000_000)] = 300_000,
    tolerance: Tolerance = 3,
    seed: Seed = 1,
) -> Result:
    """Which caller finds start sites best at my depth and noise?

    Simulates the reads of a dRNA-seq study with known sites, runs every caller on it and reports precision and
    recall. The simulated tracks can be downloaded to try other programs on.
    """
    from strandline.analyses.tss.model.simulated_reads import SimulationPlan
    from strandline.analyses.tss.simulation import pipeline

    plan = SimulationPlan(length, depth, noise, conditions, replicates, controls, seed, enrichment)
    return pipeline.run(genome, sites, plan, tolerance)
