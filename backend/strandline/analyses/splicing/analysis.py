"""The declaration of the splicing analysis."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from strandline.analyses.splicing.inputs import EventIndex, Junctions
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import option
from strandline.inputs.annotation import Annotation
from strandline.inputs.genome import Genome
from strandline.inputs.groups import GroupBy, Groups
from strandline.inputs.sheet import IdColumn, Keep
from strandline.results.result import Result

EventType = Annotated[
    Literal["SE", "MXE", "A5SS", "A3SS", "AFE", "ALE"], BeforeValidator(lambda name: str(name).upper())
]
_MOST = 1_000_000_000


@analysis(
    title="Splicing events and Psi",
    area="Splicing",
    version=2,
    cite=[
        Citation(
            "Song Y, Botvinnik OB, Lovci MT, Kakaradov B, Liu P, Xu JL, Yeo GW (2017). Single-cell alternative "
            "splicing analysis with Expedition reveals splicing dynamics during neuron differentiation. "
            "Molecular Cell 67:148-161.",
            "10.1016/j.molcel.2017.06.003",
        ),
        Citation(
            "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression in "
            "microarray experiments. Statistical Applications in Genetics and Molecular Biology 3:3.",
            "10.2202/1544-6115.1027",
        ),
    ],
    example="simulate:write_example",
    figures="quantify.figures:FIGURES",
    exports="quantify.exports:EXPORTS",
    preview="quantify.preview:preview",
    then=["modality", "voyages"],
)
def splicing(
    junctions: Junctions,
    annotation: Annotation,
    genome: Annotated[
        Genome | None, option("The genome's sequence, to drop events whose splice sites have unusual bases.")
    ] = None,
    groups: Groups | None = None,
    events: Annotated[EventIndex | None, option(EventIndex.description, title="Earlier events")] = None,
    *,
    min_reads: Annotated[
        int, option("Reads that a junction needs in a sample to count as enough for Psi.", ge=1, le=_MOST)
    ] = 10,
    index_min_reads: Annotated[
        int, option("Reads that a junction needs in at least one sample to form events.", ge=1, le=_MOST)
    ] = 10,
    group_by: GroupBy = None,
    pool_by: Annotated[
        str | None,
        option("Add up the reads of cells that agree in this column of the sheet. Droplet cells need this."),
    ] = None,
    types: Annotated[
        list[EventType],
        option("The kinds of event to look for.", title="Event types", min_length=1, advanced=True),
    ] = ["SE", "MXE", "A5SS", "A3SS", "AFE", "ALE"],  # noqa: B006
    max_de_novo_exon_length: Annotated[
        int,
        option("A gap between two junctions that is shorter than this is an exon.", ge=0, le=10_000, advanced=True),
    ] = 100,
    ignore_multimapping: Annotated[bool, option("Count only uniquely mapped reads.", advanced=True)] = False,
    method: Annotated[
        Literal["mean", "min"], option("How the two junctions of an isoform give its count.", advanced=True)
    ] = "mean",
    uneven_coverage_multiplier: Annotated[
        float,
        option("No Psi if an isoform's two junctions differ by more than this factor.", ge=1, advanced=True),
    ] = 10,
    valid_splice_sites: Annotated[
        list[str], option("The intron ends that pass the splice-site check.", min_length=1, advanced=True)
    ] = ["GT/AG", "GC/AG", "AT/AC"],  # noqa: B006
    star_motifs: Annotated[
        bool,
        option(
            "Without a genome, check splice sites by STAR's motif column.", title="Use STAR's motifs", advanced=True
        ),
    ] = False,
    count: Annotated[
        Literal["names", "records"],
        option("BAM and SAM: count each read name once per junction, as STAR does, or each record.", advanced=True),
    ] = "names",
    min_anchor: Annotated[
        int, option("BAM and SAM: matched bases that some read must have on each side.", ge=0, le=_MOST, advanced=True)
    ] = 0,
    min_intron: Annotated[int, option("BAM and SAM: the shortest intron.", ge=1, le=_MOST, advanced=True)] = 1,
    max_intron: Annotated[int | None, option("BAM and SAM: the longest intron.", ge=1, le=_MOST, advanced=True)] = None,
    id_column: IdColumn = None,
    keep: Keep = None,
) -> Result:
    """Which exons are alternatively spliced, and how often does each sample include them?

    Finds skipped and mutually exclusive exons, alternative 5′ and 3′ sites and alternative first and last exons
    in junction reads, annotated or not. Gives Psi per sample or says why there is none, and tests for changes
    between groups. Retained introns need reads inside the intron, so junctions cannot show them.
    """
    from strandline.analyses.splicing.model.psi import Rules
    from strandline.analyses.splicing.quantify import pipeline
    from strandline.analyses.splicing.reading.junction_alignments import Counting
    from strandline.analyses.splicing.reading.study import SheetChoices

    settings = pipeline.Settings(
        Rules(min_reads, method, uneven_coverage_multiplier),
        Counting(count == "records", min_anchor, min_intron, max_intron),
        SheetChoices(group_by, pool_by, id_column, keep),
        index_min_reads=index_min_reads,
        de_novo_limit=max_de_novo_exon_length,
        types=types,
        multimapped=not ignore_multimapping,
        splice_sites=valid_splice_sites,
        star_motifs=star_motifs,
    )
    return pipeline.analyse(junctions, annotation, genome, groups, events, settings)
