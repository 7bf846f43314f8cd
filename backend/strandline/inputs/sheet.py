"""The input type of sheets: one row per sample, cell or person."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Annotated

from strandline.contract.inputs import Input
from strandline.contract.parameters import Options, option

if TYPE_CHECKING:
    from strandline.inputs.sheet_table import SheetTable

IdColumn = Annotated[
    str | None,
    option("The sheet's column of sample names. By default, the one that matches the data.", advanced=True),
]
Keep = Annotated[
    list[str] | None,
    option(
        "Keep only some rows of the sheet: column=value, or column!=value. "
        "Values of one column are alternatives; different columns must all agree.",
        title="Keep rows",
        advanced=True,
    ),
]


class SheetOptions(Options):
    id_column: IdColumn = None
    keep: Keep = None


class Sheet(Input):
    description = "A table with one row per sample: its name, and what is known about it."
    formats = ("CSV or TSV", "Excel workbook")
    loadable = ("DataFrame",)

    def read(
        self,
        *,
        id_column: str | None = None,
        keep: Sequence[str] | None = None,
        names: Collection[str] = (),
        file_names: Collection[str] = (),
    ) -> "SheetTable":
        """Read the sheet. The data's sample `names`, or its `file_names`, show which column holds the ids."""
        from strandline.inputs.sheet_table import read_sheet

        source = self.file if self.files else self.loaded
        return read_sheet(source, id_column=id_column, keep=keep or (), names=names, file_names=file_names)
