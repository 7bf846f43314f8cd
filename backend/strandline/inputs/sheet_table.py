"""Reading sheets: which column is the id, which plays each role, and which row a sample or file belongs to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import IntArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.autocorrected import warn_of_dates
from strandline.formats.tables.numbers import looks_numeric
from strandline.formats.tables.table import TextTable, read_table
from strandline.formats.tables.words import MISSING_LABELS

ID_NAMES = (
    "id", "sample", "sample id", "sample name", "cell", "cell id", "cell name", "barcode", "person",
    "individual", "individual id", "iid", "subject", "subject id", "run", "name", "file",
)  # fmt: skip


@dataclass(frozen=True)
class SheetTable:
    """The kept rows of a sheet, each with its own id."""

    table: TextTable
    id_column: int
    left_out: frozenset[str]
    """Ids of the rows that the user's filter removed. Leave their samples out too, without a warning."""

    @property
    def ids(self) -> TextArray:
        return self.table.text(self.id_column)

    @property
    def columns(self) -> list[str]:
        """Names of the columns beside the id, to offer as choices."""
        return [name for column, name in enumerate(self.table.header) if name and column != self.id_column]

    def role(self, field: str, chosen: str | None, names: Sequence[str], *, required: bool = False) -> int | None:
        """The column that plays a role: the one `chosen` in the parameter `field`, else one called by `names`.

        Several columns that fit are a question for the user. A required role falls to the only other column.
        """
        if chosen is not None:
            return self.table.require(chosen, field=field)
        fitting = [column for column in self.table.matches(*names) if column != self.id_column]
        if required and not fitting:
            fitting = [column for column in range(len(self.table.header)) if column != self.id_column]
            if len(fitting) == 1:
                taken = self.table.header[fitting[0]]
                notify(
                    "only-column", f"{self.table.source}: took the {names[0]} from its only other column, {taken!r}."
                )
        if len(fitting) == 1 or not (fitting or required):
            return fitting[0] if fitting else None
        offered = [self.table.header[column] for column in fitting]
        raise self.table.error(
            f"Which column gives the {names[0]}? It could be {listing(offered, 12)}."
            if fitting
            else f"There is no column for the {names[0]}.",
            code="choose-column",
            hint=f"Name it with the {field.replace('_', '-')} option." if fitting else "Add one.",
            field=field,
            choices=offered,
        )

    def labels(self, column: int) -> TextArray:
        return group_labels(self.table, column)

    def rows_of(self, names: Iterable[str]) -> IntArray:
        """Each name's row, or -1."""
        return pd.Index(self.ids).get_indexer(pd.Index(list(names), dtype=object))

    def owners(self, file_names: Iterable[str]) -> list[str | None]:
        """The id, kept or left out, that each file belongs to."""
        ids = {*self.ids, *self.left_out}
        return [owner(name, ids) for name in file_names]


def label_key(name: str) -> str:
    """Equal for two spellings of what is surely one word."""
    return " ".join(_as_seen(name).casefold().split()).rstrip(".")


def _as_seen(name: str) -> str:
    return unicodedata.normalize("NFKC", name)


def group_labels(table: TextTable, column: int) -> TextArray:
    """A column of group names, with "" where unknown. Names that differ only in case are refused."""
    labels = table.text(column)
    spellings: dict[str, str] = {}
    for name in pd.unique(labels):
        key = label_key(name)
        if key in MISSING_LABELS:
            labels[labels == name] = ""
        # A no-break space, or an accent stored apart from its letter, cannot be seen and so cannot be meant.
        elif _as_seen(spellings.setdefault(key, name)) == _as_seen(name):
            if name != spellings[key]:
                labels[labels == name] = spellings[key]
        # Single letters in both cases are codes, such as alleles A and a.
        elif len(key) > 2:
            raise table.error(
                f"{clipped(name)!r} and {clipped(spellings[key])!r} differ only in case, spacing or a full stop.",
                code="inconsistent-label",
                row=int(np.argmax(labels == name)),
                hint="Spell them alike if they are one group, or give them clearly different names.",
            )
    return labels


def holds_numbers(table: TextTable, column: int) -> bool:
    """Mostly numbers, so that one slip among them is an error and not a reason to take them all for names."""
    cells = table.arrow(column)
    unknown = pc.is_in(pc.utf8_lower(cells), pa.array(sorted({"", *MISSING_LABELS}), cells.type))
    return bool(2 * looks_numeric(cells).sum() > np.count_nonzero(~np.asarray(unknown)))


def number_columns(table: TextTable) -> list[int]:
    return [column for column in range(len(table.header)) if holds_numbers(table, column)]


def owner(file_name: str, ids: Collection[str]) -> str | None:
    """The longest id that is a prefix of a file's name, ending at ``.`` or ``_``."""
    ends = [len(file_name), *reversed([cut.start() for cut in re.finditer(r"[._]", file_name)])]
    # macOS stores an accent apart from its letter in a file's name, but not in what is typed.
    starts = (form for end in ends if end for form in (file_name[:end], unicodedata.normalize("NFC", file_name[:end])))
    return next((start for start in starts if start in ids), None)


