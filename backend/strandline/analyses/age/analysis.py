"""Declarations of `age-reference` and `age`."""

from typing import Annotated, Literal

from strandline.analyses.age.model.settings import (
    Estimator,
    Reading,
    SelectionRule,
    SheetColumns,
    Stated,
    Strands,
    Unit,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.inputs import Input
from strandline.contract.parameters import Seed, option
from strandline.inputs.groups import GroupBy
from strandline.inputs.sheet import IdColumn, Keep, Sheet
from strandline.results.result import Result

AREA = "Epigenetic age"
SCAGE = Citation(
    "Trapp A, Kerepesi C, Gladyshev VN (2021). Profiling epigenetic age in single cells. Nature Aging 1, 1189-1201.",
    "10.1038/s43587-021-00134-3",
)
CRITIQUE = Citation(
    "Computational Aging Lab. single-cell-methylation-fake (the strict estimator and its feasible interval). "
    "github.com/ComputationalAgingLab/single-cell-methylation-fake"
)
_CALL_FORMATS = (
    "Bismark coverage",
    "Bismark CpG or CX report",
    "bedGraph (MethylDackel too)",
    "allc",
    "scNMT",
    "scAge",
)


class Bulk(Input):
    description = (
        "Methylation of bulk samples of known age: one matrix of samples and sites, or one file for each sample. "
        "A scAge reference table is imported as it is."
    )
    formats = ("Matrix (CSV, TSV or Excel)", *_CALL_FORMATS)
    many = True
    loadable = ("DataFrame",)


class Cells(Input):
    description = "One file of methylation calls for each cell, on the reference's genome build."
    formats = _CALL_FORMATS
    many = True


class AgeReference(Input):
    description = "How methylation changes with age at each CpG, best from the same tissue as the cells."
    formats = ("scAge reference table",)
    results_of = ("age-reference",)
    loadable = ("DataFrame",)


AgeColumn = Annotated[
    str | None, option("The column of known ages. By default, the one named like an age.", advanced=True)
]
TrainingAges = Annotated[
    list[float] | None,
    option(
        "For a scAge table: the youngest and oldest age that it was fitted on, such as 2,20. "
        "Required unless the unit is months."
    ),
]
SearchRange = Annotated[
    list[float] | None,
    option(
        "The lowest and highest age to consider. By default -20,60 for mice in months; "
        "otherwise the training ages, widened on each side by 1.5 times their span.",
        advanced=True,
    ),
]
ReferenceStrands = Annotated[
    Strands | None,
    option(
        "Whether a position of the reference stands for both strands of a CpG, or for one cytosine. "
        "By default cytosine if any two positions are adjacent.",
        advanced=True,
    ),
]


@analysis(
    title="Age reference",
    area=AREA,
    version=1,
    cite=[SCAGE],
    example="simulate:write_reference_example",
    figures="fitting.figures:FIGURES",
    preview="cells.preview:preview_reference",
)
def age_reference(
    bulk: Bulk,
    samples: Annotated[Sheet | None, option("Each sample's age. Not needed if the matrix has an Age column.")] = None,
    *,
    unit: Annotated[Unit | None, option("The unit of the ages. By default, the one in the age column's name.")] = None,
    min_depth: Annotated[int, option("Fewest reads for a level in a sample's own file to count.", ge=1)] = 10,
    min_sample_share: Annotated[
        float, option("Keep sites that have a level in at least this share of the samples.", ge=0, le=1)
    ] = 0.5,
    genome_build: Annotated[str | None, option("Recorded with the reference, such as mm10.", max_length=100)] = None,
    tissue: Annotated[str | None, option("Recorded with the reference, such as liver.", max_length=100)] = None,
    validation: Annotated[bool, option("Cross-validate on cells simulated from held-out samples.")] = True,
    training_ages: TrainingAges = None,
    search_range: SearchRange = None,
    strands: ReferenceStrands = None,
    age_column: AgeColumn = None,
    id_column: IdColumn = None,
    keep: Keep = None,
    seed: Seed = 1,
) -> Result:
    """How does methylation at each CpG change with age?

    Fits a straight line to each CpG in bulk samples of known age, and tests by cross-validation how well those
    lines date a single cell. The result is the reference that the cell age analysis needs.
    """
    from strandline.analyses.age.fitting.pipeline import build_reference

    return build_reference(
        bulk,
        samples,
        Stated(unit, training_ages, search_range, strands, genome_build, tissue),
        SheetColumns(id=id_column, age=age_column, keep=keep),
        min_depth=min_depth,
        min_share=min_sample_share,
        validation_seed=seed if validation else None,
    )


@analysis(
    title="Epigenetic age of single cells",
    area=AREA,
    version=1,
    cite=[SCAGE, CRITIQUE],
    example="simulate:write_age_example",
    figures="cells.figures:FIGURES",
    exports="cells.exports:EXPORTS",
    preview="cells.preview:preview_cells",
)
def age(
    cells: Cells,
    reference: AgeReference,
    samples: Annotated[Sheet | None, option("Each cell's group, animal and known age, as far as known.")] = None,
    *,
    unit: Annotated[
        Unit | None, option("The unit of the reference's ages. Required for a scAge table, which does not state it.")
    ] = None,
    training_ages: TrainingAges = None,
    estimator: Annotated[
        Estimator,
        option(
            "Gives the age and its interval; the others' ages are reported beside it. robust is exact and tolerates "
            "stray calls, strict and observed keep to ages that every site allows, and grid is scAge's."
        ),
    ] = "robust",
    selection: Annotated[
        SelectionRule,
        option(
            "Which of the sites that a cell shares with the reference to use, by their correlation with age. "
            "Use all if the reference is already a selection."
        ),
    ] = "percentile",
    selection_value: Annotated[
        float | None,
        option("The top percentage (1 by default), number of sites (100) or least |r| (0.7).", gt=0, advanced=True),
    ] = None,
    min_sites: Annotated[
        int, option("A percentile that gives fewer sites is raised to this many.", ge=0, advanced=True)
    ] = 100,
    group_by: GroupBy = None,
    animal_column: Annotated[
        str | None, option("The sheet's column that says which animal or donor a cell came from.", advanced=True)
    ] = None,
    age_column: AgeColumn = None,
    id_column: IdColumn = None,
    keep: Keep = None,
    search_range: SearchRange = None,
    strands: ReferenceStrands = None,
    merge_strands: Annotated[
        bool, option("Add up both strands of a CpG, if the reference's positions stand for both.", advanced=True)
    ] = True,
    mixed_sites: Annotated[
        Literal["majority", "discard"],
        option("What to do where a site's reads disagree. Ties are always discarded.", advanced=True),
    ] = "majority",
    offset: Annotated[
        int, option("Added to every position of every cell: 1 if they count from zero.", ge=-1, le=1, advanced=True)
    ] = 0,
    scage: Annotated[
        bool,
        option(
            "Reproduce scAge: the grid estimator, one strand, no least number of sites, chromosomes 1 to 19.",
            title="scAge compatibility",
            advanced=True,
        ),
    ] = False,
) -> Result:
    """How old is each cell, by its DNA methylation?

    Finds the age that makes a cell's methylation calls most likely, with an interval, or says why there is none.
    Four estimators run side by side, so that an age which depends on the method shows. Groups are compared by animal.
    """
    from strandline.analyses.age.cells.pipeline import date_cells
    from strandline.analyses.age.model.selection import checked_selection

    return date_cells(
        cells,
        reference,
        samples,
        Stated(unit, training_ages, search_range, strands),
        SheetColumns(id_column, age_column, group_by, animal_column, keep),
        Reading(merge_strands and not scage, mixed_sites == "discard", offset, mouse_autosomes_only=scage),
        checked_selection(selection, selection_value, 0 if scage else min_sites),
        "grid" if scage else estimator,
    )
