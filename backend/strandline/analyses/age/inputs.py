"""The input types and option groups of both analyses."""

from typing import Annotated, Literal

from strandline.analyses.age.model.settings import Estimator, ScaleName, SelectionRule, Strands, Unit
from strandline.contract.inputs import Input
from strandline.contract.parameters import Options, Seed, option
from strandline.inputs.groups import NO_ADJUSTMENT, GroupBy
from strandline.inputs.sheet import SheetOptions

_CALL_FORMATS = (
    "Bismark coverage or report",
    "bedGraph (MethylDackel too)",
    "bedMethyl (modkit, ENCODE)",
    "pb-CpG-tools",
    "BISCUIT",
    "wgbstools",
    "CGmap",
    "methylKit",
    "dnmtools",
    "DSS",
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
    description = "One file of methylation calls for each cell."
    formats = _CALL_FORMATS
    many = True


class AgeReference(Input):
    description = (
        "How methylation changes with age at each CpG, best from the same tissue as the cells. "
        "Without bulk samples of your own, take a published table: the manual says where."
    )
    formats = ("scAge reference table", "Table of curves (scEpiAge)")
    results_of = ("age-reference",)
    loadable = ("DataFrame",)


class Chain(Input):
    description = (
        "If the cells are on another genome build: the chain from the reference's build to theirs, such as mm10ToMm39."
    )
    formats = ("UCSC chain",)


FiveColumnForm = Literal["fraction", "reads"]
FiveColumns = Annotated[
    FiveColumnForm | None,
    option("What the fourth of five columns holds, in a file that can be read both ways.", advanced=True),
]


class ReferenceOptions(Options):
    unit: Annotated[
        Unit | None, option("The unit of the reference's ages. Needed unless a result or a column's name gives it.")
    ] = None
    training_ages: Annotated[
        list[float] | None,
        option(
            "For a scAge table: the youngest and oldest age that it was fitted on, such as 2,20. "
            "Required unless the unit is months."
        ),
    ] = None
    search_range: Annotated[
        list[float] | None,
        option(
            "The lowest and highest age to consider. By default -20,60 for mice in months; "
            "otherwise the training ages, widened on each side by 1.5 times their span.",
            advanced=True,
        ),
    ] = None
    strands: Annotated[
        Strands | None,
        option(
            "Whether a position of the reference stands for both strands of a CpG, or for one cytosine. "
            "By default cytosine if any two positions are adjacent.",
            advanced=True,
        ),
    ] = None


class ColumnOptions(Options):
    animal_column: Annotated[
        str | None,
        option("The sheet's column of animals or donors; none if each sample is from its own.", advanced=True),
    ] = None
    age_column: Annotated[
        str | None, option("The column of known ages. By default, the one named like an age.", advanced=True)
    ] = None
    rows: SheetOptions = SheetOptions()


class FitOptions(Options):
    min_depth: Annotated[int, option("Fewest reads for a level in a sample's own file to count.", ge=1)] = 10
    min_sample_share: Annotated[
        float, option("Keep sites that have a level in at least this share of the samples.", ge=0, le=1)
    ] = 0.5
    genome_build: Annotated[str | None, option("Recorded with the reference, such as mm10.", max_length=100)] = None
    tissue: Annotated[str | None, option("Recorded with the reference, such as liver.", max_length=100)] = None
    validation: Annotated[
        bool, option("Cross-validate by animal. Without that, cells' intervals cover their reads only.")
    ] = True
    age_scale: Annotated[
        ScaleName | None,
        option(
            "Methylation changes steadily with age, its square root or its logarithm. By default, validation chooses.",
            advanced=True,
        ),
    ] = None
    five_columns: FiveColumns = None
    seed: Seed = 1


class EstimatorOptions(Options):
    estimator: Annotated[
        Estimator | None,
        option(
            "Gives the age and its interval; the others' ages are reported beside it. By default weighted for a "
            "reference that age-reference fitted, robust for a scAge table, and grid for a table of curves."
        ),
    ] = None
    selection: Annotated[
        SelectionRule,
        option(
            "Which of scAge's lines a cell uses, by their correlation with age. Use all if the table is already a "
            "selection. The weighted estimator and a table of curves always use every site."
        ),
    ] = "percentile"
    selection_value: Annotated[
        float | None,
        option("The top percentage (1 by default), number of sites (100) or least |r| (0.7).", gt=0, advanced=True),
    ] = None
    min_sites: Annotated[
        int, option("A percentile that gives fewer sites is raised to this many.", ge=0, advanced=True)
    ] = 100
    scage: Annotated[
        bool,
        option(
            "Reproduce scAge: the grid estimator, one strand, no least number of sites, chromosomes 1 to 19.",
            title="scAge compatibility",
            advanced=True,
        ),
    ] = False


class GroupOptions(Options):
    group_by: GroupBy = None
    adjust_for: Annotated[
        list[str] | None,
        option(
            "More columns of the sheet to allow for when groups are compared, such as sex. "
            "Those named like a batch are always taken, unless you list none."
        ),
    ] = None

    @property
    def adjusts(self) -> bool:
        return NO_ADJUSTMENT not in [name.casefold() for name in self.adjust_for or ()]


class CallOptions(Options):
    merge_strands: Annotated[
        bool, option("Add up both strands of a CpG, if the reference's positions stand for both.", advanced=True)
    ] = True
    mixed_sites: Annotated[
        Literal["majority", "discard"],
        option(
            "Keep a site whose reads disagree, or discard it. The weighted estimator then takes its level; the others "
            "take its majority and drop ties or, in a bulk sample, one read at random.",
            advanced=True,
        ),
    ] = "majority"
    offset: Annotated[
        int, option("Added to every position of every cell: 1 if they count from zero.", ge=-1, le=1, advanced=True)
    ] = 0
    five_columns: FiveColumns = None
