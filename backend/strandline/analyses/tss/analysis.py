"""Declarations of the start-site analyses."""

from typing import Annotated

from strandline.analyses.tss.inputs import (
    CallerOptions,
    ClassOptions,
    Rename,
    SiteList,
    Tolerance,
    TrackDesign,
    TrackOptions,
    Tracks,
    TrainedScorer,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import Seed, option
from strandline.inputs.annotation import Annotation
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


@analysis(
    title="Start sites from coverage",
    area=AREA,
    version=1,
    cite=[SHARMA, DUGAR],
    example="simulate:write_study",
    figures="calling.figures:FIGURES",
    exports="calling.exports:EXPORTS",
    preview="calling.preview:preview",
    leads=True,
)
def tss(
    tracks: Tracks,
    design: TrackDesign | None = None,
    genome: Annotated[
        Genome | None, option("The genome that the reads were mapped to. With it, the run learns the promoter.")
    ] = None,
    annotation: Annotated[Annotation | None, option("The genes, for classes and 5′ UTR lengths.")] = None,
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

    Calls start sites from the coverage tracks of dRNA-seq, Cappable-seq or a similar method, in any number of
    conditions and replicates, with or without controls. Sites are classified against the genes and shown in a
    genome browser. The threshold can be moved afterwards without a new run.
    """
    from strandline.analyses.tss.calling import pipeline

    return pipeline.run(
        tracks, design, genome, annotation, reference, scorer, caller=caller, reading=reading, rules=rules, seed=seed
    )


@analysis(
    title="Classify start sites",
    area=AREA,
    version=1,
    cite=[SHARMA, DUGAR],
    example="simulate:write_lists",
    figures="classifying.views:FIGURES",
    exports="classifying.views:EXPORTS",
    preview="classifying.preview:preview",
)
def tss_classify(
    sites: SiteList,
    annotation: Annotated[Annotation, option("The genes to classify the sites against.")],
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
    version=1,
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

    plan = SimulationPlan(length, depth, noise, conditions, replicates, controls, seed)
    return pipeline.run(genome, sites, plan, tolerance)
