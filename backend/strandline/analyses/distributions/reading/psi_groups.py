"""Which group each cell of a Psi matrix belongs to: from a sheet, or from the matrix's own columns."""

from dataclasses import dataclass, replace

import pandas as pd

from strandline.analyses.distributions.inputs import PsiOptions
from strandline.analyses.distributions.reading.psi_sources import CellColumns, PsiSource
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import name_key
from strandline.inputs.groups import GROUP_NAMES, Groups
from strandline.inputs.samples import Found, Mismatch, Samples, Unlisted, group_role, match_samples, sheet_text
from strandline.inputs.sheet_table import SheetTable, read_sheet

EVERY_CELL = "all cells"
MOST_GROUPS = 500
_ID = "name of the cell"
_UNGROUPED = Mismatch("cells-without-group", "Left out {count} with no group in {sheet}: {names}.", "cell")


@dataclass(frozen=True)
class CellGroups:
    members: dict[str, IntArray]
    """Each group's cells, as columns of the matrix. The groups are in the user's order."""
    samples: Samples
    """The same cells with their rows of the sheet, in the matrix's order."""
    column: str | None = None
    """The column that gave the groups; None if nothing did and all cells form one."""
    own_sheet: bool = True
    """The Psi input describes the cells itself."""

    @property
    def columns(self) -> list[str]:
        """The columns that could give the groups."""
        return self.samples.columns


def group_cells(found: PsiSource, groups: Groups | None, options: PsiOptions, columns: CellColumns) -> CellGroups:
    sheet = _sheet(found, groups, options, columns)
    role = group_role(columns.group_by or (None if groups else found.group_column), required=groups is not None)
    matrix = found.values.source.replace("{", "{{").replace("}", "}}")
    absent = Mismatch("cells-without-psi", f"{{sheet}} has {{count}} that {matrix} lacks: {{names}}.", "cell")
    samples = match_samples(
        Found(list(found.values.cells.codes)),
        sheet,
        options.sheet,
        unlisted=Unlisted(drop=True, dropped=_UNGROUPED, needs=role if columns.grouped else None),
        absent=absent if found.complete else None,
    )
    if not columns.grouped:
        return CellGroups({EVERY_CELL: samples.sources}, samples, own_sheet=groups is None)
    if sheet is None or (grouping := samples.groups(role)) is None:
        if offered := listing(map(repr, samples.columns)):
            message = f"All cells form one group. To split them, name one of {offered} with the group-by option."
            notify("one-group", message)
        return CellGroups({EVERY_CELL: samples.sources}, samples)
    if len(grouping.order) > MOST_GROUPS:
        raise sheet.table.error(
            f"The column {grouping.column!r} has {len(grouping.order):,} different values, but the limit is "
            f"{MOST_GROUPS} groups.",
            code="too-many-groups",
            hint="Choose the column of cell types with the group-by option.",
            field="group_by",
            choices=sheet.columns,
        )
    if found.complete and not grouping.order:
        hint = f"Fill in {grouping.column!r}."
        raise sheet.table.error("No cell of the matrix has a group.", code="no-groups", hint=hint)
    cells = samples.sources
    members = {group: cells[grouping.codes == code] for code, group in enumerate(grouping.order)}
    if not found.complete:
        every = pd.unique(sheet.labels(sheet.table.require(grouping.column)))[:MOST_GROUPS]
        members = {group: members.get(group, cells[:0]) for group in every if group}
    order = _order(list(members), found.about_cells if groups is None else None, grouping.column)
    return CellGroups({group: members[group] for group in order}, samples, grouping.column, groups is None)


def _sheet(found: PsiSource, groups: Groups | None, options: PsiOptions, columns: CellColumns) -> SheetTable | None:
    wanted = columns.wanted(options)
    if groups is not None:
        cells = set(found.values.cells.codes)
        # The start of a file may hold none of the sheet's cells.
        names = cells if found.complete else cells & sheet_text(groups)
        return groups.read(id_column=options.sheet.id_column, keep=options.sheet.keep, names=names)
    if found.about_cells is not None and len(found.about_cells.columns):
        about = _without_measurements(found.about_cells, wanted) if columns.grouped else found.about_cells
        sheet = read_sheet(about.rename_axis(_ID), id_column=_ID, keep=options.sheet.keep or [])
        return replace(sheet, table=replace(sheet.table, source=found.values.source, header_line=0))
    if columns.group_by or options.sheet.keep:
        raise InputError(
            "Nothing describes the cells, so there is no column to group or filter them by.",
            code="no-groups",
            field="groups",
            hint="Give a table with each cell's name and group as the groups input.",
        )
    return None


def _without_measurements(about_cells: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """Measurements of the cells are no groups, and there may be hundreds of them."""
    mentioned = set(map(name_key, [*wanted, *GROUP_NAMES]))
    kept = [
        not pd.api.types.is_float_dtype(kind) or name_key(str(name)) in mentioned
        for name, kind in about_cells.dtypes.items()
    ]
    return about_cells.loc[:, kept]


def _order(groups: list[str], about_cells: pd.DataFrame | None, column: str) -> list[str]:
    """Order of appearance, unless the column is an ordered category. anndata sorts the others by name."""
    kind = None if about_cells is None else about_cells.dtypes.get(column)
    if isinstance(kind, pd.CategoricalDtype) and kind.ordered:
        rank = {str(name): at for at, name in enumerate(kind.categories)}
        return sorted(groups, key=lambda label: rank.get(label, len(rank)))
    return groups
