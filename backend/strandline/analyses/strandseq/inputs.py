"""The input types of the Strand-seq analyses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from strandline.contract.inputs import Input, Source
from strandline.contract.parameters import Options, option
from strandline.inputs.groups import AdjustFor, GroupBy, Groups
from strandline.inputs.sheet import SheetOptions

if TYPE_CHECKING:
    import pandas as pd


class Cells(Input):
    description = "One alignment file per cell, with duplicates marked; or a table of Watson and Crick reads per bin."
    formats = ("BAM, CRAM or SAM", "reads as BED", "MosaiCatcher count table", "wide count table")
    many = True
    results_of = ("strandseq",)
    loadable = ("DataFrame",)


class _Table(Input):
    loadable = ("DataFrame",)

    @property
    def source(self) -> "Source | pd.DataFrame":
        return self.file if self.files else self.loaded


class NormalisationTrack(_Table):
    description = "For each bin, the factor that evens out its depth, or a mask. Real data should have one."
    formats = ("MosaiCatcher normalisation track",)


class StrandStates(_Table):
    description = "Each cell's strand states, phased (with WC and CW) or not."
    formats = ("MosaiCatcher strand states",)
    results_of = ("strandseq",)


class Variants(Input):
    description = (
        "The donor's SNVs, or a population's list of sites. With BAM files, they phase the strand states and variants."
    )
    formats = ("VCF", "BCF")


class GenomeGc(_Table):
    description = "The genome, or a table of its GC content. Each cell's response to GC is then allowed for."
    formats = ("FASTA", "GC table")


class Intervals(_Table):
    description = "Intervals of the genome."
    formats = ("BED",)


class CellList(_Table):
    description = "The cells to analyse: their names or file names, one to a line."
    formats = ("text", "ASHLEYS labels")


class ExtraCopies(_Table):
    description = "For each cell, the strand (W or C) of an extra copy: a column named cell, and one for each copy."
    formats = ("TranslocatoR table",)


class Composites(Input):
    description = "One alignment file per cell, of one or more samples; or InvertypeR's counts of each sample."
    formats = ("BAM, CRAM or SAM", "reads as BED", "InvertypeR table")
    many = True
    loadable = ("DataFrame",)


class Pedigree(_Table):
    description = "Each child with its father and mother, to count Mendelian errors."
    formats = ("CSV or TSV", "PED")


class CellOptions(Options):
    bin_size: Annotated[
        int | None,
        option("Bases per bin. By default the count table's, or else the track's, or else 100,000.", ge=5000, le=10**7),
    ] = None
    chromosomes: Annotated[
        list[str] | None, option("The chromosomes to analyse. By default the primary ones.", advanced=True)
    ] = None
    samples: Annotated[
        Literal["one", "separate"] | None,
        option(
            "Analyse all cells as one sample, or each sample name apart. By default apart, "
            "but the run asks if every cell has a sample name of its own.",
            advanced=True,
        ),
    ] = None
    min_mapq: Annotated[
        int,
        option(
            "The lowest mapping quality of a read that is counted.", title="Lowest MAPQ", ge=0, le=255, advanced=True
        ),
    ] = 10
    min_reads: Annotated[
        float,
        option(
            "A cell is dropped if its median bin has fewer reads.", title="Fewest reads per bin", ge=1, advanced=True
        ),
    ] = 3
    ploidy: Annotated[
        int | None,
        option(
            "The commonest copy number of the chromosomes analysed, in every sample. By default what the strands show, "
            "but the run asks if they leave that unclear.",
            ge=1,
            le=5,
            advanced=True,
        ),
    ] = None
    sex_chromosomes: Annotated[
        Literal["XX", "XY", "X", "XXY", "ZZ", "ZW"] | None,
        option("The donor's. By default the fullest set that several cells show.", advanced=True),
    ] = None


class CallOptions(Options):
    min_llr: Annotated[
        float,
        option(
            "The log-likelihood ratio, over all cells, that an event needs.",
            title="Least evidence",
            ge=8,
            advanced=True,
        ),
    ] = 15
    min_posterior: Annotated[
        float,
        option(
            "The probability at which a cell is called a carrier.",
            title="Carrier probability",
            gt=0.5,
            lt=1,
            advanced=True,
        ),
    ] = 0.9
    haplotag: Annotated[
        bool, option("Write each cell's reads as a BAM file with their haplotypes. It needs variants.", advanced=True)
    ] = False


class ComparisonOptions(Options):
    group_by: GroupBy = None
    baseline: Annotated[
        str | None,
        option("The group whose rate of exchanges the others are compared with. By default the sheet's first."),
    ] = None
    adjust_for: AdjustFor = None
    sheet: SheetOptions


class InversionOptions(Options):
    discover: Annotated[bool, option("Look for new inversions even though intervals are given.")] = False
    min_probability: Annotated[
        float,
        option(
            "The probability at which a genotype is confident.",
            title="Genotype probability",
            gt=0.5,
            lt=1,
            advanced=True,
        ),
    ] = 0.95
    write_reads: Annotated[bool, option("Write each sample's two composites read by read, as BED.", advanced=True)] = (
        False
    )


class PhaseOptions(Options):
    min_phase_posterior: Annotated[
        float,
        option(
            "The probability at which an SNV is written as phased.",
            title="Phase probability",
            gt=0.5,
            lt=1,
            advanced=True,
        ),
    ] = 0.995
    variant_sample: Annotated[
        str | None, option("The VCF's sample to phase. By default its only one, or the cells' own.", advanced=True)
    ] = None


@dataclass(frozen=True)
class CellFiles:
    """The inputs from which each sample's model is fitted."""

    cells: Cells | Composites
    track: NormalisationTrack | None = None
    states: StrandStates | None = None
    variants: Variants | None = None
    exclude: Intervals | None = None
    whitelist: Intervals | None = None
    include: CellList | None = None
    genome: GenomeGc | None = None


@dataclass(frozen=True)
class Questions:
    """The inputs that ask for further tables."""

    intervals: Intervals | None = None
    groups: Groups | None = None
    features: Intervals | None = None


class PowerOptions(Options):
    p: Annotated[
        float | None,
        option(
            "The counts' mean over their variance. By default the run's, or 0.4.",
            title="Dispersion p",
            ge=0.05,
            le=0.99,
        ),
    ] = None
    background: Annotated[
        float | None, option("The share of reads on the wrong strand. By default the run's, or 0.02.", ge=0.001, le=0.4)
    ] = None
    drift: Annotated[
        float | None, option("The relative spread of depth over 5 Mb. By default the run's, or 0.11.", ge=0, le=0.5)
    ] = None
    total_cells: Annotated[
        int | None, option("All cells of the sample, carriers or not. By default the run's, or 100.", ge=1, le=100_000)
    ] = None
    bin_size: Annotated[
        int | None, option("Bases per bin. By default the run's, or 100,000.", ge=5000, le=10**7, advanced=True)
    ] = None


class EarlierRun(Input):
    description = "A run on your own libraries, whose depth, dispersion, background and drift are then used."
    results_of = ("strandseq",)
