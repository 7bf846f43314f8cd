"""Declarations of the start-site analyses."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from strandline.analyses.tss.inputs import Design, SiteList, Tracks, TrainedScorer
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

_OTHER_SPELLINGS = {
    "default": "balanced",
    "more-specific": "specific",
    "more-sensitive": "sensitive",
    "step-test": "step",
}


def _spelled(value: object) -> object:
    """Accept TSSpredator's names for its presets, and spaces or underscores for hyphens."""
    if not isinstance(value, str):
        return value
    plain = value.strip().lower().replace("_", "-").replace(" ", "-")
    return _OTHER_SPELLINGS.get(plain, plain)


_AnySpelling = BeforeValidator(_spelled)
MaxUtr = Annotated[
    int,
    option("Longest 5′ UTR of a primary or secondary site, in nt.", title="Longest UTR", ge=0, le=5000, advanced=True),
]
AntisenseReach = Annotated[
    int,
    option("How far beyond an opposite gene's ends a site is still antisense, in nt.", ge=0, le=5000, advanced=True),
]
Tolerance = Annotated[
    int, option("Largest distance at which a site matches one of the reference, in nt.", ge=0, le=20, advanced=True)
]
Rename = Annotated[
    list[str] | None,
    option("Pairs the names of a replicon that differ between files: chr=NC_000913.3.", advanced=True),
]


@analysis(
    title="Start sites from coverage",
    area=AREA,
    version=1,
    cite=[SHARMA, DUGAR],
    example="examples:write_study",
    figures="figures:CALLING",
    exports="exports:CALLING",
    preview="preview:preview_study",
)
def tss(
    tracks: Tracks,
    design: Design | None = None,
    genome: Annotated[
        Genome | None, option("The genome that the reads were mapped to. With it, the run learns the promoter.")
    ] = None,
    annotation: Annotated[Annotation | None, option("The genes, for classes and 5′ UTR lengths.")] = None,
    reference: Annotated[
        SiteList | None, option("Known sites, to measure precision and recall and to train the trained caller.")
    ] = None,
    scorer: TrainedScorer | None = None,
    *,
    method: Annotated[
        Literal["step", "three-step", "trained", "tsspredator"],
        _AnySpelling,
        option(
            "The caller: the step test with a learned promoter; anomaly detection in three steps; a scorer trained "
            "on the reference list; or the rules of TSSpredator."
        ),
    ] = "step",
    preset: Annotated[
        Literal["very-specific", "specific", "balanced", "sensitive", "very-sensitive"],
        _AnySpelling,
        option("From few, sure sites to many. With the method tsspredator, these are that program's five presets."),
    ] = "balanced",
    unit: Annotated[
        float | None,
        option("The value that one read adds to a track. By default it is recovered for each library.", gt=0),
    ] = None,
    threshold: Annotated[
        float | None, option("The lowest score to call, in place of the preset's.", ge=-20, le=40, advanced=True)
    ] = None,
    signal: Annotated[
        Literal["coverage", "ends"] | None,
        option(
            "Whether tracks hold read coverage or counts of 5′ ends. By default their shape decides.", advanced=True
        ),
    ] = None,
    detector: Annotated[
        Literal["z", "modified-z", "moving-z", "isolation-forest"],
        _AnySpelling,
        option("For three-step: how anomalous regions are found.", advanced=True),
    ] = "moving-z",
    placement: Annotated[
        Literal["first", "steepest", "rises"],
        option("For three-step: a region's first position, its steepest rise, or all its clear rises.", advanced=True),
    ] = "rises",
    matching_replicates: Annotated[
        int, option("For tsspredator: how many replicates must show a step.", ge=1, le=100, advanced=True)
    ] = 1,
    max_utr: MaxUtr = 300,
    antisense_reach: AntisenseReach = 100,
    tolerance: Tolerance = 3,
    rename: Rename = None,
    allow_binned: Annotated[bool, option("Accept tracks in bins; sites may be off by a bin.", advanced=True)] = False,
    allow_antisense: Annotated[
        bool, option("Accept libraries whose reads are mostly antisense to the genes.", advanced=True)
    ] = False,
    seed: Seed = 1,
) -> Result:
    """Where does transcription start in this bacterium or archaeon?

    Calls start sites from the coverage tracks of dRNA-seq, Cappable-seq or a similar method, in any number of
    conditions and replicates, with or without controls. Sites are classified against the genes and shown in a
    genome browser. The threshold can be moved afterwards without a new run.
    """
    arguments = dict(locals())
    from strandline.analyses.tss.calling.pipeline import Settings, find_sites

    inputs = [arguments.pop(name) for name in ("tracks", "design", "genome", "annotation", "reference", "scorer")]
    return find_sites(Settings(**arguments), *inputs)


@analysis(
    title="Classify start sites",
    area=AREA,
    version=1,
    cite=[SHARMA, DUGAR],
    example="examples:write_lists",
    figures="figures:CLASSIFYING",
    exports="exports:CLASSIFYING",
    preview="preview:preview_lists",
)
def tss_classify(
    sites: SiteList,
    annotation: Annotated[Annotation, option("The genes to classify the sites against.")],
    genome: Annotated[Genome | None, option("The genome, for promoter sequences and the logo.")] = None,
    reference: Annotated[SiteList | None, option("A second list of sites to compare with.")] = None,
    *,
    max_utr: MaxUtr = 300,
    antisense_reach: AntisenseReach = 100,
    tolerance: Tolerance = 3,
    rename: Rename = None,
) -> Result:
    """Which gene does each start site belong to, and how long is its 5′ UTR?

    Classifies any list of sites as primary, secondary, internal, antisense or orphan, and compares it with a
    second list.
    """
    from strandline.analyses.tss.classifying.pipeline import classify_list
    from strandline.analyses.tss.sites.selection import Rules

    return classify_list(sites, annotation, genome, reference, Rules(max_utr, antisense_reach, tolerance), rename)


@analysis(
    title="Compare start-site callers",
    area=AREA,
    version=1,
    cite=[DUGAR],
    example="examples:small_simulation",
    figures="simulation_figures:FIGURES",
    exports="simulation_figures:EXPORTS",
    preview="preview:preview_simulation",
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
    from strandline.analyses.tss.model.simulated_reads import Plan
    from strandline.analyses.tss.simulation.pipeline import compare_callers

    plan = Plan(length, depth, noise, conditions, replicates, controls, seed)
    return compare_callers(genome, sites, plan, tolerance)
