"""Declarations of `age-reference` and `age`."""

from typing import Annotated

from strandline.analyses.age.inputs import (
    AgeReference,
    Bulk,
    CallOptions,
    Cells,
    Chain,
    ColumnOptions,
    EstimatorOptions,
    FitOptions,
    GroupOptions,
    ReferenceOptions,
)
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import option
from strandline.inputs.sheet import Sheet
from strandline.results.result import Result

AREA = "Epigenetic age"
SCAGE = Citation(
    "Trapp A, Kerepesi C, Gladyshev VN (2021). Profiling epigenetic age in single cells. Nature Aging 1, 1189-1201.",
    "10.1038/s43587-021-00134-3",
)
SCEPIAGE = Citation(
    "Bonder MJ et al. (2024). scEpiAge: an age predictor highlighting single-cell ageing heterogeneity in mouse blood. "
    "Nature Communications 15, 7567 (for a table of curves).",
    "10.1038/s41467-024-51833-5",
)
CRITIQUE = Citation(
    "Computational Aging Lab. single-cell-methylation-fake (the strict estimator and its feasible interval). "
    "github.com/ComputationalAgingLab/single-cell-methylation-fake"
)


@analysis(
    title="Age reference",
    area=AREA,
    version=2,
    cite=[SCAGE],
    example="simulate:write_reference_example",
    figures="fitting.figures:FIGURES",
    preview="fitting.preview:preview",
)
def age_reference(
    bulk: Bulk,
    samples: Annotated[Sheet | None, option("Each sample's age. Not needed if the matrix has an Age column.")] = None,
    *,
    stated: ReferenceOptions,
    fitting: FitOptions,
    columns: ColumnOptions,
) -> Result:
    """How does methylation at each CpG change with age?

    Learns each CpG's change from bulk samples of known age, and tests on held-out animals how well that dates a sample
    or a single cell. The result is the reference that the cell age analysis needs.
    """
    from strandline.analyses.age.fitting.pipeline import run

    return run(bulk, samples, stated, fitting, columns)


@analysis(
    title="Epigenetic age of single cells",
    area=AREA,
    version=2,
    cite=[SCAGE, SCEPIAGE, CRITIQUE],
    example="simulate:write_age_example",
    figures="cells.figures:FIGURES",
    exports="cells.exports:EXPORTS",
    preview="cells.preview:preview",
    leads=True,
)
def age(
    cells: Cells,
    reference: AgeReference,
    samples: Annotated[Sheet | None, option("Each cell's group, animal and known age, as far as known.")] = None,
    chain: Chain | None = None,
    *,
    stated: ReferenceOptions,
    estimating: EstimatorOptions,
    comparing: GroupOptions,
    columns: ColumnOptions,
    calls: CallOptions,
) -> Result:
    """How old is each cell, by its DNA methylation?

    Finds the age that explains a cell's methylation best, with an interval, or says why there is none. Several
    estimators run side by side, so that an age which depends on the method shows. Groups are compared by animal.
    """
    from strandline.analyses.age.cells.pipeline import run

    return run(cells, reference, samples, chain, stated, estimating, comparing, columns, calls)
