"""Join the samples of the data to the rows of a sheet, and read from it what is known about each."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import Level, notify
from strandline.formats.tables.table import TextTable, read_table
from strandline.inputs.groups import GROUP_NAMES
from strandline.inputs.sheet import Sheet, SheetOptions
from strandline.inputs.sheet_table import SheetTable, group_labels, kept_rows, owner


@dataclass(frozen=True)
class Found:
    """The samples as the data has them: one entry for each file, column or row that was read."""

    names: Sequence[str] | TextArray
    files: Sequence[Sequence[str]] = ()
    """For each entry, the names that its own file goes by, best first. The entry takes the id that one starts with."""
    by_name: bool = True
    """False if `names` are only labels made from the files' names, which a sheet need not know."""
    columns: TextTable | None = None
    """What the data itself says of each entry, row for row. Without a sheet, `keep` filters by it."""


@dataclass(frozen=True)
class Mismatch:
    """An area's notice about samples or rows without a partner. `message` may use {sheet}, {count} and {names}."""

    code: str
    message: str
    noun: str = "sample"
    level: Level = "warning"
    shown: int = 5

    def report(self, names: Collection[str], sheet: str) -> None:
        if count := len(names):
            words = {"sheet": sheet, "count": counted(count, self.noun), "names": listing(names, self.shown)}
            notify(self.code, self.message.format(**words), count=count, level=self.level)


@dataclass(frozen=True)
class Role:
    """A job for a column: the one `chosen` in the parameter `field`, or else the one called by one of `names`."""

    field: str
    chosen: str | None
    names: Sequence[str] = ()
    required: bool = False


def group_role(group_by: str | None, *, required: bool = False) -> Role:
    return Role("group_by", group_by, GROUP_NAMES, required)


@dataclass(frozen=True)
class Unlisted:
    """What becomes of a sample that the sheet lacks. Those that the user's filter removes always go, in silence."""

    drop: bool | BoolArray = False
    """For all entries, or for each."""
    kept: Mismatch | None = None
    dropped: Mismatch | None = None
    needs: Role | None = None
    """A row that is empty in this role's column counts as no row."""


@dataclass(frozen=True)
class Grouping:
    """Samples by the values of one column."""

    column: str
    order: list[str]
    """The values that the samples have, in the sheet's order."""
    codes: IntArray
    """Each sample's place in `order`, or -1."""

    @property
    def labels(self) -> TextArray:
        """Each sample's value, or ""."""
        labels: TextArray = np.array([*self.order, ""], dtype=object)[self.codes]
        return labels


@dataclass(frozen=True)
class Samples:
    """The samples to analyse."""

    names: list[str]
    source_of: IntArray
    """For each entry that was found, its place in `names`, or -1 if it is left out."""
    sheet: SheetTable | None
    source_rows: IntArray
    """For each entry that was found, its row of the sheet, or -1."""

    @property
    def sources(self) -> IntArray:
        """Each sample's entry among those found; for a pool, its first."""
        samples, first = np.unique(self.source_of, return_index=True)
        return first[samples >= 0]

    @property
    def rows(self) -> IntArray:
        """Each sample's row of the sheet, or -1."""
        return self.source_rows[self.sources]

    @property
    def columns(self) -> list[str]:
        return self.sheet.columns if self.sheet else []

    def groups(self, role: Role) -> Grouping | None:
        """None if no column plays the role. A pool whose members differ has no value."""
        if self.sheet is None or (column := _column(self.sheet, role)) is None:
            return None
        labels = group_labels(self.sheet.table, column)
        of_row, values = pd.factorize(np.where(labels == "", np.array(None), labels))
        of_source, kept = np.append(of_row, -1)[self.source_rows], self.source_of >= 0
        codes = of_source[self.sources]
        codes[self.source_of[kept][of_source[kept] != codes[self.source_of[kept]]]] = -1
        present = np.unique(codes[codes >= 0])
        renumbered = np.where(codes < 0, -1, np.searchsorted(present, codes))
        return Grouping(self.sheet.table.header[column], list(values[present]), renumbered)

    def numbers(self, name: str, *, field: str) -> FloatArray:
        """Each sample's value in a column of numbers, or NaN. A pool has its members' mean."""
        table = self._table(field)
        of_source = np.append(table.numbers(table.require(name, field=field)), np.nan)[self.source_rows]
        kept = self.source_of >= 0
        return pd.Series(of_source[kept]).groupby(self.source_of[kept]).mean().to_numpy(np.float64)

    def pooled(self, pools: Grouping, *, within: Grouping | None = None) -> "Samples":
        """One sample for each pool, in the sheet's order. Samples in no pool are left out.

        A pool with members in several groups of `within`, such as a donor's cell types, becomes one sample per group.
        """
        members = np.flatnonzero(pools.codes >= 0)
        members = members[np.argsort(self.rows[members], kind="stable")]
        labels = pools.labels[members]
        if within and len(set(zip(labels, within.codes[members], strict=True))) > len(set(labels)):
            notify("pools-split", "Some pools hold cells of several groups, so cells were pooled within each group.")
            labels = np.where(within.codes[members] < 0, labels, labels + " / " + within.labels[members])
        pool_of = np.full(len(self.names) + 1, -1)
        pool_of[members], names = pd.factorize(labels)
        return replace(self, names=list(names), source_of=pool_of[self.source_of])

    def _table(self, field: str) -> TextTable:
        if self.sheet is None:
            raise needs_sheet(field)
        return self.sheet.table


