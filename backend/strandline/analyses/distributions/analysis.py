"""The declarations of `modality`, `voyages`, `splicing-trends` and `modality-simulation`."""

from typing import Annotated, Literal

from strandline.analyses.distributions.inputs import (
    LabelOptions,
    PairOptions,
    Psi,
    PsiOptions,
    Reads,
    TrendOptions,
    VoyageLimits,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import option
from strandline.inputs.groups import AdjustFor, GroupBy, Groups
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


@analysis(
    title="Splicing modalities",
    area=AREA,
    version=2,
    cite=[EXPEDITION, COVERAGE],
    example="simulate:write_example",
    figures="modality.figures:FIGURES",
    exports="survey.exports:MODALITY_EXPORTS",
    preview="modality.preview:preview",
)
def modality(
    psi: Psi,
    groups: Annotated[Groups | None, option("Gives each cell's group, unless the Psi input does.")] = None,
    reads: Reads | None = None,
    *,
    group_by: GroupBy = None,
    labelling: LabelOptions,
    method: Annotated[
        Literal["bayes", "coverage", "binning", "dip", "marvel"],
        option("What fills the modality column. bayes is checked against depth when there are read counts."),
    ] = "bayes",
    also: Annotated[
        list[Literal["binning", "bimodality-index", "dip", "marvel"]] | None,
        option("Other methods to add as columns, for comparison.", title="Also report"),
    ] = None,
    reading: PsiOptions,
) -> Result:
    """Does each cell choose one isoform, or make both?

    Labels each splicing event in each group of cells as excluded, included, bimodal, middle or multimodal.
    With read counts, it also says which bimodal calls the depth really supports.
    """
    from strandline.analyses.distributions.modality import pipeline

    return pipeline.run(psi, groups, reads, group_by, reading, labelling, method=method, also=also or ())


@analysis(
    title="Splicing voyages",
    area=AREA,
    version=2,
    cite=[EXPEDITION, COVERAGE],
    example="simulate:write_example",
    figures="voyages.figures:FIGURES",
    exports="survey.exports:VOYAGE_EXPORTS",
    preview="voyages.preview:preview",
)
def voyages(
    psi: Psi,
    groups: Annotated[Groups | None, option("Gives each cell's group. Needed unless the Psi input does.")] = None,
    reads: Reads | None = None,
    *,
    group_by: GroupBy = None,
    pairing: PairOptions,
    adjust_for: AdjustFor = None,
    limits: VoyageLimits,
    labelling: LabelOptions,
    reading: PsiOptions,
) -> Result:
    """Which exons change their distribution between cell types?

    Places each event in each group at a waypoint, by its shares of cells that exclude and that include it, and
    tests the voyage from one group's waypoint to another's. The test allows for donors and batches and,
    with read counts, for unequal depth and capture.
    """
    from strandline.analyses.distributions.voyages import pipeline

    return pipeline.run(psi, groups, reads, group_by, reading, labelling, pairing, limits, adjust_for)


@analysis(
    title="Splicing trends",
    area=AREA,
    version=1,
    cite=[COVERAGE],
    example="simulate:write_trend_example",
    figures="trends.figures:FIGURES",
    exports="trends.exports:EXPORTS",
    preview="trends.preview:preview",
)
def splicing_trends(
    psi: Psi,
    groups: Annotated[
        Groups | None,
        option("Gives each cell's pseudotime or its place on a map, unless the Psi input does.", title="Cell table"),
    ] = None,
    reads: Reads | None = None,
    *,
    options: TrendOptions,
    group_by: Annotated[
        str | None, option("The column that colours the cells. By default, one named like a group.", advanced=True)
    ] = None,
    reading: PsiOptions,
) -> Result:
    """Which exons change along pseudotime, or over a map of cells?

    Fits each event's Psi along a trajectory, or over the regions of a map such as a UMAP, and tests it against a
    constant. It needs no groups, and allows for donors, batches and each cell's reads.
    """
    from strandline.analyses.distributions.trends import pipeline

    return pipeline.run(psi, groups, reads, group_by, reading, options)


@analysis(
    title="Modality simulations",
    area=AREA,
    version=1,
    cite=[EXPEDITION],
    example="simulate:simulation_example",
    figures="simulation.figures:FIGURES",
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
    from strandline.analyses.distributions.simulation import pipeline

    return pipeline.run(repeats, seed)
