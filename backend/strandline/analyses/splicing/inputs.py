"""The input types and option groups of the splicing analysis."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from strandline.contract.inputs import Input
from strandline.contract.parameters import Options, option
from strandline.inputs.groups import AdjustFor, GroupBy
from strandline.inputs.sheet import SheetOptions

EventType = Annotated[
    Literal["SE", "MXE", "A5SS", "A3SS", "AFE", "ALE", "RI"], BeforeValidator(lambda name: str(name).upper())
]
NO_TAG = "none"
_MOST = 1_000_000_000
_TAG = rf"^(?:[A-Za-z][A-Za-z0-9]|{NO_TAG})$"


class Junctions(Input):
    description = "Reads on splice junctions: a file per sample or cell, a droplet BAM file, a table or a matrix."
    formats = (
        "STAR SJ.out.tab",
        "BAM, SAM or CRAM",
        "BED of regtools, TopHat or LeafCutter",
        "outrigger reads.csv",
        "matrix of junctions by samples",
        "STARsolo SJ/raw folder",
    )
    many = True


class EventIndex(Input):
    description = "Quantify these events of an earlier run, instead of looking for events."
    formats = ("outrigger index folder or events.csv",)
    many = True
    results_of = ("splicing",)


class StudyOptions(Options):
    group_by: GroupBy = None
    pool_by: Annotated[
        str | None,
        option("Add up the reads of cells that agree in this column of the sheet. Droplet cells need this for a Psi."),
    ] = None
    adjust_for: AdjustFor = None
    compare: Annotated[
        Literal["pairs", "rest"] | None,
        option("Every pair of groups, or each against all others. By default, pairs of up to 10.", advanced=True),
    ] = None
    sheet: SheetOptions


class EventOptions(Options):
    index_min_reads: Annotated[
        int, option("Reads that an unannotated junction needs in one sample to form events.", ge=1, le=_MOST)
    ] = 10
    types: Annotated[
        list[EventType],
        option("The kinds of event to look for.", title="Event types", min_length=1, advanced=True),
    ] = ("SE", "MXE", "A5SS", "A3SS", "AFE", "ALE", "RI")  # type: ignore[assignment]
    max_de_novo_exon_length: Annotated[
        int,
        option("A gap between two junctions that is shorter than this is an exon.", ge=0, le=10_000, advanced=True),
    ] = 100
    valid_splice_sites: Annotated[
        list[str], option("The intron ends that pass the splice-site check.", min_length=1, advanced=True)
    ] = ("GT/AG", "GC/AG", "AT/AC")  # type: ignore[assignment]
    star_motifs: Annotated[
        bool,
        option(
            "Without a genome, check splice sites by STAR's motif column.", title="Use STAR's motifs", advanced=True
        ),
    ] = False


class PsiOptions(Options):
    min_reads: Annotated[
        int, option("Reads that a sample needs, on both isoforms together, to have a Psi.", ge=1, le=_MOST)
    ] = 10
    cases: Annotated[
        Literal["total", "outrigger"],
        option(
            "Which samples have a Psi: those with enough reads in total, or those that outrigger's cases pass, "
            "for outrigger's own events and values.",
            advanced=True,
        ),
    ] = "total"
    method: Annotated[
        Literal["mean", "min"], option("How the two junctions of an isoform give its count.", advanced=True)
    ] = "mean"
    uneven_coverage_multiplier: Annotated[
        float,
        option("No Psi if an isoform's two junctions differ by more than this factor.", ge=1, advanced=True),
    ] = 10
    ignore_multimapping: Annotated[bool, option("Count only uniquely mapped reads.", advanced=True)] = False


class Counting(Options):
    """How alignments are counted. The defaults give STAR's counts."""

    count: Annotated[
        Literal["names", "records"],
        option("BAM and SAM: count each read name once per junction, as STAR does, or each record.", advanced=True),
    ] = "names"
    ignore_duplicates: Annotated[
        bool, option("BAM and SAM: leave out reads that are marked as duplicates.", advanced=True)
    ] = False
    cell_tag: Annotated[
        str, option("BAM and SAM: the tag of the cell's barcode, or none for bulk reads.", pattern=_TAG, advanced=True)
    ] = "CB"
    umi_tag: Annotated[
        str,
        option("Droplets: the tag of the UMI, or none to count reads.", title="UMI tag", pattern=_TAG, advanced=True),
    ] = "UB"
    min_anchor: Annotated[
        int, option("BAM and SAM: matched bases that some read must have on each side.", ge=0, le=_MOST, advanced=True)
    ] = 0
    min_intron: Annotated[int, option("BAM and SAM: the shortest intron.", ge=1, le=_MOST, advanced=True)] = 1
    max_intron: Annotated[int | None, option("BAM and SAM: the longest intron.", ge=1, le=_MOST, advanced=True)] = None