def read_sheet(
    source: Source | pd.DataFrame,
    *,
    id_column: str | None = None,
    keep: Sequence[str] = (),
    names: Collection[str] = (),
    file_names: Collection[str] = (),
) -> SheetTable:
    table = read_table(source)
    if _matches(table.header, names, file_names) and not table.matches(*ID_NAMES):
        table = _without_header(table)
    if not len(table):
        raise table.error("The sheet has a header but no rows.", code="empty-sheet", hint="Check the export.")
    column = _id_column(table, names, file_names) if id_column is None else table.require(id_column, field="id_column")
    warn_of_dates(table.text(column), "sample", table.source)
    kept = table.take(kept_rows(table, keep))
    kept = kept.take(_distinct_rows(kept, column))
    return SheetTable(kept, column, frozenset(table.text(column)) - {*kept.text(column), ""})


def _matches(values: Iterable[str], names: Collection[str], file_names: Collection[str]) -> int:
    ids = set(values)
    return len(ids.intersection(names)) + len({owner(name, ids) for name in file_names} - {None})


def _without_header(table: TextTable) -> TextTable:
    """The first row names a sample, so it is data."""
    notify("no-header", f"{table.source} has no header row; its columns are called column 1, column 2, ...")
    return replace(
        table,
        header=[f"column {number}" for number in range(1, len(table.header) + 1)],
        header_line=0,
        lines=np.concatenate([[table.header_line], table.lines]),
        cells=pa.concat_arrays([pa.array(table.header, table.cells.type), table.cells]),
    )


def _id_column(table: TextTable, names: Collection[str], file_names: Collection[str]) -> int:
    fitting = list(range(len(table.header)))
    if len(names) or len(file_names):
        scores = [_matches(table.text(column), names, file_names) for column in fitting]
        if not max(scores):
            raise table.error(
                f"No column holds the data's sample names ({listing([*names, *file_names], 3)}); "
                f"the first holds {listing(table.text(0), 3)}.",
                code="sheet-matches-nothing",
                hint="Spell the names exactly as the data does, with the same case and leading zeros. "
                "A spreadsheet changes names such as 007, 1E5 and 1-2 unless their column is formatted as text.",
            )
        fitting = [column for column in fitting if scores[column] == max(scores)]
    named = [column for column in table.matches(*ID_NAMES) if column in fitting]
    if not named and not (len(names) or len(file_names)):
        return 0
    fitting = named or fitting
    if all(table.arrow(column).equals(table.arrow(fitting[0])) for column in fitting[1:]):
        return fitting[0]
    offered = [table.header[column] for column in fitting]
    raise table.error(
        f"Which column names the samples? It could be {listing(offered)}.",
        code="choose-column",
        hint="Name it with the id-column option.",
        field="id_column",
        choices=offered,
    )


def filtered_columns(keep: Sequence[str] | None) -> list[str]:
    return [rule.partition("=")[0].rstrip("! ") for rule in keep or ()]


def kept_rows(table: TextTable, keep: Sequence[str]) -> IntArray:
    wanted: defaultdict[tuple[int, bool], set[str]] = defaultdict(set)
    for rule in keep:
        if not (parts := re.fullmatch(r"\s*(.+?)\s*(!?)==?\s*(.*?)\s*", rule)):
            raise InputError(
                f"{clipped(rule)!r} is not a rule for rows.",
                code="bad-parameter",
                field="keep",
                hint="Write column=value or column!=value.",
            )
        wanted[table.require(parts[1]), bool(parts[2])].add(parts[3].casefold())
    kept = np.ones(len(table), dtype=bool)
    for (column, negated), values in wanted.items():
        found = pd.Series(table.text(column)).str.casefold()
        if absent := values - set(found):
            raise table.error(
                f"No row has {listing(map(repr, sorted(absent)))} in column {table.header[column]!r}.",
                code="filter-matches-nothing",
                field="keep",
                hint=f"Its values are {listing(pd.unique(table.text(column)), 12)}.",
            )
        kept &= found.isin(values).to_numpy() != negated
    if not kept.any():
        raise table.error("No row passes all the rules.", code="filter-matches-nothing", field="keep")
    if not kept.all():
        message = f"{table.source}: kept {kept.sum():,} of {counted(len(table), 'row')} ({', '.join(keep)})."
        notify("rows-filtered", message, count=int((~kept).sum()))
    return np.flatnonzero(kept)


def _distinct_rows(table: TextTable, column: int) -> IntArray:
    """A row typed twice counts once; two different rows for one id cannot both be right."""
    ids = table.text(column)
    if (unnamed := ids == "").any():
        message = f"{table.source}: skipped the rows without a sample name, at line {listing(table.lines[unnamed])}."
        notify("unnamed-rows", message, count=int(unnamed.sum()), level="warning")
    _, first_rows, numbers = np.unique(pd.factorize(ids)[0], return_index=True, return_inverse=True)
    repeats = np.flatnonzero((first_rows[numbers] != np.arange(len(ids))) & ~unnamed)
    earlier = first_rows[numbers[repeats]]
    if len(differing := np.flatnonzero(pc.not_equal(table.take(repeats).cells, table.take(earlier).cells))):
        at = differing[0] // len(table.header)
        raise table.error(
            f"{clipped(ids[repeats[at]])!r} is also at line {table.lines[earlier[at]]}, with other values.",
            code="repeated-id",
            row=int(repeats[at]),
            hint="Give each sample one row.",
        )
    kept: IntArray = first_rows[~unnamed[first_rows]]
    return kept
