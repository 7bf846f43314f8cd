"""The input types of Psi matrices and of the read counts behind them, and the groups of options."""

from typing import Annotated, Literal

from strandline.contract.inputs import Input
from strandline.contract.parameters import Options, option
from strandline.inputs.groups import AdjustFor
from strandline.inputs.sheet import SheetOptions

MinCells = Annotated[int, option("Fewest measured cells for an event to be described in a group.", ge=2)]
Preset = Annotated[
    Literal["default", "anchor-1.1.1"],
    option("anchor-1.1.1 repeats that program's labels: its higher cutoff, and no correction of any label."),
]
Cutoff = Annotated[
    float | None,
    option("The log2 Bayes factor that a modality must exceed. By default 5, or the preset's.", ge=0, advanced=True),
]
ReadsPerMolecule = Annotated[
    float | None,
    option(
        "Reads that come from one captured molecule; 0 if all are independent, as with UMIs. "
        "By default, fitted for each group.",
        ge=0,
        le=1000,
        advanced=True,
    ),
]
MinReads = Annotated[
    int, option("With read counts, a Psi from fewer reads than this counts as missing.", ge=1, le=1_000_000)
]
CellsIn = Annotated[
    Literal["auto", "rows", "columns"],
    option("Where a wide table has its cells. By default, the group table or the names decide.", advanced=True),
]
Scale = Annotated[
    Literal["auto", "fraction", "percent"],
    option("Whether Psi runs from 0 to 1 or from 0 to 100. By default, the values decide.", advanced=True),
]
Layer = Annotated[
    str | None,
    option(
        "The AnnData layer that holds Psi. By default BRIE's counts are used, or the layer Psi, or else X.",
        advanced=True,
    ),
]
ReadsLayer = Annotated[
    str | None, option("The AnnData layer that holds read counts. By default, one called reads.", advanced=True)
]
Absent = Annotated[
    Literal["auto", "zero", "missing"],
    option(
        "What an entry left out of a sparse Psi matrix means. By default, zero if the cell has reads there.",
        title="Absent entries",
        advanced=True,
    ),
]
Features = Annotated[
    Literal["auto", "events", "introns", "exons"],
    option(
        "What to take from a splicing result: its events, the introns of its clusters, or exon-level Psi. "
        "By default the events or, if it has none, the introns."
    ),
]


class PsiOptions(Options):
    """How to read a matrix."""

    min_reads: MinReads = 1
    features: Features = "auto"
    sheet: SheetOptions = SheetOptions()
    cells_in: CellsIn = "auto"
    scale: Scale = "auto"
    layer: Layer = None
    reads_layer: ReadsLayer = None
    absent: Absent = "auto"


class LabelOptions(Options):
    """How an event gets its modality in a group."""

    min_cells: MinCells = 10
    preset: Preset = "default"
    cutoff: Cutoff = None
    reads_per_molecule: ReadsPerMolecule = None


class PairOptions(Options):
    """Which groups to compare."""

    order: Annotated[
        list[str] | None, option("The groups to compare, in order. By default all, as the group table lists them.")
    ] = None
    compare: Annotated[
        Literal["consecutive", "all-pairs", "rest"],
        option("Compare each group with the next, with every other, or with all other cells together."),
    ] = "consecutive"
    pairs: Annotated[list[str] | None, option("Compare just these pairs, each written from:to.")] = None


class VoyageLimits(Options):
    max_q: Annotated[float, option("A voyage is called only below this q-value.", title="Largest q", gt=0, le=1)] = 0.05
    min_magnitude: Annotated[float, option("A voyage is called only if it is longer than this.", ge=0, le=1.4)] = 0.2


class TrendOptions(Options):
    """What Psi is followed along, and what counts as a trend."""

    along: Annotated[
        list[str] | None,
        option(
            "A column of numbers, such as a pseudotime; or a map, as several columns or an entry of AnnData's obsm. "
            "By default the column called pseudotime, or else the map."
        ),
    ] = None
    coordinates: Annotated[
        list[str] | None,
        option("The map to draw: two columns, or an entry of obsm. By default UMAP, t-SNE or PCA, if there is one."),
    ] = None
    adjust_for: AdjustFor = None
    min_cells: Annotated[int, option("Fewest measured cells for an event to be tested.", ge=5)] = 20
    max_q: Annotated[float, option("A trend is called only below this q-value.", title="Largest q", gt=0, le=1)] = 0.05
    min_change: Annotated[float, option("A trend is called only if its Psi changes this much.", ge=0, le=1)] = 0.1


class Reads(Input):
    description = (
        "The informative reads behind each Psi, for the same events and cells. "
        "With them, calls are checked against read depth and capture."
    )
    formats = ("CSV or TSV, wide or long", "Excel workbook", "AnnData .h5ad")
    loadable = ("DataFrame", "AnnData")


class Psi(Input):
    description = "Psi of each splicing event in each cell, empty where it was not measured."
    formats = ("CSV or TSV, wide or long", "SUPPA .psi", "rMATS table", "Excel workbook", "AnnData .h5ad, also BRIE's")
    results_of = ("splicing",)
    loadable = ("DataFrame", "AnnData")