def needs_sheet(option: str, *, field: str = "groups") -> InputError:
    """The error for an option that names a column, when the input `field` was not given."""
    message = f"The option {option.replace('_', '-')} needs a sheet of {field}."
    return InputError(message, code="missing-input", field=field, hint=f"Give it as the {field} input.")


def whole_sheet(sheet: Sheet) -> TextTable:
    return read_table(sheet.file if sheet.files else sheet.loaded)


def sheet_columns(sheet: Sheet | None) -> list[list[str]]:
    """Everything written in the sheet, before it is known which column names the samples, or if it has a header."""
    if sheet is None:
        return []
    table = whole_sheet(sheet)
    return [[name, *table.arrow(at).to_pylist()] for at, name in enumerate(table.header)]


def sheet_text(sheet: Sheet | None) -> set[str]:
    return {cell for column in sheet_columns(sheet) for cell in column}


def match_samples(
    found: Found,
    sheet: Sheet | SheetTable | None,
    options: SheetOptions,
    *,
    unlisted: Unlisted,
    absent: Mismatch | None = None,
) -> Samples:
    """Give each entry its row of the sheet. `absent` is the notice about rows that no entry has.

    Entries keep their order. One that is matched through its file takes the row's id for its name, unless it shares
    the row with another. Whether that, or an empty result, is an error is for the caller to say.
    """
    names = np.asarray(found.names, dtype=object)
    if sheet is None:
        kept = np.ones(len(names), dtype=bool)
        if options.keep and found.columns is not None:
            kept = np.isin(np.arange(len(names)), kept_rows(found.columns, options.keep))
        return _samples(names, kept, None, np.full(len(names), -1))
    if isinstance(sheet, Sheet):
        file_names = list(dict.fromkeys(name for aliases in found.files for name in aliases))
        known = names if found.by_name else ()
        sheet = sheet.read(id_column=options.id_column, keep=options.keep, names=known, file_names=file_names)
    ids = sheet_ids(found, {*sheet.ids, *sheet.left_out}) if found.files else names
    rows = sheet.rows_of(ids)
    if found.files:
        sharing = Counter(ids)
        names = np.where([id_ != "" and sharing[id_] == 1 for id_ in ids], ids, names)

    listed = rows >= 0
    if unlisted.needs and (column := _column(sheet, unlisted.needs)) is not None:
        listed = np.append(sheet.labels(column), "")[rows] != ""
    filtered = pd.Index(ids, dtype=object).isin(sheet.left_out)
    dropped = ~listed & ~filtered & unlisted.drop
    for notice, concerned in (
        (unlisted.kept, names[~listed & ~filtered & ~dropped]),
        (unlisted.dropped, names[dropped]),
        (absent, np.delete(sheet.ids, rows[rows >= 0]) if absent else ()),
    ):
        if notice:
            notice.report(concerned, sheet.table.source)
    return _samples(names, ~(filtered | dropped), sheet, rows)


def sheet_ids(found: Found, listed: Collection[str]) -> TextArray:
    """Each entry's id among `listed`, or "": its own name, or else the id that its file's name starts with."""
    # A file does not take the row that names another entry outright.
    taken = set(found.names) if found.by_name else set()

    def id_of(name: str, aliases: Sequence[str]) -> str:
        if found.by_name and name in listed:
            return name
        owners = (owner(alias, listed) for alias in aliases)
        return next((id_ for id_ in owners if id_ and id_ not in taken), "")

    return np.array([id_of(*entry) for entry in zip(found.names, found.files, strict=True)], dtype=object)


def _column(sheet: SheetTable, role: Role) -> int | None:
    return sheet.role(role.field, role.chosen, role.names, required=role.required)


def _samples(names: TextArray, kept: BoolArray, sheet: SheetTable | None, rows: IntArray) -> Samples:
    return Samples(names[kept].tolist(), np.where(kept, np.cumsum(kept) - 1, -1), sheet, rows)
