"""Which group each cell of a Psi matrix belongs to: from a sheet, or from the matrix's own columns."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from strandline.analyses.distributions.inputs import PsiOptions
from strandline.analyses.distributions.reading.psi_sources import Found
from strandline.contract.arrays import IntArray, TextArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import name_key, read_table
from strandline.inputs.groups import GROUP_NAMES, Groups
from strandline.inputs.sheet_table import SheetTable, filtered_columns, read_sheet

EVERY_CELL = "all cells"
MOST_GROUPS = 500
_ID = "name of the cell"


@dataclass(frozen=True)
class Grouping:
    members: dict[str, IntArray]
    """Each group's cells, as columns of the matrix. The groups are in the user's order."""
    column: str | None = None
    """The column that gave the groups; None if nothing did and all cells form one."""
    columns: list[str] = field(default_factory=list)
    """The columns that could give them."""


def sheet_text(groups: Groups | None) -> set[str]:
    """Everything written in the sheet, before it is known which column names the cells."""
    return (
        set() if groups is None else set(read_table(groups.file if groups.files else groups.loaded).cells.to_pylist())
    )


def group_cells(found: Found, groups: Groups | None, options: PsiOptions) -> Grouping:
    cells = list(found.values.cells.codes)
    if groups is not None:
        # The start of a file may hold none of the sheet's cells.
        names = set(cells) if found.complete else set(cells) & sheet_text(groups)
        sheet = groups.read(id_column=options.id_column, keep=options.keep, names=names)
    elif found.about_cells is not None and len(found.about_cells.columns):
        sheet = _own_sheet(found.about_cells, found.values.source, options)
    elif options.group_by or options.keep:
        raise InputError(
            "Nothing describes the cells, so there is no column to group or filter them by.",
            code="no-groups",
            field="groups",
            hint="Give a table with each cell's name and group as the groups input.",
        )
    else:
        return Grouping({EVERY_CELL: np.arange(len(cells))})
    column = sheet.role("group_by", options.group_by, GROUP_NAMES, required=groups is not None)
    rows = sheet.rows_of(cells)
    if column is None:
        offered = listing(map(repr, sheet.columns))
        notify("one-group", f"All cells form one group. To split them, name one of {offered} with the group-by option.")
        return Grouping({EVERY_CELL: np.flatnonzero(rows >= 0)}, None, sheet.columns)
    labels = sheet.labels(column)
    of_cell = np.where(rows >= 0, labels[rows], "")
    _report_unmatched(sheet, np.array(cells, dtype=object), of_cell, found)
    name = sheet.table.header[column]
    order = _order(labels, found.about_cells if groups is None else None, name)
    if len(order) > MOST_GROUPS:
        raise sheet.table.error(
            f"The column {name!r} has {len(order):,} different values, but the limit is {MOST_GROUPS} groups.",
            code="too-many-groups",
            hint="Choose the column of cell types with the group-by option.",
            field="group_by",
            choices=sheet.columns,
        )
    codes = pd.Index(order, dtype=object).get_indexer(pd.Index(of_cell, dtype=object))
    members: dict[str, IntArray] = {group: np.flatnonzero(codes == code) for code, group in enumerate(order)}
    if found.complete and not (members := {group: held for group, held in members.items() if len(held)}):
        raise sheet.table.error("No cell of the matrix has a group.", code="no-groups", hint=f"Fill in {name!r}.")
    return Grouping(members, name, sheet.columns)


def _own_sheet(about_cells: pd.DataFrame, source: str, options: PsiOptions) -> SheetTable:
    """Measurements of the cells are no groups, and there may be hundreds of them."""
    mentioned = set(map(name_key, [*filtered_columns(options.keep), options.group_by or "", *GROUP_NAMES]))
    kept = [
        not pd.api.types.is_float_dtype(kind) or name_key(str(name)) in mentioned
        for name, kind in about_cells.dtypes.items()
    ]
    sheet = read_sheet(about_cells.loc[:, kept].rename_axis(_ID), id_column=_ID, keep=options.keep or ())
    return replace(sheet, table=replace(sheet.table, source=source, header_line=0))


def _order(labels: TextArray, about_cells: pd.DataFrame | None, column: str) -> list[str]:
    """Order of appearance, unless the column is an ordered category. anndata sorts the others by name."""
    present = [label for label in pd.unique(labels) if label]
    kind = None if about_cells is None else about_cells.dtypes.get(column)
    if isinstance(kind, pd.CategoricalDtype) and kind.ordered:
        rank = {str(name): at for at, name in enumerate(kind.categories)}
        present.sort(key=lambda label: rank.get(label, len(rank)))
    return present


def _report_unmatched(sheet: SheetTable, cells: TextArray, of_cell: TextArray, found: Found) -> None:
    if ungrouped := [cell for cell in cells[of_cell == ""] if cell not in sheet.left_out]:
        message = f"Left out {counted(len(ungrouped), 'cell')} with no group in {sheet.table.source}: "
        notify("cells-without-group", f"{message}{listing(ungrouped)}.", count=len(ungrouped), level="warning")
    if found.complete and (unmeasured := [cell for cell in sheet.ids if cell not in found.values.cells.codes]):
        message = f"{sheet.table.source} has {counted(len(unmeasured), 'cell')} that {found.values.source} lacks: "
        notify("cells-without-psi", f"{message}{listing(unmeasured)}.", count=len(unmeasured), level="warning")
