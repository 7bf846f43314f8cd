"""The input types of Psi matrices and of the read counts behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

from strandline.contract.inputs import Input
from strandline.contract.parameters import option
from strandline.inputs.groups import Groups

if TYPE_CHECKING:
    from strandline.analyses.distributions.reading.psi_matrix import PsiMatrix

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
    str | None, option("The AnnData layer that holds Psi. By default, the one called Psi, or else X.", advanced=True)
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


@dataclass(frozen=True)
class PsiOptions:
    """How to read a matrix; each field is the parameter of the same name."""

    min_reads: int = 1
    group_by: str | None = None
    id_column: str | None = None
    keep: list[str] | None = None
    cells_in: str = "auto"
    scale: str = "auto"
    layer: str | None = None
    reads_layer: str | None = None
    absent: str = "auto"

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "PsiOptions":
        """Pick these out of a declaration's arguments."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})


class Reads(Input):
    description = (
        "The informative reads behind each Psi, for the same events and cells. "
        "With them, bimodal calls and voyages are checked against read depth."
    )
    formats = ("CSV or TSV, wide or long", "Excel workbook", "AnnData .h5ad")
    loadable = ("DataFrame", "AnnData")


class Psi(Input):
    description = "Psi of each splicing event in each cell, empty where it was not measured."
    formats = ("CSV or TSV, wide or long", "SUPPA .psi", "Excel workbook", "AnnData .h5ad")
    results_of = ("splicing",)
    loadable = ("DataFrame", "AnnData")

    def read(
        self, groups: Groups | None, reads: Reads | None, options: PsiOptions, *, start_only: bool = False
    ) -> "PsiMatrix":
        """Join Psi, reads and groups by name. With `start_only`, big files are read only far enough to preview."""
        from strandline.analyses.distributions.reading.psi_matrix import read_psi

        return read_psi(self, groups, reads, options, start_only=start_only)
