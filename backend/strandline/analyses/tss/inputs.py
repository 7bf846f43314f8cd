"""The input types and option groups of the start-site analyses."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator

from strandline.contract.inputs import Input, Source
from strandline.contract.parameters import Options, option
from strandline.inputs.groups import AdjustFor, GroupBy
from strandline.inputs.sheet import Sheet, SheetOptions

if TYPE_CHECKING:
    import pandas as pd

SCORER_FILE = "scorer.json"
STUDY_FILE = "simulated_study.zip"


class Tracks(Input):
    description = (
        "For each library, its aligned reads, or a forward and a reverse track at single-base resolution. "
        "Names such as heat_TEX_rep1.bam and heat_noTEX_rep1_rev.wig say what each one is."
    )
    formats = ("BAM, SAM or CRAM", "wiggle", "bedGraph", "bigWig", "Artemis .grp", "positions and values")
    many = True


class Genes(Input):
    description = "The genes of the genome that the reads were mapped to."
    formats = ("GenBank", "GFF3", "GTF")


class TrackDesign(Input):
    description = (
        "What each track is, where its name does not say: the columns file, condition, library (enriched or "
        "control), replicate and strand (forward or reverse)."
    )
    formats = ("CSV or TSV", "Excel workbook")
    loadable = ("DataFrame",)

    @property
    def sheet(self) -> "Source | pd.DataFrame":
        return self.file if self.files else self.loaded


class SiteList(Input):
    description = "Start sites, each with its replicon, position and strand."
    formats = ("TSSpredator MasterTable", "GFF", "BED", "CSV or TSV", "Excel workbook")
    results_of = ("tss", "tss-classify")
    loadable = ("DataFrame",)


class SiteCounts(Input):
    description = "Read starts: the columns replicon, position and strand, and one for each library."
    formats = ("CSV or TSV", "Excel workbook")
    results_of = ("tss",)
    loadable = ("DataFrame",)


class LibrarySheet(Sheet):
    description = (
        "The columns library and condition, and perhaps batch. Not needed after tss, or for libraries named like "
        "heat_rep1."
    )


class StrainSites(Input):
    description = "A list of start sites for each strain, such as the sites.gff3 of its own run."
    formats = SiteList.formats
    many = True


class StrainGenomes(Input):
    description = "The genome of each strain. The file's name becomes the strain's."
    formats = ("FASTA", "GenBank")
    many = True


class TrainedScorer(Input):
    description = "A scorer that the trained caller learned in an earlier run, to use in place of a reference list."
    formats = (SCORER_FILE,)
    results_of = ("tss",)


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
Tolerance = Annotated[
    int, option("Largest distance at which a site matches one of the reference, in nt.", ge=0, le=20, advanced=True)
]
Rename = Annotated[
    list[str] | None,
    option("Pairs the names of a replicon that differ between files: chr=NC_000913.3.", advanced=True),
]


class CallerOptions(Options):
    method: Annotated[
        Literal["step", "three-step", "trained", "tsspredator"],
        _AnySpelling,
        option(
            "The caller: the step test with a learned promoter; anomaly detection in three steps; a scorer trained "
            "on the reference list; or the rules of TSSpredator."
        ),
    ] = "step"
    preset: Annotated[
        Literal["very-specific", "specific", "balanced", "sensitive", "very-sensitive"],
        _AnySpelling,
        option("From few, sure sites to many. With the method tsspredator, these are that program's five presets."),
    ] = "balanced"
    threshold: Annotated[
        float | None, option("The lowest score to call, in place of the preset's.", ge=-20, le=40, advanced=True)
    ] = None
    detector: Annotated[
        Literal["z", "modified-z", "moving-z", "isolation-forest"],
        _AnySpelling,
        option("For three-step: how anomalous regions are found.", advanced=True),
    ] = "moving-z"
    placement: Annotated[
        Literal["first", "steepest", "rises"],
        option("For three-step: a region's first position, its steepest rise, or all its clear rises.", advanced=True),
    ] = "rises"
    matching_replicates: Annotated[
        int, option("For tsspredator: how many replicates must show a step.", ge=1, le=100, advanced=True)
    ] = 1


class TrackOptions(Options):
    unit: Annotated[
        float | None,
        option("The value that one read adds to a track. By default it is recovered for each library.", gt=0),
    ] = None
    signal: Annotated[
        Literal["coverage", "ends"] | None,
        option(
            "Whether tracks hold read coverage or counts of 5′ ends; by default their shape decides. For aligned "
            "reads, which of the two to make.",
            advanced=True,
        ),
    ] = None
    numbers: Annotated[
        Literal["replicates", "conditions"] | None,
        option("What the numbers in file names such as WT_1 and WT_2 count.", title="Numbers in names", advanced=True),
    ] = None
    read: Annotated[
        int | None,
        option(
            "The read of a pair that begins at the RNA's 5′ end. By default 1, or 2 if the genes show that 1 is "
            "antisense.",
            ge=1,
            le=2,
            advanced=True,
        ),
    ] = None
    umi: Annotated[
        str | None,
        option(
            "Count aligned reads with the same start and UMI once. Give the UMI's tag, such as RX, or name if it ends "
            "the read's name.",
            title="UMI",
            pattern=r"^([A-Za-z][A-Za-z0-9]|name)$",
            advanced=True,
        ),
    ] = None
    first_position: Annotated[
        int | None,
        option("The number of the first base, in tracks that are plain columns.", ge=0, le=1, advanced=True),
    ] = None
    rename: Rename = None
    allow_binned: Annotated[bool, option("Accept tracks in bins; sites may be off by a bin.", advanced=True)] = False
    allow_antisense: Annotated[
        bool, option("Accept libraries whose reads are mostly antisense to the genes.", advanced=True)
    ] = False
    allow_unenriched: Annotated[
        bool, option("Go on when the enriched libraries show no sign of enrichment.", advanced=True)
    ] = False


class ClassOptions(Options):
    max_utr: Annotated[
        int,
        option(
            "Longest 5′ UTR of a primary or secondary site, in nt.", title="Longest UTR", ge=0, le=5000, advanced=True
        ),
    ] = 300
    antisense_reach: Annotated[
        int,
        option(
            "How far beyond an opposite gene's ends a site is still antisense, in nt.", ge=0, le=5000, advanced=True
        ),
    ] = 100
    tolerance: Tolerance = 3


class ChangeOptions(Options):
    baseline: Annotated[
        str | None, option("The condition that the others are compared with. By default, every pair is compared.")
    ] = None
    fdr: Annotated[
        float,
        option("The share of false changes to accept in each comparison.", title="False discovery rate", gt=0, le=0.5),
    ] = 0.05
    group_by: GroupBy = None
    adjust_for: AdjustFor = None
    sheet: SheetOptions
