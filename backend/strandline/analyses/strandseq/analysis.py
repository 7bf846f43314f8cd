"""The Strand-seq analyses."""

from typing import Annotated, Literal

from pydantic import Field

from strandline.analyses.strandseq.inputs import (
    CallOptions,
    CellFiles,
    CellList,
    CellOptions,
    Cells,
    ComparisonOptions,
    Composites,
    EarlierRun,
    ExtraCopies,
    GenomeGc,
    Intervals,
    InversionOptions,
    NormalisationTrack,
    Pedigree,
    PhaseOptions,
    PowerOptions,
    Questions,
    StrandStates,
    Variants,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import Seed, option
from strandline.inputs.groups import Groups
from strandline.results.result import Result

AREA = "Strand-seq"
STRAND_SEQ = Citation(
    "Falconer et al. (2012). DNA template strand sequencing of single-cells maps genomic rearrangements at high "
    "resolution. Nature Methods 9, 1107.",
    "10.1038/nmeth.2206",
)
TRI_CHANNEL = Citation(
    "Sanders et al. (2020). Single-cell analysis of structural variations and complex rearrangements with "
    "tri-channel processing. Nature Biotechnology 38, 343.",
    "10.1038/s41587-019-0366-x",
)
PHASING = Citation(
    "Porubsky et al. (2017). Dense and accurate whole-chromosome haplotyping of individual genomes. "
    "Nature Communications 8, 1293.",
    "10.1038/s41467-017-01389-4",
)
COMPOSITES = Citation(
    "Hanlon et al. (2021). InvertypeR: Bayesian inversion genotyping with Strand-seq data. BMC Genomics 22, 582.",
    "10.1186/s12864-021-07892-9",
)

StatusName = Literal[
    "ref", "del_het", "del_hom", "dup_het", "dup_hom", "inv_het", "inv_hom", "idup_het", "gain",
    "del_h1", "del_h2", "dup_h1", "dup_h2", "inv_h1", "inv_h2", "idup_h1", "idup_h2",
]  # fmt: skip


@analysis(
    title="Strand-seq structural variants",
    area=AREA,
    version=3,
    cite=[STRAND_SEQ, TRI_CHANNEL, PHASING],
    example="simulate.examples:write_cells_example",
    figures="calling.figures:FIGURES",
    exports="calling.exports:EXPORTS",
    preview="calling.preview:preview",
    then=["strandseq-links"],
    leads=True,
)
def strandseq(
    cells: Cells,
    track: Annotated[
        NormalisationTrack | None, option(NormalisationTrack.description, title="Normalisation track")
    ] = None,
    states: Annotated[
        StrandStates | None,
        option("Strand states to use in place of those found here, such as phased ones.", advanced=True),
    ] = None,
    variants: Variants | None = None,
    intervals: Annotated[Intervals | None, option("Intervals to test for a variant, each with a P value.")] = None,
    exclude: Annotated[
        Intervals | None,
        option(
            "Every bin that one of these intervals touches is masked. A name alone masks that sequence.", advanced=True
        ),
    ] = None,
    whitelist: Annotated[
        Intervals | None, option("Intervals, such as known inversions, that must not be masked.", advanced=True)
    ] = None,
    include: Annotated[CellList | None, option(CellList.description, title="Cells to include")] = None,
    groups: Annotated[
        Groups | None, option("A condition for each cell or each sample, to compare their rates of exchange.")
    ] = None,
    genome: Annotated[GenomeGc | None, option(GenomeGc.description, title="Genome or GC table")] = None,
    features: Annotated[
        Intervals | None, option("Genes, fragile sites or the like, to test whether exchanges favour them.")
    ] = None,
    *,
    reading: CellOptions,
    calling: CallOptions,
    phasing: PhaseOptions,
    comparison: ComparisonOptions,
    seed: Seed = 1,
) -> Result:
    """Which structural variants does each cell carry?

    Counts each cell's Watson and Crick reads, finds its strand states and sister-chromatid exchanges, and
    calls deletions, duplications, inversions and aneuploidy that cells share or carry alone. Rates of exchange
    are compared between conditions. SNVs, if given, are phased, and the variants with them.
    """
    from strandline.analyses.strandseq.calling import pipeline

    files = CellFiles(cells, track, states, variants, exclude, whitelist, include, genome)
    return pipeline.run(files, Questions(intervals, groups, features), reading, calling, phasing, comparison, seed)


@analysis(
    title="Strand-seq inversions",
    area=AREA,
    version=1,
    cite=[STRAND_SEQ, COMPOSITES],
    example="simulate.examples:write_inversions_example",
    figures="inversions.figures:FIGURES",
    exports="inversions.exports:EXPORTS",
    preview="inversions.pipeline:preview",
)
def strandseq_inversions(
    cells: Composites,
    intervals: Annotated[
        Intervals | None, option("Inversions to genotype, such as a catalogue. Without them, new ones are looked for.")
    ] = None,
    variants: Variants | None = None,
    pedigree: Pedigree | None = None,
    track: Annotated[
        NormalisationTrack | None, option("It helps to find the strand states.", title="Normalisation track")
    ] = None,
    states: Annotated[
        StrandStates | None,
        option("Strand states to use in place of those found here, such as phased ones.", advanced=True),
    ] = None,
    exclude: Annotated[
        Intervals | None, option("Reads in every bin that one of these intervals touches are left out.", advanced=True)
    ] = None,
    include: Annotated[CellList | None, option(CellList.description, title="Cells to include", advanced=True)] = None,
    *,
    genotyping: InversionOptions,
    reading: CellOptions,
    phasing: PhaseOptions,
) -> Result:
    """Which inversions does each person carry, down to a few kilobases?

    Pools the reads of all of a sample's cells into two composites, finds inversions in them read by read, and
    genotypes those or the given ones in every sample.
    """
    from strandline.analyses.strandseq.inversions import pipeline

    files = CellFiles(cells, track, states, variants, exclude, include=include)
    return pipeline.run(files, intervals, pedigree, genotyping, reading, phasing)


@analysis(
    title="Strand-seq translocations",
    area=AREA,
    version=1,
    cite=[STRAND_SEQ, TRI_CHANNEL],
    example="simulate.examples:write_links_example",
    figures="links.figures:FIGURES",
    preview="links.pipeline:preview",
)
def strandseq_links(
    states: StrandStates,
    extra_copies: ExtraCopies | None = None,
    regions: Annotated[Intervals | None, option("Further pieces to test, such as a suspected translocation.")] = None,
    *,
    units: Annotated[
        list[Literal["ends", "majority", "blocks"]] | None,
        option(
            "The pieces to compare: each chromosome's two ends, its majority state, or the Watson share of 10 Mb "
            "blocks (from an earlier run). By default ends and majority, but blocks if the sample is not diploid."
        ),
    ] = None,
    ignore_phase: Annotated[bool, option("Treat WC and CW as the same state.")] = False,
    max_q: Annotated[
        float, option("The false discovery rate at which two pieces count as linked.", title="Largest q", gt=0, le=0.5)
    ] = 0.01,
    seed: Seed = 1,
) -> Result:
    """Which pieces of the genome sit on the same chromosome?

    Pieces of one DNA molecule inherit the same template strand in every cell, or always the opposite one if
    they are joined inverted. That reveals translocations, and where an extra copy has gone.
    """
    from strandline.analyses.strandseq.links import pipeline

    return pipeline.run(states, extra_copies, regions, kinds=units, ignore_phase=ignore_phase, max_q=max_q, seed=seed)


@analysis(
    title="Strand-seq power",
    area=AREA,
    version=2,
    cite=[TRI_CHANNEL],
    example="simulate.examples:write_power_example",
    figures="power.figures:FIGURES",
    preview="power.pipeline:preview",
)
def strandseq_power(
    run: Annotated[EarlierRun | None, option(EarlierRun.description, title="Your own run")] = None,
    *,
    statuses: Annotated[
        list[StatusName],
        option(
            "The true statuses to detect: a deletion (del), duplication (dup), inversion (inv) or inverted "
            "duplication (idup), on one homologue (het) or both (hom).",
            min_length=1,
            max_length=17,
        ),
    ] = [  # noqa: B006
        "del_het", "del_hom", "dup_het", "dup_hom", "inv_het", "inv_hom", "idup_het",
    ],
    against: Annotated[StatusName, option("The status to tell them from; ref is no variant.")] = "ref",
    sizes: Annotated[
        list[Annotated[int, Field(ge=1000, le=10**9)]], option("Segment sizes, in bases.", min_length=1, max_length=20)
    ] = [20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000, 2_000_000, 5_000_000, 20_000_000],  # noqa: B006
    depths: Annotated[
        Annotated[list[Annotated[float, Field(ge=1, le=10**5)]], Field(min_length=1, max_length=8)] | None,
        option("Usable reads per megabase in a cell with two copies. By default 100, 250 and 500, or about the run's."),
    ] = None,
    cells: Annotated[
        list[Annotated[int, Field(ge=1, le=10_000)]],
        option("Numbers of cells that carry the status or the translocation.", min_length=1, max_length=20),
    ] = [1, 2, 5, 10, 15, 20, 30, 40],  # noqa: B006
    level: Annotated[
        float | None,
        option(
            "To test a known segment in known carriers, the chance of a false call. By default the genome is searched.",
            ge=1e-9,
            le=0.5,
        ),
    ] = None,
    libraries: PowerOptions,
    link_error: Annotated[
        float, option("The chance that two linked pieces disagree in a cell.", ge=0, le=0.5, advanced=True)
    ] = 0.05,
    link_level: Annotated[
        float, option("The chance of any false translocation among all pairs.", gt=0, le=0.5, advanced=True)
    ] = 0.05,
    link_pairs: Annotated[
        int, option("Pairs tested for a translocation; human homologues make 1,012.", ge=1, le=10**9, advanced=True)
    ] = 1012,
    seed: Seed = 1,
) -> Result:  # fmt: skip
    """How small a variant can my experiment detect, and with how many cells?

    Gives the chance that a variant is found, by its size, the depth and the number of cells that carry it, and the
    power to detect a translocation. It takes the noise of real libraries or of your own run, and needs no data.
    """
    from strandline.analyses.strandseq.power import pipeline

    links = pipeline.LinkDesign(link_error, link_level, link_pairs)
    return pipeline.run(
        run, pipeline.PowerDesign(statuses, against, sizes, depths, cells, level, seed), libraries, links
    )
