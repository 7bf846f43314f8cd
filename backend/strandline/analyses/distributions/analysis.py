"""The declarations of `modality`, `voyages` and `modality-simulation`."""

from typing import Annotated, Literal

from strandline.analyses.distributions.inputs import (
    Absent,
    CellsIn,
    Layer,
    MinReads,
    Psi,
    PsiOptions,
    Reads,
    ReadsLayer,
    Scale,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import option
from strandline.inputs.groups import GroupBy, Groups
from strandline.inputs.sheet import IdColumn, Keep
from strandline.results.result import Result

AREA = "Splicing"

EXPEDITION = Citation(
    "Song Y, Botvinnik OB, Lovci MT, et al. (2017). Single-cell alternative splicing analysis with Expedition "
    "reveals splicing dynamics during neuron differentiation. Molecular Cell 67:148-161.",
    "10.1016/j.molcel.2017.06.003",
)
COVERAGE = Citation(
    "Buen Abad Najar CF, Yosef N, Lareau LF (2020). Coverage-dependent bias creates the appearance of binary "
    "splicing in single cells. eLife 9:e54603.",
    "10.7554/eLife.54603",
)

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


@analysis(
    title="Splicing modalities",
    area=AREA,
    version=1,
    cite=[EXPEDITION, COVERAGE],
    example="simulate:write_example",
    figures="figures.lists:MODALITY",
    exports="exports:MODALITY_EXPORTS",
    preview="preview:preview",
)
def modality(
    psi: Psi,
    groups: Annotated[Groups | None, option("Gives each cell's group, unless the Psi input does.")] = None,
    reads: Reads | None = None,
    *,
    group_by: GroupBy = None,
    min_cells: MinCells = 10,
    min_reads: MinReads = 1,
    preset: Preset = "default",
    method: Annotated[
        Literal["bayes", "coverage", "binning", "dip", "marvel"],
        option("What fills the modality column. bayes is checked against depth when there are read counts."),
    ] = "bayes",
    also: Annotated[
        list[Literal["binning", "bimodality-index", "dip", "marvel"]] | None,
        option("Other methods to add as columns, for comparison.", title="Also report"),
    ] = None,
    cutoff: Cutoff = None,
    reads_per_molecule: ReadsPerMolecule = None,
    keep: Keep = None,
    id_column: IdColumn = None,
    cells_in: CellsIn = "auto",
    scale: Scale = "auto",
    layer: Layer = None,
    reads_layer: ReadsLayer = None,
    absent: Absent = "auto",
) -> Result:
    """Does each cell choose one isoform, or make both?

    Labels each splicing event in each group of cells as excluded, included, bimodal, middle or multimodal.
    With read counts, it also says which bimodal calls the depth really supports.
    """
    reading = PsiOptions.of(locals())
    from strandline.analyses.distributions.modality.pipeline import find_modalities
    from strandline.analyses.distributions.survey.describe import Settings

    settings = Settings(min_cells, preset, cutoff, reads_per_molecule, method, tuple(also or ()))
    return find_modalities(psi.read(groups, reads, reading), settings)


@analysis(
    title="Splicing voyages",
    area=AREA,
    version=1,
    cite=[EXPEDITION, COVERAGE],
    example="simulate:write_example",
    figures="figures.lists:VOYAGES",
    exports="exports:VOYAGE_EXPORTS",
    preview="preview:preview",
)
def voyages(
    psi: Psi,
    groups: Annotated[Groups | None, option("Gives each cell's group. Needed unless the Psi input does.")] = None,
    reads: Reads | None = None,
    *,
    group_by: GroupBy = None,
    order: Annotated[
        list[str] | None, option("The groups to compare, in order. By default all, as the group table lists them.")
    ] = None,
    compare: Annotated[
        Literal["consecutive", "all-pairs", "rest"],
        option("Compare each group with the next, with every other, or with all other cells together."),
    ] = "consecutive",
    pairs: Annotated[list[str] | None, option("Compare just these pairs, each written from:to.")] = None,
    min_cells: MinCells = 10,
    min_reads: MinReads = 1,
    max_q: Annotated[
        float, option("A voyage is called only below this q-value.", title="Largest q", gt=0, le=1)
    ] = 0.05,
    min_magnitude: Annotated[float, option("A voyage is called only if it is longer than this.", ge=0, le=1.4)] = 0.2,
    preset: Preset = "default",
    cutoff: Cutoff = None,
    reads_per_molecule: ReadsPerMolecule = None,
    keep: Keep = None,
    id_column: IdColumn = None,
    cells_in: CellsIn = "auto",
    scale: Scale = "auto",
    layer: Layer = None,
    reads_layer: ReadsLayer = None,
    absent: Absent = "auto",
) -> Result:
    """Which exons change their distribution between cell types?

    Places each event in each group at a waypoint, by its shares of cells that exclude and that include it, and
    tests the voyage from one group's waypoint to another's. With read counts, a voyage is called only if it
    survives thinning both groups to equal depth.
    """
    reading = PsiOptions.of(locals())
    from strandline.analyses.distributions.survey.describe import Settings
    from strandline.analyses.distributions.voyages.pairs import plan_comparisons
    from strandline.analyses.distributions.voyages.pipeline import Calling, find_voyages

    matrix = psi.read(groups, reads, reading)
    plan = plan_comparisons(matrix.grouping, order, compare, pairs, min_cells)
    settings = Settings(min_cells, preset, cutoff, reads_per_molecule)
    return find_voyages(matrix, plan, settings, Calling(max_q, min_magnitude))


@analysis(
    title="Modality simulations",
    area=AREA,
    version=1,
    cite=[EXPEDITION],
    example="simulate:simulation_example",
    figures="figures.simulation:FIGURES",
)
def modality_simulation(
    *,
    repeats: Annotated[
        int, option("Noisy copies of each feature at each level of noise; a tenth for Maybe Everything.", ge=1, le=1000)
    ] = 100,
    seed: Annotated[
        int | None, option("By default, the seeds that give the published data sets.", ge=0, lt=2**32, advanced=True)
    ] = None,
) -> Result:
    """How much noise can each way of calling modalities bear?

    Repeats the published simulations (Perfect Modalities, Maybe Bimodals and Maybe Everything) with every
    method, and compares voyage magnitude with Jensen-Shannon distance.
    """
    from strandline.analyses.distributions.simulation.pipeline import run_simulations

    return run_simulations(repeats, seed)
