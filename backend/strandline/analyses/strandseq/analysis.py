"""The Strand-seq analyses."""

from typing import Annotated, Literal

from pydantic import Field

from strandline.analyses.strandseq.inputs import (
    CallOptions,
    CellFiles,
    CellList,
    CellOptions,
    Cells,
    ExtraCopies,
    Intervals,
    NormalisationTrack,
    PhaseOptions,
    StrandStates,
    Variants,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import Seed, option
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

StatusName = Literal[
    "ref", "del_het", "del_hom", "dup_het", "dup_hom", "inv_het", "inv_hom", "idup_het", "gain",
    "del_h1", "del_h2", "dup_h1", "dup_h2", "inv_h1", "inv_h2", "idup_h1", "idup_h2",
]  # fmt: skip


@analysis(
    title="Strand-seq structural variants",
    area=AREA,
    version=2,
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
        Intervals | None, option("Every bin that one of these intervals touches is masked.", advanced=True)
    ] = None,
    whitelist: Annotated[
        Intervals | None, option("Intervals, such as known inversions, that the track must not mask.", advanced=True)
    ] = None,
    include: Annotated[CellList | None, option(CellList.description, title="Cells to include")] = None,
    *,
    reading: CellOptions,
    calling: CallOptions,
    phasing: PhaseOptions,
    seed: Seed = 1,
) -> Result:
    """Which structural variants does each cell carry?

    Counts each cell's Watson and Crick reads, finds its strand states and sister-chromatid exchanges, and
    calls deletions, duplications, inversions and aneuploidy that cells share or carry alone. Heterozygous
    SNVs, if given, are phased, and the variants with them.
    """
    from strandline.analyses.strandseq.calling import pipeline

    files = CellFiles(cells, track, states, variants, exclude, whitelist, include)
    return pipeline.run(files, intervals, reading, calling, phasing, seed)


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
    version=1,
    cite=[TRI_CHANNEL],
    example="simulate.examples:write_power_example",
    figures="power.figures:FIGURES",
)
def strandseq_power(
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
    ] = [20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000, 2_000_000],  # noqa: B006
    depths: Annotated[
        list[Annotated[float, Field(ge=1, le=10**5)]],
        option("Usable reads per megabase in a cell, where it has two copies.", min_length=1, max_length=8),
    ] = [100, 250, 500],  # noqa: B006
    cells: Annotated[
        list[Annotated[int, Field(ge=1, le=10_000)]],
        option("Numbers of cells that carry the status or the translocation.", min_length=1, max_length=20),
    ] = [1, 2, 5, 10, 15, 20, 30, 40],  # noqa: B006
    level: Annotated[float, option("The chance of a false call in one test of a segment.", ge=1e-9, le=0.5)] = 0.001,
    p: Annotated[
        float, option("The counts' mean over their variance: a run's `p`.", title="Dispersion p", ge=0.05, le=0.99)
    ] = 0.6,
    background: Annotated[float, option("The share of reads on the wrong strand.", ge=0.001, le=0.4)] = 0.05,
    link_error: Annotated[
        float, option("The chance that two linked pieces disagree in a cell.", ge=0, le=0.5, advanced=True)
    ] = 0.05,
    link_level: Annotated[
        float, option("The chance of any false translocation among all pairs.", gt=0, le=0.5, advanced=True)
    ] = 0.05,
    link_pairs: Annotated[
        int, option("Pairs tested for a translocation; human homologues make 1,012.", ge=1, le=10**9, advanced=True)
    ] = 1012,
) -> Result:  # fmt: skip
    """How small a variant can my experiment detect, and with how many cells?

    Gives the power to tell two statuses apart by segment size, depth and number of cells, and the power
    to detect a translocation. It needs no data.
    """
    from strandline.analyses.strandseq.power.pipeline import PowerDesign, run

    return run(
        PowerDesign(statuses, against, sizes, depths, cells, level, p, background, link_error, link_level, link_pairs)
    )
